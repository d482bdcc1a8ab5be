"""Candidate rules: the relational engine's branch and bound, run over the modes' join tables."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core import bitsets
from pysym.deadline import Deadline
from pysym.las.possibilities import Need
from pysym.las.tables import Table, Tabulator
from pysym.logic.terms import COMPARISONS, Literal, Rule, holds, variable
from pysym.logic.unification import standardised
from pysym.relational.joins.meter import Meter
from pysym.relational.knowledge.facts import FactBase
from pysym.relational.knowledge.relations import Flags, Indices
from pysym.relational.search.conjoin import Bounds, BranchAndBound, Conjunct, Side
from pysym.solvers import encodings

_STEPS = 8
"""Prices are rounded to so many parts of a unit: each doubling is one more mask to count."""
_NEGATIVE_WEIGHT = 2
"""In ranking literals, how much more all unwanted classes weigh than all prices."""

Values = NDArray[np.float64]


class Tariff(NamedTuple):
    """What a rule costs, or roughly does."""

    head: int
    literal: int
    is_exact: bool


class Sweep(NamedTuple):
    """What one search looks for. A rule earns the prices of the classes that it derives."""

    prices: Values
    losses: Values
    """For each class, what it costs at least to derive it."""
    most: float
    """No rule is wanted that, with its losses, costs as much as this."""
    share: float
    """How much of its losses a rule must earn back: other rules may incur them too."""
    slack: float
    """By how much a rule may fall short of earning its cost."""
    effort: float
    work: float


class Proposal(NamedTuple):
    table: int
    body: tuple[Literal, ...]
    cost: int
    derives: int
    """The classes, as a set."""


class _Layout:
    """Where the bindings of some classes lie in a mask. It is the same for every table."""

    def __init__(self, classes: Iterable[int], tables: Sequence[Table], size: int) -> None:
        self.has = bitsets.to_flags(bitsets.from_members(classes), size)
        widths = np.zeros(size, np.intp)
        for table in tables:
            widths = np.maximum(widths, np.bincount(table.items, minlength=size))
        ends = np.cumsum((widths + 1) * self.has)
        self._starts, self._carries = ends - widths - 1, (ends - 1)[self.has]
        self._size = int(ends.max(initial=0))
        carries = self.of(self.has)
        self.side = Side(bitsets.full(self._size) ^ carries, carries)

    def places(self, table: Table) -> tuple[Indices, Indices]:
        """The table's bindings for these classes, and their bits."""
        order = table.items.argsort(kind="stable")
        order = order[self.has[table.items[order]]]
        items = table.items[order]
        return order, self._starts[items] + np.arange(len(items)) - items.searchsorted(items)

    def mask(self, bits: Indices) -> int:
        flags = np.zeros(self._size, np.bool_)
        flags[bits] = True
        return bitsets.from_flags(flags)

    def of(self, classes: Flags) -> int:
        """The carries of some classes."""
        return self.mask(self._carries[classes[self.has]])

    def planes(self, steps: Values) -> list[tuple[float, int]]:
        """Values, given in whole `_STEPS`, as a rate and some carries for each binary digit."""
        whole = steps.astype(np.int64)
        digits = range(int(whole.max(initial=0)).bit_length())
        planes = [(2**k / _STEPS, self.of(whole >> k & 1 == 1)) for k in digits]
        return [(rate, carries) for rate, carries in planes if carries]

    def classes(self, carried: int) -> Flags:
        flags = np.zeros(len(self.has), np.bool_)
        flags[self.has] = bitsets.to_flags(carried, self._size)[self._carries]
        return flags


class Proposer:
    """`tables` are over `size` classes. No rule is proposed that alone fails a required need."""

    def __init__(
        self,
        tabulator: Tabulator,
        tables: Sequence[Table],
        size: int,
        needs: Sequence[Need],
        tariff: Tariff,
        max_body: int | None,
        deadline: Deadline,
    ) -> None:
        self._tables, self.tariff, self._size = tables, tariff, size
        self.keeps_twins = not tariff.is_exact or encodings.is_replaced("las_cover")
        """Whether rules that derive the same may yet differ in cost, or in being allowed."""
        self._max_body = 2**31 if max_body is None else max_body
        self._meter = Meter(FactBase([], [], {}, deadline), 0, lambda: None)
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

    def rule(self, proposal: Proposal) -> Rule:
        """The rule, with its tests last and then the guards that the types stand for."""
        table = self._tables[proposal.table]
        body = sorted(proposal.body, key=lambda each: (each.atom.name in COMPARISONS, each.negated))
        body += [holds(kind, variable(place)) for place, kind in enumerate(table.kinds)]
        return standardised(Rule(table.head, tuple(dict.fromkeys(body))))

    def sweep(self, sweep: Sweep) -> tuple[list[Proposal], bool]:
        """The rules that can pay, and whether none was passed over."""
        rates = self._pos.planes(np.ceil(sweep.prices * _STEPS))
        losses = self._neg.planes(np.floor(sweep.losses * _STEPS))
        found: dict[object, tuple[int, Conjunct, int, int]] = {}
        forbidden, keeps_twins = self._forbidden, self.keeps_twins

        def report(table: int, node: Conjunct, hits: int, misses: int, earned: float) -> bool:
            if node.cost >= sweep.most:
                return True
            if misses & forbidden:
                return False
            key = (table, node.chosen) if keeps_twins else (hits, misses)
            if key not in found or node.cost < found[key][1].cost:
                loss = sum([rate * (misses & plane).bit_count() for rate, plane in losses])
                if (
                    node.cost + loss < sweep.most
                    and node.cost + loss * sweep.share < earned + sweep.slack
                    and not any(all(misses & m for m in masks) for masks in self._alternatives)
                ):
                    found[key] = table, node, hits, misses
            return not misses

        sides, is_complete = (self._pos.side, self._neg.side), True
        balance = _NEGATIVE_WEIGHT * float(sweep.prices.sum()) / max(int(self._neg.has.sum()), 1)
        limit = self._meter.spent + sweep.work
        for number, (start, options) in enumerate(self._options):
            share = (limit - self._meter.spent) / np.sqrt(len(self._options) - number)
            bounds = Bounds(
                1.0,
                sweep.slack,
                false_cost=0.0,
                balance=balance,
                max_body=self._max_body,
                max_vars=0,
                effort=sweep.effort,
                work_limit=self._meter.spent + share if np.isfinite(sweep.work) else limit,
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
        return [self._proposal(*each) for each in found.values()], is_complete

    def _proposal(self, table: int, node: Conjunct, hits: int, misses: int) -> Proposal:
        body = tuple(dict.fromkeys(node.chosen))
        derives = bitsets.from_flags(self._pos.classes(hits) | self._neg.classes(misses))
        return Proposal(table, body, self.tariff.head + self.tariff.literal * len(body), derives)

    def _flags(self, classes: Iterable[int]) -> Flags:
        return bitsets.to_flags(bitsets.from_members(classes), self._size)

    def _conjuncts(self, tabulator: Tabulator, table: Table) -> tuple[Conjunct, list[Conjunct]]:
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
                cost = self.tariff.literal * size
                key = literals if self.keeps_twins else (pos, neg, meets)
                options.setdefault(key, Conjunct(pos, neg, cost, size, 0, meets, meets, literals))
        return start, list(options.values())
