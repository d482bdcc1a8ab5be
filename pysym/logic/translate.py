"""Predicates as Prolog declares them, and which of them recur."""

from collections.abc import Iterable, Sequence

from pysym.logic.printer import WORD_OPERATORS, format_term
from pysym.logic.program import Dependencies, Signature, Statement
from pysym.logic.terms import Rule


def recursive_predicates(rules: Sequence[Rule]) -> list[Signature]:
    """The predicates that can call themselves."""
    return Dependencies(Statement(head, body, "") for head, body in rules).recursive()


def indicator(signature: Signature) -> str:
    """The signature as Prolog writes it, such as `path/2`."""
    name, arity = signature
    text = format_term(name, "prolog")
    return f"{text}/{arity}" if text == name and name not in WORD_OPERATORS else f"({text})/{arity}"


def declarations(word: str, signatures: Iterable[Signature]) -> list[str]:
    """A directive such as `:- table path/2.` for each predicate."""
    return [f":- {word} {indicator(signature)}." for signature in signatures]
