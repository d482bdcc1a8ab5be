"""clingo's choice of a decision list, on an instance that is small however many rows there are."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pysym.core.bitsets import Weights, from_flags, full, to_flags
from pysym.core.candidates import Candidate
from pysym.core.select import select_list
from pysym.deadline import Deadline
from pysym.logic.terms import Rule

T = TypeVar("T")

CONFLICTS = 500
"""The effort of the choice. Local search has left little to find."""
_MOST_BITS = 2e8  # all the errors together, in tenths, must fit clingo's 32-bit integers


def choose_list(
    pool: Sequence[Candidate[T]],
    start: Collection[int],
    default: int,
    everything: int,
    weights: Weights,
    error_bits: float,
    describe: Callable[[T], Rule],
    deadline: Deadline,
) -> tuple[list[int], tuple[str, ...]]:
    """The positions in `pool` that `asp/select_list.lp` picks, and its notes.

    `start` holds the positions of the list in hand; `default` the examples that are right if no
    rule applies.
    """
    size = everything.bit_length()
    sets = [mask for c in pool for mask in (c.covers & c.right, c.covers & ~c.right)]
    rows, counts = _alike([default, *sets], everything, weights)

    def merged(mask: int) -> int:
        return from_flags(to_flags(mask, size)[rows])

    offered = [Candidate(k, c.bits, merged(c.covers), merged(c.right)) for k, c in enumerate(pool)]
    selection = select_list(
        offered,
        full(len(rows)),
        min(error_bits, _MOST_BITS / max(int(counts.sum()), 1)),
        describe=lambda position: describe(pool[position].rule),
        default=merged(default),
        weights=Weights(counts),
        start=[each for each in offered if each.rule in start],
        conflicts=CONFLICTS,
        deadline=deadline,
    )
    return [each.rule for each in selection.chosen], selection.notes


def first_two(rules: Sequence[Candidate[T]], default: int) -> tuple[list[Candidate[T]], int]:
    """The rules and the default, if each example knew only the first two rules that apply to it.

    Without both, an example that had a third counts as wrong. So no choice seems cheaper than it
    is, and the whole list, or the list without any one rule, costs just what it did.
    """
    once, twice, cut = 0, 0, []
    for rule in rules:
        cut.append(rule._replace(covers=rule.covers & ~twice))
        default &= ~(rule.covers & twice)
        twice |= once & rule.covers
        once |= rule.covers
    return cut, default


def _alike(
    sets: Sequence[int], everything: int, weights: Weights
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """One of each group of examples that no set tells apart, and the weight of each group."""
    size = everything.bit_length()
    groups, used = np.zeros(size, np.intp), 1
    for mask in filter(None, sets):
        inside = np.flatnonzero(to_flags(mask, size))
        old = groups[inside]
        numbers = np.cumsum(np.bincount(old) > 0)
        groups[inside] = used - 1 + numbers[old]
        used += int(numbers[-1])
    rows = np.flatnonzero(to_flags(everything, size))
    totals = np.bincount(groups[rows], weights.array(size)[rows], used).astype(np.int64)
    chosen = np.zeros(used, np.intp)
    chosen[groups[rows]] = rows
    return chosen[totals > 0], totals[totals > 0]
