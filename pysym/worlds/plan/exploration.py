"""Explore an environment, with laws that are kept up to date on the way."""

import random
from collections import Counter
from collections.abc import Callable, Iterator

from pysym.envs.episodes import Env, Transition, take
from pysym.progress import progress
from pysym.worlds.choice import needs_chance
from pysym.worlds.laws.cases import NOISY
from pysym.worlds.laws.compiled import Dynamics
from pysym.worlds.laws.induction import LawInducer, gather
from pysym.worlds.laws.law import GOAL, Law
from pysym.worlds.laws.transitions import Arrival, StepCounts, offsets_of
from pysym.worlds.perceive.belief import NOTHING, Belief
from pysym.worlds.perceive.frame import Frame
from pysym.worlds.perceive.observations import FactReader
from pysym.worlds.plan.astar import PlanNode
from pysym.worlds.plan.novelty import IDLE, KEEN, Novelty
from pysym.worlds.plan.planner import Plan, Planner

Observation = tuple[str, ...]

# These share out the steps and the time. They were checked on the grid worlds of `pysym bench`.
_WARM_UP = 10
"""How many random steps for each action come before the first laws."""
_NOVEL_STATES, _IDLE_STATES, _GOAL_STATES = 3000, 1000, 15_000
"""How many states are searched for something new, for something half new, and for the goal."""
_IDLE_TRIES = 6
"""How many half new things are tried in every other episode, before making for the goal."""
_AIMLESS, _RANDOM = 10, 3
"""An episode with no way to the goal is left after so many plans, the last few of them random."""
_PRACTICE = 24
"""The same number in an episode that goes to finding wins."""
_RETRY = 0.2
"""The share of random steps in a noisy world, of which one try tells little."""
_CURIOSITY = 500
"""Where something is always new, novelty gets this many steps, and then half of the episodes."""
_ODD_ENDINGS = 4
"""So many wrong endings bring new laws between two inductions. More only cost time."""
_TRUSTED = 150
"""From so many steps on, the frame is trusted to show that a view is partial."""
_PLAIN = 250
"""Between inductions, the goal is revised on so many uneventful arrivals, and all the others."""
_PROMPT = 24
"""So many surprises by one action each bring new laws; then, or under noise, only each doubling."""


