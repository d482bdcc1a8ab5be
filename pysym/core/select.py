"""Selection: clingo chooses, among candidate rules, the theory that costs the fewest bits.

Its choice stands. The theory that local search has in hand is only where its search starts.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pysym.core.bitsets import ONCE, Weights, merge_alike, union
from pysym.core.candidates import Candidate, Examples, list_errors
from pysym.core.greedy import greedy
from pysym.deadline import NEVER, Deadline
from pysym.logic.reification import description
from pysym.logic.terms import LARGEST, Rule, atom
from pysym.solvers import encodings
from pysym.solvers.optimum import Optimum, flags, optimum

T = TypeVar("T")
Describe = Callable[[T], Rule]
"""A candidate's rule as it would be printed, so that a user's encoding can speak of it."""

UNITS_PER_BIT = 10
CONFLICTS = 10_000
"""The effort of one search. More proves more optima; this many take up to about a second."""
MAX_INSTANCE = 40_000_000
"""Characters of facts. A grounding cannot be stopped, so past this only the start is offered."""
_GROUNDED_A_SECOND = 1_000_000
"""Characters of facts, as measured, to tell whether a grounding would pass the deadline."""
_LEAST_SECONDS = 0.3
"""The time that a choice gets even past the deadline, so that it is still clingo's."""
_MANY = 1000
"""With more candidates kept than this, the quadratic search for dominated ones heeds the clock."""
_DESCRIBING = ("head", "body", "negated", "uses")


class Selection(NamedTuple, Generic[T]):
    chosen: tuple[Candidate[T], ...]
    bits: float
    """The rules' bits and their errors' bits."""
    optimal: bool
    """Whether nothing cheaper can be made of these candidates."""
    notes: tuple[str, ...] = ()
    """For the theory's reader: that the encoding allows no choice, or that clingo made none."""


def select(
    candidates: Sequence[Candidate[T]],
    examples: Examples,
    *,
    describe: Describe[T] | None = None,
    start: Sequence[Candidate[T]] | None = None,
    alone: bool = False,
    exact: bool = False,
    max_rules: int | None = None,
    conflicts: int = CONFLICTS,
    deadline: Deadline = NEVER,
) -> Selection[T]:
    """The set of rules that `asp/select.lp` chooses. `start` is some of the candidates.

    With `exact`, it derives no negative example, and as many positives as any such set can. With
    `alone`, the start is one whole program, whose coverage does not add to that of other rules.
    """
    if exact:
        candidates = [c for c in candidates if not c.covers & examples.negatives]
    if not encodings.is_replaced("select"):  # a user's constraint may need a dearer twin
        candidates, describe = undominated(candidates, examples, deadline), None
    if start is None:
        start = greedy(candidates, examples, exact, max_rules=max_rules)

    def facts(offered: Sequence[Candidate[T]]) -> str:
        apart = [f"alone({i})." for i, each in enumerate(offered) if alone and each is start[0]]
        return selection_facts(offered, examples, exact, max_rules) + "".join(apart)

    listed = set(map(id, candidates))
    candidates = [*candidates, *(each for each in start if id(each) not in listed)]
    found = _choose("select", candidates, start, facts, describe, conflicts, deadline)
    return found._replace(bits=examples.cost(found.chosen))


def select_list(
    candidates: Sequence[Candidate[T]],
    everything: int,
    error_bits: float,
    *,
    describe: Describe[T] | None = None,
    default: int = 0,
    weights: Weights = ONCE,
    start: Sequence[Candidate[T]] = (),
    conflicts: int = CONFLICTS,
    deadline: Deadline = NEVER,
) -> Selection[T]:
    """The decision list, in the candidates' order, that `asp/select_list.lp` chooses.

    `default` holds the examples that come out right when no rule applies. `start` is some of the
    candidates: the very objects, in the same order.
    """

    def facts(offered: Sequence[Candidate[T]]) -> str:
        masks = [c.covers & c.right for c in offered] + [c.covers & ~c.right for c in offered]
        matrix, counts = merge_alike([*masks, default], everything, weights)
        lines = [_candidate_facts(offered)]
        lines += [f"example({e},{units(n * error_bits)})." for e, n in enumerate(counts.tolist())]
        lines += [f"default({e})." for e in np.flatnonzero(matrix[-1]).tolist()]
        lines += [_pairs("right", matrix[: len(offered)])]
        return "\n".join([*lines, _pairs("wrong", matrix[len(offered) : -1])])

    if not encodings.is_replaced("select_list"):
        describe = None
    found = _choose("select_list", candidates, start, facts, describe, conflicts, deadline)
    wrong = weights.of(list_errors(found.chosen, everything, default))
    return found._replace(bits=sum(each.bits for each in found.chosen) + error_bits * wrong)


