"""Recurrence guessing, the usual way to continue a sequence: the control for `next_term`."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import zip_longest


def guess_next(terms: Sequence[int]) -> int | None:
    """Follow the shortest linear recurrence with constant coefficients.

    That covers polynomials, cycles, powers and their sums. The answer is None if the terms do
    not determine the recurrence, or if it gives a fraction.
    """
    connection, order = _berlekamp_massey(terms)
    if not terms or 2 * order > len(terms):
        return None
    value = -sum(c * term for c, term in zip(connection[1:], reversed(terms), strict=False))
    return int(value) if value == int(value) else None


def _berlekamp_massey(terms: Sequence[int]) -> tuple[list[Fraction], int]:
    """Coefficients c, with c[0] = 1, for which c[0] t[n] + c[1] t[n-1] + ... = 0; and the order."""
    connection, spare, order = [Fraction(1)], [Fraction(1)], 0
    for n in range(len(terms)):
        spare = [Fraction(0), *spare]
        if error := sum(c * term for c, term in zip(connection, terms[n::-1], strict=False)):
            before = connection
            connection = [c - error * s for c, s in zip_longest(before, spare, fillvalue=0)]
            if 2 * order <= n:
                spare, order = [c / error for c in before], n + 1 - order
    return connection, order
