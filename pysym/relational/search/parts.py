"""Parts of rules: bodies that are connected apart from the head, mined from tables."""

import heapq
import itertools
from collections.abc import Hashable, Iterator, Sequence
from functools import reduce
from math import inf, log2
from operator import and_
from typing import NamedTuple

from pysym.core import bitsets
from pysym.relational.bias.bodies import Body
from pysym.relational.bias.language import Language
from pysym.relational.joins.bindings import Rows
from pysym.relational.joins.join_tables import Join, JoinCache, JoinTable
from pysym.relational.joins.meter import Meter, Work
from pysym.relational.search.conjoin import Bounds, BranchAndBound, Conjunct, Side
from pysym.relational.search.prices import Prices

MAX_BYTES, _MAX_PARTS = 160_000_000, 100_000
"""What is kept for later sweeps: time, and the chance of a proof, against memory."""
_RECHECKED, _WIDER = 3, 8
"""Parts of a sampled table that are run on all examples; how much more room a proof gives it."""
_RECHECKED_ROWS = 16
"""Past so many times a table's rows, only a part with no error in the sample is run on them all."""
# The rest were checked on Popper's Zendo, trains and game tasks.
_FIRST_BREADTH = 12
"""Constants or thresholds tried in one place, until a search runs dry for want of more."""
_GAIN_BONUS, _INHERITED = 1.5, 0.7
"""Literals sooner for the joins of a table that told all examples apart; the share handed on."""
_FEW_TESTS, _LEAST_EFFORT, _WORK_PER_EFFORT = 30, 1.5, 500
"""A table with more tests gets less effort, since constants could make it use up a whole sweep."""


class RulePart(NamedTuple):
    """A part of a rule, or a whole one: its bodies share only the head's variables."""

    pos: int
    neg: int
    size: int
    """Body literals."""
    extra_bits: float
    variables: int
    """Besides the head's."""
    binds: int
    parts: tuple[Body, ...]

    def dominates(self, other: "RulePart") -> bool:
        """Whether it is no dearer, and takes no more variables."""
        is_cheaper = (self.size, self.extra_bits) <= (other.size, other.extra_bits)
        return is_cheaper and self.variables <= other.variables

    def identity(self, language: Language) -> Hashable:
        """Of rules that share this, only the cheapest matters. A user's encoding may part more."""
        if not language.tells_twins_apart:
            return self.pos, self.neg
        return self.pos, self.neg, frozenset(goal.relation for part in self.parts for goal in part)


def conjoined(parts: Sequence[RulePart]) -> RulePart:
    """The rule that has all these parts."""
    pos, neg, sizes, extras, variables, binds, bodies = zip(*parts, strict=True)
    covers = reduce(and_, pos), reduce(and_, neg)
    totals = sum(sizes), sum(extras), sum(variables)
    return RulePart(*covers, *totals, bitsets.union(binds), sum(bodies, ()))


class _Mined(NamedTuple):
    """How far a table has been searched, so that a later sweep need not do the same again."""

    prices: Prices | None
    """None if no price cut the search short."""
    bounds: Bounds
    complete: bool
    gain: float

    def answers(self, prices: Prices, bounds: Bounds) -> bool:
        same = self.prices is None or (
            self.prices is prices
            and self.bounds.ratio <= bounds.ratio
            and self.bounds.slack >= bounds.slack
        )
        return same and (self.complete or self.bounds.effort >= bounds.effort)


