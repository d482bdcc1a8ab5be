"""How far the laws can be trusted with each kind of move, from their recent record."""

from collections import Counter

import numpy as np

from pysym.frames.looks import Grid
from pysym.frames.play.moves import FAMILY, KIND
from pysym.frames.play.patches import Ints

# These trade time for better plans. They were set on the development games.
TRUSTED = 0.6
"""A kind of move is imagined if the laws have lately foreseen this share of its outcomes."""
HOPELESS, STUDIES = 0.4, 25
"""Below this share, the laws are revised by ever fewer of its moves, once so many have been."""
_PRIOR, _FADE = 0.3, 0.85
"""The share that is assumed at first, and how much of the record each new move leaves."""
_SLIP = 0.25
"""A step went as foreseen if no more than this share of the cells at stake did not."""


class Trust:
    """A move is given by its three names."""

    def __init__(self) -> None:
        self._vain: Counter[int] = Counter()
        self.record: dict[int, tuple[float, float]] = {}
        """By name, how many recent changes were foreseen, and of how many."""

    def note(self, names: Ints, before: Grid, expected: Grid, after: Grid) -> None:
        """Count a move, if it changed something or was expected to."""
        if (expected != before).any() or (after != before).any():
            was_foreseen = is_foreseen(before, expected, after)
            for name in names[[FAMILY, KIND]].tolist():
                right, moves = self.record.get(name, (0.0, 0.0))
                self.record[name] = right * _FADE + was_foreseen, moves * _FADE + 1

    def of(self, names: Ints) -> float:
        """The chance that the laws foresee a move. A look starts from its colour's record."""
        chance = _PRIOR
        for name in names[[FAMILY, KIND]].tolist():
            right, moves = self.record.get(name, (0.0, 0.0))
            chance = (right + chance) / (moves + 1)
        return chance

    def is_worth_studying(self, names: Ints) -> bool:
        """Whether to revise the laws by a move. Where that has long been in vain, it grows rare."""
        if self.of(names) >= HOPELESS:
            return True
        self._vain[family := int(names[FAMILY])] += 1
        return self._vain[family] % (1 + self._vain[family] // STUDIES) == 0


def is_foreseen(before: Grid, expected: Grid, after: Grid) -> bool:
    """Whether a step went nearly as expected. A cell that changed, but not so, is half right."""
    should, did = expected != before, after != before
    errors = np.count_nonzero(expected != after) + np.count_nonzero(should != did)
    return bool(errors <= 2 * _SLIP * np.count_nonzero(should | did))
