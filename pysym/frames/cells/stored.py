"""A model's cell laws and their steps as JSON data."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
from msgspec import Meta

from pysym.core.stored import Count, check, decode
from pysym.frames import soundness
from pysym.frames.cells.laws import CellLaw, CellTest, Gate
from pysym.frames.cells.readings import ANCHORS, AXES, COLOURED, MEASURES, PLANES, Reading
from pysym.frames.cells.theory import CellTheory
from pysym.frames.cells.window import SAMPLES, Lesson, Window
from pysym.frames.law_language import FrameLanguage
from pysym.frames.looks import MAX_COLOUR, MAX_SIDE, is_way
from pysym.induce.past import Names, pack, unpack

_Side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
_Small = Annotated[int, Meta(ge=-(2**14), le=2**14)]
_Size = Annotated[int, Meta(ge=1, le=2**14)]
_Bits = Annotated[float, Meta(ge=0, le=1000)]
_Reading = tuple[str, _Small, _Small, Literal[-1, 0, 1], Literal[-1, 0, 1], str]
_Test = tuple[_Reading, Literal["=", "!=", "<=", ">="], _Small]
_Law = tuple[int | _Reading, list[tuple[Count, bool]], list[_Test]]
"""Its source has no bounds here, since msgspec crashes on a union of a bounded int and a tuple."""
_Box = tuple[_Small, _Small, _Size, _Size, _Small]
_Step = tuple[list[_Box], list[Count], list[Count], list[_Bits], Count, Count]


class _Stored(TypedDict):
    credit: int
    facts: list[Any]
    laws: list[_Law]
    shape: tuple[_Side, _Side]
    steps: list[_Step]
    planes: str


def to_data(cells: CellTheory, encode: Callable[[Any], Any]) -> dict[str, Any]:
    """Each plane is stored as its differences from step to step, which are few."""
    window, numbers = cells.window, Names()
    laws = [
        [law.source, [(numbers[fact], wanted) for fact, wanted in law.gates], law.tests]
        for law in cells.laws
    ]
    steps = [
        [step.boxes.tolist(), [numbers[fact] for fact in step.gates], *step[3:]]
        for step in window.lessons()
    ]
    planes = np.array([plane[: len(window)] for plane in window.sheets.planes.values()])
    return {
        "credit": cells.credit,
        "facts": [encode(fact) for fact in numbers.terms],
        "laws": laws,
        "shape": window.sheets.shape,
        "steps": steps,
        "planes": pack(np.diff(planes, axis=1, prepend=np.uint8(0)).tobytes()),
    }


def from_data(data: Any, term: Callable[[Any], Any], language: FrameLanguage) -> CellTheory:
    """The inverse of `to_data`. `term` gives the fact that some JSON data stands for."""
    stored, cells = decode(data, _Stored), CellTheory()
    facts, window = [term(each) for each in stored["facts"]], Window(stored["shape"])
    check(all(map(soundness.is_gate_term, facts)), "facts", "one is unknown")
    steps, names = stored["steps"], list(window.sheets.planes)
    check(len(steps) <= window.capacity, "steps", "there are too many")
    size = len(names) * len(steps) * window.area
    differences = np.frombuffer(unpack(stored["planes"], size + 1), np.uint8)
    check(len(differences) == size, "planes", "they do not fit the steps")
    stack = differences.reshape(len(names), len(steps), *stored["shape"]).cumsum(1, np.uint8)
    for row, (boxes, gates, samples, worth, time, missed) in enumerate(steps):
        sized = len(boxes) == len(ANCHORS) and len(samples) == len(worth) == 2 * SAMPLES
        known = max(gates, default=0) < len(facts) and len(set(gates)) == len(gates)
        check(sized and known and max(samples) < window.area, "steps", "one is out of range")
        true, planes = tuple(facts[i] for i in gates), dict(zip(names, stack[:, row], strict=True))
        check(any(fact[0] == "action" for fact in true), "steps", "one has no action")
        window.put(row, Lesson(planes, np.array(boxes), true, samples, worth, time, missed))
    cells.restore(window, [_law(law, facts) for law in stored["laws"]], language)
    cells.credit = stored["credit"]
    return cells


def _law(data: _Law, facts: list[Any]) -> CellLaw:
    source, gates, tests = data
    check(all(i < len(facts) for i, _ in gates), "laws", "one names a gate that is missing")
    if isinstance(source, int):
        check(0 <= source <= MAX_COLOUR, "laws", "a colour is out of range")
    else:
        check(source[0] in (*COLOURED, "colour_at"), "laws", "a source has no colours")
    law = CellLaw(
        source if isinstance(source, int) else Reading(*source),
        tuple(Gate(facts[i], wanted) for i, wanted in gates),
        tuple(CellTest(Reading(*reading), relation, value) for reading, relation, value in tests),
    )
    for name, dx, dy, sx, sy, anchor in law.readings:
        known = name in (*MEASURES, "colour_at") if anchor in ANCHORS else name in (*PLANES, *AXES)
        check(known and is_way(dx, dy) and bool(sx) == bool(sy), "laws", f"{name} cannot be read")
    return law