def admits(rule: Rule) -> bool:
    """Whether `select.lp` lets a theory have this rule, so that a search can look for others."""
    return not encodings.is_replaced("select") or _admits(rule, encodings.replacements())


def allows_rules() -> bool:
    """False if `select.lp` lets a theory have no rule whatever, so that searching is in vain."""
    if not encodings.is_replaced("select"):
        return True
    from pysym.solvers.asp_graph import dependencies

    text = encodings.encoding("select")
    reads = {name for rule in dependencies(text) for name, _ in rule.reads}
    return not reads.isdisjoint(_DESCRIBING) or _admits(
        Rule(atom("rule")), encodings.replacements()
    )


@lru_cache(maxsize=1 << 12)
def _admits(rule: Rule, _: encodings.Replacements) -> bool:
    picked = f"candidate(0,0). pick(0). {description(0, rule)}"
    if encodings.answer_sets("select", picked, 1, ["--opt-mode=ignore"]):
        return True
    # An encoding that demands some rule cannot be asked about one rule alone.
    return not encodings.answer_sets("select", "", 1, ["--opt-mode=ignore"])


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
    for sign, among, weight in (
        ("positive", examples.positives, 1),
        ("negative", examples.negatives, examples.negative_weight),
    ):
        matrix, counts = merge_alike(covers, among & reached, examples.weights)
        for index, count in enumerate(counts.tolist(), first):
            cost = units(count * weight * examples.error_bits)
            lines.append(f"required({index},{count})." if exact else f"{sign}({index},{cost}).")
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


def _choose(
    name: str,
    candidates: Sequence[Candidate[T]],
    start: Sequence[Candidate[T]],
    facts: Callable[[Sequence[Candidate[T]]], str],
    describe: Describe[T] | None,
    conflicts: int,
    deadline: Deadline,
) -> Selection[T]:
    room = min(MAX_INSTANCE, _GROUNDED_A_SECOND * (deadline.left() + _LEAST_SECONDS))
    if not (is_whole := bool(deadline.left()) and len(instance := facts(candidates)) <= room):
        candidates, instance = start, facts(start)
    in_hand = set(map(id, start))
    instance += "".join(f"start({i})." for i, each in enumerate(candidates) if id(each) in in_hand)
    if describe:
        instance += "".join(description(i, describe(c.rule)) for i, c in enumerate(candidates))

    def search(strategy: str) -> Optimum:
        time = Deadline(max(deadline.left(), _LEAST_SECONDS))
        return encodings.optimise(name, instance, conflicts, flags(strategy), time)

    if (best := optimum(search)).is_unsatisfiable:
        return Selection((), 0.0, False, (f"{name}.lp allows no choice of rules.",))
    if best.atoms is None:
        note = f"clingo met its limit with no answer to {name}.lp; local search chose these rules."
        return Selection(tuple(start), 0.0, False, (note,))
    chosen = tuple(candidates[i] for i in best.picks(name, len(candidates)))
    return Selection(chosen, 0.0, best.proved and is_whole)


def units(bits: float) -> int:
    """Bits as a cost for clingo."""
    return min(round(bits * UNITS_PER_BIT), LARGEST)


def _candidate_facts(candidates: Sequence[Candidate[T]], offset: int = 0) -> str:
    return "\n".join(f"candidate({i},{units(c.bits)})." for i, c in enumerate(candidates, offset))


def _pairs(name: str, matrix: NDArray[np.bool_], first: int = 0, offset: int = 0) -> str:
    return "\n".join(
        " ".join([f"{name}({index},{column})." for column in (row.nonzero()[0] + first).tolist()])
        for index, row in enumerate(matrix, offset)
    )
