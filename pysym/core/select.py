"""Selection: clingo chooses, among candidate rules, the theory that costs the fewest bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pysym.core.bitsets import ONCE, Weights, merge_alike, union
from pysym.deadline import NEVER, Deadline
from pysym.solvers import asp

T = TypeVar("T")

UNITS_PER_BIT = 10
CONFLICTS = 10_000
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

    def errors(self, covered: int) -> int:
        return self.weights.of(self.positives & ~covered | self.negatives & covered)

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
    candidates = undominated(candidates, examples)
    if not candidates:
        return Selection((), examples.cost(()), True)
    facts = selection_facts(candidates, examples, exact, max_rules)
    fallback = greedy(candidates, examples, exact, max_rules)
    picked, proved = _solve("select", facts, conflicts, deadline)
    chosen = fallback if picked is None else [candidates[i] for i in picked]
    if not proved:
        chosen = min(chosen, fallback, key=examples.cost)
    return Selection(tuple(chosen), examples.cost(chosen), proved and picked is not None)


def selection_facts(
    candidates: Sequence[Candidate[T]], examples: Examples, exact: bool, max_rules: int | None
) -> str:
    """The instance for `asp/select.lp`, with examples merged where no candidate parts them."""
    covers = [candidate.covers for candidate in candidates]
    reached, lines, first = union(covers), [_candidate_facts(candidates)], 0
    for sign, among in (("positive", examples.positives), ("negative", examples.negatives)):
        matrix, counts = merge_alike(covers, among & reached, examples.weights)
        for index, count in enumerate(counts.tolist(), first):
            cost = _units(count * examples.error_bits)
            lines.append(f"required({index})." if exact else f"{sign}({index},{cost}).")
        lines.append(_pairs("covers", matrix, first))
        first += len(counts)
    if max_rules is not None:
        lines.append(f"max_rules({max_rules}).")
    return "\n".join(lines)


def undominated(candidates: Sequence[Candidate[T]], examples: Examples) -> list[Candidate[T]]:
    """Drop each candidate that another, no dearer, equals or betters on every example."""
    positives, negatives = examples.positives, examples.negatives
    kept: list[Candidate[T]] = []
    flaws: list[int] = []
    for candidate in sorted(candidates, key=lambda c: (c.bits, examples.errors(c.covers))):
        flaw = positives & ~candidate.covers | negatives & candidate.covers
        if candidate.covers & positives and not any(other | flaw == flaw for other in flaws):
            kept.append(candidate)
            flaws.append(flaw)
    return kept


def greedy(
    candidates: Sequence[Candidate[T]],
    examples: Examples,
    exact: bool = False,
    max_rules: int | None = None,
) -> list[Candidate[T]]:
    """A good set, found at once: the theory in hand should the solver run out of time."""
    weigh, chosen, covered = examples.weights.of, list[Candidate[T]](), 0

    def worth(candidate: Candidate[T]) -> float:
        new = candidate.covers & ~covered
        gain = weigh(new & examples.positives) - weigh(new & examples.negatives)
        return (
            gain / (candidate.bits or 1) if exact else gain * examples.error_bits - candidate.bits
        )

    while candidates and len(chosen) != max_rules and worth(best := max(candidates, key=worth)) > 0:
        chosen.append(best)
        covered |= best.covers
    for candidate in chosen[::-1]:
        rest = [other for other in chosen if other is not candidate]
        spare = examples.errors(union(c.covers for c in rest)) <= examples.errors(covered)
        if spare if exact else examples.cost(rest) <= examples.cost(chosen):
            chosen = rest
    return chosen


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


def _candidate_facts(candidates: Sequence[Candidate[T]]) -> str:
    return "\n".join(f"candidate({i},{_units(c.bits)})." for i, c in enumerate(candidates))


def _pairs(name: str, matrix: NDArray[np.bool_], first: int = 0) -> str:
    return "\n".join(
        " ".join([f"{name}({index},{column})." for column in (row.nonzero()[0] + first).tolist()])
        for index, row in enumerate(matrix)
    )
