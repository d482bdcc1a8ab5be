"""A database as a table's task: the rows of the target's table, which can ask about the others."""

from dataclasses import replace
from typing import Any

import numpy as np

from pysym.databases.database import read_labelled
from pysym.databases.facts import derive
from pysym.databases.model import DatabaseList, RootRows
from pysym.databases.schema import find_column, find_table
from pysym.databases.sources import opened
from pysym.databases.table_source import TableSource
from pysym.errors import InputError
from pysym.tables.model import DecisionList
from pysym.tables.row_knowledge import knowledge_in
from pysym.tables.task import LabelledRows, TableTask
from pysym.tabular.cells import fold
from pysym.tabular.reader import Reader
from pysym.tabular.sheet import Rows, Sheet


class DatabaseTask(TableTask):
    """No target is in the database that it has read, so any of its rows can be held out."""

    def _read(
        self, data: Any, background: str, reader: Reader
    ) -> tuple[DecisionList, LabelledRows]:
        question = self.question
        if question.sheet is not None:
            raise InputError("--sheet goes with one workbook, not with a database")
        with opened(data, question.encoding, reader.deadline) as source:
            root, target = source.place(question.target)
            source.sheet(root)  # all its columns, before any are asked for by name
            names, ignored = [target], list(question.ignore)
            if weight := question.sample_weight:
                if fold(weight).startswith(f"{fold(root)}."):
                    weight = weight[len(root) + 1 :]
                self.question = replace(question, sample_weight=weight)
                names.append(weight)
                ignored.append(f"{root}.{weight}")
            rows, sheet = _labelled(source, root, names)
            database = read_labelled(source, root, target, reader, ignored, question.links)
        derive(database, knowledge_in(background), reader.deadline)
        schema = database.schema
        if not schema.formats[root] and not schema.foreign:
            raise InputError(f"no other column, and no key, tells anything about {root}")
        self._inputs[:0] = source.files
        self._notes += database.notes
        if left := database.size(root) - len(rows):
            self._notes.append(f"Not learned from: the {left:,} rows of {root} with no {target}.")
        blank = DatabaseList([], schema.formats[root], target, background, schema=schema)
        return blank, LabelledRows(RootRows.of(database, rows), sheet)

    def _read_test(self, data: Any, model: DecisionList, reader: Reader) -> LabelledRows:
        assert isinstance(model, DatabaseList)
        with opened(data, self.question.encoding) as source:
            root, names = find_table(model.schema.root, source.tables), [model.target]
            weight = self.question.sample_weight
            if weight and fold(weight) in map(fold, source.columns(root)):
                names.append(weight)
            rows, sheet = _labelled(source, root, names)
            source.release(root)
            database = model.database(source, reader)
        reader.notes += database.notes
        return LabelledRows(RootRows.of(database, rows), sheet)


def _labelled(source: TableSource, root: str, names: list[str]) -> tuple[Rows, Sheet]:
    """The rows that have a value in the first of these columns; and all of those, for them."""
    titles = {name: find_column(name, root, source.columns(root)) for name in names}
    sheet = source.sheet(root, titles.values())
    columns = {name: sheet.columns[title] for name, title in titles.items()}
    if not len(rows := np.flatnonzero(columns[names[0]].filled())):
        raise InputError(f"no row of {root} has a {names[0]}")
    return rows, replace(sheet, columns=columns).take(rows)
