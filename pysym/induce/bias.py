"""A propositional learner's bias file: the kinds of condition that it may use, and their prices.

The file shows these atoms, in which a kind or a name is any term that the learner knows:

    condition(Kind,B)    conditions of this kind may be used, and cost B
    negatable(Kind,B)    so may their negations, for B more
    price(Name,B)        any other price
    units_per_bit(N)     optional: how many of B make a bit (10)
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from pysym.core.select import UNITS_PER_BIT
from pysym.errors import InputError, did_you_mean
from pysym.logic.terms import Struct, Term
from pysym.solvers import encodings

_TABLES = ("condition", "negatable", "price")


class ConditionBias(NamedTuple):
    """What a bias file shows, with prices in bits. A constant is a `str`."""

    name: str
    conditions: Mapping[Term, float]
    negatable: Mapping[Term, float]
    prices: Mapping[Term, float]
    others: tuple[Struct, ...]
    """The shown atoms of other predicates."""

    def price(self, name: Term) -> float:
        """A price that the learner cannot do without."""
        if name not in self.prices:
            raise InputError(f"{self.name}.lp must show price({name},B)")
        return self.prices[name]

    def refuse_unknown(self, known: Iterable[str]) -> "ConditionBias":
        """Refuse, by name, a condition that the learner has no way to test."""
        kinds = set(known)
        for condition in (*self.conditions, *self.negatable):
            if (kind := str(condition)) not in kinds:
                hint = did_you_mean(kind, kinds)
                raise InputError(f"{self.name}.lp: there is no condition {condition}{hint}")
        return self


def read_bias(name: str, facts: str = "") -> ConditionBias:
    """Solve `asp/NAME.lp`, or its replacement, with these facts. Answers are cached."""
    return _read(name, facts, encodings.replacements())


@lru_cache(maxsize=64)
def _read(name: str, facts: str, _: encodings.Replacements) -> ConditionBias:
    atoms = encodings.consequences(name, facts)
    stated = [atom.args[0] for atom in atoms if atom.signature == ("units_per_bit", 1)]
    units = stated[0] if stated else UNITS_PER_BIT
    if not isinstance(units, int) or units < 1 or len(stated) > 1:
        raise InputError(f"{name}.lp: units_per_bit must be one integer above 0")
    tables: dict[str, dict[Term, float]] = {table: {} for table in _TABLES}
    others = []
    for atom in atoms:
        if atom.name in tables:
            if len(atom.args) != 2 or not isinstance(cost := atom.args[1], int):
                raise InputError(f"{name}.lp: {atom} must be {atom.name}(Name,Integer)")
            if cost < 0 and atom.name == "condition":
                raise InputError(f"{name}.lp: {atom} has a price below 0")
            if atom.args[0] in tables[atom.name]:
                raise InputError(f"{name}.lp gives {atom.name} {atom.args[0]} two prices")
            tables[atom.name][atom.args[0]] = cost / units
        elif atom.name != "units_per_bit":
            others.append(atom)
    conditions, negatable, prices = tables.values()
    return ConditionBias(name, conditions, negatable, prices, tuple(others))
