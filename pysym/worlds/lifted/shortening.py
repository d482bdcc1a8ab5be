"""Shorten a plan: drop the steps that it can do without, and seek short cuts beside its path."""

from collections.abc import Sequence
from itertools import accumulate

from pysym.deadline import Deadline
from pysym.worlds.lifted.task import FactTest, GroundTask

NEIGHBOURS = 60_000
"""How many states beside a plan's path are looked at: length against time."""
MAX_STEPS = 1500
"""In a longer plan no steps are dropped, since that takes time by the square of its length."""

Parents = dict[int, tuple[int, int] | None]
"""For each state, the one before it and the operator between them."""


def path_to(state: int, parents: Parents) -> list[int]:
    """The operators that lead to a state."""
    plan = []
    while link := parents[state]:
        state, number = link
        plan.append(number)
    return plan[::-1]


def shortened(task: GroundTask, plan: list[int], deadline: Deadline) -> list[int]:
    """A plan that is no longer. It returns what it has when the deadline passes."""
    for share in (16, 4, 1):
        if deadline.left():
            plan = _without_needless(task, plan, deadline)
            plan = _short_cut(task, plan, 2 * NEIGHBOURS // (share * task.work))
    return plan


def _without_needless(task: GroundTask, plan: list[int], deadline: Deadline) -> list[int]:
    """Try without each step, and without the later ones that then cannot be taken."""
    state, place = task.start, 0
    while place < len(plan) <= MAX_STEPS and deadline.left():
        trial, kept = state, []
        for number in plan[place + 1 :]:
            operator = task.operators[number]
            if FactTest(operator.true, operator.false).holds(trial) and not task.has_ended(trial):
                trial = task.after(trial, number)
                kept.append(number)
        if task.is_goal(trial):
            plan = plan[:place] + kept
        else:
            state, place = task.after(state, plan[place]), place + 1
    return plan


def _short_cut(task: GroundTask, plan: Sequence[int], room: int) -> list[int]:
    """The shortest plan among the path's states and those nearest to them."""
    path = list(accumulate(plan, task.after, initial=task.start))
    edges: dict[int, list[tuple[int, int]]] = {}
    queue, known = path.copy(), set(path)
    for place, state in enumerate(queue):
        if place >= len(path) and len(queue) > room:
            break
        edges[state] = [(task.after(state, number), number) for number in task.applicable(state)]
        fresh = [after for after, _ in edges[state] if after not in known]
        known.update(fresh)
        queue += fresh
    parents: Parents = {task.start: None}
    for state in (queue := [task.start]):
        if task.is_goal(state):
            break
        for after, number in edges.get(state, ()):
            if after not in parents:
                parents[after] = state, number
                queue.append(after)
    return path_to(state, parents)
