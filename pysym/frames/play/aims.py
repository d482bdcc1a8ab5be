"""The aims of one level: the known goals, and every condition as a guess at the goal.

A guess weighs less the more bits it takes to state, so before any win the cheapest come first.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.frames.describe import Fact
from pysym.frames.looks import MAX_COLOUR, Grid
from pysym.frames.play.conditions import FORMS, NEVER, FirstFrame
from pysym.frames.play.goals import ENCODING, Goal, LevelGoals, holding
from pysym.frames.play.patches import Floats, Ints
from pysym.solvers import encodings

Grades = NDArray[np.uint8]

TABLE = 1 << 18
"""How many counts are kept, by hash."""
FAR = 255
"""The grade of a condition whose colours are absent."""

# These trade one guess against another. They were set on the development games.
GOALS, GUESSES = 6.0, 3.0
"""The weight of all known goals together, and of all guesses."""
SALIENCE = 0.5
"""The bits that a guess costs for each doubling of the area of its colours."""
FIT, COUNT = 0.5, 0.5
"""And for each doubling between the sizes of two colours' patches, and between their numbers."""
_UNSEEN, _NO_TWIN = 1.0, 4.0
"""Those bits where a colour was not in the first frame, and where its patches are all of a size."""
_SMALL = 16
"""No colour is more salient for having fewer cells than this."""

_EXACT = 128
"""A distance up to this is its own grade. Above it, grades are logarithmic."""
_GRADES = np.minimum(np.arange(NEVER + 1), _EXACT)
_GRADES[_EXACT:] += (18 * np.log2(np.arange(_EXACT, NEVER + 1) / _EXACT)).astype(np.int64)
_GRADES[NEVER] = FAR
_SALTS = np.random.default_rng(0).integers(1 << 20, size=MAX_COLOUR + 1)


class Features(NamedTuple):
    """What is counted of a frame."""

    grades: Grades
    """The distance to each condition, and then to each goal; coarser where it is large."""
    placed: Ints
    shown: Ints
    moments: int
    """A hash that is linear in place, so that a move shifts it by the same amount anywhere."""


