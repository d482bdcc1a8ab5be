"""Abduction: the explanations of an observation are the answer sets of an encoding."""

from collections.abc import Iterable

from pysym.logic.printer import format_facts
from pysym.logic.terms import Struct
from pysym.solvers import asp


def abduce(
    facts: Iterable[Struct], encoding: str = "abduce", background: str = "", limit: int = 0
) -> list[tuple[Struct, ...]]:
    """Each explanation of the facts, as the atoms that `asp/<encoding>.lp` shows for it.

    The order is the same on every call. With a `limit`, enumeration stops at that many.
    """
    program = "\n".join([asp.encoding(encoding), background, format_facts(facts)])
    found = dict.fromkeys(map(tuple, asp.answer_sets(program, limit, ["--project=show"])))
    return sorted(found, key=repr)
