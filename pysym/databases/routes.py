"""The joins that are worth trying, and the columns that each brings, as the bias allows."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pysym.databases.database import Database
from pysym.databases.features import JoinedCheck, Origin
from pysym.databases.joins import Members, fan_out
from pysym.databases.matching import NO_ROW
from pysym.databases.schema import Route, Schema
from pysym.errors import InputError
from pysym.induce.bias import ConditionBias, read_bias
from pysym.logic.terms import atom
from pysym.tabular.checks import Check
from pysym.tabular.columns import Table
from pysym.tabular.sheet import Rows

KINDS = ("parent", "days", "count", "share", "sum", "mean", "score")
MAX_ROUTES = 40
"""The shortest so many routes are tried, and as many parents of any one row."""
GROWTH, SMALL_JOIN = 3, 50_000
"""A join is tried if it has at most so many times the rows of the database, or so many in all."""
CROWD, CROWDED_GROWTH = 150, 20
"""One that goes up to a crowded parent and down again has far more. The shortest of those are tried
while they give a row at most so many members together. Unless they begin upwards, which lets rows
share the work, each may have at most so many times the rows of the database."""
OWN_DATES = 3
"""From how many of the root's dates, and of a joined row's, the days to other dates are counted."""


class JoinBias(NamedTuple):
    """What `databases_bias.lp` shows."""

    prices: ConditionBias
    max_steps: int
    max_checks: int

    @classmethod
    def read(cls) -> "JoinBias":
        prices = read_bias("databases_bias").refuse_unknown(KINDS)
        limits = {each.name: each.args[0] for each in prices.others if len(each.args) == 1}
        steps, checks = limits.get("max_steps"), limits.get("max_checks")
        if not isinstance(steps, int) or not isinstance(checks, int):
            raise InputError("databases_bias.lp must show max_steps(N) and max_checks(N)")
        return cls(prices, steps, checks)

    def price(self, route: Route) -> float:
        """That of its steps."""
        return sum(self.prices.price("step_down" if step.down else "step_up") for step in route)


class Field(NamedTuple):
    """A column of a joined row; or, with no name, the atom `derived` of the background."""

    route: Route
    name: str
    since: Origin | None = None
    derived: str = ""

    def joined(self, check: Check) -> JoinedCheck:
        """A check of the flat table's column, as one of this field."""
        own = check._replace(column=self.name, value=self.derived or check.value)
        if self.since:
            own = own._replace(value=float(np.ceil(check.value)))
        return JoinedCheck(self.route, own, self.since)


class Flat(NamedTuple):
    """Members as one table, whose columns and derived atoms have made-up names."""

    table: Table
    fields: dict[str, Field]

    def joined(self, check: Check) -> JoinedCheck:
        """A check of the table, as one through the joins."""
        return self.fields[check.column or check.value].joined(check)

    def allows(self, check: Check) -> bool:
        """That there are no days between two dates is said by the check of one of them."""
        return check.kind != "missing" or not self.fields[check.column].since


def routes_down(database: Database, bias: JoinBias) -> dict[Route, float]:
    """The routes that end with a step down, each with its mean number of members."""
    schema, found = database.schema, dict[Route, float]()
    rows, room = max(sum(map(database.size, database.tables)), SMALL_JOIN / GROWTH), float(CROWD)
    queue: list[Route] = [()]
    for route in queue:
        if route and route[-1].down:
            sizes = fan_out(database, route)[:NO_ROW]
            if not sizes.any():
                continue
            if sizes.sum() > GROWTH * rows:
                if sizes.mean() > room or (route[0].down and sizes.sum() > CROWDED_GROWTH * rows):
                    continue
                room -= sizes.mean()
            if not _is_idle(database, route):
                found[route] = float(sizes.mean())
        if len(found) == MAX_ROUTES:
            break
        if len(route) < bias.max_steps and len(queue) < MAX_ROUTES**2:
            queue += schema.extensions(route)
    return found


def _is_idle(database: Database, route: Route) -> bool:
    """Whether it goes up and comes down the same key, only to find the row that it left."""
    return any(
        up.key == down.key and not up.down and np.diff(database.children(up.key).starts).max() < 2
        for up, down in pairwise(route)
        if down.down
    )


def fields_of(database: Database, route: Route, bias: JoinBias) -> list[Field]:
    """The columns in which the members of one row may differ. With no route: the row's own."""
    schema, kinds = database.schema, bias.prices.conditions
    first = next((length for length, step in enumerate(route, 1) if step.down), 0)
    places = [route[:length] for length in range(first, len(route) + 1)]
    for place in places:
        if "parent" in kinds and len(place) <= bias.max_steps and len(places) < MAX_ROUTES:
            above = (each for each in schema.extensions(place) if not each[-1].down)
            places += [each for each in above if each not in places]
    fields = []
    for place in places:
        table = schema.table_at(place)
        fields += [Field(place, name) for name in _names(database, route, place)]
        fields += [Field(place, "", None, text) for text in database.tables[table].derived]
        if "days" in kinds:
            fields += _gaps(schema, place)
    return fields


def _gaps(schema: Schema, place: Route) -> Iterator[Field]:
    """The days to each of a row's dates, from the root's and from the row's own earlier columns."""
    own, roots = _dates(schema, place), _dates(schema, ())[:OWN_DATES] if place else []
    for number, end in enumerate(own):
        for start in *roots, *own[: min(number, OWN_DATES)]:
            yield Field(place, end.column, start)


def _dates(schema: Schema, place: Route) -> list[Origin]:
    formats = schema.formats[schema.table_at(place)]
    return [Origin(place, name) for name, form in formats.items() if form.kind == "date"]


def _names(database: Database, route: Route, place: Route) -> Iterator[str]:
    schema: Schema = database.schema
    table = schema.table_at(place)
    yield from schema.formats[table]
    for name, key in schema.references(table).items():
        if (database.parents[key][:NO_ROW] == NO_ROW).any():
            yield name
    if route:  # the row's own children are counted along their own route
        yield from schema.degrees(table)


def flattened(members: Members, fields: list[Field]) -> Flat:
    """The root's own columns and atoms keep their names."""
    flat = Flat(Table(len(members.groups), {}), {})
    for number, field in enumerate(fields):
        route, name, since, derived = field
        is_own = not route and not since
        if derived:
            title = derived if is_own else str(atom("joined", number))
            check = Check("", "derived", derived)
            flat.table.derived[title] = members.holds([JoinedCheck(route, check)])
        else:
            title = name if is_own else f"(joined {number})"
            flat.table.columns[title] = members.column(route, name, since)
        flat.fields[title] = field
    return flat


def sampled(levels: Rows, most: int, seed: int) -> Rows:
    """At `most` so many positions, in order. Rare outcomes keep theirs before common ones."""
    if len(levels) <= most:
        return np.arange(len(levels))
    shuffled = np.random.default_rng(seed % 2**64).permutation(len(levels))
    sizes = np.bincount(levels)
    # Half of the sample is shared evenly among the outcomes, and half by their size.
    quotas = most / 2 * (sizes / len(levels) + 1 / np.count_nonzero(sizes))
    kept = np.arange(len(levels)) < (quotas / np.maximum(sizes, 1))[levels[shuffled]] * len(levels)
    return np.sort(shuffled[kept])
