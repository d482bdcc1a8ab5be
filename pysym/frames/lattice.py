"""The lattice of tiles on which a game is drawn, found from where its changes have their edges."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pysym.frames.looks import Grid

MAX_TILE = 32
_FADE = np.float32(0.9)
"""Older edges weigh less, since a new level may have other tiles."""
_ON_LATTICE = 0.6
"""The share of edges that must lie on a lattice. With less, overlays would pass for tiles."""


@dataclass(eq=False)
class Lattice:
    """Square tiles of `size` cells, one of which has its corner at (x, y)."""

    size: int = 1
    x: int = 0
    y: int = 0
    edges: NDArray[np.float32] = field(default_factory=lambda: np.zeros((2, 0), np.float32))
    """For each line between columns, and between rows, how much has changed along it."""

    def corner(self, x: int, y: int) -> tuple[int, int]:
        """That of the tile in which a cell lies."""
        return x - (x - self.x) % self.size, y - (y - self.y) % self.size

    def learn(self, before: Grid, after: Grid) -> None:
        """Take the lattice that says in the fewest bits where the edges of changes lie."""
        change = np.where(before != after, after, -1)
        if (change < 0).all():
            return
        if self.edges.shape[1] != max(before.shape):
            self.edges = np.zeros((2, max(before.shape)), np.float32)
        lengths = np.zeros_like(self.edges)
        for axis, cells in enumerate((change, change.T)):
            lengths[axis, 1 : cells.shape[1]] = (cells[:, 1:] != cells[:, :-1]).sum(axis=0)
        # A long edge is likely a tile's, and a short one an overlay's.
        self.edges = _FADE * self.edges + lengths**2
        if not (total := self.edges.sum()):
            return
        caught = (self.edges @ _lines(max(before.shape))).reshape(2, -1, MAX_TILE)
        sizes = np.arange(2, MAX_TILE + 1)
        on = np.clip(caught.max(axis=2).sum(axis=0) / total, 0.001, 0.999)
        saving = on * np.log2(on * sizes) + (1 - on) * np.log2((1 - on) * sizes / (sizes - 1))
        best = int(np.where(on < _ON_LATTICE, 0, saving).argmax())
        self.size = int(sizes[best]) if on[best] >= _ON_LATTICE else 1
        self.x, self.y = caught[:, best].argmax(axis=1).tolist()


@lru_cache(maxsize=4)
def _lines(side: int) -> NDArray[np.float32]:
    """For each line of a frame, the lattices that it belongs to, by their size and corner."""
    lines, sizes, corners = np.ogrid[:side, 2 : MAX_TILE + 1, :MAX_TILE]
    return np.asarray(lines % sizes == corners, np.float32).reshape(side, -1)
