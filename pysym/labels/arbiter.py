"""Who decides a signal: a graduated pattern, else the other patterns and the network together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pysym.labels.network import Network
from pysym.labels.patterns import Matcher, Pattern
from pysym.labels.signals import Features

SAY = 0.3
"""How much a pattern's log-odds count beside the network's."""
SILENCED = 0.2
"""Under this weight a pattern has no say; one early mistake does not bring it there."""


class Ruling(NamedTuple):
    label: str | None
    confidence: float
    source: str
    pattern: Pattern | None = None
    strength: float = 0.0


class Arbiter:
    def __init__(self, patterns: Sequence[Pattern], network: Network | None) -> None:
        self.patterns, self.network = patterns, network
        self.matcher = Matcher([pattern.checks for pattern in patterns])
        checks = [check for pattern in patterns for check in pattern.checks]
        checks += network.checks if network else []
        self.features = {check.column for check in checks}
        self.compared = {check.column for check in checks if check.kind == "number"}
        met = network.labels if network else []
        self._labels = list(dict.fromkeys([*met, *(pattern.label for pattern in patterns)]))
        numbers = {label: number for number, label in enumerate(self._labels)}
        # Arrays over patterns have a last entry for no pattern at all.
        self._outcomes = np.array([*(numbers[pattern.label] for pattern in patterns), -1])
        self._unmet = (self._outcomes >= len(met)) & bool(network)
        newest = network.newest if network else 0
        self._known = np.array([*(p.id <= newest for p in patterns), False]) & ~self._unmet
        self.reweigh()

    def reweigh(self) -> None:
        """Take up the patterns' records as they now stand."""
        records = [
            (p.weight, p.near_weight, p.status == "graduated", p.wrong) for p in self.patterns
        ]
        self._weights, self._near, earned, wrong = np.array([*records, (0.5, 0.5, 0, 1)]).T
        self._earned = earned > 0
        # The network cannot speak for a label that it has not met, so a spotless pattern does.
        news = self._unmet & (wrong == 0)
        self._standing = (self._earned | news) * (self._weights + 2 * news)

    def rule(self, signals: Sequence[Features], override: float | None) -> list[Ruling]:
        """With `override`, a network at least that sure overrules the patterns that it knows."""
        if not self._labels:
            return [Ruling(None, 0.0, "none")] * len(signals)
        rows, outcomes = np.arange(len(signals)), self._outcomes
        strengths = np.hstack([self.matcher.strengths(signals), np.zeros((len(rows), 1))])
        standing = (strengths == 1) * self._standing
        best, settled = standing.argmax(axis=1), standing.any(axis=1)
        labels, chances = outcomes[best], np.zeros((len(rows), len(self._labels)))
        asked = rows if override is not None else rows[~settled]
        if self.network and len(asked):
            answers = self.network.probabilities([signals[row] for row in asked.tolist()])
            chances[asked, : answers.shape[1]] = answers
        weights = np.where(strengths == 1, self._weights, self._near)
        if override is not None:
            contested = (chances.max(axis=1) >= override) & (chances.argmax(axis=1) != labels)
            settled &= ~(contested & self._known[best])
        if not settled.all():
            votes = strengths * np.log(weights / (1 - weights)).clip(0.01)
            votes *= weights >= np.where(strengths == 1, SILENCED, 0.5)
            votes *= ~((strengths == 1) & self._earned)  # those were overruled
            support = np.zeros(chances.shape)
            voters = votes.nonzero()
            np.maximum.at(support, (voters[0], outcomes[voters[1]]), votes[voters])
            labels = np.where(settled, labels, (np.log(chances + 1e-4) + SAY * support).argmax(1))
            votes *= outcomes == labels[:, None]
            best = np.where(settled, best, np.where(votes.any(axis=1), votes.argmax(axis=1), -1))
        columns = (labels, best, strengths[rows, best], weights[rows, best], chances[rows, labels])
        return list(map(self._ruling, *(column.tolist() for column in columns)))

    def _ruling(
        self, label: int, index: int, strength: float, weight: float, chance: float
    ) -> Ruling:
        if not strength:
            return (
                Ruling(self._labels[label], chance, "network")
                if chance
                else Ruling(None, 0.0, "none")
            )
        pattern = self.patterns[index]
        if strength == 1 and pattern.status == "graduated":
            return Ruling(pattern.label, weight, "rule", pattern, 1.0)
        confidence = (strength * weight + chance) / 2 if chance else strength * weight
        return Ruling(
            pattern.label, confidence, "near" if strength < 1 else "trial", pattern, strength
        )
