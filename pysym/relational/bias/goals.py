"""Body literals in the form that the search handles: relations applied to small integers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pysym.logic.terms import Literal, Rule, Struct, Term, Var, variable
from pysym.logic.unification import standardised, substituted
from pysym.relational.knowledge.background import Background
from pysym.relational.knowledge.relations import Comparison, Mode, Relation

_CONSTANTS = -1000


def constant(number: int) -> int:
    """The argument that stands for a constant; and the other way round."""
    return _CONSTANTS - number


def is_constant(arg: int) -> bool:
    return arg < _CONSTANTS


def is_local(arg: int) -> bool:
    return _CONSTANTS <= arg < 0


class Goal(NamedTuple):
    """An argument from 0 up is a variable of the rule, the head's first.

    -1, -2, ... are variables that occur in this goal alone, and `constant(n)` is a constant.
    """

    relation: Relation
    args: tuple[int, ...]
    negated: bool = False
    threshold: float | None = None
    """The right-hand side of a comparison with one argument."""

    @property
    def is_binding(self) -> bool:
        """`X = Y` is written by substitution, and so is no literal."""
        return self.relation.name == "=" and isinstance(self.relation, Comparison)

    @property
    def locals(self) -> int:
        return len({arg for arg in self.args if is_local(arg)})

    def mode(self, bound: int) -> Mode:
        """The positions that have a value once the variables below `bound` have."""
        return tuple(i for i, arg in enumerate(self.args) if 0 <= arg < bound or is_constant(arg))

    def exposed(self, count: int) -> "Goal":
        """The goal with its own variables as the rule's next ones, after `count` others."""
        return self._replace(args=tuple(count - 1 - a if is_local(a) else a for a in self.args))


Body = tuple[Goal, ...]


def width(body: Iterable[Goal], arity: int) -> int:
    """How many variables the rule has, besides those local to one goal."""
    return max(arity, 1 + max((arg for goal in body for arg in goal.args), default=-1))


def concatenate(parts: Iterable[Body], arity: int) -> Body:
    """Join bodies that share only the head's variables."""
    body: list[Goal] = []
    for part in parts:
        shift = width(body, arity) - arity
        body += [g._replace(args=tuple(a + shift * (a >= arity) for a in g.args)) for g in part]
    return tuple(body)


def lift(head: Struct, body: Sequence[Goal], background: Background) -> Rule:
    """The rule in the world's own terms. The head's arguments are `variable(0)`, and so on."""
    numbers = sorted({constant(a) for goal in body for a in goal.args if is_constant(a)})
    terms = dict(zip(numbers, background.terms(numbers), strict=True))
    literals: list[Literal] = []
    bindings: dict[Var, Term] = {}
    for place, goal in enumerate(body):
        args: list[Term] = [
            variable(a) if a >= 0 else terms[constant(a)] if is_constant(a) else Var(f"_{place}{a}")
            for a in goal.args
        ]
        if goal.is_binding:
            assert isinstance(args[0], Var)
            bindings[args[0]] = args[1]
        else:
            if goal.threshold is not None:
                args.append(goal.threshold)
            if goal.relation.in_context:
                del args[0]
            literals.append(Literal(Struct(goal.relation.name, tuple(args)), goal.negated))
    rule = Rule(head, tuple(literals))
    for _ in bindings:
        rule = substituted(rule, bindings)
    return standardised(rule)
