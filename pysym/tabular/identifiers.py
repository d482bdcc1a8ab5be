"""What makes a row the one that it is: columns that only name rows, and rows that are copies.

Either flatters a score. A threshold on a key learns how the table was sorted, and a copy of a
training row is no test.
"""

import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pysym.tabular.columns import Column, Table

ID_WORDS = frozenset({"id", "uuid", "guid", "pk", "fk"})
KEY_WORDS = ID_WORDS | {"key", "ref", "code", "no", "nr", "num", "number"}
MANY_ROWS = 200
"""In a smaller table, a week number or an atomic number may well occur once each."""
MOST_COPIES = 10
"""Where a row recurs more often than this on average, it is a kind of row, and no copy."""
_SAMPLE = 2000  # rows that say how often two cells of a column are equal
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_POSITIONS = (("index",), ("row",), ("unnamed",))


@lru_cache(maxsize=1 << 14)
def words_of(name: str) -> tuple[str, ...]:
    """Those of store_id, storeId or "Store ID"."""
    return tuple(word.casefold() for word in _WORDS.findall(name))


def is_dense(numbers: NDArray[np.float64]) -> bool:
    """Whether they fill half of their range, as serial numbers do."""
    return len(numbers) > 1 and bool(np.ptp(numbers) < 2 * len(numbers))


def names_rows(title: str, column: Column) -> bool:
    """Whether it is called a key, and gives each row a whole number of its own."""
    words = words_of(title) or ("",)
    if column.kind != "number":
        return False
    if words[-1] in ID_WORDS or words[0] == "id" or title.endswith("#"):
        is_called = True
    elif words[-1] in KEY_WORDS:
        is_called = len(column.values) >= MANY_ROWS and words != ("number",)
    else:
        is_called = (words in _POSITIONS or words[-1].endswith("id")) and is_dense(column.values)
    if not is_called:
        return False
    numbers = column.values[np.isfinite(column.values)]
    return not (numbers % 1).any() and len(np.unique(numbers)) == len(numbers) > 2


def copies(table: Table, keys: Collection[str]) -> NDArray[np.intp] | None:
    """A number for each row, shared by its copies. None if chance can explain the equal rows."""
    marks, chance = np.zeros(table.size, np.uint64), float(table.size) ** 2
    for name, column in table.columns.items():
        if name not in keys and len(column.texts) < table.size:
            values = np.nan_to_num(column.values.astype(np.float64), nan=np.inf)
            marks = (marks ^ marks >> np.uint64(29) ^ values.view(np.uint64)) * _MIXER
            counts = np.unique(values[:: table.size // _SAMPLE + 1], return_counts=True)[1]
            chance *= float(counts @ counts / counts.sum() ** 2)
    distinct, numbers = np.unique(marks, return_inverse=True)
    repeats = table.size - len(distinct)
    are_copies = repeats > chance and table.size <= MOST_COPIES * len(distinct)
    return numbers if are_copies else None
