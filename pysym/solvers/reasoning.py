"""Brave and cautious consequences: what holds in some answer set, or in every one."""

from collections.abc import Mapping, Sequence

from pysym.deadline import NEVER, Deadline
from pysym.errors import LimitError
from pysym.logic.program import Signature
from pysym.logic.terms import Struct
from pysym.solvers.asp_source import GROUNDING_SECONDS, Source, optimise

_ANY_CONFLICTS = 2**32 - 1


def entailed(
    sources: Sequence[Source],
    only: Sequence[Signature],
    brave: bool,
    optimal: bool = False,
    constants: Mapping[str, object] | None = None,
    deadline: Deadline = NEVER,
) -> list[Struct] | None:
    """These predicates' atoms in some answer set, or in all; None if there is no answer set.

    With `optimal`, only the answer sets of least cost count.
    """
    shown = "".join(f"#show {name}/{arity}." for name, arity in only)
    options = [
        "--models=0",
        f"--enum-mode={'brave' if brave else 'cautious'}",
        f"--opt-mode={'optN' if optimal else 'ignore'}",
    ]
    atoms, is_whole = optimise(sources, shown, _ANY_CONFLICTS, options, deadline, constants)
    if not is_whole:
        deadline.check()
        raise LimitError(f"going through the answer sets passed the limit of {GROUNDING_SECONDS} s")
    return None if atoms is None else [each for each in atoms if each.signature in only]
