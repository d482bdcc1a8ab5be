"""A beam search that shortlists weak constraints, where clingo cannot weigh them all in time.

It only proposes. It sees some of each example's answer sets, takes their costs to fill the range
from least to greatest, and counts a shared tuple twice.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from pysym.deadline import Deadline
from pysym.las.orderings import OPPOSITE
from pysym.las.task import Ordering
from pysym.las.weak_space import Charges, WeakSpace

WIDTH = 12
"""Programs kept at each size. Each costs a pass over all candidates and answer sets."""
PROPOSED = 6
"""The best programs, whose weak constraints make the shortlist. More slow clingo's choice."""
_REQUIRED = 1e6
"""The penalty for an ordering that has no weight."""
_LEVEL_STEP = 4096.0
"""Costs are folded into one number, in which a level outweighs this much of the next."""

_Array = NDArray[np.float64]


def shortlist(
    space: WeakSpace,
    orderings: Sequence[Ordering],
    examples: Mapping[str, Sequence[Charges]],
    max_cost: float,
    deadline: Deadline,
) -> set[int]:
    """The candidates in the programs of least cost and penalty that the beam meets."""
    names = {name: place for place, name in enumerate(n for n in examples if examples[n])}
    orderings = [each for each in orderings if each.first in names and each.second in names]
    if not orderings or not space.candidates:
        return set()
    table, background = _costs(space, [each for name in names for each in examples[name]])
    starts = np.cumsum([0, *(len(examples[name]) for name in names)])[:-1]
    prices = np.array([cost for _, cost in space.candidates])
    beam, scores = [frozenset[int]()], dict[frozenset[int], float]()
    while beam:
        best, longer = min(scores.values(), default=np.inf), {}
        for program in deadline.watch(beam):
            chosen = list(program)
            costs = table + (background + table[:, chosen].sum(axis=1))[:, None]
            least, most = (each.reduceat(costs, starts) for each in (np.minimum, np.maximum))
            price = prices + prices[chosen].sum()
            score = np.where(price <= max_cost, price, np.inf)
            score[chosen] = np.inf
            for each in orderings:
                a, b = names[each.first], names[each.second]
                operator = OPPOSITE[each.operator] if each.cautious else each.operator
                has_pair = _some_pair(operator, least[a] - most[b], most[a] - least[b])
                score += (has_pair == each.cautious) * (each.weight or _REQUIRED)
            for number in map(int, np.argsort(score, kind="stable")[:WIDTH]):
                if score[number] < np.inf:
                    longer[program | {number}] = float(score[number])
        scores |= longer
        is_better = min(longer.values(), default=np.inf) < best
        beam = sorted(longer, key=scores.__getitem__)[:WIDTH] if is_better else []
    return set().union(*sorted(scores, key=scores.__getitem__)[:PROPOSED])


def _costs(space: WeakSpace, models: Sequence[Charges]) -> tuple[_Array, _Array]:
    """What each candidate charges each answer set, and what the background does."""
    levels = {option.level for option in space.options}
    levels.update(level for each in models for _, level, _ in each.tuples)
    scale = {level: _LEVEL_STEP**rank for rank, level in enumerate(sorted(levels))}
    totals = np.zeros((len(models), len(space.features)))
    table = np.zeros((len(models), len(space.candidates) + 1))
    for row, each in enumerate(models):
        totals[row, list(each.totals)] = list(each.totals.values())
        for candidate, level, weight in each.tuples:
            table[row, -1 if candidate is None else candidate] += weight * scale[level]
    for number, (feature, factor, level) in enumerate(space.options):
        table[:, number] = totals[:, feature] * factor * scale[level]
    return table[:, :-1], table[:, -1]


def _some_pair(operator: str, lowest: _Array, highest: _Array) -> NDArray[np.bool_]:
    """Whether a difference in this range is so related to 0."""
    match operator:
        case "<":
            return lowest < 0
        case "<=":
            return lowest <= 0
        case ">":
            return highest > 0
        case ">=":
            return highest >= 0
        case "=":
            return (lowest <= 0) & (highest >= 0)
    return (lowest < 0) | (highest > 0)
