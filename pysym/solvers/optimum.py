"""The best answer set of a program, and the way that it is searched for."""

from collections.abc import Callable
from typing import NamedTuple

from pysym.errors import InputError
from pysym.logic.terms import LARGEST, Struct

UNLIMITED = LARGEST
"""As a number of conflicts."""
DESCENT = "bb"


class Optimum(NamedTuple):
    atoms: list[Struct] | None
    """The shown atoms of the best answer set found; None if there was none."""
    proved: bool
    """Whether the search ran to its end, so that nothing better exists."""

    @property
    def is_unsatisfiable(self) -> bool:
        return self.atoms is None and self.proved

    def picks(self, encoding: str, candidates: int) -> list[int]:
        """The numbers in its `pick/1` atoms, in order."""
        found = {each.args[0] for each in self.atoms or () if each.signature == ("pick", 1)}
        if strays := found - set(range(candidates)):
            raise InputError(f"{encoding}.lp picks {min(map(str, strays))}, which is no candidate")
        return [number for number in range(candidates) if number in found]


def optimum(search: Callable[[str], Optimum], by_cores: str = "usc,oll,stratify") -> Optimum:
    """Core-guided search proves optima fastest but may end with no model; then descend instead.

    `search` is given one of clingo's `--opt-strategy` values.
    """
    found = search(by_cores)
    return found if found.proved else search(DESCENT)


def flags(strategy: str) -> list[str]:
    """clingo's options for a strategy. A descent starts where the `#heuristic` says."""
    return [f"--opt-strategy={strategy}", *(["--heuristic=Domain"] if strategy == DESCENT else [])]
