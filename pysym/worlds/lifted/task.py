"""A ground planning task, in which a state is an integer with one bit for each fact."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pysym.logic.terms import Struct


def bits_of(mask: int) -> Iterator[int]:
    """The positions of the set bits, the highest first."""
    while mask:
        yield (top := mask.bit_length() - 1)
        mask ^= 1 << top


class FactTest(NamedTuple):
    """Facts that must hold, and facts that must not."""

    true: int = 0
    false: int = 0

    def holds(self, state: int) -> bool:
        return state & self.true == self.true and not state & self.false

    def literals(self) -> list["FactTest"]:
        """A test of each fact on its own."""
        true = [FactTest(true=1 << fact) for fact in bits_of(self.true)]
        return true + [FactTest(false=1 << fact) for fact in bits_of(self.false)]

    def joined(self, other: "FactTest") -> "FactTest":
        """The test that both hold."""
        return FactTest(self.true | other.true, self.false | other.false)


class GroundOperator(NamedTuple):
    action: Struct
    true: int
    false: int
    adds: int
    deletes: int
    conditional: tuple[tuple[int, int, int, int], ...] = ()
    """Further effects, each with its own four masks."""


class AxiomGroup(NamedTuple):
    """Rules that derive facts, each as its test's two masks and its head's."""

    rules: Sequence[tuple[int, int, int]]
    is_recursive: bool


@dataclass
class GroundTask:
    facts: Sequence[Struct]
    start: int
    operators: Sequence[GroundOperator]
    goals: Sequence[FactTest]
    """The alternatives."""
    endings: Sequence[FactTest] = ()
    """The states from which no plan goes on."""
    axioms: Sequence[AxiomGroup] = ()

    def __post_init__(self) -> None:
        self.derived = 0
        for group in self.axioms:
            for _, _, head in group.rules:
                self.derived |= head
        self.start = self.closed(self.start)
        effects = sum(len(each.conditional) for each in self.operators) // (
            len(self.operators) or 1
        )
        self.work = 2 + (effects + sum(len(group.rules) for group in self.axioms)) // 15
        """About how many microseconds one successor takes."""
        # An operator is only tried where its rarest precondition holds.
        counts: dict[str, list[int]] = {}
        for place, fact in enumerate(self.facts):
            counts.setdefault(fact.name, [0, 0])[self.start >> place & 1] += 1
        shares = [(counts[x.name][1] + 0.5) / sum(counts[x.name]) for x in self.facts]
        self._keyed: dict[int, list[tuple[int, int, int]]] = {-1: []}
        for number, operator in enumerate(self.operators):
            key = min(bits_of(operator.true), key=shares.__getitem__, default=-1)
            self._keyed.setdefault(key, []).append(
                (operator.true | operator.false, operator.true, number)
            )
        self._keys = sum(1 << key for key in self._keyed if key >= 0)

    def closed(self, state: int) -> int:
        """With its derived facts worked out afresh."""
        state &= ~self.derived
        for rules, is_recursive in self.axioms:
            before = None
            while state != before:
                before = state
                for true, false, head in rules:
                    if state & true == true and not state & false:
                        state |= head
                if not is_recursive:
                    break
        return state

    def applicable(self, state: int) -> list[int]:
        """The numbers of the operators that may be applied."""
        if self.endings and self.has_ended(state):
            return []
        keyed = self._keyed
        return [
            number
            for key in (-1, *bits_of(state & self._keys))
            for tested, true, number in keyed[key]
            if state & tested == true
        ]

    def after(self, state: int, number: int) -> int:
        """The state that an applicable operator leads to."""
        _, _, _, adds, deletes, conditional = self.operators[number]
        for true, false, more, fewer in conditional:
            if state & true == true and not state & false:
                adds, deletes = adds | more, deletes | fewer
        state = state & ~deletes | adds
        return self.closed(state) if self.derived else state

    def has_ended(self, state: int) -> bool:
        return state != self.start and any(ending.holds(state) for ending in self.endings)

    def is_goal(self, state: int) -> bool:
        for true, false in self.goals:  # noqa: SIM110 (a generator would double the time)
            if state & true == true and not state & false:
                return True
        return False
