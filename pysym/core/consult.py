"""A theory with its Prolog background, as one program to consult."""

import re
from collections.abc import Sequence

from pysym.core.theory import Theory
from pysym.logic.printer import format_facts
from pysym.logic.terms import Struct
from pysym.logic.translate import declarations

_OF_A_FILE = re.compile(
    r"^:-\s*(?:module\([^.]*\)|(?:consult|ensure_loaded|include|use_module)\((?!library\()[^()]*\)"
    r"|\[(?!library\()[^()\]]*\])\s*\.(?=\s)",
    re.MULTILINE,
)


def consultable(theory: Theory, facts: Sequence[Struct] = ()) -> str:
    """The program of a theory whose dialect is Prolog.

    The rules come first, where the background's flags, operators and expansions cannot change them.
    """
    from pysym.solvers.prolog_bundle import is_bundle

    lines = [":- encoding(utf8).", ":- style_check(-discontiguous)."]
    background = theory.background
    if is_bundle(background):
        heads = [scored.rule.head for scored in theory.rules]
        lines += declarations("multifile", sorted({atom.signature for atom in (*heads, *facts)}))
    else:
        # Stored models may hold several files in a row, with the directives that joined them.
        background = _OF_A_FILE.sub("", background)
    return "\n".join(lines) + f"\n{theory}\n\n{format_facts(facts, 'prolog')}{background}"
