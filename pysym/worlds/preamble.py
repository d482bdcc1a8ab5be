"""A theory's background opens with bundled rules, of which Python runs its own copy. The rest is
the user's."""

from collections.abc import Iterable

from pysym.errors import InputError
from pysym.logic.program import Statement, has_interval
from pysym.logic.terms import Literal, Rule
from pysym.solvers import encodings
from pysym.solvers.asp_source import statements

_LATER_TERMS = ("twice(", "beside(", "around(")
"""The terms of `world.lp` that the first exports lack."""


def after_preamble(background: str, preamble: str, known: str = "") -> str:
    """The user's part. If it is the `known` text but for blank lines, it is that."""
    if background.startswith(preamble):
        return background.removeprefix(preamble)
    own = _additions(background, preamble, "the background")
    return known if own.strip() == known.strip() else own


def with_replacements(background: str, bundled: Iterable[str]) -> str:
    """The user's part, after what the encodings in force add to these bundled ones."""
    for name in filter(encodings.is_replaced, bundled):
        added = _additions(encodings.encoding(name), encodings.bundled(name).text, f"{name}.lp")
        if added not in background:
            background = f"{added}\n{background}"
    return background


def as_normal_rule(statement: Statement) -> Rule | None:
    """One of the user's statements, if it has only atoms, negations and comparisons."""
    head, parts, _, chosen = statement
    body = tuple(part for part in parts if isinstance(part, Literal))
    if head is None or chosen or len(body) < len(parts):
        return None
    return None if any(map(has_interval, [head, *(x.atom for x in body)])) else Rule(head, body)


def _additions(text: str, original: str, where: str) -> str:
    """What the text has besides the original's statements, each of which it must keep."""
    missing = {"".join(code.split()): original[a:b] for a, b, code in statements(original)}
    early, end = list[str](), 0
    for start, stop, code in statements(text):
        if missing.pop(key := "".join(code.split()), None) or key.startswith("offset("):
            early += [text[end:start][a:b] + "\n" for a, b, _ in statements(text[end:start])]
            end = stop
    for key, statement in missing.items():
        if not key.startswith(("offset(", "#defined", *_LATER_TERMS)):
            raise InputError(
                f"{where} lacks or changes {statement} The agent runs its own copy of that rule:"
                " add rules beside it instead"
            )
    return "".join(early) + text[end:].lstrip("\n")
