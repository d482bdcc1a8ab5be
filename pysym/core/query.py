"""Questions about a theory, answered by Prolog."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pysym.core.export import asks_for_steps, prolog_goal, prolog_program, swipl_program
from pysym.core.theory import Facts, ScoredRule, Theory
from pysym.errors import InputError, did_you_mean
from pysym.logic.parser import parse_atom
from pysym.logic.printer import format_term
from pysym.logic.terms import Dialect, Struct
from pysym.solvers import confinement, prolog
from pysym.solvers.asp_source import SeveralAnswerSetsError


class Proof(NamedTuple):
    """A goal, and the proofs of those that it rests on. No method recurses: proofs can be deep."""

    goal: str
    because: tuple["Proof", ...]

    def __str__(self) -> str:
        return "\n".join("  " * depth + proof.goal for depth, proof in self._walk())

    def __repr__(self) -> str:
        return f"<proof of {self.goal} in {len(self._steps())} steps>"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Proof):
            return self._steps() == other._steps()
        return (self.goal, self.because) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.goal)

    def __reduce__(self) -> tuple[Any, ...]:
        return _assembled, (self._steps(),)

    def _walk(self, last_first: bool = False) -> Iterator[tuple[int, "Proof"]]:
        pending = [(0, self)]
        while pending:
            depth, proof = pending.pop()
            yield depth, proof
            below = proof.because if last_first else reversed(proof.because)
            pending += [(depth + 1, each) for each in below]

    def _steps(self) -> list[tuple[str, int]]:
        return [(each.goal, len(each.because)) for _, each in self._walk(last_first=True)][::-1]


def _assembled(steps: Iterable[tuple[str, int]]) -> Proof | None:
    """The proof in which each goal comes after those that prove it, with their number."""
    proved: list[Proof] = []
    for text, count in steps:
        start = len(proved) - count
        proved[start:] = [Proof(text, tuple(proved[start:]))]
    return proved[0] if proved else None


def answers(
    theory: Theory, goal: str, facts: Facts = (), trust: bool = False
) -> list[dict[str, Any]]:
    """See `Theory.query`."""
    return [dict(pairs) for pairs in _ask(theory, "answers", goal, facts, trust)]


def consequences(
    theory: Theory, goal: str, facts: Facts, brave: bool, optimal: bool
) -> list[dict[str, Any]]:
    """See `Theory.query`."""
    from pysym.core.entailment import entailed_answers

    return entailed_answers(theory, _stated(goal), _atoms(theory, facts), brave, optimal)


def why(theory: Theory, goal: str, facts: Facts = (), trust: bool = False) -> Proof | None:
    """See `Theory.why`."""
    return _assembled(_ask(theory, "why", goal, facts, trust))


def why_not(theory: Theory, goal: str, facts: Facts = (), trust: bool = False) -> list[str]:
    """See `Theory.why_not`."""
    return [
        f"{literal} fails" + (f" after {', '.join(held)}" if held else "")
        for literal, held in _ask(theory, "why_not", goal, facts, trust)
    ]


def toplevel(theory: Theory, facts: Facts = (), trust: bool = False) -> None:
    """Let the user talk to Prolog about the theory."""
    if theory.dialect == "asp":  # with live rules, which follow what the user asserts
        prolog.toplevel(swipl_program(theory, _atoms(theory, facts)), [], trust)
    else:
        prolog.toplevel(*_program(theory, facts), trust_for(theory, trust))


def _ask(theory: Theory, kind: str, goal: str, facts: Facts, trust: bool) -> Any:
    goal = _stated(goal)
    try:
        program, added = _program(theory, facts, live := asks_for_steps(theory, goal))
    except SeveralAnswerSetsError as error:
        cause = str(error).removesuffix("; it must have one")
        advice = "ask with --brave or --cautious (brave=True, cautious=True)"
        if kind != "answers":
            advice = "a proof needs one: add facts that decide it"
        raise SeveralAnswerSetsError(f"{cause}; {advice}") from None
    goal = goal if live else prolog_goal(theory, goal)
    try:
        return prolog.ask(program, kind, goal, added, trust_for(theory, trust))
    except InputError as error:
        unknown = re.match(r"unknown predicate (\w+)/", str(error))
        known = set(re.findall(r"^(?!asp_|pysym_)[a-z]\w*", program, re.MULTILINE))
        hint = did_you_mean(unknown[1], known - {unknown[1]}) if unknown else ""
        raise InputError(f"{error}{hint}") from None


def _stated(goal: str) -> str:
    if not goal.strip():
        raise InputError("the goal is empty")
    return goal


def trust_for(theory: Theory, trust: bool) -> prolog.Trust:
    """Only a Prolog model from a file can hold a stranger's code: ASP is translated here."""
    if trust or theory.dialect == "asp" or not theory.source or confinement.is_available():
        return bool(trust)
    return "sandboxed"


_trust = trust_for


def _program(theory: Theory, facts: Facts, live: bool = False) -> tuple[str, list[str]]:
    """The program, and the facts that are still to be added to it."""
    dialect, atoms = theory.dialect, _atoms(theory, facts)
    if live:
        return swipl_program(theory, atoms), []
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
