"""Selection: clingo chooses, among candidate rules, the theory that costs the fewest bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import or_
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pysym.core.bitsets import ONCE, Weights, merge_alike, union
from pysym.deadline import NEVER, Deadline
from pysym.solvers import asp

T = TypeVar("T")

UNITS_PER_BIT = 10
CONFLICTS = 10_000
MAX_INSTANCE = 40_000_000
"""Characters of facts. A grounding cannot be stopped, so a larger one is not begun."""
_GROUNDED_A_SECOND = 1_000_000
_MANY = 1000
_MAX_COST = 2**31 - 1


class Candidate(NamedTuple, Generic[T]):
    rule: T
    bits: float
    covers: int
    """The examples to which the rule applies."""
    right: int = 0
    """In a decision list: the examples whose outcome is the rule's."""


class Selection(NamedTuple, Generic[T]):
    chosen: tuple[Candidate[T], ...]
    bits: float
    """The rules' bits and their errors' bits."""
    optimal: bool
    """Whether nothing cheaper can be made of these candidates."""


@dataclass(frozen=True)
class Examples:
    """What a set of rules is scored on. Examples are bit positions."""

    positives: int
    negatives: int
    error_bits: float
    weights: Weights = ONCE
    negative_weight: float = 1
    """How many missed positives one derived negative counts as."""

    def errors(self, covered: int) -> float:
        weigh = self.weights.of
        wrong = weigh(self.negatives & covered)
        return weigh(self.positives & ~covered) + self.negative_weight * wrong

    def cost(self, chosen: Sequence[Candidate[T]]) -> float:
        errors = self.errors(union(candidate.covers for candidate in chosen))
        return sum(candidate.bits for candidate in chosen) + self.error_bits * errors


def select(
    candidates: Sequence[Candidate[T]],
    examples: Examples,
    *,
    exact: bool = False,
    max_rules: int | None = None,
    conflicts: int = CONFLICTS,
    deadline: Deadline = NEVER,
) -> Selection[T]:
    """The cheapest set of rules.

    With `exact`, it derives no negative example, and every positive one that any such set can.
    """
    if exact:
        candidates = [c for c in candidates if not c.covers & examples.negatives]
    candidates = undominated(candidates, examples, deadline)
    if not candidates or (exact and len(candidates) == 1):  # there is nothing to choose
        return Selection(tuple(candidates), examples.cost(candidates), True)
    fallback = greedy(candidates, examples, exact, max_rules=max_rules)
    facts = selection_facts(candidates, examples, exact, max_rules) if deadline.left() else None
    if facts is None or len(facts) > min(
        MAX_INSTANCE, _GROUNDED_A_SECOND * (deadline.left() + 0.3)
    ):
        return Selection(tuple(fallback), examples.cost(fallback), False)
    picked, proved = _solve("select", facts, conflicts, deadline)
    chosen = fallback if picked is None else [candidates[i] for i in picked]
    if not proved:
        chosen = min(chosen, fallback, key=examples.cost)
    return Selection(tuple(chosen), examples.cost(chosen), proved and picked is not None)


def selection_facts(
    candidates: Sequence[Candidate[T]],
    examples: Examples,
    exact: bool,
    max_rules: int | None,
    numbered_from: tuple[int, int] = (0, 0),
) -> str:
    """The instance for `asp/select.lp`, with examples merged where no candidate parts them.

    `numbered_from` gives the first candidate's number and the first example's.
    """
    offset, first = numbered_from
    covers = [candidate.covers for candidate in candidates]
    reached, lines = union(covers), [_candidate_facts(candidates, offset)]
    for sign, among in (("positive", examples.positives), ("negative", examples.negatives)):
        matrix, counts = merge_alike(covers, among & reached, examples.weights)
        for index, count in enumerate(counts.tolist(), first):
            weight = examples.negative_weight if sign == "negative" else 1
            cost = _units(count * weight * examples.error_bits)
            lines.append(f"required({index})." if exact else f"{sign}({index},{cost}).")
        lines.append(_pairs("covers", matrix, first, offset))
        first += len(counts)
    if max_rules is not None:
        lines.append(f"max_rules({max_rules}).")
    return "\n".join(lines)


