"""A theory with its Prolog background, as one program to consult."""

import re
from collections.abc import Sequence

from pysym.core.theory import Theory
from pysym.logic.printer import format_facts, format_term
from pysym.logic.program import Signature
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
    But a background that mentions what they define is loaded without them, as it was to learn them.
    """
    from pysym.solvers.prolog_bundle import is_bundle

    preamble = ":- encoding(utf8).\n:- style_check(-discontiguous).\n"
    background, rules = theory.background, f"{theory}\n\n{format_facts(facts, 'prolog')}"
    heads = {atom.signature for atom in (*(scored.rule.head for scored in theory.rules), *facts)}
    if is_bundle(background):
        rules = "\n".join([*declarations("multifile", sorted(heads)), rules])
    else:
        # Stored models may hold several files in a row, with the directives that joined them.
        background = _OF_A_FILE.sub("", background)
    names = [re.escape(name) for name, _ in heads if name in background]
    if not any(re.search(rf"(?<!\w){name}(?!\w)", background) for name in names):
        return preamble + rules + background
    if is_bundle(background):
        rules = "".join(map(_unimported, sorted(heads))) + rules
    if '"' in rules and "double_quotes" in background:
        rules = f":- set_prolog_flag(double_quotes, string).\n{rules}"
    return f"{preamble}{background}\n{rules}"


def _unimported(signature: Signature) -> str:
    """A directive by which the theory's definition takes the place of an imported one."""
    name, arity = f"({format_term(signature[0], 'prolog')})", signature[1]
    return (
        f":- functor(Head, {name}, {arity}), current_predicate({name}/{arity}),\n"
        "   predicate_property(Head, imported_from(From)), module_property(From, class(user))\n"
        f"   -> abolish({name}/{arity}) ; true.\n"
    )
