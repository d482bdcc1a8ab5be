"""Rules as conjunctions of conditions whose coverage is known: search, then select.

A learner encodes its experience as examples (bit positions) and conditions (bitsets over them),
and turns the keys of the chosen conditions back into literals.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from pysym.core import bits
from pysym.core.bitsets import ONCE, Weights
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import Describe, Selection, select, select_list
from pysym.deadline import NEVER, Deadline
from pysym.induce.conditions import Beam as Beam
from pysym.induce.conditions import Condition as Condition
from pysym.induce.conditions import Vocabulary

K = TypeVar("K")
Outcome = TypeVar("Outcome", bound=Hashable)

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


def induce_list(
    conditions: Sequence[Condition[K]],
    outcomes: Mapping[Outcome, int],
    everything: int,
    *,
    weights: Weights = ONCE,
    search: Beam = DEFAULT_BEAM,
    deadline: Deadline = NEVER,
) -> Selection[tuple[tuple[K, ...], Outcome]]:
    """A cheap decision list. `outcomes` gives the examples on which each outcome is right.

    Each rule is (conditions, outcome). The last has no conditions, so the list always decides.
    """
    error_bits = bits.exception(weights.of(everything), len(outcomes))
    head_bits = bits.END + bits.choice(len(outcomes))
    pool: list[Candidate[tuple[tuple[K, ...], Outcome]]] = []
    vocabulary = Vocabulary(conditions, everything.bit_length(), weights)
    start, left = [], everything
    while left and deadline.left():
        common = max(outcomes, key=lambda outcome: weights.of(outcomes[outcome] & left))
        options = []
        for outcome, right in outcomes.items():
            if outcome != common and left & right & ~outcomes[common]:
                part = Examples(left & right, left & ~right, error_bits, weights)
                best = _grow(vocabulary, part, head_bits, search)[0]
                good, bad = (weights.of(best.covers & s) for s in (part.positives, part.negatives))
                if best.rule and part.cost([best]) < part.cost(()):
                    rule = Candidate((best.rule, outcome), best.bits, best.covers, right)
                    options.append(((good + 1) / (good + bad + 2), rule))
        if not options:
            break
        options.sort(key=lambda option: -option[0])
        start.append(options[0][1])
        pool += [rule for _, rule in options[:2]]
        left &= ~start[-1].covers
    common = max(outcomes, key=lambda outcome: weights.of(outcomes[outcome] & (left or everything)))
    selection = select_list(
        pool,
        everything,
        error_bits,
        default=outcomes[common],
        weights=weights,
        start=start,
        deadline=deadline,
    )
    no_conditions: tuple[K, ...] = ()
    last = Candidate((no_conditions, common), head_bits, everything, outcomes[common])
    return Selection((*selection.chosen, last), selection.bits + head_bits, selection.optimal)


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
