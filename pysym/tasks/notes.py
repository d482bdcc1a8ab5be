"""What the searches of `solve` say in the same words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pysym.core.theory import Theory
from pysym.deadline import Stop

NAMED = 10
"""The most examples that a note names."""
_WIDTH = 90
"""The most characters of one."""


def noted(theory: Theory, *notes: str, **figures: Any) -> Theory:
    """The theory with more notes, after its own, and more figures."""
    return replace(theory, notes=(*theory.notes, *notes), figures={**theory.figures, **figures})


def unchecked(theory: Theory, stop: Stop) -> Theory:
    """The theory, saying that the run was stopped before it could be solved."""
    stop = Stop.TIMEOUT if stop is Stop.FINISHED else stop
    note = f"Not checked: {stop.value} before these rules were solved, so they have no score."
    return noted(theory, note if theory.rules else f"No theory: {stop.value}.", stopped=stop.word)


def untested(theory: Theory, where: object, cause: str) -> Theory:
    """The theory, saying why it has no figures on the test examples."""
    return noted(theory, f"Test on {where}: no score: {cause}.")


def because(stop: Stop) -> str:
    """What ends a sentence about a run that may have been cut short."""
    return "" if stop is Stop.FINISHED else f": {stop.value}"


def unproved(has_rules: bool, stop: Stop) -> Iterator[str]:
    if has_rules:
        yield f"Best found, not proved optimal{because(stop)}."
    elif stop is not Stop.FINISHED:
        yield f"None was found before {stop.value}."


def named(cause: str, names: Sequence[str], total: int = 0) -> Iterator[str]:
    """A note with the first of some examples, if there are any. `total` may count more."""
    if shown := [name[:_WIDTH] for name in names[:NAMED]]:
        more = max(total, len(names)) - len(shown)
        yield f"{cause}: {', '.join(shown)}" + (f" and {more} more." if more else ".")
