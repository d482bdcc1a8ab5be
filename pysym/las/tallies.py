"""Constraints that count or sum what is chosen: so many in each row, so much in each box.

A *tally* is an aggregate over one chosen predicate, perhaps joined to one given fact, for each
group that its *guards* name. It is held to a learned bound, or to a number that a guard gives.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import combinations, compress, permutations, product
from operator import eq, ge, gt, le, or_
from typing import Any, NamedTuple

from pysym.deadline import Deadline
from pysym.las.abduction import Column, Kinds
from pysym.logic.body_aggregates import BodyAggregate, aggregate_in
from pysym.logic.heads import CONSTRAINT
from pysym.logic.matching import Bindings, FactIndex, index, solutions
from pysym.logic.program import Signature, Statement, is_value
from pysym.logic.terms import ANY, Literal, Rule, Struct, Term, Var, variable
from pysym.logic.unification import standardised

WIDEST, LARGEST_GROUP = 3, 2
"""The most arguments of a predicate, and of a group. Each more multiplies the tallies."""
OFFERED = 40
"""Constraints that go to the selection, best first. Each is ground for every counterexample."""
TELLING = 0.1
"""A constraint is telling if it adds this share of all that can be gained. Less may be chance."""
DEARER_BOUNDS = 3, 8
"""From each on, a bound costs a literal more: the larger it is, the more easily it fits by luck."""
_JOINED, _CLUE = Var("Joined"), Var("Clue")
_KEPT: dict[str, Callable[[Any, Any], bool]] = {">": le, "<": ge, "!=": eq}
"""For each comparison of a constraint, what a tally and its clue do where it is satisfied."""

Types = dict[Var, Column]
"""The column from which each variable takes its values."""
Group = tuple[Var, ...]
Body = tuple[Literal, ...]


class AnswerSet(NamedTuple):
    atoms: Sequence[Struct]
    gain: float
    """What removing it is worth: a negative example's weight, or minus a positive one's."""


class Counting(NamedTuple):
    offered: Sequence[Rule] = ()
    """Those that gain most. Of several that remove the same answer sets, the cheapest."""
    telling: Sequence[Rule] = ()
    """Some of them, each of which removes much that the others leave."""


def surcharge(rule: Rule) -> int:
    """What a constraint's constants cost, in literals, or the cheapest would name the examples."""
    if rule.head != CONSTRAINT:
        return 0
    total = 0
    for literal in rule.body:
        if aggregate_in(literal) and type(bound := literal.atom.args[1]) is int:
            total += bisect(DEARER_BOUNDS, abs(bound))
        else:
            total += sum(map(is_value, literal.atom.args))
    return total


def _price(rule: Rule) -> int:
    return rule.size + surcharge(rule)


def counting_constraints(
    answer_sets: Sequence[AnswerSet],
    background: Sequence[Statement],
    chosen: Collection[Signature],
    is_allowed: Callable[[Rule], bool],
    deadline: Deadline,
) -> Counting:
    tallies, shortest = _Tallies(answer_sets, background, chosen), dict[tuple[bool, ...], Rule]()
    for rule, removed in deadline.watch(tallies.constraints()):
        is_shorter = removed not in shortest or _price(rule) < _price(shortest[removed])
        if is_shorter and tallies.gain(removed) > 0 and is_allowed(rule := standardised(rule)):
            shortest[removed] = rule
    least = TELLING * tallies.gain([each.gain > 0 for each in answer_sets])
    telling, gone = [], [False] * len(answer_sets)
    while shortest:
        further = {each: tallies.gain(list(map(gt, each, gone))) for each in shortest}
        if further[best := max(further, key=further.__getitem__)] <= least:
            break
        telling.append(shortest[best])
        gone = list(map(or_, gone, best))
    offered = [shortest[each] for each in sorted(shortest, key=tallies.gain, reverse=True)]
    return Counting(list(dict.fromkeys([*telling, *offered]))[:OFFERED], telling)