def undominated(
    candidates: Sequence[Candidate[T]], examples: Examples, deadline: Deadline = NEVER
) -> list[Candidate[T]]:
    """Drop each candidate that another, no dearer, equals or betters on every example."""
    positives, negatives = examples.positives, examples.negatives
    kept: list[Candidate[T]] = []
    flaws: list[int] = []
    for candidate in sorted(candidates, key=lambda c: (c.bits, examples.errors(c.covers))):
        if len(kept) > _MANY and not deadline.left():
            break
        flaw = positives & ~candidate.covers | negatives & candidate.covers
        if candidate.covers & positives and not any(other | flaw == flaw for other in flaws):
            kept.append(candidate)
            flaws.append(flaw)
    return kept


def greedy(
    candidates: Sequence[Candidate[T]],
    examples: Examples,
    exact: bool = False,
    start: Sequence[Candidate[T]] = (),
    max_rules: int | None = None,
) -> list[Candidate[T]]:
    """A good set, found at once by adding to `start`: the theory in hand should clingo time out."""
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


def select_list(
    candidates: Sequence[Candidate[T]],
    everything: int,
    error_bits: float,
    *,
    default: int = 0,
    weights: Weights = ONCE,
    start: Sequence[Candidate[T]] = (),
    conflicts: int = CONFLICTS,
    deadline: Deadline = NEVER,
) -> Selection[T]:
    """The cheapest decision list that keeps the candidates' order.

    `default` holds the examples that come out right when no rule applies. The result is never
    dearer than `start`, a list that the caller has in hand.
    """

    def cost(chosen: Sequence[Candidate[T]]) -> float:
        wrong = list_errors(chosen, everything, default)
        return sum(candidate.bits for candidate in chosen) + error_bits * weights.of(wrong)

    masks = [c.covers & c.right for c in candidates] + [c.covers & ~c.right for c in candidates]
    matrix, counts = merge_alike([*masks, default], everything, weights)
    lines = [_candidate_facts(candidates)]
    lines += [f"example({e},{_units(n * error_bits)})." for e, n in enumerate(counts.tolist())]
    lines += [f"default({e})." for e in np.flatnonzero(matrix[-1]).tolist()]
    lines += [_pairs("right", matrix[: len(candidates)])]
    lines += [_pairs("wrong", matrix[len(candidates) : -1])]
    picked, proved = _solve("select_list", "\n".join(lines), conflicts, deadline)
    chosen = min([candidates[i] for i in picked or ()], list(start), key=cost)
    return Selection(tuple(chosen), cost(chosen), proved)


def list_errors(chosen: Sequence[Candidate[T]], everything: int, default: int = 0) -> int:
    """The examples that a decision list gets wrong."""
    wrong, undecided = 0, everything
    for candidate in chosen:
        wrong |= undecided & candidate.covers & ~candidate.right
        undecided &= ~candidate.covers
    return wrong | undecided & ~default


def _solve(
    encoding: str, facts: str, conflicts: int, deadline: Deadline
) -> tuple[list[int] | None, bool]:
    """Core-guided search proves optima fastest but may end with no model; then descend instead."""
    program = asp.encoding(encoding) + facts
    best = asp.optimise(program, conflicts, ["--opt-strategy=usc,oll,stratify"], deadline)
    if not best.proved and deadline.left():
        options = ["--opt-strategy=bb", "--opt-heuristic=sign,model"]
        best = asp.optimise(program, conflicts, options, deadline)
    if best.atoms is None:
        return None, best.proved
    return sorted(i for atom in best.atoms if isinstance(i := atom.args[0], int)), best.proved


def _units(bits: float) -> int:
    return min(round(bits * UNITS_PER_BIT), _MAX_COST)


def _candidate_facts(candidates: Sequence[Candidate[T]], offset: int = 0) -> str:
    return "\n".join(f"candidate({i},{_units(c.bits)})." for i, c in enumerate(candidates, offset))


def _pairs(name: str, matrix: NDArray[np.bool_], first: int = 0, offset: int = 0) -> str:
    return "\n".join(
        " ".join([f"{name}({index},{column})." for column in (row.nonzero()[0] + first).tolist()])
        for index, row in enumerate(matrix, offset)
    )
