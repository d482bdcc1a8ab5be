"""Checks as ASP literals and back, and rows as the facts that those literals read.

    row(R)                    R is a row
    value(R,Column,Text)      the cell's text, in lower case
    spelt(R,Column,Text)      the same with its letter case
    word(R,Column,Words)      a word of the text, or two in a row
    starts(R,Column,Words)    its first word, or its first two
    number(R,Column,N)        the number, rounded down
    scaled(R,Column,K,N)      the number times 10 to the K, rounded down
    date(R,Column,N)          the day, as 20240131
    missing(R,Column)         the cell is empty

clingo has only 32-bit integers, so a threshold such as 1.75 is written on `scaled(R,Column,2,N)`.
One with more digits than those hold is a text, and the facts say on which side of it a number is:

    number_from(R,Column,"1700000000123")    number_below(R,Column,"1700000000123")
"""

import datetime
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import compress
from typing import Any

from pysym.errors import InputError, did_you_mean
from pysym.logic.parser import parse_atom
from pysym.logic.printer import ASP_INTEGERS
from pysym.logic.program import is_value
from pysym.logic.terms import (
    ANY,
    COMPARISONS,
    Literal,
    String,
    Struct,
    Term,
    Var,
    atom,
    holds,
)
from pysym.tabular.amounts import as_number
from pysym.tabular.cells import fold, terms, tidy
from pysym.tabular.checks import ORDERED, Check, in_digits, to_date
from pysym.tabular.columns import Table
from pysym.tabular.dates import EPOCH

ROW = Var("R")
SIDES = ("number_from", "number_below")
ARITIES = {"row": 1, "missing": 2, "scaled": 4} | dict.fromkeys(
    ("value", "word", "spelt", "starts", "number", "date", *SIDES), 3
)
_ALL_PLACES = 400  # beyond these, every float is 0 or at the limit
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
BOUNDS = {">=": [(0, False)], ">": [(1, False)], "<": [(0, True)], "<=": [(1, True)]}
"""For each comparison: what to add to its integer, and whether the number is below that."""
BOUNDS["="] = BOUNDS[">="] + BOUNDS["<="]


def to_term(label: Any) -> Term:
    """A class or a value as a constant: an integer where clingo has it, otherwise its text."""
    return label if type(label) is int and label in ASP_INTEGERS else str(label)


def plain(number: float) -> int | float:
    """A whole number as an integer, unless it is too large for clingo."""
    return int(number) if number.is_integer() and int(number) in ASP_INTEGERS else number


def to_body(checks: Sequence[Check]) -> tuple[Literal, ...]:
    """The literals that say what the checks do."""
    body: list[Literal] = []
    readings: dict[Struct, Var] = {}
    for check in checks:
        if _is_long(check):
            body.append(Literal(_side(check, ROW)))
        elif check.kind in ORDERED:
            reading, bound = _reading(check)
            if reading not in readings:
                readings[reading] = Var(f"N{len(readings) + 1}")
                body.append(holds(reading.name, *reading.args, readings[reading]))
            body.append(holds("<" if check.negated else ">=", readings[reading], bound))
        elif check.kind == "derived":
            body.append(Literal(parse_atom(check.value), check.negated))
        else:
            text = () if check.kind == "missing" else (check.value,)
            body.append(Literal(atom(check.kind, ROW, check.column, *text), check.negated))
    return (holds("row", ROW), *body) if not body or body[0].negated else tuple(body)


def to_checks(
    body: Sequence[Literal], row: Term, derived: bool | Collection[tuple[str, int]] = ()
) -> tuple[Check, ...]:
    """The checks that a body makes of `row`. `derived`: the background's predicates; True: any."""
    found: list[list[Check]] = [[] for _ in body]  # in the body's order, so that it prints the same
    readings: dict[Term, Struct] = {}
    for literal, checks in sorted(
        zip(body, found, strict=True), key=lambda pair: pair[0].atom.name in COMPARISONS
    ):
        (name, args), negated = literal
        if name in COMPARISONS and not negated:
            checks += _bounds(literal.atom, readings)
        elif args[:1] != (row,) or not isinstance(row, Var):
            raise InputError(f"{literal} must have the head's variable as its first argument")
        elif ARITIES.get(name) != len(args):
            if derived is not True and (name, len(args)) not in (derived or ()):
                known = ", ".join(f"{each}/{arity}" for each, arity in ARITIES.items())
                hint = did_you_mean(name, ARITIES)
                raise InputError(f"{literal} is not in the background, nor one of {known}{hint}")
            if not all(map(is_value, args[1:])):
                raise InputError(f"{literal}: only the row may be a variable; define a helper")
            checks.append(Check("", "derived", str(atom(name, ROW, *args[1:])), negated))
        elif name == "row":
            if negated:
                raise InputError(f"{literal} can never hold")
        elif name == "missing" or args[-1] == ANY:
            checks.append(Check(to_text(args[1]), "missing", "", negated == (name == "missing")))
        elif name in SIDES:
            bound = as_number(to_text(args[2]))
            if negated or not math.isfinite(bound):
                raise InputError(f"{literal}: give a number in quotes, and no `not`")
            checks.append(Check(to_text(args[1]), "number", bound, name == SIDES[1]))
        elif name in ("number", "scaled", "date"):
            if negated or args[-1] in readings:
                raise InputError(f"{literal}: read a number into a new variable, and compare that")
            readings[args[-1]] = literal.atom
            if isinstance(args[-1], int):
                checks += _bounds(atom("=", args[-1], args[-1]), {args[-1]: readings.pop(args[-1])})
        else:
            checks.append(Check(to_text(args[1]), name, _term(literal.atom), negated))
    checks = [check for each in found for check in each]
    compared = {check.column for check in checks if check.kind in ORDERED}
    bare = [name for each in readings.values() if (name := to_text(each.args[1])) not in compared]
    return (*checks, *(Check(name, "missing", "", True) for name in bare))


