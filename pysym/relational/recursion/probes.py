"""One target's examples, smallest first: recursive clauses are tried on the smallest."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

from pysym.logic.program import Signature
from pysym.relational.bias.bodies import Spelled
from pysym.relational.knowledge.relations import Key, Mode, Relation
from pysym.relational.search.problem import Problem

SPARE_DEPTH, FLAT_DEPTH = 10, 120
"""Levels of calls: beyond those that an example's size explains, and where terms have no size."""
_TRIVIAL_CELLS, _STRUCTURED_CELLS = 5, 15
"""Smaller examples are poor probes; some example must be larger for size to bound depth."""


@runtime_checkable
class TermBackground(Protocol):
    """A background that computes new terms, so that a search has to keep to likely ones."""

    def parts(self, constant: int) -> tuple[list[int], list[int]]:
        """What a recursion over this term may pass through; and the constants inside it."""

    def trial(self, relation: Relation, mode: Mode, keys: Sequence[Key]) -> list[list[Key] | None]:
        """A few answers to each call; None where it throws, runs long or leaves one open."""

    def spelled(
        self, signature: Signature, goal: Spelled
    ) -> Callable[[Mode, list[Key]], list[list[Key]]]:
        """A function that calls the goal. It, and trials, know the goal by this signature."""


class Probes:
    """An example is known by its place in `atoms`, which is also its bit in a coverage."""

    def __init__(self, problem: Problem) -> None:
        self.atoms: list[Key] = [
            tuple(row) for side in (problem.pos, problem.neg) for row in side.columns.T.tolist()
        ]
        self.cells = cells = problem.background.cells(self.atoms)
        self.depths = [FLAT_DEPTH] * len(cells)
        if max(cells) > _STRUCTURED_CELLS:
            self.depths = [SPARE_DEPTH + size // 2 for size in cells]
        by_size = sorted(range(len(cells)), key=lambda i: (cells[i] < _TRIVIAL_CELLS, cells[i]))
        self.pos = [example for example in by_size if example < problem.pos.size]
        self.neg = [example for example in by_size if example >= problem.pos.size]

    def arguments(self, positions: Mode, examples: Sequence[int]) -> list[Key]:
        """These arguments of each example."""
        return [tuple([self.atoms[example][i] for i in positions]) for example in examples]
