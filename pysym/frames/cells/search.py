"""From one wrong cell to a law: abduce where its colour came from, then narrow where that holds."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits
from pysym.core.abduce import abduce
from pysym.errors import InputError
from pysym.frames.cells.laws import COMPARE, CellLaw, CellTest, Gate, Source
from pysym.frames.cells.readings import (
    ANCHORS,
    AXES,
    COLOURED,
    MEASURES,
    NOWHERE,
    Cells,
    Reading,
    Rows,
)
from pysym.frames.cells.window import Amounts, CellTally, Window, counts, error_bits
from pysym.frames.law_language import FrameLanguage
from pysym.frames.looks import MAX_COLOUR, Mask
from pysym.frames.perception import EDGE
from pysym.logic.terms import Struct, Term, atom

# Each trades time for better laws. They were set on the development games.
DEPTH = 7
POSITIVES, NEGATIVES = 320, 250
"""How many cells of each kind a choice of literal rests on."""
PROBES, NEGATIONS, THRESHOLDS = 32, 80, 6
"""How many fixed places, closed gates and bounds of one reading are tried."""
_RECENT = 24
"""A place is probed if it has changed within so many steps."""
_RIVAL = 0.8
"""A copy is tried if it explains this share of what a plain colour does."""
_THRIFT = 0.5
"""How much a literal's price counts against its gain, while more literals are still to come."""
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1))

Condition = Gate | CellTest


def price(language: FrameLanguage, part: Source | Condition) -> float:
    """The bits of a law's source, or of one of its conditions."""
    prices = language.bias.prices
    if isinstance(part, int):
        return bits.END + prices.get("paint", math.inf)
    if isinstance(part, Gate):
        extra = 0.0 if part.wanted else language.negation(part.fact)
        return bits.END + language.cost(part.fact) + extra
    if isinstance(part, CellTest):
        return price(language, part.reading) + (part.relation != "=")
    cost = bits.END + prices.get(Struct("reading", (part.name,)), math.inf)
    if part.anchor:
        return cost + prices.get(Struct("anchor", (part.anchor,)), math.inf)
    if (part.sx, part.sy) != (1, 1):
        return cost + prices.get("mirror" if part.sx else "probe", math.inf)
    return cost + ((part.dx != 0) + (part.dy != 0)) * prices.get("offset", 0.0)


def law_bits(language: FrameLanguage, law: CellLaw) -> float:
    """The bits of a whole law."""
    return bits.END + sum(price(language, part) for part in (law.source, *law.gates, *law.tests))


