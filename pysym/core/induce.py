"""Rules as conjunctions of conditions whose coverage is known: search, then select.

A learner encodes its experience as examples (bit positions) and conditions (bitsets over them),
and turns the keys of the chosen conditions back into literals.
"""

import heapq
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from pysym.core import bits
from pysym.core.bitsets import ONCE, Weights
from pysym.core.select import Candidate, Examples, Selection, select, select_list
from pysym.deadline import NEVER, Deadline

K = TypeVar("K")
Outcome = TypeVar("Outcome", bound=Hashable)


class Condition(NamedTuple, Generic[K]):
    key: K
    bits: float
    holds: int


class Search(NamedTuple):
    beam: int = 4
    """How many conjunctions are refined at each length."""
    depth: int = 6
    """The most conditions in one rule."""


DEFAULT_SEARCH = Search()


def grow(
    conditions: Sequence[Condition[K]],
    examples: Examples,
    *,
    head_bits: float = bits.END,
    search: Search = DEFAULT_SEARCH,
) -> list[Candidate[tuple[K, ...]]]:
    """Promising conjunctions for the positives, those that save the most bits first."""
    positives, negatives, weigh = examples.positives, examples.negatives, examples.weights.of
    useful = [c for c in conditions if c.holds & positives and negatives & ~c.holds]
    prior = weigh(positives) / max(weigh(positives | negatives), 1)
    found: dict[int, tuple[Condition[K], ...]] = {positives | negatives: ()}
    beam = [positives | negatives]
    for _ in range(search.depth):
        steps: dict[int, tuple[float, float, int, Condition[K]]] = {}
        for parent in beam:
            wanted, unwanted = parent & positives, parent & negatives
            for condition in useful:
                hits, misses = wanted & condition.holds, unwanted & condition.holds
                if not hits or misses == unwanted or (covers := hits | misses) in found:
                    continue
                good = weigh(hits)
                gain = good * math.log2(good / (good + weigh(misses)) / prior)
                step = (gain, -condition.bits, parent, condition)
                if covers not in steps or step[1] > steps[covers][1]:
                    steps[covers] = step
        best = heapq.nlargest(2 * search.beam, steps, key=lambda covers: steps[covers][:2])
        for covers in best:
            found[covers] = (*found[steps[covers][2]], steps[covers][3])
        beam = [covers for covers in best if covers & negatives][: search.beam]
    candidates = [_candidate(body, examples, head_bits) for body in found.values()]
    return sorted(candidates, key=lambda candidate: examples.cost([candidate]))


def induce_set(
    conditions: Sequence[Condition[K]],
    examples: Examples,
    *,
    head_bits: float = bits.END,
    exact: bool = False,
    search: Search = DEFAULT_SEARCH,
    deadline: Deadline = NEVER,
) -> Selection[tuple[K, ...]]:
    """The cheapest set of conjunctions found whose union is the positives."""
    pool: list[Candidate[tuple[K, ...]]] = []
    left = examples
    while left.positives and deadline.left():
        grown = grow(conditions, left, head_bits=head_bits, search=search)
        pool += grown
        if exact:
            grown = [candidate for candidate in grown if not candidate.covers & left.negatives]
        if not grown or (not exact and left.cost(grown[:1]) >= left.cost(())):
            break
        left = replace(left, positives=left.positives & ~grown[0].covers)
    return select(pool, examples, exact=exact, deadline=deadline)


def induce_list(
    conditions: Sequence[Condition[K]],
    outcomes: Mapping[Outcome, int],
    everything: int,
    *,
    weights: Weights = ONCE,
    search: Search = DEFAULT_SEARCH,
    deadline: Deadline = NEVER,
) -> Selection[tuple[tuple[K, ...], Outcome]]:
    """A cheap decision list. `outcomes` gives the examples on which each outcome is right.

    Each rule is (conditions, outcome). The last has no conditions, so the list always decides.
    """
    error_bits = bits.exception(weights.of(everything), len(outcomes))
    head_bits = bits.END + bits.choice(len(outcomes))
    pool: list[Candidate[tuple[tuple[K, ...], Outcome]]] = []
    start, left = [], everything
    while left and deadline.left():
        common = max(outcomes, key=lambda outcome: weights.of(outcomes[outcome] & left))
        options = []
        for outcome, right in outcomes.items():
            if outcome != common and left & right & ~outcomes[common]:
                part = Examples(left & right, left & ~right, error_bits, weights)
                best = grow(conditions, part, head_bits=head_bits, search=search)[0]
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


def _candidate(
    body: Sequence[Condition[K]], examples: Examples, head_bits: float
) -> Candidate[tuple[K, ...]]:
    """The conjunction without the conditions that later ones made needless."""

    def covered(conditions: Sequence[Condition[K]]) -> int:
        covers = -1
        for condition in conditions:
            covers &= condition.holds
        return covers if conditions else examples.positives | examples.negatives

    wrong = covered(body) & examples.negatives
    for condition in body[:-1]:
        rest = [other for other in body if other is not condition]
        if covered(rest) & examples.negatives == wrong:
            body = rest
    cost = head_bits + sum(condition.bits for condition in body)
    return Candidate(tuple(condition.key for condition in body), cost, covered(body))
