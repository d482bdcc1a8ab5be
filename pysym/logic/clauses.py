"""ASP rules as Prolog goals with the same answers, whichever arguments a caller binds.

Arithmetic moves out of atoms into equations, which `asp/1` of `prolog/asp_runtime.pl` evaluates or
solves. Goals keep their written order, but each waits until the variables that it needs are bound.
"""

import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

from pysym.logic.program import (
    Aggregate,
    AnyOf,
    Body,
    Conditional,
    NotNot,
    Opaque,
    Part,
    Signature,
    has_interval,
    is_operation,
    subterms,
)
from pysym.logic.prolog_text import LAST, conjunction, encode, encode_atom, needs_evaluating
from pysym.logic.terms import ANY, COMPARISONS, LIST, Literal, Struct, Term, Var, atom, variables

_SPELLINGS = {"<=": "=<", "!=": "\\="}
_LINEAR = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class UntranslatableError(Exception):
    """Prolog has no goals with the meaning of this rule."""


class _Ready(NamedTuple):
    goals: list[Struct]
    binds: Iterable[Var] = ()


_Step: TypeAlias = Callable[[set[Var]], _Ready | None]
"""Given the bound variables, the goals to run, or None if they must wait."""


def translate(
    head: Struct, body: Body, loop: Collection[Signature] = (), explained: bool = False
) -> tuple[Struct, list[Struct]]:
    """A clause's head and goals. `loop` has the predicates that are recursive with the head.

    With `explained`, goals that do not read as their rule does are marked for `why/2`.
    """
    translator = _Translator({*variables(head), *outer_variables(body)}, loop, explained)
    steps, equations = translator.steps(body), list[_Step]()
    flat = translator.flatten(encode_atom(head), equations)
    assert isinstance(flat, Struct)
    return flat, _schedule(steps + equations, set(), variables(flat))


def outer_variables(body: Body) -> Iterator[Var]:
    """The variables that are global in a body."""
    for part in body:
        if isinstance(part, Literal | NotNot):
            yield from variables(part.atom)
        elif isinstance(part, AnyOf):
            yield from variables(Struct(LIST, part.comparisons))
        elif isinstance(part, Aggregate):
            yield from variables(Struct(LIST, tuple(term for _, term in part.guards)))


def shown(label: Term, goals: Sequence[Struct]) -> Struct:
    """Goals that a proof shows as `label`, or leaves out if that is the empty list."""
    return atom("->", atom("asp_shown", label), conjunction(goals))


