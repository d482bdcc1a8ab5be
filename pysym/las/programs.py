"""Program text in pieces: plain facts, which are never parsed, and the statements around them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pysym.logic.heads import CONSTRAINT
from pysym.logic.program import Signature, Statement
from pysym.logic.terms import Literal, Rule
from pysym.solvers.asp_syntax import read_program
from pysym.solvers.asp_text import STRING, statements

_STATEMENT = re.compile(rf'\s*+((?:[^."]++|{STRING}|\.\.)++\.|\S.*)', re.DOTALL)
_STRING, _INNERMOST = re.compile(STRING), re.compile(r"\([^()]*\)")
_FACT = re.compile(r'([a-z]\w*)(?:\(([^:;#@{}"]+)\))?\s*\.', re.ASCII)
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
        """A normal rule or a constraint."""
        head = None if rule.head == CONSTRAINT else rule.head
        return cls(text, None, (Statement(head, rule.body, text),))

    @property
    def defines(self) -> list[Signature]:
        if self.fact:
            return [self.fact]
        return [each.head.signature for each in self.statements if each.head]


def pieces(text: str) -> list[Piece]:
    """The statements that bear on the answer sets."""
    if "%" in text or "[" in text:
        texts: Iterable[str] = (text[start:end] for start, end, _ in statements(text))
    else:
        texts = _STATEMENT.findall(text)
    return list(filter(None, map(_piece, texts)))


def as_rule(statement: Statement) -> Rule:
    """The statement, if it is a normal rule or a constraint."""
    body = tuple(part for part in statement.body if isinstance(part, Literal))
    if statement.chosen or len(body) < len(statement.body):
        raise UnsuitedError
    return Rule(statement.head or CONSTRAINT, body)


@lru_cache(maxsize=1 << 16)
def _piece(text: str) -> Piece | None:
    if found := _FACT.fullmatch(_STRING.sub("s", text)):
        inside, nested = found[2] or "", 1
        while nested:
            inside, nested = _INNERMOST.subn("t", inside)
        if "(" not in inside and ")" not in inside and (inside.strip() or not found[2]):
            return Piece(text, (found[1], inside.count(",") + 1 if inside else 0))
    if text.startswith(_IDLE):
        return None
    if text.startswith(("#program", "#theory")):
        raise UnsuitedError
    program = read_program(text, "a statement")
    facts = (Statement(fact, (), text) for fact in program.facts)
    return Piece(text, None, (*facts, *program.statements))
