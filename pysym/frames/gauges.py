"""Gauges: bars along the rim of the frame, or right across it, that show a hidden counter of steps.

A bar of L slices that shows a budget of B steps has round(L * (B - n) / B) of them left after n
steps, so it ticks at a fractional rate. Every budget, way of rounding and choice of which steps
count is a hypothesis; the one that has cost the fewest bits predicts. A gauge's cells are taken
out of the frame before anything else looks at it, so that a state recurs when the world does.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from math import gcd
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from pysym.frames.looks import Box, Grid, Mask

MAX_BUDGET = 400
MAX_GAUGES = 4
ROUNDINGS = ("nearest", "even", "down", "up")
GAUGE_BITS = 36.0
"""To write one down: its box, direction and colours."""
# The rest were set on the recorded ARC-AGI-3 games.
_RIM = 12
"""The rim is this fraction of the frame. A wider one takes more moving things for bars."""
_MAX_CHANGES = 64
"""How many changed patches of a step are tried as the tick of a bar."""
_ODD_SLICES = 8
"""One slice in so many may be covered, and the bar is still read."""
_RETRIALS, _MAX_REFUTED = 3, 24
"""How often a kind of bar is taken up again after it was dropped, and how many drops are kept."""
_MISS_BITS = np.float32(8)
"""What a wrong tick costs a hypothesis, against the prior for round budgets."""
_FADE = np.float32(0.97)
"""Old misses weigh less, since a new level may bring a new budget."""

Step = tuple[int, bool]
"""An action, and whether anything else changed."""


class Lane(NamedTuple):
    """Where a bar lies. It runs from its first slice on, turning `full` to `spent`."""

    top: int
    left: int
    height: int
    width: int
    backwards: bool
    full: int
    spent: int

    @property
    def box(self) -> Box:
        """Its cells in the frame."""
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    @property
    def length(self) -> int:
        """How many slices it has."""
        return max(self.height, self.width)

    @property
    def kind(self) -> tuple[int, ...]:
        """Its corner and its colours."""
        return self.top, self.left, self.full, self.spent

    def slices(self, frame: Grid) -> Grid:
        """A view of the bar, one row a slice."""
        view = frame[self.box] if self.height > self.width else frame[self.box].T
        return view[::-1] if self.backwards else view

    def read(self, frame: Grid) -> int | None:
        """How many slices are spent; None if the frame shows no such bar."""
        slices = self.slices(frame)
        if slices.size != self.height * self.width:
            return None
        spent, full = (slices == self.spent).all(axis=1), (slices == self.full).all(axis=1)
        level = int(full.argmax()) if full.any() else self.length
        odd = np.count_nonzero(~spent[:level]) + np.count_nonzero(~full[level:])
        return level if _ODD_SLICES * odd <= self.length and not spent[level:].any() else None


@dataclass(eq=False)
class Gauge:
    """A bar, with the record of every hypothesis about its counter."""

    lane: Lane
    ticked: set[Step] = field(default_factory=set)
    hits: int = 0
    misses: int = 0
    ticks: int = 0
    unit: int = 1
    """How many slices go at a time."""
    flaws: int = 0
    """How often the bar did what no gauge does."""
    counts: NDArray[np.int16] = field(default_factory=lambda: np.zeros(_PRIOR.shape, np.int16))
    """By counting and rate: the steps counted so far."""
    losses: NDArray[np.float32] = field(default_factory=lambda: np.zeros_like(_PRIOR))
    number: int = field(default=0, init=False)
    """Its name in the theory."""
    fixed: int | None = field(default=None, init=False)
    """The rate that a user has set."""

    @property
    def pays(self) -> bool:
        """Whether predicting its ticks has not yet lost more bits than its price."""
        return bool(_MISS_BITS * (self.ticks - self.misses) + GAUGE_BITS >= 0)

    @property
    def is_proven(self) -> bool:
        """Whether the ticks that it has predicted are worth its price, so that plans trust it."""
        return bool(_MISS_BITS * self.hits > GAUGE_BITS)

    def best(self) -> tuple[int, int]:
        """The cheapest hypothesis: which steps count, and at what rate."""
        if self.fixed is not None:
            return int((self.losses + _PRIOR)[:, self.fixed].argmin()), self.fixed
        counting, rate = divmod(int((self.losses + _PRIOR).argmin()), self.losses.shape[1])
        return counting, rate

    def rate(self) -> tuple[int, str]:
        """The budget and the rounding of the best hypothesis."""
        rounding, budget = divmod(self.best()[1], MAX_BUDGET)
        return budget + 1, ROUNDINGS[rounding]

    def counted_steps(self) -> list[tuple[int | None, bool | None]]:
        """The kinds of step that count under the best hypothesis; None stands for any."""
        by_outcome, by_action = divmod(self.best()[0], 2)
        kinds = [
            (a if by_action else None, o if by_outcome else None) for a, o in sorted(self.ticked)
        ]
        return list(dict.fromkeys(kinds)) if self.pays else []

    def counted(self, step: Step) -> list[bool]:
        """Whether a step counts, if all do, or those like a tick's in action, outcome or both."""
        actions, outcomes = {a for a, _ in self.ticked}, {o for _, o in self.ticked}
        return [True, step[0] in actions, step[1] in outcomes, step in self.ticked]

    def count(self, level: int) -> int:
        """The hidden counter, by the best hypothesis that agrees with the bar."""
        counting, rate = self.best()
        first, last = (table[level // self.unit, rate] for table in self._tables()[1:])
        return int(min(max(self.counts[counting, rate], first), last))

    def advance(self, level: int, step: Step) -> int:
        """How many slices this step is expected to spend."""
        counting, rate = self.best()
        if not self.counted(step)[counting]:
            return 0
        levels, count = self._tables()[0][rate], self.count(level)
        return int(levels[count + 1] - levels[count]) * self.unit

    def learn(self, level: int, new: int, step: Step) -> None:
        """Score every hypothesis on a step that took the bar from one level to another."""
        right = min(level + self.advance(level, step), self.lane.length) == new
        self.hits += right and new > level
        self.misses += not right
        if new < level:
            self.losses *= 0.5
            self.counts = np.zeros_like(self.counts)
            return
        if new > level:
            unit = gcd(self.unit if self.ticks else self.lane.length, level, new)
            if unit != self.unit and self.fixed is None:
                self.unit, self.losses = unit, np.zeros_like(self.losses)
            self.ticks += 1
            self.ticked.add(step)
        (levels, first, last), level = self._tables(), level // self.unit
        counts = np.minimum(np.maximum(self.counts, first[level]), last[level])
        counts += np.array(self.counted(step), np.int16)[:, None]
        expected = levels.ravel()[counts + np.arange(len(levels)) * levels.shape[1]]
        wrong = expected != new // self.unit
        self.counts = counts
        self.losses *= _FADE
        self.losses += _MISS_BITS * wrong

    def _tables(self) -> tuple[NDArray[np.int16], ...]:
        return _tables(self.lane.length // self.unit)


class Gauges(list[Gauge]):
    """A frame's gauges. Those that a user has fixed come first, and keep their numbers."""

    refuted: tuple[tuple[int, ...], ...] = ()
    """The kinds of the latest lanes that turned out to be no bars."""

    def keep(self, gauges: list[Gauge]) -> None:
        """Go on with just these, or the latest if they are too many."""
        fixed = [gauge for gauge in gauges if gauge.fixed is not None]
        free = [gauge for gauge in gauges if gauge.fixed is None][-MAX_GAUGES:]
        first = max((gauge.number + 1 for gauge in fixed), default=0)
        for number, gauge in enumerate(free, first):
            gauge.number = number
        self[:] = fixed + free

    def reset(self) -> None:
        """Begin a new life."""
        for gauge in self:
            gauge.counts = np.zeros_like(gauge.counts)

    def steps_left(self, levels: list[int | None] | None = None) -> int:
        """The most steps before a bar runs out: from these levels, or from full."""
        pairs = zip(self, levels or [0] * len(self), strict=True)
        left = [g.rate()[0] - g.count(at) for g, at in pairs if at is not None and g.is_proven]
        return max(left, default=MAX_BUDGET)

    def read(self, frame: Grid) -> tuple[Grid, list[int | None]]:
        """The frame with every bar full, and the level of each; a later bar may overlie one."""
        world, levels = frame.copy(), []
        for gauge in reversed(self):
            lane = gauge.lane
            under = [
                g.lane.full for g in self if g.lane.box == lane.box and g.lane.spent == lane.full
            ]
            level = None if under and np.isin(world[lane.box], under).any() else lane.read(world)
            levels.append(level)
            if level:
                spent = gauge.lane.slices(world)[:level]
                spent[spent == gauge.lane.spent] = gauge.lane.full
        return world, levels[::-1]

    def advances(self, levels: list[int | None], step: Step) -> dict[int, int]:
        """By its number, how many slices each gauge is expected to spend."""
        pairs = zip(self, levels, strict=True)
        return {g.number: g.advance(at, step) for g, at in pairs if at is not None and g.pays}

    def show(self, world: Grid, levels: list[int | None], advances: dict[int, int]) -> None:
        """Draw on a predicted world the bars as they will be."""
        for gauge, level in zip(self, levels, strict=True):
            if level is not None:
                spent = gauge.lane.slices(world)[: max(level + advances.get(gauge.number, 0), 0)]
                spent[spent == gauge.lane.full] = gauge.lane.spent

    def learn(self, frame: Grid, action: int, after: Grid) -> tuple[Grid, Grid]:
        """Drop the gauges that do not pay, take up new bars, and give both frames' worlds."""
        (before, levels), (world, news) = self.read(frame), self.read(after)
        for gauge, level, new in zip(self, levels, news, strict=True):
            gauge.flaws += level is not None and (new is None or new < level)
        kept = [g for g in self if g.fixed is not None or 2 * g.flaws <= g.ticks]
        known = {gauge.lane for gauge in self}
        dropped = [gauge.lane.kind for gauge in self if gauge not in kept]
        self.refuted = (*self.refuted, *dropped)[-_MAX_REFUTED:]
        found = [lane for lane in _lanes(frame, after, before != world) if lane not in known]
        found = [lane for lane in found if self.refuted.count(lane.kind) < _RETRIALS]
        if found or len(kept) < len(self):
            self.keep([*kept, *map(Gauge, found)])
            (before, levels), (world, news) = self.read(frame), self.read(after)
        step = action, not np.array_equal(before, world)
        for gauge, level, new in zip(self, levels, news, strict=True):
            if level is not None and new is not None:
                gauge.learn(level, new, step)
        return before, world


def _prior() -> NDArray[np.float32]:
    """Round budgets, plain rounding and counting every step take fewer bits to state."""
    budgets = np.arange(1, MAX_BUDGET + 1)
    roundness = sum(budgets % divisor == 0 for divisor in (2, 4, 5, 8, 10, 16, 25, 32))
    rates = np.add.outer([0.0, 0.1, 0.5, 0.5], np.log2(budgets) - 0.7 * roundness).ravel()
    return np.add.outer([0.0, 2.0, 2.0, 3.0], rates).astype(np.float32)


_PRIOR: NDArray[np.float32] = _prior()


@lru_cache(maxsize=2 * MAX_GAUGES)
def _tables(length: int) -> tuple[NDArray[np.int16], NDArray[np.int16], NDArray[np.int16]]:
    """Each rate's level by count; and by level, the first and last count that can show it."""
    budgets = np.arange(1, MAX_BUDGET + 1)[:, None]
    left = length * np.maximum(budgets - np.arange(MAX_BUDGET + 2), 0) / budgets
    rounded = (np.floor(left + 0.5), np.rint(left), np.floor(left), np.ceil(left))
    levels = np.concatenate([(length - each).astype(np.int16) for each in rounded])
    below = np.array([np.searchsorted(row, np.arange(length + 2)) for row in levels]).T
    first = np.minimum(below[:-1], MAX_BUDGET)
    last = np.minimum(np.maximum(below[1:] - 1, first), MAX_BUDGET)
    return levels, first.astype(np.int16), last.astype(np.int16)


def _lanes(frame: Grid, after: Grid, changed: Mask) -> list[Lane]:
    """The bars that have just lost slices from one end."""
    if not changed.any():
        return []
    margin = max(min(frame.shape) // _RIM, 1)
    found = []
    for box in ndimage.find_objects(ndimage.label(changed)[0])[:_MAX_CHANGES]:
        if min(side.stop - side.start for side in box) > margin:
            continue
        full, spent = int(frame[box][0, 0]), int(after[box][0, 0])
        if (frame[box] != full).any() or (after[box] != spent).any():
            continue
        options = []
        for upright in (False, True):
            across, along = box[::-1] if upright else box
            was, now = (frame.T, after.T) if upright else (frame, after)
            inland = margin < across.stop and across.start < len(was) - margin
            if inland and not np.isin(now[across], (full, spent)).all():
                continue  # away from the rim, a bar spans the whole frame
            if ((was[across] == spent) & (now[across] == full)).any():
                continue  # something has moved along the rim
            is_full, is_spent = ((now[across] == colour).all(axis=0) for colour in (full, spent))
            for backwards in (False, True):
                ahead, behind = np.s_[along.stop :], np.s_[: along.start]
                if backwards:
                    left, used = _run(is_full[behind][::-1]), _run(is_spent[ahead])
                else:
                    left, used = _run(is_full[ahead]), _run(is_spent[behind][::-1])
                step, thickness = along.stop - along.start, across.stop - across.start
                if left < max(len(is_full) // 4, 4 * thickness, 3 * step):
                    continue
                if across.start > 0 and across.stop < len(was):
                    sides = was[[across.start - 1, across.stop]] == full
                    if 2 * np.count_nonzero(sides[:, is_full]) > left:
                        continue  # a stretch of the backdrop, and no bar
                start = along.start - (left if backwards else used)
                corner, size = (across.start, start), (thickness, used + step + left)
                if upright:
                    corner, size = corner[::-1], size[::-1]
                options.append((left, Lane(*corner, *size, backwards, full, spent)))
        if options:
            found.append(max(options)[1])
    return found


def _run(flags: NDArray[np.bool_]) -> int:
    return len(flags) if flags.all() else int(flags.argmin())
