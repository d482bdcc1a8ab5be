"""A database's model on another copy of it."""

import warnings
from collections.abc import Iterator
from typing import Any

from pysym.core.predictions import Predictions
from pysym.core.theory import Theory
from pysym.databases.model import DatabaseList, RootRows
from pysym.databases.sources import opened
from pysym.progress import waiting
from pysym.tabular.reader import Reader

BATCH_ROWS = 1 << 16
"""How many predictions are given at once."""


def predictions(
    theory: Theory,
    data: Any,
    encoding: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
) -> Iterator[Predictions]:
    """One for every row of the target's table. Only what the rules need of the others is read."""
    model = DatabaseList.from_theory(theory)
    with opened(data, encoding) as source:
        table = RootRows.of(model.database(source, Reader(decimal, dates, forgiving=True)))
    for note in table.database.notes:
        warnings.warn(note, stacklevel=2)
    with waiting("joining"):
        positions, keys = model.deciding(table), table.database.row_keys()
    said = model.verdicts()
    for first in range(0, max(table.size, 1), BATCH_ROWS):
        some = slice(first, first + BATCH_ROWS)
        columns = said[positions[some]].T.tolist()
        yield Predictions(",".join(model.schema.key) or "row", keys[some], *columns)
