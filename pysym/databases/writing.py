"""A rule's conditions as ASP literals. Beside the facts of each row's cells, they read these:

row(R)                     R is to be classified
row(A,Table)               A is a row of the table
child(A,Table,Column,B)    B is a row of the table, and its column refers to A
parent(B,Column,A)         B's column refers to A, which is a blank row if there is none
day(A,Column,N)            the date, in days since 1970
"""

import math
from collections.abc import Sequence
from itertools import count, groupby

from pysym.databases.features import (
    Clause,
    FeatureBound,
    Ratio,
    Summand,
    Total,
    mean_of,
)
from pysym.databases.schema import Route
from pysym.logic.body_aggregates import BodyAggregate
from pysym.logic.terms import Literal, Struct, Term, Var, atom, holds, instantiate, variables
from pysym.tabular.checks import Check
from pysym.tabular.literals import ROW, to_body

CHILD, PARENT, DAY, ROW_OF = ("child", 4), ("parent", 3), ("day", 3), ("row", 2)
IS_ROW = holds("row", ROW)
_LETTERS = "ABCDEFGHIJKLM"


def to_literals(clauses: Sequence[Clause]) -> tuple[Literal, ...]:
    """The literals that say what the conditions do. No two conditions share a variable but R."""
    writer, body = _Writer(), [IS_ROW]
    for _, run in groupby(clauses, type):
        alike = list(run)
        body += writer.checks([each for each in alike if isinstance(each, Check)], ROW)
        body += [
            part for each in alike if isinstance(each, FeatureBound) for part in writer.bound(each)
        ]
    return tuple(body)


class _Writer:
    def __init__(self) -> None:
        self._rows = (Var(f"{letter}{lap or ''}") for lap in count() for letter in _LETTERS)
        self._numbers = (Var(f"N{number}") for number in count(1))

    def checks(self, checks: Sequence[Check], row: Var) -> list[Literal]:
        body = [each for each in to_body(checks) if each != IS_ROW]
        names: dict[Var, Term] = {ROW: row}
        for var in (var for each in body for var in variables(each.atom)):
            if var not in names:
                names[var] = next(self._numbers)
        return [Literal(instantiate(struct, names), negated) for struct, negated in body]

    def bound(self, bound: FeatureBound) -> list[Literal]:
        feature, units, below = bound
        comparison = "<" if below else ">="
        if isinstance(feature, Ratio):
            if (own := feature.above.summand) and feature == mean_of(Total((), (), own)):
                body: list[Literal] = []
                score = self._score(own, ROW, body)
                return [*body, holds(comparison, score, units)]
            first, second = map(self.aggregate, feature)
            above, under = next(self._numbers), next(self._numbers)
            scaled = above if feature.factor == 1 else atom("*", feature.factor, above)
            return [
                first.compared("=", above),
                second.compared("=", under),
                holds(">", under, 0),
                holds(comparison, scaled, atom("*", units, under)),
            ]
        aggregate = self.aggregate(feature)
        if not bound.is_existence:
            return [aggregate.compared(comparison, units)]
        return [aggregate.compared("=", 0)] if below else list(aggregate.condition)

    def aggregate(self, total: Total) -> BodyAggregate:
        rows: dict[Route, Var] = {(): ROW}
        body: list[Literal] = []
        self._reach(total.route, rows, body)
        for route, run in groupby(total.where, lambda each: each.route):
            row, checks = self._reach(route, rows, body), list(run)
            body += self.checks([each.check for each in checks if not each.since], row)
            for _, check, since in checks:
                if since:
                    origin = self._reach(since.route, rows, body)
                    body += self._gap(check, row, since.column, origin)
        terms = [row for route, row in rows.items() if route and route[-1].down] or [ROW]
        if not total.summand:
            return BodyAggregate("count", tuple(terms), tuple(body))
        own = self._reach(total.route + total.summand.above, rows, body)
        value = self._score(total.summand, own, body)
        return BodyAggregate("sum", (value, *terms), tuple(body))

    def _score(self, summand: Summand, row: Var, body: list[Literal]) -> Term:
        """What the row adds. The literals that read its numbers are put in `body`."""
        score: Term = 0
        for column, weight in summand.weights:
            value, places = next(self._numbers), [summand.places] if summand.places else []
            body.append(holds("scaled" if places else "number", row, column, *places, value))
            size = weight if score == 0 else abs(weight)
            part = value if size == 1 else atom("*", size, value)
            score = part if score == 0 else atom("-" if weight < 0 else "+", score, part)
        return score

    def _reach(self, route: Route, rows: dict[Route, Var], body: list[Literal]) -> Var:
        if route not in rows:
            last, (key, down) = self._reach(route[:-1], rows, body), route[-1]
            rows[route] = row = next(self._rows)
            names = (key.table, key.name) if down else (key.name,)
            body.append(Literal(Struct((CHILD if down else PARENT)[0], (last, *names, row))))
        return rows[route]

    def _gap(self, check: Check, row: Var, since: str, origin: Var) -> list[Literal]:
        end, start = next(self._numbers), next(self._numbers)
        return [
            holds(DAY[0], row, check.column, end),
            holds(DAY[0], origin, since, start),
            holds("<" if check.negated else ">=", atom("-", end, start), math.ceil(check.value)),
        ]
