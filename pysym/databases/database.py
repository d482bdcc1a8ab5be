"""A database in memory: typed columns, and for each foreign key the row that it refers to."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.databases.keys import Keys
from pysym.databases.matching import NO_ROW, KeyColumn, referred
from pysym.databases.schema import ForeignKey, Schema, connected, find_column, find_table
from pysym.databases.table_source import TableSource
from pysym.errors import InputError
from pysym.relational.aggregates import aggregate
from pysym.tabular.cells import fold
from pysym.tabular.columns import Column, Table
from pysym.tabular.identifiers import names_rows
from pysym.tabular.reader import Reader
from pysym.tabular.sheet import Cells, Rows, naming


class Children(NamedTuple):
    """The children of parent `p` are `rows[starts[p] : starts[p + 1]]`."""

    rows: Rows
    starts: Rows


@dataclass
class Database:
    """Each table ends with one more row than it has, which is blank: `NO_ROW` is its position."""

    schema: Schema
    tables: dict[str, Table]
    parents: dict[ForeignKey, Rows]
    """For each row, the blank one included."""
    keys: list[KeyColumn]
    """Those of the root."""
    notes: list[str] = field(default_factory=list)
    _children: dict[ForeignKey, Children] = field(default_factory=dict)

    def size(self, table: str) -> int:
        """How many rows it has."""
        return self.tables[table].size - 1

    def children(self, key: ForeignKey) -> Children:
        """The rows that refer to each parent. None refers to the blank one."""
        if key not in self._children:
            parents = self.parents[key]
            rows = np.argsort(parents, kind="stable")[np.count_nonzero(parents == NO_ROW) :]
            counts = np.bincount(parents[rows], minlength=self.tables[key.parent].size)
            self._children[key] = Children(rows, np.concatenate([[0], np.cumsum(counts)]))
        return self._children[key]

    def column(self, table: str, name: str) -> Column:
        """Any column that the schema calls testable."""
        columns = self.tables[table].columns
        if name not in columns:
            if key := self.schema.references(table).get(name):
                values = np.where(self.parents[key] == NO_ROW, np.nan, 0)
            else:
                parents = self.parents[self.schema.degrees(table)[name]]
                values = aggregate("count", parents[parents != NO_ROW], self.tables[table].size)
                values[NO_ROW] = np.nan
            columns[name] = Column("number", values)
        return columns[name]

    def row_keys(self) -> Sequence[Any]:
        """What the root's rows are called: their keys, or else their numbers from 1."""
        if not self.keys:
            return range(1, self.size(self.schema.root) + 1)
        first, *others = (column.written() for column in self.keys)
        if not others:
            return first
        return [",".join(map(str, parts)) for parts in zip(first, *others, strict=True)]


def read_labelled(
    source: TableSource,
    root: str,
    target: str,
    reader: Reader,
    ignored: Iterable[str] = (),
    links: Iterable[str] = (),
) -> Database:
    """The tables that keys join to the root. `links` are CHILD.COLUMN=PARENT.COLUMN.

    The target is left out, as is any key of which it is part, so that no join can reach it.
    """
    hidden = {(root, target), *_ignored(source, ignored, root)}
    keys = Keys(source, root, hidden, [_link(source, text) for text in links], reader.deadline)
    notes, parents = list[str](), dict[ForeignKey, Rows]()
    near = connected(root, keys.foreign)
    for key in (key for key in keys.foreign if key.table in near):
        own = [keys.column(key.table, name) for name in key.columns]
        rows = referred([keys.column(key.parent, name) for name in key.keys], own)
        if rows is None:
            notes.append(f"{key} is not followed: rows of {key.parent} share a key.")
        else:
            parents[key] = np.append(rows, NO_ROW)
    names = connected(root, parents)
    parents = {key: rows for key, rows in parents.items() if key.table in names}
    schema = Schema(root, keys.primary(root), list(parents))
    own = [keys.column(root, name) for name in schema.key]
    if own and (referred(own, own) is None or not all(each.present.all() for each in own)):
        schema.key, own = (), []
    tables = {}
    for name in names:
        sheet, unused = source.sheet(name), keys.of(name) | {c for t, c in hidden if t == name}
        columns = {c: cells for c, cells in sheet.columns.items() if c not in unused}
        with naming(name):
            columns = {c: cells for c, cells in columns.items() if not _is_binary(cells)}
            table, schema.formats[name] = reader.learn(replace(sheet, columns=columns))
        for serial in [c for c, column in table.columns.items() if names_rows(c, column)]:
            del table.columns[serial], schema.formats[name][serial]
        tables[name] = _with_blank(table)
        notes += [f"{name}: {note}" for note in (*sheet.notes, *reader.notes)]
        reader.notes.clear()
        source.release(name)
    notes[:0] = _remarks(keys, schema)
    return Database(schema, tables, parents, own, notes)


