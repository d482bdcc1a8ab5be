"""What a theory leaves unexplained, as small tasks of their own.

A condition that nearly every example meets says little about the labels, so no search is drawn to
it. Among the examples of a rule that lacks it, it says everything. And since the positives there
must all meet it, most joins and tests are soon ruled out.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pysym.core import bits, bitsets
from pysym.relational.bias.bodies import Body
from pysym.relational.joins.bindings import Rows
from pysym.relational.search.conjoin import Bounds
from pysym.relational.search.parts import Miner, RulePart
from pysym.relational.search.prices import price
from pysym.relational.search.sweeper import Sweeper

# These trade time for the chance of a better theory. They were set on planted rules.
_FEWEST_POSITIVES, _FEWEST_NEGATIVES = 8, 3
"""Fewer could be told apart by anything."""
_WIDE = 0.15
"""The share of the positives that a rule must derive by itself for the rest to be a remainder."""
_PROBES = 64
"""Examples of each sign on which parts are mined."""
_SUPPORT, _IN_A_RULE, _A_LITERAL = 0.7, 0.8, 0.02
"""The share of those positives that a part must hold of: at all; within a rule; more, a literal."""
_CHARGED = 0.25
"""The share of its bits that a part must save on these few examples to be run on them all."""
_EFFORT, _LEADS = 6, 3
"""`Bounds.effort`, and the parts that one turn reports."""


class Residual(NamedTuple):
    """Some positives and negatives, as bitsets."""

    pos: int
    neg: int
    parts: tuple[Body, ...] = ()
    """Those of the rule that derives them all, if there is one."""

    def sides(self, whole: Sweeper, most: int) -> tuple[Rows, Rows]:
        """At most so many examples of each sign, evenly spread."""

        def spread(rows: Rows, members: int) -> Rows:
            places = np.flatnonzero(bitsets.to_flags(members, rows.size))
            kept = np.linspace(0, len(places) - 1, min(most, len(places))).astype(np.intp)
            return Rows.of(rows.columns[:, places[kept]])

        return spread(whole.pos, self.pos), spread(whole.neg, self.neg)


def residuals(rules: Sequence[RulePart], whole: Sweeper) -> Iterator[Residual]:
    """The examples of each rule that derives negatives, and those that the widest rules leave."""
    left, every = bitsets.full(whole.pos.size), bitsets.full(whole.neg.size)
    found = [Residual(left, every)]
    for rule in sorted(rules, key=lambda each: each.neg.bit_count() - each.pos.bit_count()):
        if (own := rule.pos & left).bit_count() >= _WIDE * whole.pos.size:
            left &= ~own
            others = bitsets.union(each.pos for each in rules if each is not rule)
            found += [Residual(own & ~others, rule.neg, rule.parts), Residual(left, every)]
    for each in found:
        if each.pos.bit_count() >= _FEWEST_POSITIVES and each.neg.bit_count() >= _FEWEST_NEGATIVES:
            yield each


class CommonParts:
    """Mines the parts that hold of most of a residual's positives. It can be resumed."""

    def __init__(self, residual: Residual, whole: Sweeper) -> None:
        self.worked, self.is_finished = 0.0, False
        self._miner = Miner(whole.language, whole.meter, *residual.sides(whole, _PROBES))
        self._miner.joiner.proposer.labels_only = True
        self._support = _IN_A_RULE if residual.parts else _SUPPORT
        self._prices = price(self._miner.pos.size, (), 1.0)
        self._joins, self._record = 2, 0.0

    def leads(self, work: float) -> list[Body]:
        """After so much more work, the best parts, if they are better than the last ones."""
        miner, language, total = self._miner, self._miner.language, self._prices.total
        start = miner.meter.spent
        bounds = Bounds(
            ratio=_A_LITERAL * total,
            slack=-self._support / _A_LITERAL,
            false_cost=1.0,
            balance=total / miner.neg.size,
            max_body=language.max_body,
            max_vars=language.max_vars,
            effort=_EFFORT,
            work_limit=start + work,
            most=math.inf,
            shared=0.0,
            extra_rate=1 / language.literal_bits,
            apart=1.0,
        )
        miner.mine(self._prices, bounds, self._joins)
        self.worked += miner.meter.spent - start
        self._joins += miner.meter.spent < bounds.work_limit
        self.is_finished = self._joins >= language.max_body
        best = heapq.nlargest(_LEADS, miner.parts(), key=self._gain)
        best = [part for part in best if self._gain(part) > self._record]
        self._record = max([self._record, *map(self._gain, best)])
        return [part.parts[0] for part in best]

    def _gain(self, part: RulePart) -> float:
        """The bits of the labels that it saves, less some of its own."""
        pos, neg = self._miner.pos.size, self._miner.neg.size
        hits, misses = part.pos.bit_count(), part.neg.bit_count()
        if hits * neg <= misses * pos:
            return 0.0
        inside = bits.subset(hits + misses, misses)
        outside = bits.subset(pos + neg - hits - misses, neg - misses)
        own = part.size * self._miner.language.literal_bits + part.extra_bits
        return bits.subset(pos + neg, neg) - inside - outside - _CHARGED * own
