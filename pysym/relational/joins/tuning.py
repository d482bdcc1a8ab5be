"""Thresholds set exactly, and then rounded within the gap that the examples leave."""

import numpy as np
from numpy.typing import NDArray

from pysym.induce.thresholds import roundest
from pysym.relational.bias.bodies import Body
from pysym.relational.joins.bindings import Rows
from pysym.relational.knowledge.relations import Numbers


def tuned(
    body: Body,
    pos: Rows,
    neg: Rows,
    gains: NDArray[np.float64],
    false_cost: float,
    numbers: Numbers,
) -> Body:
    """Move each threshold in turn to where the positives gained most outweigh the negatives."""
    for place, goal in enumerate(body):
        if goal.threshold is None:
            continue
        sign = 1 if goal.relation.name == "<=" else -1
        rest = body[:place] + body[place + 1 :]
        good, bad = (_nearest(rows, rest, goal.args[0], sign, numbers) for rows in (pos, neg))
        reached, bad = np.isfinite(good), np.sort(bad[np.isfinite(bad)])
        cuts, group = np.unique(good[reached], return_inverse=True)
        if not len(cuts):
            continue
        wrong = bad.searchsorted(cuts, side="right")
        scores = np.bincount(group, gains[reached] + 1e-6).cumsum() - wrong * min(false_cost, 1e9)
        best = int(scores.argmax())
        inside = numbers.ordered[int(sign * cuts[best])]
        if wrong[best] < len(bad):
            outside = numbers.ordered[int(sign * bad[wrong[best]])]
            inside = -sign * roundest(-sign * outside, -sign * inside)
        body = (*body[:place], goal._replace(threshold=inside), *body[place + 1 :])
    return tuple(dict.fromkeys(body))  # two thresholds may have met


def _nearest(
    rows: Rows, body: Body, variable: int, sign: int, numbers: Numbers
) -> NDArray[np.float64]:
    """For each example, the least signed rank that the variable takes where the body holds."""
    least = np.full(rows.size, np.inf)
    for chunk in rows.satisfying(body, keep=[variable]):
        np.fmin.at(least, chunk.owners, sign * numbers.ranks(chunk.columns[variable]))
    return least
