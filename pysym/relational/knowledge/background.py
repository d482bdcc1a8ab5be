"""What the search needs of a task's background, whichever solver evaluates it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pysym.deadline import Deadline
from pysym.errors import InputError, did_you_mean
from pysym.logic.program import Signature
from pysym.logic.terms import Dialect, Rule, Struct, Term
from pysym.relational.knowledge.relations import Ids, Key, Numbers, Relation

STUCK = -1
"""The outcome of an example on which the solver threw, or did not stop."""


class RuleSet(NamedTuple):
    rules: tuple[Rule, ...]
    tabled: tuple[Signature, ...] = ()

    def only(self, places: Iterable[int]) -> "RuleSet":
        return self._replace(rules=tuple(self.rules[place] for place in places))


class Background(ABC):
    """A background, evaluated, with the examples that came with it."""

    dialect: Dialect
    has_contexts = False
    """Whether the first column of each example says which context it is in."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self.text = ""
        """The program that is saved with the theory."""
        self.notes: list[str] = []
        self.defined: list[Signature] = []
        self.positives: dict[Signature, Ids] = {}
        """The arguments of each target's examples, one column each."""
        self.negatives: dict[Signature, Ids] = {}
        self.weights: dict[tuple[str, Signature, Key], int] = {}
        """What an error on an example costs, where it is given, by sign, target and arguments."""
        self.gaps: list[str] = []
        """Each way in which a limit hid answers from the search, which then proves nothing."""
        self.numbers = Numbers(self._numbers)
        self.calls = 0
        """How many calls the solver has answered, as a measure of work."""

    @abstractmethod
    def relation(self, signature: Signature) -> Relation | None:
        """The predicate, or None if nothing defines it."""

    @abstractmethod
    def terms(self, ids: Sequence[int]) -> list[Term]:
        """The constants that have these numbers."""

    @abstractmethod
    def run(self, program: RuleSet, name: str, examples: Ids, final: bool = False) -> list[int]:
        """Try each example on the real solver. A `final` run has the limits of a query.

        The outcome is 0 if it is not derived, `STUCK` if the solver threw or did not stop, and
        otherwise 1, plus `2 << i` for each rule i that derives it.
        """

    @abstractmethod
    def dependants(self, targets: Iterable[Signature]) -> set[Signature]:
        """The predicates that depend on a target, and the targets that are defined or used here."""

    def count(self, program: RuleSet, signature: Signature) -> int | None:
        """How many atoms of a predicate hold beside the program; None if they cannot be listed."""
        return None

    def derived(self, program: RuleSet, signatures: Sequence[Signature]) -> list[Ids] | None:
        """Each predicate's atoms beside the program; None if they cannot be listed."""
        return None

    @abstractmethod
    def _numbers(self, start: int) -> tuple[int, Iterable[tuple[int, float]]]:
        """How many constants there are, and the value of each number from `start` on."""

    def compounds(self, ids: Sequence[int]) -> dict[int, tuple[str, Key]]:
        """For those constants that are compound terms: the functor, and the arguments' numbers."""
        return {}

    def numbered(self, terms: Sequence[Term]) -> list[int]:
        """The number of each term. One that is new gets a new number."""
        raise NotImplementedError

    def cells(self, examples: Sequence[Key]) -> list[int]:
        """How large each example's terms are; constants count for nothing."""
        return [0] * len(examples)

    def close(self) -> None:  # noqa: B027
        """Release the solver."""

    def examples(self, target: Signature) -> tuple[Ids, Ids]:
        """A target's positive and negative examples, as they were given."""
        none: Ids = np.zeros((target[1], 0), np.int32)
        return self.positives.get(target, none), self.negatives.get(target, none)

    def atoms(self, name: str, examples: Ids) -> list[Struct]:
        """Columns of examples as atoms."""
        terms = np.empty(examples.size, object)
        terms[:] = self.terms(examples.ravel().tolist())
        return [Struct(name, tuple(row)) for row in terms.reshape(examples.shape).T]

    def undefined(self, indicator: str, where: str, besides: Iterable[Signature] = ()) -> None:
        """A predicate that nothing defines is an error if it looks like a slip, else only empty."""
        taken = set(besides)
        others = [f"{name}/{arity}" for name, arity in self.defined if (name, arity) not in taken]
        if hint := did_you_mean(indicator, others):
            raise InputError(f"{where}: nothing defines {indicator}{hint}")
        if (note := f"Nothing defines {indicator} ({where}), so it never holds.") not in self.notes:
            self.notes.append(note)


def as_columns(ids: Sequence[int], count: int, arity: int) -> Ids:
    """The arguments of so many atoms, listed one atom after another, as a column each."""
    return np.array(ids, np.int32).reshape(count, arity).T
