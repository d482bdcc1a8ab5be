"""A theory with its background, as one program for plain clingo or plain swipl.

The translation from ASP is imported on first use, since it loads clingo.
"""

from collections.abc import Sequence

from pysym.core.consult import consultable
from pysym.core.theory import Theory
from pysym.logic.terms import Struct


def asp_program(theory: Theory) -> str:
    """The program for plain clingo."""
    return f"{theory}\n\n{theory.background}"


def swipl_program(theory: Theory, facts: Sequence[Struct] = ()) -> str:
    """The program for plain swipl. It follows facts that are added later, or throws."""
    if theory.dialect == "prolog":
        return consultable(theory, facts)
    from pysym.core.translation import live_program

    return live_program(theory, facts)


def prolog_program(theory: Theory, facts: Sequence[Struct] = ()) -> str:
    """The program that answers queries: for ASP, clingo's answer set and the rules behind it."""
    if theory.dialect == "prolog":
        return consultable(theory, facts)
    from pysym.core.translation import solved_program

    return solved_program(theory, facts)


def prolog_goal(theory: Theory, goal: str) -> str:
    """The goal for `prolog_program`. About an ASP theory, it may be written in ASP."""
    if theory.dialect == "prolog":
        return goal
    from pysym.core.translation import translated_goal

    return translated_goal(theory, goal)
