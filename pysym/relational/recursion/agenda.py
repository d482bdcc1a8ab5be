"""The search for recursive programs: one or two recursive clauses, and the bases they need.

Steps are tried smallest first, on a few small examples, against every base clause at once. Adding
a goal can only lose answers, so steps that cannot reach the positives from any base are not
refined. This module decides the order; `pysym.relational.recursion.testing` tries them.
"""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pysym.relational.bias.bodies import Goal, constant
from pysym.relational.joins.meter import Work
from pysym.relational.knowledge.relations import Computed, Key, Mode
from pysym.relational.recursion.fixpoint import Bases, Fixpoint, answers_of
from pysym.relational.recursion.refinement import Clause, ClauseSpace
from pysym.relational.recursion.testing import PROBE_ROWS, BaseLevel, Steps, StepTester
from pysym.relational.search.objective import Hypothesis, Objective
from pysym.relational.search.problem import Problem

_FIRST_LENGTH = 2
_WIDE = 60
"""With more first goals than this, bases of two goals wait until their work is affordable."""
_PAIR_DISCOUNT = 2
_LAST = 30
"""A delay after which only a proof still has use for a job."""
_CHEAP = 100_000


class AgendaItem(NamedTuple):
    turn: float
    ticket: int
    least: float
    """The least size of a program that it could lead to."""
    do: Callable[[], None]
    work: Callable[[], float]
    """What it is expected to take, if that is much."""


@dataclass
class Family:
    """The refinements of one core."""

    size: int
    offered: int = 0


