"""Which counts, sums, minima and maxima the examples call for.

Each is computed once, plainest first. One that says more about the labels than it costs, and more
than mere existence does, becomes a part of rules: held to a bound, or compared with a number of
the example's own.
"""

from bisect import bisect
from collections.abc import Generator, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core import bitsets
from pysym.induce.thresholds import roundest
from pysym.relational.aggregates import FUNCTIONS
from pysym.relational.bias.bodies import Body, Goal, Spelled, concatenate, is_local
from pysym.relational.bias.language import GoalPattern, Language, Types
from pysym.relational.bias.summaries import Aggregated, Summary, Values, amounts
from pysym.relational.joins.bindings import CHUNK_ROWS, Rows
from pysym.relational.joins.constants import ValueProposer
from pysym.relational.joins.meter import Meter, Work
from pysym.relational.knowledge.relations import Flags, Stored

# These trade time for the chance of a better theory. They were set on planted rules.
_SAMPLE = 1000
"""Examples of each sign on which aggregates are compared."""
_VALUES, _FINE_VALUES = 12, 100
"""Constants, or thresholds, tried in one place; and thresholds tried around a good one."""
_BEST, _NARROWED = 3, 2
"""After each stage: the aggregates that become parts, and those that get one more condition."""
_BESIDE_RECORD = 0.2
"""An aggregate must gain this share of what the best so far does."""
_COMPARISONS = {"<=": np.less_equal, "<": np.less, "=": np.equal}


class _Place(NamedTuple):
    """The head's variables, or those and one that a function leads to, with their rows."""

    joins: Body
    rows: Rows


class _Rated(NamedTuple):
    gain: float
    """What it saves on the labels, less its own bits."""
    place: _Place
    summary: Summary
    rival: tuple[_Place, int, str, bool] | None = None
    """The variable that it is compared with, how, and whether the aggregate stands on the left."""


