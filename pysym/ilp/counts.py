"""How a run ended, and how its theory did on some examples."""

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple


class Stop(Enum):
    FINISHED = "finished"
    TIMEOUT = "the time ran out"
    INTERRUPTED = "it was interrupted"

    @property
    def word(self) -> str:
        return self.name.lower()


class Counts(NamedTuple):
    true_positives: int = 0
    false_negatives: int = 0
    false_positives: int = 0
    true_negatives: int = 0

    @classmethod
    def of(cls, positives: Sequence[int], negatives: Sequence[int]) -> "Counts":
        found, wrong = (sum(outcome > 0 for outcome in side) for side in (positives, negatives))
        return cls(found, len(positives) - found, wrong, len(negatives) - wrong)

    @classmethod
    def total(cls, each: Iterable["Counts"]) -> "Counts":
        return cls(*map(sum, zip(*each, strict=True)))

    @property
    def accuracy(self) -> float:
        """Balanced: the mean of the rates on the positives and on the negatives."""
        sides = (self[0], self[1]), (self[3], self[2])
        rates = [right / (right + wrong) for right, wrong in sides if right + wrong]
        return sum(rates) / len(rates)

    def __str__(self) -> str:
        found, missed, wrong, refused = self
        text = f"derives {found} of {found + missed} positives"
        return text + (f" and {wrong} of {wrong + refused} negatives" if wrong + refused else "")
