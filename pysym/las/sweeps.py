"""Candidate rules: the relational engine's branch and bound, run over the modes' join tables."""

import heapq
import math
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from operator import and_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core import bitsets
from pysym.deadline import Deadline
from pysym.las.possibilities import Need
from pysym.las.tables import ModeTable, Tabulator
from pysym.logic.terms import COMPARISONS, LARGEST, Literal, Rule, holds, variable
from pysym.logic.unification import standardised
from pysym.relational.joins.meter import Meter
from pysym.relational.knowledge.facts import FactBase
from pysym.relational.knowledge.relations import Flags, Indices
from pysym.relational.search.conjoin import Bounds, BranchAndBound, Conjunct, Side
from pysym.solvers import encodings

_FINEST, _DIGITS = 3, 16
"""Binary digits kept of the least price, and at most of the greatest. Each is a mask to count."""
_NEGATIVE_WEIGHT = 2
"""In ranking literals, how much more all unwanted classes weigh than all prices."""
_CLASSES_AN_EXAMPLE = 10
"""The work meter lets a search over more than a thousand such examples take longer in step."""
_DETOUR = 1e-6
"""Of twins, the rule that says most about its head's own variables is kept: others cost this."""

Values = NDArray[np.float64]


class Tariff(NamedTuple):
    """What a rule costs, or roughly does."""

    head: int
    literal: int
    is_exact: bool


class Stakes(NamedTuple):
    """Some needs' weights, and in pairs, each need with each class that would lose it."""

    weights: Values
    needs: Indices
    classes: Indices

    def loss(self, derived: Flags) -> float:
        """The weight of the needs that these classes lose."""
        is_lost = np.zeros(len(self.weights), np.bool_)
        is_lost[self.needs[derived[self.classes]]] = True
        return float(self.weights[is_lost].sum())

    def spread(self, size: int) -> Values:
        """A share for each class, such that the sum over some classes never exceeds their loss."""
        shares = self.weights[self.needs] / np.bincount(self.needs)[self.needs]
        return np.bincount(self.classes, shares, size).astype(np.float64)


class SweepTerms(NamedTuple):
    """What one search looks for. A rule earns the prices of the classes that it derives."""

    prices: Values
    stakes: Stakes
    most: float
    """No rule is wanted that, with its losses, costs as much as this."""
    share: float
    """How much of its losses a rule must earn back: other rules may incur them too."""
    slack: float
    """By how much a rule may fall short of earning its cost."""
    effort: float
    work: float


class TableRule(NamedTuple):
    table: int
    body: tuple[Literal, ...]
    cost: int
    derives: int
    """The classes, as a set."""
    detours: int
    """How often its literals speak of variables that are not the head's."""


class _Found(NamedTuple):
    table: int
    node: Conjunct
    hits: int
    misses: int
    earned: float


class _Layout:
    """Where the bindings of some classes lie in a mask. It is the same for every table."""

    def __init__(self, classes: Iterable[int], tables: Sequence[ModeTable], size: int) -> None:
        self.has = bitsets.to_flags(bitsets.from_members(classes), size)
        widths = np.zeros(size, np.intp)
        for table in tables:
            widths = np.maximum(widths, np.bincount(table.items, minlength=size))
        ends = np.cumsum((widths + 1) * self.has)
        self._starts, self._carries = ends - widths - 1, (ends - 1)[self.has]
        self._ends = ends - 1
        self._size = int(ends.max(initial=0))
        carries = self.of(self.has)
        self.side = Side(bitsets.full(self._size) ^ carries, carries)

    def places(self, table: ModeTable) -> tuple[Indices, Indices]:
        """The table's bindings for these classes, and their bits."""
        order = table.items.argsort(kind="stable")
        order = order[self.has[table.items[order]]]
        items = table.items[order]
        return order, self._starts[items] + np.arange(len(items)) - items.searchsorted(items)

    def bits(self, number: int) -> range:
        """Those of one class's bindings."""
        return range(self._starts[number], self._ends[number])

    def mask(self, bits: Indices) -> int:
        flags = np.zeros(self._size, np.bool_)
        flags[bits] = True
        return bitsets.from_flags(flags)

    def of(self, classes: Flags) -> int:
        """The carries of some classes."""
        return self.mask(self._carries[classes[self.has]])

    def planes(self, values: Values, rounded: np.ufunc) -> list[tuple[float, int]]:
        """A value for each class, as a rate and some carries for each binary digit."""
        least, greatest = values[values > 0].min(initial=math.inf), values.max(initial=0)
        unit = 2.0 ** max(math.frexp(least)[1] - _FINEST, math.frexp(greatest)[1] - _DIGITS)
        whole = rounded(values / unit).astype(np.int64)
        digits = range(int(whole.max(initial=0)).bit_length())
        planes = [(2**k * unit, self.of(whole >> k & 1 == 1)) for k in digits]
        return [(rate, carries) for rate, carries in planes if carries]

    def classes(self, carried: int) -> Flags:
        flags = np.zeros(len(self.has), np.bool_)
        flags[self.has] = bitsets.to_flags(carried, self._size)[self._carries]
        return flags


