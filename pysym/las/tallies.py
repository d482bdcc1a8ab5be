"""Constraints that count or sum what is chosen: so many in each row, so much in each box.

A *tally* is an aggregate over one chosen predicate, perhaps joined to one given fact, for each
group that a *guard* names. It is held to a learned bound, or to a number that the guard gives.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import combinations, compress, permutations
from operator import eq, ge, le
from typing import Any, NamedTuple

from pysym.deadline import Deadline
from pysym.las.abduction import Column, Kinds
from pysym.logic.body_aggregates import BodyAggregate
from pysym.logic.heads import CONSTRAINT
from pysym.logic.matching import Bindings, FactIndex, index, solutions
from pysym.logic.program import Signature
from pysym.logic.terms import ANY, Literal, Rule, Struct, Term, Var, variable
from pysym.logic.unification import standardised

WIDEST, LARGEST_GROUP = 3, 2
"""The most arguments of a predicate, and of a group. Each more multiplies the tallies."""
OFFERED = 40
"""Constraints that go to the selection, best first. Each is ground for every counterexample."""
_JOINED, _CLUE = Var("Joined"), Var("Clue")
_KEPT: dict[str, Callable[[Any, Any], bool]] = {">": le, "<": ge, "!=": eq}
"""For each comparison of a constraint, what a tally and its clue do where it is satisfied."""

Types = dict[Var, Column]
Group = tuple[Var, ...]


class AnswerSet(NamedTuple):
    atoms: Sequence[Struct]
    gain: float
    """What removing it is worth: a negative example's weight, or minus a positive one's."""


def counting_constraints(
    answer_sets: Sequence[AnswerSet], chosen: Collection[Signature], deadline: Deadline
) -> list[Rule]:
    """Those that gain most. Of several that remove the same answer sets, the shortest."""
    tallies, shortest = _Tallies(answer_sets, chosen), dict[tuple[bool, ...], Rule]()
    for rule, removed in deadline.watch(tallies.constraints()):
        if removed not in shortest or rule.size < shortest[removed].size:
            shortest[removed] = rule
    best = sorted(shortest, key=tallies.gain, reverse=True)[:OFFERED]
    return [standardised(shortest[each]) for each in best if tallies.gain(each) > 0]


class _Tallies:
    def __init__(self, answer_sets: Sequence[AnswerSet], chosen: Collection[Signature]) -> None:
        self._gains = [each.gain for each in answer_sets]
        self._worlds: list[FactIndex] = [index(each.atoms) for each in answer_sets]
        atoms = dict.fromkeys(each for world in answer_sets for each in world.atoms)
        narrow = sorted({each.signature for each in atoms if 0 < len(each.args) <= WIDEST})
        self._chosen = [each for each in narrow if each in chosen]
        self._given = [each for each in narrow if each not in chosen]
        self._kinds = Kinds([], atoms)
        self._found: dict[Literal, list[list[Bindings]]] = {}

    def gain(self, removed: Sequence[bool]) -> float:
        return sum(compress(self._gains, removed))

    def constraints(self) -> Iterator[tuple[Rule, tuple[bool, ...]]]:
        """Each with the answer sets that it removes."""
        for aggregate, group, types in self._aggregates():
            totals = self._totals(aggregate, group)
            for guard in self._guards(group, types, aggregate.condition[0].atom):
                pairs = [
                    [(total[_key(row, group)], row.get(_CLUE)) for row in rows]
                    for total, rows in zip(totals, self._rows(guard), strict=True)
                ]
                is_clued = guard and _CLUE in guard.atom.args
                for name, bound, removed in _clued(pairs) if is_clued else self._bounded(pairs):
                    body = filter(None, (guard, _compared(aggregate, name, bound)))
                    yield Rule(CONSTRAINT, tuple(body)), removed

    def _bounded(
        self, pairs: Sequence[Sequence[tuple[int, Term | None]]]
    ) -> Iterator[tuple[str, Term, tuple[bool, ...]]]:
        """The best upper bound, and the best lower one."""
        for name, passes, extreme in ((">=", ge, max), ("<=", le, min)):
            ends = [extreme((total for total, _ in each), default=None) for each in pairs]
            removals = {
                bound: tuple(end is not None and passes(end, bound) for end in ends)
                for bound in sorted({end for end in ends if end is not None})
            }
            if removals:
                bound = max(removals, key=lambda each: self.gain(removals[each]))
                yield name, bound, removals[bound]

    def _aggregates(self) -> Iterator[tuple[BodyAggregate, Group, Types]]:
        for signature in self._chosen:
            own = tuple(map(variable, range(signature[1])))
            chosen = Literal(Struct(signature[0], own))
            types = {var: self._kinds.of((signature, place)) for place, var in enumerate(own)}
            for joined, known in [((), types), *self._joins(types)]:
                for size in range(LARGEST_GROUP + 1):
                    for group in combinations(known, size):
                        if not (rest := tuple(var for var in own if var not in group)):
                            continue
                        condition = chosen, *joined
                        yield BodyAggregate("count", rest, condition), group, known
                        if _JOINED not in group and self._is_number(known.get(_JOINED)):
                            yield BodyAggregate("sum", (_JOINED, *rest), condition), group, known

    def _joins(self, types: Types) -> Iterator[tuple[tuple[Literal], Types]]:
        """Given facts about the chosen atom's arguments. The last place may hold a new value."""
        for signature in self._given:
            name, arity = signature
            for args in permutations([*types, _JOINED], arity):
                known = {_JOINED: self._kinds.of((signature, arity - 1))} | types
                if _JOINED in (args[0], *args[:-1]) or not self._fit(signature, args, known):
                    continue
                yield (Literal(Struct(name, args)),), known if _JOINED in args else types

    def _guards(self, group: Group, types: Types, chosen: Struct) -> Iterator[Literal | None]:
        """Atoms that name each group. The last place may give it a number, its clue."""
        if not group:
            yield None
        for signature in self._given:
            name, arity = signature
            for places in permutations(range(arity), len(group)):
                placed = dict(zip(places, group, strict=True))
                args = tuple(placed.get(place, ANY) for place in range(arity))
                if not self._fit(signature, args, types):
                    continue
                if group:
                    yield Literal(Struct(name, args))
                is_last = arity == len(group) + 1 and args[-1] == ANY
                if is_last and self._is_number(self._kinds.of((signature, arity - 1))):
                    yield Literal(Struct(name, (*args[:-1], _CLUE)))
        if group and _JOINED not in group:
            yield Literal(Struct(chosen.name, tuple(a if a in group else ANY for a in chosen.args)))

    def _fit(self, signature: Signature, args: Sequence[Var], types: Types) -> bool:
        kinds = (self._kinds.of((signature, place)) for place in range(len(args)))
        return all(arg == ANY or types[arg] == kind for arg, kind in zip(args, kinds, strict=True))

    def _is_number(self, kind: Column | None) -> bool:
        return kind is not None and all(type(each) is int for each in self._kinds.values[kind])

    def _rows(self, literal: Literal | None) -> list[list[Bindings]]:
        """The literal's solutions in each answer set."""
        if literal is None:
            return [[{}] for _ in self._worlds]
        if literal not in self._found:
            self._found[literal] = [list(solutions([literal], each, {})) for each in self._worlds]
        return self._found[literal]

    def _totals(self, aggregate: BodyAggregate, group: Group) -> list[dict[object, int]]:
        """The aggregate's value for each group, in each answer set."""
        chosen, joined = (*aggregate.condition, None)[:2]
        assert chosen
        shared = [var for var in chosen.atom.args if joined and var in joined.atom.args]
        found: list[dict[object, int]] = []
        for rows, others in zip(self._rows(chosen), self._rows(joined), strict=True):
            beside = defaultdict[object, list[Bindings]](list)
            for other in others:
                beside[_key(other, shared)].append(other)
            whole = (row | other for row in rows for other in beside[_key(row, shared)])
            totals = defaultdict[object, int](int)
            for key, (first, *_) in {(_key(r, group), _key(r, aggregate.terms)) for r in whole}:
                totals[key] += first if aggregate.function == "sum" and type(first) is int else 1
            found.append(totals)
        return found


def _compared(aggregate: BodyAggregate, name: str, bound: Term) -> Literal:
    """A count of nothing is written with `not`, which is shorter."""
    first, *joined = aggregate.condition
    if joined or (aggregate.function, name, bound) != ("count", "<=", 0):
        return aggregate.compared(name, bound)
    return Literal(first.atom, negated=True)


def _clued(
    pairs: Sequence[Sequence[tuple[int, Term | None]]],
) -> Iterator[tuple[str, Term, tuple[bool, ...]]]:
    for name, is_kept in _KEPT.items():
        yield name, _CLUE, tuple(not all(is_kept(*pair) for pair in each) for each in pairs)


def _key(row: Bindings, names: Sequence[Term]) -> tuple[Term, ...]:
    return tuple(row[name] for name in names if isinstance(name, Var))