class _Tallies:
    def __init__(
        self,
        answer_sets: Sequence[AnswerSet],
        background: Sequence[Statement],
        chosen: Collection[Signature],
    ) -> None:
        self._gains = [each.gain for each in answer_sets]
        self._worlds: list[FactIndex] = [index(each.atoms) for each in answer_sets]
        atoms = dict.fromkeys(each for world in answer_sets for each in world.atoms)
        narrow = sorted({each.signature for each in atoms if 0 < len(each.args) <= WIDEST})
        self._chosen = [each for each in narrow if each in chosen]
        self._given = [each for each in narrow if each not in chosen]
        self._kinds, self._written = Kinds([], atoms), Kinds(background, [])
        self._found: dict[Body, list[list[Bindings]]] = {}

    def gain(self, removed: Sequence[bool]) -> float:
        return sum(compress(self._gains, removed))

    def constraints(self) -> Iterator[tuple[Rule, tuple[bool, ...]]]:
        """Each with the answer sets that it removes."""
        for aggregate, group, types in self._aggregates():
            totals = self._totals(aggregate, group)
            guards = self._guards(group, types, aggregate.condition[0].atom)
            for guard in sorted(guards, key=partial(self._strangeness, types=types)):
                pairs = [
                    [(total[_key(row, group)], row.get(_CLUE)) for row in rows]
                    for total, rows in zip(totals, self._rows(guard), strict=True)
                ]
                is_clued = any(_CLUE in each.atom.args for each in guard)
                for name, bound, removed in _clued(pairs) if is_clued else self._bounded(pairs):
                    yield Rule(CONSTRAINT, (*guard, _compared(aggregate, name, bound))), removed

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
            types = {var: (signature, place) for place, var in enumerate(own)}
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
                known = {_JOINED: (signature, arity - 1)} | types
                if _JOINED in (args[0], *args[:-1]) or not self._fit(signature, args, known):
                    continue
                yield (Literal(Struct(name, args)),), known if _JOINED in args else types

    def _guards(self, group: Group, types: Types, chosen: Struct) -> Iterator[Body]:
        """Atoms that name each group. The last place may give it a number, its clue."""
        if not group:
            yield ()
        for signature in self._given:
            name, arity = signature
            for places in permutations(range(arity), len(group)):
                placed = dict(zip(places, group, strict=True))
                args = tuple(placed.get(place, ANY) for place in range(arity))
                if not self._fit(signature, args, types):
                    continue
                if group:
                    yield (Literal(Struct(name, args)),)
                is_last = arity == len(group) + 1 and args[-1] == ANY
                if is_last and self._is_number((signature, arity - 1)):
                    yield (Literal(Struct(name, (*args[:-1], _CLUE))),)
        if group and _JOINED not in group:
            own = tuple(arg if arg in group else ANY for arg in chosen.args)
            yield (Literal(Struct(chosen.name, own)),)
        if len(group) > 1:
            yield from product(*(self._domains(var, types, chosen) for var in group))

    def _domains(self, var: Var, types: Types, chosen: Struct) -> list[Literal]:
        """Guards for one variable. Of those that give it the same values, the least strange."""
        guards = sorted(
            self._guards((var,), types, chosen), key=partial(self._strangeness, types=types)
        )
        found: dict[object, Literal] = {}
        for guard in guards:
            if _CLUE not in guard[0].atom.args:
                values = tuple(frozenset(row[var] for row in rows) for rows in self._rows(guard))
                found.setdefault(values, guard[0])
        return list(found.values())

    def _fit(self, signature: Signature, args: Sequence[Var], types: Types) -> bool:
        kind, named = self._kinds.of, (each for each in enumerate(args) if each[1] in types)
        return all(kind(types[arg]) == kind((signature, place)) for place, arg in named)

    def _strangeness(self, guard: Body, types: Types) -> tuple[int, int]:
        """Rows and digits may share their values. Then the background's variables tell which."""
        kind, atoms = self._written.of, [each.atom for each in guard]
        own = ((a.signature, place, arg) for a in atoms for place, arg in enumerate(a.args))
        apart = sum(
            kind(types[v]) != kind((s, p)) for s, p, v in own if type(v) is Var and v in types
        )
        return apart, sum(len(each.args) for each in atoms)

    def _is_number(self, column: Column | None) -> bool:
        values = self._kinds.values[self._kinds.of(column)] if column else [None]
        return all(type(each) is int for each in values)

    def _rows(self, body: Body) -> list[list[Bindings]]:
        """Its solutions in each answer set."""
        if body not in self._found:
            self._found[body] = [list(solutions(body, each, {})) for each in self._worlds]
        return self._found[body]

    def _totals(self, aggregate: BodyAggregate, group: Group) -> list[dict[object, int]]:
        """The aggregate's value for each group, in each answer set."""
        chosen, joined = aggregate.condition[:1], aggregate.condition[1:]
        shared = [var for each in joined for var in each.atom.args if var in chosen[0].atom.args]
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
