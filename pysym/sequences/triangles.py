"""Drafts with a function of two arguments: rows of a table, or a factor for each prime power."""

import math
from collections.abc import Iterator, Sequence
from itertools import count, islice, pairwise, product
from typing import NamedTuple

from pysym.core import bits
from pysym.logic.terms import Term, atom, substitute
from pysym.sequences.equations import Equation, Equations, Terms, fact_bits, formula
from pysym.sequences.formulas import of_two_arguments
from pysym.sequences.integer_terms import K, N, plus, price, weighted_sum
from pysym.sequences.library import DOMAINS, multiplicity
from pysym.sequences.linear import Feature, Sample, sparse_relations
from pysym.sequences.primitives import bits_of

MAX_SEGMENTS = 4
MAX_SEGMENT_LENGTH = 6
MAX_GROWTH = 3
"""The first rows tried grow exponentially with these three."""
_CELLS = 28
"""Seven rows of a triangle are matched."""
_SHAPES = ((1, 1), (2, 1), (1, 2), (2, 2))
"""The length of a triangle's first row, and how much longer each next row is."""
_CELL = atom("cell", N, K)


def _linear(constant: int, per_row: int, per_column: int = 0) -> Term:
    return weighted_sum([(per_column, K), (per_row, N), (constant, 1)])


def _by_rows(first: int, growth: int, cost: float) -> Equations:
    """Read `cell` row by row."""
    value = atom("cell", atom("row", "rows", N), atom("column", "rows", N))
    width = Equation(atom("rows", N), _linear(first - growth, growth), cost)
    return (*formula(value, bits_of("outline")), width)


def triangles(terms: Terms) -> Iterator[Equations]:
    """Each cell is a formula of its row and column, or a mix of those above and before it."""
    for first, growth in _SHAPES:
        places = ((r, c) for r in count(1) for c in range(1, first + growth * (r - 1) + 1))
        points, values = tuple(islice(places, min(len(terms), _CELLS))), terms[:_CELLS]
        if points[-1][0] < 3:
            continue
        frame = _by_rows(first, growth, bits.natural(first - 1) + bits.natural(growth - 1))
        for value in of_two_arguments(points, values):
            yield (*frame, Equation(_CELL, value, bits_of("outline") + price(value)))
        for value in of_two_arguments(tuple((r - 1, c - 1) for r, c in points), values):
            moved = substitute(value, {N: plus(N, -1), K: plus(K, -1)})
            yield (*frame, Equation(_CELL, moved, bits_of("outline") + bits.END + price(value)))
        for value in _from_neighbours(points, values, first, growth):
            width, top = frame[-1].value, enumerate(values[:first], 1)
            # There are few cells to name, so names cost half. Three equations share the price.
            share = price(value) / 2 / 3
            inside = atom(">", N, 1), atom(">", K, 0), atom("<=", K, width)
            yield (
                *frame,
                *(Equation(atom("cell", 1, c), each, fact_bits(each)) for c, each in top),
                Equation(_CELL, 0, share, (atom("<=", K, 0),)),
                Equation(_CELL, 0, share, (atom(">", K, width),)),
                Equation(_CELL, value, share, inside),
            )


def _from_neighbours(
    points: Sequence[tuple[int, int]], values: Terms, first: int, growth: int
) -> list[Term]:
    cells = dict(zip(points, values, strict=True))
    sample = Sample(points, values, lambda _: lambda name, n, k: cells.get((n, k), 0))
    above = [atom("cell", plus(N, -1), plus(K, -back)) for back in range(growth + 1)]
    pool = [Feature(cell, factor) for factor in (1, N, K) for cell in above]
    pool.append(Feature(atom("cell", N, plus(K, -1))))
    return sparse_relations(sample, pool, range(first, len(values)), 5)


