"""The lattice of tiles on which a game is drawn, found from where its changes have their edges."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from pysym.frames.looks import Grid

MAX_TILE = 32
_FADE = np.float32(0.9)
"""Older edges weigh less, since a new level may have other tiles."""
_ON_LATTICE = 0.6
"""The share of edges that must lie on a lattice. With less, overlays would pass for tiles."""
_CLICKS, _MAX_CLICKED, _MARGIN = 24, 13, 5
"""How many clicks are kept, below what size they suggest tiles, and how many more of their
coordinates those must explain than the tiles that the edges suggest."""


@dataclass(eq=False)
class Lattice:
    """Square tiles of `size` cells, one of which has its corner at (x, y)."""

    size: int = 1
    x: int = 0
    y: int = 0
    edges: NDArray[np.float32] = field(default_factory=lambda: np.zeros((2, 0), np.float32))
    """For each line between columns, and between rows, how much has changed along it."""
    clicks: Grid = field(default_factory=lambda: np.zeros((0, 4), np.int16))
    """The latest clicks that changed something, each with the corner of the nearest change."""

    def corner(self, x: Any, y: Any) -> tuple[Any, Any]:
        """That of the tile in which a cell lies."""
        return x - (x - self.x) % self.size, y - (y - self.y) % self.size

    def learn(self, before: Grid, click: tuple[int, int], after: Grid) -> None:
        """Take the lattice on which changes have their edges, unless another tells better where
        a click acts."""
        if not (changed := before != after).any():
            return
        self._fit_edges(np.where(changed, after, -1))
        if click[0] >= 0:
            labels = ndimage.label(changed, np.ones((3, 3)))[0]
            ys, xs = changed.nonzero()
            nearest = np.argmin(np.abs(xs - click[0]) + np.abs(ys - click[1]))
            ys, xs = (labels == labels[ys[nearest], xs[nearest]]).nonzero()
            latest = np.array([[*click, xs.min(), ys.min()]], np.int16)
            self.clicks = np.concatenate([self.clicks[1 - _CLICKS :], latest])
        if len(distinct := np.unique(self.clicks, axis=0)) > _MARGIN:
            self._fit_clicks(distinct)

    def _fit_clicks(self, clicks: Grid) -> None:
        """The best lattice is that with most pairs of tiles whose changes lie alike in them."""
        sizes, corners = np.array([(s, c) for s in range(1, _MAX_CLICKED) for c in range(s)]).T
        at, changes = clicks.T[:2, None], clicks.T[2:, None]
        offsets = changes - at + (at - corners[:, None]) % sizes[:, None]
        apart = changes[..., None] != changes[..., None, :]
        alike = ((offsets[..., None] == offsets[..., None, :]) & apart).sum(axis=3).max(axis=2)
        scores = [alike[:, sizes == size].max(axis=1).sum() for size in range(1, _MAX_CLICKED)]
        size, own = int(np.argmax(scores)) + 1, alike[:, sizes == self.size]
        rival = own[0, self.x] + own[1, self.y] if own.size else max(scores)
        if size > 1 and max(scores) >= max(rival, scores[0]) + _MARGIN:
            self.size, (self.x, self.y) = size, alike[:, sizes == size].argmax(axis=1).tolist()

    def _fit_edges(self, change: Grid) -> None:
        """Take the lattice that says in the fewest bits where the edges of changes lie."""
        if self.edges.shape[1] != max(change.shape):
            self.edges = np.zeros((2, max(change.shape)), np.float32)
        lengths = np.zeros_like(self.edges)
        for axis, cells in enumerate((change, change.T)):
            lengths[axis, 1 : cells.shape[1]] = (cells[:, 1:] != cells[:, :-1]).sum(axis=0)
        # A long edge is likely a tile's, and a short one an overlay's.
        self.edges = _FADE * self.edges + lengths**2
        if not (total := self.edges.sum()):
            return
        caught = (self.edges @ _lines(max(change.shape))).reshape(2, -1, MAX_TILE)
        sizes = np.arange(2, MAX_TILE + 1)
        on = np.clip(caught.max(axis=2).sum(axis=0) / total, 0.001, 0.999)
        saving = on * np.log2(on * sizes) + (1 - on) * np.log2((1 - on) * sizes / (sizes - 1))
        best = int(np.where(on < _ON_LATTICE, 0, saving).argmax())
        self.size = int(sizes[best]) if on[best] >= _ON_LATTICE else 1
        self.x, self.y = (caught[:, best].argmax(axis=1) % self.size).tolist()


@lru_cache(maxsize=4)
def _lines(side: int) -> NDArray[np.float32]:
    """For each line of a frame, the lattices that it belongs to, by their size and corner."""
    lines, sizes, corners = np.ogrid[:side, 2 : MAX_TILE + 1, :MAX_TILE]
    return np.asarray(lines % sizes == corners, np.float32).reshape(side, -1)