class _Translator:
    def __init__(self, outer: set[Var], loop: Collection[Signature], explained: bool) -> None:
        self.outer, self.loop, self.explained = outer, loop, explained
        self.numbers = count(1)

    def fresh(self) -> Var:
        return Var(f"#{next(self.numbers)}")

    def steps(self, body: Body) -> list[_Step]:
        return [step for part in body for step in self.steps_of(part)]

    def steps_of(self, part: Part) -> list[_Step]:
        if isinstance(part, Opaque):
            raise UntranslatableError
        if isinstance(part, Aggregate):
            return self.aggregate(part)
        if isinstance(part, Conditional):
            return [self.conditional(part)]
        if isinstance(part, AnyOf):
            return [self.any_of(part)]
        if isinstance(part, NotNot) or part.negated:
            return self.negation(part.atom, twice=isinstance(part, NotNot))
        if part.atom.name in COMPARISONS:
            return self.comparison(part.atom.name, *map(encode, part.atom.args))
        return self.call(part.atom)

    def named(self, term: Term) -> Term:
        """With a variable of its own for each `_`."""
        if isinstance(term, Struct):
            return Struct(term.name, tuple(map(self.named, term.args)))
        return self.fresh() if term == ANY else term

    def flatten(self, term: Term, equations: list[_Step], keep_open: bool = False) -> Term:
        """A pattern, with a variable for each part that needs evaluating, and their equations.

        With `keep_open`, the parts that hold `_` stay as they are.
        """
        if not isinstance(term, Struct):
            return term if keep_open else self.named(term)
        if not needs_evaluating(term):
            args = tuple(self.flatten(arg, equations, keep_open) for arg in term.args)
            return Struct(term.name, args)
        if keep_open and ANY in subterms(term):
            return term
        equations.append(self.equation(value := self.fresh(), self.named(term)))
        return value

    def call(self, literal: Struct) -> list[_Step]:
        steps: list[_Step] = []
        goal = self.flatten(encode_atom(literal), steps)
        assert isinstance(goal, Struct)

        def step(bound: set[Var]) -> _Ready:
            args, later = list(goal.args), []
            # A caller's term could grow without end in a recursive call, as in p(X) :- p(f(X)).
            for index, arg in enumerate(args):
                if (
                    literal.signature in self.loop
                    and isinstance(arg, Struct)
                    and not _is_bound(arg, bound)
                ):
                    args[index] = self.fresh()
                    later.append(atom("=", args[index], arg))
            return _Ready([Struct(goal.name, tuple(args)), *later], variables(goal))

        return [*steps, step]

    def negation(self, literal: Struct, twice: bool) -> list[_Step]:
        steps: list[_Step] = []
        args = tuple(self.flatten(arg, steps, keep_open=True) for arg in encode_atom(literal).args)
        inner: list[_Step] = []
        goal = self.flatten(Struct(encode_atom(literal).name, args), inner)
        assert isinstance(goal, Struct)

        def step(bound: set[Var]) -> _Ready | None:
            if not _is_bound(Struct(LIST, args), bound):
                return None
            negated = _not([goal, *_schedule(inner, bound | set(variables(goal)))])
            return _Ready([_not([negated]) if twice else negated])

        return [*steps, step]

    def comparison(self, name: str, left: Term, right: Term) -> list[_Step]:
        if name == "=":
            steps: list[_Step] = []
            if needs_evaluating(left):
                left, right = right, left
            pattern = self.flatten(left, steps)
            other = self.named(right) if needs_evaluating(right) else self.flatten(right, steps)
            return [*steps, self.equation(pattern, other)]
        test = Struct(_SPELLINGS.get(name, name), (self.named(left), self.named(right)))
        numbers = [_as_number(side) for side in test.args]
        if name == "!=" and not any(map(needs_evaluating, subterms(test))):
            goals = [Struct("\\==", test.args)]
        elif name != "!=" and numbers[0] is not None and numbers[1] is not None:
            goals = [atom("integer", each) for each in numbers if isinstance(each, Var)]
            goals.append(atom(test.name, numbers[0], numbers[1]))
            if self.explained:
                goals = [shown(goals[-1], goals)]
        else:
            goals = [self.evaluated(test)]
        return [lambda bound: _Ready(goals) if _is_bound(test, bound) else None]

    def equation(self, pattern: Term, term: Term) -> _Step:
        def step(bound: set[Var]) -> _Ready | None:
            if _is_bound(term, bound):
                goal = atom("=", pattern, term)
            elif _is_bound(pattern, bound) and _is_solvable(term, bound):
                goal = atom("=", term, pattern)
            else:
                return None
            return _Ready(
                [self.evaluated(goal) if needs_evaluating(term) else goal], variables(goal)
            )

        return step

    def evaluated(self, comparison: Struct) -> Struct:
        goal = atom("asp", comparison)
        is_plumbing = any(isinstance(arg, Struct) and arg.name == LAST for arg in comparison.args)
        return shown(Struct(LIST), [goal]) if self.explained and is_plumbing else goal

    def any_of(self, part: AnyOf) -> _Step:
        if any(map(_may_be_dropped, subterms(Struct(LIST, part.comparisons)))):
            raise UntranslatableError
        options = [self.steps_of(Literal(each)) for each in part.comparisons]

        def step(bound: set[Var]) -> _Ready | None:
            if not bound.issuperset(outer_variables((part,))):
                return None
            return _Ready([Struct(";", tuple(conjunction(_schedule(o, bound)) for o in options))])

        return step

    def conditional(self, part: Conditional) -> _Step:
        concluded = [each.atom for each in part.conclusion if isinstance(each, Literal | NotNot)]
        if any(map(has_interval, concluded)):
            raise UntranslatableError
        condition, conclusion = self.steps(part.condition), self.steps(part.conclusion)
        needed = self.outer.intersection(outer_variables(part.condition + part.conclusion))

        def step(bound: set[Var]) -> _Ready | None:
            if not needed <= bound:
                return None
            known = bound.union(outer_variables(part.condition))
            return _Ready(
                [_not([*_schedule(condition, bound), _not(_schedule(conclusion, known))])]
            )

        return step

    def aggregate(self, part: Aggregate) -> list[_Step]:
        value, tuples, item = self.fresh(), self.fresh(), self.fresh()
        elements, needed = [], set[Var]()
        for terms, condition in part.elements:
            steps, written = self.steps(condition), Struct(LIST, tuple(map(encode, terms)))
            elements.append((self.flatten(written, steps), steps))
            needed |= self.outer & {*variables(written), *outer_variables(condition)}

        def step(bound: set[Var]) -> _Ready | None:
            if not needed <= bound:
                return None
            found = [(term, _schedule(steps, bound, variables(term))) for term, steps in elements]
            if len(found) == 1:
                template, goal = found[0][0], conjunction(found[0][1])
            else:
                options = [conjunction([*goals, atom("=", item, term)]) for term, goals in found]
                template, goal = item, Struct(";", tuple(options)) if options else atom("fail")
            goals = [
                atom("findall", template, goal, tuples),
                atom("asp_aggregate", part.function, tuples, value),
            ]
            if self.explained:
                goals = [shown(atom("=", atom(part.function, template, goal), value), goals)]
            return _Ready(goals, [value])

        result: list[_Step] = [step]
        if not part.negated:
            for name, term in part.guards:
                result += self.comparison(name, value, encode(term))
            return result
        limits = [(name, self.flatten(encode(term), result)) for name, term in part.guards]
        tests = [test for name, limit in limits for test in self.comparison(name, value, limit)]
        compared = Struct(LIST, (value, *(limit for _, limit in limits)))

        def denial(bound: set[Var]) -> _Ready | None:
            return _Ready([_not(_schedule(tests, bound))]) if _is_bound(compared, bound) else None

        return [*result, denial]


