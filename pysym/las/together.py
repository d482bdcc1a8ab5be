"""Atoms as examples, and what `asp/las_together.lp` picks to explain them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.logic.printer import format_facts, format_term
from pysym.logic.program import Signature
from pysym.logic.terms import LARGEST, Struct, Term, atom, variable
from pysym.solvers import asp_source, encodings
from pysym.solvers.asp_consequences import showing
from pysym.solvers.asp_source import Source
from pysym.solvers.optimum import Optimum, flags, optimum

CONFLICTS = 5000
"""The effort of each of two searches. More proves more optima, which the result seldom needs."""


class Evidence(NamedTuple):
    """Atoms that should, and should not, hold, each with its weight."""

    positives: Mapping[Struct, int]
    negatives: Mapping[Struct, int]

    @property
    def predicates(self) -> list[Signature]:
        return sorted({each.signature for side in self for each in side})

    def of(self, signature: Signature) -> "Evidence":
        """That on one predicate."""
        return Evidence(*({a: w for a, w in s.items() if a.signature == signature} for s in self))

    def facts(self, unit: int = 1) -> str:
        """As the encoding reads it, where an error of weight 1 costs `unit`."""
        return format_facts(
            atom(name, each, min(weight * unit, LARGEST))
            for name, side in zip(("_positive", "_negative"), self, strict=True)
            for each, weight in side.items()
        )


def holding(signatures: Iterable[Signature]) -> str:
    """The rules by which the encoding sees these predicates."""
    return "".join(f"_holds({each}) :- {each}." for each in map(pattern, signatures))


def pattern(signature: Signature) -> str:
    """The most general atom of a predicate."""
    name, arity = signature
    return format_term(Struct(name, tuple(map(variable, range(arity)))))


def best_picks(
    sources: Sequence[Source],
    instance: str,
    constants: Mapping[str, object],
    deadline: Deadline,
    shown: Collection[Signature] = (),
) -> list[Struct] | None:
    """The best answer set found, as `_pick`, `_wrong` and the `shown` predicates; None if none."""
    program, own = [*sources, encodings.source("las_together")], instance + showing(shown)

    def search(strategy: str) -> Optimum:
        deadline.check()
        return asp_source.optimise(program, own, CONFLICTS, flags(strategy), deadline, constants)

    return optimum(search, "usc,oll,disjoint,stratify").atoms


def arguments(name: str, answer: Iterable[Struct]) -> list[Struct]:
    """The atoms that stand as the first argument of a predicate."""
    return [as_atom(each.args[0]) for each in answer if each.name == name]


def as_atom(term: Term) -> Struct:
    """A name is an atom without arguments."""
    return term if isinstance(term, Struct) else Struct(str(term))
