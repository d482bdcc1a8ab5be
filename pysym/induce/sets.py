"""Rules as conjunctions of conditions whose coverage is known: search, then select.

A learner encodes its experience as examples (bit positions) and conditions (bitsets over them),
and turns the keys of the chosen conditions back into literals.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from pysym.core import bits
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import Describe, Selection, select
from pysym.deadline import NEVER, Deadline
from pysym.induce.conditions import Beam as Beam
from pysym.induce.conditions import Condition as Condition
from pysym.induce.conditions import Vocabulary

K = TypeVar("K")

DEFAULT_BEAM = Beam()


def grow(
    conditions: Sequence[Condition[K]],
    examples: Examples,
    *,
    head_bits: float = bits.END,
    search: Beam = DEFAULT_BEAM,
) -> list[Candidate[tuple[K, ...]]]:
    """Promising conjunctions for the positives, those that save the most bits first."""
    return _grow(_vocabulary(conditions, examples), examples, head_bits, search)


def induce_set(
    conditions: Sequence[Condition[K]] | Vocabulary[K],
    examples: Examples,
    *,
    describe: Describe[tuple[K, ...]] | None = None,
    head_bits: float = bits.END,
    exact: bool = False,
    most: float = math.inf,
    search: Beam = DEFAULT_BEAM,
    deadline: Deadline = NEVER,
) -> Selection[tuple[K, ...]]:
    """The cheapest set of conjunctions found whose union is the positives.

    The search covers them with at `most` so many, before it selects among all that it has met.
    """
    pool: list[Candidate[tuple[K, ...]]] = []
    vocabulary, left = _vocabulary(conditions, examples), examples
    while left.positives and deadline.left() and (most := most - 1) >= 0:
        grown = _grow(vocabulary, left, head_bits, search)
        pool += grown
        if exact:
            grown = [candidate for candidate in grown if not candidate.covers & left.negatives]
        if not grown or (not exact and left.cost(grown[:1]) >= left.cost(())):
            break
        left = replace(left, positives=left.positives & ~grown[0].covers)
    return select(pool, examples, describe=describe, exact=exact, deadline=deadline)


def _vocabulary(
    conditions: Sequence[Condition[K]] | Vocabulary[K], examples: Examples
) -> Vocabulary[K]:
    if isinstance(conditions, Vocabulary):
        return conditions
    positives, negatives = examples.positives, examples.negatives
    useful = [c for c in conditions if c.holds & positives and c.holds & negatives != negatives]
    return Vocabulary(useful, (positives | negatives).bit_length(), examples.weights)


def _grow(
    vocabulary: Vocabulary[K], examples: Examples, head_bits: float, search: Beam
) -> list[Candidate[tuple[K, ...]]]:
    bodies = vocabulary.conjunctions(examples, search)
    found = [vocabulary.candidate(body, examples, head_bits) for body in bodies]
    found.sort(key=lambda candidate: examples.cost([candidate]))
    return [Candidate(vocabulary.keys(body), cost, covers) for body, cost, covers, _ in found]
