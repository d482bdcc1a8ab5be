"""The cell laws of a model, revised one step at a time.

a law spoilt a cell   a narrower one, and a new one, are grown from a cell that it mends
a cell is left wrong  laws are grown from it, one for each source that could give its colour
then                  the laws that save the most bits together are kept, and the rest go
"""

from collections.abc import Sequence

import numpy as np

from pysym.core import bitsets
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import UNITS_PER_BIT, select
from pysym.frames.cells.laws import CellLaw, Source
from pysym.frames.cells.readings import ANCHORS, PAST, PLANES, TILES, Reading
from pysym.frames.cells.search import CellSearch, Condition, law_bits
from pysym.frames.cells.step import FrameDraft
from pysym.frames.cells.window import SAMPLES, CellTally, Lesson, Window, error_bits
from pysym.frames.describe import Fact
from pysym.frames.lattice import Lattice
from pysym.frames.law_language import FrameLanguage
from pysym.frames.looks import Grid, Mask
from pysym.induce.law_choice import CONFLICTS

# Each trades time for better laws. They were set on the development games.
EFFORT, MAX_EFFORT = 2, 20
"""The searches that each step earns, and how many can be saved up."""
SEEDS, REPAIRS = 4, 2
"""From how many wrong cells, and for how many wrong laws, one step may search."""
_SPARED = 0.2
"""A step that makes up this share of some law's evidence is forgotten last."""
_ONLY = np.zeros(1, np.intp)


