"""Patterns inside compound terms: tuples of one shape as a relation over the terms' parts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pysym.logic.program import Signature
from pysym.logic.terms import TUPLE, Struct, Term, Var, atom, instantiate, variables
from pysym.relational.bias.bodies import Spelled
from pysym.relational.knowledge.background import Background
from pysym.relational.knowledge.relations import Ids, Indices, Stored

_DEPTH, _PARTS, _SHAPES = 3, 8, 24
"""A pattern's most depth and variables, and the most for one predicate: reach against time."""


class TermShape(NamedTuple):
    """The tuples that match one pattern."""

    pattern: Struct
    """Their arguments, with a variable for each part."""
    parts: Ids
    places: Indices
    """Where they stand among all the tuples."""

    def filled(self, args: Sequence[Term]) -> Struct:
        return instantiate(self.pattern, dict(zip(variables(self.pattern), args, strict=True)))


class PatternView(Stored, Spelled):
    """The facts of one shape: `true(S,cell(X,Y))` relates S, X and Y."""

    def __init__(self, whole: Stored, shape: TermShape) -> None:
        super().__init__(f"{whole.name}{shape.pattern}", shape.parts)
        self.in_context, self.is_pattern = whole.in_context, True
        self._whole, self._shape = whole, shape

    @property
    def signature(self) -> Signature:
        return self._whole.signature

    def spell(self, args: Sequence[Term], tag: str) -> Struct:
        hidden = [Var(tag)] if self.in_context else []
        return Struct(self._whole.name, self._shape.filled([*hidden, *args]).args[len(hidden) :])


class HeadPattern(Stored, Spelled):
    """Relates the head's arguments to their parts. It is written in the head."""

    def __init__(self, examples: Ids, shape: TermShape, in_context: bool) -> None:
        parts = shape.parts[int(in_context) :]
        super().__init__("#pattern", np.vstack([examples[:, shape.places], parts]))
        self.in_context, self.is_pattern, self._shape = in_context, True, shape

    def spell(self, args: Sequence[Term], tag: str) -> Struct:
        hidden = [Var(tag)] if self.in_context else []
        count = len(self._shape.pattern.args) - len(hidden)
        whole = Struct(TUPLE, (*hidden, *args[:count]))
        return atom("=", whole, self._shape.filled([*hidden, *args[count:]]))


def views(relation: Stored, background: Background) -> list[PatternView]:
    """A relation for each shape of its facts."""
    found = shapes(relation.tuples, background, relation.in_context)
    return [PatternView(relation, shape) for shape in found]


def shapes(tuples: Ids, background: Background, in_context: bool) -> list[TermShape]:
    """The commonest patterns among the tuples, each as deep as its terms are compound."""
    names = tuple(Var(f"P{position}") for position in range(len(tuples)))
    whole = TermShape(Struct(TUPLE, names), tuples, np.arange(tuples.shape[1]))
    found = list(_split(whole, int(in_context), background))
    found = [each for each in found if each.pattern != whole.pattern]
    return sorted(found, key=lambda shape: -len(shape.places))[:_SHAPES]


def _split(shape: TermShape, position: int, background: Background) -> Iterator[TermShape]:
    """The shape, narrowed to each functor in each of its columns from `position` on."""
    if position == len(shape.parts):
        yield shape
        return
    column, name = shape.parts[position], list(variables(shape.pattern))[position]
    compounds = {}
    if name.name.count("_") < _DEPTH:
        compounds = background.compounds(np.unique(column).tolist())
    groups: dict[Signature, list[int]] = defaultdict(list)
    for number, (functor, args) in compounds.items():
        if args and len(shape.parts) + len(args) <= _PARTS + 1:
            groups[functor, len(args)].append(number)
    rest = np.ones(len(column), np.bool_)
    for (functor, arity), numbers in sorted(groups.items(), key=lambda g: -len(g[1]))[:_SHAPES]:
        rest &= ~(chosen := np.isin(column, numbers))
        inner = np.array([compounds[number][1] for number in column[chosen].tolist()], np.int32)
        term = Struct(functor, tuple(Var(f"{name.name}_{i}") for i in range(arity)))
        parts = shape.parts[:, chosen]
        parts = np.vstack([parts[:position], inner.T, parts[position + 1 :]])
        deeper = TermShape(instantiate(shape.pattern, {name: term}), parts, shape.places[chosen])
        yield from _split(deeper, position, background)
    if rest.any():  # a variable matches the compound terms too
        yield from _split(shape, position + 1, background)
