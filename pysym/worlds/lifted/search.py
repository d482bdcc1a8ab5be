"""Find a plan for a ground task. Several searches take turns, and the first plan is then shortened.

    breadth first   has a head start, so that small tasks get shortest plans
    greedy          for the whole goal, by the FF heuristic, with helpful actions and novelty
    by tokens       the same by a matching, where things that are alike must fill several places
    by stages       greedy, through growing parts of the goal, in the order that mutexes dictate
    one by one      the same, with one more fact at a time, and keeping those that it has

Work is counted in estimated microseconds, so plans do not depend on load.
"""

import math
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import reduce
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.progress import progress
from pysym.worlds.lifted.mutexes import Mutexes
from pysym.worlds.lifted.relaxation import Relaxation
from pysym.worlds.lifted.shortening import Parents, path_to, shortened
from pysym.worlds.lifted.task import FactTest, GroundTask, bits_of
from pysym.worlds.lifted.tokens import TokenDistance

HEAD_START = 400_000
"""The work of breadth-first search before the others begin: about 30,000 states."""
LAST_RESORT = 500_000
"""The work by which reaching the facts one by one starts late, since its plans are longer."""
PATIENCE = 120_000_000
"""The work after which a search without a time limit gives up: about two minutes."""
MAX_BYTES = 1 << 29
"""Of the states that breadth-first search keeps. Past this it leaves the task to the others."""
BOOST = 100
"""For how many turns helpful actions alone are tried after a gain."""
_TURN, _STATE = 5000, 8

Searching = Generator[int, None, list[int] | None]
"""Yields the work that it does, or is let off, and returns the operators of a plan."""
_Entry = tuple[int, int, int, int, tuple[int, int] | None]
"""A novelty, an estimate, a number to break ties, a state, and its parent with the operator."""


class SearchResult(NamedTuple):
    plan: list[int] | None
    """The numbers of the operators."""
    proved: bool = True
    """With no plan: whether there is none."""
    clash: Sequence[int] = ()
    """Facts of the goal that can never hold, or never together."""


class _OutOfRoomError(Exception):
    """A search ends without a verdict."""


def find_plan(task: GroundTask, deadline: Deadline) -> SearchResult:
    """Raises `TimeUpError` if the deadline passes with no plan."""
    if not task.goals:
        return SearchResult(None)
    blind = _breadth_first(task)
    if (result := _race({blind: 1}, HEAD_START, deadline)) is not None:
        return result
    mutexes = Mutexes(task, deadline)
    goals = [goal for goal in task.goals if mutexes.allows(goal.true)]
    if not goals:
        return SearchResult(None, clash=mutexes.clash(task.goals[0].true))
    usable = [number for number, each in enumerate(task.operators) if mutexes.allows(each.true)]
    pruned = replace(task, operators=[task.operators[number] for number in usable], goals=goals)

    def renumbered(search: Searching) -> Searching:
        plan = yield from search
        return plan and [usable[number] for number in shortened(pruned, plan, deadline)]

    whole = _greedy(pruned, pruned.start, goals, Relaxation(pruned, [goals]))
    shares = {blind: 1, renumbered(whole): 2}
    if len(goals) == 1 and (tokens := TokenDistance(pruned, goals[0])).is_telling:
        shares[renumbered(_greedy(pruned, pruned.start, goals, tokens))] = 8
    if len(stages := mutexes.agenda(goals[0])) > 1:
        shares[renumbered(_by_stages(pruned, stages))] = 4
    if len(singly := _one_by_one(stages)) > len(stages):
        shares[renumbered(_by_stages(pruned, singly, cautious=True))] = 2
    patience = PATIENCE if deadline.left() == math.inf else math.inf
    return _race(shares, patience, deadline) or SearchResult(None, proved=False)


def _one_by_one(stages: Sequence[FactTest]) -> list[FactTest]:
    found = [FactTest()]
    for stage in stages:
        for literal in stage.literals():
            if (wider := found[-1].joined(literal)) != found[-1]:
                found.append(wider)
    return [*found[1:-1], stages[-1]]


