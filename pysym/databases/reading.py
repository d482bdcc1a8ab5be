"""A rule's body, as it was written or edited, back into conditions."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pysym.databases.features import (
    Clause,
    FeatureBound,
    JoinedCheck,
    Origin,
    Ratio,
    Summand,
    Total,
    mean_of,
)
from pysym.databases.schema import KeyStep, Route, Schema
from pysym.databases.writing import CHILD, DAY, PARENT, ROW_OF
from pysym.errors import InputError, did_you_mean
from pysym.logic.body_aggregates import BodyAggregate, aggregate_in, global_variables
from pysym.logic.printer import format_term
from pysym.logic.terms import (
    ANY,
    COMPARISONS,
    Literal,
    Struct,
    Term,
    Var,
    atom,
    holds,
    variables,
)
from pysym.tabular.checks import ORDERED, Check
from pysym.tabular.literals import BOUNDS, to_checks, to_text

MAX_PLACES = 30
_OPPOSITE = {">=": "<", ">": "<=", "<": ">=", "<=": ">", "=": "!=", "!=": "="}
_HELPER = "define a helper in the background"


@dataclass
class BodyReader:
    """Reads the body of a rule about `row`. `derived` are the background's predicates."""

    schema: Schema
    row: Term
    derived: Collection[tuple[str, int]]

    def clauses(self, body: Sequence[Literal]) -> Iterator[Clause]:
        """The conditions, in the order in which each begins."""
        if not isinstance(self.row, Var):
            raise InputError("the head's row must be a variable")
        for part in self._parts(body):
            aggregates = [each for each in part if aggregate_in(each)]
            if len(aggregates) == len(part) == 1:
                yield from self._bounded(part[0])
            elif aggregates:
                yield from self._ratio(aggregates, [e for e in part if e not in aggregates])
            elif any(each.atom.signature in (CHILD, PARENT, DAY) for each in part):
                yield FeatureBound(self._total(part)[0], 1)
            elif part[-1].atom.name in COMPARISONS and isinstance(part[-1].atom.args[0], Struct):
                *cells, ((name, (score, limit)), negated) = part
                total, rows = self._total(cells)
                ratio = mean_of(self._summed(total, score, cells, rows))
                limits = _limits(part[-1], _OPPOSITE[name] if negated else name, limit)
                yield from (FeatureBound(ratio, *each) for each in limits)
            else:
                yield from self._checks(part, self.row, self.schema.root)

    def _parts(self, body: Sequence[Literal]) -> list[list[Literal]]:
        """The groups of literals that share variables other than the row."""
        outer = {var for each in body for var in global_variables(each)} - {self.row}
        groups: list[tuple[set[Var], list[int]]] = []
        for position, literal in enumerate(body):
            own, positions = outer.intersection(variables(literal.atom)), [position]
            for group in [group for group in groups if group[0] & own]:
                groups.remove(group)
                own, positions = own | group[0], positions + group[1]
            groups.append((own, sorted(positions)))
        return [[body[at] for at in each] for each in sorted(each for _, each in groups)]

    def _bounded(self, literal: Literal) -> Iterator[FeatureBound]:
        aggregate, (name, (_, limit)) = aggregate_in(literal), literal.atom
        assert aggregate
        name = _OPPOSITE[name] if literal.negated else name
        if aggregate.function == "count" and limit == 0 and name in ("=", "!="):
            name = "<=" if name == "=" else ">"
        for units, below in _limits(literal, name, limit):
            if aggregate.function in ("count", "sum"):
                yield FeatureBound(self._aggregate(aggregate), units, below)
            else:
                # The greatest reaches a limit if any does, and the least is below it if any is.
                is_least = aggregate.function == "min"
                passes = holds("<" if is_least else ">=", aggregate.terms[0], units)
                yield FeatureBound(
                    self._total([*aggregate.condition, passes])[0], 1, below != is_least
                )

    def _ratio(self, aggregates: list[Literal], rest: list[Literal]) -> Iterator[FeatureBound]:
        totals = {}
        for literal in aggregates:
            aggregate, (name, (_, value)) = aggregate_in(literal), literal.atom
            if aggregate and name == "=" and isinstance(value, Var) and not literal.negated:
                totals[value] = aggregate
        if len(totals) == len(aggregates) == 1:
            ((value, aggregate),) = totals.items()
            if all(each.atom.name in COMPARISONS and each.atom.args[0] == value for each in rest):
                for (name, (_, limit)), negated in rest:
                    yield from self._bounded(Literal(atom(name, aggregate.term, limit), negated))
                return
        elif len(totals) == len(aggregates) == len(rest) == 2:
            (above, first), (under, second) = totals.items()
            ratio = Ratio(self._aggregate(first), self._aggregate(second))
            scaled = above if ratio.factor == 1 else atom("*", ratio.factor, above)
            match rest:
                case [guard, Literal(Struct("<" | ">=" as name, (left, right)), False)] if (
                    guard == holds(">", under, 0)
                    and left == scaled
                    and isinstance(right, Struct)
                    and isinstance(units := right.args[0], int)
                    and right == atom("*", units, under)
                    and ratio.above.route == ratio.below.route
                    and not ratio.below.summand
                ):
                    yield FeatureBound(ratio, units, name == "<")
                    return
        raise InputError(
            f"{aggregates[0]} must be compared with an integer, or be part of a mean or a share"
            f" as pysym writes them; for anything else, {_HELPER}"
        )

    def _aggregate(self, aggregate: BodyAggregate) -> Total:
        function, terms, condition = aggregate
        if function not in ("count", "sum"):
            raise InputError(f"#{function} must be compared with an integer")
        total, rows = self._total(condition)
        counted = {var for var, route in rows.items() if route and route[-1].down}
        if total.route and not any(a.down and not b.down for a, b in pairwise(total.route)):
            counted = {var for var, route in rows.items() if route == total.route}
        others = set(terms[function == "sum" :])
        if not counted <= others <= rows.keys():
            names = ",".join(sorted(map(format_term, counted)))
            raise InputError(f"#{function} must list the rows {names}, and no other value")
        if function == "count":
            return total
        return self._summed(total, terms[0], condition, rows)

    def _summed(
        self, total: Total, score: Term, body: Sequence[Literal], rows: dict[Term, Route]
    ) -> Total:
        """The total that adds this score, whose variables the body reads from the members."""
        readings = {}
        for literal in body:
            match literal:
                case Literal(Struct("number" | "scaled", (row, column, *scale, value)), False):
                    if row in rows and rows[row][: len(total.route)] == total.route:
                        readings[value] = to_text(column), (rows[row], scale[0] if scale else 0)
        weights = list(_weights(score))
        if not all(var in readings for var, _ in weights):
            raise InputError("#sum must add numbers of the last child that it joins, or its parent")
        (route, places), *others = {readings[var][1] for var, _ in weights}
        if others or not isinstance(places, int) or abs(places) > MAX_PLACES:
            raise InputError(f"numbers that are added need one row and one scale, to {MAX_PLACES}")
        named = tuple((readings[var][0], weight) for var, weight in weights)
        summand = Summand(named, places, route[len(total.route) :])
        for name, _ in named:
            self._require(Check(name, "number"), self._table(route))
        known = summand.known(total.route)
        return Total(total.route, tuple(each for each in total.where if each not in known), summand)

    def _total(self, body: Sequence[Literal]) -> tuple[Total, dict[Term, Route]]:
        """The members that a conjunction describes, and the route to each row in it."""
        rows = self._rows([each for each in body if each.atom.signature in (CHILD, PARENT)])
        below = [route for route in rows.values() if route and route[-1].down]
        members = max(below, key=len, default=())
        if len(set(below)) < len(below) or any(members[: len(r)] != r for r in below):
            raise InputError(f"one condition follows one chain of child/4; for more, {_HELPER}")
        rest = [each for each in body if each.atom.signature not in (CHILD, PARENT)]
        where = list(self._gaps(rest, rows))
        for row, route in rows.items():
            own = [each for each in rest if each.atom.args[:1] == (row,)]
            numbers = {var for each in own for var in variables(each.atom)} - rows.keys()
            compared = [each for each in rest if each.atom.name in COMPARISONS]
            own += [each for each in compared if numbers.intersection(variables(each.atom))]
            rest = [each for each in rest if each not in own]
            where += [JoinedCheck(route, c) for c in self._checks(own, row, self._table(route))]
        if rest:
            raise InputError(f"{rest[0]} is not about a row that child/4 or parent/3 reaches")
        return Total(members).narrowed(where), rows

    def _rows(self, joins: list[Literal]) -> dict[Term, Route]:
        rows: dict[Term, Route] = {self.row: ()}
        while joins:
            literal = next((each for each in joins if each.atom.args[0] in rows), joins[0])
            joins.remove(literal)
            start, *names, end = literal.atom.args
            if literal.negated:
                raise InputError(f"{literal}: say that there is none by #count {{ ... }} = 0")
            if start not in rows or end in rows or not isinstance(end, Var):
                raise InputError(f"{literal} must lead from a row to a new variable")
            table = self._table(rows[start])
            steps = {_label(step): step for step in self.schema.steps(table)}
            if (label := tuple(map(to_text, names))) not in steps:
                known = "; ".join(",".join(each) for each in steps if len(each) == len(label))
                raise InputError(f"{literal}: {table} has no such key; it has {known or 'none'}")
            rows[Var(f"_{len(rows)}") if end == ANY else end] = (*rows[start], steps[label])
        return rows

    def _gaps(self, body: list[Literal], rows: dict[Term, Route]) -> Iterator[JoinedCheck]:
        """The comparisons of two dates, whose literals are taken out of `body`."""
        days = {e.atom.args[2]: e for e in body if e.atom.signature == DAY and not e.negated}
        dates = {
            day: Origin(rows[each.atom.args[0]], to_text(each.atom.args[1]))
            for day, each in days.items()
            if each.atom.args[0] in rows
        }
        for literal in list(body):
            match literal:
                case Literal(Struct(name, (Struct("-", (end, start)), limit)), False):
                    pass
                case Literal(Struct(name, (end, start)), False) if name in COMPARISONS:
                    limit = 0
                case _:
                    continue
            if {end, start} <= dates.keys():
                for route, column in dates[end], dates[start]:
                    self._require(Check(column, "date"), self._table(route))
                for units, below in _limits(literal, name, limit):
                    check = Check(dates[end].column, "number", float(units), below)
                    yield JoinedCheck(dates[end].route, check, dates[start])
                body[:] = [e for e in body if e not in (literal, days[end], days[start])]

    def _checks(self, body: Iterable[Literal], row: Term, table: str) -> tuple[Check, ...]:
        own = [each for each in body if each != holds(ROW_OF[0], row, table)]
        for literal in own:
            if literal.atom.signature in (DAY, ROW_OF) or (
                literal.atom.signature == ("row", 1) and row != self.row
            ):
                raise InputError(f"{literal} cannot stand here; {_HELPER}")
        checks = to_checks(own, row, derived=self.derived)
        for check in checks:
            if check.kind != "derived":
                self._require(check, table)
        return checks

    def _require(self, check: Check, table: str) -> None:
        formats = self.schema.testable(table)
        kind = check.kind if check.kind in ORDERED else "text"
        if check.column not in formats:
            hint = did_you_mean(check.column, formats)
            raise InputError(f"{table} has no column {check.column} that a rule may test{hint}")
        if check.kind != "missing" and check.column in self.schema.references(table):
            raise InputError(f"{table}.{check.column} is a key: follow it by parent/3")
        if check.kind != "missing" and formats[check.column].kind != kind:
            raise InputError(f"{table}.{check.column} is no {kind} column")

    def _table(self, route: Route) -> str:
        return self.schema.table_at(route)


def _limits(literal: Literal, name: str, limit: Term) -> list[tuple[int, bool]]:
    if name not in BOUNDS or not isinstance(limit, int):
        raise InputError(f"{literal}: compare with an integer, by <, <=, =, >= or >")
    return [(limit + step, below) for step, below in BOUNDS[name]]


def _weights(score: Term, factor: int = 1) -> Iterator[tuple[Term, int]]:
    """The parts of a sum such as `2*N1-N2`, each with its weight."""
    match score:
        case Struct("+" | "-" as sign, (left, right)):
            yield from _weights(left, factor)
            yield from _weights(right, factor if sign == "+" else -factor)
        case Struct("*", (int(weight), part)) if weight:
            yield from _weights(part, factor * weight)
        case Var():
            yield score, factor
        case _:
            raise InputError("a sum must be of numbers from cells, each times an integer")


def _label(step: KeyStep) -> tuple[str, ...]:
    return (step.key.table, step.key.name) if step.down else (step.key.name,)
