"""From a table or a database to a theory."""

from typing import Any

from pysym.core.theory import Theory
from pysym.databases.detection import is_database
from pysym.deadline import NEVER, Deadline
from pysym.files import StrPath
from pysym.tables.question import RowQuestion
from pysym.tables.task import TableTask

GRACE_SECONDS = 1
"""How long reading may run past the timeout, so that a small table always gets its answer."""


def solve_database(
    data: Any,
    *knowledge: StrPath,
    target: str,
    test: Any = None,
    hold_out: bool = True,
    **options: Any,
) -> Theory:
    """Learn rules for the column `target`. In a database it is "TABLE.COLUMN".

    `data`, and `test`, are each an SQLite file, a folder of tables or a dict of data frames; or
    one table, as a file or a data frame. `knowledge` names ASP files. With no `test`, the list is
    scored on held-out rows, unless `hold_out` is false. The options are `RowQuestion`'s fields.
    """
    question = RowQuestion(target, knowledge, **options)
    settings = question.settings()
    return row_task(data, question, settings.deadline).theory(settings, test, hold_out)


def row_task(data: Any, question: RowQuestion, deadline: Deadline = NEVER) -> TableTask:
    """Read a table or a database, for a search that ends at the deadline."""
    if not is_database(data):
        return TableTask(data, question, deadline.extended(GRACE_SECONDS))
    from pysym.databases.task import DatabaseTask

    return DatabaseTask(data, question, deadline.extended(GRACE_SECONDS))
