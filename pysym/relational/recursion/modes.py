"""A guess at the directions and types that a Prolog background was written for.

Without them every predicate is tried in every mode, on every term. Most are written to take their
first arguments and give their last, so recursion is first sought in that narrower language.
"""

import copy
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from pysym.errors import InputError
from pysym.logic.terms import LIST, Struct
from pysym.relational.bias.types import fits
from pysym.relational.knowledge.relations import Computed, Key, Mode, Relation, Stored
from pysym.relational.search.problem import Problem

R = TypeVar("R", bound=Relation)

_SAMPLES = 5
"""How many values of one type a predicate is tried on."""
_WIDEST = 3
"""The most inputs that are sampled, since their combinations multiply."""


def directed(problem: Problem) -> Problem | None:
    """The problem in the guessed language. None if nothing is to be guessed, or taken apart."""
    old, samples = problem.language, _Samples(problem)
    if not any(isinstance(r, Computed) and r.inputs is None and r.arity > 1 for r in old.relations):
        return None
    if all(samples.sort(value) == "name" for row in _rows(old.head) for value in row):
        return None
    head = samples.typed(old.head, _rows(old.head))
    if head.inputs is None:
        head.inputs = tuple(range(max(head.arity - 1, 1)))
    for _ in range(2):  # the first round's answers are the second's inputs
        relations = list(map(samples.directed, old.relations))
    return plain(problem, head, relations)


def plain(problem: Problem, head: Stored, relations: Sequence[Relation]) -> Problem:
    """The problem as if its bias listed these relations, so that it has no constants unasked."""
    bias = replace(problem.bias, bodies=[each.signature for each in relations])
    narrow = copy.copy(problem)
    narrow.language = problem.language.varied(head, relations, bias)
    return narrow


class _Samples:
    """A few values of each type. Where the bias has no types, a term's sort is its type."""

    def __init__(self, problem: Problem) -> None:
        self._background, self._infers = problem.background, not problem.bias.types
        self._values: dict[str | None, dict[int, None]] = {}

    def directed(self, relation: Relation) -> Relation:
        """The relation in the first mode that answers some sample."""
        if isinstance(relation, Stored):
            return self.typed(relation, _rows(relation))
        for mode in _modes(relation):
            keys = list(itertools.product(*(self._of(relation.types[i]) for i in mode)))
            known = relation.answers(mode, keys)
            order = [*mode, *(i for i in range(relation.arity) if i not in mode)]
            found = [key + more for key in keys for more in known[key][:2]]
            if rows := [tuple(row[order.index(i)] for i in range(len(order))) for row in found]:
                guess = self.typed(relation, rows)
                guess.inputs = mode
                return guess
        return relation

    def typed(self, relation: R, rows: list[Key]) -> R:
        """A copy of the relation with the usual types of these rows, which become samples.

        A predicate such as `cons` takes anything. Rows that make a new kind of term count last.
        """
        relation = copy.copy(relation)
        if self._infers:
            sorts = [tuple(map(self.sort, row)) for row in rows]
            counts, is_new = Counter(sorts), "term" not in self._values
            relation.types = max(counts, key=lambda s: (not (is_new and "term" in s), counts[s]))
            rows = [row for row, own in zip(rows, sorts, strict=True) if own == relation.types]
        for kind, column in zip(relation.types, zip(*rows, strict=True), strict=True):
            known = self._values.get(kind, {}) | dict.fromkeys(column)
            self._values[kind] = dict.fromkeys(list(known)[:_SAMPLES])
        return relation

    def sort(self, value: int) -> str:
        try:
            (term,) = self._background.terms([value])
        except InputError:  # too deep to read, so it is no number and no name
            return "term"
        if isinstance(term, Struct):
            flat = term.name == LIST and not any(isinstance(item, Struct) for item in term.args)
            return "list" if flat else "term"
        return "number" if isinstance(term, int | float) else "name"

    def _of(self, wanted: str | None) -> list[int]:
        return [v for kind, values in self._values.items() if fits(kind, wanted) for v in values]


def _rows(relation: Stored) -> list[Key]:
    return list(map(tuple, relation.tuples[:, :_SAMPLES].T.tolist()))


def _modes(relation: Relation) -> Iterator[Mode]:
    """As declared; or else the first arguments, then the last, then all."""
    everything = tuple(range(relation.arity))
    if relation.inputs is not None:
        if len(relation.inputs) <= _WIDEST:
            yield relation.inputs
    elif 0 < relation.arity <= _WIDEST:
        yield from (everything[:count] for count in range(1, relation.arity))
        yield from (everything[-count:] for count in range(1, relation.arity))
        yield everything
