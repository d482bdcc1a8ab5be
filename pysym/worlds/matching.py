"""Match rule bodies against a few ground facts, faster than a solver could be called."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from pysym.errors import InputError
from pysym.logic.terms import ANY, COMPARISONS, Literal, Struct, Term, Var, variables

Bindings = dict[Var, Term]
Index = dict[str, list[Struct]]

_PLAIN = (int, str)
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}
_ORDER: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def index(facts: Iterable[Struct]) -> Index:
    found: Index = {}
    for fact in facts:
        found.setdefault(fact.name, []).append(fact)
    return found


def value(term: Term, bindings: Bindings) -> Term:
    """The term with its variables replaced and its arithmetic done."""
    if isinstance(term, Struct):
        struct = ground(term, bindings)
        if struct.name in _ARITHMETIC and all(isinstance(arg, int) for arg in struct.args):
            operands = (0, *struct.args)[-2:]
            return int(_ARITHMETIC[struct.name](*operands))
        return struct
    return bindings.get(term, term) if isinstance(term, Var) else term


def ground(struct: Struct, bindings: Bindings) -> Struct:
    return Struct(struct.name, tuple([value(arg, bindings) for arg in struct.args]))


def match(pattern: Term, fact: Term, bindings: Bindings) -> Bindings | None:
    """The bindings, extended so that the pattern equals the ground fact; None if it cannot."""
    if isinstance(pattern, Var):
        if pattern == ANY:
            return bindings
        if pattern not in bindings:
            return {**bindings, pattern: fact}
        pattern = bindings[pattern]
    elif isinstance(pattern, Struct):
        if pattern.name in _ARITHMETIC:
            return bindings if value(pattern, bindings) == fact else None
        if not isinstance(fact, Struct) or pattern.name != fact.name:
            return None
        if len(pattern.args) != len(fact.args):
            return None
        for part, other in zip(pattern.args, fact.args, strict=False):
            if isinstance(part, _PLAIN):  # most attempts fail here, and a call costs more
                if part != other:
                    return None
            elif part is not ANY and (isinstance(part, Var) or part != other):
                if (extended := match(part, other, bindings)) is None:
                    return None
                bindings = extended
        return bindings
    return bindings if pattern == fact else None


def fits(pattern: Term, fact: Term) -> bool:
    return match(pattern, fact, {}) is not None


def solutions(body: Sequence[Literal], facts: Index, bindings: Bindings) -> Iterator[Bindings]:
    """Each way in which a body, in the order that `ordered` gives, holds."""
    if not body:
        yield bindings
        return
    atom, negated = body[0]
    if atom.name in COMPARISONS:
        found = [_compare(atom, bindings)]
    else:
        found = [match(atom, fact, bindings) for fact in facts.get(atom.name, ())]
    ways = [way for way in found if way is not None]
    if negated:
        ways = [] if ways else [bindings]
    for way in ways:
        yield from solutions(body[1:], facts, way)


def satisfied(body: Sequence[Literal], facts: Index) -> bool:
    return next(solutions(body, facts, {}), None) is not None


def ordered(body: Iterable[Literal]) -> tuple[Literal, ...]:
    """The literals, each after those that bind the variables it needs."""
    waiting, done, bound = list(body), list[Literal](), set[Var]()
    while waiting:
        ready = next((literal for literal in waiting if _needs(literal) <= bound), None)
        if ready is None:
            name = min(var.name for var in _needs(waiting[0]) - bound)
            raise InputError(f"nothing gives the variable {name} a value in {waiting[0]}")
        waiting.remove(ready)
        done.append(ready)
        bound.update(variables(ready.atom))
    return tuple(done)


def _needs(literal: Literal) -> set[Var]:
    atom, negated = literal
    if atom.name == "=" and not negated and isinstance(atom.args[0], Var):
        return set(variables(atom.args[1]))
    return set(variables(atom)) if negated or atom.name in COMPARISONS else _computed(atom)


def _computed(term: Term) -> set[Var]:
    if not isinstance(term, Struct):
        return set()
    if term.name in _ARITHMETIC:
        return set(variables(term))
    return {var for arg in term.args for var in _computed(arg)}


def _compare(atom: Struct, bindings: Bindings) -> Bindings | None:
    left, right = (value(arg, bindings) for arg in atom.args)
    if atom.name == "=":
        return match(left, right, bindings)
    if atom.name == "!=":
        return bindings if left != right else None
    numbers = isinstance(left, int) and isinstance(right, int)
    return bindings if numbers and _ORDER[atom.name](left, right) else None
