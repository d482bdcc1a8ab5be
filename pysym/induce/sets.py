"""Rules as conjunctions of conditions whose coverage is known: search, then select.

A learner encodes its experience as examples (bit positions) and conditions (bitsets over them),
and turns the keys of the chosen conditions back into literals.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from pysym.core import bits
from pysym.core.bitsets import full
from pysym.core.candidates import Candidate, Examples
from pysym.core.greedy import greedy, improve
from pysym.core.select import Describe, Selection, select
from pysym.induce.conditions import Beam, Condition, Vocabulary
from pysym.logic.terms import Rule

K = TypeVar("K")

DEFAULT_BEAM = Beam()


def grow(conditions: Sequence[Condition[K]], examples: Examples) -> list[Candidate[tuple[K, ...]]]:
    """Promising conjunctions for the positives, those that save the most bits first."""
    return _grow(_vocabulary(conditions, examples), examples, bits.END, DEFAULT_BEAM)


def induce_set(
    conditions: Sequence[Condition[K]] | Vocabulary[K],
    examples: Examples,
    *,
    describe: Describe[tuple[K, ...]] | None = None,
    head_bits: float = bits.END,
    exact: bool = False,
    most: float = math.inf,
    search: Beam = DEFAULT_BEAM,
    interim: bool = False,
) -> Selection[tuple[K, ...]]:
    """The cheapest set of conjunctions found whose union is the positives.

    The search covers them with at `most` so many, before it selects among all that it has met.
    An `interim` set is no fit's final choice, so local search makes it.
    """
    pool: list[Candidate[tuple[K, ...]]] = []
    vocabulary, left = _vocabulary(conditions, examples), examples
    while left.positives and (most := most - 1) >= 0:
        grown = _grow(vocabulary, left, head_bits, search)
        pool += grown
        if exact:
            grown = [candidate for candidate in grown if not candidate.covers & left.negatives]
        if not grown or (not exact and left.cost(grown[:1]) >= left.cost(())):
            break
        left = replace(left, positives=left.positives & ~grown[0].covers)
    if interim:
        if exact:
            pool = [each for each in pool if not each.covers & examples.negatives]
        chosen = improve(greedy(pool, examples, exact), pool, examples, exact)
        return Selection(tuple(chosen), examples.cost(chosen), False)
    return select(pool, examples, describe=describe, exact=exact)


def approved(rules: Mapping[Rule, float]) -> tuple[dict[Rule, float], tuple[str, ...]]:
    """As many of the priced rules as `select.lp` allows, if each is needed; and its notes."""
    candidates = [Candidate(rule, rules[rule], 1 << index) for index, rule in enumerate(rules)]
    examples = Examples(full(len(rules)), 0, 0)
    selection = select(candidates, examples, exact=True, describe=lambda rule: rule)
    chosen = {candidate.rule for candidate in selection.chosen}
    return {rule: cost for rule, cost in rules.items() if rule in chosen}, selection.notes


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