class TableSearch:
    """`tables` are over `size` classes. No rule is proposed that alone fails a required need."""

    def __init__(
        self,
        tabulator: Tabulator,
        tables: Sequence[ModeTable],
        size: int,
        needs: Sequence[Need],
        tariff: Tariff,
        max_body: int | None,
        deadline: Deadline,
    ) -> None:
        self._tables, self.tariff, self._size = tables, tariff, size
        self.keeps_twins = not tariff.is_exact or encodings.is_replaced("las_cover")
        """Whether rules that derive the same may yet differ in cost, or in being allowed."""
        self._deadline = deadline
        self._max_body = LARGEST if max_body is None else max_body
        self._meter = Meter(
            FactBase([], [], {}, deadline), size // _CLASSES_AN_EXAMPLE, lambda: None
        )
        every = [each for need in needs for case in need.cases for each in case]
        self._pos = _Layout((n for each in every for n in each.must), tables, size)
        self._neg = _Layout((n for each in every for n in each.must_not), tables, size)
        self._forbidden, self._alternatives = 0, list[list[int]]()
        for case in {case for need in needs if need.weight is None for case in need.cases}:
            if case and all(each.must_not for each in case):
                masks = [self._neg.of(self._flags(each.must_not)) for each in case]
                if len(masks) == 1:
                    self._forbidden |= masks[0]
                else:
                    self._alternatives.append(masks)
        self._options = [self._conjuncts(tabulator, each) for each in deadline.watch(tables)]

    @property
    def literals(self) -> int:
        """How many literals there are to choose from, over all the tables."""
        return sum(len(options) for _, options in self._options)

    def rule(self, proposal: TableRule) -> Rule:
        """The rule, with its tests last and then the guards that the types stand for."""
        table = self._tables[proposal.table]
        body = sorted(proposal.body, key=lambda each: (each.atom.name in COMPARISONS, each.negated))
        body += [holds(kind, variable(place)) for place, kind in enumerate(table.kinds)]
        return standardised(Rule(table.head, tuple(dict.fromkeys(body))))

    def every(self, sweep: SweepTerms, most: float) -> list[TableRule] | None:
        """All the rules that can pay; None if they are more than `most`, or the work runs out."""
        found, is_complete = self._search(sweep, most)
        return list(map(self._proposal, found)) if is_complete else None

    def promising(self, sweep: SweepTerms, spare: int) -> tuple[list[TableRule], list[TableRule]]:
        """Rules that together earn most for their cost, and some that do so each by itself."""
        found, rates = self._search(sweep, math.inf)[0], self._pos.planes(sweep.prices, np.ceil)
        outlays = [
            max(each.node.cost + sweep.stakes.loss(self._neg.classes(each.misses)), 1)
            for each in self._deadline.watch(found)
        ]
        queue = [(-each.earned / outlays[place], place) for place, each in enumerate(found)]
        alone = [found[place] for _, place in heapq.nsmallest(spare, queue)]
        heapq.heapify(queue)
        together, taken = [], 0
        while queue:
            each = found[place := heapq.heappop(queue)[1]]
            earned, loss = _total(rates, each.hits & ~taken), outlays[place] - each.node.cost
            if earned + sweep.slack <= each.node.cost + loss * sweep.share:
                continue
            if queue and -earned / outlays[place] > queue[0][0]:
                heapq.heappush(queue, (-earned / outlays[place], place))
            elif earned:
                together.append(each)
                taken |= each.hits
        return list(map(self._proposal, together)), list(map(self._proposal, alone))

    def can_derive(self, number: int) -> bool:
        """Whether some rule, however long, derives this class and none that is forbidden."""
        for start, options in self._options:
            for bit in self._pos.bits(number):
                if start.pos >> bit & 1:
                    held = (each.neg for each in options if each.pos >> bit & 1)
                    if not (reduce(and_, held, start.neg) + self._neg.side.rows) & self._forbidden:
                        return True
        return False

    def _search(self, sweep: SweepTerms, most: float) -> tuple[list[_Found], bool]:
        """The rules met, and whether none was passed over."""
        rates = self._pos.planes(sweep.prices, np.ceil)
        losses = self._neg.planes(sweep.stakes.spread(self._size), np.floor)
        found: dict[object, _Found] = {}
        forbidden, keeps_twins = self._forbidden, self.keeps_twins

        def report(table: int, node: Conjunct, hits: int, misses: int, earned: float) -> bool:
            if node.cost >= sweep.most or len(found) > most:
                return True
            if misses & forbidden:
                return False
            key = (table, node.chosen) if keeps_twins else (hits, misses)
            if key not in found or node.cost < found[key].node.cost:
                loss = _total(losses, misses)
                if (
                    node.cost + loss < sweep.most
                    and node.cost + loss * sweep.share < earned + sweep.slack
                    and not any(all(misses & m for m in masks) for masks in self._alternatives)
                ):
                    found[key] = _Found(table, node._replace(pos=0, neg=0), hits, misses, earned)
            return not misses

        sides, is_complete = (self._pos.side, self._neg.side), True
        balance = _NEGATIVE_WEIGHT * float(sweep.prices.sum()) / max(int(self._neg.has.sum()), 1)
        limit = self._meter.spent + sweep.work
        for number, (start, options) in enumerate(self._options):
            share = (limit - self._meter.spent) / math.sqrt(len(self._options) - number)
            bounds = Bounds(
                1.0,
                sweep.slack,
                false_cost=0.0,
                balance=balance,
                max_body=self._max_body,
                max_vars=0,
                effort=sweep.effort,
                work_limit=self._meter.spent + share if math.isfinite(sweep.work) else limit,
                most=sweep.most,
                shared=sweep.share,
                extra_rate=0.0,
                apart=0.0,
            )
            needs = bitsets.full(len(self._tables[number].binders))
            walk = BranchAndBound(bounds, self._meter, rates, sides, needs, partial(report, number))
            hits, misses = ((m + s.rows) & s.carries for m, s in zip(start[:2], sides, strict=True))
            if hits and (needs or not report(number, start, hits, misses, walk.worth(hits))):
                walk.run(start, options)
            is_complete &= walk.complete
        return list(found.values()), is_complete and len(found) <= most

    def _proposal(self, found: _Found) -> TableRule:
        table, node, hits, misses, *_ = found
        body = tuple(dict.fromkeys(node.chosen))
        derives = bitsets.from_flags(self._pos.classes(hits) | self._neg.classes(misses))
        cost = self.tariff.head + self.tariff.literal * len(body)
        return TableRule(table, body, cost, derives, round(node.cost % 1 / _DETOUR))

    def _flags(self, classes: Iterable[int]) -> Flags:
        return bitsets.to_flags(bitsets.from_members(classes), self._size)

    def _conjuncts(self, tabulator: Tabulator, table: ModeTable) -> tuple[Conjunct, list[Conjunct]]:
        """The rule with no body, and the literals that may join it."""
        (wanted, pos_bits), (unwanted, neg_bits) = self._pos.places(table), self._neg.places(table)
        start = Conjunct(
            self._pos.mask(pos_bits), self._neg.mask(neg_bits), self.tariff.head, 0, 0, 0
        )
        options: dict[object, Conjunct] = {}
        if not start.pos:
            return start, []
        is_wanted, is_unwanted = self._pos.has[table.items], self._neg.has[table.items]
        for literals, flags, meets in tabulator.tests(table, is_wanted, is_unwanted):
            if pos := self._pos.mask(pos_bits[flags[wanted]]):
                neg, size = self._neg.mask(neg_bits[flags[unwanted]]), len(literals)
                cost = self.tariff.literal * size + _DETOUR * meets.bit_count()
                key = literals if self.keeps_twins else (pos, neg, meets)
                options.setdefault(key, Conjunct(pos, neg, cost, size, 0, meets, meets, literals))
        return start, list(options.values())


def _total(planes: Sequence[tuple[float, int]], carried: int) -> float:
    return sum([rate * (carried & plane).bit_count() for rate, plane in planes])
