"""Drafts that enumeration finds: closed forms and nested recurrences."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from pysym.core import bits
from pysym.logic.terms import Term, atom
from pysym.sequences.bank import LARGEST, Array, Bank, Block, block_of, floats, grow, looked_up
from pysym.sequences.equations import Equations, Terms, formula
from pysym.sequences.integer_terms import TERM, K, N, earlier, price, shifted
from pysym.sequences.library import DOMAINS
from pysym.sequences.primitives import Primitives, bits_of, in_use

POINTS = 64
"""Formulas of the index are tabulated from 0 to below this."""
MATCHED_TERMS = 12
"""A formula is proposed if it gives this many; more would leave less room to shift it."""
_SIZE = 5
"""Symbols in an expression. One more would multiply a bank, and its time, by about ten."""
_NEAR_SHIFTS = range(-1, 3)
_NUMBERS = (1, 2, 3)
_FOLDS: dict[str, tuple[np.ufunc, float]] = {
    "sum": (np.add, 0),
    "product": (np.multiply, 1),
    "least": (np.minimum, np.nan),
    "greatest": (np.maximum, np.nan),
}
_EXTREME_SIZE = 3
"""The largest body of a least or a greatest, which are rare."""
_DOMAIN_POINTS = {"up_to": 18, "divisor": POINTS, "prime_divisor": POINTS}

Points = tuple[tuple[int, int], ...]


def _leaves(variables: dict[Term, Array], numbers: Sequence[int] = _NUMBERS) -> Block:
    return block_of(variables | {n: np.full(len(variables[N]), float(n)) for n in numbers})


def _of_pairs(points: Points, defined: slice, numbers: Sequence[int]) -> dict[int, Block]:
    n, k = np.array(points, float).T
    return grow({1: [_leaves({N: n, K: k}, numbers)]}, _SIZE, defined)


def _fold(name: str, domain: str, body: Callable[[int], Term], index: int) -> Term:
    return atom(name, atom(domain, N), body(index))


def _folds(domain: str, last: int) -> Iterator[tuple[int, Block]]:
    """Each small expression folded over a domain, by size."""
    members = [DOMAINS[domain](n) for n in range(1, last)]
    points = tuple((n, k) for n, each in enumerate(members, 1) for k in each)
    spans = list(pairwise(np.cumsum([0, *map(len, members)])))
    for size, bodies in _of_pairs(points, slice(0, 20), (1, 2)).items():
        cells = np.ascontiguousarray(bodies.rows.T)
        for name, (fold, empty) in _FOLDS.items():
            if np.isnan(empty) and size > _EXTREME_SIZE:
                continue
            values = np.full((POINTS, len(bodies.bits)), np.nan)
            values[0] = empty if domain == "up_to" else np.nan
            with np.errstate(all="ignore"):
                for n, (low, high) in enumerate(spans, 1):
                    values[n] = fold.reduce(cells[low:high]) if high > low else empty
            cost = bodies.bits + bits_of(name) + price(atom(domain, N))
            yield size + 1, Block(values.T, cost, partial(_fold, name, domain, bodies.expression))


@lru_cache(maxsize=2)
def index_bank(_: Primitives) -> Bank:
    """The formulas of N alone. They are the same for every sequence, so are enumerated once."""
    leaves = defaultdict[int, list[Block]](list)
    leaves[1].append(_leaves({N: np.arange(float(POINTS))}, (*_NUMBERS, 4, _SIZE, 10)))
    for domain, last in _DOMAIN_POINTS.items():
        for size, block in _folds(domain, last):
            leaves[size].append(block)
    return Bank(grow(leaves, _SIZE, slice(2, 7)))


def _evidence(terms: Terms, first: int = 1) -> dict[int, int]:
    """Terms to match, by index: past any seeds, and as long as a bank can hold them."""
    wanted = {}
    first = max(first, 1 + (len(terms) > 6) + (len(terms) > 9))
    for index, value in enumerate(terms[first - 1 : first + MATCHED_TERMS], first):
        if abs(value) > LARGEST >> 4:
            break
        wanted[index] = value
    return wanted if len(wanted) > 2 else {}


def closed_forms(terms: Terms, thorough: bool) -> Iterator[Equations]:
    """A formula of the index, perhaps shifted and scaled."""
    if not (evidence := _evidence(terms)):
        return
    bank = index_bank(in_use.get())
    shifts = range(-1, POINTS - max(evidence)) if thorough else _NEAR_SHIFTS
    for shift in shifts:
        wanted = {index + shift: value for index, value in evidence.items()}
        found = list(bank.scaled(wanted))
        if thorough and shift <= 0:
            found += bank.paired(wanted)
        for value in found:
            yield formula(
                shifted(value, shift), bits_of("outline") + price(value) + bits.integer(shift)
            )


def nested(terms: Terms) -> Iterator[Equations]:
    """Any small expression of the index and earlier terms, whose indices may be computed too."""
    if not (evidence := _evidence(terms, 3)):
        return
    index: Array = np.array(list(evidence), float)
    lookup = looked_up(floats([None, *terms]))
    leaves = _leaves({N: index, earlier(1): lookup(index - 1), earlier(2): lookup(index - 2)})
    functions = {TERM: lambda at: lookup(np.where(at < index, at, 0))}
    bank = Bank(grow({1: [leaves]}, _SIZE, slice(None), functions))
    wanted = dict(enumerate(evidence.values()))
    for value in (*bank.scaled(wanted), *bank.paired(wanted)):
        yield formula(value, bits_of("outline") + price(value))


@lru_cache(maxsize=16)
def _table_bank(points: Points, _: Primitives) -> Bank:
    return Bank(_of_pairs(points, slice(None), _NUMBERS))


def of_two_arguments(points: Points, values: Terms) -> list[Term]:
    """Formulas of N and K that give the values at the points."""
    if len(values) < 4 or max(map(abs, values)) > LARGEST >> 4:
        return []
    bank, wanted = _table_bank(points, in_use.get()), dict(enumerate(values))
    return [*bank.scaled(wanted), *bank.paired(wanted)]
