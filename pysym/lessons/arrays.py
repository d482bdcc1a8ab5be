"""The facts of many episodes as arrays, on which an expression is evaluated for all at once.

A set is an array [member, episode] of small words, in which bit k says that the member is in the
set when choice k is the one under consideration. The last member is padding, and always zero.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, permutations
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysym.logic.terms import TUPLE, Struct, Term

Masks: TypeAlias = NDArray[Any]

MAX_CHOICES = 32
MAX_TAGS = 12
"""A list whose terms have more heads than this is one table, and not one for each head."""
MAX_ROWS = 2000
"""A table with more rows than this in one episode is left out of the search."""

# Each of these trades what the search can find for the number of expressions of each size.
# They were checked on the benchmark's lessons.
SMALL_NUMBERS = 6
"""Rules may name the numbers below this."""
MAX_CONSTANTS, RARE_CONSTANT, USUAL_CONSTANT = 24, 0.15, 0.8
"""And so many symbols: none in less than the first share of episodes, dearer below the second."""
RARE_TABLE = 12
"""A table is left out unless one episode in so many has it."""
FEW_VARIANTS = 8
"""A derived table with no more variants says nothing that a case split does not."""
MAX_JOINS, MAX_JOINED_COLUMNS = 5, 6
"""Joins on several columns at once, and the widest table that may have them."""
SHARED_SYMBOLS, SHARED_NUMBERS, REPEATED = 0.2, 0.6, 0.25
"""The share of values that such a join must match. Numbers meet by chance more often."""
POSITION_COST = 2
"""What the use of a row's position adds to the size of an expression."""


class TableName(NamedTuple):
    """The facts of one predicate; with a tag, only those whose first argument it is."""

    name: str
    arity: int
    tag: Term | None = None


class Saturated(NamedTuple):
    facts: Sequence[Struct]
    choices: Sequence[Term]
    answer: Term


class Role(NamedTuple):
    """How the search treats a predicate."""

    cost: int = 0
    tagged: bool = False
    """Its first argument names what it is about."""
    listed: bool = False
    """It comes from a list: its first argument is a head, and its last a position."""


@dataclass(eq=False)
class Sort:
    """Values that can meet: all numbers, or the symbols of columns that overlap."""

    numeric: bool
    slots: list[dict[Term, int]]
    """In each episode, the member that stands for each value. Numbers are in rising order."""
    everything: Masks
    constants: dict[Term, int]
    """The values that rules may name, with their costs."""
    numbers: NDArray[np.float64]


@dataclass(eq=False)
class ArrayTable:
    relation: TableName
    cost: int
    rows: Masks
    columns: list["ArrayColumn"] = field(default_factory=list)


@dataclass(eq=False)
class ArrayColumn:
    table: ArrayTable
    at: tuple[int, ...]
    """One argument, or several whose values are taken together."""
    sort: Sort
    mixed: bool
    """Whether the argument also has values of another sort."""
    cost: int
    values: NDArray[np.intp]
    """[row, episode]: where the row's value is in a flattened set of values."""
    holders: NDArray[np.intp]
    """[copy, member, episode]: where the rows with that value are in a flattened set of rows."""

    def having(self, values: Masks) -> Masks:
        """The rows whose value is in the set."""
        return values.take(self.values)

    def project(self, rows: Masks) -> Masks:
        """The values that these rows have."""
        held = rows.take(self.holders)
        found: Masks = held[0] if len(held) == 1 else np.bitwise_or.reduce(held)
        return found


_Rows: TypeAlias = list[list[tuple[Term, ...]]]
_Cells: TypeAlias = list[list[Term]]


class _ColumnKey(NamedTuple):
    relation: TableName
    at: tuple[int, ...]
    numeric: bool


