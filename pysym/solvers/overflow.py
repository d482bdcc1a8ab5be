"""Finding arithmetic that clingo, whose integers have 32 bits, has wrapped in silence.

This runs in the child process. `overflow_rules` writes the checks.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import clingo

PREFIX = "_pysym_overflow"
OPERATION = PREFIX
"""(Line, Symbol, Left, Right): an operation that may overflow."""
LARGE_SUM = f"{PREFIX}_sum"
"""(Line, Instance): a #sum that may."""
SUMMAND = f"{PREFIX}_summand"
"""(Line, Instance, Tuple): an element of such a sum."""

_INTEGERS = range(-(2**31), 2**31)


class Overflow(NamedTuple):
    line: int
    what: str
    literal: int | None
    """What holds in the answer sets where it happens; None if it happens in all."""


def find(control: clingo.Control) -> list[Overflow]:
    """The overflows that the checks have found in the grounding."""
    # Once one overflow is certain, the rest, which may be millions, need not be read.
    found = []
    for overflow in chain(_operations(control), _sums(control)):
        if overflow.literal is None:
            return [overflow]
        found.append(overflow)
    return found


def arising(control: clingo.Control, overflows: Sequence[Overflow]) -> Overflow | None:
    """One of the overflows that happens in some answer set."""
    literals = {each.literal: each for each in overflows if each.literal is not None}
    if not literals:
        return next(iter(overflows), None)
    with control.backend() as backend:
        some = backend.add_atom()
        for literal in literals:
            backend.add_rule([some], [literal])
    with control.solve(assumptions=[some], yield_=True) as models:
        for model in models:
            return min(each for literal, each in literals.items() if model.is_true(literal))
    return None


def _operations(control: clingo.Control) -> Iterator[Overflow]:
    for each in control.symbolic_atoms.by_signature(OPERATION, 4):
        line, symbol, left, right = each.symbol.arguments
        a, b, sign = left.number, right.number, symbol.string
        power = a ** min(max(b, 0), 32) if sign == "**" else 0
        if {"+": a + b, "-": a - b, "*": a * b, "**": power, "abs": abs(b)}[sign] not in _INTEGERS:
            what = f"|{b}|" if sign == "abs" else f"{a} {sign} {b}"
            yield Overflow(line.number, what, None if each.is_fact else each.literal)


def _sums(control: clingo.Control) -> Iterator[Overflow]:
    """A sum of atoms that the solver has yet to decide overflows if it can."""
    least: dict[tuple[clingo.Symbol, ...], int] = defaultdict(int)
    most = least.copy()
    for each in control.symbolic_atoms.by_signature(SUMMAND, 3):
        line, instance, terms = each.symbol.arguments
        if (weight := terms.arguments[0]).type == clingo.SymbolType.Number:
            least[line, instance] += weight.number if each.is_fact else min(weight.number, 0)
            most[line, instance] += weight.number if each.is_fact else max(weight.number, 0)
    for each in control.symbolic_atoms.by_signature(LARGE_SUM, 2):
        key = tuple(each.symbol.arguments)
        for total in {least[key], most[key]}:
            if total not in _INTEGERS:
                literal = None if each.is_fact else each.literal
                yield Overflow(key[0].number, f"a #sum of {total}", literal)
