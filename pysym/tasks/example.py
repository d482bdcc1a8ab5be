"""`pysym.Example`: an example with a context, as a Python program gives it."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

from pysym.errors import InputError
from pysym.logic.printer import ASP_INTEGERS
from pysym.logic.terms import Struct


@dataclass(frozen=True)
class Example:
    """Atoms that some answer set must have and lack; or, if not `positive`, that none may.

    `context` is an ASP program that holds for this example alone. `weight` is the penalty for
    leaving the example uncovered; with None, it must be covered.
    """

    includes: Iterable[str | Struct] = ()
    excludes: Iterable[str | Struct] = ()
    context: str = ""
    weight: int | None = None
    positive: bool = True

    def __post_init__(self) -> None:
        for side in ("includes", "excludes"):
            given = getattr(self, side)
            if isinstance(given, str | Struct) or not isinstance(given, Iterable):
                raise InputError(f"an example's {side} is a list of atoms, not {given!r:.40}")
            object.__setattr__(self, side, tuple(given))
        if not isinstance(self.context, str):
            raise InputError(f"an example's context is ASP text, not {self.context!r:.40}")
        weight = self.weight
        if weight is not None and not (
            isinstance(weight, Integral) and 0 < int(weight) < ASP_INTEGERS.stop
        ):
            raise InputError(f"an example's weight is a whole number above 0, not {weight!r:.40}")
