"""What a theory for one target is scored on."""

import math
from typing import NamedTuple

from pysym.core import bits, bitsets
from pysym.core.candidates import Examples
from pysym.relational.knowledge.background import RuleSet

_CERTAIN = 1000.0
"""In an exact theory, the literals that a missed positive costs: more than any rule has."""
_EXACT_EXTRA = 0.2
"""In an exact theory, the share of their bits that constants cost: enough to break ties."""


class Hypothesis(NamedTuple):
    """A program for one target, with what the search believes of it."""

    program: RuleSet
    bits: tuple[float, ...]
    """For each rule."""
    covers: int
    cost: float
    """In literals, under the objective that it was found for."""

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.program.rules)


class Objective(NamedTuple):
    """Costs are in literals. In a set of examples the positives are the low bits."""

    positives: int
    negatives: int
    literal_bits: float
    miss_cost: float
    false_cost: float

    @classmethod
    def exact(cls, positives: int, negatives: int, literal_bits: float) -> "Objective":
        """No negative, then as many positives as can be, then the fewest literals."""
        return cls(positives, negatives, literal_bits, _CERTAIN, math.inf)

    @classmethod
    def noisy(cls, positives: int, negatives: int, literal_bits: float) -> "Objective":
        """The fewest bits, each error being named in a list of exceptions."""
        error = bits.exception(max(2, positives + negatives)) / literal_bits
        return cls(positives, negatives, literal_bits, error, error)

    @property
    def is_exact(self) -> bool:
        return self.false_cost == math.inf

    @property
    def needs_all(self) -> bool:
        """Whether a positive must be covered, however much that takes."""
        return self.miss_cost >= _CERTAIN

    @property
    def extra_rate(self) -> float:
        """Literals for each bit of a constant."""
        return (_EXACT_EXTRA if self.is_exact else 1) / self.literal_bits

    @property
    def examples(self) -> Examples:
        return Examples(
            bitsets.full(self.positives),
            bitsets.full(self.negatives) << self.positives,
            self.miss_cost * self.literal_bits,
            negative_weight=min(self.false_cost / self.miss_cost, self.positives + 1),
        )

    def split(self, covers: int) -> tuple[int, int]:
        """The positives and the negatives in a set of examples."""
        return covers & bitsets.full(self.positives), covers >> self.positives

    def data_cost(self, covers: int) -> float:
        """The cost of the errors of a theory that covers these examples."""
        pos, neg = self.split(covers)
        missed = (self.positives - pos.bit_count()) * self.miss_cost
        return missed + (neg.bit_count() * self.false_cost if neg else 0)
