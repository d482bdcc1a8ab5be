"""Abduction: the explanations of an observation are the answer sets of an encoding."""

from collections.abc import Iterable

from pysym.logic.printer import format_facts
from pysym.logic.terms import Struct
from pysym.solvers import encodings


def abduce(
    facts: Iterable[Struct], encoding: str = "abduce", limit: int = 0
) -> list[tuple[Struct, ...]]:
    """Each explanation of the facts, as the atoms that `asp/<encoding>.lp` shows for it.

    The order is the same on every call. With a `limit`, enumeration stops at that many.
    """
    answers = encodings.answer_sets(encoding, format_facts(facts), limit, ["--project=show"])
    found = dict.fromkeys(map(tuple, answers))
    return sorted(found, key=repr)
