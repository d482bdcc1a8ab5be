"""Recurrence guessing, the usual way to continue a sequence: the control for `next_term`."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product

MAX_ORDER, MAX_DEGREE = 12, 3


def guess_next(terms: Sequence[int]) -> int | None:
    """Follow the linear recurrence with the fewest unknowns, if the terms determine one.

    Its coefficients are polynomials in the index. That covers polynomials, cycles, powers,
    factorials, binomials, and their sums and products. The answer must be a whole number.
    """
    shapes = product(range(1, MAX_ORDER + 1), range(MAX_DEGREE + 1))
    for order, degree in sorted(shapes, key=lambda shape: (shape[0] + 1) * (shape[1] + 1)):
        # Constant coefficients need only be determined; the others must also pass a check.
        if len(terms) - order < (order + 1) * (degree + 1) - (degree == 0):
            continue
        *rows, if_zero = _equations([*terms, 0], order, degree)
        if weights := _null_vector(rows):
            constant = sum(w * cell for w, cell in zip(weights, if_zero, strict=True))
            slope = sum(w * len(terms) ** power for power, w in enumerate(weights[: degree + 1]))
            if slope and not constant % slope:
                return int(-constant // slope)
    return None


def _equations(terms: Sequence[int], order: int, degree: int) -> list[list[int]]:
    return [
        [terms[n - lag] * n**power for lag in range(order + 1) for power in range(degree + 1)]
        for n in range(order, len(terms))
    ]


def _null_vector(rows: Sequence[Sequence[int]]) -> list[Fraction]:
    """A solution of `rows @ x = 0` other than 0, by Gauss-Jordan elimination; empty if none."""
    matrix, width = [list(map(Fraction, row)) for row in rows], len(rows[0])
    for column in range(width):
        found = next((i for i in range(column, len(matrix)) if matrix[i][column]), None)
        if found is None:
            solved = [-row[column] for row in matrix[:column]]
            return [*solved, Fraction(1), *[Fraction(0)] * (width - column - 1)]
        pivot = matrix.pop(found)
        pivot = [cell / pivot[column] for cell in pivot]
        matrix = [[a - row[column] * b for a, b in zip(row, pivot, strict=True)] for row in matrix]
        matrix.insert(column, pivot)
    return []
