"""A cell law: where its gates are open and its tests hold, a cell takes the colour of a source."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.frames.cells.readings import AXES, PLANES, Reading, Rows, Sheets
from pysym.frames.describe import DRAFTED, Fact
from pysym.frames.law_language import condition
from pysym.frames.looks import Mask
from pysym.logic.terms import Literal, Rule, Struct, Term, Var, atom, holds

COMPARE = {"=": np.equal, "!=": np.not_equal, "<=": np.less_equal, ">=": np.greater_equal}
_X, _Y, _COLOUR = Var("X"), Var("Y"), Var("C")

Source = int | Reading
"""A colour, or where to read one."""


class Gate(NamedTuple):
    """A fact of the whole step that must hold, or must not."""

    fact: Fact
    wanted: bool


class CellTest(NamedTuple):
    """A comparison of a reading with a number. Outside the frame, only `!=` holds."""

    reading: Reading
    relation: str
    value: int

    def cells(self, sheets: Sheets, rows: Rows) -> Mask:
        """Where it holds in some steps."""
        values, defined = sheets.everywhere(self.reading, rows)
        found: Mask = COMPARE[self.relation](values, self.value)
        if defined is None:
            return found
        return found | ~defined if self.relation == "!=" else found & defined


class CellLaw(NamedTuple):
    """Its source, and its body."""

    source: Source
    gates: tuple[Gate, ...] = ()
    tests: tuple[CellTest, ...] = ()

    @property
    def body(self) -> list[Gate | CellTest]:
        """All its conditions."""
        return [*self.gates, *self.tests]

    @property
    def readings(self) -> list[Reading]:
        """All that it reads."""
        found = [test.reading for test in self.tests]
        return found if isinstance(self.source, int) else [self.source, *found]

    @property
    def undoes(self) -> bool:
        """Whether it brings back the whole of the frame before the last change."""
        return self.source == Reading("earlier") and not self.tests

    @property
    def needs_draft(self) -> bool:
        """Whether it depends on what the laws about entities do."""
        reads = any(each.name == "draft" or each.anchor == "mover" for each in self.readings)
        return reads or any(gate.fact[0] in DRAFTED for gate in self.gates)

    def is_open(self, facts: Collection[Fact]) -> bool:
        """Whether its gates are open in a step with these facts."""
        return all((fact in facts) == wanted for fact, wanted in self.gates)

    def paint(self, sheets: Sheets, rows: Rows) -> tuple[Mask, NDArray[Any]]:
        """In steps where its gates are open: the cells that it paints, and their colours."""
        cells = np.ones((len(rows), *sheets.shape), np.bool_)
        for test in self.tests:
            cells &= test.cells(sheets, rows)
        if isinstance(self.source, int):
            return cells, np.array(self.source, np.uint8)
        colours, defined = sheets.everywhere(self.source, rows)
        return cells if defined is None else cells & defined, colours

    def rule(self, number: int = 0) -> Rule:
        """The law as it is printed."""
        body = [Literal(condition(fact, 0), not wanted) for fact, wanted in self.gates]
        if self.undoes:
            return Rule(atom("undoes"), tuple(body))
        body.append(holds("place", _X, _Y))
        for i, (reading, relation, value) in enumerate(self.tests, 1):
            if reading.name in AXES:
                body.append(holds(relation, Var(reading.name.upper()), value))
            elif relation in ("=", "!="):
                body.append(Literal(reading_atom(reading, value), relation == "!="))
            else:
                found = Var(f"N{i}")
                body += [Literal(reading_atom(reading, found)), holds(relation, found, value)]
        if isinstance(self.source, int):
            return Rule(atom("paints", number, _X, _Y, self.source), tuple(body))
        body.append(Literal(reading_atom(self.source, _COLOUR)))
        return Rule(atom("paints", number, _X, _Y, _COLOUR), tuple(body))


def reading_atom(reading: Reading, value: Term, x: Term = _X, y: Term = _Y) -> Struct:
    """The atom which says that a reading has this value at a cell."""
    name, dx, dy, sx, sy, anchor = reading
    if name in PLANES:
        return atom(name, _coordinate(x, sx, dx), _coordinate(y, sy, dy), value)
    return atom(name, anchor, value) if name == "colour_at" else atom(name, anchor, x, y, value)


def reading_facts(sheets: Sheets, readings: Iterable[Reading]) -> list[Struct]:
    """The cells of one step, and these readings at each, as facts."""
    places = list(np.ndindex(sheets.shape))
    facts = [atom("place", x, y) for y, x in places]
    plain = {Reading(each.name, anchor=each.anchor) for each in readings if each.name not in AXES}
    for reading in sorted(plain):
        values, defined = sheets.everywhere(reading, np.zeros(1, np.intp))
        if defined is None or defined.any():
            cells = np.broadcast_to(values, (1, *sheets.shape)).ravel().tolist()
            pairs = zip(places, cells, strict=True)
            facts += dict.fromkeys(reading_atom(reading, value, x, y) for (y, x), value in pairs)
    return facts


def _coordinate(own: Term, sign: int, offset: int) -> Term:
    if sign <= 0:
        return atom("-", offset, own) if sign else offset
    return atom("+" if offset > 0 else "-", own, abs(offset)) if offset else own
