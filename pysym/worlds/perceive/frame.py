"""The frame: which arguments are coordinates, and from where the world is seen.

A place is a complex number, x + yi, so that a move is an addition and a turn a multiplication.
A fact without its coordinates is a label, and a cell holds a set of labels.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, TypeGuard

from pysym.errors import InputError
from pysym.logic.matching import fits
from pysym.logic.parser import parse_atom
from pysym.logic.program import Signature
from pysym.logic.terms import (
    ANY,
    ARITHMETIC,
    Rule,
    Struct,
    Term,
    Var,
    atom,
    holds,
    variable,
    variables,
)

Labels = frozenset[Struct]
Box = tuple[complex, complex]

BLANK: Labels = frozenset()
NEIGHBOURS = (-1 + 0j, 1 + 0j, -1j, 1j)
REACH = 2
"""How many steps from the anchor a law can look, unless the anchor moves further at once."""
FARTHEST = 1 << 33
"""No coordinate or offset is larger than this: two of clingo's integers lie closer together."""
_CACHED = 1 << 16
ANCHOR, CELL, STATUS, IGNORED = range(4)


class Motion(NamedTuple):
    move: complex = 0j
    turn: complex = 1 + 0j


STILL = Motion()


class Bound(NamedTuple):
    """An axis runs from `low` up to, but not including, `high` plus the reading, if any."""

    low: int
    high: int
    reading: Struct | None = None
    """A fact with a variable in place of the number to read."""


class GridView(NamedTuple):
    """One observation. Its cells are in the observation's own coordinates."""

    anchor: complex | None
    cells: dict[complex, Labels]
    status: Labels
    """The facts that have no place."""


def xy(place: complex) -> tuple[int, int]:
    """A place as two integers."""
    return int(place.real), int(place.imag)


def distance(offset: complex) -> float:
    """The steps along the axes."""
    return abs(offset.real) + abs(offset.imag)


def fold(place: complex, low: complex, size: complex) -> complex:
    """The place in a box of that size with its opposite edges joined."""
    return low + complex((place - low).real % size.real, (place - low).imag % size.imag)


def in_order(places: Iterable[complex]) -> tuple[complex, ...]:
    """The distinct places, the nearest first."""
    return tuple(sorted(set(places), key=lambda place: (distance(place), xy(place))))


@lru_cache(maxsize=_CACHED)
def parse_fact(text: str) -> Struct:
    """An observed fact, flattened. It must be ground."""
    if not isinstance(text, str):
        raise InputError(f'a fact must be a string such as "at(cat,1,2)", not {text!r}')
    fact = parse_atom(text.strip().removesuffix("."))
    if ANY in fact.args or any(variables(fact)):
        raise InputError(
            f"{text} has a variable; constants start with a small letter, or are quoted"
        )
    if _computes(fact):
        raise InputError(f"{text} has arithmetic: work the number out, or quote the text")
    return flatten(fact)


def _computes(fact: Struct) -> bool:
    parts = (arg for arg in fact.args if isinstance(arg, Struct))
    return any(part.name in ARITHMETIC or _computes(part) for part in parts)


def is_coordinate(term: Term) -> TypeGuard[int]:
    """Whether a term is a number small enough for clingo, and so for a place."""
    return isinstance(term, int) and abs(term) < 1 << 31


def flatten(fact: Struct) -> Struct:
    """`at(cat,(1,2))` and `at(cat,pos(1,2))` as `at(cat,1,2)`."""
    args: list[Term] = []
    for arg in fact.args:
        pair = isinstance(arg, Struct) and len(arg.args) == 2 and arg.name not in ARITHMETIC
        if pair and isinstance(arg, Struct) and all(isinstance(x, int | Var) for x in arg.args):
            args += arg.args
        else:
            args.append(arg)
    return Struct(fact.name, tuple(args))


