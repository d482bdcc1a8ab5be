"""Part one seed example from the negatives: a beam over the conditions that hold of the seed.

The batch learners look for the best rule of a whole batch. Here the rule must hold of one given
example, often the only positive, so the price of the conditions has to steer the search.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pysym.induce.counting import Words, count

# All three were checked on the recorded ARC-AGI-3 games only.
RECALL_WEIGHTS = (8.0, 2.5, 0.0)
"""The bits that covering one more positive is worth: the beam keeps the best body for each."""
DEPTH = 6
"""The most conditions of a body. More find rarer laws, and take longer."""
_LOOKAHEAD = 1.5
"""Bits of conditions still to come, for each bit that it takes to point the positives out."""


def separate(
    matrix: Words,
    costs: NDArray[np.float64],
    positives: Words,
    negatives: Words,
    starts: Iterable[tuple[int, ...]],
) -> list[tuple[int, ...]]:
    """Conjunctions of columns that leave out as many negatives as can be, and keep many positives.

    Each line of the beam refines the empty body or one of `starts`, until
    no negative is left or no column helps.
    """
    seen: dict[frozenset[int], tuple[NDArray[np.int64], NDArray[np.int64], int]] = {}
    lines = [((), weight) for weight in RECALL_WEIGHTS]
    found: dict[tuple[int, ...], None] = {}
    for body, weight in [*lines, *((start, RECALL_WEIGHTS[0]) for start in starts if start)]:
        while len(body) < DEPTH:
            if (key := frozenset(body)) not in seen:
                covers = np.bitwise_and.reduce(matrix[:, list(body)], axis=1)
                unwanted = covers & negatives
                left = int(np.bitwise_count(unwanted).sum())
                seen[key] = count(matrix, covers & positives), count(matrix, unwanted), left
            good, bad, left = seen[key]
            if not left or bad.min(initial=left) == left:
                break
            kept = np.maximum(good, 1) if weight else 1
            entropy = kept * np.log2(1 + bad / kept) + bad * np.log2(1 + kept / np.maximum(bad, 1))
            score = costs + _LOOKAHEAD * entropy - weight * good
            score[bad == left] = np.inf
            body = (*body, best := int(score.argmin()))
            if not bad[best]:
                break
            if bad[best] < good[best]:  # its few errors may cost less than more conditions
                found[tuple(sorted(body))] = None
        found[_pruned(matrix, costs, body, negatives)] = None
    return list(found)


def _pruned(
    matrix: Words, costs: NDArray[np.float64], body: tuple[int, ...], negatives: Words
) -> tuple[int, ...]:
    """The body without the columns that later ones made needless."""

    def wrong(kept: list[int]) -> bytes:
        return bytes((np.bitwise_and.reduce(matrix[:, kept], axis=1) & negatives).tobytes())

    kept = list(body)
    if len(kept) > 1:
        errors = wrong(kept)
        for column in sorted(body[:-1], key=lambda column: -costs[column]):
            if wrong(rest := [other for other in kept if other != column]) == errors:
                kept = rest
    return tuple(sorted(kept))
