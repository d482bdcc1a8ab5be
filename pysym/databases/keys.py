"""A database's keys: those that it declares, and those that its names and values show.

A column refers to a table if its values are that table's keys, and either its name says so or
chance cannot account for the values.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from pysym.databases.matching import NO_ROW, KeyColumn, referred
from pysym.databases.schema import ForeignKey, connected
from pysym.databases.table_source import TableSource
from pysym.deadline import NEVER, Deadline
from pysym.tabular.dates import as_day
from pysym.tabular.identifiers import ID_WORDS, KEY_WORDS, is_dense, words_of
from pysym.tabular.sheet import Rows

NAMED_SHARE, UNNAMED_SHARE = 0.5, 0.95
"""The share of a column's values that must be keys of a table, if its name says so and if not."""
SPREAD = 0.7
"""Whole numbers that span this share of a table's keys are not just small, as quantities are."""
CHANCE_BITS = 30
"""How unlikely it must be that whole numbers all hit a table's keys, for that alone to count."""
MAX_PARTS = 3
"""The most columns in a key that is inferred."""
_SAMPLE = 2000  # rows of a column that say which table it refers to
_BY_VALUES, _BY_SUFFIX, _ABBREVIATED, _ALIKE, _NAMED = range(5)
_FITS, _SPANS, _SURE = range(3)


class _KeyGuess(NamedTuple):
    """The better guess is the greater."""

    naming: int
    evidence: int
    is_primary: bool
    """Whether it refers to the parent's own key, and not to one that is named for another table."""
    share: float
    smallness: int
    key: ForeignKey