class Recursion:
    def __init__(
        self, problem: Problem, objective: Objective, found: Callable[[Hypothesis], None]
    ) -> None:
        self.tester = StepTester(problem, objective, found, self._overflowed)
        self.language, self.meter = problem.language, problem.meter
        self.worked = 0.0
        self._shortest: dict[frozenset[Key], int] = {}
        self._descents: dict[Clause, float] = {}
        self._queue: list[AgendaItem] = []
        self._level_work: dict[tuple[ClauseSpace, int], float] = {}
        self._tickets, self._seen = itertools.count(), set[tuple[int, frozenset[Clause], int]]()
        for inputs in self._modes() if self.tester.max_clauses > 1 else ():
            space = ClauseSpace(self.language, self.meter, inputs, self.language.head)
            first = min(_FIRST_LENGTH if _growth(space) <= _WIDE else 1, self.language.max_body)
            for length in range(first, self.language.max_body + 1):
                self._schedule_level(space, length, first)

    @property
    def proved(self) -> bool:
        """Whether no program of the shapes that are searched can be cheaper."""
        return self.tester.lossless and all(
            job.least >= self.tester.cost - 1e-6 for job in self._queue
        )

    def advance(self, ceiling: float, work: float, allowed: float) -> bool:
        """Do jobs for so much work, or up to a gain. False if none is left that is `allowed`."""
        self.tester.cost = min(self.tester.cost, ceiling)
        first, before, did_work = self.worked, self.tester.cost, False
        while self._queue and self.worked < first + work and self.tester.cost == before:
            if self._queue[0].least >= before - 1e-6:
                heapq.heappop(self._queue)
                continue
            if self.worked + self._queue[0].work() >= first + allowed:
                break
            job = heapq.heappop(self._queue)
            # A dear job waits until it is small beside the work done, or nothing else is left.
            if self._queue and job.work() > self.worked + _CHEAP:
                heapq.heappush(self._queue, job._replace(turn=job.turn + 1))
                if any(not other.work() for other in self._queue):
                    continue
                job = heapq.heappop(self._queue)
            start, did_work = self.meter.spent, True
            job.do()
            self.worked += self.meter.spent - start
        return did_work

    def _modes(self) -> list[Mode]:
        """As the bias says; or all given, and also the last as output if something computes."""
        head = self.language.head
        if head.inputs is not None:
            return [head.inputs]
        computes = any(isinstance(relation, Computed) for relation in self.language.relations)
        everything = tuple(range(head.arity))
        return [everything, everything[:-1]] if computes and head.arity > 1 else [everything]

    def _schedule(
        self,
        least: float,
        penalty: float,
        do: Callable[[], None],
        work: Callable[[], float] = float,
    ) -> None:
        if least < self.tester.cost - 1e-6:
            heapq.heappush(
                self._queue, AgendaItem(least + penalty, next(self._tickets), least, do, work)
            )

    def _schedule_level(self, space: ClauseSpace, length: int, first: int) -> None:
        least = length + 1 if length > first else 2 - self.language.has_constants

        def start() -> None:
            bases, before = Bases(space, length), self.meter.spent
            allowed = self.tester.harmless(bases)
            self._level_work[space, length] = self.meter.spent - before
            self._offer(BaseLevel(bases, allowed, least, []), (space.empty,))

        def work() -> float:
            rate = 6 if first == _FIRST_LENGTH else _growth(space)
            known = [
                w * rate ** (length - n) for (s, n), w in self._level_work.items() if s is space
            ]
            return known[-1] if known else 0.0

        self._schedule(least + 2, _lateness(length), start, work)

    def _offer(self, level: BaseLevel, steps: Steps, family: Family | None = None) -> None:
        """Queue steps, or the start of one.

        Steps with no family are a core: they have only the goals that their results flow through.
        """
        key = id(level.bases), frozenset(steps), len(steps)
        if key in self._seen:
            return
        self._seen.add(key)
        self.meter.add(Work.QUEUE_STEP)
        least, penalty = self._turn(level, steps, family)
        if family:  # the refinements of one core must not crowd out all others
            family.offered += 1
            penalty += math.log2(1 + family.offered / 40) / 2
        loose = sum(len(step.loose_ends) for step in steps)
        if family:
            penalty += loose / 2
        else:  # an unfinished core has loose ends for its last goal to tie up
            penalty += (
                3 * loose if steps[0].calls and steps[0].is_complete else 2 * max(0, loose - 2)
            )

        def examine() -> None:
            if any(self._study_descent(step) for step in steps):
                self._seen.remove(key)
                self._offer(level, steps, family)
            else:
                self._examine(level, steps, family)

        self._schedule(least, penalty, examine)

    def _turn(self, level: BaseLevel, steps: Steps, family: Family | None) -> tuple[int, float]:
        """The least size of a program with these steps, and how much later than that to try them.

        Steps that reach the positives are evidence, so their guards count for half.
        """
        first, size = steps[0], sum(step.size for step in steps)
        lacking = 0 if first.calls and first.is_complete else 1
        if not first.calls:
            lacking += max(0, len(first.loose_ends) - len(first.space.inputs))
        odd = sum(step.irregularity + self._descent_penalty(step) for step in steps)
        penalty = _lateness(level.bases.length) + odd * len(steps)
        penalty -= (len(steps) > 1) * _PAIR_DISCOUNT + ((size - family.size) / 2 if family else 0)
        return level.least + size + lacking, penalty

    def _descent_penalty(self, step: Clause) -> float:
        """A step is put off if its first call never ends, or never gets far, on the probes."""
        start = next((clause for clause in step.path if clause.is_call), None)
        return self._descents.get(start, 0.0) if start else 0.0

    def _study_descent(self, step: Clause) -> bool:
        """True if this is news that puts the step off."""
        start = next((clause for clause in step.path if clause.is_call), None)
        if not start or start in self._descents:
            return False
        examples = self.tester.pos[len(self.tester.pos) // 3 :][:2]
        fixpoint, depth = Fixpoint([start], answers_of([])), self.tester.depths[examples[-1]]
        calls = self.tester.calls(start.space, examples)
        fixpoint.run(calls, depth, PROBE_ROWS)
        endless = fixpoint.overflowed or fixpoint.depth >= depth
        shallow = fixpoint.depth <= 2 < depth - 10 < 110
        # Goals that only undo each other make the very calls that a shorter start does.
        made = frozenset(fixpoint.table)
        roundabout = self._shortest.setdefault(made, start.size) < start.size - 1
        self._descents[start] = 3.0 if endless else 1.5 * (shallow or roundabout)
        return self._descents[start] > 0

    def _overflowed(self, level: BaseLevel, steps: Steps) -> None:
        """Steps with too many answers get one more look, with more room, after all others."""

        def again() -> None:
            self.tester.widen()
            self._examine(level, steps, Family(sum(step.size for step in steps)))

        self._schedule(self._turn(level, steps, None)[0], _LAST, again)

    def _examine(
        self, level: BaseLevel, steps: Steps, family: Family | None, late: bool = False
    ) -> None:
        first = steps[0]
        first.space.trim()
        if not first.calls:
            if not late and not self._applies(first):
                # It could still serve deeper down, beside another step.
                beside = 3 * (len(self.tester.pos) <= 50)
                if self.tester.max_clauses > 2 or not beside:
                    least = self._turn(level, steps, None)[0] + beside
                    self._schedule(least, _LAST, lambda: self._examine(level, steps, None, True))
                return
            for clause in first.recursions:
                if _is_core(clause):
                    self._offer(level, (clause,))
        elif first.is_complete:
            if not family and len(steps) == 1 and _is_core(first) and self.tester.max_clauses > 2:
                level.cores.append(first)
                for size in range(2, self.language.max_body + 2):
                    self._schedule_pairs(level, first, size)
            if not self.tester.is_viable(level, steps):
                return
            family = family or Family(sum(step.size for step in steps))
        # Writing out the refinements is work too, so it waits until their turn has come.
        least, penalty = self._turn(level, steps, family)
        least += first.is_complete or not first.calls
        self._schedule(
            least, penalty - bool(family) / 2, lambda: self._refine(level, steps, family)
        )

    def _refine(self, level: BaseLevel, steps: Steps, family: Family | None) -> None:
        for place, step in enumerate(steps):
            clauses = step.joins + (step.recursions if step.calls == 1 else [])
            for clause in [*clauses, *(self._guards(step) if family else ())]:
                self._offer(level, (*steps[:place], clause, *steps[place + 1 :]), family)

    def _schedule_pairs(self, level: BaseLevel, step: Clause, size: int) -> None:
        def pair() -> None:
            for other in level.cores:
                if other.size == size:
                    self._offer(level, (step, other))

        self._schedule(
            level.least + step.size + size,
            self._turn(level, (step,), None)[1] - _PAIR_DISCOUNT,
            pair,
        )

    def _applies(self, start: Clause) -> bool:
        """Whether the start of a step holds for one of the smallest positives."""
        calls = self.tester.calls(start.space, self.tester.pos[:50])
        rows = start.rows(calls)
        return any(rows[call] for call in calls)

    def _guards(self, step: Clause) -> Iterator[Clause]:
        """The step with one more test, or with a common value in place of a variable."""
        yield from step.tests
        start = next(clause.parent for clause in step.path if clause.is_call and clause.parent)
        calls = self.tester.calls(step.space, self.tester.pos[:50])
        for place, v in enumerate(start.bound):
            if v >= step.space.arity and self.language.takes_constants(step.types[v]):
                rows = start.rows(calls)
                values = Counter(row[place] for call in calls for row in rows[call])
                for value, count in values.most_common(2):
                    goal = Goal(self.language.comparisons["="], (v, constant(value)))
                    if 4 * count > len(calls) and not any(
                        g.is_binding and g.args[0] == v for g in step.body
                    ):
                        yield from filter(None, [step.plus(goal)])


def _growth(space: ClauseSpace) -> int:
    return len(space.empty.joins) + len(space.empty.tests)


def _lateness(length: int) -> float:
    """How long to put off the steps that need bases of this length."""
    return max(0, length - _FIRST_LENGTH) ** 2 / 2


def _is_core(step: Clause) -> bool:
    return all(clause.is_call for clause in step.loose_ends)
