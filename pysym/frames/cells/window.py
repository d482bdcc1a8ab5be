"""The steps from which cell laws are learned: a fixed number of them, so memory is bounded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.frames.cells.laws import CellLaw, Gate
from pysym.frames.cells.readings import ANCHORS, PLANES, Cells, Rows, Sheets
from pysym.frames.describe import Fact
from pysym.frames.looks import Mask

# Each trades time or memory for better laws. They were set on the development games.
STEPS, CELLS = 320, 320 * 64 * 64
"""The most steps that are kept, and the most cells."""
SAMPLES = 8
"""How many cells stand for each of a step's two sets of errors."""
FADE = 0.5 ** (1 / 200.0)
"""Older steps weigh less, since the laws about entities have improved since."""
ERROR_BITS, SIZE_BITS = 7.0, 2.5
"""A step's wrong cells are much alike, so they cost so much, and so much more for each doubling."""

LENIENCY = 0.5
"""At 0 a spoilt cell costs as much in a step that was missed anyway; at 1, only its share."""

Amounts = NDArray[np.float64]


class Lesson(NamedTuple):
    """One step, as it is remembered."""

    planes: Mapping[str, NDArray[Any]]
    """Those of `PLANES`, and `after`, the next frame."""
    boxes: NDArray[np.int16]
    gates: tuple[Fact, ...]
    samples: Sequence[int]
    """Some cells that the draft got wrong."""
    worth: Sequence[float]
    """The bits that each stands for."""
    time: int
    missed: int
    """How many cells all the laws left wrong."""


@dataclass(eq=False)
class CellTally:
    """A law with its record."""

    law: CellLaw
    bits: float
    good: Mask
    """By step and sample: the errors of the draft that it mends."""
    bad: Amounts
    """By step: the bits of the errors that it makes."""


class Window:
    """Steps of one size, stacked."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.area = shape[0] * shape[1]
        self.capacity = steps = min(STEPS, CELLS // self.area)
        planes = {name: np.zeros((steps, *shape), np.uint8) for name in (*PLANES, "after")}
        self.sheets = Sheets(planes, np.ones((steps, len(ANCHORS), 5), np.int16), shape)
        self.gates: list[tuple[Fact, ...]] = []
        self.holds: dict[Fact, Mask] = {}
        self.samples = np.zeros((steps, 2 * SAMPLES), np.intp)
        self.worth = np.zeros((steps, 2 * SAMPLES))
        self.times, self.missed = np.zeros((2, steps), np.int64)

    def __len__(self) -> int:
        return len(self.gates)

    def put(self, row: int, lesson: Lesson) -> None:
        """Add a step at the end, or in the place of another."""
        if row == len(self):
            self.gates.append(())
        for fact in self.gates[row]:
            self.holds[fact][row] = False
            if not self.holds[fact].any():
                del self.holds[fact]
        for fact in lesson.gates:
            if fact not in self.holds:
                self.holds[fact] = np.zeros(self.capacity, np.bool_)
            self.holds[fact][row] = True
        for name, plane in self.sheets.planes.items():
            plane[row] = lesson.planes[name]
        self.sheets.boxes[row], self.gates[row] = lesson.boxes, lesson.gates
        self.samples[row], self.worth[row] = lesson.samples, lesson.worth
        self.times[row], self.missed[row] = lesson.time, lesson.missed

    def lessons(self) -> list[Lesson]:
        """The inverse of `put`."""
        return [
            Lesson(
                {name: plane[row] for name, plane in self.sheets.planes.items()},
                self.sheets.boxes[row],
                gates,
                tuple(self.samples[row].tolist()),
                tuple(self.worth[row].tolist()),
                int(self.times[row]),
                int(self.missed[row]),
            )
            for row, gates in enumerate(self.gates)
        ]

    def weights(self) -> Amounts:
        """How much each step counts."""
        return FADE ** (self.times.max() - self.times)

    def uncovered(self, tallies: Sequence[CellTally]) -> Amounts:
        """By step and sample, the bits that these laws leave to be saved."""
        left = self.worth * self.weights()[:, None]
        for tally in tallies:
            left[tally.good] = 0
        return left

    def cells(self, wanted: Amounts) -> tuple[Cells, Amounts]:
        """The samples that are worth anything, with their worth."""
        rows, columns = wanted.nonzero()
        return rows * self.area + self.samples[rows, columns], wanted[rows, columns]

    def where(self, gate: Gate) -> Mask:
        """The steps in which a gate is open."""
        if gate.fact in self.holds:
            return np.asarray(self.holds[gate.fact] == gate.wanted)
        return np.full(self.capacity, not gate.wanted)

    def harm(self, cells: NDArray[np.int64], rows: Rows) -> Amounts:
        """The bits of spoiling so many cells of each step. One that was missed has less to lose."""
        missed = self.missed[rows]
        share = np.where(missed > cells, cells / np.maximum(missed, 1), 1) ** LENIENCY
        return np.asarray(error_bits(cells) * share)

    def spoilt(self, law: CellLaw, rows: Rows) -> Mask:
        """The cells that a law would paint wrongly, in steps where its gates are open."""
        (cells, colours), planes = law.paint(self.sheets, rows), self.sheets.planes
        cells &= (colours != planes["after"][rows]) & (colours != planes["draft"][rows])
        return cells

    def tally(self, law: CellLaw, bits: float) -> CellTally:
        """A law's record over all the steps."""
        tally = CellTally(law, bits, np.zeros(self.worth.shape, np.bool_), np.zeros(self.capacity))
        rows = np.arange(len(self))
        for gate in law.gates:
            rows = rows[self.where(gate)[rows]]
        self.score(tally, rows)
        return tally

    def score(self, tally: CellTally, rows: Rows) -> None:
        """Enter some steps, in which the law's gates are open, in its record."""
        cells, colours = tally.law.paint(self.sheets, rows)
        right = colours == self.sheets.planes["after"][rows]
        mended = (cells & right).reshape(len(rows), self.area)
        tally.good[rows] = np.take_along_axis(mended, self.samples[rows], 1)
        tally.good[rows] &= self.worth[rows] > 0
        spoilt = cells & ~right & (colours != self.sheets.planes["draft"][rows])
        tally.bad[rows] = self.harm(counts(spoilt), rows)


def error_bits(cells: Any) -> Any:
    """The cost of correcting so many cells of one step."""
    return (cells > 0) * (ERROR_BITS + SIZE_BITS * np.log2(np.maximum(cells, 1)))


def counts(cells: Mask) -> NDArray[np.int64]:
    """How many cells each step has."""
    packed = np.packbits(cells.reshape(len(cells), cells.shape[1] * cells.shape[2]), axis=1)
    words = packed if packed.shape[1] % 8 else packed.view(np.uint64)
    return np.asarray(np.bitwise_count(words).sum(axis=1, dtype=np.int64))
