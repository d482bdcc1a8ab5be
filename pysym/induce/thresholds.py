"""Thresholds: those worth trying, the gap that parts examples best, and a round number in it."""

import math
import sys

import numpy as np
from numpy.typing import NDArray

_DIGITS = 17  # all that a float holds


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits in the middle half of a gap: above `low`, at most `high`.

    Between two `int`s it is an `int`. For a bound that may equal `low` but not `high`, take
    `-roundest(-high, -low)`.
    """
    if isinstance(low, int) and isinstance(high, int):
        middle, slack = (low + high + 1) // 2, (high - low + 2) // 4
        first = -math.floor(math.log10(max(abs(low), abs(high), 1)))
        return _rounded(low, high, middle, slack, range(first, 1))
    if math.isinf(high):
        return roundest(low, sys.float_info.max)
    if math.isinf(low):
        return high
    centre = low / 2 + high / 2
    if float(low).is_integer() and float(high).is_integer():
        centre += 0.5
    first = -math.floor(math.log10(min(max(abs(low), abs(high), 1e-290), 1e307)))
    return _rounded(low, high, centre, high / 4 - low / 4, range(first, first + _DIGITS))


def best_threshold(
    values: NDArray[np.float64], gains: NDArray[np.float64] | NDArray[np.int64], near: float
) -> float:
    """The round threshold at which the values that reach it gain most. NaN reaches none.

    Of equally good gaps it takes that nearest to `near`, and with no gap at all, `near` itself.
    """
    known = ~np.isnan(values)
    distinct, codes = np.unique(values[known], return_inverse=True)
    if len(distinct) < 2:
        return near
    forgone = np.cumsum(np.bincount(codes, gains[known]))[:-1]
    ties = np.flatnonzero(forgone == forgone.min())
    gap = ties[np.argmin(np.abs(ties + 1 - np.searchsorted(distinct, near)))]
    return roundest(*distinct[gap : gap + 2].tolist())


def candidate_thresholds(
    values: NDArray[np.float64], classes: NDArray[np.intp], most: int
) -> list[float]:
    """At `most` so many values at which the class changes. Small classes get their share."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(values < np.inf)]
    values, classes = values[order], classes[order]
    starts = np.flatnonzero(values[1:] > values[:-1]) + 1
    changes = np.concatenate([[0], np.cumsum(classes[1:] != classes[:-1])])
    edges = np.concatenate([[0], starts, [len(values)]])
    starts = starts[changes[edges[2:] - 1] > changes[edges[:-2]]]  # within the two runs that meet
    if len(starts) > most:
        share = np.cumsum(np.bincount(classes)[classes] ** -0.5)[starts]
        marks = share[0] + (share[-1] - share[0]) * (np.arange(most) + 0.5) / most
        starts = starts[np.unique(np.searchsorted(share, marks))]
    return list(values[starts].tolist())


def _rounded(low: float, high: float, middle: float, slack: float, places: range) -> float:
    for count in places:
        threshold = round(middle, count) + 0  # no negative zero
        if abs(threshold - middle) <= slack and low < threshold <= high:
            return threshold
    return high