class Aggregation:
    def __init__(self, language: Language, meter: Meter, pos: Rows, neg: Rows) -> None:
        self.language, self.meter = language, meter
        sides = [each.columns[:, :: -(-each.size // _SAMPLE)] for each in (pos, neg)]
        self._head = _Place((), Rows.of(np.hstack(sides)))
        self._labels = np.arange(self._head.rows.size) < sides[0].shape[1]
        self._proposer = ValueProposer(language, _VALUES)
        self._further = [
            _Place((goal,), self._head.rows.join(goal))
            for goal in self._functions(self._head.rows, language.head.types, 0)
        ]
        self._record = 0.0
        self._rivals = list(self._numbers())

    def parts(self, further: bool = False) -> Iterator[list[Body]]:
        """Each item is a little work. Those that end a stage hold its best parts.

        The sets are the example's own, or with `further` those of what its functions give.
        """
        places = self._further if further else [self._head]
        bare = [(place, summary) for place in places for summary in self._counts(place)]
        best = yield from self._best(r for each in bare for r in self._bare(*each))
        yield from self._narrowed(best)
        for each in bare:
            yield from self._narrowed((yield from self._best(self._narrower(*each))))

    def _narrowed(self, best: list[_Rated]) -> Iterator[list[Body]]:
        """The best of a stage under one more condition, for as long as that saves bits."""
        for each in best[:_NARROWED]:
            rivals = self._narrower(each.place, each.summary)
            if each.summary.function == "count" and len(each.summary.members) > 1:
                rivals = chain(self._bare(each.place, each.summary), rivals)
            better = (r for r in rivals if r.gain > each.gain)
            yield from self._narrowed((yield from self._best(better))[:1])

    def _best(self, stage: Iterator[_Rated]) -> Generator[list[Body], None, list[_Rated]]:
        found = []
        for rated in stage:
            self.meter.check()
            if rated.gain > 0:
                found.append(rated)
            yield []
        found = sorted(found, key=lambda each: -each.gain)[:_BEST]
        self._record = max([self._record, *(each.gain for each in found)])
        found = [each for each in found if each.gain >= _BESIDE_RECORD * self._record]
        found = [max(self._moved(each), key=lambda rated: rated.gain) for each in found]
        parts = [part for each in found for part in self._as_parts(each)]
        yield parts + [safe for part in parts if (safe := self._made_safe(part))]
        return found

    def _moved(self, rated: _Rated) -> Iterator[_Rated]:
        """The aggregate, and the same with its members' threshold in each gap nearby."""
        yield rated
        *rest, last = rated.summary.members
        if last.threshold is None:
            return
        rows = rated.summary._replace(members=tuple(rest)).table(rated.place.rows.columns)
        for goal in self._bounds(rows, last.args[0], near=last.threshold):
            if goal.relation is last.relation:
                moved = rated.summary._replace(members=(*rest, goal))
                yield self._rated(rated.place, moved, rows.where(rows.holds(goal)))

    def _counts(self, place: _Place) -> list[Summary]:
        """A count for each join that has several answers, the narrowest first."""
        types, found = self.language.types_of(place.joins), []
        if place.joins and not np.isnan(self._amounts(place.rows, len(types) - 1)).all():
            return []  # what shares a number with the example is seldom a set that it owns
        for pattern in self._patterns(types, self.language.head.arity if place.joins else 0):
            if pattern.fresh and pattern.mask:
                self.meter.add(Work.JOIN, rows=place.rows.size)
                counts = place.rows.counts(goal := pattern.goal.exposed(len(types)))
                if counts.max(initial=0) > 1 and counts.sum() <= CHUNK_ROWS:
                    found.append((counts.sum(), Summary("count", types, (goal,))))
        return [summary for _, summary in sorted(found, key=lambda each: each[0])]

    def _bare(self, place: _Place, count: Summary) -> Iterator[_Rated]:
        """The count, and the other functions of each number that its members have."""
        yield self._rated(place, count, table := count.table(place.rows.columns))
        for members, rows, value in self._measures(count, table):
            for function in FUNCTIONS[1:]:
                yield self._rated(place, Summary(function, count.types, members, value), rows)

    def _narrower(self, place: _Place, summary: Summary) -> Iterator[_Rated]:
        """The summary under each further condition on its members."""
        table, members = summary.table(place.rows.columns), summary.members
        options = [((*members, goal), table) for goal in self._conditions(summary, table)]
        for joined, rows, value in self._measures(summary, table):
            options += [((*joined, goal), rows) for goal in self._bounds(rows, value)]
        for members, rows in options:
            self.meter.add(Work.RUN_TESTS, 1, rows.size)
            if (kept := rows.holds(members[-1])).any() and not kept.all():
                yield self._rated(place, summary._replace(members=members), rows.where(kept))

    def _measures(self, summary: Summary, table: Rows) -> Iterator[tuple[Body, Rows, int]]:
        """Each number that a member has, or leads to by one function."""
        members, first, count = summary.members, len(summary.types), len(table.columns)
        found = [(members, table, v) for v in range(first, count)]
        for goal in self._functions(table, self.language.types_of(members, summary.types), first):
            found.append(((*members, goal), table.join(goal), count))
        for each in found:
            if each[1].size and not np.isnan(self._amounts(each[1], each[2])).any():
                yield each

    def _conditions(self, summary: Summary, table: Rows) -> Iterator[Goal]:
        language = self.language
        types = language.types_of(summary.members, summary.types)
        for pattern in self._patterns(types, len(summary.types)):
            goals = [pattern.goal]
            if language.has_constants and len(pattern.fresh) == 1:
                self.meter.add(Work.PROPOSE_CONSTANTS, 1, table.size)
                goals += [p.goal for p in self._proposer.with_constants(pattern, table)]
            for goal in goals:
                if sum(map(is_local, goal.args)) == goal.locals:  # each is anonymous
                    yield goal
                    if language.allowed.negates(goal.relation):
                        yield goal._replace(negated=True)

    def _bounds(self, rows: Rows, value: int, near: float | None = None) -> Iterator[Goal]:
        """Thresholds on a number, each the roundest in its gap: all over, or closely by one."""
        numbers, compare = self.language.background.numbers, self.language.comparisons
        ranks = np.unique(numbers.ranks(rows.columns[value])).astype(np.intp)
        count = _VALUES
        if near is not None:
            place, reach = (
                ranks.searchsorted(bisect(numbers.ordered, near)),
                len(ranks) // count + 2,
            )
            ranks, count = ranks[max(0, place - reach) : place + reach], _FINE_VALUES
        for gap in np.linspace(0, len(ranks) - 2, min(count, len(ranks) - 1)).astype(np.intp):
            low, high = (numbers.ordered[rank] for rank in ranks[gap : gap + 2])
            yield Goal(compare[">="], (value,), threshold=roundest(low, high))
            yield Goal(compare["<="], (value,), threshold=-roundest(-high, -low))

    def _rated(self, place: _Place, summary: Summary, table: Rows) -> _Rated:
        """What the best bound, or the best comparison, tells of the labels."""
        language, rows = self.language, place.rows
        self.meter.add(Work.SUMMARISE, len(self._rivals), table.size + rows.size)
        values = np.full(len(self._labels), np.nan)
        values[rows.owners] = summary.of(table, rows.size, language)
        known = ~np.isnan(values)
        gain, rival = _best_split(values[known], self._labels[known]), None
        if summary.function == "count" and gain <= _gains(values[None] > 0, self._labels)[0]:
            gain = 0.0
        for other, variable, numbers in self._rivals:
            tests = [("=", True), ("<=", True), ("<", True), ("<=", False), ("<", False)]
            sides = {True: (values, numbers), False: (numbers, values)}
            flags = np.array([_COMPARISONS[name](*sides[left]) for name, left in tests])
            gains = _gains(flags, self._labels) - len(other.joins) * language.literal_bits
            if gains.max() > gain:
                gain, rival = gains.max(), (other, variable, *tests[gains.argmax()])
        cost = summary.bits(language) + (1 + len(place.joins)) * language.literal_bits
        return _Rated(gain - cost, place, summary, rival)

    def _as_parts(self, rated: _Rated) -> Iterator[Body]:
        _, place, summary, rival = rated
        compare, value = self.language.comparisons, len(summary.types)
        body = (*place.joins, Goal(Aggregated(summary, self.language), (*summary.keys, value)))
        if rival is None:
            yield from (
                (*body, Goal(compare[name], (value,), threshold=0)) for name in ("<=", ">=")
            )
            return
        other, variable, name, is_left = rival
        body = concatenate([body, other.joins], self.language.head.arity)
        variable = value + 1 if other.joins else variable
        if name == "=" and not other.joins:
            yield (*body[:-1], body[-1]._replace(args=(*summary.keys, variable)))
        else:
            yield (*body, Goal(compare[name], (value, variable) if is_left else (variable, value)))

    def _made_safe(self, part: Body) -> Body:
        """The part after goals that give the head's variables their values; empty if none must."""
        language, rows = self.language, self._head.rows.where(self._labels)
        unbound = language.must_bind & ~bitsets.union(map(language.binds, part))
        goals = [pattern.goal for pattern in self._patterns(language.head.types, 0)]
        chosen = []
        for goal in sorted(goals, key=lambda goal: goal.relation.arity):
            if language.binds(goal) & unbound and rows.holds(goal).all():
                chosen.append(goal)
                unbound &= ~language.binds(goal)
        return (*chosen, *part) if chosen else ()

    def _numbers(self) -> Iterator[tuple[_Place, int, Values]]:
        """The example's own numbers: its arguments, and those that a function gives."""
        arity = self.language.head.arity
        places = [(self._head, v) for v in range(arity)] + [(p, arity) for p in self._further]
        for place, variable in places:
            values = np.full(len(self._labels), np.nan)
            values[place.rows.owners] = self._amounts(place.rows, variable)
            if not np.isnan(values).all():
                yield place, variable, values

    def _functions(self, rows: Rows, types: Types, since: int) -> Iterator[Goal]:
        """The joins that give each row at most one new value."""
        for pattern in self._patterns(types, since):
            if len(pattern.fresh) == 1 and pattern.mask:
                self.meter.add(Work.RUN_TESTS, 1, rows.size)
                if rows.counts(goal := pattern.goal.exposed(len(types))).max(initial=0) == 1:
                    yield goal

    def _patterns(self, types: Types, since: int) -> list[GoalPattern]:
        """Those of predicates. An equation in an aggregate could not be applied by substitution."""
        return [
            pattern
            for pattern in self.language.patterns(types, since)
            if isinstance(pattern.goal.relation, Stored)
            or not isinstance(pattern.goal.relation, Spelled)
        ]

    def _amounts(self, rows: Rows, variable: int) -> Values:
        return amounts(rows.columns[variable], self.language.background.numbers)


def _best_split(values: Values, labels: Flags) -> float:
    """The bits of the labels that the best threshold saves."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return 0.0
    below, true = np.bincount(codes).cumsum(), np.bincount(codes, labels).cumsum()
    return float(_saved(true, below, labels).max())


def _gains(flags: Flags, labels: Flags) -> Values:
    """The bits that each row of flags saves, if it favours the positives."""
    true, total = (flags & labels).sum(axis=1), flags.sum(axis=1)
    return np.where(true * len(labels) > total * labels.sum(), _saved(true, total, labels), 0.0)


def _saved(true: NDArray[np.number], total: NDArray[np.number], labels: Flags) -> Values:
    """The information gain, in bits, of setting apart so many examples with so many positives."""
    positives, size = labels.sum(), len(labels)
    after = _entropy(true, total) + _entropy(positives - true, size - total)
    return _entropy(np.array([positives]), np.array([size])) - after


def _entropy(true: NDArray[np.number], total: NDArray[np.number]) -> Values:
    counts = np.array([total, true, total - true], np.float64)
    terms = counts * np.log2(np.maximum(counts, 1))
    return np.asarray(terms[0] - terms[1] - terms[2])
