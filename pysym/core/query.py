"""Questions about a theory, answered by Prolog."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pysym.core.export import prolog_goal, prolog_program, swipl_program
from pysym.core.theory import Facts, ScoredRule, Theory
from pysym.errors import InputError, did_you_mean
from pysym.logic.parser import parse_atom
from pysym.logic.printer import format_term
from pysym.logic.terms import Dialect, Struct
from pysym.solvers import prolog


class Proof(NamedTuple):
    goal: str
    because: tuple["Proof", ...]

    def __str__(self) -> str:
        lines, pending = [], [(self, 0)]
        while pending:
            proof, depth = pending.pop()
            lines.append("  " * depth + proof.goal)
            pending += [(each, depth + 1) for each in reversed(proof.because)]
        return "\n".join(lines)


def answers(
    theory: Theory, goal: str, facts: Facts = (), trust: bool = False
) -> list[dict[str, Any]]:
    return [dict(pairs) for pairs in _ask(theory, "answers", goal, facts, trust)]


def why(theory: Theory, goal: str, facts: Facts = (), trust: bool = False) -> Proof | None:
    proved: list[Proof] = []
    for text, count in _ask(theory, "why", goal, facts, trust):
        start = len(proved) - count
        proved[start:] = [Proof(text, tuple(proved[start:]))]
    return proved[0] if proved else None


def why_not(theory: Theory, goal: str, facts: Facts = (), trust: bool = False) -> list[str]:
    return [
        f"{literal} fails" + (f" after {', '.join(held)}" if held else "")
        for literal, held in _ask(theory, "why_not", goal, facts, trust)
    ]


def toplevel(theory: Theory, facts: Facts = (), trust: bool = False) -> None:
    if theory.dialect == "asp":  # with live rules, which follow what the user asserts
        prolog.toplevel(swipl_program(theory, _atoms(theory, facts)), [], trust)
    else:
        prolog.toplevel(*_program(theory, facts), trust)


def _ask(theory: Theory, kind: str, goal: str, facts: Facts, trust: bool) -> Any:
    if not goal.strip():
        raise InputError("the goal is empty")
    program, added = _program(theory, facts)
    goal = prolog_goal(theory, goal)
    try:
        return prolog.ask(program, kind, goal, added, trust)
    except InputError as error:
        unknown = re.match(r"unknown predicate (\w+)/", str(error))
        known = set(re.findall(r"^(?!asp_|pysym_)[a-z]\w*", program, re.MULTILINE))
        hint = did_you_mean(unknown[1], known - {unknown[1]}) if unknown else ""
        raise InputError(f"{error}{hint}") from None


def _program(theory: Theory, facts: Facts) -> tuple[str, list[str]]:
    """The program, and the facts that are still to be added to it."""
    dialect, atoms = theory.dialect, _atoms(theory, facts)
    parts = theory.rules, dialect, theory.background, theory.tabled
    if dialect == "asp":
        return _translated(*parts, atoms), []
    return _translated(*parts, ()), [format_term(atom, "prolog") for atom in atoms]


def _atoms(theory: Theory, facts: Facts) -> tuple[Struct, ...]:
    return tuple(parse_atom(f, theory.dialect) if isinstance(f, str) else f for f in facts)


@lru_cache(maxsize=1)
def _translated(
    rules: tuple[ScoredRule, ...],
    dialect: Dialect,
    background: str,
    tabled: tuple[tuple[str, int], ...],
    facts: Sequence[Struct],
) -> str:
    return prolog_program(Theory(rules, "", dialect, background, tabled=tabled), facts)
