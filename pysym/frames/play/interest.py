"""What a frame is worth going on from: its nearness to the aims, and its novelty.

Both are counts. A frame is near an aim if few moves have been made from frames as near, and novel
if it has a patch from beside which few have. So an aim that cannot be reached, or is reached to no
effect, fades by itself, and distances need no common scale. Many aims pull many ways, so one at a
time is also the focus.
"""

import numpy as np
from numpy.typing import NDArray

from pysym.frames.play.aims import FAR, TABLE, Aims, Features, Grades
from pysym.frames.play.patches import Floats, Ints

# These trade one kind of exploration against another. They were set on the development games.
PLACED, SHOWN, PLAIN = 1.0, 2.0, 0.02
"""The worth of a patch in a new place, of a new look, and of any frame."""
MET = 3.0
"""How many times more an aim is worth where it holds."""
PATIENCE, FALL = 2.0, 1.5
"""The worth of a frame falls as this power of the moves from frames like it, in such units."""
PULL, MAX_GAIN = 4.0, 4
"""The worth of being as near to the focus as ever, and at most how many times that of nearer."""
STALL = 15
"""After so many moves that come no nearer, the focus changes."""
REST = 4
"""One in so many spells has no focus."""
NEAR_MISSES = 12
"""A goal may say too little, so it is sought until so many moves have been made where it holds."""
_CREDIT = 0.7
"""What is left of the count of an aim's spells, with each move that comes nearer to it."""

_MOST = 1 << 14
_AS_FAR = np.triu(np.ones((FAR + 1, FAR + 1), np.int16))
_AS_FAR[:, FAR] = 0
_WORTH = (1 + np.arange(_MOST + 1) / PATIENCE) ** -FALL
_WORTH[_MOST] = 0


class Visits:
    """The moves that have been made from frames with each feature, and the worth that is left."""

    def __init__(self, aims: Aims) -> None:
        self._aims = aims
        self._near = np.zeros((len(aims.first), FAR + 1), np.int16)
        """By aim and grade, the moves from frames at least as near."""
        self._counted: Ints = np.empty(0, np.int64)
        self._counts = np.zeros(TABLE, np.int32)
        self._moves = 0

    def count(self, features: Features) -> None:
        """Note a move from a frame."""
        self._counts[features.placed] += 1
        self._counts[features.shown] += 1
        if self._moves < _MOST - 1:
            live = self._live()
            self._near[live] += _AS_FAR[features.grades[live]]
            self._moves += 1

    def nearness(self, grades: NDArray[np.integer]) -> Floats:
        """The worth of being so near to the live aims: one row of grades for each frame."""
        worth = _WORTH[self._near[self._live(), grades]]
        found: Floats = np.where(grades == 0, MET * worth, worth) @ self._aims.weights
        return found

    def novelty(self, features: Features) -> float:
        """The worth of a frame's rarest patch and rarest look."""
        placed = self._counts[features.placed].min(initial=_MOST)
        shown = self._counts[features.shown].min(initial=_MOST)
        return float(PLAIN + PLACED * _WORTH[placed] + SHOWN * _WORTH[shown])

    def worth(self, features: Features) -> float:
        """Nearness and novelty together."""
        return self.novelty(features) + float(self.nearness(features.grades[self._aims.live]))

    def is_untried_goal(self, features: Features) -> bool:
        """Whether a known goal holds, which has seldom been seen to hold to no effect."""
        self._live()
        goals = self._aims.standing
        return bool(((features.grades[goals] == 0) & (self._near[goals, 0] < NEAR_MISSES)).any())

    def _live(self) -> Ints:
        """The live aims. One that is new among them has stood at its first grade so far."""
        if self._counted is not (live := self._aims.live):
            fresh = np.setdiff1d(live, self._counted, assume_unique=True)
            self._near[fresh] = _AS_FAR[self._aims.first[fresh]] * self._moves
            self._near[fresh, FAR], self._counted = _MOST, live
        return live


class Focus:
    """The one aim that is pursued for a spell: the weightiest, for the spells that it has had."""

    def __init__(self, aims: Aims) -> None:
        self._aims, self.aim = aims, 0
        self.pulls = np.zeros(FAR + 1)
        """By grade, the worth of being so near to it; all 0 in a spell with no focus."""
        self._stalled, self._spell = STALL, 0
        self._best = np.full_like(aims.first, FAR)
        self._spells, self._steps, self._strides = np.zeros((3, len(aims.first)))

    def pull(self, features: Features) -> float:
        """The worth of a frame's nearness to the focus."""
        return float(self.pulls[features.grades[self.aim]])

    def note(self, before: Grades, after: Grades) -> None:
        """Note a real move, and turn to another aim if this one is met or has stalled."""
        moved = (before != after) & (np.maximum(before, after) < FAR)
        self._steps += moved
        self._strides += moved * abs(before.astype(np.int16) - after)
        is_focused = bool(self.pulls[0])
        self._stalled += 1
        if is_focused and after[self.aim] < self._best[self.aim]:
            self._stalled = 0
            self._spells[self.aim] *= _CREDIT
        self._best = np.minimum(self._best, after)
        if self._stalled >= STALL or (is_focused and not self._best[self.aim]):
            is_focused = self._turn()
        self.pulls = np.zeros(FAR + 1)
        if is_focused:
            stride = self._strides[self.aim] / self._steps[self.aim]
            behind = (np.arange(FAR + 1) - int(self._best[self.aim])) / stride
            ahead = np.minimum(1 - behind, MAX_GAIN)
            self.pulls = PULL * np.where(behind < 0, ahead, 0.5 ** np.maximum(behind, 0))

    def _turn(self) -> bool:
        """Begin a spell; false if it has no focus."""
        self._stalled, self._spell, live = 0, self._spell + 1, self._aims.live
        is_open = (self._best[live] > 0) & (self._steps[live] > 0)
        urges = self._aims.weights * is_open / (1 + self._spells[live]) ** 2
        if self._spell % REST == 0 or not urges.any():
            return False
        self.aim = int(live[urges.argmax()])
        self._spells[self.aim] += 1
        return True
