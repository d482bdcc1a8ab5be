"""Terms, literals and rules.

A Python `str` is always a constant, whatever it holds: the printer quotes it when it must, so
users' text can never become program text. Operators are structs with their ASP names.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal as OneOf
from typing import NamedTuple, TypeAlias

Dialect: TypeAlias = OneOf["asp", "prolog"]

LARGEST = 2**31 - 1
"""clingo's integers have 32 bits."""
COMPARISONS = frozenset({"=", "!=", "<", "<=", ">", ">="})
ARITHMETIC = frozenset({"+", "-", "*", "/", "\\", "**"})
TUPLE = ""
LIST = "[]"
CHOICE, ELEMENT, WEAK = "#choice", "#element", "#weak"
"""The names of heads that are no atoms: see `pysym.logic.heads`."""
AGGREGATES = frozenset({"#count", "#sum", "#min", "#max"})
"""The names of aggregates in a body: see `pysym.logic.body_aggregates`."""


@dataclass(frozen=True, slots=True)
class Var:
    name: str


@dataclass(frozen=True, slots=True)
class String:
    """A double-quoted string that must not be read as the constant of the same spelling."""

    text: str


class Struct(NamedTuple):
    """An atom such as `at(agent,1,2)`, or a compound term."""

    name: str
    args: tuple["Term", ...] = ()

    @property
    def signature(self) -> tuple[str, int]:
        return self.name, len(self.args)

    def __str__(self) -> str:
        from pysym.logic.printer import display, format_term

        return display(format_term, self)


Term: TypeAlias = int | float | str | Var | String | Struct
ANY = Var("_")
INFIMUM, SUPREMUM = Struct("#inf"), Struct("#sup")
"""The least and the greatest term: `#max` and `#min` of nothing."""


class Literal(NamedTuple):
    atom: Struct
    negated: bool = False

    def __str__(self) -> str:
        from pysym.logic.printer import display, format_literal

        return display(format_literal, self)


class Rule(NamedTuple):
    head: Struct
    body: tuple[Literal, ...] = ()

    @property
    def size(self) -> int:
        """The number of literals, those of the head and of aggregates included."""
        inside = [each for (_, args), _ in self.body for each in args[:1] if type(each) is Struct]
        body = len(self.body) + sum(len(e.args) - 1 for e in inside if e.name in AGGREGATES)
        if self.head.name.startswith("#"):
            elements = [each for each in self.head.args if type(each) is Struct]
            return body + sum(len(e.args) for e in elements if e.name == ELEMENT)
        return 1 + body

    def __str__(self) -> str:
        from pysym.logic.printer import display, format_rule

        return display(format_rule, self)


def atom(name: str, *args: Term) -> Struct:
    """`atom("at", 1, 2)` is `at(1,2)`."""
    return Struct(name, args)


def holds(name: str, *args: Term) -> Literal:
    """A positive literal."""
    return Literal(Struct(name, args))


def fails(name: str, *args: Term) -> Literal:
    """A negated literal."""
    return Literal(Struct(name, args), negated=True)


def variable(index: int) -> Var:
    """A, B, ..., Z, A1, B1, ..."""
    lap, letter = divmod(index, 26)
    return Var(f"{chr(ord('A') + letter)}{lap or ''}")


def variables(term: Term) -> Iterator[Var]:
    """Every occurrence of a named variable, from left to right."""
    if isinstance(term, Struct):
        for arg in term.args:
            yield from variables(arg)
    elif isinstance(term, Var) and term != ANY:
        yield term


def substitute(term: Term, bindings: Mapping[Var, Term]) -> Term:
    """The term with its variables replaced, once."""
    if isinstance(term, Struct):
        return instantiate(term, bindings)
    return bindings.get(term, term) if isinstance(term, Var) else term


def instantiate(struct: Struct, bindings: Mapping[Var, Term]) -> Struct:
    """`substitute`, for an atom."""
    return Struct(struct.name, tuple(substitute(arg, bindings) for arg in struct.args))


def anti_unify(left: Term, right: Term, clashes: dict[tuple[Term, Term], Var]) -> Term:
    """The least general term of which both are instances. `clashes` names each differing pair."""
    if left == right:
        return left
    if isinstance(left, Struct) and isinstance(right, Struct) and left.signature == right.signature:
        pairs = zip(left.args, right.args, strict=True)
        return Struct(left.name, tuple(anti_unify(a, b, clashes) for a, b in pairs))
    return clashes.setdefault((left, right), Var(f"V{len(clashes)}"))
