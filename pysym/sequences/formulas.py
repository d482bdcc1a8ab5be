"""Drafts that enumeration finds: closed forms, tests of membership, and nested recurrences."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import pairwise

import numpy as np

from pysym.core import bits
from pysym.logic.terms import Term, atom
from pysym.sequences.bank import LARGEST, Array, Bank, Block, block_of, floats, grow, looked_up
from pysym.sequences.expressions import NEXT, TERM, K, N, earlier, price, shifted, symbol_bits
from pysym.sequences.library import DOMAINS
from pysym.sequences.programs import Clause, Program, Terms, formula

POINTS = 64
"""Formulas of the index are tabulated from 0 to below this."""
MATCHED_TERMS = 12
_RANGE_POINTS = 18
_NEAR_SHIFTS = range(-1, 3)
_SCHEME_BITS = 4.0
_NUMBERS = (1, 2, 3)

Points = tuple[tuple[int, int], ...]


def _leaves(variables: dict[Term, Array], numbers: Sequence[int] = _NUMBERS) -> Block:
    return block_of(variables | {n: np.full(len(variables[N]), float(n)) for n in numbers})


def _of_pairs(points: Points, defined: slice, numbers: Sequence[int]) -> dict[int, Block]:
    n, k = np.array(points, float).T
    return grow({1: [_leaves({N: n, K: k}, numbers)]}, 5, defined)


def _fold(name: str, domain: str, body: Callable[[int], Term], index: int) -> Term:
    return atom(name, atom(domain, N), body(index))


def _folds(domain: str, last: int) -> Iterator[tuple[int, Block]]:
    """The sum and the product of each small expression over a domain, by size."""
    members = [DOMAINS[domain](n) for n in range(1, last)]
    points = tuple((n, k) for n, each in enumerate(members, 1) for k in each)
    spans = list(pairwise(np.cumsum([0, *map(len, members)])))
    for size, bodies in _of_pairs(points, slice(0, 20), (1, 2)).items():
        cells = np.ascontiguousarray(bodies.rows.T)
        for name, fold, empty in (("sum", np.sum, 0), ("product", np.prod, 1)):
            values = np.full(
                (POINTS, len(bodies.bits)), empty if domain == "up_to" else np.nan, float
            )
            with np.errstate(all="ignore"):
                values[1:last] = [fold(cells[low:high], axis=0) for low, high in spans]
            values[last:] = np.nan
            cost = bodies.bits + symbol_bits(name) + price(atom(domain, N))
            yield size + 1, Block(values.T, cost, partial(_fold, name, domain, bodies.expression))


@cache
def _index_bank() -> Bank:
    leaves = defaultdict[int, list[Block]](list)
    leaves[1].append(_leaves({N: np.arange(float(POINTS))}, (*_NUMBERS, 10)))
    for domain, last in ("up_to", _RANGE_POINTS), ("divisor", POINTS), ("prime_divisor", POINTS):
        for size, block in _folds(domain, last):
            leaves[size].append(block)
    return Bank(grow(leaves, 5, slice(2, 7)))


def _evidence(terms: Terms, first: int = 1) -> dict[int, int]:
    """Terms to match, by index: past any seeds, and as long as a bank can hold them."""
    wanted = {}
    first = max(first, 1 + (len(terms) > 6) + (len(terms) > 9))
    for index, value in enumerate(terms[first - 1 : first + MATCHED_TERMS], first):
        if abs(value) > LARGEST >> 4:
            break
        wanted[index] = value
    return wanted if len(wanted) > 2 else {}


def closed_forms(terms: Terms, thorough: bool) -> Iterator[Program]:
    """A formula of the index, perhaps shifted and scaled."""
    if not (evidence := _evidence(terms)):
        return
    bank = _index_bank()
    for shift in range(-1, POINTS - max(evidence)) if thorough else _NEAR_SHIFTS:
        wanted = {index + shift: value for index, value in evidence.items()}
        found = list(bank.scaled(wanted))
        if thorough and shift <= 0:
            found += bank.paired(wanted)
        for value in found:
            yield formula(shifted(value, shift), _SCHEME_BITS + price(value) + bits.integer(shift))


def members(terms: Terms) -> Iterator[Program]:
    """A rising sequence as the integers that pass a test."""
    start = max(terms[0], 2)
    inside = [value for value in terms if start <= value < POINTS]
    if len(inside) < min(6, max(3, len(terms) // 2)) or any(a >= b for a, b in pairwise(terms)):
        return
    outside = sorted(set(range(start, min(terms[-1], POINTS))) - set(inside))
    if not outside:
        return
    bank = _index_bank()
    for low, high, tests in ((inside, outside, ("=", "<=")), (outside, inside, ("!=", ">"))):
        likely = np.flatnonzero(np.any(_separate(bank.values[low[:5]], bank.values[high[:5]]), 0))
        values = bank.values.take(likely, axis=1)
        for name, fits in zip(tests, _separate(values[low], values[high]), strict=True):
            found, limits = likely[fits], values[low][:, fits].max(axis=0)
            costs = bank.bits[found] + 2 * np.log2(np.abs(limits) + 1)
            for best in costs.argsort(kind="stable")[:3]:
                check = atom(name, bank.expression(found[best]), int(limits[best]))
                yield (
                    *formula(atom(NEXT, "wanted", earlier(1)), _SCHEME_BITS),
                    Clause(atom("wanted", N), check, price(check)),
                )


def _separate(low: Array, high: Array) -> tuple[Array, Array]:
    """Which columns have a value that only `low` takes, and which have all of `low` below."""
    most = low.max(axis=0)
    return (low == most).all(axis=0) & (high != most).all(axis=0), high.min(axis=0) > most


def nested(terms: Terms) -> Iterator[Program]:
    """Any small expression of the index and earlier terms, whose indices may be computed too."""
    if not (evidence := _evidence(terms, 3)):
        return
    index: Array = np.array(list(evidence), float)
    lookup = looked_up(floats([None, *terms]))
    leaves = _leaves({N: index, earlier(1): lookup(index - 1), earlier(2): lookup(index - 2)})
    functions = {TERM: lambda at: lookup(np.where(at < index, at, 0))}
    bank = Bank(grow({1: [leaves]}, 5, slice(None), functions))
    wanted = dict(enumerate(evidence.values()))
    for value in (*bank.scaled(wanted), *bank.paired(wanted)):
        yield formula(value, _SCHEME_BITS + price(value))


@lru_cache(maxsize=16)
def _table_bank(points: Points) -> Bank:
    return Bank(_of_pairs(points, slice(None), _NUMBERS))


def of_two_arguments(points: Points, values: Terms) -> list[Term]:
    """Formulas of N and K that give the values at the points."""
    if len(values) < 4 or max(map(abs, values)) > LARGEST >> 4:
        return []
    bank, wanted = _table_bank(points), dict(enumerate(values))
    return [*bank.scaled(wanted), *bank.paired(wanted)]
