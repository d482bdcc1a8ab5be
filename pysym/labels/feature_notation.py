"""How a labeler's features are written, so that new signals are read as the taught ones were."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pysym.errors import InputError
from pysym.labels.signals import MAX_FEATURES, MAX_NESTING, Features
from pysym.tabular.amounts import Amount, as_amount, is_measure
from pysym.tabular.cells import fold
from pysym.tabular.checks import in_digits
from pysym.tabular.dates import Day, as_day, in_iso
from pysym.tabular.reader import DOUBTS

MAX_UNITS = 20
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass
class Notation:
    names: dict[str, str] = field(default_factory=dict)
    """For each folded name, the spelling in which it was first taught."""
    marks: dict[str, str] = field(default_factory=dict)
    """The decimal mark of each feature that has shown one."""
    units: dict[str, list[str]] = field(default_factory=dict)
    """The currencies and units in which each feature was taught."""
    orders: dict[str, str] = field(default_factory=dict)
    """The features whose dates were not taught as in 2024-01-31, and their order if it showed."""

    def __post_init__(self) -> None:
        self._spellings = set(self.names.values())
        self.dates: str | None = None
        """The order in doubtful dates. Empty: they are refused. None: they stay as written."""

    def learn(self, signals: Iterable[Features]) -> None:
        """Take note of signals that are being taught."""
        for features in signals:
            self._learn(features, "")

    def keep(self, names: Iterable[str]) -> None:
        """These names are in use, and so are never taken for another spelling."""
        for name in sorted(set(names) - self._spellings):
            self._spellings.add(name)
            self.names.setdefault(fold(name), name)

    def include(self, other: "Notation") -> None:
        """Take up what another process has learned."""
        self.names |= other.names
        self._spellings |= other._spellings
        for name, mark in other.marks.items():
            self.marks.setdefault(name, mark)
        for name, order in other.orders.items():
            self.orders[name] = self.orders.get(name) or order
        for name, units in other.units.items():
            self.units[name] = sorted({*units, *self.units.get(name, ())})

    def read(
        self, features: Features, compared: Collection[str] = (), prefix: str = ""
    ) -> Features:
        """The features under their taught names, and with no doubt left in numbers or dates.

        Those that thresholds are `compared` with must be in a unit that was taught.
        """
        if not isinstance(features, Mapping) or prefix.count(".") > MAX_NESTING:
            return features
        if not prefix and not self._spellings.issuperset(features):
            features = {self._name(name, features): cell for name, cell in features.items()}
        if not (self.units or self.orders or "," in self.marks.values()):
            return features
        changed: dict[str, Any] = {}
        for name, cell in features.items():
            if isinstance(cell, dict):
                changed[name] = self.read(cell, compared, f"{prefix}{name}.")
            elif isinstance(cell, str) and (amount := written(cell)):
                path = fold(f"{prefix}{name}")
                taught = self.units.get(path, [])
                foreign = taught and amount.unit not in taught and is_measure(amount.unit)
                if foreign and f"{prefix}{name}" in compared:
                    raise InputError(f"{path} was taught in {taught[0]}, but holds {cell!r}")
                if amount.doubtful and self.marks.get(path) == ",":
                    changed[name] = settled(amount, ",")
            elif isinstance(cell, str) and (path := _folded(f"{prefix}{name}")) in self.orders:
                changed[name] = self._date(path, cell)
        return {**features, **changed} if changed else features

    def dated(self, features: Features, name: str) -> Features:
        """With this feature's date respelt, however it was taught."""
        cell = features.get(name) if isinstance(features, Mapping) else None
        if isinstance(cell, str) and _day(cell):
            return {**features, name: self._date(_folded(name), cell)}
        return features

    def _date(self, path: str, cell: str) -> str:
        day, order = _day(cell), self.dates or self.orders.get(path)
        if day and day.doubtful and not order and "." not in cell[:3]:
            if self.dates is None:
                return cell
            raise InputError(f"in {path}, {DOUBTS['date'].format(cell)}")
        return in_iso(cell, order or "dmy") if day else cell

    def _name(self, name: Any, features: Features) -> Any:
        if name in self._spellings or not isinstance(name, str):
            return name
        known = self.names.get(_folded(name), name)
        return name if known in features else known

    def _learn(self, features: Features, prefix: str) -> None:
        if not isinstance(features, Mapping) or prefix.count(".") > MAX_NESTING:
            return
        for name, cell in features.items():
            if isinstance(name, str) and not prefix and len(self.names) < 10 * MAX_FEATURES:
                self._spellings.add(self.names.setdefault(_folded(name), name))
            if isinstance(cell, dict):
                self._learn(cell, f"{prefix}{name}.")
            elif isinstance(cell, str) and (amount := written(cell)):
                path = fold(f"{prefix}{name}")
                if amount.style:
                    self.marks[path] = amount.style
                units = self.units.get(path, [])
                if amount.unit not in units and is_measure(amount.unit) and len(units) < MAX_UNITS:
                    self.units[path] = sorted([*units, amount.unit])
            elif isinstance(cell, str) and (day := _day(cell)):
                path = _folded(f"{prefix}{name}")
                self.orders[path] = day.style or self.orders.get(path) or self.dates or ""


def settled(amount: Amount, mark: str) -> Any:
    """An amount as a number; with a unit, as a text that has only one reading."""
    value = amount.value(mark)
    if amount.unit in ("", "%"):
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    digits = in_digits(value)
    return f"{digits}{'0' if len(digits.partition('.')[2]) == 3 else ''} {amount.unit}"


@lru_cache(maxsize=1 << 12)
def _day(cell: str) -> Day | None:
    """The date, if it is not already written as in 2024-01-31."""
    return as_day(cell) if len(cell) < 60 and not _ISO.match(cell) else None


written = lru_cache(maxsize=1 << 12)(as_amount)
_folded = lru_cache(maxsize=1 << 12)(fold)
