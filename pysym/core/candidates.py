"""Candidate rules whose coverage is a bitset, and the examples on which they are scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from pysym.core.bitsets import ONCE, Weights, union

T = TypeVar("T")


class Candidate(NamedTuple, Generic[T]):
    rule: T
    bits: float
    covers: int
    """The examples to which the rule applies."""
    right: int = 0
    """In a decision list: the examples whose outcome is the rule's."""


@dataclass(frozen=True)
class Examples:
    """What a set of rules is scored on. Examples are bit positions."""

    positives: int
    negatives: int
    error_bits: float
    weights: Weights = ONCE
    negative_weight: float = 1
    """How many missed positives one derived negative counts as."""

    def errors(self, covered: int) -> float:
        weigh = self.weights.of
        wrong = weigh(self.negatives & covered)
        return weigh(self.positives & ~covered) + self.negative_weight * wrong

    def cost(self, chosen: Sequence[Candidate[T]]) -> float:
        errors = self.errors(union(candidate.covers for candidate in chosen))
        return sum(candidate.bits for candidate in chosen) + self.error_bits * errors


def list_errors(chosen: Sequence[Candidate[T]], everything: int, default: int = 0) -> int:
    """The examples that a decision list gets wrong."""
    wrong, undecided = 0, everything
    for candidate in chosen:
        wrong |= undecided & candidate.covers & ~candidate.right
        undecided &= ~candidate.covers
    return wrong | undecided & ~default
