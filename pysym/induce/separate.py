"""Part one seed example from the negatives: a beam over the conditions that hold of the seed.

`induce.grow` looks for the best rule of a whole batch. Here the rule must hold of one given
example, often the only positive, so the price of the conditions has to steer the search.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]

APPETITES = (8.0, 2.5, 0.0)
"""The bits that covering one more positive is worth: the beam keeps the best body for each."""
DEPTH = 6
_DOUBT = 1.5
"""Bits of conditions still to come, for each bit that it takes to point the positives out."""


def to_words(masks: Sequence[int], size: int) -> Words:
    """One row of 64-bit words for each set."""
    width = (size + 63) // 64
    data = b"".join([mask.to_bytes(8 * width, "little") for mask in masks])
    return np.frombuffer(data, "<u8").reshape(len(masks), width)


def separate(
    rows: Words,
    costs: NDArray[np.float64],
    positives: Words,
    negatives: Words,
    starts: Sequence[tuple[int, ...]] = ((),),
) -> list[tuple[int, ...]]:
    """Conjunctions of rows that leave out as many negatives as can be, and keep many positives.

    Each line of the beam refines one of `starts` until no negative is left or no row helps.
    """
    seen: dict[frozenset[int], tuple[NDArray[np.int64], NDArray[np.int64], int]] = {}
    lines = [((), appetite) for appetite in APPETITES] if () in starts else []
    found: dict[tuple[int, ...], None] = {}
    for body, appetite in [*lines, *((start, APPETITES[0]) for start in starts if start)]:
        while len(body) < DEPTH:
            if (key := frozenset(body)) not in seen:
                covers = np.bitwise_and.reduce(rows[list(body)], axis=0)
                unwanted = covers & negatives
                left = int(np.bitwise_count(unwanted).sum())
                seen[key] = _count(rows, covers & positives), _count(rows, unwanted), left
            good, bad, left = seen[key]
            if not left or bad.min(initial=left) == left:
                break
            kept = np.maximum(good, 1) if appetite else 1
            doubt = kept * np.log2(1 + bad / kept) + bad * np.log2(1 + kept / np.maximum(bad, 1))
            score = costs + _DOUBT * doubt - appetite * good
            score[bad == left] = np.inf
            body = (*body, best := int(score.argmin()))
            if not bad[best]:
                break
            if bad[best] < good[best]:  # its few errors may cost less than more conditions
                found[tuple(sorted(body))] = None
        found[_pruned(rows, costs, body, negatives)] = None
    return list(found)


def _count(rows: Words, among: Words) -> NDArray[np.int64]:
    used = among.nonzero()[0]
    both = rows & among if 2 * len(used) > len(among) else rows[:, used] & among[used]
    counts: NDArray[np.int64] = np.bitwise_count(both).sum(axis=1, dtype=np.int64)
    return counts


def _pruned(
    rows: Words, costs: NDArray[np.float64], body: tuple[int, ...], negatives: Words
) -> tuple[int, ...]:
    """The body without the rows that later ones made needless."""

    def wrong(kept: list[int]) -> bytes:
        return bytes((np.bitwise_and.reduce(rows[kept], axis=0) & negatives).tobytes())

    kept = list(body)
    if len(kept) > 1:
        errors = wrong(kept)
        for row in sorted(body[:-1], key=lambda row: -costs[row]):
            if wrong(rest := [other for other in kept if other != row]) == errors:
                kept = rest
    return tuple(sorted(kept))
