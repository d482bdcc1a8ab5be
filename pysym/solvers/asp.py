"""clingo in this process, for pysym's own encodings.

Nothing can stop a grounding here, so users' text goes to `pysym.solvers.asp_source`. clingo never
frees a symbol, so callers that run for long describe their problems with small, reused integers.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import clingo

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError
from pysym.logic.parser import parse_atom
from pysym.logic.terms import Struct
from pysym.solvers.asp_source import refuse_unsafe
from pysym.solvers.optimum import Optimum

_POLL_SECONDS = 0.05
_atom = lru_cache(maxsize=1 << 14)(parse_atom)


def answer_sets(program: str, limit: int = 0, options: Sequence[str] = ()) -> list[list[Struct]]:
    """The shown atoms of each answer set, up to `limit` of them (0: all)."""
    found: list[list[Struct]] = []
    with grounded(program, [f"--models={limit}", *options]) as control:
        control.solve(on_model=lambda model: found.append(_atoms(model.symbols(shown=True))))
    return found


def consequences(program: str) -> list[Struct]:
    """The shown atoms of a program that must have exactly one answer set."""
    found = answer_sets(program, limit=2)
    if len(found) != 1:
        raise InputError(f"the program has {'several answer sets' if found else 'no answer set'}")
    return found[0]


def optimise(
    program: str, conflicts: int, options: Sequence[str] = (), deadline: Deadline = NEVER
) -> Optimum:
    """Minimise, giving up after so many conflicts: unlike seconds, they do not depend on load."""
    best: list[Sequence[clingo.Symbol]] = []

    def keep(model: clingo.Model) -> None:
        best[:] = [model.symbols(shown=True)]

    with (
        grounded(program, [f"--solve-limit={conflicts}", *options]) as control,
        control.solve(on_model=keep, async_=True) as search,
    ):
        while not search.wait(_POLL_SECONDS):
            if not deadline.left():
                search.cancel()
        proved = search.get().exhausted
    return Optimum(_atoms(best[0]) if best else None, proved)


@contextmanager
def grounded(program: str, options: Sequence[str] = ()) -> Iterator[clingo.Control]:
    """A control with the program grounded. Errors in the block carry clingo's own diagnosis."""
    if "#script" in program or "#include" in program:
        refuse_unsafe(program, "<program>")
    messages: list[str] = []
    control = clingo.Control(["--warn=none", *options], lambda _, text: messages.append(text))
    try:
        control.add("base", [], program)
        control.ground([("base", [])])
        yield control
    except RuntimeError as error:
        raise InputError("".join(messages[:2]).strip() or str(error)) from None


def _atoms(symbols: Sequence[clingo.Symbol]) -> list[Struct]:
    # Sorted, since clingo's own order depends on what the process has solved before.
    return [_atom(text) for text in sorted(map(str, symbols))]
