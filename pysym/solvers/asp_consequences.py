"""What holds in some, or in all, of a program's answer sets."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal

from pysym.deadline import Deadline
from pysym.errors import LimitError
from pysym.logic.program import Signature
from pysym.logic.terms import Struct
from pysym.solvers import asp_source
from pysym.solvers.asp_text import Source
from pysym.solvers.optimum import UNLIMITED


def consequences(
    kind: Literal["brave", "cautious"],
    sources: Sequence[Source],
    only: Collection[Signature],
    constants: Mapping[str, object],
    deadline: Deadline,
    own: str = "",
    optimal: bool = True,
) -> list[Struct] | None:
    """The atoms of these predicates; None if there is no answer set.

    With `optimal`, only the answer sets that the program's own optimisation prefers count.
    """
    options = ["--models=0", f"--enum-mode={kind}", f"--opt-mode={'optN' if optimal else 'ignore'}"]
    # With clingo's usual signs, each answer set differs from the last by an atom or so.
    options += ["--sign-def=rnd", "--save-progress=0"]
    found = asp_source.optimise(
        sources, f"{own}\n{showing(only)}", UNLIMITED, options, deadline, constants
    )
    if not found.proved:
        deadline.check()
        raise LimitError(f"{sources[0].name}: its {kind} consequences took too long to find")
    if found.atoms is None:
        return None
    return [each for each in found.atoms if type(each) is Struct and each.signature in only]


def showing(signatures: Iterable[Signature]) -> str:
    """Statements that show these predicates, beside whatever the program itself shows."""
    return "".join(["#show.", *(f"#show {name}/{arity}." for name, arity in sorted(signatures))])
