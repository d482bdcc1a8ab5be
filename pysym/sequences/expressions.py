"""Integer expressions as core terms: how they are built, priced and evaluated.

`N` is the index, from 1. `K` is the variable of a sum or product, or a second argument. A struct
whose name is no operator or library function calls a function of the program, such as `term`.
"""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from pysym.core import bits
from pysym.logic.terms import Struct, Term, Var, atom
from pysym.sequences import library

N, K = Var("N"), Var("K")
TERM = "term"
OVER = "over"
"""Division that must leave no remainder."""
AND, OR = "and", "or"

Call = Callable[[str, int, int], int]
"""The value of a program's function at one or two arguments; an absent second is 0."""
Evaluator = Callable[[int, int, Call], int]
"""The value of an expression, given N, K and the program's functions."""

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": library.quotient,
    "\\": library.remainder,
    "**": library.power,
    OVER: library.exact_quotient,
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
    "least": lambda values: library.extreme(min, values),
    "greatest": lambda values: library.extreme(max, values),
}
"""`sum(divisor(N), E)` adds up E for each divisor K of N."""
PLACES = ("row", "column")
"""`row(F, N)` and `column(F, N)` place N in a table whose rows have the lengths F(1), F(2), ..."""
NEXT = "next_such"
"""`next_such(F, X)` is the least integer above X that passes the test F."""
MAX_GAP = 500

# The code: how many of every 512 or so symbols in a program are expected to be of each kind.
_SHARES = {"number": 100, "not positive": 14, "N": 80, "near N": 24, "K": 32, "earlier": 64}
_SHARES |= {"+": 44, "-": 32, "*": 36, "/": 14, OVER: 6, "\\": 12, "**": 14, "call": 12}
_SHARES |= {"sum": 10, "product": 4, "least": 1, "greatest": 1, "prime": 5}
_SHARES |= dict.fromkeys((library.UNARY | library.BINARY).keys() - {"prime"}, 1)
_NESTING_BITS = 4.0
SYMBOL_BITS = {kind: bits.choice(sum(_SHARES.values()) / n) for kind, n in _SHARES.items()}


def plus(left: Term, number: int) -> Term:
    match left:
        case int():
            return left + number
        case Struct("+" | "-" as sign, (inner, int(amount))):
            return plus(inner, number + (amount if sign == "+" else -amount))
    return atom("+" if number > 0 else "-", left, abs(number)) if number else left


def times(left: Term, right: Term) -> Term:
    if isinstance(left, int) and isinstance(right, int):
        return left * right
    return right if left == 1 else left if right == 1 else atom("*", left, right)


def over(numerator: Term, divisor: Term) -> Term:
    return numerator if divisor == 1 else atom(OVER, numerator, divisor)


def weighted_sum(parts: Iterable[tuple[int, Term]]) -> Term:
    """The sum of each weight times its expression, with no needless sign, 0 or 1."""
    total: Term | None = None
    for weight, part in sorted(parts, key=lambda p: (p[0] < 0, isinstance(p[1], int))):
        if weight and total is None:
            total = times(weight, part)
        elif weight and total is not None:
            total = atom("+" if weight > 0 else "-", total, times(abs(weight), part))
    return 0 if total is None else total


def term(index: Term) -> Term:
    return atom(TERM, index)


def earlier(lag: int) -> Term:
    return term(plus(N, -lag))


def total(domain: str, of: Term, body: Term) -> Term:
    return atom("sum", atom(domain, of), body)


def shifted(expression: Term, by: int) -> Term:
    """The expression at `N + by`."""
    match expression:
        case Struct("+" | "-" as sign, (left, int(amount))):
            return plus(shifted(left, by), amount if sign == "+" else -amount)
        case Struct(name, args):
            return Struct(name, tuple(shifted(arg, by) for arg in args))
    return plus(N, by) if expression == N else expression


def price(expression: Term) -> float:
    """The bits that write the expression down."""
    match expression:
        case int(number) if number > 0:
            return SYMBOL_BITS["number"] + bits.natural(number - 1)
        case int(number):
            return SYMBOL_BITS["not positive"] + bits.natural(-number)
        case Var(name):
            return SYMBOL_BITS[name]
        case Struct("term", (Struct("-", (Var("N"), int(lag))),)) if lag > 0:
            return SYMBOL_BITS["earlier"] + bits.natural(lag - 1)
        case Struct("+" | "-", (Var("N"), int(amount))) if amount > 0:
            return SYMBOL_BITS["near N"] + bits.END + bits.natural(amount - 1)
        case Struct(name, args):
            nesting = nesting_bits(name, list(map(_is_compound, args)))
            return symbol_bits(name) + nesting + sum(map(price, args))
    return 0.0


def _is_compound(expression: Term) -> bool:
    match expression:
        case Struct("+" | "-", (Var(), int())) | Struct("term"):
            return False
    return isinstance(expression, Struct)


def nesting_bits(name: str, compound: Sequence[bool]) -> float:
    """Divisors, exponents and the library's arguments are seldom compound.

    Without this, such expressions are so many and so erratic that one fits any short sequence.
    """
    if name in library.UNARY or name in library.BINARY:
        return _NESTING_BITS * sum(compound)
    return _NESTING_BITS * compound[-1] if name in ("/", "\\", "**") else 0.0


def symbol_bits(name: str) -> float:
    if name in library.DOMAINS:
        return bits.choice(len(library.DOMAINS))
    if name in OPERATORS and name not in SYMBOL_BITS:
        return bits.choice(len(OPERATORS.keys() - SYMBOL_BITS.keys()))
    return SYMBOL_BITS.get(name, SYMBOL_BITS["call"])


@lru_cache(maxsize=4096)
def evaluator(expression: Term) -> Evaluator:
    """The expression as a closure. Where it has no value, that raises an `ArithmeticError`."""
    if isinstance(expression, int):
        return lambda n, k, call: expression
    if not isinstance(expression, Struct):
        return (lambda n, k, call: n) if expression == N else (lambda n, k, call: k)
    name, args = expression
    first, last = args[0], evaluator(args[-1])
    if name in FOLDS and isinstance(first, Struct):
        fold, domain, of = FOLDS[name], library.DOMAINS[first.name], evaluator(first.args[0])
        return lambda n, k, call: fold([last(n, each, call) for each in domain(of(n, k, call))])
    if name == NEXT:
        return lambda n, k, call: _next_such(str(first), last(n, k, call), call)
    if name in PLACES:
        which = PLACES.index(name)
        return lambda n, k, call: _place(str(first), last(n, k, call), call)[which]
    if len(args) == 1:
        if unary := library.UNARY.get(name):
            return lambda n, k, call: unary(last(n, k, call))
        return lambda n, k, call: call(name, last(n, k, call), 0)
    left = evaluator(first)
    if binary := OPERATORS.get(name) or library.BINARY.get(name):
        return lambda n, k, call: binary(left(n, k, call), last(n, k, call))
    return lambda n, k, call: call(name, left(n, k, call), last(n, k, call))


def _next_such(test: str, after: int, call: Call) -> int:
    for number in range(after + 1, after + MAX_GAP):
        if call(test, number, 0):
            return number
    raise library.UndefinedError


def _place(lengths: str, index: int, call: Call) -> tuple[int, int]:
    row = 1
    while index > (length := call(lengths, row, 0)):
        library.demand(length > 0)
        row, index = row + 1, index - length
    return row, index