def _schedule(steps: list[_Step], known: set[Var], wanted: Iterable[Var] = ()) -> list[Struct]:
    waiting, bound, goals = list(steps), set(known), []
    while waiting:
        for step in waiting:
            if ready := step(bound):
                break
        else:
            raise UntranslatableError
        waiting.remove(step)
        goals += ready.goals
        bound.update(ready.binds)
    if not bound.issuperset(wanted):
        raise UntranslatableError
    return goals


def _not(goals: Sequence[Struct]) -> Struct:
    return atom("\\+", conjunction(goals))


def _is_bound(term: Term, bound: set[Var]) -> bool:
    return bound.issuperset(variables(term))


def _is_solvable(term: Term, bound: set[Var]) -> bool:
    """Whether the term's value settles its unbound variables."""
    if not isinstance(term, Struct):
        return True
    if not needs_evaluating(term):
        return not any(map(needs_evaluating, subterms(term)))
    unknown = [arg for arg in term.args if not _is_bound(arg, bound)]
    if len(unknown) != 1 or not _is_solvable(unknown[0], bound):
        return False
    if term.name == "*":
        return any(map(_constant, term.args))
    return term.name in ("+", "-", LAST)


def _may_be_dropped(term: Term) -> bool:
    """Whether an operation, if it has no value, may make clingo rewrite a whole negated chain."""
    if not isinstance(term, Struct) or not is_operation(term):
        return False
    last = term.args[-1]
    is_partial = term.name in ("/", "\\", "**") and not any(variables(last))
    if term.name == ".." or (is_partial and (_constant(last) or 0) <= 0):
        return True
    return not all(isinstance(arg, int | Var) or is_operation(arg) for arg in term.args)


def _constant(term: Term) -> int | None:
    if isinstance(term, Struct) and term.name in _LINEAR and len(term.args) == 2:
        left, right = map(_constant, term.args)
        return None if left is None or right is None else int(_LINEAR[term.name](left, right))
    return term if isinstance(term, int) else None


def _as_number(term: Term) -> Term | None:
    """An integer as it is, and the `X` of `X+0`, which has a value only if `X` is a number."""
    if isinstance(term, Struct) and term.name == "+" and term.args[1] == 0:
        return term.args[0] if isinstance(term.args[0], Var) else None
    return term if isinstance(term, int) else None
