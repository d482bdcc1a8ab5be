"""A check asks one thing of one column. Rules are conjunctions of checks."""

import datetime
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.tabular.columns import Table
from pysym.tabular.dates import EPOCH

ORDERED = frozenset({"number", "date"})
_DIGITS = 17  # all that a float holds


class Check(NamedTuple):
    column: str
    kind: str
    """`number`, `date`: at least the value. `value`: equal to it; `spelt`: in letter case too.
    `word`, `starts`: the text holds it, or begins with it. `missing`. `derived`: the background
    derives the atom in `value`."""
    value: Any = ""
    negated: bool = False
    """A negated `number` or `date` means below the value: it too fails where a cell is missing."""

    def holds(self, table: Table) -> NDArray[np.bool_]:
        if self.kind == "derived":
            flags = table.derived.get(self.value, np.zeros(table.size, np.bool_))
            return ~flags if self.negated else flags
        column = table.columns[self.column]
        if self.kind != "missing" and (self.kind in ORDERED) == (column.kind == "text"):
            return np.full(table.size, self.negated and column.kind != "text")  # the wrong kind
        if self.kind in ORDERED:
            return np.asarray(
                column.values < self.value if self.negated else column.values >= self.value
            )
        flags = column.missing() if self.kind == "missing" else column.holds(self.kind, self.value)
        return ~flags if self.negated else flags

    def __str__(self) -> str:
        if self.kind == "number":
            return f"{self.column} {'<' if self.negated else '>='} {in_digits(self.value)}"
        if self.kind == "date":
            return f"{self.column} {'before' if self.negated else 'from'} {to_date(self.value)}"
        if self.kind == "derived":
            return "not " * self.negated + str(self.value)
        if self.kind == "missing":
            return f"{self.column} is {'known' if self.negated else 'missing'}"
        verbs = {
            "value": ("is", "is not"),
            "spelt": ("is spelt", "is not spelt"),
            "word": ("has", "lacks"),
            "starts": ("starts with", "does not start with"),
        }
        return f'{self.column} {verbs[self.kind][self.negated]} "{self.value}"'


def all_hold(checks: Iterable[Check], table: Table) -> NDArray[np.bool_]:
    flags = np.ones(table.size, np.bool_)
    for check in checks:
        flags &= check.holds(table)
    return flags


def first_holding(bodies: Sequence[Iterable[Check]], table: Table) -> NDArray[np.intp]:
    """For each row, the position of the first body that holds. The last is taken to."""
    positions = np.full(table.size, len(bodies) - 1)
    for position in reversed(range(len(bodies) - 1)):
        positions[all_hold(bodies[position], table)] = position
    return positions


def in_words(checks: Iterable[Check]) -> str:
    return " and ".join(map(str, checks))


def in_digits(number: float) -> str:
    """The shortest text that reads as this very number."""
    return repr(float(number)).removesuffix(".0")


def to_date(days: float) -> datetime.date:
    return EPOCH + datetime.timedelta(math.floor(days))


def threshold_between(low: float, high: float) -> float:
    """The roundest number in the middle of a gap, which is above `low` and at most `high`."""
    if math.isinf(low) or math.isinf(high):
        return high if math.isfinite(high) else threshold_between(low, sys.float_info.max)
    middle, slack = low / 2 + high / 2, high / 4 - low / 4
    if low.is_integer() and high.is_integer():
        middle += 0.5
    first = -math.floor(math.log10(min(max(abs(low), abs(high), 1e-290), 1e307)))
    for places in range(first, first + _DIGITS):
        threshold = round(middle, places) + 0.0
        if abs(threshold - middle) <= slack and low < threshold <= high:
            return threshold
    return high
