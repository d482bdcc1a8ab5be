"""What programs may be built from: the symbols of `asp/sequence_bias.lp`, and a user's background.

clingo grounds the background once. Its relations over integers become functions, which are facts
in the Prolog program.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.resources import files
from typing import NamedTuple

from pysym.errors import InputError, LimitError
from pysym.induce.bias import read_bias
from pysym.logic.printer import format_facts, is_name
from pysym.logic.prolog_text import predicate_name
from pysym.logic.terms import Struct, atom
from pysym.sequences import library
from pysym.solvers import asp_source, encodings

MAX_GIVEN = 16
"""Functions from a background. The formulas to enumerate grow with the cube of their number."""

_VIEWS = "step ratio strand value rest addend factor share total multiple cofactor kinds sign"
_HELPERS = frozenset(
    f"{_VIEWS} term letter size weight repeats wanted rows row column cell part passes width"
    " strand1 strand2 strand3 strand4".split()
)
"""The words of which programs make the names of their own functions."""
_SYMBOLS = (*library.OPERATORS, *library.UNARY, *library.BINARY, *library.FOLDS, *library.DOMAINS)
_CONDITIONS = (*_SYMBOLS, *(f"view({name})" for name in (*_VIEWS.split(), "itself")))
_PRICES = "number not_positive N near_index K earlier call nesting fact outline"
_LIBRARY = files("pysym.prolog").joinpath("sequence_library.pl").read_text("utf-8")

_Values = Mapping[tuple[int, ...], int]


class GivenFunction(NamedTuple):
    arity: int
    value: Callable[..., int]


@dataclass(frozen=True, eq=False)
class Primitives:
    bits: Mapping[str, float]
    """The price of each symbol, view and leaf: infinite for what the bias leaves out."""
    given: Mapping[str, GivenFunction]
    prolog: str
    """The library and the background, for a theory to run beside."""


in_use: ContextVar[Primitives] = ContextVar("primitives")
"""Those of the search that is running."""


def bits_of(name: str) -> float:
    """The price of a symbol in the running search. Any other name calls a program's function."""
    bits = in_use.get().bits
    return bits[name if name in bits else "call"]


@lru_cache(maxsize=4)
def primitives(background: str, _: encodings.Replacements) -> Primitives:
    """The bias in force, with the functions of a background in ASP."""
    given, prolog = _functions(background) if background.strip() else ({}, "")
    bias = read_bias("sequence_bias", format_facts(atom("given", name) for name in given))
    bias.refuse_unknown((*_CONDITIONS, *given))
    bits = dict.fromkeys((*_CONDITIONS, *given), math.inf)
    bits |= {str(name): cost for name, cost in bias.conditions.items()}
    bits |= {name: bias.price(name) for name in _PRICES.split()}
    return Primitives(bits, given, _LIBRARY + prolog)


def _functions(background: str) -> tuple[dict[str, GivenFunction], str]:
    """A set gives `is_p` and `nth_p`, a function itself, and any other pairs `is_p`."""
    relations = defaultdict(list)
    for name, args in asp_source.consequences([asp_source.Source("background", background)]):
        row = tuple(arg for arg in args if isinstance(arg, int))
        if row and row == args and is_name(name, "prolog"):
            relations[name, len(row)].append(row)
    taken = {line.partition("(")[0] for line in _LIBRARY.splitlines()} | {*_SYMBOLS}
    taken |= {*_PRICES.split(), "between", "nth1", "sum_list", "min_list", "max_list"}

    def fresh(name: str, arity: int) -> str:
        name = predicate_name(name, arity)
        while name in taken or _HELPERS.issuperset(name.split("_")):
            name += "_"
        taken.add(name)
        return name

    given, lines = {}, ["\n% The background's relations over integers."]
    for (written, arity), rows in sorted(relations.items()):
        name, values = fresh(written, arity), {row[:-1]: row[-1] for row in rows}
        lines.append(format_facts((Struct(name, row) for row in sorted(rows)), "prolog"))
        if arity in (2, 3) and len(values) == len(rows):
            given[name] = GivenFunction(arity - 1, partial(_look_up, values))
        elif arity < 3:
            test, pair = fresh(f"is_{written}", arity + 1), ",".join("NK"[:arity])
            given[test] = GivenFunction(arity, partial(_is_among, frozenset(rows)))
            lines.append(f"{test}({pair},X) :- ( {name}({pair}) -> X = 1 ; X = 0 ).")
        if arity == 1:
            nth, members = fresh(f"nth_{written}", 2), enumerate(sorted(rows), 1)
            given[nth] = GivenFunction(1, partial(_look_up, {(n,): m for n, (m,) in members}))
            lines.append(f"{nth}(N,X) :- N > 0, findall(M, {name}(M), Ms), nth1(N, Ms, X).")
    if not given:
        raise InputError(
            "the background shows nothing that a sequence can use: a predicate of one or two"
            " integers, or of three whose last is a function of the others"
        )
    if len(given) > MAX_GIVEN:
        raise LimitError(
            f"the background gives {len(given)} functions: pick at most {MAX_GIVEN} with #show"
        )
    return given, "\n".join(lines) + "\n"


def _look_up(values: _Values, *args: int) -> int:
    library.demand(args in values)
    return values[args]


def _is_among(rows: frozenset[tuple[int, ...]], *args: int) -> int:
    return int(args in rows)
