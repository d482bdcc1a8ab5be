"""One sweep of the rule space for rules that earn more than they cost, at given prices."""

import heapq
import itertools
from math import log2
from typing import NamedTuple

from pysym.core import bitsets
from pysym.ilp.conjoin import Bounds, Option, Side, Walk
from pysym.ilp.goals import Body, concatenate
from pysym.ilp.language import Language, Order, Pattern
from pysym.ilp.meter import Meter
from pysym.ilp.prices import Prices
from pysym.ilp.rows import Rows
from pysym.ilp.tables import Shape, Table, Workshop
from pysym.ilp.valued import misses_constants

MAX_CELLS = 160_000_000
_RECHECKED = 3


class Found(NamedTuple):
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


class Explorer:
    def __init__(self, language: Language, meter: Meter, pos: Rows, neg: Rows) -> None:
        self.language, self.meter, self.pos, self.neg = language, meter, pos, neg
        self._arity = max([2, *(relation.arity for relation in language.relations)])
        self._parts: dict[object, list[Found]] = {}
        self._exact_parts: dict[Body, tuple[int, int]] = {}
        self._sampled = False
        self.restart(breadth=12)

    def restart(self, breadth: int) -> None:
        """Drop the tables, and try so many constants and thresholds in each place."""
        self.shop = Workshop(self.language, self.meter, self.pos.size + self.neg.size, breadth)
        self._root = Table(self.shop, self.pos, self.neg)
        self._fresh = True

    @property
    def lossless(self) -> bool:
        """Whether a sweep that ran to its end has met every rule that the bias allows."""
        language = self.language
        return language.whole and not (
            self._sampled
            or self.shop.proposer.truncated
            or language.bias.constraints.opaque
            or language.limits_types
            or misses_constants(language)
        )

    def body(self, found: Found) -> Body:
        return concatenate(sorted(found.parts, key=_call_order), self.language.head.arity)

    def sweep(self, prices: Prices, bounds: Bounds, extra_rate: float) -> tuple[list[Found], bool]:
        """The rules met within the bounds, and whether none was passed over.

        A bit of a constant or a threshold costs `extra_rate` literals.
        """
        self._prices, self._rate, self._complete = prices, extra_rate, True
        budget = bounds.work_limit - self.meter.spent
        self._bounds = bounds._replace(work_limit=self.meter.spent + 0.7 * budget)
        if self._fresh:
            self._add_head_tests()
            self._fresh = False
        self._visit_tables()
        self._bounds = bounds._replace(work_limit=self.meter.spent + 0.3 * budget)
        return self._combine(), self._complete

    def _add_head_tests(self) -> None:
        root = self._root
        for test, *masks in zip(root.tests, root.pos_masks, root.neg_masks, strict=True):
            pos, neg = (
                rows.layout.examples((mask + rows.layout.everything) & rows.layout.carries)
                for rows, mask in zip((self.pos, self.neg), masks, strict=True)
            )
            size = int(not test.goal.is_binding)
            self._keep(
                Found(pos, neg, size, test.extra_bits, test.locals, test.binds, ((test.goal,),))
            )

    def _visit_tables(self) -> None:
        """Best first: short, narrow bodies, and those whose start already told examples apart."""
        queue: list[tuple[float, int, Table, Pattern, Order, Shape, float]] = []
        tickets, bounds, total = itertools.count(), self._bounds, self._prices.total

        def offer(table: Table, worth: float, promise: float) -> None:
            size = len(table.joins) + 1
            room = min(bounds.max_body, self._affordable(worth, table.extra_bits)) - size
            if room < 1:
                return
            base = size - 2 * promise + 1 - worth / (total or 1)
            rows = table.pos.size / self.pos.size
            for pattern, order, shape in table.next_joins:
                if (needed := shape.goals_needed(self._arity)) <= room:
                    key = base + needed + len(shape.islands) / 2 + log2(1 + rows * order[0]) / 2
                    if self.shop.cells > MAX_CELLS:
                        key = -size  # nothing more is kept, so go depth first
                    heapq.heappush(
                        queue, (key, next(tickets), table, pattern, order, shape, promise)
                    )
            self.meter.add(2 * len(table.next_joins))

        offer(self._root, total, 0.0)
        while queue and self.meter.spent < bounds.work_limit:
            self.meter.check()
            _, _, parent, pattern, order, shape, promise = heapq.heappop(queue)
            if pattern in parent.children:
                table = parent.children[pattern]
            else:
                table = parent.extended(pattern, order, shape)
                if self.shop.cells <= MAX_CELLS:
                    parent.children[pattern] = table
            if table:
                worth, gain = self._visit(table)
                offer(table, worth, max(gain / (total or 1), 0.7 * promise))
        self._complete &= not queue

    def _affordable(self, worth: float, extra_bits: float) -> float:
        """How many body literals a rule that earns so much can have, and still pay."""
        return worth / self._bounds.ratio + self._bounds.slack - 1 - extra_bits * self._rate - 1e-9

    def _visit(self, table: Table) -> tuple[float, float]:
        """Keep the table's parts. Gives what its rows are worth, and its best part's gain."""
        layout, prices, size = table.pos.layout, self._prices, len(table.joins)
        worth = float(prices.values.take(layout.present).sum()) / table.share
        self.meter.add(25, len(layout.present) / 200)
        self._sampled |= table.sampled
        room = min(self._bounds.max_body, self._affordable(worth, table.extra_bits)) - size
        if room < table.shape.goals_needed(self._arity) or not table.own_tests[0]:
            return worth, 0.0
        needs = table.shape.needs()
        by_touch = {
            touches: sum(1 << i for i, (a, b) in enumerate(needs) if touches & a and touches & b)
            for touches in {test.touches for test in table.tests}
        }
        if bitsets.union(by_touch.values()) != bitsets.full(len(needs)):
            return worth, 0.0
        options = [
            Option(
                pos,
                neg,
                (n := int(not goal.is_binding)) + extra * self._rate,
                n,
                own,
                binds,
                by_touch[touches],
                (index,),
            )
            for index, ((goal, touches, own, binds, extra), pos, neg) in enumerate(
                zip(table.tests, table.pos_masks, table.neg_masks, strict=True)
            )
            if pos
        ]
        self._sampled |= table.sampled
        self.meter.add(40 + 1.2 * len(options), layout.slots * len(prices.rates) / 1500)
        negatives = table.neg.layout
        sampled: list[tuple[float, Found]] = []

        def report(node: Option, hits: int, misses: int, earned: float) -> bool:
            self.meter.add(14, (layout.slots + negatives.slots) / 3000)
            tests = [table.tests[index] for index in node.chosen]
            part = Found(
                layout.examples(hits),
                negatives.examples(misses),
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

        rates = zip(
            [r / table.share for r in prices.rates], layout.scatter(prices.groups), strict=True
        )
        sides = (
            Side(layout.everything, layout.carries),
            Side(negatives.everything, negatives.carries),
        )
        walk = Walk(self._bounds, self.meter, list(rates), sides, bitsets.full(len(needs)), report)
        cost = 1 + size + table.extra_bits * self._rate
        start = Option(
            layout.everything,
            negatives.everything,
            cost,
            size,
            len(table.types),
            table.binds,
            0,
            (),
        )
        walk.run(start, options)
        self._complete &= walk.complete
        for _, part in heapq.nlargest(_RECHECKED, sampled, key=lambda entry: entry[0]):
            self._keep(self._on_all_examples(part))
        return worth, walk.best_gain

    def _on_all_examples(self, part: Found) -> Found:
        (body,) = part.parts
        if body not in self._exact_parts:
            self.meter.add(1000, self.shop.max_rows / 2)
            self._exact_parts[body] = self.pos.covered(body), self.neg.covered(body)
        return Found(*self._exact_parts[body], *part[2:])

    def _keep(self, part: Found) -> None:
        """Of parts that cover the same, keep those that no other beats on cost and variables."""
        key: object = (part.pos, part.neg, part.binds)
        if self.language.bias.constraints.opaque:
            key = (key, frozenset(goal.relation for goal in part.parts[0]))
        rivals = self._parts.setdefault(key, [])
        for rival in rivals:
            if rival[2:4] <= part[2:4] and rival.variables <= part.variables:
                return
        rivals[:] = [r for r in rivals if r[2:4] < part[2:4] or r.variables < part.variables]
        rivals.append(part)

    def _combine(self) -> list[Found]:
        """Conjunctions of parts that are whole rules."""
        language, bounds = self.language, self._bounds
        options = [
            Option(
                p.pos,
                p.neg,
                p.size + p.extra_bits * self._rate,
                p.size,
                p.variables,
                p.binds,
                0,
                (p,),
            )
            for rivals in self._parts.values()
            for p in rivals
        ]
        self.meter.add(len(options))
        rules: dict[tuple[int, int], Option] = {}
        checked = language.bias.constraints.opaque or language.checks_whole_rules

        def report(node: Option, hits: int, misses: int, earned: float) -> bool:
            if language.must_bind & ~node.binds:
                return False
            wrong = bounds.false_cost * misses.bit_count() if misses else 0
            rival = rules.get((hits, misses))
            if wrong < earned + bounds.slack and (not rival or node.cost < rival.cost):
                if checked and not (node := self._admissible(node, options)):  # type: ignore[assignment]
                    return False
                rules[node.pos, node.neg] = node
            return not misses

        everything = bitsets.full(self.pos.size), bitsets.full(self.neg.size)
        sides = Side(0, everything[0]), Side(0, everything[1])
        walk = Walk(
            bounds._replace(effort=3 * bounds.effort),
            self.meter,
            self._prices.by_rate,
            sides,
            0,
            report,
        )
        walk.run(Option(*everything, 1, 0, language.head.arity, 0, 0, ()), options)
        self._complete &= walk.complete
        return [_whole(node) for node in rules.values()]

    def _admissible(self, node: Option, options: list[Option]) -> Option | None:
        """The rule if the bias admits it, or else with one more part that makes it do so."""
        language = self.language
        self.meter.add(1000 if language.bias.constraints.opaque else 20)
        if language.admits(self.body(_whole(node))):
            return node
        if not language.bias.constraints.opaque:
            return None
        fitting = [
            option
            for option in options
            if option.pos & node.pos
            and option.chosen[0] not in node.chosen
            and node.size + option.size <= language.max_body
            and node.variables + option.variables <= language.max_vars
        ]
        for extra in heapq.nsmallest(
            6, fitting, key=lambda o: ((node.pos & ~o.pos).bit_count(), o.cost)
        ):
            self.meter.add(1000)
            longer = node._replace(
                pos=node.pos & extra.pos,
                neg=node.neg & extra.neg,
                cost=node.cost + extra.cost,
                size=node.size + extra.size,
                chosen=node.chosen + extra.chosen,
            )
            if language.admits(self.body(_whole(longer))):
                return longer
        return None


def _whole(node: Option) -> Found:
    parts: tuple[Found, ...] = node.chosen
    extra_bits = sum([part.extra_bits for part in parts])
    bodies = tuple([part.parts[0] for part in parts])
    return Found(node.pos, node.neg, node.size, extra_bits, node.variables, node.binds, bodies)


def _call_order(part: Body) -> tuple[bool, int]:
    """Goals that bind come before those that only test, so that open queries work."""
    return bool(
        part[0].negated or part[0].relation.inputs == tuple(range(part[0].relation.arity))
    ), 0
