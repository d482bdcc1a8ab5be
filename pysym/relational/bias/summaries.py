"""A count, sum, minimum or maximum as a relation between its keys and its value."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits
from pysym.logic.body_aggregates import BodyAggregate
from pysym.logic.terms import LARGEST, TUPLE, Struct, Term, Var, atom, variable
from pysym.logic.unification import occurrences, substituted
from pysym.relational.aggregates import FUNCTIONS, aggregate
from pysym.relational.bias.bodies import Body, Spelled, lift, width
from pysym.relational.bias.language import Language, Types
from pysym.relational.joins.bindings import Rows
from pysym.relational.knowledge.relations import Computed, Ids, Key, Mode, Numbers

Values = NDArray[np.float64]
AMOUNT = "_amount"
"""The type of an aggregate's value."""
_LARGEST = {"asp": LARGEST, "prolog": 2**53}
"""A sum beyond clingo's integers, or beyond those that a float holds, is given no value."""


class Summary(NamedTuple):
    """An aggregate for the first variables of a rule, whose `members` bind the others."""

    function: str
    types: Types
    """Those of the first variables."""
    members: Body
    value: int | None = None
    """The variable that holds the amounts."""

    @property
    def keys(self) -> list[int]:
        """The variables that it shares with the rule."""
        return sorted({a for goal in self.members for a in goal.args if 0 <= a < len(self.types)})

    def table(self, columns: Ids) -> Rows:
        """The members of each row of the first variables, which owns them."""
        table = Rows.of(columns)
        for goal in self.members:
            is_join = width([goal], 0) > len(table.columns)
            table = table.join(goal) if is_join else table.where(table.holds(goal))
        return table

    def of(self, table: Rows, size: int, language: Language) -> Values:
        """The value for each of so many owners of these members; NaN where there is none."""
        numbers, largest = language.background.numbers, _LARGEST[language.background.dialect]
        own = None if self.value is None else amounts(table.columns[self.value], numbers)
        found = aggregate(self.function, table.owners, size, own)
        return np.where(np.abs(found) <= largest, found, np.nan)

    def bits(self, language: Language) -> float:
        """What it costs, on top of the literal that it is."""
        types = language.types_of(self.members, self.types)
        values = sum(language.extra_bits(goal, types) for goal in self.members)
        return (
            bits.choice(len(FUNCTIONS)) + (len(self.members) - 1) * language.literal_bits + values
        )


class Aggregated(Computed, Spelled):
    def __init__(self, summary: Summary, language: Language) -> None:
        keys = summary.keys
        super().__init__(f"#{summary.function}", len(keys) + 1, self._evaluate)
        self._summary, self._language = summary, language
        self.types = (*(summary.types[key] for key in keys), AMOUNT)
        self.inputs = self.reads = tuple(range(len(keys)))
        self.in_context = any(goal.relation.in_context for goal in summary.members)
        self.own_bits = summary.bits(language)

    def spell(self, args: Sequence[Term], tag: str) -> Struct:
        function, types, members, value = self._summary
        background, keys = self._language.background, self._summary.keys[self.in_context :]
        # Equal tuples count once, so a sum lists its members beside their amounts.
        own = [v for v in members[0].args if v >= len(types) and v != value]
        listed = [*([] if value is None else [value]), *([] if function in ("min", "max") else own)]
        rule = lift(Struct("", tuple(map(variable, keys + listed))), members, background)
        names: dict[Var, Term] = {var: Var(var.name + tag) for var in occurrences(rule)}
        names.update(zip(map(variable, range(len(keys))), args, strict=False))
        head, condition = substituted(rule, names)
        terms = head.args[len(keys) :]
        if background.dialect == "asp":
            return BodyAggregate(function, terms, condition).compared("=", args[-1]).atom
        goals = [_in_prolog(goal, negated) for goal, negated in condition]
        template = function if value is None else atom(function, terms[0])
        return atom("aggregate_all", template, _together(terms), _together(goals), args[-1])

    def _evaluate(self, mode: Mode, keys: list[Key]) -> list[list[Key]]:
        summary = self._summary
        columns = np.zeros((len(summary.types), len(keys)), np.int32)
        columns[summary.keys] = np.array(keys, np.int32).T[: self.arity - 1]
        values = summary.of(summary.table(columns), len(keys), self._language)
        distinct = np.unique(values[~np.isnan(values)]).tolist()
        numbers = [int(each) if each.is_integer() else each for each in distinct]
        ids = dict(zip(distinct, self._language.background.numbered(numbers), strict=True))
        found = [ids.get(each) for each in values.tolist()]
        if len(mode) == self.arity:
            return [[()] if key[-1] == each else [] for key, each in zip(keys, found, strict=True)]
        return [[] if each is None else [(each,)] for each in found]


def amounts(column: Ids, numbers: Numbers) -> Values:
    """The numbers in a column; NaN for anything else, and for an integer that a float rounds."""
    ranks = numbers.ranks(column)
    ordered = np.array([*(n if abs(n) < 2**53 else math.nan for n in numbers.ordered), math.nan])
    return ordered.take(np.nan_to_num(ranks, nan=-1).astype(np.intp))


def _in_prolog(goal: Struct, negated: bool) -> Struct:
    goal = goal._replace(name="=<") if goal.name == "<=" else goal
    return atom("not", goal) if negated else goal


def _together(terms: Sequence[Term]) -> Term:
    return terms[0] if len(terms) == 1 else Struct(TUPLE, tuple(terms))
