"""What the training rows of each rule come to, and what follows: shares, values and bits.

A rule's *tally* is the weight of each class. For a number, it is the rows' weight and the root
of their mean squared error.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pysym.core import bits
from pysym.core.metrics import percent
from pysym.induce.targets import Classes, Floats, Points, Rows, Values, smoothed

Tally: TypeAlias = list[float]

SHOWN = 4
"""A rule is printed with the shares of at most so many classes."""
DIGITS = 2
"""A rule's value is rounded so many digits below the spread of its rows."""
GATHERED, LIFT = 0.2, 3
"""A class gathers under a rule if it has this share there, and so many times its share of all rows.
Less of either finds more of the class, with more false alarms."""


def class_tallies(target: Classes, deciding: Rows, count: int) -> list[Tally]:
    """The tally of each of `count` rules, given each row's. Whole weights stay integers."""
    totals = target.totals(np.arange(target.size), deciding, count).T * target.stakes
    return [[int(n) if n.is_integer() else n for n in row] for row in totals.round(6).tolist()]


def value_tallies(target: Values, deciding: Rows, values: Sequence[float]) -> list[Tally]:
    """The tally of each rule, given its value."""
    errors = target.values - np.array(values, np.float64)[deciding]
    unit = float(np.abs(errors).max()) or 1.0
    weights = np.bincount(deciding, target.weights, len(values))
    squares = np.bincount(deciding, target.weights * (errors / unit) ** 2, len(values))
    spreads = unit * np.sqrt(squares / np.maximum(weights, 1e-12))
    return [[float(f"{w:.6g}"), float(f"{s:.6g}")] for w, s in zip(weights, spreads, strict=True)]


def rounded(mean: float, values: Floats) -> float:
    """The mean of some values, without the digits that their spread makes idle."""
    if not len(values) or values.min() == values.max():
        return float(values[0]) if len(values) else mean
    unit = float(np.abs(values).max())
    spread = float(np.std(values / unit)) * unit
    return round(mean, DIGITS - math.floor(math.log10(spread))) + 0.0 if spread else mean


def probabilities(tallies: Sequence[Tally], outcomes: Sequence[int]) -> Floats:
    """For each rule, its smoothed shares. Its own class wins a tie."""
    own, counts = (range(len(outcomes)), outcomes), np.array(tallies, np.float64)
    counts[own] += ~counts.any(axis=1)  # a rule that decided no row counts as right on one
    counts[own] += 1e-6
    return smoothed(counts)


def gathered(tallies: Sequence[Tally], usual: int) -> dict[int, int]:
    """For each rule under which another class than the `usual` one gathers, the likeliest such."""
    counts = np.array(tallies, np.float64)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12)
    shares[shares < np.maximum(GATHERED, LIFT * counts.sum(axis=0) / counts.sum())] = 0
    shares[:, usual] = 0
    return {at: int(own.argmax()) for at, own in enumerate(shares) if own.any()}


def class_bits(tallies: Floats) -> float:
    """The bits of the labels by each rule's shares, and of all its shares but the first."""
    weights, present = tallies.sum(axis=1), np.count_nonzero(tallies, axis=1)
    shares = np.maximum(tallies, 1e-12) / np.maximum(weights, 1e-12)[:, None]
    stating = np.maximum(present - 1, 0) @ np.log2(weights + 1) / 2
    return float(stating - (tallies * np.log2(shares)).sum()) + 0.0


def value_bits(tallies: Sequence[Tally], target: Values) -> tuple[float, float]:
    """The bits of the errors, to the precision that a search heeds; and those with no rules."""
    everyone = np.arange(target.size)
    ((weight, spread),) = value_tallies(target, 0 * everyone, [target.outcome(everyone)])
    left = sum(w * min(s / (spread or 1), 1e100) ** 2 for w, s in tallies) / weight
    ratios = (1 + each / Points.least_variance for each in (left, float(bool(spread))))
    data, raw = (weight * bits.choice(ratio) / 2 for ratio in ratios)
    return data, raw


def shares_in_words(tally: Tally, classes: Sequence[Any]) -> str:
    """The largest shares, as in "ok: 66.7%, fraud: 33.3%"."""
    order = [k for k in np.argsort(np.negative(tally), kind="stable").tolist() if tally[k]]
    parts = [f"{classes[k]}: {percent(tally[k] / sum(tally))}" for k in order[:SHOWN]]
    if len(order) > SHOWN:
        parts.append(f"{len(order) - SHOWN} more")
    return f"{classes[order[0]]}: 100%" if len(order) == 1 else ", ".join(parts)
