"""A database as ASP facts, and what a background derives from them. The target is in none."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pysym.databases.database import Database
from pysym.databases.features import Clause, FeatureBound, JoinedCheck, totals_of
from pysym.databases.matching import NO_ROW
from pysym.databases.schema import ForeignKey, Schema
from pysym.databases.writing import CHILD, DAY, PARENT, ROW_OF
from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError, did_you_mean
from pysym.induce.background import parsed
from pysym.logic.terms import Struct, Term, atom
from pysym.solvers.asp_source import Source
from pysym.tables.row_knowledge import PLACES, evaluate
from pysym.tabular.checks import Check
from pysym.tabular.columns import Table
from pysym.tabular.literals import ARITIES, ROW, places_of, side_facts, to_facts
from pysym.tabular.scales import unclipped

GIVEN = frozenset({*ARITIES.items(), CHILD, PARENT, DAY, ROW_OF})
"""The predicates that come from the database."""


class Needs(NamedTuple):
    """The part of a database that something reads."""

    checks: dict[str, list[Check]]
    """For each table, those that are made of its columns."""
    keys: set[ForeignKey]
    places: dict[tuple[str, str], set[int]]
    """For a table and a column, the K of each `scaled` fact that is summed."""

    def add(self, schema: Schema, table: str, check: Check) -> None:
        """Note a check, and the key from which its column is made up, if it is."""
        self.checks.setdefault(table, []).append(check)
        if key := (schema.degrees(table) | schema.references(table)).get(check.column):
            self.keys.add(key)

    def columns(self, schema: Schema) -> dict[str, list[str]]:
        """The cells that must be read."""
        return {
            table: [name for name in schema.formats[table] if any(c.column == name for c in checks)]
            for table, checks in self.checks.items()
        }


def needs_of(clauses: Iterable[Clause], schema: Schema, knowledge: str = "") -> Needs:
    """What these conditions read, and what the background does."""
    needs, joined = Needs({schema.root: []}, set(), {}), list[JoinedCheck]()
    for clause in clauses:
        if not isinstance(clause, FeatureBound):
            joined.append(JoinedCheck((), clause))
            continue
        for route, where, summand in totals_of(clause.feature):
            needs.keys.update(step.key for step in route)
            joined += where
            if summand:
                joined += summand.known(route)
                for name, _ in summand.weights:
                    place = schema.table_at(route + summand.above), name
                    needs.places.setdefault(place, set()).add(summand.places)
    for route, check, since in joined:
        needs.keys.update(step.key for step in route)
        needs.add(schema, schema.table_at(route), check)
        if since:
            needs.keys.update(step.key for step in since.route)
            needs.add(schema, schema.table_at(since.route), Check(since.column, "missing"))
    if knowledge:
        _add_background(needs, schema, knowledge)
    return needs


def _add_background(needs: Needs, schema: Schema, knowledge: str) -> None:
    background = parsed(knowledge)
    for head in (head for head in background.heads if head.signature in GIVEN):
        raise InputError(f"{head} comes from the database, and cannot be defined")
    testable = {table: schema.testable(table) for table in schema.formats}
    for goal in (goal for goal in background.goals if goal.signature in GIVEN):
        for table in schema.formats:
            needs.checks.setdefault(table, [])
        if goal.signature in (CHILD, PARENT):
            keys = [key for key in schema.foreign if _fits(goal.args[-2], key.name)]
            keys = [
                key for key in keys if goal.signature == PARENT or _fits(goal.args[1], key.table)
            ]
            needs.keys.update(keys)
            _refuse_unless(keys, goal, -2, [key.name for key in schema.foreign])
        elif goal.signature == ROW_OF:
            _refuse_unless([t for t in testable if _fits(goal.args[1], t)], goal, 1, testable)
        elif goal.name != "row":
            cells = [(t, c) for t in testable for c in testable[t] if _fits(goal.args[1], c)]
            _refuse_unless(cells, goal, 1, [name for each in testable.values() for name in each])
            for table, name in cells:
                needs.add(schema, table, Check(name, "missing"))
                if goal.name == "scaled":
                    wanted = [goal.args[2]] if isinstance(goal.args[2], int) else PLACES
                    needs.places.setdefault((table, name), set()).update(wanted)


def _fits(term: Term, name: str) -> bool:
    return not isinstance(term, str) or term == name


def _refuse_unless(found: Collection[object], goal: Struct, at: int, known: Iterable[str]) -> None:
    if not found and isinstance(name := goal.args[at], str):
        hint = did_you_mean(name, set(known) - {name}) or "; keys and the target are not given"
        raise InputError(f"the background reads {goal}, which the database lacks{hint}")


def row_names(database: Database) -> dict[str, list[Term]]:
    """Each row is named as in "shop#1". The blank one, which comes last, has 0.

    Prolog indexes such a constant, where it would scan for a pair.
    """
    return {
        name: [f"{name}#{number}" for number in (*range(1, table.size), 0)]
        for name, table in database.tables.items()
    }


def database_facts(
    database: Database,
    needs: Needs,
    names: Mapping[str, list[Term]],
    read: Collection[tuple[str, int]],
) -> Iterator[Struct]:
    """The facts that are needed, of the predicates that are `read`."""
    schema, wanted = database.schema, {name for name, _ in GIVEN.intersection(read)}
    yield from (atom("row", name) for name in names[schema.root][:NO_ROW])
    for table, checks in needs.checks.items():
        rows, keys = names[table], schema.references(table)
        if ROW_OF in read:
            yield from (atom("row", name, table) for name in rows[:NO_ROW])
        titles = dict.fromkeys(check.column for check in checks if check.kind != "derived")
        cells = Table(len(rows), {title: database.column(table, title) for title in titles})
        places = places_of(checks)
        for title in titles:
            places.setdefault(title, set()).update(needs.places.get((table, title), ()))
        for fact in to_facts(cells, rows, places, wanted):
            if fact.name != "row" and (fact.name == "missing" or fact.args[1] not in keys):
                yield fact
        yield from side_facts(cells, rows, checks)
        for title, column in cells.columns.items():
            if column.kind == "date" and DAY[0] in wanted:
                days = zip(rows, column.values.tolist(), strict=True)
                yield from (atom(DAY[0], row, title, int(day)) for row, day in days if day == day)
    for key in sorted(needs.keys):
        for row, at in zip(names[key.table], database.parents[key].tolist(), strict=True):
            if PARENT[0] in wanted:
                yield atom(PARENT[0], row, key.name, names[key.parent][at])
            if CHILD[0] in wanted and at != NO_ROW:
                yield atom(CHILD[0], names[key.parent][at], key.table, key.name, row)


def solved(
    program: list[Source],
    database: Database,
    needs: Needs,
    read: Collection[tuple[str, int]],
    deadline: Deadline = NEVER,
    knowledge: str = "",
) -> Iterator[tuple[str, int, Struct]]:
    """The derived atoms whose first argument alone is a row, after its table and its position."""
    cells = sum(database.size(t) * len({c.column for c in cs}) for t, cs in needs.checks.items())
    cells += sum(database.size(key.table) for key in needs.keys)
    names = row_names(database)
    rows = {name: (table, at) for table in names for at, name in enumerate(names[table])}
    facts = unclipped(database_facts(database, needs, names, read), knowledge)
    for each in evaluate(program, cells, facts, deadline):
        is_of_one = each.args and each.args[0] in rows and rows.keys().isdisjoint(each.args[1:])
        if is_of_one and each.signature not in GIVEN:
            yield *rows[each.args[0]], each


def derive(database: Database, knowledge: str, deadline: Deadline = NEVER) -> None:
    """Evaluate the user's knowledge. Each atom about a row becomes a column of its table."""
    if not knowledge:
        return
    needs = needs_of((), database.schema, knowledge)
    program, read = [Source("background", knowledge)], parsed(knowledge).reads
    for name, at, derived in solved(program, database, needs, read, deadline, knowledge):
        table, text = database.tables[name], str(atom(derived.name, ROW, *derived.args[1:]))
        if text not in table.derived:
            table.derived[text] = np.zeros(table.size, np.bool_)
        table.derived[text][at] = True
