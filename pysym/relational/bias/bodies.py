"""Body literals in the form that the search handles: relations applied to small integers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pysym.logic.body_aggregates import aggregate_in, with_bounds
from pysym.logic.terms import Literal, Rule, Struct, Term, Var, variable
from pysym.logic.unification import standardised, substituted, unify
from pysym.relational.knowledge.background import Background
from pysym.relational.knowledge.relations import Comparison, Mode, Relation

_CONSTANTS = -1000
_NARROW = 12
"""The most answers a call that a body may come to have for the sake of reading well."""


def constant(number: int) -> int:
    """The argument that stands for a constant; and the other way round."""
    return _CONSTANTS - number


def is_constant(arg: int) -> bool:
    return arg < _CONSTANTS


def is_local(arg: int) -> bool:
    return _CONSTANTS <= arg < 0


class Spelled(ABC):
    """A relation that is no predicate of the background, and says how its goals are written."""

    is_pattern = False
    """Whether it looks inside terms."""
    reads: Mode = ()
    """The arguments that it cannot give a value to, and so does not make safe."""
    own_bits = 0.0
    """What it costs on top of the literal."""

    @abstractmethod
    def spell(self, args: Sequence[Term], tag: str) -> Struct:
        """The goal. Variables of its own end in `tag`. `T = f(A)` is applied by substitution."""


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
    def is_filter(self) -> bool:
        """Whether it is a negation or a comparison, which makes no variable safe."""
        return self.negated or isinstance(self.relation, Comparison)

    @property
    def needs(self) -> set[int]:
        """The variables that must have a value before it runs."""
        if self.negated:
            return {arg for arg in self.args if arg >= 0}
        inputs = self.relation.inputs or ()
        return {arg for i, arg in enumerate(self.args) if i in inputs and arg >= 0}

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


def joins_of(body: Body, arity: int) -> Body:
    """The goals that introduce variables."""
    return tuple(g for i, g in enumerate(body) if width([g], 0) > width(body[:i], arity))


def concatenate(parts: Iterable[Body], arity: int) -> Body:
    """Join bodies that share only the head's variables."""
    body: list[Goal] = []
    for part in parts:
        shift = width(body, arity) - arity
        for goal in part:
            body.append(
                goal._replace(args=tuple(a + shift if a >= arity else a for a in goal.args))
            )
    return tuple(body)


def in_call_order(body: Body, given: Iterable[int]) -> Body | None:
    """The goals so that each one's inputs are bound when only these variables are; or None."""
    waiting, ordered, bound = list(body), [], set(given)
    while goal := next((goal for goal in waiting if goal.needs <= bound), None):
        waiting.remove(goal)
        ordered.append(goal)
        bound.update(goal.args)
    return None if waiting else tuple(ordered)


def from_first_variable(body: Body, arity: int) -> Body:
    """The goals from the head's first variable onwards, each test as soon as it can be made.

    A body that would then have a wide join keeps its order.
    """
    waiting, ordered, head, bound = list(body), [], set(range(arity)), {0}

    def turn(goal: Goal) -> tuple[bool, bool, int, int]:
        names = {arg for arg in goal.args if arg >= 0}
        binds = not names <= bound
        waits = not goal.needs <= bound | head or (goal.is_filter and binds)
        return waits, binds, -max(names & bound, default=-1), goal.relation.rank

    while waiting:
        goal = min(waiting, key=turn)
        mode = tuple(i for i, a in enumerate(goal.args) if a in bound | head or is_constant(a))
        if not goal.needs <= bound | head or goal.relation.fanout(mode) > _NARROW:
            return body
        waiting.remove(goal)
        ordered.append(goal)
        bound.update(arg for arg in goal.args if arg >= 0)
    return tuple(ordered)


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
        if goal.threshold is not None:
            args.append(goal.threshold)
        if goal.relation.in_context:
            del args[0]
        written = Struct(goal.relation.name, tuple(args))
        if isinstance(goal.relation, Spelled):
            written = goal.relation.spell(args, f"_{place}")
        is_equation = (
            written.name == "=" and not goal.negated and not aggregate_in(Literal(written))
        )
        if is_equation and (more := unify(written.args[0], written.args[1], bindings)) is not None:
            bindings = more
        else:
            literals.append(Literal(written, goal.negated))
    return standardised(with_bounds(substituted(Rule(head, tuple(literals)), bindings)))
