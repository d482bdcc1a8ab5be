"""The one source of a theory's figures: the background and the theory, solved together afresh."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pysym.logic.program import Signature
from pysym.relational.knowledge.background import Background, RuleSet
from pysym.tasks.counts import Counts


class Outcomes(NamedTuple):
    """What `Background.run` says of each example of one target."""

    positives: list[int]
    negatives: list[int]

    @property
    def counts(self) -> Counts:
        return Counts.of(self.positives, self.negatives)


def outcomes(background: Background, program: RuleSet, target: Signature) -> Outcomes:
    """Solve the background and the program together, and look up each example."""
    pos, neg = background.examples(target)
    found = background.run(program, target[0], np.hstack([pos, neg]), final=True)
    return Outcomes(found[: pos.shape[1]], found[pos.shape[1] :])


def shares(
    background: Background,
    program: RuleSet,
    target: Signature,
    whole: Outcomes,
    places: Iterable[int],
) -> list[tuple[int, int]]:
    """For the rules in these places, the positives and negatives that each derives.

    A rule that others call is also credited with the examples that are lost without it.
    """
    called = {goal.atom.signature for rule in program.rules for goal in rule.body}
    found = []
    for place in places:
        without = whole
        if program.rules[place].head.signature in called:
            others = [other for other in range(len(program.rules)) if other != place]
            without = outcomes(background, program.only(others), target)
        found.append(
            (
                _credit(place, whole.positives, without.positives),
                _credit(place, whole.negatives, without.negatives),
            )
        )
    return found


def new_atoms(
    background: Background, program: RuleSet, target: Signature, whole: Outcomes
) -> int | None:
    """How many atoms the program adds to the positives and the background's own, if countable."""
    if (total := background.count(program, target)) is None:
        return None
    new = total - _distinct_derived(background, target, whole)
    if target in background.defined:
        if (before := background.count(RuleSet(()), target)) is None:
            return None
        alone = outcomes(background, RuleSet(()), target)
        new -= before - _distinct_derived(background, target, alone)
    return max(new, 0)


def _distinct_derived(background: Background, target: Signature, found: Outcomes) -> int:
    rows = map(tuple, background.examples(target)[0].T.tolist())
    return len({row for row, outcome in zip(rows, found.positives, strict=True) if outcome > 0})


def _credit(place: int, whole: Sequence[int], without: Sequence[int]) -> int:
    return sum(
        now > 0 and (bool(now & 2 << place) or then <= 0)
        for now, then in zip(whole, without, strict=True)
    )
