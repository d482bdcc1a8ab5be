"""`DatabaseList`: rules for the rows of one table, which may ask about the rows joined to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from pysym.core.theory import Theory
from pysym.databases.database import Database, read_database
from pysym.databases.facts import Needs, database_facts, derive, needs_of, row_names, solved
from pysym.databases.features import Feature
from pysym.databases.joins import evaluate
from pysym.databases.reading import BodyReader
from pysym.databases.schema import Schema
from pysym.databases.sources import opened
from pysym.databases.syntax import DatabaseSyntax
from pysym.databases.table_source import TableSource
from pysym.databases.writing import to_literals
from pysym.deadline import Deadline
from pysym.induce.background import parsed
from pysym.induce.targets import Rows, Target
from pysym.logic.terms import Struct
from pysym.solvers.asp_source import Source
from pysym.tables.model import DecisionList
from pysym.tables.row_knowledge import background_of, knowledge_in
from pysym.tabular.checks import Check
from pysym.tabular.columns import Column, Table
from pysym.tabular.fitting import LearnedList, Settings
from pysym.tabular.literals import ROW, to_term
from pysym.tabular.reader import Format, Reader


@dataclass(kw_only=True)
class RootRows(Table):
    """Some rows of a database's root. A feature becomes a column when a rule needs it."""

    database: Database
    rows: Rows

    @classmethod
    def of(cls, database: Database, rows: Rows | None = None) -> "RootRows":
        """These rows, or all."""
        root = database.schema.root
        rows = np.arange(database.size(root)) if rows is None else rows
        own = database.tables[root].take(rows)
        return cls(own.size, own.columns, own.derived, database=database, rows=rows)

    def take(self, rows: Rows) -> "RootRows":
        return self.of(self.database, self.rows[rows])


@dataclass(kw_only=True)
class DatabaseList(DecisionList):
    """The first rule whose conditions all hold decides a row. Its tables are `RootRows`."""

    kind = "database"

    schema: Schema
    features: dict[str, Feature] = field(default_factory=dict, repr=False, compare=False)

    @property
    def syntax(self) -> DatabaseSyntax:
        return self._syntax_with(self.background)

    def _syntax_with(self, background: str) -> DatabaseSyntax:
        knowledge = knowledge_in(background)
        needs_of((), self.schema, knowledge)  # it refuses what the database lacks
        own = self.classes, self.formats, self.target, knowledge, self.numeric
        return DatabaseSyntax(*own, schema=self.schema, features=self.features)

    def _derive(self, table: Table, deadline: Deadline) -> None:
        """The background was evaluated with the database, so only adopted rules need anything."""
        self._fill(table, self.checks())

    def keys(self, table: Table) -> list[str]:
        """They were left out as the database was read."""
        return []

    def _learn(self, table: Table, target: Target, settings: Settings) -> LearnedList:
        from pysym.databases.learning import learn_joined

        assert isinstance(table, RootRows)
        names = [] if self.numeric else list(map(to_term, self.classes))
        found, complete, notes = learn_joined(table.database, table.rows, target, settings, names)
        syntax, reader = self.syntax, BodyReader(self.schema, ROW, parsed(self._knowledge).mentions)
        # What runs is what is printed: each body is read back from its text.
        rules: list[Any] = [
            rule._replace(body=syntax.checks(reader.clauses(to_literals(rule.body))))
            for rule in found
        ]
        self._fill(table, [check for rule in rules for check in rule.body])
        return LearnedList(rules, complete, notes)

    def read(self, data: Any, reader: Reader | None = None) -> RootRows:
        """What the rules need of an SQLite file, a folder of tables, or a dict of data frames."""
        with opened(data) as source:
            return RootRows.of(self.database(source, reader or Reader()))

    def database(self, source: TableSource, reader: Reader) -> Database:
        """Just the tables and columns that the rules and their background read."""
        is_derived = any(
            c.kind == "derived" for own in self._needs("").checks.values() for c in own
        )
        knowledge = self._knowledge if is_derived or not self.is_first_match else ""
        needs = self._needs(knowledge)
        database = read_database(
            source, self.schema, reader, needs.columns(self.schema), needs.keys
        )
        if is_derived:
            derive(database, knowledge)
        return database

    def deciding(self, table: Table) -> Rows:
        """For each row, the position of the rule that decides it."""
        if self.is_first_match:
            self._fill(table, self.checks())
        return super().deciding(table)

    def facts(self, data: Any, reader: Reader | None = None) -> list[Struct]:
        """The facts on which the theory decides a database."""
        needs = self._needs(self._knowledge)
        with opened(data) as source:
            wanted = needs.columns(self.schema)
            database = read_database(source, self.schema, reader or Reader(), wanted, needs.keys)
        names = row_names(database)
        return list(database_facts(database, needs, names, self._predicates()))

    def _solved(self, table: Table, program: list[Source]) -> tuple[list[Struct], Sequence[int]]:
        assert isinstance(table, RootRows)
        needs, root = self._needs(self._knowledge), self.schema.root
        answer = solved(program, table.database, needs, self._predicates())
        own = [Struct(name, (at, *args[1:])) for where, at, (name, args) in answer if where == root]
        return own, table.rows.tolist()

    @property
    def theory(self) -> Theory:
        theory, schema = super().theory, self.schema
        tables = {
            table: {name: [*form[:3], list(form.blanks), *form[4:]] for name, form in own.items()}
            for table, own in schema.formats.items()
        }
        foreign = [[k.table, list(k.columns), k.parent, list(k.keys)] for k in schema.foreign]
        stored = {
            "root": schema.root,
            "key": list(schema.key),
            "foreign": foreign,
            "tables": tables,
        }
        return replace(theory, state={**theory.state, "schema": stored})

    @classmethod
    def _empty(
        cls, theory: Theory, classes: list[Any], formats: dict[str, Format], target: str
    ) -> Self:
        from pysym.databases.state import from_data

        schema = from_data(theory.state.get("schema"))
        return cls(classes, formats, target, theory.background, schema=schema)

    @property
    def _knowledge(self) -> str:
        return knowledge_in(background_of(self.background))

    def _needs(self, knowledge: str) -> Needs:
        return needs_of(self.syntax.clauses(self.checks()), self.schema, knowledge)

    def _predicates(self) -> frozenset[tuple[str, int]]:
        return parsed(self._text()).reads | parsed(self._knowledge).reads

    def _fill(self, table: Table, checks: Iterable[Check]) -> None:
        """Give the table each column that the checks read."""
        assert isinstance(table, RootRows)
        names = dict.fromkeys(
            c.column for c in checks if c.column and c.column not in table.columns
        )
        features = {name: self.features[name] for name in names if name in self.features}
        found = evaluate(table.database, list(features.values()), table.rows)
        for name, values in zip(features, found, strict=True):
            table.columns[name] = Column("number", values)
        for name in names.keys() - features.keys():
            table.columns[name] = table.database.column(self.schema.root, name).take(table.rows)
