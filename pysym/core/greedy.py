"""Local search over sets of candidates: the inner loop, and the start of clingo's own search."""

from collections.abc import Sequence
from itertools import accumulate
from operator import or_
from typing import TypeVar

from pysym.core.bitsets import union
from pysym.core.candidates import Candidate, Examples

T = TypeVar("T")


def greedy(
    candidates: Sequence[Candidate[T]],
    examples: Examples,
    exact: bool = False,
    start: Sequence[Candidate[T]] = (),
    max_rules: int | None = None,
) -> list[Candidate[T]]:
    """A good set, found at once by adding to `start`."""
    weigh, chosen = examples.weights.of, list(start)
    covered = union(candidate.covers for candidate in chosen)

    def worth(candidate: Candidate[T]) -> float:
        new = candidate.covers & ~covered
        gain = weigh(new & examples.positives) * examples.error_bits
        cost = candidate.bits
        if wrong := new & examples.negatives:
            cost += weigh(wrong) * examples.negative_weight * examples.error_bits
        return gain / (cost or 1) if exact else gain - cost

    while len(chosen) != max_rules:
        candidates = [c for c in candidates if c.covers & examples.positives & ~covered]
        if not candidates or worth(best := max(candidates, key=worth)) <= 0:
            break
        chosen.append(best)
        covered |= best.covers
    return _trimmed(chosen, examples, exact)


def improve(
    chosen: Sequence[Candidate[T]],
    candidates: Sequence[Candidate[T]],
    examples: Examples,
    exact: bool = False,
    leads: Sequence[Candidate[T]] = (),
) -> Sequence[Candidate[T]]:
    """One round of local search: start afresh, start from each lead, and swap out each rule."""
    starts = [chosen, (), *([lead] for lead in leads)]
    trials = [greedy(candidates, examples, exact, start) for start in starts]
    trials += [_trimmed([lead, *chosen], examples, exact) for lead in leads]
    best = min([chosen, *trials], key=examples.cost)
    for leaving in best:
        others = [candidate for candidate in candidates if candidate is not leaving]
        rest = [candidate for candidate in best if candidate is not leaving]
        best = min(best, greedy(others, examples, exact, rest), key=examples.cost)
    return best


def _trimmed(chosen: list[Candidate[T]], examples: Examples, exact: bool) -> list[Candidate[T]]:
    """Without the rules that the others have made not worth their bits, latest first."""
    after = 0
    before = [0, *accumulate((candidate.covers for candidate in chosen), or_)]
    kept = []
    for place in reversed(range(len(chosen))):
        others = before[place] | after
        saved = examples.errors(others) - examples.errors(others | chosen[place].covers)
        if saved > 0 if exact else saved * examples.error_bits > chosen[place].bits:
            kept.append(chosen[place])
            after |= chosen[place].covers
    return kept[::-1]