def places_of(checks: Iterable[Check]) -> dict[str, set[int]]:
    """For each column, the K of each `scaled` fact that the checks read."""
    places: dict[str, set[int]] = {}
    for check in checks:
        if check.kind == "number" and not _is_long(check) and (count := _scaled(check.value)[0]):
            places.setdefault(check.column, set()).add(count)
    return places


def to_facts(
    table: Table,
    names: Sequence[Term],
    places: Mapping[str, Collection[int]],
    wanted: Collection[str] = ARITIES,
) -> Iterator[Struct]:
    """The facts of each row, under its name; only those of the `wanted` predicates."""
    yield from (atom("row", name) for name in names)
    for title, column in table.columns.items():
        for name, cell in zip(names, column.values.tolist(), strict=True):
            facts: Sequence[tuple[str, *tuple[Term, ...]]]
            if column.kind == "text" and (text := column.texts[cell]):
                facts = [("value", text), *terms(text)]
            elif column.kind == "text" or math.isnan(cell):
                facts = [("missing",)]
            elif column.kind == "date":
                facts = [("date", _stamp(cell))]
            else:
                scaled = [("scaled", k, _floor(cell, k)) for k in sorted(places.get(title, ()))]
                facts = [("number", _floor(cell, 0)), *scaled]
            yield from (atom(kind, name, title, *rest) for kind, *rest in facts if kind in wanted)
        if column.spelt and "spelt" in wanted:
            for name, code in zip(names, column.spelt.values.tolist(), strict=True):
                if text := column.spelt.texts[code]:
                    yield atom("spelt", name, title, text)


def side_facts(table: Table, names: Sequence[Term], checks: Iterable[Check]) -> Iterator[Struct]:
    """For each threshold that is too long for an integer, the rows that pass it."""
    for check in filter(_is_long, dict.fromkeys(checks)):
        yield from (_side(check, name) for name in compress(names, check.holds(table)))


def _is_long(check: Check) -> bool:
    return check.kind == "number" and abs(_scaled(check.value)[1]) >= ASP_INTEGERS[-1]


def _side(check: Check, row: Term) -> Struct:
    return atom(SIDES[check.negated], row, check.column, in_digits(check.value))


def _reading(check: Check) -> tuple[Struct, int]:
    """The fact that a threshold reads, less its last argument, and the bound on that."""
    if check.kind == "date":
        return atom("date", ROW, check.column), _stamp(check.value)
    places, bound = _scaled(check.value)
    if places:
        return atom("scaled", ROW, check.column, places), bound
    return atom("number", ROW, check.column), bound


def _scaled(threshold: float) -> tuple[int, int]:
    if float(threshold).is_integer() and abs(threshold) < ASP_INTEGERS[-1]:
        return 0, int(threshold)
    number = Decimal(in_digits(threshold)).normalize()
    places = -int(number.as_tuple().exponent)
    return places, int(number.scaleb(places))


def _floor(number: float, places: int) -> int:
    # The shortest decimal that names a float keeps the order of floats, so bounds agree exactly.
    scaled = Decimal(repr(number)).scaleb(max(-_ALL_PLACES, min(places, _ALL_PLACES)))
    return math.floor(max(ASP_INTEGERS[0], min(scaled, ASP_INTEGERS[-1])))  # type: ignore[arg-type]


def _stamp(days: float) -> int:
    return int(to_date(days).isoformat().replace("-", ""))


def _bounds(comparison: Struct, readings: Mapping[Term, Struct]) -> list[Check]:
    name, (subject, bound) = comparison
    if subject not in readings:
        name, subject, bound = _MIRRORED[name], bound, subject
    if subject not in readings or not isinstance(bound, int) or name == "!=":
        raise InputError(
            f"{Literal(comparison)}: compare the N of number(R,Column,N), scaled/4 or date/3"
            " with an integer, by <, <=, =, >= or >"
        )
    kind, (_, column, *rest) = readings[subject]

    def check(step: int, below: bool) -> Check:
        try:
            if kind == "date":
                days = (datetime.date.fromisoformat(f"{bound:08}") - EPOCH).days
                to_date(days + step)
                return Check(to_text(column), "date", float(days + step), below)
            places = int(str(rest[0])) if kind == "scaled" else 0
            if math.isinf(threshold := float(f"{bound + step}e{-places}")):
                raise ValueError("the threshold is too large")
            return Check(to_text(column), "number", threshold, below)
        except (ValueError, OverflowError) as error:
            raise InputError(f"{readings[subject]}, {Literal(comparison)}: {error}") from None

    return [check(step, below) for step, below in BOUNDS[name]]


def to_text(term: Term) -> str:
    """What a constant says."""
    if not isinstance(term, str | String):
        shown = term.name if isinstance(term, Var) else term
        raise InputError(f"{shown} must be a name or a text; numbers go in number(R,Column,N)")
    return term.text if isinstance(term, String) else term


def _term(fact: Struct) -> str:
    if fact.name == "spelt":
        return tidy(to_text(fact.args[2]))
    text = fold(to_text(fact.args[2]))
    if fact.name != "value" and (fact.name, text) not in terms(text):
        raise InputError(f"{fact}: give one word, or two with a space between and no punctuation")
    return text
