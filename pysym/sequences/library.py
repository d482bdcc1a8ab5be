"""The background library, as Python functions. `prolog/sequence_library.pl` defines the same.

Here a function is also undefined where its value would take too long to find.
"""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache

MAX_BITS = 13_000
"""Values stay within what Python prints and the parser reads: about 4,000 digits."""
MAX_RANGE = 5_000
MAX_FACTORED = 10**6
SIEVE = 50_000
"""These three bound the time that one hopeless draft can take."""

OVER = "over"
"""Division that must leave no remainder."""
AND, OR = "and", "or"


class NoValueError(ArithmeticError):
    """The expression has no value here."""


def demand(condition: bool) -> None:
    """Leave the expression undefined unless the condition holds."""
    if not condition:
        raise NoValueError


def _quotient(a: int, b: int) -> int:
    """Rounds toward zero, as Prolog does."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: int, b: int) -> int:
    return a - b * _quotient(a, b)


def _exact_quotient(a: int, b: int) -> int:
    demand(a % b == 0)
    return a // b


def _power(base: int, exponent: int) -> int:
    demand(exponent >= 0 and (abs(base).bit_length() - 1) * exponent <= MAX_BITS)
    return int(base**exponent)


def _binomial(n: int, k: int) -> int:
    demand(n >= 0 and min(k, n - k) <= MAX_RANGE and n <= MAX_FACTORED)
    return math.comb(n, k) if k >= 0 else 0


def _square_root(n: int) -> int:
    demand(n >= 0)
    return math.isqrt(n)


def multiplicity(divisor: int, n: int) -> int:
    """How many times the divisor goes into n."""
    demand(divisor > 1 and n > 0)
    times = 0
    while n % divisor == 0:
        n, times = n // divisor, times + 1
    return times


def _digits(n: int, base: int) -> list[int]:
    demand(n >= 0 and base > 1)
    digits = []
    while n:
        n, digit = divmod(n, base)
        digits.append(digit)
    return digits


def _digit_sum(n: int, base: int) -> int:
    return sum(_digits(n, base))


def _reversal(n: int, base: int) -> int:
    value = 0
    for digit in _digits(n, base):
        value = value * base + digit
    return value


def _extreme(pick: Callable[[list[int]], int], values: Iterable[int]) -> int:
    demand(bool(listed := list(values)))
    return pick(listed)


def _up_to(n: int) -> Sequence[int]:
    demand(n <= MAX_RANGE)
    return range(1, n + 1)


@lru_cache(maxsize=2048)
def _divisors(n: int) -> Sequence[int]:
    demand(0 < n <= MAX_FACTORED)
    small = [d for d in range(1, math.isqrt(n) + 1) if n % d == 0]
    return sorted({*small, *(n // d for d in small)})


def is_prime(n: int) -> int:
    """1 for a prime, and otherwise 0."""
    return int(n > 1 and len(_divisors(n)) == 2)


@cache
def primes() -> list[int]:
    """The primes up to `SIEVE`."""
    sieve = bytearray([0, 0]) + bytearray([1]) * SIEVE
    for n in range(2, math.isqrt(SIEVE) + 1):
        sieve[n * n :: n] = bytes(len(sieve[n * n :: n]))
    return [n for n, unmarked in enumerate(sieve) if unmarked]


def _prime(n: int) -> int:
    demand(0 < n <= len(primes()))
    return primes()[n - 1]


OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "\\": _remainder,
    "**": _power,
    OVER: _exact_quotient,
    "=": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">": operator.gt,
    AND: operator.and_,
    OR: operator.or_,
}
FOLDS: dict[str, Callable[[Iterable[int]], int]] = {
    "sum": sum,
    "product": math.prod,
    "least": lambda values: _extreme(min, values),
    "greatest": lambda values: _extreme(max, values),
}
"""`sum(divisor(N), E)` adds up E for each divisor K of N."""
UNARY: dict[str, Callable[[int], int]] = {
    "prime": _prime,
    "is_prime": is_prime,
    "square_root": _square_root,
}
BINARY: dict[str, Callable[[int, int], int]] = {
    "binomial": _binomial,
    "gcd": math.gcd,
    "min": min,
    "multiplicity": multiplicity,
    "digit_sum": _digit_sum,
    "reversal": _reversal,
}
DOMAINS: dict[str, Callable[[int], Sequence[int]]] = {
    "up_to": _up_to,
    "divisor": _divisors,
    "proper_divisor": lambda n: _divisors(n)[:-1],
    "prime_divisor": lambda n: [d for d in _divisors(n) if is_prime(d)],
}
"""What a sum, a product or an extreme may range over."""
