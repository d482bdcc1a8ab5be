"""A theory with its Prolog background, as one program to consult."""

from collections.abc import Sequence

from pysym.core.theory import Theory
from pysym.logic.printer import format_facts
from pysym.logic.terms import Struct


def consultable(theory: Theory, facts: Sequence[Struct] = ()) -> str:
    """The program of a theory whose dialect is Prolog."""
    preamble = ":- encoding(utf8).\n:- style_check(-discontiguous).\n"
    return f"{preamble}{theory}\n\n{format_facts(facts, 'prolog')}{theory.background}"
