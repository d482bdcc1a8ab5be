"""Terms and rules as ASP or Prolog text."""

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from pysym.errors import InputError
from pysym.logic.body_aggregates import BodyAggregate
from pysym.logic.heads import CONSTRAINT, ChoiceHead
from pysym.logic.terms import (
    AGGREGATES,
    ANY,
    CHOICE,
    COMPARISONS,
    INFIMUM,
    LARGEST,
    LIST,
    SUPREMUM,
    TUPLE,
    WEAK,
    Dialect,
    Literal,
    Rule,
    String,
    Struct,
    Term,
    Var,
    instantiate,
    variables,
)

T = TypeVar("T")

ASP_INTEGERS = range(-LARGEST, LARGEST + 1)
PRECEDENCE = {"+": 500, "-": 500, "*": 400, "/": 400, "\\": 400, "**": 200}
PROLOG_OPERATORS = {"<=": "=<", "!=": "\\==", "/": "//", "\\": " rem ", "**": "^"}
WORD_OPERATORS = frozenset(
    """as discontiguous div dynamic initialization is meta_predicate mod module_transparent
    multifile public rdiv rem table thread_initialization thread_local tnot volatile
    xor""".split()  # noqa: SIM905
)

_NAME = re.compile(r"[a-z][A-Za-z0-9_]*")
_ASP_NAME = re.compile(r"_*[a-z][A-Za-z0-9_']*")
_ASP_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\0": "\ufffd"})
_PROLOG_ESCAPES = {code: f"\\x{code:x}\\" for code in range(32)} | {10: "\\n", 92: "\\\\"}
# Prolog reads a bare prefix operator as the start of an expression.
_PROLOG_KEYWORDS = frozenset(
    {"dynamic", "discontiguous", "initialization", "multifile", "public", "table", "volatile"}
)


def is_name(text: str, dialect: Dialect = "asp") -> bool:
    """Whether the text may stand unquoted, as a constant or a predicate."""
    if dialect == "asp":
        return text != "not" and _ASP_NAME.fullmatch(text) is not None
    return text not in _PROLOG_KEYWORDS and _NAME.fullmatch(text) is not None


def is_functor(text: str) -> bool:
    """Whether the text may name an ASP struct. Only a struct's name may start with a prime."""
    return is_name(text) or (text != "not" and _ASP_NAME.fullmatch(text.lstrip("_'")) is not None)


def display(write: Callable[[T, Dialect], str], item: T) -> str:
    """In ASP if that can say it; decimals and big integers need Prolog."""
    try:
        return write(item, "asp")
    except InputError:
        return write(item, "prolog")


def format_term(term: Term, dialect: Dialect = "asp") -> str:
    """The term as program text, quoted where it must be."""
    if isinstance(term, str):
        return term if is_name(term, dialect) else _quote(term, "'", dialect)
    if isinstance(term, Struct):
        return _format_struct(term, dialect)
    if isinstance(term, Var):
        return term.name
    if isinstance(term, String):
        return _quote(term.text, '"', dialect)
    return _format_number(term, dialect)


def format_literal(literal: Literal, dialect: Dialect = "asp") -> str:
    """The literal, with the dialect's own negation and comparisons."""
    name, args = literal.atom
    if name in COMPARISONS and len(args) == 2:
        if dialect == "prolog":
            name = "is" if name == "=" and is_expression(args[1]) else name
            name = PROLOG_OPERATORS.get(name, name)
        text = f"{format_term(args[0], dialect)} {name} {format_term(args[1], dialect)}"
    else:
        text = format_term(literal.atom, dialect)
    return ("not " if dialect == "asp" else "\\+ ") + text if literal.negated else text


def singletons(rule: Rule) -> dict[Var, Term]:
    """`_` for each variable that occurs once. Under `not`, only that spelling is safe in ASP."""
    atoms = (rule.head, *(literal.atom for literal in rule.body))
    uses = Counter(var for each in atoms for var in variables(each))
    return {var: ANY for var, count in uses.items() if count == 1}