def multiplicative(terms: Terms) -> Iterator[Equations]:
    """A product with a factor for each prime power in the index."""
    factors: dict[tuple[int, int], int] = {}
    for index, value in enumerate(terms, 1):
        powers = [(p, multiplicity(p, index)) for p in DOMAINS["prime_divisor"](index)]
        if len(powers) == 1:
            factors[powers[0]] = value
        elif math.prod(factors[power] for power in powers) != value:
            return
    local = atom("factor", K, atom("multiplicity", K, N))
    frame = formula(atom("product", atom("prime_divisor", N), local), bits_of("outline"))
    for found in of_two_arguments(tuple(factors), tuple(factors.values())):
        yield (*frame, Equation(atom("factor", N, K), found, price(found)))


class _Segment(NamedTuple):
    """A stretch of each row that counts by `step`. Row by row it grows and its start drifts."""

    length: int
    growth: int
    start: int
    drift: int
    step: int

    @property
    def bits(self) -> float:
        length = bits.natural(self.length - 1 if self.length else 1) + bits.natural(self.growth)
        return bits.END + length + sum(map(bits.integer, (self.start, self.drift, self.step)))


def segments(terms: Terms) -> Iterator[Equations]:
    """Rows made of a few counting stretches: `a aba abcba`, or `b ac abd abce`."""
    found = []
    for lengths in _first_rows(terms[:-2], MAX_SEGMENTS):
        for growths in product(range(3), repeat=len(lengths)):
            useful = sum(growths) <= MAX_GROWTH and all(map(max, lengths, growths))
            if useful and (fitted := _fit_segments(terms, lengths, growths)):
                found.append(fitted)
    for cheap in sorted(found, key=lambda fitted: sum(each.bits for each in fitted))[:2]:
        yield _segment_program(cheap)


def _first_rows(terms: Terms, most: int) -> Iterator[tuple[int, ...]]:
    """The ways to begin with at most so many counting stretches."""
    for length in range(min(MAX_SEGMENT_LENGTH, len(terms)) + 1 if most else 0):
        if len({b - a for a, b in pairwise(terms[:length])}) > 1:
            return
        yield (length,)
        yield from ((length, *rest) for rest in _first_rows(terms[length:], most - 1))


def _fit_segments(terms: Terms, lengths: Sequence[int], growths: Sequence[int]) -> list[_Segment]:
    """Read each stretch's start, drift and step off the terms; none unless other terms agree."""
    if not any(lengths):
        return []
    starts: dict[int, tuple[int, int]] = {}
    drifts: dict[int, int] = {}
    steps: dict[int, int] = {}
    position = row = 0
    while position < len(terms):
        for which, length in enumerate(lengths):
            stretch = terms[position : position + length + growths[which] * row]
            if not stretch:
                continue
            position += len(stretch)
            first_row, start = starts.setdefault(which, (row, stretch[0]))
            if row > first_row:
                moved = stretch[0] - start
                if drifts.setdefault(which, moved) * (row - first_row) != moved:
                    return []
            for a, b in pairwise(stretch):
                if steps.setdefault(which, b - a) != b - a:
                    return []
        row += 1
    if len(starts) < len(lengths) or len(starts) + len(drifts) + len(steps) > len(terms) - 2:
        return []
    return [
        _Segment(lengths[i], growths[i], start - drift * first_row, drift, steps.get(i, 0))
        for i, (first_row, start) in sorted(starts.items())
        for drift in [drifts.get(i, 0)]
    ]


def _segment_program(row: Sequence[_Segment]) -> Equations:
    equations, before, growth = [], 0, 0
    for place, each in enumerate(row, 1):
        # In row N, `before + growth * (N - 1)` cells come before this stretch.
        per_row = each.drift - each.step * growth
        value = _linear(each.start - per_row - each.step * (before + 1), per_row, each.step)
        guards = [atom(">", K, _linear(before - growth, growth))] if place > 1 else []
        before, growth = before + each.length, growth + each.growth
        if place < len(row):
            guards.append(atom("<=", K, _linear(before - growth, growth)))
        equations.append(Equation(_CELL, value, each.bits, tuple(guards)))
    return (*_by_rows(before, growth, bits.END), *equations)
