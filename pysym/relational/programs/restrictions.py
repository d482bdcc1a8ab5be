"""Goals with a constant or a threshold, as relations of their own for the sieve to try."""

from collections.abc import Iterator, Sequence

import numpy as np

from pysym.relational.bias.bodies import Goal, constant
from pysym.relational.bias.language import Language
from pysym.relational.knowledge.relations import Comparison, Flags, Stored

_LABELS, _THRESHOLDS = 16, 24
"""A column with more values holds identities; and the most thresholds that are tried on one."""


class Restricted(Stored):
    """The tuples of a relation that pass a test in one column. That argument is never bound."""

    def __init__(self, source: Stored, position: int, kept: Flags, test: int | Goal) -> None:
        """`test` is a constant's argument, or a comparison that awaits its variable."""
        super().__init__(source.name, source.tuples[:, kept])
        self.source, self.position, self.test, self.types = source, position, test, source.types


def with_constants(relations: Sequence[Stored], language: Language) -> Iterator[Restricted]:
    """For each value of a column that holds labels."""
    for relation in (each for each in relations if each.arity > 1):
        for position, column in enumerate(relation.tuples):
            values, kind = np.unique(column).tolist(), relation.types[position]
            is_label = len(values) <= _LABELS and len(values) ** 2 <= len(column)
            is_label &= 2 ** (language.value_bits(kind) - 1) <= 2 * len(values) + _LABELS / 2
            is_label &= language.takes_constants(kind)
            if len(values) > 1 and (is_label or kind in language.bias.constant_types):
                for value in values[: _LABELS**2]:
                    yield Restricted(relation, position, column == value, constant(value))


def with_thresholds(relations: Sequence[Stored], language: Language) -> Iterator[Restricted]:
    """For evenly spaced values of a column that holds amounts, which numbers that link are not."""
    linking = {
        kind for each in relations for kind in each.types if each.types.count(kind) > 1
    }.difference(language.bias.numeric_types)
    for relation in (each for each in relations if each.arity > 1):
        for position, column in enumerate(relation.tuples):
            kind = relation.types[position]
            if not language.is_numeric(kind) or (position < 1 and kind in linking):
                continue
            values = sorted(language.background.numbers.among(np.unique(column).tolist()))
            if len(values) <= 2:
                continue
            step = -(-len(values) // _THRESHOLDS)
            for name, own in (("<=", values[:-1]), (">=", values[1:])):
                test: Comparison = language.comparisons[name]
                for value in own[::step]:
                    goal = Goal(test, (), threshold=value)
                    yield Restricted(relation, position, test.within(column, value), goal)
