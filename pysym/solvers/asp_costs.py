"""Rewrite weak constraints and `#minimize` as rules, so that a program can reason on its costs."""

from functools import lru_cache

from clingo.ast import ASTType

from pysym.solvers.asp_text import Source, refuse_unsafe
from pysym.solvers.asp_tree import trees


@lru_cache(maxsize=64)
def reified(source: Source, name: str) -> Source:
    """The program with rules for `name(Level,Weight,Terms)` in place of what it minimises."""
    if not any(mark in source.text for mark in (":~", "#minimi", "#maximi")):
        return source
    refuse_unsafe(source.text, source.name)
    try:
        nodes = trees(source.text)
    except RuntimeError:
        return source  # for the solver to name the fault
    lines = []
    for node in nodes:
        if node.ast_type == ASTType.Minimize:
            terms, body = ",".join(map(str, node.terms)), "; ".join(map(str, node.body))
            head = f"{name}_if({node.priority},{node.weight},t({terms}))"
            lines.append(f"{head} :- {body or '#true'}.")
        else:
            lines.append(str(node))
    # clingo ignores a tuple whose weight or level is no number.
    lines.append(f"#program base. {name}(L,W,T) :- {name}_if(L,W,T), |L| >= 0, |W| >= 0.")
    return Source(source.name, "\n".join(lines))