class Keys:
    """`primary` and `foreign` keys of the tables around `root`. No `hidden` column is one."""

    def __init__(
        self,
        source: TableSource,
        root: str,
        hidden: set[tuple[str, str]],
        given: Sequence[ForeignKey] = (),
        deadline: Deadline = NEVER,
    ) -> None:
        self.source, self.root, self.hidden = source, root, hidden
        self._deadline = deadline
        self._names = {
            table: [name for name in source.columns(table) if (table, name) not in hidden]
            for table in source.tables
        }
        self._by_stem: dict[str, set[str]] = {}
        for table in source.tables:
            self._by_stem.setdefault(_stem(table), set()).add(table)
        self._columns: dict[tuple[str, str], KeyColumn] = {}
        self._primary: dict[str, tuple[str, ...]] = {}
        declared = {(key.table, key.name): key for key in [*source.foreign[::-1], *given]}
        self.foreign = sorted(key for key in declared.values() if self._is_open(key))
        self.inferred: list[ForeignKey] = []
        self._infer()
        if not source.foreign:
            self._infer_composite()
        self.foreign.sort()

    def column(self, table: str, name: str) -> KeyColumn:
        """A column's cells as keys."""
        if (table, name) not in self._columns:
            self._columns[table, name] = KeyColumn(self.source.sheet(table).columns[name])
        return self._columns[table, name]

    def primary(self, table: str) -> tuple[str, ...]:
        """The columns that tell a table's rows apart; none if it shows none."""
        if table not in self._primary:
            declared = self.source.primary.get(table) or self._guess_primary(table)
            self._primary[table] = tuple(c for c in declared if (table, c) not in self.hidden)
        return self._primary[table]

    def of(self, table: str) -> set[str]:
        """The columns that name rows, here or in a table that is not at hand."""
        names = {name for name in self.source.columns(table) if _is_id(name, self.source.tables)}
        for key in [*self.source.foreign, *self.foreign]:
            if key.table == table:
                names.update(key.columns)
            if key.parent == table:
                names.update(key.keys)
        return names.union(self.primary(table))

    def _is_open(self, key: ForeignKey) -> bool:
        ends = [*((key.table, c) for c in key.columns), *((key.parent, c) for c in key.keys)]
        return self.hidden.isdisjoint(ends)

    def _guess_primary(self, table: str) -> tuple[str, ...]:
        names = self._names[table]
        own = [name for name in names if _is_own(name, table)]
        for name in [*own, *names[:1]]:
            column = self.column(table, name)
            is_key = name in own or _is_id(name, self.source.tables) or _is_serial(column)
            if is_key and (name in own or column.present.all()) and column.is_unique:
                return (name,)
        return ()

    def _infer(self) -> None:
        taken = {(key.table, name) for key in self.source.foreign for name in key.columns}
        taken |= {(key.table, name) for key in self.foreign for name in key.columns}
        guesses = []
        for table in self.source.tables:
            for name in self._deadline.watch(self._names[table]):
                if (table, name) not in taken and (found := list(self._guesses(table, name))):
                    guesses.append(max(found))
        needed = set[tuple[str, str]]()
        for _, evidence, *_, key in sorted(guesses, key=lambda g: (g.evidence, g), reverse=True):
            if ForeignKey(key.parent, key.keys, key.table, key.columns) in self.foreign:
                continue
            # A guess that is not sure stands only where it joins a table to the rest.
            near = connected(key.parent, self.foreign)
            if evidence < _SURE:
                if key.table not in near and (evidence == _SPANS or self.root in near):
                    needed.add((key.table, key.parent))
                elif evidence < _SPANS or (key.table, key.parent) not in needed:
                    continue
            self.foreign.append(key)
            self.inferred.append(key)

    def _infer_composite(self) -> None:
        """Join tables that are still apart by the first columns of one, if the other has them."""
        titles = {t: {words_of(name): name for name in names} for t, names in self._names.items()}
        for parent in self._deadline.watch(t for t in titles if not self.primary(t)):
            keys, near = self._names[parent][:MAX_PARTS], set(connected(parent, self.foreign))
            for table in (table for table in titles if table not in near):
                columns = list(takewhile(bool, (titles[table].get(words_of(k), "") for k in keys)))
                for count in range(2, len(columns) + 1):
                    key = ForeignKey(table, tuple(columns[:count]), parent, tuple(keys[:count]))
                    if self._mostly_refers(key):
                        self.foreign.append(key)
                        self.inferred.append(key)
                        break

    def _mostly_refers(self, key: ForeignKey) -> bool:
        own = [self.column(key.table, name) for name in key.columns]
        rows = referred([self.column(key.parent, name) for name in key.keys], own)
        return rows is not None and bool(np.sum(rows != NO_ROW) > NAMED_SHARE * len(rows))

    def _guesses(self, table: str, name: str) -> Iterator[_KeyGuess]:
        sample, words = None, words_of(name)
        is_marked = _is_id(name, ()) or not KEY_WORDS.isdisjoint(words[-1:])
        tails = {_stem("_".join(words[start:])) for start in range(len(words))} - {""}
        is_settled = bool(self.source.foreign)  # who declares some keys declares nearly all
        for parent in sorted(self.source.tables, key=lambda table: _stem(table) not in tails):
            naming = _NAMED if _stem(parent) in tails else _naming(name, parent, is_marked)
            if is_settled and naming < _NAMED:
                return
            for key, says in self._targets(table, name, parent, naming):
                if sample is None:
                    cells = self.source.sheet(table).columns[name]
                    rows = np.linspace(0, len(cells) - 1, min(len(cells), _SAMPLE), dtype=np.intp)
                    sample = KeyColumn(cells.take(rows))
                guess = self._weighed(ForeignKey(table, (name,), parent, (key,)), says, sample)
                if guess:
                    is_settled |= naming == _NAMED
                    yield guess

    def _targets(
        self, table: str, name: str, parent: str, naming: int
    ) -> Iterator[tuple[str, int]]:
        """The parent's columns that this one might refer to, and how much its name says."""
        words, stem, primary = words_of(name), _stem(name), self.primary(parent)
        for key in self._names[parent]:
            is_alike = bool(stem) and words_of(key) == words and parent != table
            if is_alike and (naming > _BY_VALUES or primary == (key,)):
                yield key, max(naming, _ALIKE)
            elif (table, name) != (parent, key) and (
                primary == (key,) or (naming == _NAMED and _is_own(key, parent))
            ):
                yield key, naming

    def _weighed(self, key: ForeignKey, naming: int, sample: KeyColumn) -> _KeyGuess | None:
        keys = self.column(key.parent, key.keys[0])
        is_number = sample.numbers is not None
        if not sample.present.any() or not _is_whole(sample):
            return None
        is_own = self.primary(key.table) == key.columns
        if is_own and _stem(key.columns[0]) == _stem(key.table):
            return None
        if naming < _ABBREVIATED and is_own and is_number:
            return None  # the serial numbers of two tables have nothing to do with each other
        if naming < _ABBREVIATED and _cannot_tell(sample, keys):
            return None
        rows = keys.rows_of(sample)[sample.present]
        share = float(np.mean(rows != NO_ROW))
        # Where both names say so, the parent may be an extract, or spoilt by repeated keys.
        is_plain = naming == _NAMED and _is_own(key.keys[0], key.parent)
        is_plain = is_plain and _is_id(key.columns[0], [key.parent]) and share > 0
        least = NAMED_SHARE if naming >= _ABBREVIATED else UNNAMED_SHARE
        if not is_plain and (share < least or not keys.is_unique):
            return None
        evidence, name = _SURE, key.columns[0]
        is_marked = _is_id(name, [key.parent]) or not KEY_WORDS.isdisjoint(words_of(name)[-1:])
        # Small numbers are keys of any table, and a column named `orders` may well count them.
        if is_number and not (naming >= _ABBREVIATED and is_marked):
            spread, bits = _fit(keys, rows[rows != NO_ROW])
            if bits < CHANCE_BITS and not (spread >= SPREAD and naming > _BY_VALUES):
                evidence = _SPANS if spread >= SPREAD else _FITS
            if evidence == _FITS and naming < _ABBREVIATED:
                return None
        namesakes = self._by_stem.get(_stem(key.keys[0]), set())
        is_primary = self.primary(key.parent) == key.keys and namesakes <= {key.parent}
        return _KeyGuess(naming, evidence, is_primary, round(share, 2), -len(keys.cells), key)


