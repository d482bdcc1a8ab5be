"""The conditions of `asp/frames_goal.lp`, each measured as a distance that is 0 where it holds.

The encoding says whether a condition holds. A search also needs to know how far a frame is from it,
for thousands of frames, so all distances are computed here at once. A test holds the two together.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from pysym.frames.describe import Fact
from pysym.frames.looks import MAX_COLOUR, Grid
from pysym.frames.play.patches import Ints, Patches, foreground, inner, is_inside, mixed, segment
from pysym.logic.terms import Struct, atom

QUANTIFIERS, RELATIONS = ("some", "every", "each_has"), ("on", "beside", "column", "row")
FORMS = dict.fromkeys(QUANTIFIERS, 3) | {"paired": 1, "turned": 2, "none": 1, "one": 1, "alike": 0}
"""The conditions that have a distance, each with its number of arguments."""
NEVER = 1 << 14
"""The distance of a condition whose colours are absent."""

MAX_COLOURS = 16
"""How many colours of one level conditions speak of. Their number grows as its square."""
BESIDE = 2
"""The most cells between two boxes that are beside one another."""
_LEAST_PICTURE, _MAX_PICTURES = 9, 24
"""The fewest cells of a picture, and how many of the largest pictures are compared."""
_RARE = 25
"""A colour is rare if it had no more than one cell in so many of the first frame."""
_PER_PATCH = 48
"""How many cells of travel it is worth to be rid of one patch."""


class Sight(NamedTuple):
    """What a search needs to know of a frame."""

    distances: NDArray[np.int16]
    """By `FirstFrame.conditions`."""
    placed: Ints
    """A number for each patch in its place."""
    shown: Ints
    """A number for each look, and for each colour with its count of patches."""


class _Parts(NamedTuple):
    shown: Patches
    patches: Patches
    """Those that are not on the rim."""
    moved: NDArray[np.bool_]
    shows: NDArray[np.bool_]
    """For each patch of the first frame, whether it is still there."""


class FirstFrame:
    """The first frame of a level, against which the others are described."""

    def __init__(self, start: Grid) -> None:
        self.start = start
        every, self._labels = segment(start)
        self._inner = inner(start.shape)
        self._kept = self._in_play(every, foreground(every))
        areas = np.bincount(start[self._inner].ravel(), minlength=MAX_COLOUR + 1)
        self._is_rare = areas * _RARE <= start.size
        self.targets = every.take(self._kept)
        self._backdrop = int(np.bincount(start.ravel()).argmax())
        self._slots = np.full(MAX_COLOUR + 1, -1)
        self.colours: list[int] = []
        self.admit(np.unique(start).tolist())

    def admit(self, colours: list[int]) -> None:
        """Let conditions speak of these colours too, while there is room."""
        for colour in colours:
            if self._slots[colour] < 0 and len(self.colours) < MAX_COLOURS:
                self._slots[colour] = len(self.colours)
                self.colours.append(colour)

    def conditions(self) -> list[Fact | None]:
        """What each distance is of; None where its colours have not been seen yet."""
        colours = [*self.colours, *[None] * (MAX_COLOURS - len(self.colours))]
        found: list[Fact] = [
            (form, mover, relation, target)
            for form, relation, mover, target in product(QUANTIFIERS, RELATIONS, colours, colours)
        ]
        found += [("paired", relation) for relation in RELATIONS]
        found += product(["turned"], colours, colours)
        found += product(["none", "one"], colours)
        return [None if None in fact else fact for fact in [*found, ("alike",)]]

    def see(self, frame: Grid) -> Sight:
        """Measure a frame."""
        shown, patches, moved, shows = self._parts(frame)
        self.admit(np.flatnonzero(np.bincount(frame.ravel())).tolist())
        movers = patches.take(moved & (self._slots[patches.colour] >= 0))
        related = self._related(movers, shows)
        own = related[QUANTIFIERS.index("each_has")].diagonal(axis1=1, axis2=2)
        own = own[:, np.flatnonzero(self._is_rare[self.colours])]
        paired = np.where((own < NEVER).any(axis=1), (own * (own < NEVER)).sum(axis=1), NEVER)
        parts = (
            related.ravel(),
            paired,
            *self._counted(frame, patches, moved),
            np.array([self._unlike(frame)]),
        )
        looks, counts = shown.looks(), np.bincount(shown.colour, minlength=MAX_COLOUR + 1)
        return Sight(
            np.minimum(np.concatenate(parts), NEVER).astype(np.int16),
            mixed(looks, shown.left, shown.top),
            np.concatenate([looks, mixed(np.array(self.colours), counts[self.colours])]),
        )

    def facts(self, frame: Grid) -> Iterator[Struct]:
        """A frame as `asp/frames_goal.lp` reads it."""
        _, patches, moved, shows = self._parts(frame)
        for name, each in (("patch", patches), ("target", self.targets)):
            for number, row in enumerate(np.column_stack(each[:5]).tolist()):
                yield atom(name, number, *row)
        yield from (atom("moved", number) for number in np.flatnonzero(moved).tolist())
        yield from (atom("shows", number) for number in np.flatnonzero(shows).tolist())
        yield from (atom("rare", colour) for colour in self.colours if self._is_rare[colour])
        for pair in np.unique((self.start.astype(np.int64) << 8 | frame)[self._inner]).tolist():
            yield atom("became", *divmod(pair, 1 << 8))
        for number, (is_new, picture) in enumerate(self._pictures(frame)):
            yield atom("picture", number, int(mixed(*picture.shape, *picture.ravel())[0] % 2**31))
            if is_new:
                yield atom("redrawn", number)

    def _parts(self, frame: Grid) -> _Parts:
        every, labels = segment(frame)
        same, shown = (frame == self.start).ravel(), foreground(every)
        kept = self._in_play(every, shown)
        moved = 8 * np.bincount(labels.ravel(), same) < 7 * every.area
        shows = 4 * np.bincount(self._labels.ravel(), same)[self._kept] >= 3 * self.targets.area
        return _Parts(every.take(shown), every.take(kept), moved[kept], shows)

    def _in_play(self, patches: Patches, among: Ints) -> Ints:
        found: Ints = among[is_inside(patches, self.start.shape)[among]]
        return found

    def _related(self, movers: Patches, shows: NDArray[np.bool_]) -> Ints:
        """By quantifier, relation, the mover's colour and the target's."""
        found = np.full((len(QUANTIFIERS), len(RELATIONS), MAX_COLOURS, MAX_COLOURS), NEVER)
        known = self._slots[self.targets.colour] >= 0
        targets = self.targets.take(known)
        if not len(movers.colour) or not len(targets.colour):
            return found
        left_behind = (movers.colour[:, None] == targets.colour) & ~shows[known]
        apart = np.where(left_behind, NEVER, _relations(movers, targets))
        (rows, firsts), (columns, seconds) = (
            np.unique(each.colour, return_index=True) for each in (movers, targets)
        )
        by_mover = np.minimum.reduceat(apart, seconds, axis=2)
        by_target = np.minimum.reduceat(apart, firsts, axis=1)
        some = np.minimum.reduceat(by_mover, firsts, axis=1)
        each_has = np.add.reduceat(by_target * (by_target < NEVER), seconds, axis=2)
        found[:, :, self._slots[rows][:, None], self._slots[columns]] = (
            some,
            np.add.reduceat(by_mover, firsts, axis=1),
            np.where(some < NEVER, each_has, NEVER),
        )
        return found

    def _counted(self, frame: Grid, patches: Patches, moved: NDArray[np.bool_]) -> list[Ints]:
        """The distances of `turned`, `none` and `one`."""
        size = MAX_COLOURS + 1
        pairs = self._slots[self.start] % size * size + self._slots[frame] % size
        became = np.bincount(pairs[self._inner].ravel(), minlength=size * size).reshape(size, size)
        was, now = became.sum(axis=1)[:-1, None], became.sum(axis=0)[:-1]
        turned = np.where(became[:-1, :-1] > 0, was - became[:-1, :-1], NEVER)
        np.fill_diagonal(turned, NEVER)
        slots = self._slots[patches.colour] % size
        counts = np.bincount(slots, minlength=size)[:-1]
        began = np.bincount(self._slots[self.targets.colour] % size, minlength=size)[:-1]
        gaps = np.minimum(_between_centres(patches.take(moved), patches), _PER_PATCH - 1)
        alike = patches.colour[moved][:, None] == patches.colour
        gaps[np.arange(len(gaps)), np.flatnonzero(moved)] = _PER_PATCH - 1
        nearest, kin = np.full((2, size), _PER_PATCH - 1)
        np.minimum.at(nearest, slots, gaps.min(axis=0, initial=_PER_PATCH - 1))
        np.minimum.at(kin, slots, gaps.min(axis=0, initial=_PER_PATCH - 1, where=alike))
        none = np.where(now > 0, (now + 3) // 4 * 4 + nearest[:-1] // 2, 0)
        one = np.where(counts > 1, (counts - 2) * _PER_PATCH + kin[:-1] + 1, 0)
        return [
            turned.ravel(),
            np.where(was[:, 0] > 0, none, NEVER),
            np.where((began > 1) & (counts > 0), one, NEVER),
        ]

    def _pictures(self, frame: Grid) -> list[tuple[bool, Grid]]:
        """What lies in the box of each island, unless it is plain, after whether it has changed."""
        boxes = ndimage.find_objects(ndimage.label(frame != self._backdrop)[0])
        large = [box for box in boxes if frame[box].size >= _LEAST_PICTURE and np.ptp(frame[box])]
        large.sort(key=lambda box: -frame[box].size)
        return [
            (frame[box].tobytes() != self.start[box].tobytes(), frame[box])
            for box in large[:_MAX_PICTURES]
        ]

    def _unlike(self, frame: Grid) -> int:
        pictures = self._pictures(frame)
        differences = (
            int(np.count_nonzero(picture != sample))
            for is_new, picture in pictures
            if is_new
            for other_is_new, sample in pictures
            if not other_is_new and picture.shape == sample.shape
        )
        return min(differences, default=NEVER)


def _between_centres(some: Patches, others: Patches) -> Ints:
    across = abs((some.left + some.right)[:, None] - others.left - others.right)
    found: Ints = (
        across + abs((some.top + some.bottom)[:, None] - others.top - others.bottom)
    ) // 2
    return found


def _relations(movers: Patches, targets: Patches) -> Ints:
    """How far each mover is from being in each of `RELATIONS` to each target."""
    across = abs((movers.left + movers.right)[:, None] - targets.left - targets.right)
    down = abs((movers.top + movers.bottom)[:, None] - targets.top - targets.bottom)
    widths = (movers.right - movers.left)[:, None], targets.right - targets.left
    heights = (movers.bottom - movers.top)[:, None], targets.bottom - targets.top
    # All lengths are doubled, so that centres are whole.
    off_x = np.maximum(across - abs(widths[0] - widths[1]), 0)
    off_y = np.maximum(down - abs(heights[0] - heights[1]), 0)
    gap_x = np.maximum(across - widths[0] - widths[1] - 2 * BESIDE, 0)
    gap_y = np.maximum(down - heights[0] - heights[1] - 2 * BESIDE, 0)
    return np.stack([off_x + off_y, gap_x + gap_y, across, down]) // 2