@dataclass
class Frame:
    columns: Mapping[Signature, tuple[int, ...]] = field(default_factory=dict)
    """The coordinate arguments of each predicate that has them."""
    anchor: Struct | None = None
    """The pattern of the fact that the actions move. Without one, the view itself moves."""
    motions: Mapping[int, tuple[Motion, ...]] = field(default_factory=dict)
    """How each action can move the view."""
    window: tuple[complex, ...] = ()
    """The offsets that a partial view can show; empty if the view is full."""
    dense: bool = False
    """Whether every cell in sight has a fact, so that a cell with none is hidden."""
    bounds: tuple[Bound, ...] = ()
    strides: tuple[complex, ...] = ()
    """The anchor's moves that go beyond `REACH`."""
    wraps: bool = False
    """Whether opposite edges are joined."""
    remote: Labels = BLANK
    """The labels that vanish all at once, however far away they are."""
    restless: Labels = BLANK
    """The labels that move by themselves. Laws may ask about them, but do not explain them."""
    clocks: frozenset[Signature] = frozenset()
    """The predicates that count the steps, and are left out."""

    def __post_init__(self) -> None:
        self._read: dict[str, tuple[int, Struct, complex, Labels]] = {}
        span = range(-REACH, REACH + 1)
        square = (complex(x, y) for x in span for y in span if not y or self.axes == 2)
        nearby = [offset for offset in square if distance(offset) <= REACH and self.axes]
        self.offsets = in_order([*nearby, *self.strides])

    @property
    def axes(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    @property
    def egocentric(self) -> bool:
        return bool(self.columns) and self.anchor is None

    def split(self, fact: Struct) -> tuple[Struct, tuple[Term, ...]]:
        """A fact or a pattern as its label and its coordinates, of which there are none or two."""
        columns = self.columns.get(fact.signature)
        if not columns:
            return fact, ()
        label = tuple([arg for k, arg in enumerate(fact.args) if k not in columns])
        return Struct(fact.name, label), (*[fact.args[k] for k in columns], 0)[:2]

    def join(self, label: Struct, *place: Term) -> Struct:
        """The inverse of `split`."""
        args = list(label.args)
        columns = self.columns.get((label.name, len(args) + self.axes), ())
        for column, coordinate in zip(columns, place, strict=False):
            args.insert(column, coordinate)
        return Struct(label.name, tuple(args))

    def read(self, text: str) -> tuple[int, Struct, complex, Labels]:
        """A fact's role, label and place, and the set of that label alone."""
        fact = parse_fact(text)
        label, place = self.split(fact)
        role, where = IGNORED if fact.signature in self.clocks else STATUS, 0j
        if place and is_coordinate(place[0]) and is_coordinate(place[1]):
            role = ANCHOR if self.anchor and fits(self.anchor, fact) else CELL
            where = complex(place[0], place[1])
        elif place:
            label = fact
        if len(self._read) > _CACHED:
            self._read.clear()
        self._read[text] = found = role, label, where, frozenset([label])
        return found

    def texts(self) -> Iterable[str]:
        """The facts that have been read."""
        return self._read

    def view(self, facts: Iterable[str]) -> GridView:
        """An observation, sorted into cells and status."""
        anchor, cells, status, known = None, dict[complex, Labels](), [], self._read
        for text in facts:
            role, label, place, alone = known.get(text) or self.read(text)
            if role == CELL:
                cells[place] = cells[place] | alone if place in cells else alone
            elif role == STATUS:
                status.append(label)
            elif role == ANCHOR:
                anchor = place
                if self.anchor and self.anchor.args.count(ANY) > self.axes:
                    status.append(label)
        if self.anchor is None:
            anchor = 0j
        if self.window and not self.dense and anchor is not None:
            cells = {anchor + offset: BLANK for offset in self.window} | cells
        return GridView(anchor, cells, frozenset(status))

    def box(self, status: Labels) -> Box | None:
        """The first and last corners of the world, as the observation states them."""
        return _box(self.bounds, status) if self.bounds else None

    def program(self, signatures: Iterable[Signature]) -> list[Rule]:
        """The rules that turn observed facts into the terms in which laws are written."""
        x, y, n = Var("X"), Var("Y"), Var("N")
        rules = []
        for name, arity in sorted(set(signatures) - self.clocks):
            fact = Struct(name, tuple(map(variable, range(arity))))
            label, place = self.split(fact)
            head = atom("placed", label, *place) if place else atom("now", fact)
            rules.append(Rule(head, (holds(name, *fact.args),)))
        if self.anchor is None:
            return [*rules, Rule(atom("anchor", 0, 0))]
        args = (variable(k) if arg == ANY else arg for k, arg in enumerate(self.anchor.args))
        fact = Struct(self.anchor.name, tuple(args))
        label, place = self.split(fact)
        heads = [atom("anchor", *place), atom("self", label)]
        if any(variables(label)):
            heads.append(atom("now", label))
        rules += [Rule(head, (holds(fact.name, *fact.args),)) for head in heads]
        if self.wraps:
            rules.append(Rule(atom("wraps")))
        for axis, (low, high, reading) in zip((x, y), self.bounds, strict=False):
            top: Term = (atom("+", n, high) if high else n) if reading else high
            body = (holds(reading.name, *reading.args),) if reading else ()
            rules.append(Rule(atom("bound", axis.name.lower(), low, top), body))
        return rules

    def to_data(self) -> dict[str, Any]:
        """The frame as JSON data."""
        return {
            "columns": [[*signature, columns] for signature, columns in self.columns.items()],
            "anchor": self.anchor and str(self.anchor),
            "motions": [[a, [[xy(z) for z in m] for m in ms]] for a, ms in self.motions.items()],
            "window": [xy(offset) for offset in self.window],
            "dense": self.dense,
            "bounds": [[low, high, reading and str(reading)] for low, high, reading in self.bounds],
            "strides": [xy(offset) for offset in self.strides],
            "wraps": self.wraps,
            "remote": sorted(map(str, self.remote)),
            "restless": sorted(map(str, self.restless)),
            "clocks": sorted(self.clocks),
        }


@lru_cache(maxsize=1 << 10)
def _box(bounds: tuple[Bound, ...], status: Labels) -> Box:
    lows, highs = [0, 0], [0, 0]
    for axis, (low, high, reading) in enumerate(bounds):
        read = [0]
        if reading:
            column = reading.args.index(Var("N"))
            values = [fact.args[column] for fact in status if fits(reading, fact)]
            read = [number for number in values if isinstance(number, int)] or read
        lows[axis], highs[axis] = low, high + max(read) - 1
    return complex(*lows), complex(*highs)


def overlap(before: GridView, after: GridView, motion: Motion) -> tuple[int, int]:
    """In how many cells two views disagree, and in how many they show the same things, if the
    viewer made this motion between them."""
    (move, turn), old = motion, before.cells.get
    differ = agree = 0
    for offset, content in after.cells.items():
        if (was := old(move + turn * offset)) is not None:
            differ += was != content
            agree += was == content != BLANK
    return differ, agree
