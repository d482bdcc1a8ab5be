"""A table's model on new rows."""

import warnings
from collections.abc import Iterator
from typing import Any

from pysym.core.predictions import Predictions
from pysym.core.theory import Theory
from pysym.evaluation.sheets import sheets
from pysym.tables.model import DecisionList
from pysym.tabular.cells import find
from pysym.tabular.reader import Reader
from pysym.tabular.sheet import Sheet, naming


def predictions(
    theory: Theory,
    data: Any,
    key: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
) -> Iterator[Predictions]:
    """The rows are numbered from 1, unless `key` names the column that tells them apart."""
    model, done = DecisionList.from_theory(theory), 0
    used = [check.column for check in model.checks()]
    known = [name for name in (*used, *model.formats) if name in model.formats]
    with naming(data):
        for rows in sheets(data, [key, *known] if key else known, sheet, encoding):
            reader = Reader(decimal, dates, forgiving=True)
            keys = _keys(rows, key) if key else range(done + 1, done + rows.size + 1)
            said = model.verdicts()[model.deciding(model.read(rows, reader))]
            yield Predictions(key or "row", keys, *said.T.tolist())
            for note in reader.notes:
                warnings.warn(note, stacklevel=2)
            done += rows.size


def _keys(rows: Sheet, key: str) -> list[Any]:
    distinct, codes = rows.columns[find(key, rows.columns)].distinct
    return [distinct[code] for code in codes.tolist()]
