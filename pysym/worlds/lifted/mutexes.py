"""Which pairs of facts can hold together (the h² analysis), and what that says about a goal."""

from functools import reduce
from graphlib import CycleError, TopologicalSorter

from pysym.core.bitsets import from_flags, full, to_matrix, union
from pysym.deadline import Deadline
from pysym.worlds.lifted.task import FactTest, GroundTask, bits_of

MAX_FACTS = 6000
"""Past so many the analysis costs more than it saves, and all pairs are taken to be possible."""


class Mutexes:
    """Negative conditions and derived facts are ignored, so what is ruled out is impossible."""

    def __init__(self, task: GroundTask, deadline: Deadline) -> None:
        self._task, size = task, len(task.facts)
        self._partners = [full(size)] * size
        if size > MAX_FACTS:
            return
        effects = []
        for operator in task.operators:
            parts = ((0, 0, operator.adds, operator.deletes), *operator.conditional)
            beside = union(part[2] for part in parts) | task.derived
            for true, _, adds, deletes in parts:
                needs = (operator.true | true) & ~task.derived
                kept = ~(deletes | operator.deletes)
                effects.append((needs, list(bits_of(needs)), list(bits_of(adds)), kept, beside))
        reached = first = task.start | task.derived
        partners = [first if first >> fact & 1 else 0 for fact in range(size)]
        known = None
        while partners != known:
            deadline.check()
            known = partners.copy()
            for needs, needed, added, kept, beside in effects:
                possible = reached
                for fact in needed:
                    possible &= partners[fact]
                if possible & needs == needs:
                    possible = possible & kept | beside
                    for fact in added:
                        partners[fact] |= possible
                        reached |= 1 << fact
            matrix = to_matrix(partners, size)
            partners = list(map(from_flags, matrix | matrix.T))
        self._partners = partners

    def allows(self, facts: int) -> bool:
        """Whether every two of the facts can hold together."""
        return all(self._partners[fact] & facts == facts for fact in bits_of(facts))

    def clash(self, facts: int) -> list[int]:
        """One of the facts that never holds, or else two that never hold together."""
        for fact in bits_of(facts):
            if not self.allows(1 << fact):
                return [fact]
        fact = next(x for x in bits_of(facts) if facts & ~self._partners[x])
        return [next(bits_of(facts & ~self._partners[fact])), fact]

    def agenda(self, goal: FactTest) -> list[FactTest]:
        """Growing parts of a goal. A literal comes before those that it could not be met beside."""
        own = ~self._task.derived
        wanted = FactTest(goal.true & own, goal.false & own).literals()
        ways: dict[FactTest, list[tuple[int, int, int]]] = {literal: [] for literal in wanted}
        for operator in self._task.operators:
            parts = (0, 0, operator.adds, operator.deletes), *operator.conditional
            for true, _, adds, deletes in parts:
                lost = (operator.deletes | deletes) & ~adds
                met = FactTest(adds & goal.true & ~operator.true, deletes & lost & goal.false)
                for literal in met.literals():
                    ways[literal].append((operator.true | true, adds, lost))

        def spoils(early: FactTest, late: FactTest) -> bool:
            if late.false:
                return all((needs | adds) & late.false for needs, adds, _ in ways[early])
            beside = self._partners[late.true.bit_length() - 1]
            return all(needs & ~beside or lost & late.true for needs, _, lost in ways[early])

        earlier = {b: {a for a in wanted if a != b and spoils(a, b)} for b in wanted}
        order = TopologicalSorter(
            {b: {a for a in own if b not in earlier[a]} for b, own in earlier.items()}
        )
        try:
            order.prepare()
        except CycleError:
            return [goal]
        stages = [FactTest()]
        while ready := order.get_ready():
            stages.append(reduce(FactTest.joined, ready, stages[-1]))
            order.done(*ready)
        return [*stages[1:-1], goal]
