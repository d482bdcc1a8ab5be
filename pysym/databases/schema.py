"""A database's tables and keys, and the routes that lead along those keys."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from pysym.tabular.cells import find
from pysym.tabular.reader import Format


class ForeignKey(NamedTuple):
    """The `columns` of `table` hold the `keys` of a row of `parent`."""

    table: str
    columns: tuple[str, ...]
    parent: str
    keys: tuple[str, ...]

    @property
    def name(self) -> str:
        """What tells it from the other foreign keys of its table."""
        return ",".join(self.columns)

    def __str__(self) -> str:
        return f"{self.table}.{self.name} -> {self.parent}.{','.join(self.keys)}"


class KeyStep(NamedTuple):
    key: ForeignKey
    down: bool
    """From a parent to its children, which may be many. Upwards there is one row, or none."""

    @property
    def table(self) -> str:
        """Where it leads."""
        return self.key.table if self.down else self.key.parent


Route: TypeAlias = tuple[KeyStep, ...]
"""From the table whose rows are classified."""


@dataclass
class Schema:
    """All that a model needs to know in order to read another copy of its database."""

    root: str
    """The table whose rows are classified."""
    key: tuple[str, ...]
    """The columns that tell those rows apart, if there are any."""
    foreign: list[ForeignKey]
    formats: dict[str, dict[str, Format]] = field(default_factory=dict)
    """For each table, the columns that rules may test: neither keys nor the target."""

    def table_at(self, route: Route) -> str:
        """Where the route ends."""
        return route[-1].table if route else self.root

    def steps(self, table: str) -> list[KeyStep]:
        """All that lead away from a table."""
        up = [KeyStep(key, False) for key in self.foreign if key.table == table]
        return up + [KeyStep(key, True) for key in self.foreign if key.parent == table]

    def extensions(self, route: Route) -> Iterator[Route]:
        """The route with one more step, but not from a child straight back to its parent."""
        for step in self.steps(self.table_at(route)):
            if step.down or route[-1:] != (KeyStep(step.key, True),):
                yield (*route, step)

    def is_ambiguous(self, key: ForeignKey) -> bool:
        """Whether the tables' names do not say which key is meant, or in which direction."""
        ends = {key.table, key.parent}
        return len(ends) == 1 or sum({k.table, k.parent} == ends for k in self.foreign) > 1

    def degrees(self, table: str) -> dict[str, ForeignKey]:
        """A table's made-up columns, each of which counts a row's children by one key."""
        found = {}
        for key in self.foreign:
            if key.parent == table:
                by = f" by {key.name}" if self.is_ambiguous(key) else ""
                found[f"number of {key.table}{by}"] = key
        return {name: key for name, key in found.items() if name not in self.formats[table]}

    def references(self, table: str) -> dict[str, ForeignKey]:
        """A table's foreign keys, of which a rule may ask only whether they lead nowhere."""
        return {key.name: key for key in self.foreign if key.table == table}

    def testable(self, table: str) -> dict[str, Format]:
        """Every column that a rule may name."""
        made_up = [*self.degrees(table), *self.references(table)]
        return self.formats[table] | dict.fromkeys(made_up, Format("number"))


def connected(root: str, foreign: Iterable[ForeignKey]) -> list[str]:
    """The tables that can be reached from the root, nearest first."""
    near: dict[str, set[str]] = defaultdict(set)
    for key in foreign:
        near[key.table].add(key.parent)
        near[key.parent].add(key.table)
    found, seen = [root], {root}
    for table in found:
        found += sorted(near[table] - seen)
        seen |= near[table]
    return found


def find_table(name: str, tables: Iterable[str]) -> str:
    """The one of `tables` that is meant, whatever its letter case."""
    return find(name, tables, "no table is named")


def find_column(name: str, table: str, columns: Iterable[str]) -> str:
    """The one of a table's `columns` that is meant, whatever its letter case."""
    return find(name, columns, f"{table} has no column")
