"""The rule of every propositional learner, and how a stored model knows an edited rule."""

from collections.abc import Container, Iterable
from typing import Generic, NamedTuple, TypeVar

from pysym.core.theory import ScoredRule
from pysym.files import digest
from pysym.logic.terms import Rule

H = TypeVar("H")
K = TypeVar("K")

_MARK_DIGITS = 12


class PropositionalRule(NamedTuple, Generic[H, K]):
    """Where all the conditions of the body hold, the head follows. Both are the learner's own."""

    head: H
    body: tuple[K, ...] = ()
    bits: float = 0.0
    support: int | None = None
    """How many examples it gets right; None until someone has counted."""
    errors: int | None = None
    adopted: bool = False
    """A user gave it, so learning neither changes nor drops it."""


def mark(rule: Rule) -> str:
    """A short digest. A model stores those of its rules, so that an edit shows when it loads."""
    return digest(str(rule))[:_MARK_DIGITS]


def marks(rules: Iterable[ScoredRule]) -> list[str]:
    """The `mark` of each rule."""
    return [mark(scored.rule) for scored in rules]


def as_edited(rules: Iterable[ScoredRule], saved: Container[str]) -> list[ScoredRule]:
    """The rules, with no figures for those whose marks were not `saved`."""
    return [r if mark(r.rule) in saved else ScoredRule(r.rule, 0.0, None, None) for r in rules]
