"""Signals: their stored form, and how far each check holds of them."""

import json
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysym.errors import InputError, LimitError
from pysym.logic.terms import Struct
from pysym.tabular.amounts import as_amount, as_number
from pysym.tabular.cells import as_spelt, flatten, terms
from pysym.tabular.checks import Check
from pysym.tabular.columns import Column, Table
from pysym.tabular.literals import side_facts, to_facts
from pysym.tabular.reader import are_codes, parse_column, text_column, units_of
from pysym.tabular.sheet import Cells

Features: TypeAlias = Mapping[str, Any]

DERIVED: Any = None
"""The key, which no feature can have, of the atoms that the background derives of a signal."""
MAX_BYTES = 1 << 20
MAX_NESTING = 20
MAX_FEATURES = 1000
"""Learning looks at the commonest so many."""
NEAR = 0.9
"""The most that a check holds when it does not hold outright."""
REACH = 0.25
"""A number that misses a threshold by this share of it no longer matches at all."""

_PLAIN = frozenset({str, int, float, bool, type(None)})
_as_number = lru_cache(maxsize=1 << 12)(as_number)
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


class Signal(NamedTuple):
    text: str
    """The features as they stood, in canonical JSON."""
    key: int
    """Equal for equal features."""
    features: Features
    """With nested objects flattened to `outer.inner`, and lists joined into a text."""


def to_signal(features: Features) -> Signal:
    """The features in their stored form. Those that have none are refused."""
    if not isinstance(features, Mapping):
        raise InputError(f"features must be a mapping, not {type(features).__name__}")
    if not set(map(type, features)) <= {str} and not all(isinstance(k, str) for k in features):
        raise InputError("the names of features must be texts")
    try:
        if type(features) is not dict or not set(map(type, features.values())) <= _PLAIN:
            raise ValueError
        text, flat = _encode(features), features
    except ValueError:
        features = _plain(features, 0)
        text, flat = _encode(features), flatten(features)
    if len(text) > MAX_BYTES:
        raise LimitError(f"the features of one signal may take up {MAX_BYTES >> 20} MB")
    key = int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
    return Signal(text, key, flat)


def stored_features(text: str) -> Features:
    """The features of the `Signal` with this text."""
    features = json.loads(text)
    return features if set(map(type, features.values())) <= _PLAIN else flatten(features)


def table_of(signals: Sequence[Features]) -> Table:
    """The commonest features as columns, each cell read as a `Sensor` reads it."""
    usual = Counter(chain.from_iterable(signals)).most_common(MAX_FEATURES)
    names = [name for name, _ in usual if name is not DERIVED and name.isprintable()]
    cells = zip(*[map(signal.get, names) for signal in signals], strict=True)
    columns = zip(names, map(_column, map(Cells, cells)), strict=True)
    table = Table(len(signals), {name: each for name, each in columns if not each.missing().all()})
    derived = [signal.get(DERIVED, ()) for signal in signals]
    for atom, _ in Counter(chain.from_iterable(map(sorted, derived))).most_common(MAX_FEATURES):
        table.derived[atom] = np.array([atom in held for held in derived])
    return table


def signal_facts(
    signals: Sequence[Features],
    names: Sequence[str],
    kinds: Collection[str],
    places: Mapping[str, Collection[int]],
    checks: Sequence[Check] = (),
) -> list[Struct]:
    """Facts of these `kinds` on signals 1, 2, ... A feature is a text, and may be a number too."""
    rows = range(1, len(signals) + 1)
    cells = {name: Cells([signal.get(name) for signal in signals]) for name in names}
    texts = Table(len(rows), {name: text_column(each) for name, each in cells.items()})
    numbers = Table(len(rows), {name: _number_column(each) for name, each in cells.items()})
    return [
        *to_facts(texts, rows, {}, kinds),
        *to_facts(numbers, rows, places, {"number", "scaled"}.intersection(kinds)),
        *side_facts(numbers, rows, checks),
    ]


def _number_column(cells: Cells) -> Column:
    return Column("number", np.array(list(map(_as_number, cells.given)), np.float64))


def _column(cells: Cells) -> Column:
    if plain := cells.numbers():
        return Column("number", plain[0])
    amounts = parse_column(cells, as_amount)
    if amounts and len(units_of(amounts)) < 2 and not are_codes(cells, amounts):
        return _number_column(cells)
    return text_column(cells)


