"""Conditions through joins in words, with the names of the user's tables and columns."""

from collections.abc import Iterable

from pysym.databases.features import (
    Clause,
    FeatureBound,
    JoinedCheck,
    Ratio,
    Total,
    mean_of,
    share_of,
)
from pysym.databases.schema import Route, Schema
from pysym.logic.parser import parse_atom
from pysym.tabular.checks import in_digits


def body_in_words(clauses: Iterable[Clause], schema: Schema) -> str:
    """A conjunction for a reader."""
    return " and ".join(
        _bound(c, schema) if isinstance(c, FeatureBound) else str(c) for c in clauses
    )


def _bound(bound: FeatureBound, schema: Schema) -> str:
    feature, units, below = bound
    limit = f"{'<' if below else '>='} {in_digits(bound.value)}"
    if isinstance(feature, Ratio):
        if feature == share_of(feature.above) and not feature.above.summand:
            rows, where = _parts(feature.above, schema)
            return f"{'under' if below else 'at least'} {units}% of {rows} have {where}"
        if feature.above.summand and feature == mean_of(feature.above):
            return f"{_total(feature.above, schema, 'mean')} {limit}"
        return f"{_total(feature.above, schema)} over {_total(feature.below, schema)} {limit}"
    rows, where = _parts(feature, schema)
    if feature.summand or (not feature.route and units != 1):
        return f"{_total(feature, schema)} {limit}"
    if not feature.route:
        return f"not {where}" if below else where
    if units == 1:
        some = "no" if below else "some"
        return f"{some} {rows} has {where}" if where else f"there is {some} {rows}"
    many = f"{'fewer than' if below else 'at least'} {units} {rows}"
    return f"{many} have {where}" if where else f"there are {many}"


def _total(total: Total, schema: Schema, function: str = "sum") -> str:
    rows, where = _parts(total, schema)
    rows += f" with {where}" if where else ""
    if not total.summand:
        return f"the number of {rows}"
    above = _names(total.summand.above, schema)
    weights = [(".".join([*above, name]), weight) for name, weight in total.summand.weights]
    parts = (
        f"{'-' if w < 0 else '+'} {f'{abs(w)} * ' if abs(w) != 1 else ''}{c}" for c, w in weights
    )
    score = " ".join(parts).removeprefix("+ ")
    if not total.route and not total.where:
        return score
    return f"the {function} of {f'({score})' if len(weights) > 1 else score} in {rows}"


def _parts(total: Total, schema: Schema) -> tuple[str, str]:
    """What the members are called, and what they must pass."""
    where = " and ".join(_check(each, total.route, schema) for each in total.where)
    is_enclosed = len(total.where) > 1 or (total.route and where)
    return ".".join(_names(total.route, schema)), f"({where})" if is_enclosed else where


def _check(joined: JoinedCheck, members: Route, schema: Schema) -> str:
    """A column of the members goes by its own name, and others by the way to them."""
    route, check, since = joined
    names = _way(route, members, schema)
    if check.kind == "derived":
        name, (_, *rest) = parse_atom(check.value)
        about = ".".join(names) or schema.table_at(route)
        return str(check._replace(value=f"{name}({','.join([about, *map(str, rest)])})"))
    column = ".".join([*names, check.column])
    if since:
        start = ".".join([*_way(since.route, members, schema), since.column])
        column = f"days from {start} to {column}"
    return str(check._replace(column=column))


def _way(route: Route, members: Route, schema: Schema) -> list[str]:
    names = _names(route, schema)
    if route[: len(members)] == members:
        return names[len(members) :]
    return names or [schema.root]


def _names(route: Route, schema: Schema) -> list[str]:
    """Where two keys join the same tables, a step is told by its column."""
    names = []
    for step in route:
        if not schema.is_ambiguous(step.key):
            names.append(step.table)
        else:
            names.append(f"{step.table}[{step.key.name}]" if step.down else step.key.name)
    return names
