"""Exact linear relations between a sequence and columns computed from it."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from operator import mul
from random import Random
from typing import NamedTuple

from pysym.logic.terms import Term
from pysym.sequences.equations import Terms
from pysym.sequences.integer_terms import TERM, Call, N, evaluator, over, term, times, weighted_sum
from pysym.sequences.library import demand

ITSELF = term(N)
_PRIME = 2**61 - 1
_MAX_SUBSETS = 12

Column = Sequence[int | None]


class Feature(NamedTuple):
    """`factor * base`. Features of one base are collected, as in `(4*N-2)*term(N-1)`."""

    base: Term
    factor: Term = 1


class Sample:
    """Values at points (N, K), and what the program's functions give at each N."""

    def __init__(
        self, points: Sequence[tuple[int, int]], values: Terms, functions: Callable[[int], Call]
    ) -> None:
        self.points, self.values = points, values
        self._calls = [functions(n) for n, _ in points]
        self._columns: dict[Feature, Column] = {Feature(ITSELF): values}

    def column(self, feature: Feature) -> Column:
        if feature not in self._columns:
            self._columns[feature] = list(self._compute(feature))
        return self._columns[feature]

    def _compute(self, feature: Feature) -> Iterator[int | None]:
        if feature.factor != 1:
            for a, b in zip(*(self.column(Feature(part)) for part in feature), strict=True):
                yield None if a is None or b is None else a * b
            return
        value = evaluator(feature.base)
        for (n, k), call in zip(self.points, self._calls, strict=True):
            try:
                yield value(n, k, call)
            except ArithmeticError:
                yield None


def sample_of(terms: Terms) -> Sample:
    """A sequence, in which each term may depend on those before it."""

    def before(index: int) -> Call:
        def call(name: str, n: int, k: int) -> int:
            demand(name == TERM and 0 < n < index)
            return terms[n - 1]

        return call

    return Sample([(n, 0) for n in range(1, len(terms) + 1)], terms, before)


def relation(
    sample: Sample,
    features: Sequence[Feature],
    rows: Sequence[int],
    confirmations: int = 1,
    target: Term = 1,
) -> Term | None:
    """An expression for the values, linear in the features, that holds on the first of the rows.

    It follows the rows until one contradicts it, and must meet so many that it was not fitted to.
    Earlier features are preferred. `target` is a factor that the values are sure to have.
    """
    features = [*features, Feature(ITSELF, target)]
    columns = list(map(sample.column, features))
    # Long numbers grow as they are eliminated, so most hopes are best dashed modulo a prime.
    if abs(sample.values[-1]) > _PRIME and not _weights(columns, rows, confirmations, _residues):
        return None
    weights = _weights(columns, rows, confirmations, _lowest_terms)
    return _solved(features, weights) if weights else None


def _residues(vector: list[int]) -> list[int]:
    return [a % _PRIME for a in vector]


def _lowest_terms(vector: list[int]) -> list[int]:
    common = math.gcd(*vector)
    return [a // common for a in vector] if common > 1 else vector


def _weights(
    columns: Sequence[Column],
    rows: Sequence[int],
    confirmations: int,
    reduced: Callable[[list[int]], list[int]],
) -> list[int]:
    # A basis of the relations that hold so far. Only its last vector involves the last column.
    basis = [[0] * i + [1] + [0] * (len(columns) - i - 1) for i in range(len(columns))]
    for row in rows:
        cells = [column[row] for column in columns]
        if None in cells:
            break
        errors = reduced([sum(map(mul, vector, cells)) for vector in basis])
        pivot = next((i for i, error in enumerate(errors) if error), None)
        if pivot == len(basis) - 1:
            break
        if pivot is None:
            confirmations -= 1
            continue
        spent, scale = basis.pop(pivot), errors.pop(pivot)
        for i, error in enumerate(errors):
            if error:
                pairs = zip(basis[i], spent, strict=True)
                basis[i] = reduced([scale * a - error * b for a, b in pairs])
    return basis[-1] if confirmations <= 0 else []


def _solved(features: Sequence[Feature], weights: Sequence[int]) -> Term:
    """Rearrange `sum of weight * feature = 0` for the value itself."""
    sign = 1 if weights[-1] > 0 else -1
    by_base: dict[Term, list[tuple[int, Term]]] = {}
    for (base, factor), weight in zip(features, weights, strict=True):
        if weight:
            by_base.setdefault(base, []).insert(0, (sign * weight, factor))
    divisor, parts = weighted_sum(by_base.pop(ITSELF)), []
    for base, factors in by_base.items():
        if base == 1:
            parts += [(-weight, factor) for weight, factor in factors]
        else:
            common = math.gcd(*(weight for weight, _ in factors)) * (1 if factors[0][0] > 0 else -1)
            parts.append((-common, times(weighted_sum((w // common, f) for w, f in factors), base)))
    return over(weighted_sum(parts), divisor)


def sparse_relations(
    sample: Sample, pool: Sequence[Feature], rows: Sequence[int], most: int
) -> list[Term]:
    """The relations that hold on all the rows and use the fewest features, `most` at the most."""
    most = min(most, len(rows) - 1)
    # A few random combinations of the rows, modulo a prime, keep every linear dependence and
    # almost surely add none.
    random = Random(0)
    mixes = [[random.getrandbits(60) for _ in rows] for _ in range(most + 1)]
    sketches = []
    for feature in (Feature(ITSELF), *pool):
        column = sample.column(feature)
        if None not in (cells := [column[row] for row in rows]):
            sketches.append((feature, [sum(map(mul, mix, cells)) % _PRIME for mix in mixes]))
    for size in range(1, most + 1):
        (_, target), *vectors = [(feature, sketch[: size + 1]) for feature, sketch in sketches]
        subsets = islice(_spanning(vectors, target), _MAX_SUBSETS)
        found = [each for s in subsets if (each := relation(sample, s, rows)) is not None]
        if found:
            return found
    return []


def _spanning(
    vectors: Sequence[tuple[Feature, list[int]]], target: list[int]
) -> Iterator[tuple[Feature, ...]]:
    """The subsets whose span holds the target, each one smaller than the vectors are long."""
    if len(target) == 2:
        x, y = target
        yield from ((f,) for f, (a, b) in vectors if (a or b) and not (a * y - b * x) % _PRIME)
        return
    for place, (feature, (head, *tail)) in enumerate(vectors, 1):
        if head:
            *later, (_, left) = [
                (f, [(head * a - v[0] * b) % _PRIME for a, b in zip(v[1:], tail, strict=True)])
                for f, v in (*vectors[place:], (feature, target))
            ]
            yield from ((feature, *rest) for rest in _spanning(later, left))
