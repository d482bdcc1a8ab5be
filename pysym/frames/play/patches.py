"""A frame as arrays of patches, which are connected cells of one colour, and where to click on it.

Unlike a model's entities, patches do not depend on what has been learned, so a goal means the same
in every level.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from pysym.frames.looks import Grid

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

BACKDROP = 5
"""A patch is backdrop if it fills more than one part in so many of the frame."""
MAX_PATCHES = 300
"""Of more than this, the smallest are left out. More take longer."""
_ON_LATTICE = 0.8
"""The share of a frame's edges that must lie on a lattice, for the frame to be made of tiles."""
_CURSOR = 3
"""How far from a click a cursor may reach."""
_LEAST_TILE, _TILES = 4, 11
"""Clicks on a large patch are so many cells apart at least; with no tiles, so many span a frame."""
_RIM = 20
"""The rim is one part in so many of the frame."""
_SMALL = 160
"""Up to so many cells in its box, a patch's outline is part of what it is."""


class Patches(NamedTuple):
    """One array for each attribute."""

    colour: Ints
    left: Ints
    top: Ints
    right: Ints
    bottom: Ints
    """Like `right`, one past the last cell."""
    area: Ints
    outline: Ints
    """Equal for small patches of one shape, and 0 for large ones."""

    def take(self, which: NDArray[np.bool_] | Ints) -> "Patches":
        """Some of them."""
        return Patches(*(attribute[which] for attribute in self))

    def looks(self) -> Ints:
        """Numbers that are equal for patches that look alike."""
        return mixed(self.colour, self.right - self.left, self.bottom - self.top, self.outline)


def segment(frame: Grid) -> tuple[Patches, Ints]:
    """All the patches, and for each cell the index of its own."""
    height, width = frame.shape
    links = np.zeros((2 * height - 1, 2 * width - 1), np.bool_)
    links[::2, ::2] = True
    links[1::2, ::2], links[::2, 1::2] = frame[1:] == frame[:-1], frame[:, 1:] == frame[:, :-1]
    labels = ndimage.label(links)[0][::2, ::2].astype(np.int64)
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(labels)]
    left, top, right, bottom = np.array(boxes).T
    labels -= 1
    colour = np.empty(len(boxes), np.int64)
    colour[labels] = frame
    inside = (np.arange(height)[:, None] - top[labels]) * 37 + np.arange(width) - left[labels]
    outline = np.bincount(labels.ravel(), (inside * inside + 1).ravel()).astype(np.int64)
    outline[(right - left) * (bottom - top) > _SMALL] = 0
    return Patches(colour, left, top, right, bottom, np.bincount(labels.ravel()), outline), labels


def foreground(patches: Patches) -> Ints:
    """The indices of the patches that are no backdrop, in the order of their colours."""
    kept = np.flatnonzero(patches.area * BACKDROP <= max(int(patches.area.sum()), 4 * BACKDROP))
    if len(kept) > MAX_PATCHES:
        kept = kept[np.argsort(-patches.area[kept], kind="stable")[:MAX_PATCHES]]
    return kept[np.argsort(patches.colour[kept], kind="stable")]


def inner(shape: tuple[int, ...]) -> tuple[slice, slice]:
    """A frame without its rim, where games put their displays."""
    rim = min(shape) // _RIM
    return slice(rim, shape[0] - rim), slice(rim, shape[1] - rim)


def is_inside(patches: Patches, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """For each patch, whether it reaches beyond the rim."""
    rows, columns = inner(shape)
    inside: NDArray[np.bool_] = (patches.right > columns.start) & (patches.left < columns.stop)
    inside &= (patches.bottom > rows.start) & (patches.top < rows.stop)
    return inside


def mixed(*parts: Ints | int) -> Ints:
    """A hash of some numbers, or of arrays of them; never negative."""
    total = np.zeros(1, np.int64)
    for part in parts:
        total = (total + part + 1) * 6364136223846793005
        total ^= total >> 29
    return total


class Tiling:
    """The square tiles of which a level's first frame is made, if it is."""

    def __init__(self, start: Grid) -> None:
        rows, columns = inner(start.shape)
        across = np.count_nonzero(start[rows, 1:] != start[rows, :-1], axis=0)
        down = np.count_nonzero(start[1:, columns] != start[:-1, columns], axis=1)
        self.side, self._corner, self._start = 0, [0, 0], start
        for side in range(_LEAST_TILE, min(start.shape) // 3 + 1):
            phases = [np.bincount(np.arange(1, len(n) + 1) % side, n, side) for n in (across, down)]
            if sum(each.max() for each in phases) > _ON_LATTICE * (across.sum() + down.sum()):
                self.side, self._corner = side, [int(each.argmax()) for each in phases]
        self.pitch = self.side or max(min(start.shape) // _TILES, 1)
        """How far apart a large patch is clicked."""

    def refine(self) -> bool:
        """Click twice as close together, if that can be: a few large things fit many lattices."""
        if self.pitch < _LEAST_TILE:
            return False
        self.pitch //= 2
        return True

    def middles(self) -> tuple[Ints, Ints]:
        """The column and row of each tile's middle; with no tiles, of evenly spaced cells."""
        pitch = self.pitch
        columns, rows = (
            np.arange((corner + pitch // 2) % pitch, length, pitch)
            for corner, length in zip(self._corner, self._start.shape[::-1], strict=True)
        )
        return np.tile(columns, len(rows)), rows.repeat(len(columns))

    def without_cursor(self, frame: Grid, x: int, y: int) -> Grid:
        """A frame without the thin figures on those tiles round a click that began plain."""
        if not self.side or x < 0:
            return frame
        clean = frame.copy()
        for rows, columns in product(self._spans(y, 1), self._spans(x, 0)):
            tile, first = clean[rows, columns], self._start[rows, columns]
            if tile.size and first.min() == first.max():
                corners = tile[[0, 0, -1, -1], [0, -1, 0, -1]].repeat(self.side)
                colour = np.bincount(np.concatenate([tile.ravel(), corners])).argmax()
                if not _is_block(tile, tile != colour):
                    tile[:] = colour
        return clean

    def _spans(self, middle: int, axis: int) -> list[slice]:
        first = middle - _CURSOR - (middle - _CURSOR - self._corner[axis]) % self.side
        starts = range(first, middle + _CURSOR + 1, self.side)
        return [slice(max(start, 0), max(start + self.side, 0)) for start in starts]


def _is_block(tile: Grid, cells: NDArray[np.bool_]) -> bool:
    """Whether some cells of a tile are rectangles, such as smaller tiles, and no thin figure."""
    solid = ndimage.binary_opening(cells, np.ones((2, 2)))
    return np.array_equal(solid, cells) and len(np.unique(tile[cells])) <= 2


def middles(patches: Patches, labels: Ints) -> tuple[Ints, Ints]:
    """For each patch, the column and row of its own cell that is nearest to its centre."""
    rows, columns = np.indices(labels.shape)
    away = abs(2 * columns + 1 - (patches.left + patches.right)[labels])
    away += abs(2 * rows + 1 - (patches.top + patches.bottom)[labels])
    best = np.full(len(patches.area), np.iinfo(np.int64).max)
    np.minimum.at(best, labels.ravel(), away.ravel() * labels.size + np.arange(labels.size))
    y, x = np.divmod(best % labels.size, labels.shape[1])
    return x, y
