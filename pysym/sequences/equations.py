"""Programs, as equations that define `term` and its helpers: run them, and fit them to data."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pysym.core import bits
from pysym.logic.terms import Struct, Term, atom
from pysym.sequences.integer_terms import TERM, N, evaluator, price
from pysym.sequences.library import MAX_BITS, NoValueError, demand
from pysym.sequences.primitives import bits_of, in_use

HEAD = atom(TERM, N)
TERMS_PER_EXCEPTION = 6
TERMS_PER_CONTRADICTION = 3
"""The terms needed for each wrong one past the seeds, and in all: fewer let noise get programs."""

Terms = tuple[int, ...]


class Equation(NamedTuple):
    """`head = value` wherever the guards hold. No two equations of a function ever both apply."""

    head: Struct
    value: Term
    bits: float
    guards: tuple[Struct, ...] = ()

    @property
    def is_fact(self) -> bool:
        return isinstance(self.head.args[0], int)


Equations = tuple[Equation, ...]


def formula(value: Term, cost: float | None = None) -> Equations:
    """The program of one equation."""
    return (Equation(HEAD, value, bits.END + (price(value) if cost is None else cost)),)


def program_bits(program: Equations) -> float:
    """The cost of all the equations."""
    return sum(equation.bits for equation in program)


def fact_bits(value: int) -> float:
    """The cost of storing one value."""
    return bits_of("fact") + bits.integer(value)


def raw_bits(terms: Sequence[int]) -> float:
    """The cost of storing every term."""
    return sum(map(fact_bits, terms))


def renamed(program: Equations, role: str) -> Equations:
    """The program as a helper of another: `term` becomes `role`, and helpers take it as prefix."""
    names = {equation.head.name: f"{role}_{equation.head.name}" for equation in program} | {
        TERM: role
    }

    def struct(old: Struct) -> Struct:
        return Struct(names.get(old.name, old.name), tuple(map(part, old.args)))

    def part(old: Term) -> Term:
        if isinstance(old, Struct):
            return struct(old)
        return names[old] if isinstance(old, str) else old

    return tuple(
        Equation(struct(head), part(value), cost, tuple(map(struct, guards)))
        for head, value, cost, guards in program
    )


class Interpreter:
    """Runs a program, reading earlier terms from the data."""

    def __init__(self, program: Equations, terms: Sequence[int]) -> None:
        self._terms, self._index = terms, 0
        self._known: dict[tuple[str, int, int], int | None] = {}
        self._rules, self._given = defaultdict(list), in_use.get().given
        self.uses = Counter[int]()
        """How many values each rule, by its position, has given."""
        for position, equation in enumerate(program):
            if equation.is_fact:
                n, k, *_ = (*map(_integer, equation.head.args), 0)
                self._known[equation.head.name, n, k] = _integer(equation.value)
            else:
                guards = tuple(map(evaluator, equation.guards))
                self._rules[equation.head.name].append(
                    (guards, evaluator(equation.value), position)
                )

    def term(self, index: int) -> int | None:
        """What the rules make of this term, from those before it."""
        self._index = index
        try:
            value = self._apply(TERM, index, 0)
        except (ArithmeticError, RecursionError):
            return None
        return value if value.bit_length() <= MAX_BITS else None

    def _call(self, name: str, n: int, k: int) -> int:
        if name == TERM:
            demand(0 < n < self._index)
            return self._terms[n - 1]
        if given := self._given.get(name):
            return given.value(*(n, k)[: given.arity])
        key = name, n, k
        if key not in self._known:
            self._known[key] = None  # a value that depends on itself is undefined
            try:
                self._known[key] = self._apply(name, n, k)
            except BaseException:
                del self._known[key]
                raise
        if (value := self._known[key]) is None:
            raise NoValueError
        return value

    def _apply(self, name: str, n: int, k: int) -> int:
        for guards, value, position in self._rules[name]:
            if not guards or all(guard(n, k, self._call) for guard in guards):
                found = value(n, k, self._call)
                self.uses[position] += 1
                return found
        raise NoValueError


def complete(draft: Equations, terms: Terms, bound: float) -> Equations | None:
    """The draft with facts for the terms it does not give, if that costs less than the bound.

    Terms at the start for which the rules have no value are seeds. Terms that contradict the
    rules are exceptions: there may be a few, more of them at the start, and none in the last two.
    """
    interpreter = Interpreter(draft, terms)
    facts = list[Equation]()
    spare = bound - program_bits(draft)
    seeds, contradictions, late = 0, 0, list[int]()
    for index, value in enumerate(terms, 1):
        if (found := interpreter.term(index)) == value:
            continue
        cost = fact_bits(value)
        if index == seeds + 1:
            seeds = index
        else:
            late.append(index)
        if found is not None or late:
            contradictions += 1
            cost += bits.exception(index if index == seeds else len(terms))
        facts.append(Equation(atom(TERM, index), value, cost))
        spare -= cost
        if (
            spare <= 0
            or index >= (len(terms) - 1 if late else len(terms))
            or contradictions > len(terms) // TERMS_PER_CONTRADICTION
            or len(late) > len(terms) // TERMS_PER_EXCEPTION
        ):
            return None
    if interpreter.term(len(terms) + 1) is None or not _within_bias(draft):
        return None
    guards = [atom(">", N, seeds)] if seeds else []
    guards += [atom("!=", N, index) for index in late]
    rules = (c._replace(guards=(*guards, *c.guards)) if c.head == HEAD else c for c in draft)
    return (*facts, *rules)


def _within_bias(draft: Equations) -> bool:
    """An outline is priced as a whole, so its cost does not show a symbol that is left out."""
    parts = (part for each in draft for part in (each.value, *each.guards))
    return all(math.isfinite(price(part)) for part in parts)


def _integer(term: Term) -> int:
    assert isinstance(term, int)
    return term