class Aims:
    """Measures frames, and weighs the aims whose distance has been seen to change."""

    def __init__(self, start: Grid, goals: LevelGoals) -> None:
        self.layout, self._goals = FirstFrame(start), goals
        self.goals: list[Goal] = list(goals.known)
        named = [part for goal in self.goals for fact in goal for part in fact]
        self.layout.admit([c for c in named if isinstance(c, int) and 0 <= c <= MAX_COLOUR])
        self._price()
        self.live: Ints = np.empty(0, np.int64)
        self.weights: Floats = np.empty(0)
        """Those of the `live` aims."""
        self._varies = np.zeros(len(self.conditions) + len(self.goals), np.bool_)
        self.standing = len(self.conditions) + np.arange(len(self.goals))
        """The indices of the goals that this level has not refuted."""
        rows, columns = np.indices(start.shape)
        self._places = 1_000_003 + 4099 * rows + columns
        self.first = self._graded(self.layout.see(start).distances, start)

    def measure(self, frame: Grid) -> Features:
        """The features of a frame, real or imagined."""
        distances, placed, shown = self.layout.see(frame)
        if len(self.layout.colours) > self._colours:
            self._price()
        grades = self._graded(distances, frame)
        if (fresh := (grades != self.first) & ~self._varies).any():
            self._varies |= fresh
            self._weigh()
        moments = int((_SALTS[frame] * self._places).sum())
        return Features(grades, placed % TABLE, shown % TABLE, moments)

    def refute(self, features: Features) -> None:
        """Note a real frame that is no win: a goal that holds in it gives way to its rivals."""
        is_open = features.grades[self.standing] > 0
        if not is_open.all() and (is_open & self._varies[self.standing]).any():
            self.standing = self.standing[is_open]
            self._weigh()

    def met(self, features: Features) -> set[Fact]:
        """The conditions that hold."""
        found = np.flatnonzero(features.grades[: len(self.conditions)] == 0).tolist()
        return {fact for i in found if (fact := self.conditions[i])}

    def surprises(self, last: Features, others: list[Features]) -> dict[Fact, float]:
        """By condition, the bits that pick out the frame before a win, given how near it was."""
        as_near = np.sum([each.grades <= last.grades for each in others], axis=0)
        bits = np.log2(np.maximum(as_near, 1)).tolist()
        return {fact: bits[column] for fact, column in self._columns.items()}

    def _graded(self, distances: NDArray[np.int16], frame: Grid) -> Grades:
        held = None
        if self.goals and encodings.is_replaced(ENCODING):
            held = holding(self.layout, frame)
        sums = np.array([self._distance(goal, distances, held) for goal in self.goals], np.int16)
        return _GRADES.take(np.concatenate([distances, sums])).astype(np.uint8)

    def _distance(self, goal: Goal, distances: NDArray[np.int16], held: set[Fact] | None) -> int:
        """If a user's encoding has said what is `held`, the distances only guide the way there."""
        parts = []
        for fact in goal:
            part = int(distances[self._columns[fact]]) if fact in self._columns else NEVER
            if held is not None:
                part = max(part, 1) if fact[0] in FORMS else 1
                part *= fact not in held
            parts.append(part)
        if min(parts) == NEVER:
            return NEVER
        return min(sum(min(part, 4 * _EXACT) for part in parts), NEVER - 1)

    def _price(self) -> None:
        self.conditions, self._colours = self.layout.conditions(), len(self.layout.colours)
        self._columns = {fact: i for i, fact in enumerate(self.conditions) if fact}
        bits = np.array(self._goals.prices(self.conditions))
        bits[list(self._columns.values())] += _layout_bits(self.layout, list(self._columns))
        self._odds = 2.0**-bits

    def _weigh(self) -> None:
        guesses = self._odds * self._varies[: len(self._odds)]
        known = self._goals.known
        wins = np.array([known[goal].support or 1 for goal in self.goals], float)
        goals = np.zeros_like(wins)
        goals[self.standing - len(self._odds)] = self._varies[self.standing]
        goals *= wins
        weights = np.concatenate(
            [GUESSES * guesses / (guesses.sum() or 1), GOALS * goals / (goals.sum() or 1)]
        )
        self.live = np.flatnonzero(self._varies & (np.append(self._odds, wins) > 0))
        self.weights = weights[self.live]


def _layout_bits(layout: FirstFrame, conditions: list[Fact]) -> list[float]:
    """What each condition costs in this level: little, if its colours are rare and fit together."""
    targets = layout.targets
    areas = np.bincount(layout.start.ravel(), minlength=MAX_COLOUR + 1)
    salience = (SALIENCE * np.log2(np.maximum(areas, _SMALL))).tolist()
    boxes = np.log2((targets.right - targets.left) * (targets.bottom - targets.top))
    sizes = {c: boxes[targets.colour == c].tolist() for c in set(targets.colour.tolist())}
    misfits: dict[tuple[int, ...], tuple[float, float]] = {}
    for a, some in sizes.items():
        for b, others in sizes.items():
            count = COUNT * abs(float(np.log2(len(some) / len(others))))
            misfits[a, b] = FIT * abs(max(some) - max(others)), count
        misfits[a, a] = _UNSEEN if len(set(some)) > 1 else _NO_TWIN, COUNT
    found = []
    for form, *args in conditions:
        colours = tuple(part for part in args if isinstance(part, int))
        bits = SALIENCE * np.log2(_SMALL)
        if colours:
            bits = (salience[colours[0]] + salience[colours[-1]]) / 2
        if len(colours) == 2:
            fit, count = misfits.get(colours, (_UNSEEN, _UNSEEN))
            bits += fit + (COUNT if form == "some" else count)
        found.append(bits)
    return found