class EpisodeArrays:
    """The training episodes, padded to a multiple of eight so that arrays can be read as words."""

    def __init__(self, cases: Sequence[Saturated], roles: Mapping[str, Role]) -> None:
        self.cases, self.width = cases, -(-len(cases) // 8) * 8
        self.most_choices = max(len(case.choices) for case in cases)
        self.dtype = np.min_scalar_type((1 << self.most_choices) - 1)
        self.choices = self.masks([(1 << len(case.choices)) - 1 for case in cases])
        self.truth = self.masks([1 << case.choices.index(case.answer) for case in cases])
        relations = dict(_relations(cases, roles))
        cells = dict(_columns(relations, roles))
        tallest = max(len(each) for _, rows in relations.values() for each in rows)
        sorts: dict[_ColumnKey, Sort] = {}
        for group in _overlapping(cells):
            sort = self._sort([cells[key] for key in group], group[0].numeric, tallest)
            sorts |= dict.fromkeys(group, sort)
        self.sorts = list(dict.fromkeys(sorts.values()))
        if not any(sort.numeric for sort in self.sorts):
            self.sorts.append(self._sort([], True, tallest))
        self.numbers = next(sort for sort in self.sorts if sort.numeric)
        self.tables = []
        for relation, (cost, rows) in relations.items():
            table = ArrayTable(relation, cost, self.first([len(each) for each in rows]))
            for key in (key for key in cells if key.relation == relation):
                mixed = key._replace(numeric=not key.numeric) in cells
                if mixed or _varies(cells[key]):
                    cost = POSITION_COST if _is_position(relation, key.at[0], roles) else 0
                    indices = self._indices(rows, key.at, sorts[key], len(table.rows))
                    table.columns.append(
                        ArrayColumn(table, key.at, sorts[key], mixed, cost, *indices)
                    )
            self.tables.append(table)
        self.homes: list[Sort | ArrayTable] = [*self.tables, *self.sorts]

    def masks(self, each: Sequence[int]) -> Masks:
        """One word for each episode, padded."""
        return np.array([*each, *[0] * (self.width - len(each))], self.dtype)

    def first(self, counts: Sequence[int]) -> Masks:
        """The set of the first so many members in each episode."""
        padded = np.array([*counts, *[0] * (self.width - len(counts))])
        return (np.arange(max(counts) + 1)[:, None] < padded) * self.choices

    def set_of(self, sort: Sort, members: Iterable[Mapping[Term, int]]) -> Masks:
        """The set that holds, in each episode, the given values for the given choices."""
        found = np.zeros_like(sort.everything)
        for episode, (slots, each) in enumerate(zip(sort.slots, members, strict=False)):
            for value, mask in each.items():
                if value in slots:
                    found[slots[value], episode] = mask
        return found

    def spread(self, masks: Masks) -> NDArray[np.uint8]:
        """The bits of each word, along a new last axis."""
        flags = np.unpackbits(masks[..., None].view(np.uint8), axis=-1, bitorder="little")
        return flags[..., : self.most_choices]

    def gather(self, flags: NDArray[np.bool_]) -> Masks:
        """The inverse of `spread`."""
        weights = (1 << np.arange(self.most_choices)).astype(self.dtype)
        found: Masks = flags.view(np.uint8) @ weights
        return found

    def _sort(self, columns: list[list[list[Term]]], numeric: bool, tallest: int) -> Sort:
        present = [
            dict.fromkeys(value for column in columns for value in column[episode])
            for episode in range(len(self.cases))
        ]
        constants: dict[Term, int] = {n: 2 if n > 2 else 1 for n in range(SMALL_NUMBERS)}
        if numeric:
            members = [
                sorted({*each, *constants, *range(tallest + 2)}, key=_number) for each in present
            ]
        else:
            counts = Counter(value for each in present for value in each)
            constants = {
                value: 2 if count < USUAL_CONSTANT * len(present) else 1
                for value, count in counts.most_common(MAX_CONSTANTS)
                if count >= max(RARE_CONSTANT * len(present), 3) and not isinstance(value, Struct)
            }
            members = [list(constants | each) for each in present]
        everything = self.first([len(each) for each in members])
        numbers = np.full(everything.shape, np.nan)
        if numeric:
            for episode, each in enumerate(members):
                numbers[: len(each), episode] = each
        slots = [{value: slot for slot, value in enumerate(each)} for each in members]
        return Sort(numeric, slots, everything, constants, numbers)

    def _indices(
        self, rows: _Rows, at: tuple[int, ...], sort: Sort, height: int
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        entries, copies = [], Counter[tuple[int, int]]()
        for episode, (slots, each) in enumerate(zip(sort.slots, rows, strict=True)):
            for number, row in enumerate(each):
                if (slot := slots.get(cell(row, at))) is not None:
                    entries.append((episode, number, slot, copies[episode, slot]))
                    copies[episode, slot] += 1
        episodes, numbers, members, copy = np.array(entries).T
        values = np.full((height, self.width), sort.everything.size - 1)
        values[numbers, episodes] = members * self.width + episodes
        holders = np.full((copy.max() + 1, *sort.everything.shape), values.size - 1)
        holders[copy, members, episodes] = numbers * self.width + episodes
        return values, holders


def _number(value: Term) -> int:
    assert isinstance(value, int)
    return value


def _relations(
    cases: Sequence[Saturated], roles: Mapping[str, Role]
) -> Iterator[tuple[TableName, tuple[int, _Rows]]]:
    """The tables worth searching, with their costs and their rows in each episode."""
    found: dict[TableName, _Rows] = defaultdict(lambda: [[] for _ in cases])
    for episode, case in enumerate(cases):
        for name, args in dict.fromkeys(case.facts):
            role = roles.get(name, Role())
            if args and (role.tagged or role.listed):
                found[TableName(name, len(args), args[0])][episode].append(args)
            if not role.tagged:
                found[TableName(name, len(args))][episode].append(args)
    tags = Counter(relation[:2] for relation in found if relation.tag is not None)
    for relation, rows in found.items():
        role, heads = roles.get(relation.name, Role()), tags[relation[:2]]
        cost = role.cost
        if role.listed and relation.tag is None:
            if heads == 1:
                continue
            if heads <= MAX_TAGS:
                cost += 1
        elif role.listed and heads > MAX_TAGS:
            continue
        variants = len({frozenset(each) for each in rows})
        enough = min(FEW_VARIANTS, len(cases) // 4) if role.cost else 1
        rare = sum(map(bool, rows)) < len(cases) / RARE_TABLE
        varied = variants > enough or (not role.cost and _recurs(rows, cases, relation))
        if relation.name == "choice" or (varied and not rare and max(map(len, rows)) <= MAX_ROWS):
            yield relation, (1 if relation.name == "choice" else cost, rows)


def _recurs(rows: _Rows, cases: Sequence[Saturated], relation: TableName) -> bool:
    """Whether a table that never changes is still a look-up table, and not mere wording."""
    values = {value for row in rows[0] for value in row[relation.tag is not None :]}
    return len(rows[0]) > 1 and (
        bool(values & set(cases[0].choices)) or relation.arity > 3 or relation.tag is None
    )


def _columns(
    relations: Mapping[TableName, tuple[int, _Rows]], roles: Mapping[str, Role]
) -> Iterator[tuple[_ColumnKey, _Cells]]:
    """The numbers and the symbols of each argument; then groups of arguments that join tables."""
    groups: dict[_ColumnKey, _Cells] = {}
    for relation, (cost, rows) in relations.items():
        varying = []
        for at in range(relation.tag is not None, relation.arity):
            values = [[row[at] for row in each] for each in rows]
            if _varies(values) and not _is_position(relation, at, roles):
                varying.append(at)
            for numeric in (False, True):
                found = [[v for v in each if isinstance(v, int) == numeric] for each in values]
                if any(found):
                    yield _ColumnKey(relation, (at,), numeric), found
        if not cost and len(varying) <= MAX_JOINED_COLUMNS and relation.name != "item":
            for group in (*permutations(varying, 2), *combinations(varying, 3)):
                groups[_ColumnKey(relation, group, False)] = [
                    [cell(r, group) for r in e] for e in rows
                ]
    yield from ((key, groups[key]) for key in _joining(groups))


def _joining(groups: Mapping[_ColumnKey, _Cells]) -> list[_ColumnKey]:
    """The groups of arguments whose values most often turn up together in a second place."""
    seen = {key: {(e, v) for e, each in enumerate(c) for v in each} for key, c in groups.items()}
    links = []
    for left, right in combinations(groups, 2):
        apart = left.relation != right.relation
        if left.at == tuple(sorted(left.at)) and (apart or set(left.at) == set(right.at)):
            shared = len(seen[left] & seen[right]) / min(len(seen[left]), len(seen[right]))
            sample = next(value for each in groups[left] for value in each)
            numbers = isinstance(sample, Struct) and all(isinstance(v, int) for v in sample.args)
            if shared >= (SHARED_NUMBERS if numbers else SHARED_SYMBOLS):
                links.append((-shared, (left, right)))
    for key, cells in groups.items():
        repeated = 1 - len(seen[key]) / sum(map(len, cells))
        if key.at == tuple(sorted(key.at)) and len(key.at) == 2 and repeated >= REPEATED:
            links.append((-repeated / 2, (key, key)))
    links.sort(key=lambda link: link[0])
    return list(dict.fromkeys(key for _, pair in links[:MAX_JOINS] for key in pair))


def cell(row: tuple[Term, ...], at: tuple[int, ...]) -> Term:
    """The row's value in a column: a tuple, if that is several arguments."""
    return row[at[0]] if len(at) == 1 else Struct(TUPLE, tuple([row[index] for index in at]))


def _varies(cells: _Cells) -> bool:
    return len({value for each in cells for value in each}) > 1


def _is_position(relation: TableName, at: int, roles: Mapping[str, Role]) -> bool:
    return roles.get(relation.name, Role()).listed and at == relation.arity - 1


def _overlapping(cells: Mapping[_ColumnKey, _Cells]) -> list[list[_ColumnKey]]:
    groups: list[tuple[list[_ColumnKey], set[Term]]] = []
    for key, found in cells.items():
        keys, values = [key], {0 if key.numeric else value for each in found for value in each}
        for group in [group for group in groups if group[1] & values]:
            groups.remove(group)
            keys, values = group[0] + keys, group[1] | values
        groups.append((keys, values))
    return [keys for keys, _ in groups]
