"""An SQLite file as columns. It is opened read-only, and its views and triggers are never run."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysym.databases.detection import MAGIC
from pysym.databases.schema import ForeignKey, find_column, find_table
from pysym.databases.sql_cells import identifier
from pysym.databases.table_source import TableSource
from pysym.deadline import Deadline
from pysym.errors import InputError, LimitError
from pysym.files import note_read
from pysym.progress import progress
from pysym.tabular.cells import fold
from pysym.tabular.sheet import EXACT, Cells, Rows, Sheet

MAX_CELLS = 500_000_000
_BLOCK_CELLS = 1 << 15  # few enough for the processor's cache
_WAL = b"\2"  # byte 18 of a file that is written through a log
_LONG = 100_000  # rows from which a progress bar repays its import
_LISTED = """SELECT name, rootpage FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"""
_SHADOWS = ("config", "content", "data", "docsize", "idx", "segdir", "segments", "stat")
"""The tables in which SQLite keeps a full-text index."""


class SqliteFile(TableSource):
    """The ordinary tables of a file, all as they were at one moment."""

    def __init__(self, path: Path, deadline: Deadline) -> None:
        if path.exists() and not path.is_file():
            raise InputError("a database must be a file or a folder")
        with path.open("rb") as file:
            header = file.read(100)
        if not header.startswith(MAGIC):
            raise InputError("not an SQLite file, nor a folder of tables")
        note_read(path)
        # Even a reader leaves a log behind, unless it is told that nobody is writing.
        is_idle = header[18:19] == _WAL and not Path(f"{path.resolve()}-wal").exists()
        address = f"{path.resolve().as_uri()}?mode=ro&immutable={int(is_idle)}"
        with _diagnosed():
            self._connection = sqlite3.connect(address, uri=True, isolation_level=None)
        self._deadline, self._cells = deadline, 0
        try:
            self._ask("PRAGMA trusted_schema = OFF")
            self._ask("BEGIN")
            listed = self._ask(_LISTED)
            self._unread = [name for name, is_stored in listed if not is_stored]
            virtual = self._ask(
                "SELECT name FROM sqlite_master WHERE type = 'table' AND NOT rootpage"
            )
            inner = {f"{name}_{part}" for (name,) in virtual for part in _SHADOWS}
            super().__init__(name for name, is_stored in listed if is_stored and name not in inner)
            if not self.tables:
                raise InputError("the database has no tables")
            self._declared()
        except InputError:
            self._connection.close()
            raise
        self.files.append(path)

    def columns(self, table: str) -> list[str]:
        # Generated columns are not listed, and so cannot repeat the target.
        return [name for (name,) in self._ask("SELECT name FROM pragma_table_info(?)", table)]

    def place(self, name: str) -> tuple[str, str]:
        for view in self._unread:
            if fold(name).startswith(f"{fold(view)}."):
                raise InputError(
                    f"{view} is a view or a virtual table, and is not read: name a table"
                )
        return super().place(name)

    def close(self) -> None:
        super().close()
        self._connection.close()

    def _ask(self, query: str, *values: str) -> list[Any]:
        with _diagnosed():
            return self._connection.execute(query, values).fetchall()

    def _declared(self) -> None:
        for table in self.tables:
            key = self._ask("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table)
            if key:
                self.primary[table] = tuple(name for (name,) in key)
        query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY 1, seq'
        for table in self.tables:
            for (_, name), parts in groupby(self._ask(query, table), lambda row: row[:2]):
                *_, own, theirs = zip(*parts, strict=True)
                with suppress(InputError):  # SQLite lets a key refer to what is not there
                    parent = find_table(name, self.tables)
                    wanted = theirs if all(theirs) else self.primary.get(parent, ())
                    keys = tuple(find_column(key, parent, self.columns(parent)) for key in wanted)
                    if len(keys) == len(own):
                        self.foreign.append(ForeignKey(table, own, parent, keys))

    def _read(self, table: str, wanted: Iterable[str] | None) -> Sheet:
        names = self.columns(table) if wanted is None else list(dict.fromkeys(wanted))
        ((size,),) = self._ask(f"SELECT count(*) FROM {identifier(table)}")
        self._cells += size * len(names)
        if self._cells > MAX_CELLS:
            raise LimitError(f"the limit is {MAX_CELLS:,} cells")
        if not names:
            return Sheet(size, {})
        # An index would give the rows in its own order, which depends on the columns asked for.
        query = f"SELECT {', '.join(map(identifier, names))} FROM {identifier(table)} NOT INDEXED"
        columns = [_Blocks() for _ in names]
        with _diagnosed():
            cursor, step = self._connection.execute(query), _BLOCK_CELLS // len(names) + 1
            starts: Iterable[int] = range(0, size, step)
            for _ in progress(starts, f"reading {table}") if size >= _LONG else starts:
                self._deadline.check()
                block = zip(*cursor.fetchmany(step), strict=True)
                for column, cells in zip(columns, block, strict=False):
                    column.add(cells)
        return Sheet(size, {name: each.cells() for name, each in zip(names, columns, strict=True)})


@contextmanager
def _diagnosed() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise InputError(f"SQLite cannot read it: {error!s:.200}") from None


class _Codes(dict[Any, int]):
    def __missing__(self, cell: Any) -> int:
        self[cell] = code = len(self)
        return code


class _Blocks:
    """One column as it is read: numbers, until a cell is none; from then on, codes of cells."""

    def __init__(self) -> None:
        self.blocks: list[NDArray[Any]] = []
        self.codes = _Codes()

    def add(self, cells: Sequence[Any]) -> None:
        if not self.codes and (numbers := Cells(cells).numbers()):
            self.blocks.append(numbers[0])
            return
        if not self.codes:
            self.blocks = [self._coded(list(map(_plain, each.tolist()))) for each in self.blocks]
        self.blocks.append(self._coded(cells))

    def cells(self) -> Cells:
        joined = np.concatenate(self.blocks) if self.blocks else np.zeros(0)
        self.blocks.clear()
        return _CodedCells(list(self.codes), joined) if self.codes else Cells(joined)

    def _coded(self, cells: Sequence[Any]) -> NDArray[np.int32]:
        return np.fromiter(map(self.codes.__getitem__, cells), np.int32, len(cells))


def _plain(number: float) -> float | None:
    if number != number:
        return None
    return int(number) if number.is_integer() and abs(number) < EXACT else number


class _CodedCells(Cells):
    def __init__(self, values: list[Any], codes: NDArray[Any]) -> None:
        super().__init__(codes)
        self.values, self.dtype = values, np.dtype(object)

    def take(self, rows: Rows) -> Cells:
        used, codes = np.unique(self.given[rows], return_inverse=True)
        return _CodedCells([self.values[code] for code in used.tolist()], codes)

    def numbers(self) -> tuple[NDArray[np.float64], str] | None:
        return None

    @cached_property
    def distinct(self) -> tuple[list[Any], Rows]:
        return self.values, self.given
