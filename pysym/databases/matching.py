"""Which row a key refers to. Keys are equal as written, but for 7, 7.0 and "7"."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysym.tabular.cells import MARKERS, as_spelt
from pysym.tabular.sheet import Cells, Rows

NO_ROW = -1
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,14})(?:\.0+)?").fullmatch
_ABSENT = (MARKERS - {"NA"}) | {""}  # NA is also the key of a country
_SPARSE = 4  # whole keys that fill 1 in so many of their range are looked up in an array


class KeyColumn:
    """A column's cells as keys."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells

    @cached_property
    def numbers(self) -> NDArray[np.float64] | None:
        """Its keys, with NaN for none, if they are all numbers."""
        if plain := self.cells.numbers():
            return plain[0]
        keys, codes = self.keys
        if all(key is None or type(key) is int for key in keys):
            found = Cells(keys).numbers()
            return found[0][codes] if found else None
        return None

    @cached_property
    def keys(self) -> tuple[list[Any], Rows]:
        """The key of each distinct cell, or None; and each row's position among them."""
        distinct, codes = self.cells.distinct
        return list(map(_key, distinct)), codes

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        """The rows that have a key."""
        if self.numbers is not None:
            return np.asarray(~np.isnan(self.numbers))
        keys, codes = self.keys
        return np.array([key is not None for key in keys], np.bool_)[codes]

    @cached_property
    def span(self) -> float:
        """How many whole numbers lie from its least key to its greatest; infinite for texts."""
        if self.numbers is None:
            return np.inf
        return float(np.ptp(self.numbers[self.present])) + 1

    @cached_property
    def wholes(self) -> float:
        """The share of its keys that are whole numbers."""
        if (numbers := self.numbers) is None:
            keys, codes = self.keys
            are_whole = np.array([type(key) is int for key in keys])[codes]
        else:
            are_whole = numbers == np.floor(numbers)
        return float(are_whole.sum() / max(self.present.sum(), 1))

    @cached_property
    def is_unique(self) -> bool:
        """Whether no two rows have the same key."""
        rows = np.flatnonzero(self.present)
        return bool((self.rows_of(self)[rows] == rows).all())

    def written(self) -> Sequence[Any]:
        """Each row's key, for a reader."""
        if self.numbers is not None and (self.numbers == np.floor(self.numbers)).all():
            return list(self.numbers.astype(np.int64).tolist())
        distinct, codes = self.cells.distinct
        shown = [cell if isinstance(cell, str) else _shown(_key(cell)) for cell in distinct]
        return [shown[code] for code in codes.tolist()]

    def rows_of(self, other: "KeyColumn") -> Rows:
        """For each of the other's keys, a row that has it here."""
        if self.numbers is not None and other.numbers is not None:
            return _positions(self.numbers, other.numbers)
        (own, codes), (wanted, theirs) = self.keys, other.keys
        rows = np.zeros(len(own), np.intp)
        rows[codes] = np.arange(len(codes))
        index = dict(zip(own, rows.tolist(), strict=True)) | {None: NO_ROW}
        return np.array([index.get(key, NO_ROW) for key in wanted], np.intp)[theirs]


def referred(parent: Sequence[KeyColumn], child: Sequence[KeyColumn]) -> Rows | None:
    """For each row of the child, the parent's row with its key. None if two have the same."""
    if len(parent) == 1:
        return parent[0].rows_of(child[0]) if parent[0].is_unique else None
    own, wanted = parent[0].rows_of(parent[0]), parent[0].rows_of(child[0])
    for keys, column in zip(parent[1:], child[1:], strict=True):
        pairs = _paired(own, keys.rows_of(keys), len(own))
        wanted = _positions(pairs, _paired(wanted, keys.rows_of(column), len(own)))
        own = _positions(pairs, pairs)
    return wanted if ((own == np.arange(len(own))) | (own == NO_ROW)).all() else None


def _paired(first: Rows, second: Rows, size: int) -> NDArray[np.float64]:
    return np.where((first == NO_ROW) | (second == NO_ROW), np.nan, first * size + second)


def _positions(keys: NDArray[np.float64], wanted: NDArray[np.float64]) -> Rows:
    rows = np.flatnonzero(np.isfinite(keys))
    if not len(rows):
        return np.full(len(wanted), NO_ROW)
    low, high = keys[rows].min(), keys[rows].max()
    if high - low <= _SPARSE * len(keys) and (keys[rows] == np.floor(keys[rows])).all():
        slots = np.zeros(int(high - low) + 1, np.intp)
        slots[(keys[rows] - low).astype(np.intp)] = rows
        found = slots[np.fmax(np.fmin(wanted - low, high - low), 0).astype(np.intp)]
    else:
        rows = rows[np.argsort(keys[rows])]
        found = rows[np.searchsorted(keys[rows], wanted).clip(max=len(rows) - 1)]
    found[keys[found] != wanted] = NO_ROW
    return found


def _key(cell: Any) -> Any:
    if type(cell) in (int, bytes):
        return cell
    text = cell.strip() if isinstance(cell, str) else as_spelt(cell)
    if text in _ABSENT:
        return None
    return int(whole[1]) if (whole := _WHOLE(text)) else text


def _shown(key: Any) -> Any:
    return key.hex().upper() if isinstance(key, bytes) else key
