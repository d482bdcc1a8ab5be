"""A program's score: each example and ordering is solved with it afresh."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pysym.deadline import Deadline
from pysym.las import coverage
from pysym.las.task import LasTask, Ordering, PartialModel
from pysym.logic.terms import Rule


class Coverage(NamedTuple):
    """How a program does on a task's examples and orderings."""

    given: Sequence[PartialModel | Ordering]
    missed: Sequence[PartialModel | Ordering]

    @classmethod
    def of(cls, task: LasTask, rules: Sequence[Rule], deadline: Deadline) -> "Coverage":
        given: list[PartialModel | Ordering] = [*task.examples, *task.orderings]
        right = list(coverage.covered(task, rules, deadline))
        if task.orderings:
            from pysym.las.orderings import ordered

            right += ordered(task, rules, deadline)
        return cls(given, [each for each, holds in zip(given, right, strict=True) if not holds])

    @property
    def penalty(self) -> int:
        return sum(each.weight or 0 for each in self.missed)

    @property
    def violated(self) -> int:
        """How many are missed that have no weight, and so must be covered."""
        return sum(each.weight is None for each in self.missed)

    @property
    def figures(self) -> dict[str, Any]:
        return {
            "examples": len(self.given),
            "covered": len(self.given) - len(self.missed),
            "penalty": self.penalty,
            "violated": self.violated,
            "uncovered": [each.name for each in self.missed],
        }

    def __str__(self) -> str:
        counts = []
        for kind, noun in ((PartialModel, "examples"), (Ordering, "orderings")):
            if total := sum(type(each) is kind for each in self.given):
                missed = sum(type(each) is kind for each in self.missed)
                counts.append(f"{total - missed} of {total} {noun}")
        return " and ".join(counts)
