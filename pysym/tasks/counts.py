"""How a theory did on some examples."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pysym.relational.knowledge.background import STUCK


class Counts(NamedTuple):
    true_positives: int = 0
    false_negatives: int = 0
    false_positives: int = 0
    true_negatives: int = 0
    undecided_positives: int = 0
    """Those on which the solver threw or passed a limit. They are never counted as right."""
    undecided_negatives: int = 0

    @classmethod
    def of(cls, positives: Sequence[int], negatives: Sequence[int]) -> "Counts":
        """From the solver's outcome for each example."""
        found, wrong = (sum(outcome > 0 for outcome in side) for side in (positives, negatives))
        stuck = positives.count(STUCK), negatives.count(STUCK)
        return cls(found, positives.count(0), wrong, negatives.count(0), *stuck)

    @classmethod
    def total(cls, each: Iterable["Counts"]) -> "Counts":
        return cls(*map(sum, zip(*each, strict=True)))

    @property
    def positives(self) -> int:
        return self.true_positives + self.false_negatives + self.undecided_positives

    @property
    def negatives(self) -> int:
        return self.true_negatives + self.false_positives + self.undecided_negatives

    @property
    def undecided(self) -> int:
        return self.undecided_positives + self.undecided_negatives

    @property
    def errors(self) -> int:
        return self.false_negatives + self.false_positives + self.undecided

    @property
    def rates(self) -> dict[str, float]:
        """Those that these examples can tell. Accuracy is the mean of the other two."""
        rates = {}
        if self.positives:
            rates["recall"] = self.true_positives / self.positives
        if self.negatives:
            rates["specificity"] = self.true_negatives / self.negatives
        if len(rates) == 2:
            rates["accuracy"] = sum(rates.values()) / 2
        return rates

    @property
    def figures(self) -> dict[str, float]:
        return self.rates | self._asdict()

    def verdict(self, has_rules: bool, is_noisy: bool) -> str:
        """What kind of theory has these counts."""
        if not has_rules:
            return "no theory"
        if not self.negatives:
            return "theory from positives only"
        if not self.errors:
            return "exact theory"
        if is_noisy:
            return "MDL theory, taking the data as noisy"
        if self.false_positives or self.undecided_negatives:
            return "no exact theory; the best found"
        return "no exact theory; the best found that derives no negative"

    def __str__(self) -> str:
        sides = []
        if self.positives:
            sides.append(f"{self.true_positives} of {self.positives} positives")
        if decided := self.negatives - self.undecided_negatives:
            sides.append(f"{self.false_positives} of {decided} negatives")
        clauses = [f"derives {' and '.join(sides)}"] if sides else []
        if self.undecided:
            clauses.append(
                f"Prolog threw an error or passed its limit on {self.undecided_positives} of the"
                f" positives and on {self.undecided_negatives} further negatives"
            )
        return "; ".join(clauses)