def _race(shares: dict[Searching, int], patience: float, deadline: Deadline) -> SearchResult | None:
    """The first verdict of some searches, each of which gets its share of the work."""
    spent = dict.fromkeys(shares, 0)
    with progress(None, "planning") as bar:
        while spent and patience > 0:
            deadline.check()
            search, work, states = min(spent, key=lambda x: spent[x] / shares[x]), 0, 0
            try:
                while abs(work) < _TURN:
                    work, states = work + next(search), states + 1
            except StopIteration as end:
                return SearchResult(end.value)
            except _OutOfRoomError:
                del spent[search]
                continue
            spent[search], patience = spent[search] + work, patience - work
            bar.update(states)
    return None


def _breadth_first(task: GroundTask) -> Searching:
    parents: Parents = {task.start: None}
    queue, room = [task.start], MAX_BYTES // (200 + len(task.facts) // 7)
    if task.is_goal(task.start):
        return []
    for state in queue:
        numbers = task.applicable(state)
        for number in numbers:
            if (after := task.after(state, number)) not in parents:
                parents[after] = state, number
                if task.is_goal(after):
                    return path_to(after, parents)
                queue.append(after)
        if len(queue) > room:
            raise _OutOfRoomError
        yield _STATE + task.work * len(numbers)
    return None


def _by_stages(task: GroundTask, stages: Sequence[FactTest], cautious: bool = False) -> Searching:
    """If `cautious`, it starts late, and undoes an earlier stage only when nothing else is new."""
    yield LAST_RESORT if cautious else 0
    state, plan, kept = task.start, list[int](), 0
    heuristic = Relaxation(task, [[stage] for stage in stages])
    yield 10 * heuristic.work
    for number, stage in enumerate(stages):
        heuristic.stage = number
        if (part := (yield from _greedy(task, state, [stage], heuristic, kept))) is None:
            raise _OutOfRoomError  # an earlier stage may have led into a dead end
        state = reduce(task.after, part, state)
        plan += part
        yield -heuristic.work * len(part)  # only the states beside its path count against its share
        kept = stage.true if cautious else 0
    return plan


def _greedy(
    task: GroundTask,
    start: int,
    goals: Sequence[FactTest],
    heuristic: Relaxation | TokenDistance,
    kept: int = 0,
) -> Searching:
    """A state is estimated only when its turn comes, and waits under its parent's estimate."""
    novelty = _Novelty()
    parents: Parents = {}
    helpful: list[_Entry] = []
    everything: list[_Entry] = [(0, 0, 0, start, None)]
    order, best, boost = count(1), math.inf, 0
    while everything:
        boost -= 1
        queue = helpful if helpful and (boost > 0 or boost % 2) else everything
        *_, state, parent = heappop(queue)
        if state in parents:
            continue
        parents[state] = parent
        if any(goal.holds(state) for goal in goals):
            return path_to(state, parents)
        if len(parents) > MAX_BYTES // 500:
            raise _OutOfRoomError
        guess, numbers = heuristic.estimate(state), task.applicable(state)
        yield heuristic.work + 3 * task.work * len(numbers)
        if guess is None:
            continue
        estimate, relaxed = guess
        if estimate < best:
            best, boost = estimate, BOOST
        for number in numbers:
            if (after := task.after(state, number)) not in parents:
                unmet = min((true & ~after | false & after).bit_count() for true, false in goals)
                rank = novelty.of(after, after & ~state, (unmet, estimate))
                entry = estimate + unmet, next(order), after, (state, number)
                heappush(everything, (rank + 2 if kept & ~after else rank, *entry))
                if number in relaxed and not kept & ~after:
                    heappush(helpful, (0, *entry))
    if isinstance(heuristic, TokenDistance):
        raise _OutOfRoomError  # two effects at once may make two tokens of one, so this is no proof
    return None


class _Novelty:
    """Among states that seem equally far from the goal, those that show something new go first."""

    def __init__(self) -> None:
        self._seen: dict[object, dict[int, int]] = {}

    def of(self, state: int, gained: int, group: object) -> int:
        """0 if a fact is new to the group, 1 if a pair with a fact just gained is, and else 2."""
        seen, rank = self._seen.setdefault(group, {-1: 0}), 2
        for fact in bits_of(gained):
            if state & ~(beside := seen.get(fact, 0)):
                seen[fact], rank = beside | state, 1
        if state & ~seen[-1]:
            seen[-1], rank = seen[-1] | state, 0
        return rank
