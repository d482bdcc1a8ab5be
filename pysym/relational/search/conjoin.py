"""Branch and bound over conjunctions of bitmasks: of tests in a table, or of parts in a rule."""

from collections.abc import Callable, Sequence
from math import log
from operator import itemgetter
from typing import Any, NamedTuple

from pysym.relational.joins.meter import Meter, Work

_NO_PURITY = -9.0
"""In place of the logarithm of zero."""
_NO_GAIN = 0.01
"""Ranks conjuncts that gain no purity by what they earn."""
_REPORTED = 0.25
"""With this much effort a conjunction is still reported, though not extended."""


class Conjunct(NamedTuple):
    """One conjunct. The search so far is one too: the conjunction of those chosen."""

    pos: int
    neg: int
    cost: float
    size: int
    variables: int
    binds: int
    meets: int = 0
    """A bit for each of the table's needs that it meets."""
    chosen: tuple[Any, ...] = ()


class Bounds(NamedTuple):
    ratio: float
    """A conjunction is dropped unless it earns more than `ratio * (cost - slack)`."""
    slack: float
    false_cost: float
    """The cost of covering a negative."""
    balance: float
    """The weight of a negative against the prices, in ranking the options."""
    max_body: int
    max_vars: int
    effort: float
    """The i-th best option gets 1/i of its parent's effort, and none below 1 is followed."""
    work_limit: float
    most: float
    """No rule is wanted that, with its negatives, costs this much."""
    shared: float
    """How much of its negatives' cost a rule must earn back: others may cover them too."""
    extra_rate: float
    """What a bit of a constant or a threshold costs, in literals."""
    apart: float
    """How many literals later a table is visited for each connected group of its variables."""

    def room(self, worth: float, extra_bits: float) -> float:
        """How many body literals a rule that earns so much can have, and still pay."""
        affordable = worth / self.ratio + self.slack - 1 - extra_bits * self.extra_rate - 1e-9
        return min(self.max_body, affordable)


class Side(NamedTuple):
    """How a mask of rows projects onto examples: `(mask + rows) & carries`."""

    rows: int
    carries: int


class BranchAndBound:
    def __init__(
        self,
        bounds: Bounds,
        meter: Meter,
        rates: Sequence[tuple[float, int]],
        sides: tuple[Side, Side],
        needs: int,
        report: Callable[[Conjunct, int, int, float], bool],
    ) -> None:
        """`report(conjunction, positives, negatives, worth)` says whether that one is finished."""
        self.bounds, self.meter, self.rates, self.sides = bounds, meter, rates, sides
        self.needs, self.report = needs, report
        self.complete = True
        self.priced_out = False
        """Whether other prices could have led further."""
        self.best_gain = 0.0
        self._worths: dict[int, float] = {}
        self._rows = sides[0].carries.bit_length() + sides[1].carries.bit_length() / 2

    def worth(self, carried: int) -> float:
        """The sum of the prices of these positives."""
        if (found := self._worths.get(carried)) is None:
            found = sum([rate * (carried & group).bit_count() for rate, group in self.rates])
            self._worths[carried] = found
        return found

    def run(self, start: Conjunct, options: Sequence[Conjunct]) -> None:
        """Report each conjunction of `start` and some options that meets the needs and can pay."""
        (all_pos, pos_carries), (all_neg, neg_carries) = self.sides
        worth = self.worth((start.pos + all_pos) & pos_carries)
        wrong = ((start.neg + all_neg) & neg_carries).bit_count()
        purity = log(worth / (worth + self.bounds.balance * wrong)) if worth else 0.0
        self._extend(start, options, purity, self.bounds.effort)

    def _extend(
        self, node: Conjunct, options: Sequence[Conjunct], purity: float, effort: float
    ) -> None:
        ranked = self._viable(node, options, purity)
        unmet = self.needs & ~node.meets
        need = unmet & -unmet
        first = [entry for entry in ranked if not need or entry[1].meets & need]
        others = [entry[1] for entry in ranked if need and not entry[1].meets & need]
        ordered = [entry[1] for entry in first]
        for place, (_, option, pos, neg, hits, misses, worth, now) in enumerate(first):
            share = effort / (place + 1) if self.meter.spent < self.bounds.work_limit else 0
            if share < _REPORTED and misses:
                self.complete = False
                continue
            child = Conjunct(
                pos,
                neg,
                node.cost + option.cost,
                node.size + option.size,
                node.variables + option.variables,
                node.binds | option.binds,
                node.meets | option.meets,
                node.chosen + option.chosen,
            )
            self.meter.add(Work.BRANCH)
            if not unmet & ~option.meets:
                self.best_gain = max(self.best_gain, worth * now + worth)
                if self.report(child, hits, misses, worth):
                    continue
            if share >= 1:
                self._extend(child, ordered[place + 1 :] + others, now, share)
            else:
                self.complete = False

    def _viable(
        self, node: Conjunct, options: Sequence[Conjunct], purity: float
    ) -> list[tuple[Any, ...]]:
        """The options that rule out a negative row and can still pay, best first."""
        (all_pos, pos_carries), (all_neg, neg_carries) = self.sides
        ratio, slack, _, balance, max_body, max_vars, *_ = self.bounds
        pos, neg, cost, size, variables, binds, _, _ = node
        size_left, vars_left, floor = max_body - size, max_vars - variables, ratio * (cost - slack)
        worths, ranked, tried = self._worths, [], 0
        for option in options:
            if option.variables > vars_left or option.size > size_left:
                continue
            tried += 1
            if not (kept := pos & option.pos):
                continue
            hits = (kept + all_pos) & pos_carries
            worth = worths.get(hits)
            if worth is None:
                worth = self.worth(hits)
                tried += len(self.rates)
            if worth <= floor + ratio * option.cost + 1e-9:
                self.priced_out = True
                continue
            left = neg & option.neg
            if left == neg and not option.binds & ~binds:
                continue
            misses = (left + all_neg) & neg_carries
            now = log(worth / (worth + balance * misses.bit_count())) if worth else _NO_PURITY
            gain = worth * (now - purity + _NO_GAIN) / (option.cost + 1)
            ranked.append((gain, option, kept, left, hits, misses, worth, now))
        self.meter.add(Work.RANK_CONJUNCTS, len(options))
        self.meter.add(Work.TRY_CONJUNCT, tried, tried * self._rows)
        self.meter.add(Work.ITEM, len(ranked))
        self.meter.check()
        ranked.sort(key=itemgetter(0), reverse=True)
        return ranked
