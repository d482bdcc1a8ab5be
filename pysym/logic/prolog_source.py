"""Prolog text, split into its clauses without running it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pysym.errors import InputError
from pysym.logic.parser import parse_atom, parse_rule
from pysym.logic.printer import format_rule
from pysym.logic.program import Signature
from pysym.logic.terms import Rule

_TOKEN = re.compile(
    r"""(?P<comment>%[^\n]*|/\*.*?\*/)
      | (?P<stop>\.(?=[\s%]|\Z))
      | 0'(?:\\.|''|.)
      | (?P<quote>['"`])(?:\\x\w+\\|\\.|(?!(?P=quote)).)*+(?P=quote)
      | [-+*/\\^<>=~:.?@#&$]+ | \w+ | \S""",
    re.VERBOSE | re.DOTALL,
)
_OPERATORS = frozenset({"is", "=", "==", "\\=", "\\==", "/", "//", "**", "^"})
"""Those that a `Rule` does not tell from another."""


def clauses(text: str) -> Iterator[tuple[int, int]]:
    """Where each clause or directive starts and ends."""
    start = None
    for token in _TOKEN.finditer(text):
        if start is None and not token["comment"]:
            start = token.start()
        if start is not None and token["stop"]:
            yield start, token.end()
            start = None
    if start is not None:
        yield start, len(text.rstrip())


def heads(clause: str) -> set[Signature]:
    """The predicate that a clause defines, if its head is a plain atom."""
    necks = (token.start() for token in _TOKEN.finditer(clause) if token[0].startswith(":-"))
    with suppress(InputError):
        return {parse_atom(clause[: next(necks, None)], "prolog").signature}
    return set()


def as_rule(clause: str) -> Rule:
    """The clause as a rule; an InputError unless that rule, printed, means the same."""
    rule = parse_rule(clause, "prolog")
    if _operators(clause) != _operators(format_rule(rule, "prolog")):
        raise InputError(f"{clause} is not a plain rule")
    return rule


def tabled(directive: str) -> list[Signature]:
    """The predicates of a directive such as `:- table path/2.`"""
    words = [token[0] for token in _TOKEN.finditer(directive) if token[0] not in "(),."]
    names, slashes, arities = words[2::3], words[3::3], words[4::3]
    if words[1:2] != ["table"] or set(slashes) != {"/"} or not all(map(str.isdecimal, arities)):
        return []
    return [(parse_atom(n, "prolog").name, int(a)) for n, a in zip(names, arities, strict=False)]


def _operators(clause: str) -> list[str]:
    tokens = (token[0].rstrip("-") for token in _TOKEN.finditer(clause))
    return [token for token in tokens if token in _OPERATORS]
