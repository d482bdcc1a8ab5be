"""A whole ASP program as plain data, with what each predicate depends on.

Operators are structs with their ASP names; an interval is `..` and an absolute value `||`.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from pysym.logic.printer import is_functor, is_name
from pysym.logic.terms import COMPARISONS, LARGEST, TUPLE, Literal, String, Struct, Term

Signature: TypeAlias = tuple[str, int]

OPERATORS = frozenset({"+", "-", "*", "/", "\\", "**", "&", "?", "^", "~", "||", ".."})


class NotNot(NamedTuple):
    atom: Struct


class AnyOf(NamedTuple):
    """Comparisons of which one must hold: the meaning of `not 1 < X < 5`."""

    comparisons: tuple[Struct, ...]


class Element(NamedTuple):
    terms: tuple[Term, ...]
    condition: "Body"


class Aggregate(NamedTuple):
    function: str
    elements: tuple[Element, ...]
    guards: tuple[tuple[str, Term], ...]
    """Each comparison has the aggregate on its left."""
    negated: bool


class Conditional(NamedTuple):
    conclusion: "Body"
    condition: "Body"


class Opaque(NamedTuple):
    """A part of which only clingo knows the meaning, and the literals in it."""

    literals: "Body" = ()


Part: TypeAlias = Literal | NotNot | AnyOf | Aggregate | Conditional | Opaque
Body: TypeAlias = tuple[Part, ...]


class Statement(NamedTuple):
    """A rule, or with no head a constraint. A choice or a disjunction gives one for each atom."""

    head: Struct | None
    body: Body
    text: str
    chosen: bool = False


class Program(NamedTuple):
    facts: list[Struct]
    statements: list[Statement]
    signatures: list[Signature]
    """Every predicate that the program mentions."""
    constants: dict[str, Term]


def atoms(body: Iterable[Part], positive: bool = True) -> Iterator[tuple[Struct, bool]]:
    """Each atom of a body, and whether it stands outside every negation and aggregate."""
    for part in body:
        if isinstance(part, Literal):
            if part.atom.name not in COMPARISONS:
                yield part.atom, positive and not part.negated
        elif isinstance(part, NotNot):
            yield part.atom, False
        elif isinstance(part, Aggregate):
            for element in part.elements:
                yield from atoms(element.condition, positive=False)
        elif isinstance(part, Conditional):
            yield from atoms(part.conclusion + part.condition, positive=False)
        elif isinstance(part, Opaque):
            yield from atoms(part.literals, positive=False)


def complement(name: str) -> str:
    """The name under classical negation."""
    return name[1:] if name.startswith("-") else "-" + name


def negative(term: Term) -> Term:
    """The term under a minus sign, which stays an operation if clingo has no such value."""
    if isinstance(term, int) and term >= -LARGEST:
        return -term
    if isinstance(term, str) and is_name(term):
        return Struct("-" + term)
    if isinstance(term, Struct) and is_functor(term.name.removeprefix("-")):
        name = complement(term.name)
        return Struct(name, term.args) if term.args or not is_name(name) else name
    if isinstance(term, Struct) and term.signature == ("-", 1) and is_tuple(term.args[0]):
        return term.args[0]
    return Struct("-", (term,))


def is_operation(term: Term) -> bool:
    """Whether the term's outermost symbol must be evaluated. A negated tuple is a value."""
    if not isinstance(term, Struct) or term.name not in OPERATORS:
        return False
    return term.signature != ("-", 1) or not is_tuple(term.args[0])


def is_tuple(term: Term) -> bool:
    """Whether the term is one such as `(a,b)`."""
    return isinstance(term, Struct) and term.name == TUPLE


def is_value(term: Term) -> bool:
    """Whether the term has no variable and nothing to evaluate."""
    if isinstance(term, Struct):
        return not is_operation(term) and all(map(is_value, term.args))
    return isinstance(term, int | str | String)


def subterms(term: Term) -> Iterator[Term]:
    """The term and all those inside it."""
    yield term
    if isinstance(term, Struct):
        for arg in term.args:
            yield from subterms(arg)


def has_interval(term: Term) -> bool:
    """Whether `..` occurs in the term."""
    return any(isinstance(each, Struct) and each.name == ".." for each in subterms(term))


class Dependencies:
    """Which predicates the rules of each predicate use."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self.uses: dict[Signature, set[Signature]] = {}
        self._reached: dict[Signature, set[Signature]] = {}
        for head, body, _, _ in statements:
            if head:
                self.uses.setdefault(head.signature, set()).update(
                    atom.signature for atom, _ in atoms(body)
                )

    def below(self, signature: Signature) -> set[Signature]:
        """The predicates that it uses, at any depth."""
        if signature not in self._reached:
            found: set[Signature] = set()
            queue = [signature]
            while queue:
                new = self.uses.get(queue.pop(), set()) - found
                found |= new
                queue += new
            self._reached[signature] = found
        return self._reached[signature]

    def recursive(self) -> list[Signature]:
        """The predicates that can call themselves."""
        return [signature for signature in self.uses if signature in self.below(signature)]

    def loop(self, signature: Signature) -> set[Signature]:
        """The predicates that are recursive together with it; none if it is not recursive."""
        return {other for other in self.below(signature) if signature in self.below(other)}


def unsigned(signature: Signature) -> Signature:
    """The predicate without classical negation, so that `p` and `-p` count as one."""
    return signature[0].removeprefix("-"), signature[1]
