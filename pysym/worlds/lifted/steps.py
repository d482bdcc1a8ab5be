"""States as sets of facts, steps between them, and the terms in which operators are written."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, product
from typing import NamedTuple

from pysym.errors import InputError, LimitError
from pysym.logic.matching import Bindings, FactIndex, index, solutions
from pysym.logic.program import Signature
from pysym.logic.terms import COMPARISONS, Literal, Struct, Term, Var, variable
from pysym.worlds.perceive.frame import parse_fact

State = frozenset[Struct]
Body = tuple[Literal, ...]

POSSIBLE, PREVENTED, APPLIED, ADD, DEL = "possible", "prevented", "applied", "add", "del"
GOAL, UNFINISHED, ENDS, ANYTHING = "goal", "unfinished", "ends", "anything"
RESERVED = frozenset(
    [(name, 1) for name in (POSSIBLE, PREVENTED, APPLIED, ADD, DEL, ANYTHING)]
    + [(name, 1) for name in ("does", "now", "next")]
    + [(name, 0) for name in (GOAL, UNFINISHED, ENDS)]
)
"""The theory's own predicates. A world's predicate of such a name gets a trailing underscore."""

FEW_PLACES, MAX_LIFTINGS = 2, 10_000
"""Where an object fills more places of one action, the most ways to write a fact over them."""


class OperatorStep(NamedTuple):
    before: State
    action: Struct
    after: State
    won: bool = False
    terminated: bool = False

    @property
    def reward(self) -> float:
        return float(self.won)


class IndexedState:
    """A state in which bodies can be matched."""

    def __init__(self, facts: State) -> None:
        self.facts = facts

    @cached_property
    def index(self) -> FactIndex:
        """In a fixed order, so that what is learned does not depend on hashing."""
        return index(sorted(self.facts, key=sort_key))

    @cached_property
    def _by_first(self) -> dict[tuple[Term, ...], list[Struct]]:
        found: dict[tuple[Term, ...], list[Struct]] = {}
        for fact in chain.from_iterable(self.index.values()):
            found.setdefault(fact.args[:1], []).append(fact)
        return found

    def about(self, things: Iterable[Term]) -> list[Struct]:
        """The facts whose first argument is one of these, and those that have none."""
        keys = [(), *((thing,) for thing in things)]
        return [fact for key in keys for fact in self._by_first.get(key, ())]

    def ways(self, body: Sequence[Literal], bindings: Bindings) -> Iterator[Bindings]:
        """Each way in which an ordered body holds. A literal that is bound is just looked up."""
        for place, literal in enumerate(body):
            name, args = literal.atom
            values = tuple([bindings.get(x, x) if type(x) is Var else x for x in args])
            if name in COMPARISONS or not {Var, Struct}.isdisjoint(map(type, values)):
                facts = self.index
                if values and type(values[0]) not in (Var, Struct):
                    facts = {name: self._by_first.get(values[:1], [])}
                for way in solutions([literal], facts, bindings):
                    yield from self.ways(body[place + 1 :], way)
                return
            if ((name, values) in self.facts) == literal.negated:
                return
        yield bindings

    def holds(self, body: Sequence[Literal], bindings: Bindings) -> bool:
        """Whether an ordered body holds in some way."""
        return next(self.ways(body, bindings), None) is not None


sort_key = lru_cache(maxsize=1 << 16)(repr)


@lru_cache(maxsize=1 << 16)
def read_fact(text: str) -> Struct:
    """An observed fact, under the name that it has in a theory."""
    return stored(parse_fact(text))


def read_action(text: object) -> Struct:
    """A ground action."""
    if not isinstance(text, str):
        raise InputError(f'an action must be a string such as "stack(a,b)", not {text!r:.60}')
    return parse_fact(text)


def stored(fact: Struct) -> Struct:
    """The fact under a name that is not one of the theory's own."""
    clashes = (fact.name.rstrip("_"), len(fact.args)) in RESERVED
    return Struct(fact.name + "_", fact.args) if clashes else fact


def observed(fact: Struct) -> Struct:
    """The inverse of `stored`."""
    clashes = (fact.name.rstrip("_"), len(fact.args)) in RESERVED
    return Struct(fact.name.removesuffix("_"), fact.args) if clashes else fact


def as_term(fact: Struct) -> Term:
    """An atom as it stands in an argument, where one without arguments is a constant."""
    return fact if fact.args else fact.name


def as_atom(term: Term) -> Struct:
    """The inverse of `as_term`."""
    return term if isinstance(term, Struct) else Struct(str(term))


@lru_cache(maxsize=1 << 10)
def schema(signature: Signature) -> Struct:
    """An action or a predicate with its parameters, as `stack(A,B)`."""
    return Struct(signature[0], tuple(map(variable, range(signature[1]))))


def bound(action: Struct) -> Bindings:
    """The parameters of a ground action's `schema`, with their values."""
    return {variable(place): arg for place, arg in enumerate(action.args)}


def objects(facts: Iterable[Struct]) -> set[Term]:
    """Everything that is an argument of some fact."""
    return {arg for fact in facts for arg in fact.args}


def liftings(facts: Iterable[Struct], action: Struct, constants: Collection[Term]) -> set[Struct]:
    """Each way to write each fact over the action's parameters and the constants."""
    names: dict[Term, list[Term]] = {each: [each] for each in constants}
    for parameter, value in bound(action).items():
        names.setdefault(value, []).append(parameter)
    is_near = set(names).issuperset
    if (ways := max(map(len, names.values()), default=1)) > FEW_PLACES:
        facts = [fact for fact in facts if is_near(fact.args)]
        if any(ways ** len(fact.args) > MAX_LIFTINGS for fact in facts):
            raise LimitError(f"{action} has one object in too many places to tell them apart")
    return {
        Struct(name, lifted)
        for name, args in facts
        if is_near(args)
        for lifted in product(*[names[arg] for arg in args])
    }


def episodes(steps: Sequence[OperatorStep]) -> list[list[OperatorStep]]:
    """The runs of steps in which each starts where the last one ended."""
    found: list[list[OperatorStep]] = []
    for step in steps:
        if not found or found[-1][-1].terminated or found[-1][-1].after != step.before:
            found.append([])
        found[-1].append(step)
    return found