def read_database(
    source: TableSource,
    schema: Schema,
    reader: Reader,
    wanted: Mapping[str, Iterable[str]],
    foreign: Iterable[ForeignKey],
) -> Database:
    """Another copy of a model's database: just the `wanted` columns, and these keys."""
    foreign = list(foreign)
    needed = {table: list(names) for table, names in wanted.items()}
    needed.setdefault(schema.root, []).extend(schema.key)
    for key in foreign:
        needed.setdefault(key.table, []).extend(key.columns)
        needed.setdefault(key.parent, []).extend(key.keys)
    keys, tables, notes = dict[tuple[str, str], KeyColumn](), {}, []
    for name, names in needed.items():
        there = find_table(name, source.tables)
        titles = {each: find_column(each, there, source.columns(there)) for each in names}
        sheet = source.sheet(there, titles.values())
        cells = {each: sheet.columns[title] for each, title in titles.items()}
        formats = {each: schema.formats[name][each] for each in wanted.get(name, ())}
        keys |= {(name, each): KeyColumn(cells[each]) for each in cells.keys() - formats.keys()}
        with naming(there):
            typed = reader.read(replace(sheet, columns={c: cells[c] for c in formats}), formats)
        tables[name] = _with_blank(typed)
        notes += [f"{there}: {note}" for note in reader.notes]
        reader.notes.clear()
        source.release(there)
    parents = {}
    for key in foreign:
        own = [keys[key.table, name] for name in key.columns]
        if (rows := referred([keys[key.parent, name] for name in key.keys], own)) is None:
            raise InputError(f"rows of {key.parent} share a {','.join(key.keys)}, which is its key")
        parents[key] = np.append(rows, NO_ROW)
    return Database(schema, tables, parents, [keys[schema.root, c] for c in schema.key], notes)


def _ignored(source: TableSource, names: Iterable[str], root: str) -> set[tuple[str, str]]:
    hidden = set()
    for name in names:
        if fold(name) not in map(fold, source.tables):
            hidden.add(source.place(name))
        elif (table := find_table(name, source.tables)) == root:
            raise InputError(f"{root} has the target, and cannot be ignored")
        else:
            source.tables.remove(table)
            hidden |= {(k.table, c) for k in source.foreign if k.parent == table for c in k.columns}
            source.foreign[:] = [k for k in source.foreign if table not in (k.table, k.parent)]
    return hidden


def _link(source: TableSource, text: str) -> ForeignKey:
    child, equals, parent = text.partition("=")
    if not equals:
        raise InputError(f"{text!r} is not CHILD.COLUMN=PARENT.COLUMN")
    key = ForeignKey(*_columns(source, child), *_columns(source, parent))
    if len(key.columns) != len(key.keys):
        raise InputError(f"{text!r} must name as many columns on each side")
    return key


def _columns(source: TableSource, text: str) -> tuple[str, tuple[str, ...]]:
    """TABLE.COLUMN, whose name may hold a comma, or else TABLE.FIRST,SECOND."""
    with suppress(InputError):
        table, column = source.place(text)
        return table, (column,)
    first, *others = text.split(",")
    table, column = source.place(first)
    return table, (column, *(find_column(name, table, source.columns(table)) for name in others))


def _remarks(keys: Keys, schema: Schema) -> list[str]:
    notes, source = [], keys.source
    guessed = [name for name in schema.formats if name not in source.primary]
    if primary := [f"{name}.{key}" for name in guessed for key in keys.primary(name)]:
        notes.append(f"Inferred keys: {', '.join(primary)}.")
    notes += [f"Inferred foreign key: {key}." for key in schema.foreign if key in keys.inferred]
    if apart := [name for name in source.tables if name not in schema.formats]:
        notes.append(f"No key joins these tables to {schema.root}: {', '.join(apart)}.")
    return notes


def _is_binary(cells: Cells) -> bool:
    return (
        cells.dtype.name == "object"
        and not cells.numbers()
        and (bytes in map(type, cells.distinct[0]))
    )


def _with_blank(table: Table) -> Table:
    return Table(table.size + 1, {name: _blanked(each) for name, each in table.columns.items()})


def _blanked(column: Column) -> Column:
    if column.kind != "text":
        return Column(column.kind, np.append(column.values, np.nan))
    texts = column.texts if "" in column.texts else [*column.texts, ""]
    codes: NDArray[np.int32] = np.append(column.values, texts.index("")).astype(np.int32)
    return Column("text", codes, texts, column.spelt and _blanked(column.spelt))
