"""Prices on the positive examples: what a new rule would earn by covering each one.

Each rule of the best theory spreads its cost over the positives that it alone covers, and a
missed positive is worth the cost of missing it. Any cheaper theory has a rule that earns more
than it costs. Earnings only fall as a rule grows, so a rule that cannot pay is not refined.
This is the pricing step of column generation, and where no rule can pay it is a proof.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pysym.core import bitsets
from pysym.relational.knowledge.relations import Flags

_PLANES = 7
"""Many prices are rounded to so many binary digits, each a bitmask: speed against precision."""
_OVERSHOOT = 1.2
"""Weight moves a little further than a rival needs, so that fewer rounds do."""


class Prices:
    """Costs are in literals. The prices are kept as a few groups, each with a rate."""

    def __init__(self, values: NDArray[np.float64]) -> None:
        levels = np.array(sorted(set(values[values > 0].tolist())))
        self.groups: Flags
        if len(levels) <= _PLANES + 2:
            self.rates, self.groups = levels.tolist(), values == levels[:, None]
        else:
            # The top price, that of a missed example, may dwarf the rest: it keeps its own group.
            top, unit = values == levels[-1], levels[-2] / (2**_PLANES - 1)
            steps = np.rint(np.where(top, 0, values) / unit).astype(np.int64)
            self.rates = [float(levels[-1]), *(float(unit) * 2**k for k in range(_PLANES))]
            self.groups = np.array([top, *(steps >> k & 1 == 1 for k in range(_PLANES))])
        self.values = np.array(self.rates) @ self.groups if self.rates else values
        self.total = float(self.values.sum())
        self.by_rate = list(zip(self.rates, map(bitsets.from_flags, self.groups), strict=True))

    def worth(self, examples: int) -> float:
        """The sum of the prices of these positives."""
        return sum([rate * (examples & group).bit_count() for rate, group in self.by_rate])


def price(
    count: int,
    theory: Sequence[tuple[int, float]],
    miss: float,
    rivals: Sequence[tuple[int, float]] = (),
    rounds: int = 0,
) -> Prices:
    """Prices for `count` positives, given each rule's positives and cost.

    In each of `rounds`, weight moves off the examples of the rival that earns most for its cost:
    it has been tried, and what is wanted now is a rule for the examples that it leaves.
    """
    covers = bitsets.to_matrix([covered for covered, _ in theory], count)
    times = covers.sum(axis=0)
    own = covers & (times == 1)
    costs = np.array([cost for _, cost in theory])
    others = bitsets.to_matrix([covered for covered, _ in rivals], count) & (times == 1)
    other_costs = np.array([cost for _, cost in rivals])
    weights = np.ones(count)
    for done in range(rounds + 1):
        shares = costs / np.maximum(own @ weights, 1e-12)
        values = np.minimum(shares @ own * weights, miss) if theory else np.zeros(count)
        ratios = others @ values / other_costs
        if done == rounds or not rivals or ratios.max() <= 1 + 1e-9:
            break
        weights[others[ratios.argmax()]] /= _OVERSHOOT * ratios.max()
    return Prices(np.where(times == 0, miss, values))
