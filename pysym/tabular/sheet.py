"""A table as it was given, before its cells have a meaning."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysym.errors import InputError, LimitError
from pysym.tabular.cells import as_text, flatten, joined

Rows: TypeAlias = NDArray[np.intp]
EXACT = 10**15
"""From here on, floats cannot be relied on to tell whole numbers apart."""


class Cells:
    """The cells of one column: a list, an array or a series."""

    def __init__(self, given: Any) -> None:
        self.given = given
        self.dtype = getattr(given, "dtype", np.dtype(object))

    def __len__(self) -> int:
        return len(self.given)

    def take(self, rows: Rows) -> "Cells":
        """Only these rows, in this order."""
        if hasattr(self.given, "take"):
            return type(self)(self.given.take(rows))
        return Cells([self.given[row] for row in rows.tolist()])

    def numbers(self) -> tuple[NDArray[np.float64], str] | None:
        """All at once, if the cells are beyond doubt numbers; and their decimal mark, if any."""
        if self.dtype.kind in "iuf":
            types: set[type] = {float if self.dtype.kind == "f" else int}
        elif self.dtype.name != "object" or not (types := set(map(type, self.given))) <= _NUMERIC:
            return None
        try:
            values = np.ascontiguousarray(self.given, np.float64)
        except OverflowError:
            return None
        return None if int in types and (np.abs(values) >= EXACT).any() else (values, "")

    def filled(self) -> NDArray[np.bool_]:
        """The rows whose cell is not empty."""
        distinct, codes = self.distinct
        return np.array([bool(as_text(cell)) for cell in distinct], np.bool_)[codes]

    @cached_property
    def distinct(self) -> tuple[list[Any], Rows]:
        """Each cell once, and for each row the position of its own."""
        listed = self.given.tolist() if hasattr(self.given, "tolist") else self.given
        if self.dtype.kind in "iu" and not isinstance(self.dtype, np.dtype):
            listed = self.given.astype(object).tolist()
        if not set(map(type, listed)) <= {str, int, float, type(None)}:
            listed = list(map(_hashable, listed))
        try:
            positions = {cell: position for position, cell in enumerate(dict.fromkeys(listed))}
        except TypeError as error:
            raise InputError(f"a cell must be a number, a date or a text, not an {error}") from None
        return list(positions), np.fromiter(map(positions.__getitem__, listed), np.intp)


_NUMERIC = {int, float, type(None)}


def _hashable(cell: Any) -> Any:
    if isinstance(cell, list | tuple | np.ndarray):
        return joined(cell)
    return str(cell) if isinstance(cell, bool | np.bool_) else cell  # True is no 1


@dataclass
class Sheet:
    size: int
    columns: dict[str, Cells]
    lines: Sequence[Any] | Rows = ()
    """Where each row is in its file. By default, rows are counted from 1."""
    decimal: str = "."
    """The decimal mark where nothing else settles it. Empty: then it is in doubt."""
    notes: list[str] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    """How the file spells each column's name."""

    def line(self, row: int) -> str:
        """A row's place in its file, for a message."""
        return f"row {self.lines[row] if len(self.lines) else row + 1}"

    def take(self, rows: Rows) -> "Sheet":
        """Only these rows, in this order."""
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        lines = np.asarray(self.lines)[rows] if len(self.lines) else rows + 1
        return Sheet(len(rows), columns, lines, self.decimal, self.notes, self.titles)


def frame_sheet(frame: Any) -> Sheet:
    """As `to_sheet`, for a user's whole table: the named levels of its index are columns too."""
    if hasattr(frame, "reset_index") and hasattr(frame, "columns"):
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        frame = frame.reset_index(levels) if levels else frame
        if not frame.columns.is_unique:
            raise InputError("two columns have the same name")
    elif hasattr(frame, "get_columns"):
        frame = {series.name: series.to_list() for series in frame.get_columns()}
    try:
        return to_sheet(frame)
    except (TypeError, AttributeError, LookupError):
        raise InputError("give a data frame, a dict of columns or a list of rows") from None


def to_sheet(data: Any, names: Iterable[str] = ()) -> Sheet:
    """A data frame, a mapping of columns, or a sequence of rows, each a mapping.

    Rows may leave cells out, and so are taken to have the columns in `names`.
    """
    if isinstance(data, Sheet):
        return data
    if isinstance(data, Sequence):
        rows: list[Mapping[str, Any]] = list(map(flatten, data))
        titles = dict.fromkeys([*(name for row in rows for name in row), *names])
        return Sheet(len(rows), {name: Cells([row.get(name) for row in rows]) for name in titles})
    columns = {str(name): Cells(data[name]) for name in data}
    sizes = set(map(len, columns.values()))
    if len(sizes) > 1:
        raise InputError("the columns differ in length")
    return Sheet(max(sizes, default=0), columns)


@contextmanager
def naming(place: Any) -> Iterator[None]:
    """Say where whatever goes wrong does, if the place is a name or a path."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from None
    except InputError as error:
        if not isinstance(place, str | os.PathLike) or str(error).startswith(f"{place}:"):
            raise
        fault = LimitError if isinstance(error, LimitError) else InputError
        raise fault(f"{place}: {error}") from None
