"""Enumerate expressions over an episode's tables, smallest first, keeping one of each behaviour.

Expressions denote sets of values or of rows, and may mention the choice under consideration:

    values  choice | const V | column ROWS C | both S T | except S T | size S | size ROWS
            | greatest S | least S | shift S +-1
    rows    rows TABLE | where, unless, under or over ROWS C S | top or bottom ROWS C
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from pysym.lessons.tables import Column, Masks, Sort, Table, World

CALL = 2500
"""The overhead of evaluating one expression, in array elements: the unit of work."""


class Expression(NamedTuple):
    op: str
    args: tuple[Any, ...] = ()


class Found(NamedTuple):
    expression: Expression
    members: Masks
    relative: bool
    """Whether it depends on the choice."""
    single: bool
    """Whether it never has two members."""


_Made = tuple[Sort | Table, Expression, Masks]


class Sets:
    """The distinct sets found so far, by their sort or table and their size."""

    def __init__(self, world: World) -> None:
        self.world, self.size, self.work = world, -1, 0
        self.found: dict[tuple[Sort | Table, int], list[Found]] = defaultdict(list)
        self._seen: set[tuple[Sort | Table, int]] = set()
        self._later: dict[int, list[_Made]] = defaultdict(list)
        self.complete = True

    def grow(self, budget: int) -> None:
        """Add the sets of the next size, or as many as the work allows."""
        self.size += 1
        makers = self._leaves(), self._columns(), self._summaries(), self._combined(), self._rows()
        for made in chain(*makers, self._later.pop(self.size, ())):
            self._add(*made)
            if self.work > budget:
                self.complete = False
                return

    def _add(self, home: Sort | Table, expression: Expression, members: Masks) -> None:
        self.work += CALL + members.size
        key = (home, hash(members.tobytes()))
        if key in self._seen:
            return
        self._seen.add(key)
        if members.any():
            filled = members != 0
            relative = not np.array_equal(members, filled * self.world.choices)
            total = np.bitwise_count(members).sum()
            single = total == np.bitwise_count(np.bitwise_or.reduce(members)).sum()
            self.found[home, self.size].append(Found(expression, members, relative, bool(single)))
            self.work += 4 * CALL

    def _leaves(self) -> Iterator[_Made]:
        world = self.world
        for table in world.tables:
            if table.cost == self.size:
                yield table, Expression("rows", (table,)), table.rows
        for sort in world.sorts:
            if self.size == 1:
                each = ({c: 1 << k for k, c in enumerate(case.choices)} for case in world.cases)
                yield sort, Expression("choice"), world.set_of(sort, each)
            for value in (value for value, cost in sort.constants.items() if cost == self.size):
                each = ({value: mask} for mask in world.choices)
                yield sort, Expression("const", (value,)), world.set_of(sort, each)

    def _columns(self) -> Iterator[_Made]:
        for table in self.world.tables:
            for column in table.columns:
                for rows in self.found[table, self.size - 1 - column.cost]:
                    self.work += column.holders.size
                    expression = Expression("column", (rows.expression, column))
                    yield column.sort, expression, column.project(rows.members)

    def _summaries(self) -> Iterator[_Made]:
        world, numbers = self.world, self.world.numbers
        for home in world.homes:
            for each in self.found[home, self.size - 1]:
                if not each.single:
                    self.work += 4 * CALL + 8 * each.members.size
                    yield numbers, Expression("size", (each.expression,)), self._size(each.members)
        steps = np.diff(numbers.numbers, axis=0) == 1
        for each in self.found[numbers, self.size - 1]:
            members, argument = each.members, each.expression
            if not each.single:
                yield numbers, Expression("greatest", (argument,)), members & ~below(members)
                yield numbers, Expression("least", (argument,)), members & ~above(members)
            elif argument.op not in ("const", "shift"):
                up, down = np.zeros_like(members), np.zeros_like(members)
                up[1:], down[:-1] = members[:-1] * steps, members[1:] * steps
                for shifted, by in ((up, 1), (down, -1)):
                    # A number that no table holds has no member, so such a shift cannot be shown.
                    kept = np.bitwise_count(shifted).sum() / np.bitwise_count(members).sum()
                    if kept == 1:
                        yield numbers, Expression("shift", (argument, by)), shifted

    def _size(self, members: Masks) -> Masks:
        world, numbers = self.world, self.world.numbers
        counts = world.spread(members).sum(axis=0, dtype=np.intp)
        zero = np.count_nonzero(numbers.numbers < 0, axis=0)
        slots = np.minimum(counts + zero[:, None], len(numbers.everything) - 1)
        found = np.zeros_like(numbers.everything)
        episodes = np.arange(world.width)
        for choice in range(world.most_choices):
            found[slots[:, choice], episodes] |= 1 << choice
        return found & numbers.everything

    def _combined(self) -> Iterator[_Made]:
        for sort in self.world.sorts:
            for size in range(1, self.size - 1):
                for left in (each for each in self.found[sort, size] if not each.single):
                    for right in self.found[sort, self.size - 1 - size]:
                        pair = (left.expression, right.expression)
                        if not sort.numeric:
                            yield sort, Expression("except", pair), left.members & ~right.members
                            if not right.single:
                                yield sort, Expression("both", pair), left.members & right.members

    def _rows(self) -> Iterator[_Made]:
        columns = [column for table in self.world.tables for column in table.columns]
        for numeric in (False, True):
            for column in (column for column in columns if column.sort.numeric == numeric):
                yield from self._selections(column, "where", 0)
        for column in (column for column in columns if column.sort.numeric):
            for rows in self.found[column.table, self.size - 1 - column.cost]:
                if not rows.single:
                    values = column.project(rows.members)
                    for op, beaten in (("top", below), ("bottom", above)):
                        kept = rows.members & column.having(values & ~beaten(values))
                        yield column.table, Expression(op, (rows.expression, column)), kept
        for column in columns:
            for op in ("under", "over") if column.sort.numeric else ("unless",):
                yield from self._selections(column, op, 1)

    def _selections(self, column: Column, op: str, cost: int) -> Iterator[_Made]:
        table, left = column.table, self.size - column.cost - cost
        for size in range(1, left + 1):
            bases = self.found[table, left - size]
            # Selecting from a lone row only makes a test, and tests are cheaper made directly.
            bases = [rows for rows in bases if not rows.single]
            for values in self.found[column.sort, size] if bases else ():
                members = values.members
                if op in ("under", "over"):
                    if not values.single:
                        continue
                    members = (below if op == "under" else above)(members) & column.sort.everything
                chosen = column.having(members)
                self.work += CALL + chosen.size
                if not chosen.any():
                    continue
                late = op == "where" and column.sort.numeric and not _is_key(members, chosen)
                chosen = ~chosen if op == "unless" else chosen
                for rows in bases:
                    expression = Expression(op, (rows.expression, column, values.expression))
                    if late:
                        self.work += CALL
                        self._later[self.size + 1].append(
                            (table, expression, rows.members & chosen)
                        )
                    else:
                        yield table, expression, rows.members & chosen


def _is_key(values: Masks, rows: Masks) -> bool:
    """Whether numbers nearly always find a row, as a key does and a coincidence does not."""
    asked, answered = (np.bitwise_count(np.bitwise_or.reduce(m)).sum() for m in (values, rows))
    return bool(answered >= 0.9 * asked)


def above(members: Masks) -> Masks:
    """The numbers that are greater than some member. The members are along the first axis."""
    found = np.zeros_like(members)
    np.bitwise_or.accumulate(members[:-1], out=found[1:])
    return found


def below(members: Masks) -> Masks:
    return above(members[::-1])[::-1]
