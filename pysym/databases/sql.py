"""The model of a table or of a database, as one SQLite query with the same predictions."""

from pathlib import PurePath
from typing import Any

from pysym.core.theory import Theory
from pysym.databases.features import Clause
from pysym.databases.model import DatabaseList
from pysym.databases.schema import Schema
from pysym.databases.sql_cells import comment, identifier
from pysym.databases.sql_query import SqlQuery, SqlRule
from pysym.errors import InputError
from pysym.tables.model import DecisionList
from pysym.tables.row_knowledge import background_of, knowledge_in

DEFAULT_TABLE = "data"
"""What the query reads if the model's table came from no file."""


def to_sql(model: Any, table: str | None = None) -> str:
    """The query for a theory or a learner; or an InputError that says why there can be none.

    `table` is what the query calls a single table.
    """
    theory: Theory = getattr(model, "theory", model)
    bodies: list[list[Clause]]
    if theory.learner not in (DatabaseList.kind, DecisionList.kind):
        raise InputError(f"a {theory.learner} model has no SQL: only tables and databases do")
    if theory.learner == DatabaseList.kind:
        joined = DatabaseList.from_theory(theory)
        learned: DecisionList = joined
        schema, bodies = joined.schema, [joined.syntax.clauses(rule.body) for rule in joined.rules]
    else:
        learned = DecisionList.from_theory(theory)
        table = (
            table or PurePath(next(iter(theory.provenance.get("inputs", ())), DEFAULT_TABLE)).stem
        )
        schema, bodies = (
            Schema(table, (), [], {table: learned.formats}),
            [[*r.body] for r in learned.rules],
        )
    background = background_of(learned.background)
    if not learned.is_first_match:
        raise InputError("the background has its own way to choose among the rules")
    parts = zip(bodies, learned.verdicts(), learned.theory.rules, strict=True)
    rules = [SqlRule(n, body, said, chance, own.gloss) for body, (said, chance, n), own in parts]
    title = (
        f"Saved by pysym: the {learned.target} of each row of {identifier(schema.root)}, in SQLite."
    )
    query = SqlQuery(schema, learned.titles, knowledge_in(background))
    return "\n".join([*comment(title), query.text(rules)])