def _plain(value: Any, depth: int) -> Any:
    """As JSON data. NaN is how data frames spell a missing value."""
    if depth > MAX_NESTING:
        raise LimitError(f"features may nest {MAX_NESTING} deep")
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(inner, depth + 1) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner, depth + 1) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        if math.isinf(value):
            raise InputError("a feature is infinite")
        return None
    if isinstance(value, int) and value.bit_length() > 1000:
        raise LimitError("a number is too large")
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if value is not None and not isinstance(value, str | int | float):
        raise InputError(f"a feature must be a number or a text, not {type(value).__name__}")
    return value


class Sensor:
    """Makes many checks of few signals, where a `Table` makes few checks of many rows."""

    def __init__(self, checks: Sequence[Check]) -> None:
        self.thresholds = [check for check in checks if check.kind == "number"]
        self.terms = [check for check in checks if check.kind != "number"]
        self.names = list(dict.fromkeys(check.column for check in self.thresholds))
        positions = {name: position for position, name in enumerate(self.names)}
        self._sources = np.array([positions[c.column] for c in self.thresholds], np.intp)
        self._bounds = np.array([check.value for check in self.thresholds], np.float64)
        self._below = np.array([check.negated for check in self.thresholds], np.bool_)
        self._negated = np.array([check.negated for check in self.terms], np.bool_)
        self._index: dict[str, dict[tuple[str, str], list[int]]] = {}
        self._sizes = {}
        for position, (column, kind, text, negated) in enumerate(self.terms):
            index = self._index.setdefault(DERIVED if kind == "derived" else column, {})
            index.setdefault((kind, text), []).append(position)
            if kind == "value" and not negated:
                self._sizes[position] = len(words := _words(text))
                for word in words:
                    index.setdefault(("part", word), []).append(position)
        self._look_up = lru_cache(maxsize=1 << 12, typed=True)(self._matches)

    def numbers(self, signals: Sequence[Features]) -> NDArray[np.float64]:
        """A column for each of `names`, with NaN where a signal has no such number."""
        cells = [list(map(signal.get, self.names)) for signal in signals]
        if str in set(map(type, chain.from_iterable(cells))):  # numpy reads texts its own way
            cells = [list(map(_as_number, row)) for row in cells]
        return np.array(cells, np.float64).reshape(len(signals), len(self.names))

    def passed(self, numbers: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Which of `thresholds` hold."""
        values = numbers[:, self._sources]
        return np.where(self._below, values < self._bounds, values >= self._bounds)

    def found(self, signals: Sequence[Features]) -> tuple[list[int], list[int]]:
        """Which of `terms` each signal holds, were none negated, and where each signal's end."""
        positions: list[int] = []
        ends, look_up = [0], self._look_up
        for signal in signals:
            for column in self._index:
                positions += look_up(column, signal.get(column))[0]
            ends.append(len(positions))
        return positions, ends

    def degrees(self, signals: Sequence[Features]) -> NDArray[np.float32]:
        """How far each of `thresholds`, then each of `terms`, holds: 1 only if it does outright."""
        numbers = self.numbers(signals)
        with np.errstate(all="ignore"):
            miss = np.abs(numbers[:, self._sources] - self._bounds) / np.abs(REACH * self._bounds)
        near = np.fmax(NEAR * (1 - miss), 0)
        rows, positions, values = list[int](), list[int](), list[float]()
        for row, signal in enumerate(signals):
            for column in self._index:
                _, matched, degrees = self._look_up(column, signal.get(column))
                rows += [row] * len(matched)
                positions += matched
                values += degrees
        held = np.zeros((len(signals), len(self.terms)), np.float32)
        held[rows, positions] = values
        parts = [np.where(self.passed(numbers), 1, near), np.where(self._negated, 1 - held, held)]
        return np.hstack(parts, dtype=np.float32)

    def _matches(self, column: str, cell: object) -> tuple[list[int], list[int], list[float]]:
        """The terms that a cell holds; then those and the values that it resembles, and how far."""
        index = self._index[column]
        if isinstance(cell, frozenset):
            exact = [at for atom in sorted(cell) for at in index.get(("derived", atom), ())]
            return exact, exact, [1.0] * len(exact)
        spelt = as_spelt(cell)
        text = spelt.casefold()
        held = [("value", text), ("spelt", spelt), *terms(text)] if text else [("missing", "")]
        exact = [position for term in held for position in index.get(term, ())]
        words, degrees = _words(text), dict[int, float]()
        for word in words:
            for position in index.get(("part", word), ()):
                share = 2 * NEAR / (len(words) + self._sizes[position])
                degrees[position] = degrees.get(position, 0) + share
        degrees |= dict.fromkeys(exact, 1.0)
        return exact, list(degrees), list(degrees.values())


def _words(text: str) -> list[str]:
    return [term for kind, term in terms(text) if kind == "word" and " " not in term]
