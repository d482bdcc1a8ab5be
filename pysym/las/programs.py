"""Program text in pieces: plain facts, which are never parsed, and the statements around them."""

from functools import lru_cache
from typing import NamedTuple

from pysym.logic.body_aggregates import aggregate_in
from pysym.logic.heads import CONSTRAINT
from pysym.logic.program import Signature, Statement
from pysym.logic.terms import Literal, Rule
from pysym.solvers import plain_facts
from pysym.solvers.asp_syntax import read_program

_IDLE = ("#show", "#defined", "#minimi", "#maximi", "#heuristic", "#project", ":~")
"""Statements that do not change what the answer sets are."""


class UnsuitedError(Exception):
    """The task has something that a quick way cannot honour, so a general one must take it."""


class Piece(NamedTuple):
    """One statement."""

    text: str
    fact: Signature | None = None
    """Its predicate, if it is a plain fact."""
    statements: tuple[Statement, ...] = ()
    """What it means, if it is not."""

    @classmethod
    def of(cls, rule: Rule, text: str) -> "Piece":
        """A normal rule or a constraint. What an aggregate reads would be hidden in its term."""
        if any(map(aggregate_in, rule.body)):
            raise UnsuitedError
        head = None if rule.head == CONSTRAINT else rule.head
        return cls(text, None, (Statement(head, rule.body, text),))

    @property
    def defines(self) -> list[Signature]:
        if self.fact:
            return [self.fact]
        return [each.head.signature for each in self.statements if each.head]


def pieces(text: str) -> list[Piece]:
    """The statements that bear on the answer sets."""
    return list(filter(None, map(_piece, plain_facts.split(text))))


def as_rule(statement: Statement) -> Rule:
    """The statement, if it is a normal rule or a constraint."""
    body = tuple(part for part in statement.body if isinstance(part, Literal))
    if statement.chosen or len(body) < len(statement.body):
        raise UnsuitedError
    return Rule(statement.head or CONSTRAINT, body)


@lru_cache(maxsize=1 << 16)
def _piece(statement: tuple[str, str, str]) -> Piece | None:
    text, name, inside = statement
    if name:
        return Piece(text, (name, len(plain_facts.arguments(inside))))
    if text.startswith(_IDLE):
        return None
    if text.startswith(("#program", "#theory")):
        raise UnsuitedError
    program = read_program(text, "a statement")
    facts = (Statement(fact, (), text) for fact in program.facts)
    return Piece(text, None, (*facts, *program.statements))
