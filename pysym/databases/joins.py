"""Joins as arrays of row numbers, and the values of features over them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from pysym.databases.database import Database
from pysym.databases.features import (
    Extreme,
    Feature,
    JoinedCheck,
    Origin,
    Ratio,
    Total,
    route_of,
    totals_of,
)
from pysym.databases.matching import NO_ROW
from pysym.databases.schema import Route
from pysym.relational.aggregates import aggregate
from pysym.tabular.checks import Check
from pysym.tabular.columns import Column, Table
from pysym.tabular.sheet import Rows

BATCH = 1 << 20
"""About how many members are in memory at once. Fewer would repeat more work."""

Numbers = NDArray[np.float64]
Flags = dict[tuple[str, Check], NDArray[np.bool_]]


class Members:
    """The join along a route, for some rows of the root. Each row's members stand together."""

    def __init__(
        self, database: Database, route: Route, roots: Rows, flags: Flags | None = None
    ) -> None:
        self.database, self.route, self.size = database, route, len(roots)
        self.groups: Rows = np.arange(len(roots))
        """For each member, its position in `roots`."""
        self._rows: dict[Route, Rows] = {(): roots}
        self._flags: Flags = {} if flags is None else flags
        for length, (key, down) in enumerate(route):
            if down:
                (children, starts), at = database.children(key), self.rows(route[:length])
                counts = starts[1:][at] - starts[:-1][at]
                owners = np.repeat(np.arange(len(at)), counts)
                shifts = starts[:-1][at] - (np.cumsum(counts) - counts)
                self.groups = self.groups[owners]
                self._rows = {each: rows[owners] for each, rows in self._rows.items()}
                self._rows[route[: length + 1]] = children[shifts[owners] + np.arange(len(owners))]

    def rows(self, route: Route) -> Rows:
        """Each member's row at the end of a route that leaves this one, if at all, upwards."""
        if route not in self._rows:
            self._rows[route] = self.database.parents[route[-1].key][self.rows(route[:-1])]
        return self._rows[route]

    def is_back(self, route: Route) -> bool:
        """Whether it leads every member back to the row from which it came."""
        schema = self.database.schema
        return schema.table_at(route) == schema.root and np.array_equal(
            self.rows(route), self.rows(())
        )

    def column(self, route: Route, name: str, since: Origin | None = None) -> Column:
        """The members' cells, or with `since` the days from that date to them."""
        column = self.database.column(self.database.schema.table_at(route), name)
        if since:
            days = column.values[self.rows(route)] - self.column(*since).values
            return Column("number", days)
        return column.take(self.rows(route))

    def holds(self, checks: Iterable[JoinedCheck]) -> NDArray[np.bool_]:
        """The members that pass all the checks."""
        passed = np.ones(len(self.groups), np.bool_)
        for route, check, since in checks:
            if since:
                days = self.column(route, check.column, since)
                passed &= check.holds(Table(len(passed), {check.column: days}))
                continue
            table = self.database.schema.table_at(route)
            if (table, check) not in self._flags:
                if check.kind != "derived":
                    self.database.column(table, check.column)
                self._flags[table, check] = check.holds(self.database.tables[table])
            passed &= self._flags[table, check][self.rows(route)]
        return passed

    def total(self, total: Total) -> Numbers:
        """For each of the roots, in whole units."""
        passed = self.holds(total.where)
        if not total.summand:
            return aggregate("count", self.groups[passed], self.size)
        values = np.zeros(np.count_nonzero(passed))
        for name, weight in total.summand.weights:
            cells = self.column(self.route + total.summand.above, name).values[passed]
            values += weight * in_units(cells, total.places)
        return aggregate("sum", self.groups[passed], self.size, values)

    def values(self, feature: Feature | Extreme) -> Numbers:
        """For each of the roots; NaN where a ratio has none. That of no members lies beyond all."""
        if isinstance(feature, Extreme):
            route, check, since = feature.joined
            own = self.column(route, check.column, since).values
            found = aggregate("min" if check.negated else "max", self.groups, self.size, own)
            finite = own[np.isfinite(own)]
            low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
            return found.clip(low - 1 - abs(low) * 1e-9, high + 1 + abs(high) * 1e-9)
        if isinstance(feature, Ratio):
            above, below = map(self.total, feature)
            units = np.floor_divide(feature.factor * above, np.where(below > 0, below, np.nan))
        else:
            units = self.total(feature)
        return _shifted(units, -feature.places)


def in_units(values: Numbers, places: int) -> Numbers:
    """The values times 10 to the `places`, rounded down as their decimal digits would be.

    As in the facts that clingo reads, none is beyond a 32-bit integer.
    """
    nearest = np.rint(_shifted(values, places))
    return np.asarray(
        np.clip(nearest - (_shifted(nearest, -places) > values), 1 - 2**31, 2**31 - 1)
    )


def _shifted(values: Numbers, places: int) -> Numbers:
    """Powers of ten below 1 are inexact, so it divides instead."""
    return np.asarray(values * 10.0**places if places >= 0 else values / 10.0**-places)


def fan_out(database: Database, route: Route) -> Numbers:
    """How many members each row of the root has, the blank one included. Nothing is joined."""
    counts = np.ones(database.tables[database.schema.table_at(route)].size)
    for key, down in reversed(route):
        parents = database.parents[key]
        if down:
            real, size = parents != NO_ROW, database.tables[key.parent].size
            counts = aggregate("sum", parents[real], size, counts[real])
        else:
            counts = counts[parents]
    return counts


def evaluate(
    database: Database, features: Sequence[Feature | Extreme], roots: Rows
) -> list[Numbers]:
    """The features' values for these rows of the root."""
    found: dict[int, Numbers] = {}
    joins = [(route_of(feature), _shared(feature)) for feature in features]
    flags: Flags = {}
    for route, shared in dict.fromkeys(joins):
        some, positions = roots, np.arange(len(roots))
        if shared:  # one row stands for all that have the same parent
            parents = Members(database, (), roots).rows(shared)
            _, first, positions = np.unique(parents, return_index=True, return_inverse=True)
            some = roots[first]
        own = {at: np.zeros(len(some)) for at, join in enumerate(joins) if join == (route, shared)}
        for batch in _batches(fan_out(database, route)[some]):
            members = Members(database, route, some[batch], flags)
            for at, values in own.items():
                values[batch] = members.values(features[at])
        found |= {at: values[positions] for at, values in own.items()}
    return [found[at] for at in range(len(features))]


def _shared(feature: Feature | Extreme) -> Route:
    """The first steps of its route, if they lead up and nothing before their end is read."""
    route = route_of(feature)
    above = tuple(takewhile(lambda step: not step.down, route))
    if isinstance(feature, Extreme):
        checks = [feature.joined]
    else:
        checks = [each for total in totals_of(feature) for each in total.where]
    read = [each.route for each in checks] + [each.since.route for each in checks if each.since]
    return above if all(each[: len(above)] == above for each in read) else ()


def _batches(sizes: Numbers) -> Iterator[slice]:
    numbers = np.cumsum(sizes + 1) // BATCH
    edges = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(sizes)]
    return map(slice, edges, edges[1:])
