"""What every source of tables has: their names, their declared keys, and their cells on demand."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from pysym.databases.schema import ForeignKey, find_column, find_table
from pysym.errors import InputError, LimitError
from pysym.tabular.cells import fold
from pysym.tabular.sheet import Sheet, naming

MAX_TABLES = 1000


class TableSource:
    """Named tables, each read when it is first asked for."""

    def __init__(self, tables: Iterable[str]) -> None:
        self.tables = list(tables)
        self.primary: dict[str, tuple[str, ...]] = {}
        self.foreign: list[ForeignKey] = []
        """The keys that the source declares."""
        self.files: list[Path] = []
        self._sheets: dict[str, Sheet] = {}
        if len(self.tables) > MAX_TABLES:
            raise LimitError(f"the limit is {MAX_TABLES:,} tables")

    def columns(self, table: str) -> list[str]:
        """A table's names."""
        return list(self.sheet(table).columns)

    def sheet(self, table: str, wanted: Iterable[str] | None = None) -> Sheet:
        """A table, with at least the `wanted` columns."""
        if table not in self._sheets:
            with naming(table):
                self._sheets[table] = self._read(table, wanted)
        return self._sheets[table]

    def release(self, table: str) -> None:
        """Free a table's cells."""
        self._sheets.pop(table, None)

    def close(self) -> None:
        """Let go of whatever is open."""
        self._sheets.clear()

    def place(self, name: str) -> tuple[str, str]:
        """The table and the column that TABLE.COLUMN names. Either may hold a point itself."""
        known = set(map(fold, self.tables))
        points = [at for at, letter in enumerate(name) if letter == "."]
        if not points:
            places = [(table, column) for table in self.tables for column in self.columns(table)]
            near = get_close_matches(fold(name), {fold(column) for _, column in places}, 1)
            hints = [f"{table}.{column}" for table, column in places if fold(column) in near]
            hint = " or ".join(hints[:5]) or f"TABLE.COLUMN, of {', '.join(self.tables[:10])}"
            raise InputError(f"{name} names no table: give {hint}")
        at = next((at for at in reversed(points) if fold(name[:at]) in known), points[0])
        table = find_table(name[:at], self.tables)
        return table, find_column(name[at + 1 :], table, self.columns(table))

    def _read(self, table: str, wanted: Iterable[str] | None) -> Sheet:
        raise NotImplementedError
