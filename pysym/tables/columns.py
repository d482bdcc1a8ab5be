"""Tables as typed columns: numbers, dates and texts, any of which may be missing."""

import datetime
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import pairwise
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysym.errors import InputError, did_you_mean

Kind: TypeAlias = Literal["number", "date", "text"]
EPOCH = datetime.date(1970, 1, 1)
MAX_WORDS = 200
"""Of a longer text, only the first so many words are read."""

# Scripts that are written without spaces are read a character at a time.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ t]\d\d:[-+:.\dz]*)?")


def fold(text: str) -> str:
    """The spelling by which texts are compared: case, spacing and Unicode form do not count."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\0", " ")
    return " ".join(plain.encode(errors="replace").decode().split())


@lru_cache(maxsize=1 << 12)
def terms(text: str) -> tuple[tuple[str, str], ...]:
    """What a folded text holds: each `word` and pair of words, and the words that it `starts`."""
    words = _WORD.findall(text[: 20 * MAX_WORDS])[:MAX_WORDS]
    pairs = list(map(" ".join, pairwise(words)))
    found = [("word", term) for term in dict.fromkeys(words + pairs)]
    return (*found, *(("starts", term) for term in words[:1] + pairs[:1]))


def as_text(value: object) -> str:
    """Any cell as a folded text; empty if it is missing."""
    if _is_missing(value):
        return ""
    return fold(str(int(value) if isinstance(value, float) and value.is_integer() else value))


@dataclass(frozen=True)
class Column:
    kind: Kind
    values: NDArray[Any]
    """Numbers, or days since 1970, with NaN if missing. For texts, positions in `texts`."""
    texts: Sequence[str] = ()
    """The distinct texts, folded. The empty one is the missing value."""

    @cached_property
    def postings(self) -> dict[tuple[str, str], list[int]]:
        """For each term, the positions in `texts` of those that hold it."""
        found: dict[tuple[str, str], list[int]] = {}
        for position, text in enumerate(self.texts):
            for term in terms(text):
                found.setdefault(term, []).append(position)
        return found

    def take(self, rows: NDArray[np.intp]) -> "Column":
        if self.kind != "text" or len(rows) == len(self.values):
            return Column(self.kind, self.values[rows], self.texts)
        used, codes = np.unique(self.values[rows], return_inverse=True)
        return Column(self.kind, codes, [self.texts[position] for position in used.tolist()])

    def holds(self, kind: str, text: str) -> NDArray[np.bool_]:
        """The rows whose text is this `value`, holds this `word`, or `starts` with it."""
        wanted = np.zeros(len(self.texts), np.bool_)
        if kind != "value":
            wanted[self.postings.get((kind, text), [])] = True
        elif text in self._positions:
            wanted[self._positions[text]] = True
        return np.take(wanted, self.values)

    def missing(self) -> NDArray[np.bool_]:
        return self.holds("value", "") if self.kind == "text" else np.asarray(np.isnan(self.values))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {text: position for position, text in enumerate(self.texts)}


@dataclass
class Table:
    size: int
    columns: dict[str, Column]
    derived: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    """For each atom of the user's background, with `R` for the row, where it holds."""

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.columns.items()}

    def take(self, rows: NDArray[np.intp]) -> "Table":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Table(len(rows), columns, {atom: on[rows] for atom, on in self.derived.items()})


def to_table(data: Any, kinds: Mapping[str, Kind] | None = None) -> Table:
    """A data frame, a mapping of columns, or a sequence of rows (each a mapping), as a table.

    With `kinds`, it has just those columns, read as those kinds.
    """
    if isinstance(data, Sequence):
        names = kinds or dict.fromkeys(name for row in data for name in row)
        cells = {name: [row.get(name) for row in data] for name in names}
        return Table(len(data), to_table(cells, kinds).columns)
    given = {str(name): data[name] for name in data}
    sizes = {len(cells) for cells in given.values()}
    if len(sizes) > 1:
        raise InputError("the columns differ in length")
    if kinds is None:
        return Table(max(sizes, default=0), {name: to_column(given[name]) for name in given})
    columns = {name: to_column(given[find(name, given)], kind) for name, kind in kinds.items()}
    return Table(max(sizes, default=0), columns)


def find(name: str, names: Iterable[str]) -> str:
    """The one of `names` that is meant, whatever its letter case."""
    known = list(names)
    spellings = {} if name in known else {fold(each): each for each in known}
    if spellings and fold(name) not in spellings:
        raise InputError(f"no column is named {name!r}{did_you_mean(fold(name), spellings)}")
    return spellings.get(fold(name), name)


def to_column(cells: Any, kind: Kind | None = None) -> Column:
    """Read a series, an array or a list. Its kind is that of its values, unless one is given."""
    dtype = getattr(cells, "dtype", np.dtype(object))
    if dtype.kind in "iuf" and kind in (None, "number"):
        return Column("number", np.ascontiguousarray(cells, np.float64))
    if dtype.kind == "M" and isinstance(dtype, np.dtype) and kind in (None, "date"):
        days = np.asarray(cells).astype("datetime64[D]")
        return Column("date", np.where(np.isnat(days), np.nan, days.astype(np.int64)))
    positions: dict[object, int] = {}
    listed = cells.tolist() if hasattr(cells, "tolist") else cells
    if (
        dtype.name == "object"
        and kind in (None, "number")
        and set(map(type, listed)) <= {int, float}
    ):
        with suppress(OverflowError):
            return Column("number", np.array(listed, np.float64))
    try:
        codes = np.array([positions.setdefault(cell, len(positions)) for cell in listed], np.intp)
    except TypeError as error:
        raise InputError(f"a cell must be a number, a date or a text, not an {error}") from None
    kind = kind or ("text" if dtype.name == "category" else _kind_of(positions))
    if kind != "text":
        read = as_number if kind == "number" else _as_day
        return Column(kind, np.array([read(cell) for cell in positions], np.float64)[codes])
    texts: dict[str, int] = {}
    merged = [texts.setdefault(as_text(cell), len(texts)) for cell in positions]
    return Column("text", np.array(merged, np.intp)[codes], list(texts))


def as_dates(column: Column) -> Column:
    """Texts that all spell dates as 2024-01-31 does, as dates; any other column as it is."""
    if any(column.texts) and all(_ISO_DATE.fullmatch(text) for text in column.texts if text):
        with suppress(InputError):
            return Column("date", np.array(list(map(_as_day, column.texts)), float)[column.values])
    return column


def _kind_of(cells: Iterable[object]) -> Kind:
    present = [cell for cell in cells if not _is_missing(cell)]
    if present and all(isinstance(cell, datetime.date) for cell in present):
        return "date"
    numeric = (not isinstance(cell, bool) and not math.isnan(as_number(cell)) for cell in present)
    return "number" if all(numeric) else "text"


def _is_missing(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    # pandas' own markers are told by name, so that pandas need not be installed.
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or cell != cell


def as_number(cell: object) -> float:
    try:
        return float(cell) if isinstance(cell, Real | Decimal | str) else math.nan
    except (ValueError, OverflowError):
        return math.nan


def _as_day(cell: object) -> float:
    if _is_missing(cell):
        return math.nan
    try:
        return (datetime.date.fromisoformat(str(cell)[:10]) - EPOCH).days
    except ValueError:
        raise InputError(f"{cell!r} is not a date such as 2024-01-31") from None