def _naming(name: str, parent: str, is_marked: bool) -> int:
    """How much a column's name says, if it does not end in the parent's."""
    if not is_marked:
        return _BY_VALUES
    stem, whose = _stem(name), _stem(parent)
    is_short = len(stem) > 2 and (whose.startswith(stem) or whose.endswith(stem))
    return _ABBREVIATED if is_short else _BY_SUFFIX


def _fit(keys: KeyColumn, rows: Rows) -> tuple[float, float]:
    """The share of the keys that these rows span, and the bits of hitting so many by chance."""
    if (numbers := keys.numbers) is None:  # a stray text is among them
        numbers = np.array([k if type(k) is int else np.nan for k in keys.keys[0]], float)
        numbers = numbers[keys.keys[1]]
    hit = np.unique(numbers[rows])
    inside = int(((numbers >= hit[0]) & (numbers <= hit[-1])).sum())
    return inside / len(numbers), len(hit) * float(np.log2((hit[-1] - hit[0] + 1) / inside))


def _is_whole(column: KeyColumn) -> bool:
    return column.numbers is None or column.wholes == 1 or not column.present.any()


def _cannot_tell(sample: KeyColumn, keys: KeyColumn) -> bool:
    """Whether the values alone could be no sign of these keys, which spares matching them."""
    if keys.numbers is not None and sample.wholes < UNNAMED_SHARE:
        return True
    return sample.span < min(CHANCE_BITS, SPREAD * len(keys.cells))


def _is_serial(column: KeyColumn) -> bool:
    """Whether a first column looks like a name for each row, and not like a fact about it."""
    if (numbers := column.numbers) is None:
        cells = column.cells.distinct[0][:_SAMPLE]
        return not any(" " in str(cell) or "." in str(cell) or as_day(cell) for cell in cells)
    return _is_whole(column) and is_dense(numbers)


def _is_own(name: str, table: str) -> bool:
    """Whether a column is named as its table's key is: id, say, or store_no in stores."""
    is_marked = _is_id(name, [table]) or not KEY_WORDS.isdisjoint(words_of(name)[-1:])
    return is_marked and _stem(name) in ("", _stem(table))


def _is_id(name: str, tables: Iterable[str]) -> bool:
    """As in id, store_id, storeId and id_store; and storeid or store_key, if there are stores."""
    words = words_of(name)
    if not words or words[-1] in ID_WORDS or words[0] == "id":
        return bool(words)
    ends_so = words[-1].endswith(("id", "key")) and _stem(name) != _stem(name, frozenset())
    return ends_so and _stem(name) in map(_stem, tables)


@lru_cache(maxsize=1 << 14)
def _stem(name: str, marks: frozenset[str] = KEY_WORDS) -> str:
    """What a name says but for its number, and the words that mark a key."""
    stem = "".join(word for word in words_of(name) if word not in marks)
    if marks:
        stem = re.sub(r"(?<=...)(id|key)$", "", stem)
    return re.sub(r"(?<=..)(ies|es|s|e|y)$", "", re.sub(r"(?<=s)es$", "", stem)).rstrip("s")
