"""Drafts that linear algebra finds: polynomials, cycles, recurrences, cases and moduli."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from pysym.core import bits
from pysym.logic.terms import Struct, Term, atom
from pysym.sequences.equations import HEAD, Equation, Equations, Terms, formula
from pysym.sequences.integer_terms import (
    K,
    N,
    earlier,
    plus,
    price,
    term,
    times,
    total,
    weighted_sum,
)
from pysym.sequences.library import SIEVE, is_prime, primes
from pysym.sequences.linear import ITSELF, Feature, Sample, relation, sparse_relations

MAX_ORDER = 10
MAX_UNKNOWNS = 16
"""Higher orders and more unknowns need more terms than a puzzle has, and cubic time."""

_POWERS: list[Term] = [1, N, *(atom("**", N, degree) for degree in range(2, MAX_ORDER))]
_POLYNOMIAL = [Feature(1, power) for power in _POWERS]
_SHIFTED_CUBICS = [
    [Feature(1, power) for power in (1, plus(N, by), *(atom("**", plus(N, by), d) for d in (2, 3)))]
    for by in (-1, 1)
]
_LAGS = [Feature(earlier(lag)) for lag in range(1, MAX_ORDER + 1)]
_ONE, _INDEX = _POLYNOMIAL[:2]
_LAST, _SECOND_LAST, _THIRD_LAST = earlier(1), earlier(2), earlier(3)
_SIGN = atom("**", -1, N)


def _fraction(of: int) -> list[Feature]:
    """The terms near a fraction of the way along."""
    part = atom("/", N, of)
    indices = part, atom("/", plus(N, of - 1), of), plus(part, 1), plus(part, -1)
    return [Feature(term(index)) for index in indices]


def _sums_of_earlier_terms() -> Iterator[Term]:
    """Plain and binomial sums and convolutions, whether the sequence starts at 0, 1 or 2."""
    each = term(K)
    yield total("proper_divisor", N, each)
    yield total("proper_divisor", plus(N, -1), term(plus(K, 1)))
    yield atom("product", atom("up_to", plus(N, -1)), each)
    yield total("up_to", plus(N, -2), times(each, term(atom("-", plus(N, -1), K))))
    yield total("up_to", plus(N, -2), times(term(plus(K, 1)), term(atom("-", N, K))))
    for body in (each, times(each, term(atom("-", N, K)))):
        yield total("up_to", plus(N, -1), body)
        for top, bottom in ((0, 0), (-1, 0), (-1, -1), (-2, -1)):
            weight = atom("binomial", plus(N, top), plus(K, bottom))
            yield total("up_to", plus(N, -1), times(weight, body))


_NEAR = [
    *_POLYNOMIAL[:3],
    *_LAGS[:4],
    *(Feature(base, power) for power in _POWERS[1:3] for base in (_LAST, _SECOND_LAST, ITSELF)),
    *_fraction(2)[:2],
    Feature(_SIGN),
    Feature(atom("**", 2, N)),
    Feature(_LAST, _LAST),
    Feature(_LAST, _SECOND_LAST),
]
_FAR = [
    Feature(_LAST, _SIGN),
    Feature(_SECOND_LAST, _SECOND_LAST),
    Feature(_LAST, _THIRD_LAST),
    *(Feature(ITSELF, earlier(lag)) for lag in (2, 3, 4)),
    Feature(atom("prime", N)),
    *(Feature(atom(name, _LAST, 10)) for name in ("digit_sum", "reversal")),
    *map(Feature, _sums_of_earlier_terms()),
]


def simple(sample: Sample, confirmations: int) -> Iterator[Equations]:
    """Polynomials, short recurrences with constant coefficients, cycles, and consecutive primes."""
    backwards = range(len(sample.values))[::-1]
    for features in (
        _POLYNOMIAL[:4],
        *_SHIFTED_CUBICS,
        *(_LAGS[:order] for order in (1, 2, 3)),
        *([*_LAGS[:order], _ONE] for order in (1, 2)),
        [_LAGS[0], _ONE, _INDEX],
    ):
        yield from _drafts(relation(sample, features, backwards, confirmations))
    # A wrong term stops a fit, so lines are fitted from both ends.
    for rows in (backwards, backwards[::-1]):
        yield from _drafts(relation(sample, _POLYNOMIAL[:2], rows, confirmations))
    yield from _cycles(sample.values)
    first, last = sample.values[0], sample.values[-1]
    if first < last < SIEVE and is_prime(first) and is_prime(last):
        yield formula(atom("prime", plus(N, primes().index(first))))


def _drafts(*expressions: Term | None) -> list[Equations]:
    return [formula(each) for each in expressions if each is not None]


def _cycles(terms: Terms) -> Iterator[Equations]:
    """Each term is an earlier one plus a constant, judged by the last few."""
    yield formula(terms[-1])
    for lag in range(1, len(terms) - 1):
        step, checks = terms[-1] - terms[-1 - lag], max(2, min(8, len(terms) - lag - 2))
        if all(terms[-i] - terms[-i - lag] == step for i in range(2, checks + 1)):
            yield formula(plus(earlier(lag), step))


def dense(sample: Sample) -> Iterator[Equations]:
    """Long recurrences, and recurrences whose coefficients are polynomials in the index."""
    backwards = range(len(sample.values))[::-1]
    yield from _drafts(relation(sample, _POLYNOMIAL, backwards))
    for order in range(3, min(MAX_ORDER, len(backwards) // 2) + 1):
        yield from _drafts(relation(sample, [*_LAGS[:order], _ONE], backwards))
    for order, degree in product((1, 2, 3, 4), (1, 2, 3)):
        if (order + 1) * (degree + 1) <= min(MAX_UNKNOWNS, len(backwards) - order):
            powers = _POWERS[: degree + 1]
            right = [Feature(lag.base, power) for power in powers for lag in _LAGS[:order]]
            for top, target in enumerate(powers):
                left = [Feature(ITSELF, power) for power in powers[:top]]
                yield from _drafts(relation(sample, [*right, *left, _ONE], backwards, 1, target))


def sparse(sample: Sample, thorough: bool) -> Iterator[Equations]:
    """A few features out of many: products of terms, sums over them, powers and signs."""
    rows = _past_the_seeds(sample)
    found = sparse_relations(sample, _NEAR, rows, 4 if thorough else 2)
    yield from _drafts(*found)
    if thorough:
        yield from _drafts(*sparse_relations(sample, _NEAR + _FAR, rows, 3))


def _past_the_seeds(sample: Sample) -> range:
    count = len(sample.values)
    return range(2 + (count > 8) + (count > 13), count)


def cases(sample: Sample) -> Iterator[Equations]:
    """A rule for each remainder of the index, each parity of the last term, or each side of N."""
    common = [_ONE, _INDEX, *_LAGS[:2], Feature(_LAST, N), *_fraction(2)]
    splits = [(_remainders(N, 2), common)]
    splits += [(_remainders(N, m), common + _fraction(m)) for m in (3, 4)]
    splits += [(_remainders(_LAST, 2), common), ([atom(c, _LAST, N) for c in (">", "<=")], common)]
    for guards, pool in splits:
        equations, later = [], range(1 + (len(sample.values) > 8), len(sample.values))
        for guard in guards:
            applies = sample.column(Feature(guard))
            rows = [row for row in later if applies[row]]
            if not (found := sparse_relations(sample, pool, rows, 3)):
                break
            value = min(found, key=price)
            cost = bits.END + price(value) + price(guards[-1]) / len(guards)
            equations.append(Equation(HEAD, value, cost, (guard,)))
        else:
            yield tuple(equations)


def _remainders(of: Term, modulus: int) -> list[Struct]:
    rest = atom("\\", of, modulus)
    if modulus == 2:  # the remainder of a negative odd number is -1
        return [atom("=", rest, 0), atom("!=", rest, 0)]
    return [atom("=", rest, value) for value in range(modulus)]


def modular(sample: Sample) -> Iterator[Equations]:
    """A small recurrence that wraps round: the modulus divides every difference of its errors."""
    if min(sample.values) < 0:
        return
    last, second, third = _LAGS[:3]
    singles = last, second, third, _INDEX, _POLYNOMIAL[2]
    pairs = (last, second), (last, _INDEX), (second, third), (last, third)
    for single in singles:
        for weight in range(-1, 8):
            yield from _wrapped(sample, [single], [weight])
    yield from _wrapped(sample, [last], [_multiplier(sample.values)])
    for pair, weights in product(pairs, product((1, -1, 2, 3), repeat=2)):
        yield from _wrapped(sample, pair, weights)


def _multiplier(terms: Terms) -> int:
    """If the terms follow `(a * last + c) mod m`, then so do their steps with no c; this is a."""
    steps = [b - a for a, b in pairwise(terms)]
    modulus = math.gcd(
        *(a * c - b * b for a, b, c in zip(steps, steps[1:], steps[2:], strict=False))
    )
    for a, b in pairwise(steps):
        if modulus and math.gcd(a, modulus) == 1:
            return b * pow(a, -1, modulus) % modulus
    return 1


def _wrapped(
    sample: Sample, features: Sequence[Feature], weights: Sequence[int]
) -> Iterator[Equations]:
    columns, largest = list(map(sample.column, features)), max(sample.values)
    errors: list[int] = []
    modulus = 0
    for row in reversed(range(1, len(sample.values))):
        cells = [cell for column in columns if (cell := column[row]) is not None]
        if len(cells) < len(columns):
            break
        errors.append(sample.values[row] - sum(w * c for w, c in zip(weights, cells, strict=True)))
        if 0 < (modulus := math.gcd(modulus, errors[-1] - errors[0])) <= largest:
            return
    if modulus and len(errors) > 2:
        parts = [(w % modulus, times(*f)) for w, f in zip(weights, features, strict=True)]
        step = errors[0] % modulus
        # Stepping back costs what stepping forward does, though it is written as a long step on.
        signed = [(w, times(*f)) for w, f in zip(weights, features, strict=True)]
        short = plus(weighted_sum(signed), min(step, step - modulus, key=abs))
        value = atom("\\", plus(weighted_sum(parts), step), modulus)
        yield formula(value, price(atom("\\", short, modulus)))
