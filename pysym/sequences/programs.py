"""Programs, as clauses that define `term` and its helpers: run them, and fit them to data."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pysym.core import bits
from pysym.logic.terms import Struct, Term, atom
from pysym.sequences.expressions import TERM, N, evaluator, price
from pysym.sequences.library import MAX_BITS, UndefinedError, demand

HEAD = atom(TERM, N)
FACT_BITS = bits.END + bits.choice(4)
"""What a stored term costs besides its value: a clause is one of four kinds."""
SCHEME_BITS = 4.0
"""The cost of naming a program's outline, where it is more than a linear rule."""
TERMS_PER_EXCEPTION = 6
TERMS_PER_CONTRADICTION = 3

Terms = tuple[int, ...]


class Clause(NamedTuple):
    """`head = value` wherever the guards hold. No two clauses of a function ever both apply."""

    head: Struct
    value: Term
    bits: float
    guards: tuple[Struct, ...] = ()

    @property
    def is_fact(self) -> bool:
        return isinstance(self.head.args[0], int)


Program = tuple[Clause, ...]


def formula(value: Term, cost: float | None = None) -> Program:
    """The program of one clause."""
    return (Clause(HEAD, value, bits.END + (price(value) if cost is None else cost)),)


def program_bits(program: Program) -> float:
    return sum(clause.bits for clause in program)


def fact_bits(value: int) -> float:
    return FACT_BITS + bits.integer(value)


def raw_bits(terms: Sequence[int]) -> float:
    """The cost of storing every term."""
    return sum(map(fact_bits, terms))


def renamed(program: Program, role: str) -> Program:
    """The program as a helper of another: `term` becomes `role`, and helpers take it as prefix."""
    names = {clause.head.name: f"{role}_{clause.head.name}" for clause in program} | {TERM: role}

    def struct(old: Struct) -> Struct:
        return Struct(names.get(old.name, old.name), tuple(map(part, old.args)))

    def part(old: Term) -> Term:
        if isinstance(old, Struct):
            return struct(old)
        return names[old] if isinstance(old, str) else old

    return tuple(
        Clause(struct(head), part(value), cost, tuple(map(struct, guards)))
        for head, value, cost, guards in program
    )


class Machine:
    """Runs a program, reading earlier terms from the data."""

    def __init__(self, program: Program, terms: Sequence[int]) -> None:
        self._terms, self._index = terms, 0
        self._known: dict[tuple[str, int, int], int | None] = {}
        self._rules = defaultdict(list)
        self.uses = Counter[int]()
        """How many values each rule, by its position, has given."""
        for position, clause in enumerate(program):
            if clause.is_fact:
                n, k, *_ = (*map(_integer, clause.head.args), 0)
                self._known[clause.head.name, n, k] = _integer(clause.value)
            else:
                guards = tuple(map(evaluator, clause.guards))
                self._rules[clause.head.name].append((guards, evaluator(clause.value), position))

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
        key = name, n, k
        if key not in self._known:
            self._known[key] = None  # a value that depends on itself is undefined
            try:
                self._known[key] = self._apply(name, n, k)
            except BaseException:
                del self._known[key]
                raise
        if (value := self._known[key]) is None:
            raise UndefinedError
        return value

    def _apply(self, name: str, n: int, k: int) -> int:
        for guards, value, position in self._rules[name]:
            if not guards or all(guard(n, k, self._call) for guard in guards):
                found = value(n, k, self._call)
                self.uses[position] += 1
                return found
        raise UndefinedError


def complete(draft: Program, terms: Terms, bound: float) -> Program | None:
    """The draft with facts for the terms it does not give, if that costs less than the bound.

    Terms at the start for which the rules have no value are seeds. Terms that contradict the
    rules are exceptions: there may be a few, more of them at the start, and none in the last two.
    """
    machine, facts, spare = Machine(draft, terms), list[Clause](), bound - program_bits(draft)
    seeds, contradictions, late = 0, 0, list[int]()
    for index, value in enumerate(terms, 1):
        if (found := machine.term(index)) == value:
            continue
        cost = fact_bits(value)
        if index == seeds + 1:
            seeds = index
        else:
            late.append(index)
        if found is not None or late:
            contradictions += 1
            cost += bits.exception(index if index == seeds else len(terms))
        facts.append(Clause(atom(TERM, index), value, cost))
        spare -= cost
        if (
            spare <= 0
            or index >= len(terms) - bool(late)
            or contradictions > len(terms) // TERMS_PER_CONTRADICTION
            or len(late) > len(terms) // TERMS_PER_EXCEPTION
        ):
            return None
    if machine.term(len(terms) + 1) is None:
        return None
    guards = [atom(">", N, seeds)] * bool(seeds) + [atom("!=", N, index) for index in late]
    rules = (c._replace(guards=(*guards, *c.guards)) if c.head == HEAD else c for c in draft)
    return (*facts, *rules)


def _integer(term: Term) -> int:
    assert isinstance(term, int)
    return term
