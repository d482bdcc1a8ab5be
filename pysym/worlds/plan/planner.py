"""One episode's planning: to the goal, to the edge of the map, or to something untried."""

import random
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pysym.deadline import NEVER, Deadline
from pysym.progress import progress
from pysym.worlds.laws.compiled import Dynamics, Forecast
from pysym.worlds.laws.law import RINGS, Body
from pysym.worlds.perceive.belief import NOTHING, UNSEEN, Belief, StepChange
from pysym.worlds.perceive.frame import BLANK, NEIGHBOURS
from pysym.worlds.plan import asp_planner
from pysym.worlds.plan.aims import AimTest
from pysym.worlds.plan.astar import PlanNode, StateSpace, changed
from pysym.worlds.plan.novelty import roles

Plan = list[tuple[int, StepChange]]

BUDGET = 150_000
"""The most states that one search for the goal looks at."""
_PARTIAL, _LAST_RESORT, _MEDDLING = 30_000, 5000, 600
"""The same under a partial view, where searches are frequent, and for two ways of trying things."""
_GREED = 1000
"""In a pruned search, each thing still to be removed counts as so many steps."""
_PATIENCE = 3
"""In a noisy world, a step is given up only after so many failures."""
_RARE = 3
"""A thing is worth a last resort if the map has no more of it than this."""


class PlanResult(NamedTuple):
    plan: Plan | None
    proved: bool = True
    """With no plan: whether there is none, as against none found within the budget."""


class _Taken(NamedTuple):
    """A step, what the laws expected of it, and the map as it was before."""

    edge: tuple[complex, complex, object, int]
    expected: StepChange
    discoveries: int
    cells: object


