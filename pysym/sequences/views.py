"""Views: a sequence as a rule over other, hopefully simpler, sequences."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from pysym.core import bits
from pysym.logic.terms import Term, atom
from pysym.sequences.equations import HEAD, Equation, Equations, Terms, formula
from pysym.sequences.integer_terms import (
    TERM,
    K,
    N,
    earlier,
    evaluator,
    over,
    plus,
    term,
    times,
    total,
)
from pysym.sequences.library import MAX_BITS, demand
from pysym.sequences.primitives import bits_of

MAX_STRANDS = 4
_FEW_TERMS = 5
"""With no more terms than this, the rarer views would only find coincidences."""


class Decomposition(NamedTuple):
    frame: Equations
    """The equations that give `term` from the parts."""
    parts: Mapping[str, Terms]
    """The first values of each function that is still to be explained."""


class _Transform(NamedTuple):
    """`divisor * term(N) = value`, where the value is linear in `role(N - lag)`."""

    role: str
    value: Term
    lag: int = 0
    divisor: Term = 1
    helpers: Equations = ()


def _convolved(role: str, weight: Term = 1) -> Term:
    body = times(times(weight, atom(role, K)), term(atom("-", N, K)))
    return total("up_to", plus(N, -1), body)


def _remaining(body: Term) -> Term:
    return atom("-", atom("total", N), total("proper_divisor", N, body))


_CHOICES = atom("binomial", plus(N, -1), plus(K, -1))
_SHARINGS = atom("binomial", plus(N, -2), plus(K, -1))
_WEIGHT = Equation(atom("weight", N), total("divisor", N, times(K, atom("kinds", K))), 0.0)
_TRANSFORMS = (
    _Transform("step", atom("+", earlier(1), atom("step", plus(N, -1))), 1),
    _Transform("ratio", times(earlier(1), atom("ratio", plus(N, -1))), 1),
    _Transform("addend", total("up_to", N, atom("addend", K))),
    _Transform("factor", atom("product", atom("up_to", N), atom("factor", K))),
    _Transform("share", total("divisor", N, atom("share", K))),
    _Transform("total", _remaining(term(K))),
    _Transform("total", _remaining(times(K, term(K))), divisor=N),
    _Transform("multiple", atom("multiple", N), divisor=N),
    _Transform("cofactor", times(N, atom("cofactor", N))),
    # Wholes built from so many kinds of piece of each size: one piece on some of the positions,
    # pieces that share the positions out, a list of pieces, and a bag of them.
    _Transform("kinds", total("up_to", N, times(_CHOICES, atom("kinds", K)))),
    _Transform("kinds", _convolved("kinds", _SHARINGS), 1),
    _Transform("kinds", _convolved("kinds"), 1),
    _Transform("kinds", _convolved("weight"), 1, plus(N, -1), (_WEIGHT,)),
)


def views(terms: Terms, thorough: bool) -> Iterator[Decomposition]:
    """The ways to give the terms from other sequences. `thorough` is for the outermost view."""
    for transform in _TRANSFORMS:
        common = transform.role in ("step", "ratio")
        if (common or len(terms) > _FEW_TERMS) and (part := _inverse(transform, terms)):
            share = bits_of(f"view({transform.role})") / (1 + len(transform.helpers))
            frame = formula(over(transform.value, transform.divisor), share)
            frame += tuple(helper._replace(bits=share) for helper in transform.helpers)
            yield Decomposition(frame, {transform.role: part})
    for strands in range(2, min(MAX_STRANDS if thorough else 2, len(terms) // 2) + 1):
        yield _interleaved(terms, strands)
    yield from _runs(terms)
    if min(terms) < 0 < max(terms):
        frame = formula(times(atom("sign", N), atom("size", N)), bits_of("view(sign)"))
        signs = tuple(-1 if value < 0 else 1 for value in terms)
        yield Decomposition(frame, {"sign": signs, "size": tuple(map(abs, terms))})
    if thorough and len(terms) > _FEW_TERMS and terms[0] in (0, 1):
        # Sources differ on whether a sequence has a term for 0, which moves every index.
        frame = formula(atom("rest", plus(N, -1)), bits_of("view(rest)"))
        yield Decomposition(frame, {"rest": terms[1:]})


def _inverse(transform: _Transform, terms: Terms) -> Terms:
    """The whole numbers that the transform turns into the terms, found one by one; or none."""
    value, divisor = evaluator(transform.value), evaluator(transform.divisor)
    helpers = {equation.head.name: evaluator(equation.value) for equation in transform.helpers}
    part: list[int] = []

    def call(name: str, n: int, k: int) -> int:
        if name in helpers:
            return helpers[name](n, k, call)
        return (terms if name == TERM else part)[n - 1]

    try:
        for index in range(1 + transform.lag, len(terms) + 1):
            part.append(0)
            at_zero = value(index, 0, call)
            part[-1] = 1
            wanted = terms[index - 1] * divisor(index, 0, call)
            part[-1], left = divmod(wanted - at_zero, value(index, 0, call) - at_zero)
            demand(not left and part[-1].bit_length() < MAX_BITS)
    except ArithmeticError:
        return ()
    return tuple(part)


def _interleaved(terms: Terms, strands: int) -> Decomposition:
    roles = [f"strand{place}" for place in range(1, strands + 1)]
    cost = (bits_of("view(strand)") + bits.natural(strands - 2)) / strands
    frame = tuple(
        Equation(
            HEAD,
            atom(role, atom("/", plus(N, strands - place), strands)),
            cost,
            (atom("=", atom("\\", N, strands), place % strands),),
        )
        for place, role in enumerate(roles, 1)
    )
    return Decomposition(frame, {role: terms[start::strands] for start, role in enumerate(roles)})


def _runs(terms: Terms) -> Iterator[Decomposition]:
    """Values, each repeated so many times. The last run may or may not be over."""
    runs = [(value, len(list(run))) for value, run in groupby(terms)]
    if 1 < len(runs) < len(terms) - 1:
        values, lengths = zip(*runs, strict=True)
        frame = formula(atom("value", atom("row", "repeats", N)), bits_of("view(value)"))
        for known in (lengths[:-1], lengths):
            yield Decomposition(frame, {"value": values, "repeats": known})


def as_itself(role: str, part: Terms, terms: Terms) -> Equations | None:
    """The part as the sequence itself, when that describes its own steps, runs or pieces."""
    if len(part) > 3 and part == terms[: len(part)] and len(part) < len(terms):
        return (Equation(atom(role, N), term(N), bits_of("view(itself)")),)
    return None