class WorldExplorer:
    """Seeks out what the laws cannot yet predict, and mends them whenever they are wrong.

    The frame and the laws are induced anew each time that the experience has doubled. In between,
    only the laws that a surprise implicates are.
    """

    def __init__(self, steps: list[Transition], actions: tuple[int, ...], seed: int) -> None:
        self.steps, self.actions, self._random = steps, actions, random.Random(seed)
        self._next_induction = max(len(steps), _WARM_UP * len(actions))
        self.evidence = StepCounts(Frame())
        self._laws: dict[int | None, list[Law]] = {}
        self._planning: Planner | None = None
        self._meddled: Counter[object] = Counter()
        self.has_stopped = False
        self._refuting: set[Arrival] = set()
        self._credit = _CURIOSITY
        """How many more steps may go to novelty than have gone to anything else."""

    def run(self, env: Env, read: FactReader, budget: int, may_stop: bool = False) -> None:
        """Take `budget` steps, starting a new episode whenever one has nothing left. If it
        `may_stop`, it does so once the world has shown that it needs laws of chance."""
        play: Iterator[None] = iter(())
        checked = self.evidence
        for _ in progress(range(budget), "exploring"):
            while next(play, self) is self:
                play = self._episode(env, read)
            if may_stop and checked is not self.evidence and len(self.steps) >= _TRUSTED:
                self.has_stopped = needs_chance(self.steps, checked := self.evidence, False)
                if self.has_stopped:
                    break
        if self.steps and not self.steps[-1].terminated:
            self.steps[-1] = self.steps[-1]._replace(truncated=True)

    def _episode(self, env: Env, read: FactReader) -> Iterator[None]:
        observation = read(env.reset(seed=self._random.getrandbits(31) | 1 << 30)[0])
        self._first, self._planning = len(self.steps), None
        self._idle = _IDLE_TRIES * self._random.randrange(2)
        self._wander, self._sated = _AIMLESS, False
        self._curious = self._credit > 0
        if not self._curious:
            self._wander = _PRACTICE
        self._tours, self._visited = not self._idle, set[complex]()
        while True:
            if len(self.steps) >= self._next_induction:
                self._induce()
            if self._laws and self._planning is None:
                self._board(observation)
            action = self._choose()
            if action is None:
                self.steps[-1] = self.steps[-1]._replace(truncated=True)
                return
            step = take(env, observation, action)
            step = step._replace(next_observation=read(step.next_observation, observation, action))
            self.steps.append(step)
            self._credit += -1 if self._curious and not self._sated else 1
            self._learn(step)
            yield
            if step.terminated or step.truncated:
                return
            observation = step.next_observation

    def _induce(self) -> None:
        evidence = gather(self.steps, self.evidence)
        self.evidence, self._inducer = evidence, LawInducer(evidence, eager=True)
        self._laws, self._noisy = self._inducer.all_laws(), self._inducer.noise >= NOISY
        self._novelty = Novelty(evidence, self.actions)
        self._next_induction = 2 * len(self.steps)
        self._odd_endings = 0
        self._surprises: Counter[int | None] = Counter()
        self._planning = None
        self._compile()

    def _compile(self) -> None:
        every = [law for group in self._laws.values() for law in group]
        self._model, self._sated = Dynamics(self.evidence.frame, every, self.actions), False
        if self._planning:
            self._planning.model = self._model
            self._planning.plan.clear()

    def _board(self, observation: Observation) -> None:
        """Take the episode up, from its first step if the frame has changed since."""
        frame, past = self.evidence.frame, self.steps[self._first :]
        belief = Belief(frame, frame.view(past[0].observation if past else observation))
        for step in past:
            belief.advance(step.action, frame.view(step.next_observation))
        self._planning = Planner(self._model, belief, self._noisy)

    def _choose(self) -> int | None:
        planner = self._planning
        if planner is None:
            return self._random.choice(self.actions)
        if self._noisy and self._random.random() < _RETRY:
            planner.follow(planner.wander(self._random, 1, careful=False))
        if not planner.plan:
            planner.follow(self._plan(planner) or [])
        return planner.step() if planner.plan else None

    def _plan(self, planner: Planner) -> Plan | None:
        def untried(rank: int) -> Callable[[PlanNode], list[int]]:
            return lambda node: sorted(
                self._novelty.untried(node, rank), key=lambda _: self._random.random()
            )

        if not self._curious:
            plan = planner.to_goal(None, _NOVEL_STATES, False).plan
            if plan := plan or planner.to_frontier(_IDLE_STATES):
                return plan
        elif not self._sated:
            if plan := planner.to_nearest(untried(KEEN), True, _NOVEL_STATES):
                return plan
            self._sated = True
        if self._curious and self._idle > 0:
            self._idle -= 1
            if plan := planner.to_nearest(untried(IDLE), False, _IDLE_STATES):
                return plan
        first = self._curious and self._wander == _AIMLESS
        if first and (plan := planner.to_goal(None, _GOAL_STATES, False).plan):
            return plan
        if (
            self._tours
            and not self._model.goals
            and (self._curious or not any(self._meddled))
            and (plan := self._to_unvisited(planner))
        ):
            return plan
        self._wander -= 1
        if self._wander >= _RANDOM and (plan := planner.meddle(self._random, self._meddled)):
            return plan
        return planner.wander(self._random, 1, careful=False) if self._wander >= 0 else None

    def _to_unvisited(self, planner: Planner) -> Plan | None:
        """A win may lie in a place that looks like any other."""
        search = planner.search()

        def arriving(node: PlanNode) -> list[int]:
            changes = search.forecast(node).changes.items()
            places = {a: node.place + node.heading * change.motion.move for a, change in changes}
            return [
                a
                for a, place in places.items()
                if place not in self._visited and place in planner.belief.cells
            ]

        self._visited.add(planner.belief.place)
        if plan := planner.to_nearest(arriving, False, _IDLE_STATES):
            self._visited.add(planner.replayed(search, [action for action, _ in plan]).place)
        return plan

    def _learn(self, step: Transition) -> None:
        evidence, planner = self.evidence, self._planning
        if planner is None:
            return
        view = evidence.frame.view(step.next_observation)
        model = planner.model
        belief = planner.belief
        if view.anchor is None or belief.view.anchor is None:
            self._planning = None
            return
        known = belief.discoveries
        (context, change), arrival = evidence.record(belief, step, view)
        self._novelty.note(context, step.action)
        planner.noticed(change)
        self._visited.add(belief.place)
        self._sated &= known == belief.discoveries
        touched = self._novelty.touched[step.action]
        if not offsets_of(change) <= {*touched} and evidence.touched(step.action) != touched:
            self._novelty = Novelty(evidence, self.actions)
        if model.forecast(context).changes.get(step.action, NOTHING) != change:
            self._revise(step.action)
        if wrong := model.verdicts(arrival.context, step.action) ^ set(evidence.verdicts(arrival)):
            self._refuting.add(arrival)
            self._odd_endings += GOAL not in wrong
            if GOAL in wrong or self._odd_endings <= _ODD_ENDINGS:
                self._revise(None)
        if not step.terminated and not self._curious:
            planner.not_over(step.action)

    def _revise(self, action: int | None) -> None:
        """Induce an action's laws again, but ever more rarely if they keep being wrong."""
        self._surprises[action] += 1
        count, inducer = self._surprises[action], self._inducer
        if (count < _PROMPT and not self._noisy) or count.bit_count() == 1:
            if action is None:
                self._laws[None] = inducer.verdict_laws(self._telling())
            else:
                self._laws[action] = inducer.action_laws(action)
            self._compile()
            if self._planning and not self._noisy and count < _PROMPT // 2:
                self._planning.refuted.clear()

    def _telling(self) -> Counter[Arrival]:
        arrivals, found = self.evidence.arrivals, Counter[Arrival]()
        stride = len(arrivals) // _PLAIN + 1
        for number, (arrival, count) in enumerate(arrivals.items()):
            is_eventful = arrival.reward > 0 or arrival.terminated or arrival in self._refuting
            if is_eventful or not number % stride:
                found[arrival] = count
        return found
