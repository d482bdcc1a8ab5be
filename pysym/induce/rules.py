"""The rule of every propositional learner, and its way to a printed rule and back."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from pysym.core.theory import ScoredRule
from pysym.errors import InputError
from pysym.files import digest
from pysym.logic.terms import Rule

H = TypeVar("H")
K = TypeVar("K")

Marks = Mapping[str, bool]
"""For a stored model: a digest of each rule as it was saved, and whether it was adopted."""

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


class RuleSyntax(ABC, Generic[H, K]):
    """How one learner's heads and conditions are written as literals, and read from them."""

    @abstractmethod
    def write(self, head: H, body: tuple[K, ...], number: int) -> Rule:
        """The rule as it is printed. `number` is its place in the theory, from 1."""

    @abstractmethod
    def read(self, rule: Rule) -> tuple[H, tuple[K, ...]]:
        """The inverse of `write`. It raises an InputError that names what cannot be run."""

    def gloss(self, head: H, body: tuple[K, ...], number: int) -> str:
        """The rule in plain words, if the learner has any."""
        return ""

    def to_scored(self, rules: Iterable[PropositionalRule[H, K]]) -> tuple[ScoredRule, ...]:
        """The rules of a theory."""
        return tuple(
            ScoredRule(self.write(head, body, n), bits, support, errors, self.gloss(head, body, n))
            for n, (head, body, bits, support, errors, _) in enumerate(rules, 1)
        )

    def marks(self, rules: Iterable[PropositionalRule[H, K]]) -> dict[str, bool]:
        """What a model stores so that, when it is loaded, rules edited by hand are known."""
        return {
            mark(self.write(rule.head, rule.body, number)): rule.adopted
            for number, rule in enumerate(rules, 1)
        }

    def from_scored(
        self, rules: Iterable[ScoredRule], marks: Marks | None = None, *, adopted: bool = False
    ) -> list[PropositionalRule[H, K]]:
        """A theory's rules, all `adopted` or as their `marks` say. A refusal quotes the rule.

        A rule that has no mark among `marks` was edited: it is adopted, and has not been counted.
        """
        found = []
        for rule, bits, support, errors, _ in rules:
            try:
                head, body = self.read(rule)
            except InputError as error:
                raise type(error)(f"{error}, in the rule {rule}") from None
            if marks is None:
                found.append(PropositionalRule(head, body, bits, support, errors, adopted))
            elif (key := mark(rule)) in marks:
                was_adopted = adopted or marks[key]
                found.append(PropositionalRule(head, body, bits, support, errors, was_adopted))
            else:
                found.append(PropositionalRule(head, body, bits, adopted=True))
        return found


def mark(rule: Rule) -> str:
    """The rule's key among `Marks`."""
    return digest(str(rule))[:_MARK_DIGITS]