class CellSearch:
    """For laws that paint one cell, the seed, rightly, and save many of the `wanted` bits."""

    def __init__(
        self,
        window: Window,
        language: FrameLanguage,
        seed: int,
        wanted: Amounts,
        strides: Sequence[int],
    ) -> None:
        self.window, self.language, self.wanted, self.strides = window, language, wanted, strides
        self.sheets, self.seed, self.row = window.sheets, np.array([seed]), seed // window.area
        self.cells, self.worth = window.cells(wanted)
        self.colours = self.sheets.planes["after"].take(self.cells)
        self.rng = np.random.default_rng([int(seed), int(window.times.max())])

    def sources(self) -> list[Source]:
        """Of each kind of source that gives the seed its colour, the one that explains most."""
        rows, old = self.cells // self.window.area, self.sheets.planes["cell"]
        action = next(fact for fact in self.window.gates[self.row] if fact[0] == "action")
        colour = int(self.sheets.planes["after"].take(self.seed[0]))
        alike = (old.take(self.cells) == old.take(self.seed)) & (self.colours == colour)
        akin = self.window.holds[action][rows] | alike
        if self.worth[akin & (rows != self.row)].sum() < error_bits(1):
            return []  # what has happened once is cheaper as a patch
        if old.take(self.seed[0]) == colour:
            return [Reading("cell")]
        found = [each for each in self._abduce(colour) if price(self.language, each) < math.inf]
        best: list[Source] = [each for each in found if isinstance(each, int)]
        sample = np.flatnonzero(akin)[-POSITIVES:]
        worth = self.worth[sample] * np.where(rows[sample] == self.row, 3, 1)
        plain = worth @ (self.colours[sample] == colour)
        copies = [each for each in found if isinstance(each, Reading)]
        saved = (self.sheets.at(copies, self.cells[sample]) == self.colours[sample]) @ worth
        saved -= [price(self.language, each) for each in copies]
        rivals = {
            c: gain for c, gain in zip(copies, saved, strict=True) if gain > _RIVAL * plain - 10
        }
        if still := [each for each in rivals if each[1:5] == (0, 0, 1, 1)]:
            latest = np.flatnonzero(self.window.holds[action])[-_RECENT:]
            best.append(max(still, key=lambda each: rivals[each] - self._harm(each, latest)))
        if moved := [each for each in rivals if each not in still]:
            best.append(max(moved, key=rivals.__getitem__))
        return best

    def _harm(self, source: Source, rows: Rows) -> float:
        """The mean bits that a source would spoil of these steps, if it had no conditions."""
        return float(error_bits(counts(self.window.spoilt(CellLaw(source), rows))).mean())

    def could_pay(self, source: Source) -> bool:
        """Whether the source explains enough for a law with one condition."""
        return bool(self.worth[self._explained(source)].sum() > price(self.language, source) + 8)

    def grow(self, source: Source, start: Sequence[Condition] = ()) -> CellTally | None:
        """The law with this source that saves most, of those met while narrowing from `start`."""
        right = self._explained(source)
        cells, worth = self.cells[right], self.worth[right]
        if len(cells) > POSITIVES:
            kept = self.rng.choice(len(cells), POSITIVES, replace=False)
            cells, worth = cells[kept], worth[kept] * worth.sum() / worth[kept].sum()
        choices = _Conditions(self, source, cells)
        body = self._narrow(source, choices, worth, [c for c in start if c in choices.conditions])
        if body is None:
            return None
        best = self._tally(source, body)
        for needless in body[:-1]:
            rest = [each for each in best.law.body if each != needless]
            best = max(best, self._tally(source, rest), key=self._saving)
        return best

    def _narrow(
        self, source: Source, choices: "_Conditions", worth: Amounts, start: list[Condition]
    ) -> list[Condition] | None:
        """Add the condition of most information gain until no cell is spoilt: the best prefix."""
        rows, weights = np.arange(len(self.window)), self.window.weights()
        planes, spoilt = self.sheets.planes, self.window.spoilt(CellLaw(source), rows)
        wrong = max(np.count_nonzero(planes["draft"][self.row] != planes["after"][self.row]), 1)
        cell_bits, spent = error_bits(wrong) / wrong, law_bits(self.language, CellLaw(source))
        body, best, most = list[Condition](), None, 0.0
        while True:
            sizes = counts(spoilt)
            rows, spoilt, sizes = rows[sizes > 0], spoilt[sizes > 0], sizes[sizes > 0]
            good, bad = worth.sum(), int(sizes.sum())
            if (
                saving := good - spent - float(self.window.harm(sizes, rows) @ weights[rows])
            ) > most:
                best, most = list(body), saving
            if not bad or len(body) == DEPTH or good - spent - choices.costs.min() <= most:
                return best
            if start:
                choice = choices.conditions.index(start.pop())
            else:
                sample = self._sample(spoilt, bad)
                sample += (
                    rows[sample // self.window.area] - sample // self.window.area
                ) * self.window.area
                left = choices.matrix(sample).sum(axis=1) + 0.3 * (bad > NEGATIVES)
                kept = choices.positives @ worth.astype(np.float32) + 1e-6
                doubt = math.log2(1 + cell_bits * bad / good)
                remaining = np.log2(1 + cell_bits * left * bad / len(sample) / kept)
                gain = kept * (1 - remaining / doubt) - _THRIFT * choices.costs
                gain[(left >= len(sample)) | (kept < spent + choices.costs + most)] = -np.inf
                if gain[choice := int(gain.argmax())] == -np.inf:
                    return best
            body.append(condition := choices.conditions[choice])
            spent, worth = spent + choices.costs[choice], worth * choices.positives[choice]
            if isinstance(condition, Gate):
                still = self.window.where(condition)[rows]
                rows, spoilt = rows[still], spoilt[still]
            else:
                spoilt &= condition.cells(self.sheets, rows)

    def _sample(self, cells: Mask, count: int) -> Cells:
        if count * 40 > cells.size:  # listing so many would be slower than trying at random
            tried = self.rng.integers(cells.size, size=NEGATIVES * cells.size // count)
            return tried[cells.take(tried)]
        listed = np.flatnonzero(cells)
        return listed if count <= NEGATIVES else listed[self.rng.integers(count, size=NEGATIVES)]

    def _tally(self, source: Source, body: Sequence[Condition]) -> CellTally:
        gates = sorted((each for each in body if isinstance(each, Gate)), key=str)
        tests = sorted(each for each in body if isinstance(each, CellTest))
        law = CellLaw(source, tuple(gates), tuple(tests))
        return self.window.tally(law, law_bits(self.language, law))

    def _saving(self, tally: CellTally) -> float:
        return float(self.wanted[tally.good].sum() - tally.bits - tally.bad @ self.window.weights())

    def _explained(self, source: Source) -> Mask:
        given = source if isinstance(source, int) else self.sheets.at([source], self.cells)[0]
        return np.asarray(self.colours == given)

    def _abduce(self, colour: int) -> list[Source]:
        """The sources that `frames_abduce.lp` finds, from where else the seed's new colour is."""
        y, x = divmod(int(self.seed[0]) % self.window.area, self.sheets.shape[1])
        frame, readings = self.sheets.planes["cell"][self.row], [*map(Reading, COLOURED)]
        readings = [each for each in readings if each.name != "draft"]
        readings += [Reading("colour_at", anchor=anchor) for anchor in ANCHORS]
        facts = [atom("painted", 0, x, y, colour)]
        for reading, found in zip(readings, self.sheets.at(readings, self.seed), strict=True):
            if found == colour:
                facts.append(atom("shows", 0, reading.anchor or reading.name))
        facts += [atom("shows_at", 0, u, y) for u in np.flatnonzero(frame[y] == colour).tolist()]
        facts += [atom("shows_at", 0, x, w) for w in np.flatnonzero(frame[:, x] == colour).tolist()]
        answers = abduce(facts, "frames_abduce")
        return [_source(each.args[1]) for answer in answers for each in answer]


def _source(term: Term) -> Source:
    match term:
        case Struct("paint", (int(colour),)) if 0 <= colour <= MAX_COLOUR:
            return colour
        case Struct("restore", (str(plane),)) if plane in COLOURED:
            return Reading(plane)
        case Struct("restore", (str(anchor),)) if anchor in ANCHORS:
            return Reading("colour_at", anchor=anchor)
        case Struct("copy", (1 | -1 as sx, int(dx), 1 | -1 as sy, int(dy))):
            return Reading("cell", dx, dy, int(sx), int(sy))
    raise InputError(f"frames_abduce.lp: {term} is no source of a cell's colour")


class _Conditions:
    """The conditions that hold of a search's seed."""

    def __init__(self, search: CellSearch, source: Source, positives: Cells) -> None:
        self.search, window = search, search.window
        self.readings = [r for r in self._readings(source) if price(search.language, r) < math.inf]
        own = search.sheets.at(self.readings, search.seed)[:, 0].tolist()
        values = search.sheets.at(self.readings, positives)
        palette = np.flatnonzero(np.bincount(search.sheets.planes["cell"][search.row].ravel()))
        denied = {Reading("cell"), source, *(Reading("cell", *side) for side in _SIDES)}
        pairs: dict[str, list[tuple[int, int]]] = {relation: [] for relation in COMPARE}
        for i, (reading, value) in enumerate(zip(self.readings, own, strict=True)):
            if reading.name in (*AXES, *MEASURES) or (reading.name == "age" and value != EDGE):
                pairs["="].append((i, value))
                seen = np.unique(values[i])
                for relation, far in (("<=", seen[seen > value][::-1]), (">=", seen[seen < value])):
                    bounds = far[:: max(len(far) // THRESHOLDS, 1)].tolist()
                    pairs[relation] += [(i, bound) for bound in (value, *bounds)]
            elif value != EDGE:
                pairs["="].append((i, value))
            if reading in denied and reading.name == "cell":
                pairs["!="] += [(i, colour) for colour in palette.tolist() if colour != value]
        self.tests = {r: np.array(found, np.int16).reshape(-1, 2) for r, found in pairs.items()}
        language, facts = search.language, window.gates[search.row]
        closed = [f for f in window.holds if language.negation(f) < math.inf and f not in facts]
        closed.sort(key=lambda fact: (language.cost(fact), str(fact)))
        gates = [Gate(fact, True) for fact in facts if language.cost(fact) < math.inf]
        gates += [Gate(fact, False) for fact in closed[:NEGATIONS]]
        self.open = np.array([*map(window.where, gates)]).reshape(len(gates), window.capacity)
        self.conditions: list[Condition] = [
            CellTest(self.readings[i], relation, value)
            for relation, found in pairs.items()
            for i, value in found
        ]
        self.conditions += gates
        prices = [price(language, each) for each in self.readings]
        costs = [prices[i] + (relation != "=") for relation in pairs for i, _ in pairs[relation]]
        self.costs = np.array(costs + [price(language, gate) for gate in gates])
        self.positives = self.matrix(positives, values).astype(np.float32)

    def matrix(self, cells: Cells, values: NDArray[np.int16] | None = None) -> Mask:
        """For each condition, at which of these cells it holds."""
        if values is None:
            values = self.search.sheets.at(self.readings, cells)
        tests = [COMPARE[r](values[pairs[:, 0]], pairs[:, 1:]) for r, pairs in self.tests.items()]
        return np.concatenate([*tests, self.open[:, cells // self.search.window.area]])

    def _readings(self, source: Source) -> list[Reading]:
        search, sheets = self.search, self.search.sheets
        found = [
            *map(Reading, ("cell", "draft", "ground", "former", "start", "successor", "age", *AXES))
        ]
        found += [
            Reading(n, *side) for n in ("draft", "clicked_cell") for side in [(0, 0), *_SIDES]
        ]
        found += [
            Reading("age", far * dx, far * dy)
            for far in sorted({1, 2, search.strides[0]})
            for dx, dy in _SIDES
        ]
        for far in sorted({1, 2, *search.strides}):
            found += [Reading("cell", far * dx, far * dy) for dx, dy in _SIDES]
        for far, dx, dy in product({1, search.strides[0]}, (1, -1), (1, -1)):
            found.append(Reading("cell", far * dx, far * dy))
        if isinstance(source, Reading):
            found.append(source)
            if source.name == "cell" and source[3:5] == (1, 1):
                found += [Reading("cell", source.dx + dx, source.dy + dy) for dx, dy in _SIDES]
                found.append(Reading("cell", -source.dx, -source.dy))
        for anchor, box in zip(ANCHORS, sheets.boxes[search.row].tolist(), strict=True):
            if tuple(box) != NOWHERE:
                found += [Reading(name, anchor=anchor) for name in (*MEASURES, "colour_at")]
        times = search.window.times
        recent = np.flatnonzero(np.abs(times - times[search.row])[: len(search.window)] <= _RECENT)
        changed = (sheets.planes["cell"][recent] != sheets.planes["after"][recent]).any(axis=0)
        if len(places := np.argwhere(changed)):
            probes = search.rng.choice(places, PROBES).tolist()
            found += [Reading("draft", x, y, 0, 0) for y, x in probes]
        return list(dict.fromkeys(found))
