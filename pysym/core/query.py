"""Questions about a theory, answered by Prolog."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pysym.core.export import prolog_program
from pysym.core.theory import Facts, ScoredRule, Theory
from pysym.errors import InputError, did_you_mean
from pysym.logic.parser import parse_atom, parse_body
from pysym.logic.printer import format_literal
from pysym.logic.terms import Dialect, Struct
from pysym.solvers import prolog


class Proof(NamedTuple):
    goal: str
    because: tuple["Proof", ...]

    def __str__(self) -> str:
        return "\n".join([self.goal, *map(str, self.because)]).replace("\n", "\n  ")


def answers(
    theory: Theory, goal: str, facts: Facts = (), trust: bool = False
) -> list[dict[str, Any]]:
    return [dict(pairs) for pairs in _ask(theory, "answers", goal, facts)]


def why(theory: Theory, goal: str, facts: Facts = (), trust: bool = False) -> Proof | None:
    def proof(tree: Any) -> Proof:
        return Proof(tree[0], tuple(map(proof, tree[1])))

    return next(map(proof, _ask(theory, "why", goal, facts)), None)


def why_not(theory: Theory, goal: str, facts: Facts = (), trust: bool = False) -> list[str]:
    return [
        f"{literal} fails" + (f" after {', '.join(held)}" if held else "")
        for literal, held in _ask(theory, "why_not", goal, facts)
    ]


def toplevel(theory: Theory, facts: Facts = (), trust: bool = False) -> None:
    prolog.toplevel(_program(theory, facts))


def _ask(theory: Theory, kind: str, goal: str, facts: Facts) -> Any:
    if not goal.strip():
        raise InputError("the goal is empty")
    program = _program(theory, facts)
    try:
        return prolog.ask(program, kind, _in_prolog(goal) if theory.dialect == "asp" else goal)
    except InputError as error:
        unknown = re.match(r"unknown predicate (\w+)/", str(error))
        known = set(re.findall(r"^[a-z]\w*", program, re.MULTILINE))
        hint = did_you_mean(unknown[1], known - {unknown[1]}) if unknown else ""
        raise InputError(f"{error}{hint}") from None


def _in_prolog(goal: str) -> str:
    """A goal about an ASP theory may be written in ASP, with `not`, `!=` and "strings"."""
    if not re.search(r'\bnot\s|!=|<=|"', goal):
        return goal
    try:
        return ", ".join(format_literal(literal, "prolog") for literal in parse_body(goal))
    except InputError:
        return goal


def _program(theory: Theory, facts: Facts) -> str:
    dialect = theory.dialect
    atoms = tuple(parse_atom(f, dialect) if isinstance(f, str) else f for f in facts)
    return _translated(theory.rules, dialect, theory.background, theory.tabled, atoms)


@lru_cache(maxsize=1)
def _translated(
    rules: tuple[ScoredRule, ...],
    dialect: Dialect,
    background: str,
    tabled: tuple[tuple[str, int], ...],
    facts: Sequence[Struct],
) -> str:
    return prolog_program(Theory(rules, "", dialect, background, tabled=tabled), facts)
