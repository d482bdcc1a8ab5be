"""What a law can read at a cell, for one step or for a stack of steps at once."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.frames.looks import Mask
from pysym.frames.perception import EDGE

Rows = NDArray[np.intp]
"""Steps, by their places in a stack."""
Cells = NDArray[np.intp]
"""Cells of steps, by their places in a flattened stack."""

PAST = ("former", "start", "earlier", "before", "successor")
COLOURED = ("cell", "draft", "ground", *PAST)
PLANES = (*COLOURED, "age", "clicked_cell")
"""Each has a value for every cell."""
ANCHORS = ("click", "last_click", "tile", "last_tile", "clicked", "selected", "mover")
"""Boxes from which cells are measured, in units of the box."""
TILES = {"click": "tile", "last_click": "last_tile"}
MEASURES = ("across", "down", "ring", "walk")
AXES = ("x", "y")
NOWHERE = (-999, -999, 1, 1, EDGE)
"""The corner, size and colour of an anchor that is not there."""


class Reading(NamedTuple):
    """A number at each cell (X, Y). A plane is read at (sx * X + dx, sy * Y + dy)."""

    name: str
    dx: int = 0
    dy: int = 0
    sx: int = 1
    sy: int = 1
    anchor: str = ""


class Sheets(NamedTuple):
    """Some steps, with all that can be read in them."""

    planes: Mapping[str, NDArray[Any]]
    """Each by step, row and column."""
    boxes: NDArray[np.int16]
    """By step and anchor: its corner, size and colour."""
    shape: tuple[int, ...]

    def everywhere(self, reading: Reading, rows: Rows) -> tuple[NDArray[Any], Mask | None]:
        """A reading at every cell of some steps; and where it is defined, if not everywhere."""
        name, dx, dy, sx, sy, _ = reading
        ys, xs = np.arange(self.shape[0])[:, None], np.arange(self.shape[1])
        if name not in PLANES:
            values = self._measure(reading, rows[:, None, None], ys, xs)
            return values, values != EDGE if name == "colour_at" else None
        if reading == Reading(name):
            return self.planes[name][rows], None
        inside = self._inside(sy * ys + dy, sx * xs + dx)
        if not sx or not sy:
            return self.planes[name][rows, dy % len(ys), dx % len(xs), None, None], inside
        flipped = self.planes[name][rows][:, ::sy, ::sx]
        way = -dy if sy > 0 else dy + 1, -dx if sx > 0 else dx + 1
        return np.roll(flipped, way, (1, 2)), inside

    def at(self, readings: Sequence[Reading], cells: Cells) -> NDArray[np.int16]:
        """Each reading at each cell; EDGE where it lies outside the frame."""
        height, width = self.shape
        rows, ys, xs = cells // (height * width), cells // width % height, cells % width
        found = np.empty((len(readings), len(cells)), np.int16)
        by_plane: dict[str, list[int]] = {}
        for i, reading in enumerate(readings):
            if reading.name in PLANES:
                by_plane.setdefault(reading.name, []).append(i)
            else:
                found[i] = self._measure(reading, rows, ys, xs)
        for name, places in by_plane.items():
            dx, dy, sx, sy = np.array([readings[i][1:5] for i in places]).T[:, :, None]
            y, x = sy * ys + dy, sx * xs + dx
            found[places] = self.planes[name].take((rows * height + y) * width + x, mode="clip")
            found[places] = np.where(self._inside(y, x), found[places], EDGE)
        return found

    def _inside(self, ys: NDArray[Any], xs: NDArray[Any]) -> Mask:
        return np.asarray((ys >= 0) & (ys < self.shape[0]) & ((xs >= 0) & (xs < self.shape[1])))

    def _measure(self, reading: Reading, rows: Rows, ys: Cells, xs: Cells) -> NDArray[Any]:
        if reading.name in AXES:
            return xs if reading.name == "x" else ys
        box = self.boxes[rows, ANCHORS.index(reading.anchor)]
        if reading.name == "colour_at":
            return np.asarray(box[..., 4])
        across = ((xs - box[..., 0]) // box[..., 2]).astype(np.int16)
        down = ((ys - box[..., 1]) // box[..., 3]).astype(np.int16)
        if reading.name in ("across", "down"):
            return np.asarray(across if reading.name == "across" else down)
        combine = np.maximum if reading.name == "ring" else np.add
        return np.asarray(combine(np.abs(across), np.abs(down)))
