"""Tables as typed columns: numbers, dates and texts, any of which may be missing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysym.deadline import NEVER, Deadline
from pysym.tabular.cells import terms

Kind: TypeAlias = Literal["number", "date", "text"]
Postings: TypeAlias = dict[tuple[str, str], list[int]]
_WORTH_SORTING = 30  # a sort costs about so many passes over the rows
_SLICE = 1000  # marking the rows of one text costs about as much as passing over so many


@dataclass
class Column:
    kind: Kind
    values: NDArray[Any]
    """Numbers, or days since 1970, with NaN if missing. For texts, positions in `texts`."""
    texts: Sequence[str] = ()
    """The distinct texts, folded. The empty one is the missing value."""
    spelt: "Column | None" = None
    """The same texts as they were written, with their letter case."""
    _postings: Postings | None = field(default=None, init=False, repr=False)

    def postings(self, deadline: Deadline = NEVER) -> Postings:
        """For each term, the positions in `texts` of those that hold it."""
        if self._postings is None:
            found: Postings = {}
            for position, text in enumerate(self.texts):
                if position % 1024 == 1023:
                    deadline.check()
                for term in terms(text):
                    found.setdefault(term, []).append(position)
            self._postings = found
        return self._postings

    def take(self, rows: NDArray[np.intp]) -> "Column":
        """Only these rows, in this order."""
        spelt = self.spelt and Column("text", self.spelt.values[rows], self.spelt.texts)
        if self.kind != "text" or len(rows) == len(self.values):
            return Column(self.kind, self.values[rows], self.texts, spelt)
        used, codes = np.unique(self.values[rows], return_inverse=True)
        return Column(self.kind, codes, [self.texts[position] for position in used.tolist()], spelt)

    def holds(self, kind: str, text: str) -> NDArray[np.bool_]:
        """The rows whose text is this `value`, is so `spelt`, holds this `word`, or so `starts`."""
        if kind == "spelt":
            return (self.spelt or self).holds("value", text)
        wanted = np.zeros(len(self.texts), np.bool_)
        wanted[self._holders(kind, text)] = True
        return np.take(wanted, self.values)

    def each_holds(self, terms: Sequence[tuple[str, str]]) -> Iterator[NDArray[np.bool_]]:
        """As `holds`, for each of some values and words. Sorting finds the rows of rare ones."""
        if len(terms) < _WORTH_SORTING:
            yield from (self.holds(*term) for term in terms)
            return
        order = np.argsort(self.values)
        starts = np.searchsorted(self.values[order], np.arange(len(self.texts) + 1)).tolist()
        for term in terms:
            if len(positions := self._holders(*term)) * _SLICE > len(order):
                yield self.holds(*term)
                continue
            flags = np.zeros(len(order), np.bool_)
            for position in positions:
                flags[order[starts[position] : starts[position + 1]]] = True
            yield flags

    def _holders(self, kind: str, text: str) -> list[int]:
        if kind != "value":
            return self.postings().get((kind, text), [])
        return [self._positions[text]] if text in self._positions else []

    def missing(self) -> NDArray[np.bool_]:
        """The rows whose cell has no value."""
        return self.holds("value", "") if self.kind == "text" else np.asarray(np.isnan(self.values))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {text: position for position, text in enumerate(self.texts)}


@dataclass
class Table:
    size: int
    columns: dict[str, Column]
    derived: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    """For each atom of the user's background, with `R` for the row, where it holds."""
    bits: dict[str, float] = field(default_factory=dict)
    """What some columns cost to name. The others are equally likely."""

    @property
    def cells(self) -> int:
        """How many it has."""
        return self.size * len(self.columns)

    def take(self, rows: NDArray[np.intp]) -> "Table":
        """Only these rows, in this order."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        derived = {atom: on[rows] for atom, on in self.derived.items()}
        return Table(len(rows), columns, derived, self.bits)