class Planner:
    """Holds the plan in hand, and the steps that have not done what the laws said."""

    def __init__(self, model: Dynamics, belief: Belief, noisy: bool = False) -> None:
        self.model, self.belief = model, belief
        self.plan: deque[tuple[int, StepChange]] = deque()
        self.final = False
        """Whether the plan leads to the goal, so that new sights do not call for another."""
        self.refuted: set[object] = set()
        self._handled: set[complex] = set()
        self.idle: set[tuple[int, object]] = set()
        """What has been tried as a last resort."""
        self._patience = _PATIENCE if noisy or model.frame.restless else 1
        self._failures = Counter[object]()
        self._last: _Taken | None = None
        self._asked: object = None
        self._enclosed = -1
        """At how many discoveries no frontier was found, if nothing has surprised since."""
        self._sides = tuple(o for o in NEIGHBOURS if o in model.frame.window)

    def search(self) -> StateSpace:
        """The states that can be reached from the present belief."""
        return StateSpace(self.model, self.belief, self.refuted)

    def follow(self, plan: Plan, final: bool = False) -> None:
        """Take up a plan."""
        self.plan, self.final = deque(plan), final

    def step(self) -> int:
        """The plan's next action. Tell `noticed` what came of it."""
        (action, expected), belief = self.plan.popleft(), self.belief
        edge = belief.place, belief.heading, belief.status, action
        self._last = _Taken(edge, expected, belief.discoveries, belief.cells)
        return action

    def noticed(self, change: StepChange) -> None:
        """Drop the plan on a surprise, and do not count on that step again."""
        if self._last:
            edge, expected, discoveries, cells = self._last
            self._handled.update(changed(*edge[:2], change))
            if self.refuted:
                self.refuted |= self._handled
            if change != expected:
                self._enclosed = -1
                self.plan.clear()
                if change.motion != expected.motion or not change.effects:
                    self._failures[edge] += 1
                if self._failures[edge] >= self._patience:
                    self.refuted.add(edge)
            elif self.model.frame.restless:
                self.plan.clear()
            elif discoveries != self.belief.discoveries:
                if not self.final:
                    self.plan.clear()
            elif not change.effects and cells != self.belief.cells:
                self.plan.clear()

    def not_over(self, action: int) -> None:
        """The episode goes on after that action. If the laws say it was won, they are wrong."""
        search = self.search()
        forecast = search.forecast(search.start)
        if action in forecast.wins and action in forecast.ends:
            self.refuted |= {search.finish(search.start), *self._handled}
            if self._last and self._last.edge[2] != self.belief.status:
                self.refuted.add(self.belief.status)

    def to_goal(
        self,
        aim: Sequence[Body] | None,
        budget: int = BUDGET,
        thorough: bool = True,
        deadline: Deadline = NEVER,
    ) -> PlanResult:
        """A plan that meets the aim, or with none the induced goal.

        It is a shortest plan if the view is full and the budget suffices.
        """
        search, bodies = self.search(), self.model.goals if aim is None else aim
        if not self._is_hopeful(search, bodies):
            return PlanResult(None)
        target, partial = AimTest(bodies, search), bool(self.model.frame.window)

        def reached(node: PlanNode, forecast: Forecast) -> bool:
            if aim is None:
                return node.steps > 0 and node.action in forecast.wins
            return target.holds(node)

        proved = False
        if partial and any(fact.name in RINGS for body in bodies for fact, _ in body):
            # To bring two things together, it is seldom needed to move one that nothing names.
            search.allows = roles
            for node, forecast in search.walk(min(budget, _LAST_RESORT), prune=True):
                if reached(node, forecast):
                    return PlanResult(node.path())
            search.allows = None
        if partial:
            budget = budget * _PARTIAL // BUDGET
        for prune in (partial, not partial) if thorough else (partial,):
            estimate = None if partial and prune else target.estimate(_GREED if prune else 0)
            states = search.walk(budget, estimate, prune)
            if thorough or deadline is not NEVER:
                states = deadline.watch(progress(states, "planning"))
            for node, forecast in states:
                if reached(node, forecast):
                    return PlanResult(node.path())
            if proved := search.exhausted and not prune:
                break
            if thorough and not prune and (actions := self._by_operators(aim, deadline)):
                node = self.replayed(search, actions)
                if reached(node, search.forecast(node)):
                    return PlanResult(node.path())
        return PlanResult(None, proved)

    def by_clingo(self, aim: Sequence[Body] | None, deadline: Deadline) -> PlanResult:
        """As `to_goal`, with `asp/plan.lp` in place of any search."""
        search = self.search()
        if not self._is_hopeful(search, self.model.goals if aim is None else aim):
            return PlanResult(None)
        actions = asp_planner.plan(self.model, self.belief, aim, deadline=deadline)
        return PlanResult(None if actions is None else self.replayed(search, actions).path(), False)

    def _is_hopeful(self, search: StateSpace, bodies: Sequence[Body]) -> bool:
        labels = BLANK.union(*search.contents)
        return bool(bodies) and self.model.hopeful(bodies, labels, self.belief.status)

    def _by_operators(self, aim: Sequence[Body] | None, deadline: Deadline) -> list[int] | None:
        from pysym.worlds.plan import ground_laws

        if not ground_laws.suits(self.model, self.belief):
            return None
        return ground_laws.plan(self.model, self.belief, aim, deadline)

    def replayed(self, search: StateSpace, actions: Sequence[int]) -> PlanNode:
        """The state to which the actions lead."""
        node = search.start
        for action in actions:
            node = search.step(node, action)
        return node

    def _unseen_beside(self, node: PlanNode) -> bool:
        return node.steps > 0 and UNSEEN in node.look(self._sides)

    def to_frontier(self, budget: int = _PARTIAL) -> Plan | None:
        """A plan to the nearest pose from which a cell not yet seen must show."""
        if not self._sides or self._enclosed == self.belief.discoveries:
            return None
        if (plan := self.to_nearest(lambda node: [], True, budget)) is None and not self.refuted:
            self._enclosed = self.belief.discoveries
        return plan

    def to_nearest(
        self, untried: Callable[[PlanNode], Sequence[int]], frontier: bool, budget: int
    ) -> Plan | None:
        """A plan that ends on the nearest action worth trying or, if wanted, at the frontier."""
        for node, forecast in self.search().walk(budget, prune=True):
            if node.steps and node.action in forecast.ends:
                continue
            if actions := untried(node):
                return [*node.path(), (actions[0], forecast.changes.get(actions[0], NOTHING))]
            if frontier and self._unseen_beside(node):
                return node.path()
        return None

    def last_resort(self) -> Plan | None:
        """Try once, on each rare thing, each action that the laws give no effect or no use.

        A law cannot say what a box will turn out to hold, but opening it shows.
        """
        search, offsets = self.search(), self.model.offsets
        rare = {content for content, count in search.contents.items() if 0 < count <= _RARE}

        def untried(node: PlanNode) -> list[int]:
            things = tuple(cell if cell in rare else BLANK for cell in node.look(offsets))
            if node.world.edits or not any(things):
                return []
            for action in self.model.actions:
                after = search.step(node, action)
                harmless = action not in search.forecast(after).ends and after[:2] == node[:2]
                kept = after.world.status == node.world.status
                if harmless and kept and (action, things) not in self.idle:
                    self.idle.add((action, things))
                    return [action]
            return []

        return self.to_nearest(untried, False, _LAST_RESORT)

    def meddle(self, chance: random.Random, tried: Counter[object] | None = None) -> Plan | None:
        """A plan that ends on a change to the world, of a kind chosen at random; but first by how
        seldom a change with its `roles` has been `tried`, if that is counted. More roles are worth
        more tries."""
        kinds: dict[tuple[frozenset[object], object], list[tuple[PlanNode, int, StepChange]]] = {}
        search = self.search()
        kind: tuple[frozenset[object], object]
        for node, forecast in search.walk(_MEDDLING, prune=True):
            if node.world is search.start.world and not (
                node.steps and node.action in forecast.ends
            ):
                for action, change in forecast.changes.items():
                    if change.effects:
                        kind = frozenset() if tried is None else roles(node, change), change.effects
                        kinds.setdefault(kind, []).append((node, action, change))
        if not kinds:
            return None
        counts = Counter[object]() if tried is None else tried
        kind = min(
            kinds, key=lambda kind: (counts[kind[0]] / (1 + len(kind[0])) ** 2, chance.random())
        )
        counts[kind[0]] += 1
        node, action, change = chance.choice(kinds[kind])
        return [*node.path(), (action, change)]

    def stale(self) -> bool:
        """Whether the map, or what has been refuted, differs from when this was last asked."""
        state = self.belief.status, dict(self.belief.cells), bool(self.refuted)
        changed, self._asked = state != self._asked or bool(self.refuted), state
        return changed

    def wander(self, chance: random.Random, steps: int, careful: bool = True) -> Plan:
        """Random actions; if `careful`, none that the laws say would end the episode."""
        search = self.search()
        node = search.start
        for _ in range(steps):
            options = [search.step(node, action) for action in self.model.actions]
            safe = [o for o in options if careful and o.action not in search.forecast(o).ends]
            node = chance.choice(safe or options)
        return node.path()

    def wait(self) -> Plan:
        """An action that changes nothing, or else a harmless one."""
        search = self.search()
        changes = search.forecast(search.start).changes

        def harm(action: int) -> tuple[bool, bool]:
            after = search.step(search.start, action)
            return action in search.forecast(after).ends, action in changes

        action = min(self.model.actions, key=harm)
        return [(action, changes.get(action, NOTHING))]