class Miner:
    """Keeps every part that it has met. Of those that cover the same, only the cheapest."""

    def __init__(self, language: Language, meter: Meter, pos: Rows, neg: Rows) -> None:
        self.language, self.meter, self.pos, self.neg = language, meter, pos, neg
        self.overfull = False
        """Whether the parts were too many to keep."""
        self.capacity = min(_MAX_PARTS, 4 * MAX_BYTES // (pos.size + neg.size))
        self._parts: dict[object, list[RulePart]] = {}
        self._rechecked: dict[Body, tuple[int, int]] = {}
        self.restart(_FIRST_BREADTH)

    def restart(self, breadth: int, wide: bool = False) -> None:
        """Drop the tables, and try so many constants and thresholds in each place."""
        self.joiner = JoinCache(self.language, self.meter, self.pos, self.neg, breadth)
        if wide:
            self.joiner.max_rows *= _WIDER
        self.sampled = False
        """Whether some table was too wide to hold all the examples."""
        self._root = JoinTable(self.joiner, self.pos)
        self._mined: dict[JoinTable, _Mined] = {}
        self._started = False

    def parts(self) -> Iterator[RulePart]:
        return itertools.chain.from_iterable(self._parts.values())

    def mine(self, prices: Prices, bounds: Bounds, most_joins: float = inf) -> bool:
        """Visit tables best first: short, narrow, and from a start that told examples apart.

        True if no part that could pay was passed over.
        """
        if not self._started:
            self._keep_head_tests()
            self._started = True
        queue: list[tuple[float, int, JoinTable, Join, float]] = []
        tickets, total, complete = itertools.count(), prices.total or 1, True

        def offer(table: JoinTable, worth: float, gain: float) -> None:
            size = len(table.joins) + 1
            if (room := bounds.room(worth, table.extra_bits) - size) < 1 or size > most_joins:
                return
            base = size - _GAIN_BONUS * gain + 1 - worth / total
            rows = table.pos.size / self.pos.size
            for join in table.next_joins:
                if join.goals_needed <= room:
                    key = base + join.goals_needed + len(join.shape.islands) * bounds.apart
                    key += log2(1 + rows * join.order[0]) / 2
                    if self.joiner.bytes > MAX_BYTES:
                        key = -size  # nothing more is kept, so go depth first
                    heapq.heappush(queue, (key, next(tickets), table, join, gain))
            self.meter.add(Work.ITEM, len(table.next_joins))

        offer(self._root, prices.total, 0.0)
        while queue and self.meter.spent < bounds.work_limit:
            self.meter.check()
            _, _, parent, join, gain = heapq.heappop(queue)
            keep = self.joiner.bytes <= MAX_BYTES
            if join.pattern in parent.children:
                table = parent.children[join.pattern]
            elif (table := parent.extended(join)) is None or keep:
                parent.children[join.pattern] = table
            if table is None:
                continue
            present = table.pos.layout.present
            worth = float(prices.values.take(present).sum()) / table.share
            self.meter.add(Work.VISIT_TABLE, rows=len(present))
            if bounds.room(worth, table.extra_bits) - len(table.joins) >= join.goals_needed:
                mined = self._mined.get(table)
                if not mined or not mined.answers(prices, bounds):
                    mined = self._search(table, prices, bounds)
                    if keep:
                        self._mined[table] = mined
                complete &= mined.complete
                offer(table, worth, max(mined.gain, _INHERITED * gain))
            self.sampled |= table.sampled
        return complete and not queue

    def add(self, body: Body) -> RulePart:
        """Keep a part that was found by other means."""
        self._keep(part := self.evaluated(body))
        return part

    def evaluated(self, body: Body) -> RulePart:
        """The body, run on all the examples."""
        language, types = self.language, self.language.types_of(body)
        self.meter.add(Work.RUN_BODY, len(body), (self.pos.size + self.neg.size) * len(body))
        covers = self.pos.covered(body), self.neg.covered(body)
        binds = bitsets.union(map(language.binds, body))
        extra = sum(language.extra_bits(goal, types) for goal in body)
        variables = len(types) - language.head.arity + sum(goal.locals for goal in body)
        size = sum(not goal.is_binding for goal in body)
        return RulePart(*covers, size, extra, variables, binds, (body,))

    def _keep_head_tests(self) -> None:
        root = self._root
        for test, *masks in zip(root.tests, root.pos_masks, root.neg_masks, strict=True):
            pos, neg = (
                rows.layout.examples((mask + rows.layout.everything) & rows.layout.carries)
                for rows, mask in zip((self.pos, self.neg), masks, strict=True)
            )
            bodies = ((test.goal,),)
            self._keep(
                RulePart(pos, neg, test.size, test.extra_bits, test.locals, test.binds, bodies)
            )

    def _search(self, table: JoinTable, prices: Prices, bounds: Bounds) -> _Mined:
        """Keep the conjunctions of a table's tests that use all its joins and can pay."""
        if not (options := self._options(table, bounds)):
            return _Mined(None, bounds, True, 0.0)
        pos, neg, size = table.pos.layout, table.neg.layout, len(table.joins)
        self.meter.add(Work.SEARCH_TABLE, len(options), pos.slots * len(prices.rates))
        sampled: list[tuple[float, RulePart]] = []

        def report(node: Conjunct, hits: int, misses: int, earned: float) -> bool:
            self.meter.add(Work.KEEP_PART, rows=pos.slots + neg.slots)
            tests = [table.tests[index] for index in node.chosen]
            part = RulePart(
                pos.examples(hits),
                neg.examples(misses),
                node.size,
                table.extra_bits + sum([test.extra_bits for test in tests]),
                node.variables - self.language.head.arity,
                node.binds,
                (table.body([test.goal for test in tests]),),
            )
            if table.sampled:
                sampled.append((earned / (1 + misses.bit_count()) / node.cost, part))
            else:
                self._keep(part)
            return not misses and not self.language.must_bind & ~node.binds

        groups = pos.scatter(prices.groups)
        rates = [
            (rate / table.share, group) for rate, group in zip(prices.rates, groups, strict=True)
        ]
        sides = Side(pos.everything, pos.carries), Side(neg.everything, neg.carries)
        effort = bounds.effort * min(1, (_FEW_TESTS / len(options)) ** 1.5)
        own = bounds._replace(
            effort=max(effort, _LEAST_EFFORT),
            work_limit=min(bounds.work_limit, self.meter.spent + _WORK_PER_EFFORT * bounds.effort),
        )
        walk = BranchAndBound(own, self.meter, rates, sides, bitsets.full(len(table.needs)), report)
        cost = 1 + size + table.extra_bits * bounds.extra_rate
        variables = len(table.types)
        walk.run(
            Conjunct(pos.everything, neg.everything, cost, size, variables, table.binds), options
        )
        for _, part in heapq.nlargest(_RECHECKED, sampled, key=lambda entry: entry[0]):
            if (
                not part.neg
                or table.pos.size / table.share <= _RECHECKED_ROWS * self.joiner.max_rows
            ):
                self._keep(self._on_all_examples(part))
        if self.meter.spent >= bounds.work_limit:
            bounds = bounds._replace(effort=0)
        gain = walk.best_gain / (prices.total or 1)
        return _Mined(prices if walk.priced_out else None, bounds, walk.complete, gain)

    @staticmethod
    def _options(table: JoinTable, bounds: Bounds) -> list[Conjunct]:
        """The table's tests; none if they cannot meet its needs."""
        if not table.own_tests.tests:
            return []
        meets = {
            touches: sum(
                1 << i for i, (a, b) in enumerate(table.needs) if touches & a and touches & b
            )
            for touches in {test.touches for test in table.tests}
        }
        if bitsets.union(meets.values()) != bitsets.full(len(table.needs)):
            return []
        masks = zip(table.tests, table.pos_masks, table.neg_masks, strict=True)
        rate = bounds.extra_rate
        return [
            Conjunct(pos, neg, size + extra * rate, size, own, binds, meets[touches], (index,))
            for index, ((_, size, touches, own, binds, extra), pos, neg) in enumerate(masks)
            if pos
        ]

    def _on_all_examples(self, part: RulePart) -> RulePart:
        (body,) = part.parts
        if body not in self._rechecked:
            self.meter.add(Work.RECHECK_PART, rows=self.joiner.max_rows)
            self._rechecked[body] = self.pos.covered(body), self.neg.covered(body)
        pos, neg = self._rechecked[body]
        return part._replace(pos=pos, neg=neg)

    def _keep(self, part: RulePart) -> None:
        key = part.identity(self.language), part.binds
        if len(self._parts) >= self.capacity and key not in self._parts:
            self.overfull = True
            return
        rivals = self._parts.setdefault(key, [])
        if not any(rival.dominates(part) for rival in rivals):
            rivals[:] = [*(rival for rival in rivals if not part.dominates(rival)), part]
