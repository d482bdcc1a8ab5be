"""Integer expressions as core terms: how they are built, priced and evaluated.

`N` is the index, from 1. `K` is the variable of a sum or product, or a second argument. A struct
whose name is no operator or library function calls a function of the program, such as `term`.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from pysym.core import bits
from pysym.logic.terms import Struct, Term, Var, atom
from pysym.sequences import library
from pysym.sequences.library import FOLDS, OPERATORS, OVER
from pysym.sequences.primitives import bits_of

N, K = Var("N"), Var("K")
TERM = "term"

Call = Callable[[str, int, int], int]
"""The value of a program's function at one or two arguments; an absent second is 0."""
Evaluator = Callable[[int, int, Call], int]
"""The value of an expression, given N, K and the program's functions."""

PLACES = ("row", "column")
"""`row(F, N)` and `column(F, N)` place N in a table whose rows have the lengths F(1), F(2), ..."""
NEXT = "next_such"
"""`next_such(F, X)` is the least integer above X that passes the test F."""
MAX_GAP = 500
"""How far `next_such` looks: a test that nothing passes costs this many evaluations."""


def plus(left: Term, number: int) -> Term:
    """The sum, with constants folded."""
    match left:
        case int():
            return left + number
        case Struct("+" | "-" as sign, (inner, int(amount))):
            return plus(inner, number + (amount if sign == "+" else -amount))
    return atom("+" if number > 0 else "-", left, abs(number)) if number else left


def times(left: Term, right: Term) -> Term:
    """The product, with constants folded."""
    if isinstance(left, int) and isinstance(right, int):
        return left * right
    return right if left == 1 else left if right == 1 else atom("*", left, right)


def over(numerator: Term, divisor: Term) -> Term:
    """The quotient, defined only where it leaves no remainder."""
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
    """The term at an index."""
    return atom(TERM, index)


def earlier(lag: int) -> Term:
    """The term so many places before N."""
    return term(plus(N, -lag))


def total(domain: str, of: Term, body: Term) -> Term:
    """The sum of the body over each K in `domain(of)`."""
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
            return bits_of("number") + bits.natural(number - 1)
        case int(number):
            return bits_of("not_positive") + bits.natural(-number)
        case Var(name):
            return bits_of(name)
        case Struct("term", (Struct("-", (Var("N"), int(lag))),)) if lag > 0:
            return bits_of("earlier") + bits.natural(lag - 1)
        case Struct("+" | "-", (Var("N"), int(amount))) if amount > 0:
            return bits_of("near_index") + bits.END + bits.natural(amount - 1)
        case Struct(name, args):
            nesting = nesting_bits(name, list(map(_is_compound, args)))
            return bits_of(name) + nesting + sum(map(price, args))
    return 0.0


def _is_compound(expression: Term) -> bool:
    match expression:
        case Struct("+" | "-", (Var(), int())) | Struct("term"):
            return False
    return isinstance(expression, Struct)


def nesting_bits(name: str, compound: Sequence[bool]) -> float:
    """The surcharge on compound divisors, exponents and arguments of the library's functions."""
    if name in library.UNARY or name in library.BINARY:
        return bits_of("nesting") * sum(compound)
    return bits_of("nesting") if compound[-1] and name in ("/", "\\", "**") else 0.0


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
        if first == N and isinstance(number := args[-1], int):  # the commonest case by far
            return lambda n, k, call: binary(n, number)
        return lambda n, k, call: binary(left(n, k, call), last(n, k, call))
    return lambda n, k, call: call(name, left(n, k, call), last(n, k, call))


def _next_such(test: str, after: int, call: Call) -> int:
    for number in range(after + 1, after + MAX_GAP):
        if call(test, number, 0):
            return number
    raise library.NoValueError


def _place(lengths: str, index: int, call: Call) -> tuple[int, int]:
    row = 1
    while index > (length := call(lengths, row, 0)):
        library.demand(length > 0)
        row, index = row + 1, index - length
    return row, index
