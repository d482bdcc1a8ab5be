"""Drafts of a rising sequence as the integers that pass a test, or two."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from pysym.logic.terms import Term, atom
from pysym.sequences.bank import Array, Bank
from pysym.sequences.equations import Equation, Equations, Terms, formula
from pysym.sequences.formulas import POINTS, index_bank
from pysym.sequences.integer_terms import NEXT, N, earlier, price
from pysym.sequences.library import AND, OR
from pysym.sequences.primitives import bits_of, in_use

_PREFILTER = 5
"""The whole bank meets only so many integers of each kind; what passes meets them all."""
_PAIRED_EXPRESSIONS, _PAIRED_TESTS = 6000, 500
"""Only the cheapest are paired: the time grows with the square."""


def members(terms: Terms, thorough: bool) -> Iterator[Equations]:
    """Each term is the next integer that passes. `thorough` also tries pairs of tests."""
    start = max(terms[0], 2)
    inside = [value for value in terms if start <= value < POINTS]
    if len(inside) < min(6, max(3, len(terms) // 2)) or any(a >= b for a, b in pairwise(terms)):
        return
    outside = sorted(set(range(start, min(terms[-1], POINTS))) - set(inside))
    if not outside:
        return
    bank = index_bank(in_use.get())
    frame = formula(atom(NEXT, "wanted", earlier(1)), bits_of("outline"))
    # What picks out the other integers picks out the members, once negated.
    for kept, dropped, names in (
        (inside, outside, ("=", "<=", AND)),
        (outside, inside, ("!=", ">", OR)),
    ):
        first = _MembershipTests(
            bank, np.arange(len(bank.bits)), kept[:_PREFILTER], dropped[:_PREFILTER], names
        )
        found = list(
            _MembershipTests(bank, np.unique(first.rows[first.whole]), kept, dropped, names).alone()
        )
        if thorough:
            cheap = bank.bits.argsort(kind="stable")[:_PAIRED_EXPRESSIONS]
            found += _MembershipTests(bank, cheap, kept, dropped, names).in_pairs()
        for test in found:
            yield (*frame, Equation(atom("wanted", N), test, price(test)))


class _MembershipTests:
    """For some expressions e, the tests `e = c` and `e <= c` that all the kept integers pass."""

    def __init__(
        self, bank: Bank, rows: Array, kept: list[int], dropped: list[int], names: Sequence[str]
    ) -> None:
        self._bank, self._names = bank, names
        low, high = (bank.values[points].take(rows, axis=1) for points in (kept, dropped))
        limit = low.max(axis=0)
        fails = np.hstack([(np.abs(high - limit) > 0) & (low == limit).all(axis=0), high > limit])
        self.rows, self._limits = np.tile(rows, 2), np.tile(limit, 2)
        self._costs = bank.bits[self.rows] + 2 * np.log2(np.abs(self._limits) + 1)
        self._fails = fails
        self.whole = np.flatnonzero(fails.all(axis=0))
        """The tests that every dropped integer fails."""

    def alone(self) -> Iterator[Term]:
        return map(self._test, self._cheapest(self.whole)[:4])

    def in_pairs(self) -> Iterator[Term]:
        masks = (1 << np.arange(len(self._fails))) @ self._fails
        order = self._cheapest(np.flatnonzero(masks))
        order = order[np.sort(np.unique(masks[order], return_index=True)[1])][:_PAIRED_TESTS]
        both = np.bitwise_or.outer(masks[order], masks[order]) == (1 << len(self._fails)) - 1
        pairs = order[np.argwhere(np.triu(both, 1))]
        for pair in pairs[self._costs[pairs].sum(axis=1).argsort(kind="stable")[:4]]:
            yield atom(self._names[2], *map(self._test, pair))

    def _cheapest(self, tests: Array) -> Array:
        ordered: Array = tests[self._costs[tests].argsort(kind="stable")]
        return ordered

    def _test(self, index: int) -> Term:
        name = self._names[2 * index // len(self.rows)]
        return atom(name, self._bank.expression(self.rows[index]), int(self._limits[index]))