class CellTheory:
    """The laws, the most trusted first, with the steps that they rest on."""

    def __init__(self) -> None:
        self.window = Window((1, 1))
        self.tallies: list[CellTally] = []
        self.credit = MAX_EFFORT

    @property
    def laws(self) -> list[CellLaw]:
        """Where two paint one cell, the first decides."""
        return [tally.law for tally in self.tallies]

    def paint(self, draft: FrameDraft) -> tuple[Grid, list[CellLaw]]:
        """The draft of one step as the laws leave it, and those that changed it."""
        world, active = draft.frame, []
        for law in reversed(self.laws):
            if law.is_open(draft.gates):
                cells, colours = law.paint(draft.sheets, _ONLY)
                if (cells := cells & (colours != world)).any():
                    world = np.where(cells, colours, world)[0].astype(np.int16)
                    active.append(law)
        return world, active[::-1]

    def undoes(self, draft: FrameDraft) -> bool:
        """Whether a law takes this step back."""
        return any(law.undoes and law.is_open(draft.gates) for law in self.laws)

    def suffice(self, gate: Fact) -> bool:
        """Whether the laws, with no draft, give every change of the steps with this gate."""
        window, planes = self.window, self.window.sheets.planes
        rows = np.flatnonzero(window.holds[gate])
        left = planes["cell"][rows] != planes["after"][rows]
        for law in (law for law in self.laws if not law.needs_draft):
            is_open = np.array([law.is_open(window.gates[row]) for row in rows])
            cells, colours = law.paint(window.sheets, rows[is_open])
            left[is_open] &= ~(cells & (colours == planes["after"][rows[is_open]]))
        return not left.any()

    def restore(self, window: Window, laws: Sequence[CellLaw], language: FrameLanguage) -> None:
        """Go on with these steps, and those of the laws that the language can say."""
        priced = [(law, law_bits(language, law)) for law in laws]
        self.window = window
        self.tallies = [window.tally(law, cost) for law, cost in priced if cost < np.inf]

    def retile(self, lattice: Lattice) -> None:
        """Measure the steps that are remembered on another lattice."""
        for click, tile in TILES.items():
            clicks, tiles = (self.window.sheets.boxes[:, ANCHORS.index(a)] for a in (click, tile))
            there = clicks[:, 0] >= 0
            tiles[there, 0], tiles[there, 1] = lattice.corner(*clicks[there, :2].T)
            tiles[there, 2:4] = lattice.size
        for i, (law, cost) in enumerate((tally.law, tally.bits) for tally in self.tallies):
            if any(reading.anchor in TILES.values() for reading in law.readings):
                self.tallies[i] = self.window.tally(law, cost)

    def learn(
        self,
        lesson: Lesson,
        language: FrameLanguage,
        strides: Sequence[int],
        missed: bool,
    ) -> None:
        """Remember a step, and revise the laws if it was `missed`."""
        shape = lesson.planes["after"].shape
        if self.window.sheets.shape != shape:
            self.restore(Window(shape), self.laws, language)
        window = self.window
        window.put(row := self._vacancy(window), lesson)
        for tally in self.tallies:
            tally.good[row], tally.bad[row] = False, 0
            if tally.law.is_open(lesson.gates):
                window.score(tally, np.array([row]))
        self.credit = min(self.credit + EFFORT, MAX_EFFORT)
        if not missed:
            return
        culprits = [tally for tally in self.tallies if tally.bad[row]]
        for tally in sorted(culprits, key=lambda tally: -tally.bad[row])[:REPAIRS]:
            wanted = window.uncovered([other for other in self.tallies if other is not tally])
            if len(own := window.cells(wanted * tally.good)[0]):
                search = CellSearch(window, language, own[len(own) // 2], wanted, strides)
                self._grow(search, tally.law.source, tally.law.body)
                self._grow(search, tally.law.source)
                if isinstance(source := tally.law.source, Reading) and source.name in PAST:
                    others = [tally.law._replace(source=Reading(name)) for name in PAST]
                    self._offer(others, language)
        self._select(window)
        cells, untried = window.samples[row], np.ones(2 * SAMPLES, np.bool_)
        was, now = (lesson.planes[name].take(cells) for name in ("cell", "after"))
        for _ in range(SEEDS):
            wanted = window.uncovered(self.tallies)
            if not (left := wanted[row] * untried).any() or self.credit <= 0:
                break
            i = (seeds := np.flatnonzero(left == left.max()))[lesson.time % len(seeds)]
            untried &= (was != was[i]) | (now != now[i])
            search = CellSearch(window, language, row * window.area + cells[i], wanted, strides)
            grown = [source for source in search.sources() if self._grow(search, source)]
            if grown:
                self._select(window)

    def _grow(self, search: CellSearch, source: Source, start: Sequence[Condition] = ()) -> bool:
        if self.credit <= 0 or not search.could_pay(source):
            return False
        self.credit -= 1
        found = search.grow(source, start)
        if found and found.good.any() and found.law not in self.laws:
            self.tallies.append(found)
            return True
        return False

    def _offer(self, laws: Sequence[CellLaw], language: FrameLanguage) -> None:
        """Add to the candidates those that are new, and mend something."""
        priced = [(law, law_bits(language, law)) for law in laws if law not in self.laws]
        tallies = [self.window.tally(law, cost) for law, cost in priced if cost < np.inf]
        self.tallies += [tally for tally in tallies if tally.good.any()]

    def _select(self, window: Window) -> None:
        """Keep the laws that pay alone. If the others are rivals, clingo chooses among them."""
        if not self.tallies:
            return
        worth, weights = window.uncovered(()), window.weights()
        costs = {tally: tally.bits + float(tally.bad @ weights) for tally in self.tallies}
        untested = [t for t in self.tallies if not t.good.any() and not t.bad.any()]
        hopeful = [tally for tally in self.tallies if worth[tally.good].sum() > costs[tally]]
        alone = worth * (sum(tally.good for tally in hopeful) == 1)
        kept = [tally for tally in hopeful if alone[tally.good].sum() > costs[tally]]
        left = window.uncovered(kept)
        rivals = [t for t in hopeful if t not in kept and left[t.good].sum() > costs[t]]
        if len(rivals) > 1:
            units = np.rint(left.ravel() * UNITS_PER_BIT).astype(np.int64)
            examples = Examples(
                bitsets.from_flags(units > 0), 0, 1 / UNITS_PER_BIT, bitsets.Weights(units)
            )
            offered = [Candidate(t, costs[t], bitsets.from_flags(t.good.ravel())) for t in rivals]
            chosen = select(offered, examples, describe=lambda t: t.law.rule(), conflicts=CONFLICTS)
            rivals = [candidate.rule for candidate in chosen.chosen]
        ranked = sorted(kept + rivals, key=lambda t: costs[t] / float(worth[t.good].sum()))
        self.tallies = sorted(ranked + untested, key=lambda tally: not tally.law.undoes)

    def _vacancy(self, window: Window) -> int:
        """A free row, or else that of the oldest step which the laws can spare."""
        if len(window) < window.capacity:
            return len(window)
        needed = np.zeros(window.capacity)
        for tally in self.tallies:
            steps = tally.good.any(axis=1)
            needed += steps / max(int(steps.sum()), 1)
        return int(np.lexsort((window.times, needed > _SPARED))[0])


def lesson_of(draft: FrameDraft, after: Grid, wrong: Mask, left: Mask, time: int) -> Lesson:
    """A step to remember, with the cells that its draft gets wrong. Those that the cell laws have
    `left` wrong are sampled apart, to find their last gaps."""
    planes = {name: draft.sheets.planes[name][0] for name in PLANES} | {"after": after}
    some, some_bits = _sample(wrong, time)
    more, more_bits = _sample(left if left.any() else wrong, time + 1)
    worth = (some_bits / 2,) * SAMPLES + (more_bits / 2,) * SAMPLES
    missed = int(np.count_nonzero(left))
    gates = tuple(sorted(draft.gates, key=str))
    return Lesson(planes, draft.sheets.boxes[0], gates, some + more, worth, time, missed)


def _sample(wrong: Mask, time: int) -> tuple[tuple[int, ...], float]:
    """Evenly spaced cells, and the bits that each stands for."""
    if not len(cells := np.flatnonzero(wrong)):
        return (0,) * SAMPLES, 0.0
    spaced = (np.arange(SAMPLES) + time * 0.618 % 1) * len(cells) / SAMPLES
    return tuple(cells[spaced.astype(int)].tolist()), float(error_bits(len(cells)) / SAMPLES)
