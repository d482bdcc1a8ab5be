"""Hidden state that can be read off the steps of one life: counters, timers and earlier frames.

All of it is on offer to the laws, and a piece of it is used where it saves bits.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pysym.frames.looks import Grid

# These trade time, and the risk of a chance fit, for the hidden state that can be found.
DEPTH = 48
"""How many steps are remembered, and so can be undone."""
PERIODS, BEATS = range(2, 11), range(2, 6)
"""The lengths of cycles in all steps, and in the steps that change something."""
MAX_AGE = 30


class Moment(NamedTuple):
    """A step that was taken."""

    frame: Grid
    action: int
    effective: bool


class StepHistory(NamedTuple):
    """The steps of one life, up to the present frame."""

    trail: tuple[Moment, ...] = ()
    counts: Mapping[int, int] = {}
    """How often each action has been taken."""
    changes: int = 0
    """How many steps changed anything."""
    clicks: tuple[tuple[int, int], ...] = ()
    """The latest two, the last first."""
    start: Grid | None = None
    former: Grid | None = None
    """Each cell's colour before it last changed."""
    age: Grid | None = None
    """For how many steps each cell has had its colour."""

    def after(self, frame: Grid, action: tuple[int, int, int], next_frame: Grid) -> "StepHistory":
        """With one more step."""
        if self.start is not None and self.start.shape != frame.shape:
            return StepHistory().after(frame, action, next_frame)
        (kind, x, y), changed = action, frame != next_frame
        effective, former = bool(changed.any()), self.plane("former", frame, kind)
        age = np.minimum(self.plane("age", frame, kind) + 1, MAX_AGE)
        age[changed] = 0
        return StepHistory(
            (*self.trail[1 - DEPTH :], Moment(frame, kind, effective)),
            {**self.counts, kind: self.counts.get(kind, 0) + 1},
            self.changes + effective,
            ((x, y), *self.clicks[:1]) if x >= 0 else self.clicks,
            self.plane("start", frame, kind),
            np.where(changed, frame, former) if effective else former,
            age,
        )

    def restarted(self, frame: Grid) -> "StepHistory":
        """As at the start of a level, whose counters and picture are new."""
        return self._replace(counts={}, changes=0, start=frame)

    def gates(self, action: int) -> list[tuple[Any, ...]]:
        """The values of the counters, before an action."""
        steps, latest = sum(self.counts.values()), dict[int, int]()
        for ago, moment in enumerate(reversed(self.trail), 1):
            latest.setdefault(moment.action, ago)
        gates: list[tuple[Any, ...]] = [("steps", steps)]
        gates.append(("count", action, self.counts.get(action, 0)))
        gates += [("since", kind, ago) for kind, ago in latest.items() if ago > 1]
        gates += [("phase", period, steps % period) for period in PERIODS]
        return gates + [("beat", period, self.changes % period) for period in BEATS]

    def plane(self, name: str, frame: Grid, action: int) -> Grid:
        """`start`, `former` or `age`; or the frame that the action restores if it takes back the
        last change (`earlier`), or the last step (`before`)."""
        if self.start is None or self.start.shape != frame.shape:
            return np.full_like(frame, MAX_AGE) if name == "age" else frame
        if name not in ("earlier", "before"):
            kept: Grid = getattr(self, name)
            return kept
        undone = 0
        for moment in reversed(self.trail):
            if moment.action == action:
                undone += 1
            elif moment.effective or name == "before":
                if not undone:
                    return moment.frame
                undone -= 1
        return frame


class Successors(dict[int, Grid]):
    """By colour: what each cell turned to when it last lost that colour, in any life of a level."""

    def note(self, frame: Grid, next_frame: Grid, cut: bool) -> None:
        """Enter one step. A `cut` begins another level."""
        if cut or any(plane.shape != frame.shape for plane in self.values()):
            self.clear()
        if not cut:
            changed = frame != next_frame
            for colour in set(frame[changed].tolist()):
                plane = self.setdefault(colour, np.full_like(frame, colour))
                np.copyto(plane, next_frame, where=changed & (frame == colour))

    def plane(self, frame: Grid) -> Grid:
        """The frame in which every cell has changed as it last did."""
        found = frame.copy()
        for colour, plane in self.items():
            if plane.shape == frame.shape:
                np.copyto(found, plane, where=frame == colour)
        return found
