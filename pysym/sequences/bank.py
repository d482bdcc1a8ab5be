"""Every small expression, enumerated bottom-up with numpy, one for each distinct row of values.

Values are floats, exact below `LARGEST`; NaN stands for larger or undefined. A bank only proposes
expressions: they are then run on unbounded integers.
"""

from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from itertools import accumulate, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.logic.terms import Struct, Term, atom
from pysym.sequences import library
from pysym.sequences.integer_terms import nesting_bits, over, price, weighted_sum
from pysym.sequences.library import OVER
from pysym.sequences.primitives import GivenFunction, Primitives, bits_of, in_use

LARGEST = 2**50
_SIDES = {1: (1024,), 2: (66, 34), "digit_sum": (1024, 11), "reversal": (128, 11)}
"""By name or else by arity: functions are tabulated for arguments below these."""
_GIVEN_SIZE = 4
"""The largest expression with a background's function outermost; one more takes gigabytes."""
_COMMUTATIVE = ("+", "*", "gcd", "min")
_MATCHES = 3
"""Scaled matches proposed, since `_CONSTANT_BITS` only estimates what their constants cost."""
_CONSTANT_BITS = 9
_ROUNDING = 1e-12

Array = NDArray[Any]

_ARITHMETIC: dict[str, Callable[..., Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: np.trunc(a / b),
    "\\": lambda a, b: a - b * np.trunc(a / b),
    "**": lambda a, b: np.power(a, b) + np.where(b < 0, np.nan, 0 * b) + 0 * a,
}


class Block(NamedTuple):
    """Expressions in bulk: a row of values and a price for each, and a way to write one out."""

    rows: Array
    bits: Array
    expression: Callable[[int], Term]


def block_of(leaves: Mapping[Term, Array]) -> Block:
    """The block of these expressions, given with their values."""
    prices = np.array([price(leaf) for leaf in leaves])
    return Block(np.array(list(leaves.values())), prices, list(leaves).__getitem__)


def floats(values: Sequence[int | None]) -> Array:
    """The values as a bank holds them."""
    return np.array([np.nan if v is None or abs(v) > LARGEST else v for v in values], float)


def looked_up(table: Array) -> Callable[..., Array]:
    """The function whose values are in the table, and which is undefined outside it."""
    padded = np.pad(table, (0, 1), constant_values=np.nan)

    def function(*args: Array) -> Array:
        sides = zip(args, table.shape, strict=True)
        found: Array = padded[
            tuple(np.where((a >= 0) & (a < n), a, n).astype(int) for a, n in sides)
        ]
        return found

    return function


def _tabulated(function: Callable[..., int], sides: tuple[int, ...]) -> Callable[..., Array]:
    table = np.full(sides, np.nan)
    for args in product(*map(range, table.shape)):
        with suppress(ArithmeticError):
            table[args] = function(*args)
    return looked_up(table)


@lru_cache(maxsize=2)
def _operations(primitives: Primitives) -> dict[int, dict[str, Callable[..., Array]]]:
    """The operators and functions that the bias allows, on arrays, by their arity."""
    found: dict[int, dict[str, Callable[..., Array]]] = {1: {}, 2: dict(_ARITHMETIC)}
    functions = {name: GivenFunction(1, f) for name, f in library.UNARY.items()}
    functions |= {name: GivenFunction(2, f) for name, f in library.BINARY.items()}
    for name, (arity, function) in (functions | dict(primitives.given)).items():
        found[arity][name] = _tabulated(function, _SIDES.get(name, _SIDES[arity]))
    allowed = {name for name, cost in primitives.bits.items() if cost < np.inf}
    return {
        n: {name: f for name, f in each.items() if name in allowed} for n, each in found.items()
    }


def _fingerprints(values: Array) -> Array:
    """A linear hash of each row: the hash of a sum is the sum of the hashes."""
    weights = np.random.default_rng(0).integers(-(2**63), 2**63, values.shape[-1])
    hashes: Array = (
        np.fmin(np.fmax(values, -3.0 * LARGEST), 3.0 * LARGEST).astype(np.int64) @ weights
    )
    return hashes


def _joined(blocks: Sequence[Block]) -> Block:
    starts = [0, *accumulate(len(block.bits) for block in blocks)]
    writers = [block.expression for block in blocks]

    def expression(index: int) -> Term:
        which = bisect(starts, index) - 1
        return writers[which](index - starts[which])

    rows, prices, _ = zip(*blocks, strict=True)
    return Block(np.concatenate(rows), np.concatenate(prices), expression)


def _chosen(block: Block, indices: Array) -> Block:
    write = block.expression
    return Block(block.rows[indices], block.bits[indices], lambda index: write(indices[index]))


def _write(name: str, operands: Sequence[Block], index: int) -> Term:
    places = np.unravel_index(index, [len(operand.bits) for operand in operands])
    return Struct(name, tuple(o.expression(int(p)) for o, p in zip(operands, places, strict=True)))


def grow(
    leaves: Mapping[int, Sequence[Block]],
    size: int,
    defined: slice,
    functions: Mapping[str, Callable[..., Array]] | None = None,
) -> dict[int, Block]:
    """The leaves, which are given by size, and all that operators make of them up to `size`.

    Each expression is the cheapest of its size for its values, and is defined on that slice.
    """
    primitives = in_use.get()
    unary, binary = _operations(primitives).values()
    levels: dict[int, Block] = {}

    def applied(name: str, function: Callable[..., Array], *sizes: int) -> Block:
        operands = [levels[each] for each in sizes]
        first, last = operands[0], operands[-1]
        cost = bits_of(name) + nesting_bits(name, [each > 1 for each in sizes]) + last.bits
        if len(sizes) == 1:
            return Block(function(first.rows), cost, partial(_write, name, operands))
        rows = function(first.rows[:, None], last.rows[None]).reshape(-1, first.rows.shape[1])
        return Block(rows, np.add.outer(first.bits, cost).ravel(), partial(_write, name, operands))

    def compounds(level: int) -> Iterator[Block]:
        barred = primitives.given if level > _GIVEN_SIZE else ()
        for name, function in {**unary, **(functions or {})}.items():
            if name not in barred:
                yield applied(name, function, level - 1)
        for left, (name, function) in product(range(1, level - 1), binary.items()):
            if name not in barred and (name not in _COMMUTATIVE or left >= level - 1 - left):
                yield applied(name, function, left, level - 1 - left)

    seen = np.empty(0, np.int64)
    for level in range(1, max(size, *leaves) + 1):
        blocks = list(leaves.get(level, ()))
        if 1 < level <= size:
            with np.errstate(all="ignore"):
                blocks += compounds(level)
        block = _joined(blocks or [_chosen(levels[1], np.empty(0, int))])
        rows, hashes = block.rows, _fingerprints(block.rows)
        low, high = rows[:, defined].min(axis=1), rows[:, defined].max(axis=1)
        order = np.flatnonzero((low >= -LARGEST) & (high <= LARGEST) & (block.bits < np.inf))
        order = order[block.bits[order].argsort(kind="stable")]
        _, first = np.unique(np.concatenate([seen, hashes[order]]), return_index=True)
        new = order[np.sort(first[first >= len(seen)]) - len(seen)]
        if level > 1:  # the only constants are the leaves
            new = new[np.fmax.reduce(rows[new], axis=1) > np.fmin.reduce(rows[new], axis=1)]
        seen, levels[level] = np.concatenate([seen, hashes[new]]), _chosen(block, new)
        levels[level].rows[np.abs(levels[level].rows) > LARGEST] = np.nan
    return levels


class Bank:
    """`values[p, e]` is the value of expression `e` at point `p`, and `bits[e]` its price."""

    def __init__(self, levels: Mapping[int, Block]) -> None:
        rows, self.bits, self.expression = _joined(list(levels.values()))
        self.values = np.ascontiguousarray(rows.T)

    def scaled(self, wanted: Mapping[int, int]) -> Iterator[Term]:
        """The cheapest `(a * e + b) / c` that take the wanted value at each point."""
        (origin, base), *others = wanted.items()
        pivot, rise = next(((p, value - base) for p, value in others if value != base), (0, 0))
        if not rise:
            return
        start = self.values[origin]
        run, alive = self.values[pivot] - start, None
        for point, value in [other for other in reversed(others) if other[0] != pivot]:
            here = self.values[point] if alive is None else self.values[point].take(alive)
            fits = np.flatnonzero(((here - start) * rise == run * (value - base)) & (run != 0))
            alive, start, run = fits if alive is None else alive[fits], start[fits], run[fits]
            if not len(alive):
                return
        assert alive is not None
        constants = (np.abs(run) != abs(rise)).astype(int) + (start * rise != run * base)
        for best in (self.bits[alive] + _CONSTANT_BITS * constants).argsort(kind="stable")[
            :_MATCHES
        ]:
            slope = Fraction(rise, int(run[best]))
            offset = base * slope.denominator - slope.numerator * int(start[best])
            parts = (slope.numerator, self.expression(alive[best])), (offset, 1)
            yield over(weighted_sum(parts), slope.denominator)

    def paired(self, wanted: Mapping[int, int]) -> Iterator[Term]:
        """The cheapest sum, difference, product and quotient of two expressions that do so.

        They meet in the middle, on a hash that is linear in the values or in their logarithms.
        """
        rows = np.vstack([self.values[list(wanted)].T, floats(list(wanted.values()))])
        whole = np.flatnonzero(~np.isnan(rows).any(axis=1))
        yield from self._met(("+", "-"), whole, _fingerprints(rows[whole]), 0)
        if min(wanted.values()) > 0:
            positive = np.flatnonzero((rows > 0).all(axis=1))
            logarithms = np.log(rows[positive]) @ np.random.default_rng(0).random(len(wanted))
            yield from self._met(("*", OVER), positive, logarithms, _ROUNDING)

    def _met(
        self, operators: Sequence[str], rows: Array, hashes: Array, tolerance: float
    ) -> Iterator[Term]:
        """The last of the rows is the target."""
        order = np.lexsort((self.bits[rows[:-1]], hashes[:-1]))
        rows, ranked, target = rows[order], hashes[order], hashes[-1:]
        for name, needed in zip(operators, (target - ranked, ranked - target), strict=True):
            places = ranked.searchsorted(needed - tolerance).clip(max=len(order) - 1)
            hit = np.abs(ranked[places] - needed) <= tolerance
            left, right = rows[hit], rows[places[hit]]
            for best in (self.bits[left] + self.bits[right]).argsort(kind="stable")[:1]:
                yield atom(name, self.expression(left[best]), self.expression(right[best]))
