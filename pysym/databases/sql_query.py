"""A decision list as one SQLite query: its rules, then its joins, then how it reads cells."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from pysym.databases import sql_cells
from pysym.databases.definitions import definition
from pysym.databases.features import Clause, FeatureBound, JoinedCheck, Ratio, Total
from pysym.databases.schema import ForeignKey, Route, Schema
from pysym.databases.sql_cells import comment, constant, identifier
from pysym.tabular.checks import Check


class SqlRule(NamedTuple):
    number: int
    clauses: Sequence[Clause]
    prediction: object
    probability: float | None
    gloss: str


class SqlQuery:
    """`titles` has the name in the database of any column that differs from its own."""

    def __init__(self, schema: Schema, titles: Mapping[str, str], knowledge: str) -> None:
        self.schema, self.titles, self.knowledge = schema, titles, knowledge
        self._root = schema.root
        """That of the model, where this is a query within its own."""
        self._prefix = "_"
        """Of the query's own names for tables, so that none hides one of the user's."""
        while any(name.startswith(self._prefix) for name in schema.formats):
            self._prefix += "_"
        self._cells: dict[str, dict[str, str]] = {schema.root: {}}
        """For each table, the name that the query gives to each expression on its row."""
        self._degrees: dict[ForeignKey, str] = {}
        self._totals: dict[Route, dict[Total, str]] = {}

    def text(self, rules: Sequence[SqlRule]) -> str:
        """The query. It gives each row's key, its prediction, the probability and the rule."""
        title = ",".join(self.schema.key) or "row"
        said = [(rule.number, rule.prediction, rule.probability) for rule in rules]
        rows = [", ".join("NULL" if v is None else constant(v) for v in each) for each in said]
        parts = {"rules": ["VALUES", *_listed(f"({row})" for row in rows)]} | self._deciding(rules)
        return (
            f"{self._with(parts)}\n"
            f"SELECT d.key AS {identifier(title)}, s.column2 AS prediction,"
            " s.column3 AS probability, d.rule AS rule\n"
            f"FROM {self._own('decided')} d\n"
            f"LEFT JOIN {self._own('rules')} s ON s.column1 = d.rule\n"
            "ORDER BY d.n;\n"
        )

    def _deciding(self, rules: Sequence[SqlRule]) -> dict[str, list[str]]:
        """The parts of a query, of which the first has the number of each row's rule."""
        lookups: dict[Route, str] = {(): "r"}
        cases, parts = [], {}
        for number, clauses, *_, gloss in rules:
            body = " AND ".join(self._clause(each, lookups) for each in clauses) or "1"
            cases += [*comment(gloss), f"WHEN {body} THEN {number}"]
        shown = " || ',' || ".join(self._shown(name) for name in self.schema.key) or "r.n"
        decided = [f"SELECT r.n, {shown} AS key, CASE", *_indented(cases), "END AS rule"]
        decided += self._joins(lookups)
        for number, (route, totals) in enumerate(self._totals.items(), 1):
            parts[name := f"join {number}"] = self._grouped(route, totals)
            decided.append(f"LEFT JOIN {self._own(name)} j{number} ON j{number}.n = r.n")
        tables = {f"cells of {name}": self._table(name) for name in self._cells}
        return {"decided": decided} | parts | tables

    def _with(self, parts: Mapping[str, list[str]]) -> str:
        blocks = ("\n".join([f"{self._own(n)} AS (", *_indented(p), ")"]) for n, p in parts.items())
        return "WITH " + ",\n".join(blocks)

    def _derived(self, table: str, text: str) -> str:
        """Whether the background derives the atom of a row: a query of its own says of which."""
        bodies = definition(text, table, replace(self.schema, root=self._root), self.knowledge)
        if not bodies:
            return "0"
        inner = SqlQuery(replace(self.schema, root=table, key=()), self.titles, self.knowledge)
        inner._root = self._root
        parts = inner._deciding([SqlRule(1, body, None, None, "") for body in bodies])
        rows = f"{inner._with(parts)} SELECT n FROM {inner._own('decided')} WHERE rule"
        return f"row_number() OVER () IN (\n{rows})"

    def _clause(self, clause: Clause, lookups: dict[Route, str]) -> str:
        if not isinstance(clause, FeatureBound):
            return self._check(JoinedCheck((), clause), lookups)
        feature, units, below = clause
        comparison = "<" if below else ">="
        if isinstance(feature, Ratio):
            above, under = (self._total(each, lookups) for each in feature)
            return f"{under} > 0 AND {feature.factor} * {above} {comparison} {units} * {under}"
        if clause.is_existence and not feature.route and not below:
            return self._where(feature, lookups)
        return f"{self._total(feature, lookups)} {comparison} {units}"

    def _total(self, total: Total, lookups: dict[Route, str]) -> str:
        if not total.route:
            return f"coalesce({self._amount(total, lookups)}, 0)"
        totals = self._totals.setdefault(total.route, {})
        name = totals.setdefault(total, f"total{len(totals) + 1}")
        return f"coalesce(j{list(self._totals).index(total.route) + 1}.{name}, 0)"

    def _amount(self, total: Total, aliases: dict[Route, str]) -> str:
        """What one member adds."""
        amount = "1"
        if total.summand:
            parts = []
            for name, weight in total.summand.weights:
                cell = self._cell(total.route + total.summand.above, Check(name, "number"), aliases)
                parts.append(f"{weight} * {sql_cells.in_units(cell, total.places)}")
            amount = " + ".join(parts).removeprefix("1 * ")
        return (
            f"CASE WHEN {self._where(total, aliases)} THEN {amount} END" if total.where else amount
        )

    def _where(self, total: Total, aliases: dict[Route, str]) -> str:
        return " AND ".join(self._check(each, aliases) for each in total.where) or "1"

    def _grouped(self, route: Route, totals: Mapping[Total, str]) -> list[str]:
        aliases: dict[Route, str] = {(): "r"}
        self._alias(route, aliases)
        sums = [
            f"total({self._amount(total, aliases)}) AS {name}" for total, name in totals.items()
        ]
        return ["SELECT", *_listed(["r.n", *sums]), *self._joins(aliases), "GROUP BY r.n"]

    def _check(self, joined: JoinedCheck, aliases: dict[Route, str]) -> str:
        route, check, since = joined
        cell = self._cell(route, check, aliases)
        if since:
            start = self._cell(since.route, Check(since.column, "date"), aliases)
            cell = f"julianday({cell}) - julianday({start})"
        return sql_cells.passes(cell, check)

    def _alias(self, route: Route, aliases: dict[Route, str]) -> str:
        if route not in aliases:
            self._alias(route[:-1], aliases)
            aliases[route] = f"t{len(aliases)}"
        return aliases[route]

    def _joins(self, aliases: Mapping[Route, str]) -> list[str]:
        lines = [f"FROM {self._own(f'cells of {self.schema.root}')} r"]
        for route, alias in list(aliases.items())[1:]:
            step, before = route[-1], aliases[route[:-1]]
            key, (child, parent) = step.key, (alias, before) if step.down else (before, alias)
            equal = " AND ".join(
                f"{child}.{self._key(key.table, own)} = {parent}.{self._key(key.parent, theirs)}"
                for own, theirs in zip(key.columns, key.keys, strict=True)
            )
            table = self._own(f"cells of {step.table}")
            lines.append(f"{'CROSS' if step.down else 'LEFT'} JOIN {table} {alias} ON {equal}")
        return lines

    def _cell(self, route: Route, check: Check, aliases: dict[Route, str]) -> str:
        table, name, wanted = self.schema.table_at(route), check.column, sql_cells.aspect(check)
        if check.kind == "derived":
            expression, name = self._derived(table, check.value), check.value
        elif key := self.schema.references(table).get(name):
            own, theirs = _keys("t", key.columns), _keys("p", key.keys)
            known = f"SELECT {theirs} FROM {identifier(key.parent)} p"
            expression = f"CASE WHEN ({own}) IN ({known}) THEN 0 END"
        elif key := self.schema.degrees(table).get(name):
            alias = self._degrees.setdefault(key, f"d{len(self._degrees) + 1}")
            expression = f"coalesce({alias}.n, 0)"
        else:
            title = self.titles.get(name, name)
            form = self.schema.formats[table][name]
            expression = sql_cells.reading(f"t.{identifier(title)}", form, wanted)
        title = name if wanted == "cell" else f"{name} {wanted}"
        return f"{self._alias(route, aliases)}.{self._named(table, expression, title)}"

    def _key(self, table: str, name: str) -> str:
        return self._named(table, _keys("t", [name]), name)

    def _shown(self, name: str) -> str:
        cell = f"t.{identifier(name)}"
        shown = f"CASE typeof({cell}) WHEN 'blob' THEN hex({cell}) ELSE {cell} END"
        return f"r.{self._named(self.schema.root, shown, name)}"

    def _named(self, table: str, expression: str, title: str) -> str:
        cells = self._cells.setdefault(table, {})
        if expression not in cells:
            taken = {'"n"', *(name.lower() for name in cells.values())}
            options = (identifier(f"{title} {n}" if n > 1 else title) for n in count(1))
            cells[expression] = next(each for each in options if each.lower() not in taken)
        return cells[expression]

    def _table(self, table: str) -> list[str]:
        columns = [f"{expression} AS {name}" for expression, name in self._cells[table].items()]
        if table == self.schema.root:
            columns.insert(0, "row_number() OVER () AS n")
        lines = ["SELECT", *_listed(columns), f"FROM {identifier(table)} t NOT INDEXED"]
        for key, alias in self._degrees.items():
            if key.parent == table:
                names = [f"k{number}" for number in range(len(key.columns))]
                own = [f"{_keys('c', [c])} AS {k}" for c, k in zip(key.columns, names, strict=True)]
                inner = f"SELECT {', '.join(own)} FROM {identifier(key.table)} c"
                listed = ", ".join(names)
                lines.append(
                    f"LEFT JOIN (SELECT {listed}, count(*) AS n FROM ({inner}) GROUP BY {listed})"
                    f" {alias} ON ({', '.join(f'{alias}.{k}' for k in names)})"
                    f" = ({_keys('t', key.keys)})"
                )
        return [*lines, "LIMIT -1 OFFSET 0  -- so that each cell is read once"]

    def _own(self, name: str) -> str:
        return identifier(self._prefix + name)


def _keys(alias: str, columns: Iterable[str]) -> str:
    return ", ".join(sql_cells.key(f"{alias}.{identifier(name)}") for name in columns)


def _listed(items: Iterable[str]) -> list[str]:
    *others, last = items
    return _indented([*(f"{each}," for each in others), last])


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
