"""How far the laws can be trusted with each kind of move, from their recent record."""

import numpy as np

from pysym.frames.looks import Grid
from pysym.frames.play.moves import FAMILY, KIND
from pysym.frames.play.patches import Ints

# These trade time for better plans. They were set on the development games.
TRUSTED = 0.6
"""A kind of move is imagined if the laws have lately foreseen this share of its outcomes."""
STUDIES, RATION = 60, 0.15
"""How many misses the laws may be revised by in a new level, and how many more each move earns."""
HOPELESS, RESERVE = 0.4, 20
"""Below this share a kind of move earns half, and must leave so many to the others."""
_PRIOR, _FADE = 0.3, 0.85
"""The share that is assumed at first, and how much of the record each new move leaves."""
_SLIP = 0.25
"""A step went as foreseen if no more than this share of the cells at stake did not."""


class Trust:
    """A move is given by its three names."""

    def __init__(self) -> None:
        self._studies = 2.0 * STUDIES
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

    def new_level(self) -> None:
        """Allow for the surprises of a new level."""
        self._studies = max(self._studies, STUDIES)

    def is_worth_studying(self, names: Ints, was_missed: bool) -> bool:
        """Whether to revise the laws by a move. Misses are costly, so they are rationed."""
        if self.of(names) >= HOPELESS:
            self._studies += RATION
            least = 1
        else:
            self._studies += RATION / 2
            least = RESERVE
        if was_missed and self._studies < least:
            return False
        self._studies -= was_missed
        return True


def is_foreseen(before: Grid, expected: Grid, after: Grid) -> bool:
    """Whether a step went nearly as expected. A cell that changed, but not so, is half right."""
    should, did = expected != before, after != before
    errors = np.count_nonzero(expected != after) + np.count_nonzero(should != did)
    return bool(errors <= 2 * _SLIP * np.count_nonzero(should | did))