def format_rule(rule: Rule, dialect: Dialect = "asp") -> str:
    """The rule as it stands, with `_` for body variables that occur once."""
    once = singletons(rule)
    body = ", ".join(
        format_literal(Literal(instantiate(atom, once), negated), dialect)
        for atom, negated in rule.body
    )
    if rule.head == CONSTRAINT:
        return f":- {body or '#true'}."
    if rule.head.name == WEAK:
        weight, level, *terms = map(format_term, rule.head.args)
        return f":~ {body or '#true'}. [{', '.join([f'{weight}@{level}', *terms])}]"
    if rule.head.name == CHOICE:
        head = _format_choice(ChoiceHead.of(rule.head))
    else:
        head = format_term(
            instantiate(rule.head, once) if dialect == "prolog" else rule.head, dialect
        )
    return f"{head} :- {body}." if body else f"{head}."


def _format_choice(head: ChoiceHead) -> str:
    elements = [
        format_term(atom) + (f" : {', '.join(map(format_literal, condition))}" if condition else "")
        for atom, condition in head.elements
    ]
    lower, upper = head.lower or "", "" if head.upper is None else head.upper
    return f"{lower} {{ {'; '.join(elements)} }} {upper}".strip()


def format_facts(facts: Iterable[Struct], dialect: Dialect = "asp") -> str:
    """One line for each fact."""
    return "".join(f"{_format_struct(fact, dialect)}.\n" for fact in facts)


def format_comment(text: str) -> str:
    """Any text as comment lines, in either dialect."""
    return "\n".join(f"% {line}".rstrip() for line in text.replace("\0", "").splitlines())


def is_expression(term: Term) -> bool:
    """Whether the term is arithmetic over variables, and so needs evaluating in Prolog."""
    return isinstance(term, Struct) and term.name in PRECEDENCE and any(variables(term))


def _quote(text: str, mark: str, dialect: Dialect) -> str:
    if dialect == "asp":
        return f'"{text.translate(_ASP_ESCAPES)}"'
    return mark + text.translate(_PROLOG_ESCAPES).replace(mark, "\\" + mark) + mark


def _format_number(number: float, dialect: Dialect) -> str:
    if isinstance(number, float):
        if dialect == "asp" or not math.isfinite(number):
            raise InputError(f"{number} cannot be written in {dialect}: scale it to an integer")
        digits, mark, exponent = repr(float(number)).partition("e")
        return digits + ("" if "." in digits else ".0") + mark + exponent
    number = int(operator.index(number))
    if dialect == "asp" and not -LARGEST - 1 <= number <= LARGEST:
        raise InputError(f"{number} does not fit clingo's 32-bit integers")
    return str(number)


def _format_struct(struct: Struct, dialect: Dialect) -> str:
    name, args = struct
    if dialect == "asp" and name in AGGREGATES and (found := BodyAggregate.of(struct)):
        terms, condition = map(format_term, found.terms), map(format_literal, found.condition)
        return f"{name} {{ {','.join(terms)} : {', '.join(condition)} }}"
    if name in PRECEDENCE and len(args) == 2 and (dialect == "asp" or is_expression(struct)):
        level = PRECEDENCE[name]
        left = _operand(args[0], level - (name == "**"), dialect)
        symbol = PROLOG_OPERATORS.get(name, name) if dialect == "prolog" else name
        return left + symbol + _operand(args[1], level - 1, dialect)
    if dialect == "prolog" and struct.signature == ("[|]", 2):
        first, rest = (format_term(arg, dialect) for arg in args)
        if not (isinstance(args[1], Struct) and args[1].name in (LIST, name)):
            return f"[{first}|{rest}]"
        return f"[{first}]" if rest == "[]" else f"[{first},{rest[1:]}"
    inner = ",".join([format_term(arg, dialect) for arg in args])
    if name == LIST and dialect == "prolog":
        return f"[{inner}]"
    if name == TUPLE:
        if dialect == "prolog":
            return f"({inner})" if len(args) > 1 else f"''({inner})"
        return f"({inner},)" if len(args) == 1 else f"({inner})"
    if dialect == "asp" and struct in (INFIMUM, SUPREMUM):
        return name
    if dialect == "asp" and name != "-" and not is_functor(name.removeprefix("-")):
        raise InputError(f"{name!r} is not a valid predicate name in ASP")
    functor = name if dialect == "asp" else format_term(name, dialect)
    return f"{functor}({inner})" if args else functor


def _operand(term: Term, level: int, dialect: Dialect) -> str:
    text = format_term(term, dialect)
    loose = isinstance(term, Struct) and PRECEDENCE.get(term.name, 0) > level
    return f"({text})" if loose or text.startswith("-") else text
