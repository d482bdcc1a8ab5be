"""Join tables: a body's joins, evaluated once, with every test on its variables as a bitmask.

A body is its joins, which introduce variables that other goals use, and its tests. Only bodies
whose goals are connected apart from the head are built here. Rules are conjunctions of those.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from pysym.relational.bias.bodies import Body, Goal, is_local
from pysym.relational.bias.language import WIDE, GoalPattern, Language, Order
from pysym.relational.joins.bindings import Rows
from pysym.relational.joins.constants import ValueProposer
from pysym.relational.joins.meter import Meter, Work

_MAX_ROWS, _MAX_ROWS_AN_EXAMPLE = 150_000, 60
"""A join wider than both is taken on a sample of the examples: speed, at the cost of a proof."""
_BATCH, _BATCH_FLAGS = 64, 16_000_000
"""Tests evaluated at once: fewer calls to numpy, against the size of their matrix."""


class Filter(NamedTuple):
    """A test: a goal that binds nothing that another goal uses."""

    goal: Goal
    size: int
    touches: int
    """The variables that it mentions."""
    locals: int
    binds: int
    extra_bits: float


class JoinShape(NamedTuple):
    """What the tests must still do for a table's joins to be worth their cost."""

    unused: tuple[int, ...]
    """For each join that nothing uses yet, its new variables."""
    islands: tuple[int, ...]
    """The groups of variables that are connected apart from the head."""

    def after(self, used: int, fresh: int) -> "JoinShape":
        """The shape after a join that reads the variables `used` and introduces `fresh`."""
        merged = fresh + sum(island for island in self.islands if island & used)
        unused = tuple(each for each in self.unused if not each & used)
        return JoinShape(
            (*unused, fresh) if fresh else unused,
            (*(island for island in self.islands if not island & used), merged),
        )

    def needs(self) -> list[tuple[int, int]]:
        """Pairs of sets of variables: for each, some test has to touch both."""
        everything = sum(self.islands)
        links = [(each, everything - each) for each in self.islands if each != everything]
        return links + [(each, each) for each in self.unused]

    def goals_needed(self, arity: int) -> int:
        """The fewest further goals, of at most this arity, that could meet the needs."""
        return max(-(-len(self.unused) // arity), -((1 - len(self.islands)) // (arity - 1)))


@cache
def _shape_after(shape: JoinShape, used: int, fresh: int, arity: int) -> tuple[JoinShape, int]:
    after = shape.after(used, fresh)
    return after, after.goals_needed(arity)


class Join(NamedTuple):
    """A join that may come next."""

    pattern: GoalPattern
    order: Order
    shape: JoinShape
    """The shape that it leaves."""
    goals_needed: int


class Filters(NamedTuple):
    tests: list[Filter]
    masks: list[int]
    joinable: list[GoalPattern]
    """The patterns among them that could be joined next."""


class JoinCache:
    """What the tables of one search share."""

    def __init__(
        self, language: Language, meter: Meter, pos: Rows, neg: Rows, breadth: int
    ) -> None:
        self.language, self.meter, self.neg = language, meter, neg
        self.proposer = ValueProposer(language, breadth)
        self.arity = max([2, *(relation.arity for relation in language.relations)])
        self.max_rows = max(_MAX_ROWS, _MAX_ROWS_AN_EXAMPLE * (pos.size + neg.size))
        self.bytes = 0
        """About how many bytes the tables hold."""

    def join(self, rows: Rows, goal: Goal) -> tuple[Rows, float]:
        """The joined rows, and the share of the examples that they are for."""
        counts, share = rows.counts(goal), 1.0
        if (total := int(counts.sum())) > self.max_rows:
            stride = 2 * total // self.max_rows
            place = np.unique(rows.owners, return_inverse=True)[1]
            kept = np.flatnonzero(place % stride == 0)
            kept = kept[counts[kept].cumsum() <= self.max_rows]
            share = np.count_nonzero(np.bincount(place[kept])) / (place[-1] + 1)
            joined = rows.where(kept).join(goal)
            assert joined.parents is not None
            joined.parents = kept.take(joined.parents)
        else:
            joined = rows.join(goal)
        self.meter.add(Work.JOIN, rows=rows.size + joined.size * (2 + len(joined.columns) / 4))
        self.bytes += joined.size * (28 + 4 * len(joined.columns)) + 3000
        return joined, share


class JoinTable:
    def __init__(self, joiner: JoinCache, pos: Rows, parent: "JoinTable | None" = None) -> None:
        """With no parent, the table of the empty body: one row for each example."""
        self.joiner, self.pos, self.parent = joiner, pos, parent
        self.joins: Body = ()
        self.types = joiner.language.head.types
        self.since = 0
        """The first variable that the last join introduced."""
        self.steps: tuple[tuple[int, Order], ...] = ()
        self.shape = JoinShape((), ())
        self.binds, self.extra_bits = 0, 0.0
        self.share = 1.0
        """The share of the positive examples that the rows are for."""
        self.sampled = False
        self.children: dict[GoalPattern, JoinTable | None] = {}

    @cached_property
    def neg(self) -> Rows:
        """The negative rows, which are joined only if something turns out to need them."""
        if not self.parent:
            return self.joiner.neg
        rows, share = self.joiner.join(self.parent.neg, self.joins[-1])
        self.sampled |= self.parent.sampled or share < 1
        return rows

    @cached_property
    def patterns(self) -> tuple[list[GoalPattern], list[GoalPattern]]:
        """The new patterns that hold somewhere and are in order here, and those to negate."""
        language, proposer = self.joiner.language, self.joiner.proposer
        every = language.patterns(self.types, self.since)
        self.joiner.meter.add(Work.LIST_PATTERNS, len(every) * (1 + len(self.steps)))
        plain = [p for p in every if self._in_order(p) and not self._rematches(p.goal)]
        negated = [p for p in every if language.allowed.negates(p.goal.relation)]
        if language.has_constants:
            count = sum(bool(proposer.places(p.goal)) or not proposer.labels_only for p in plain)
            self.joiner.meter.add(Work.PROPOSE_CONSTANTS, count, self.pos.size * count)
            plain += [each for p in plain for each in proposer.with_constants(p, self.pos)]
            negated += [each for p in negated for each in proposer.with_constants(p, self.neg)]
        # A variable under negation is either bound or anonymous.
        negated = [p for p in negated if sum(map(is_local, p.goal.args)) == len(p.fresh)]
        return [p for p in plain if language.offers(self.joins, self.types, p.goal)], negated

    @cached_property
    def own_tests(self) -> Filters:
        """The tests on the newest variables that some positive passes."""
        language = self.joiner.language
        plain, negated = self.patterns
        plain = [p for p in plain if language.has_room(self.types + p.fresh)]
        negated = [p for p in negated if language.has_room(self.types + p.fresh)]
        goals = [p.goal for p in plain] + [p.goal._replace(negated=True) for p in negated]
        goals += [
            g for g in self._goals_with_values() if language.offers(self.joins, self.types, g)
        ]
        masks = self._masks(self.pos, goals)
        tests = [self._test(goal) for goal, mask in zip(goals, masks, strict=True) if mask]
        joinable = [p for p, mask in zip(plain, masks, strict=False) if mask and p.fresh]
        return Filters(tests, [mask for mask in masks if mask], joinable)

    @cached_property
    def needs(self) -> list[tuple[int, int]]:
        return self.shape.needs()

    @cached_property
    def tests(self) -> list[Filter]:
        inherited = self.parent.tests if self.parent and self.parent.parent else []
        return inherited + self.own_tests.tests

    @cached_property
    def pos_masks(self) -> list[int]:
        if not (self.parent and self.parent.parent):
            return self.own_tests.masks
        inherited = self._inherit(self.pos, self.parent.pos, self.parent.pos_masks)
        return inherited + self.own_tests.masks

    @cached_property
    def neg_masks(self) -> list[int]:
        own = self._masks(self.neg, [test.goal for test in self.own_tests.tests])
        if not (self.parent and self.parent.parent):
            return own
        return self._inherit(self.neg, self.parent.neg, self.parent.neg_masks) + own

    @cached_property
    def next_joins(self) -> list[Join]:
        language, count = self.joiner.language, len(self.types)
        found, patterns = [], []
        if self.parent:
            patterns = [
                pattern
                for pattern, order, *_ in self.parent.next_joins
                if order >= self.steps[-1][1]
                and language.has_room(self.types + pattern.fresh)
                and not self._rematches(pattern.goal)
            ]
        for pattern in patterns + self.own_tests.joinable:
            if order := pattern.order(count):
                fresh = (1 << len(pattern.fresh)) - 1 << count
                used = pattern.mask >> language.head.arity << language.head.arity
                found.append(
                    Join(pattern, order, *_shape_after(self.shape, used, fresh, self.joiner.arity))
                )
        self.joiner.meter.add(Work.LIST_JOINS, len(found))
        return found

    def extended(self, join: Join) -> "JoinTable | None":
        """The table after one more join; None if the join adds nothing, or holds nowhere."""
        pattern, order, shape, _ = join
        goal = pattern.goal.exposed(count := len(self.types))
        pos, share = self.joiner.join(self.pos, goal)
        if not pos.size:
            self.joiner.proposer.truncated |= share < 1
            return None
        child = JoinTable(self.joiner, pos, self)
        child.joins = (*self.joins, goal)
        child.share, child.sampled = self.share * share, self.sampled or share < 1
        child.types, child.since = self.types + pattern.fresh, count
        child.steps, child.shape = (*self.steps, (count, order)), shape
        language = self.joiner.language
        child.binds = self.binds | language.binds(goal)
        child.extra_bits = self.extra_bits + language.extra_bits(goal, child.types)
        return None if child.repeats_a_variable() else child

    def repeats_a_variable(self) -> bool:
        """Whether a new variable always equals an older one, which could stand in its place."""
        columns = self.pos.columns
        first = columns[:, 0].tolist()
        return any(
            np.array_equal(columns[v], columns[u])
            and np.array_equal(self.neg.columns[v], self.neg.columns[u])
            for v in range(self.since, len(first))
            for u in range(self.since)
            if first[u] == first[v] and self.types[u] == self.types[v]
        )

    def body(self, tests: list[Goal]) -> Body:
        """The joins, with each test as early as its variables allow."""
        ends = [max(goal.args) for goal in self.joins]
        place = dict(zip(self.joins, ends, strict=True))
        for test in tests:
            top = max(test.args, default=-1)
            place[test] = min((end for end in ends if end >= top), default=top)
        return tuple(sorted(place, key=place.__getitem__))

    def _goals_with_values(self) -> Iterator[Goal]:
        language, proposer = self.joiner.language, self.joiner.proposer
        if language.compares or language.inequality:
            yield from proposer.comparisons(self.types, self.since, self.pos)
        wide = self.joins[-1] if self.joins and self.joins[-1].relation.arity > WIDE else None
        yield from proposer.bindings(self.types, self.since, self.pos, wide)

    def _in_order(self, pattern: GoalPattern) -> bool:
        for count, taken in self.steps:
            if (order := pattern.order(count)) and order < taken:
                return False
        return True

    def _rematches(self, goal: Goal) -> bool:
        """Whether the goal could only match the very fact that one of the joins has matched."""
        for join in self.joins:
            if join.relation is goal.relation:
                same = tuple(i for i, arg in enumerate(goal.args) if arg == join.args[i])
                if len(same) == len(goal.args) or (same and goal.relation.is_key(same)):
                    return True
        return False

    def _test(self, goal: Goal) -> Filter:
        language = self.joiner.language
        touches = sum({1 << arg for arg in goal.args if arg >= 0})
        extra = language.extra_bits(goal, self.types) if language.has_extras else 0.0
        size = 0 if goal.is_binding else 1
        return Filter(goal, size, touches, goal.locals, language.binds(goal), extra)

    def _masks(self, rows: Rows, goals: list[Goal]) -> list[int]:
        if not goals or not rows.size:
            return [0] * len(goals)
        self.joiner.meter.add(Work.RUN_TESTS, len(goals), rows.size * (len(goals) + 2))
        self.joiner.bytes += len(goals) * (rows.size // 6 + 100)
        masks = []
        batch = _batch(rows)
        for start in range(0, len(goals), batch):
            self.joiner.meter.check()
            flags = np.array([rows.holds(goal) for goal in goals[start : start + batch]])
            masks += rows.layout.pack(flags)
        return masks

    def _inherit(self, rows: Rows, source: Rows, masks: list[int]) -> list[int]:
        if not masks or not rows.size:
            return [0] * len(masks)
        assert rows.parents is not None
        self.joiner.meter.add(Work.INHERIT_TESTS, len(masks), rows.size * (len(masks) + 4))
        self.joiner.bytes += len(masks) * (rows.size // 6 + 40)
        batch = min(_batch(rows), _batch(source))
        batches = (masks[start : start + batch] for start in range(0, len(masks), batch))
        return [
            m for each in batches for m in rows.layout.inherit(each, source.layout, rows.parents)
        ]


def _batch(rows: Rows) -> int:
    """How many tests to handle at once. On a long table, their flags would fill the memory."""
    return max(1, min(_BATCH, _BATCH_FLAGS // max(rows.size, 1)))
