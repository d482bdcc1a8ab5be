"""Columns that name rows. A threshold on one would only learn how the table was sorted."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pysym.tabular.columns import Column

ID_WORDS = frozenset({"id", "uuid", "guid", "pk", "fk"})
KEY_WORDS = ID_WORDS | {"key", "ref", "code", "no", "nr", "num", "number"}
MANY_ROWS = 200
"""In a smaller table, a week number or an atomic number may well occur once each."""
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
