"""From experience to a model: in one batch, or while exploring an environment."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from pysym.envs.episodes import Env, Transition, take
from pysym.progress import progress
from pysym.worlds.laws import induction
from pysym.worlds.laws.bias import label_of
from pysym.worlds.laws.compiled import Dynamics
from pysym.worlds.laws.condense import condense
from pysym.worlds.laws.transitions import StepCounts, offsets_of, usual_of
from pysym.worlds.perceive.belief import NOTHING, Belief
from pysym.worlds.perceive.discovery import discover
from pysym.worlds.perceive.frame import Frame
from pysym.worlds.plan.astar import PlanNode
from pysym.worlds.plan.novelty import IDLE, KEEN, Novelty
from pysym.worlds.plan.planner import Plan, Planner

Observation = tuple[str, ...]

MANY = 2000
"""From this many steps on, a quick and narrow look at them is tried first."""
_GLANCE, _SURVEY = 120, 3000
_WARM_UP = 10
"""How many random steps for each action come before the first laws."""
_BUDGET = 3000
_IDLE_TRIES = 6


def gather(steps: Sequence[Transition], quick: bool = True) -> StepCounts:
    """The evidence of the steps, in the frame that they suggest."""
    usual = usual_of(steps)
    if quick and len(steps) >= MANY:
        frame = discover(steps, _GLANCE)
        if (
            frame.anchor
            and not (frame.window or frame.remote or frame.wraps or frame.restless)
            and all(map(itemgetter(2), steps))
            and {*map(type, steps)} == {Transition}
        ):
            narrow, counted = condense(frame, steps)
            evidence = StepCounts(frame, narrow, usual)
            evidence.replay(counted)
            if evidence.consistent():
                return evidence
    evidence = StepCounts(discover(steps, _SURVEY), usual=usual)
    evidence.add(steps)
    return evidence


def induce(evidence: StepCounts, noise: float) -> dict[int | None, list[induction.Law]]:
    """The laws of each action, and under None those of the goal and of endings."""
    found: dict[int | None, list[induction.Law]] = {
        action: induction.action_laws(evidence, action, noise) for action in sorted(evidence.cases)
    }
    arrivals = evidence.arrivals
    if noise >= induction.NOISY:
        # A step that left the status other than the laws say may have been recorded wrongly.
        model = Dynamics(
            evidence.frame, chain.from_iterable(found.values()), sorted(evidence.cases)
        )
        arrivals = Counter()
        for ((context, change), arrival), count in evidence.steps.items():
            expected = model.forecast(context).changes.get(arrival.action, NOTHING)
            if all(label_of(effect).name != "now" for effect in change.effects ^ expected.effects):
                arrivals[arrival] += count
        arrivals &= evidence.arrivals
    return found | {None: induction.verdict_laws(evidence, arrivals, noise)}


class WorldExplorer:
    """Seeks out what the laws cannot yet predict, and mends them whenever they are wrong.

    The frame and the laws are induced anew each time that the experience has doubled. In between,
    only the laws that a surprise implicates are.
    """

    def __init__(self, steps: list[Transition], actions: tuple[int, ...], seed: int) -> None:
        self.steps, self.actions, self._random = steps, actions, random.Random(seed)
        self._next_induction = max(len(steps), _WARM_UP * len(actions))
        self._evidence = StepCounts(Frame())
        self._laws: dict[int | None, list[induction.Law]] = {}
        self._planning: Planner | None = None

    def run(self, env: Env, read: Callable[[Any], Observation], budget: int) -> None:
        """Take exactly `budget` steps, starting a new episode whenever one has nothing left."""
        play: Iterator[None] = iter(())
        for _ in progress(range(budget), "exploring"):
            while next(play, self) is self:
                play = self._episode(env, read)
        if self.steps and not self.steps[-1].terminated:
            self.steps[-1] = self.steps[-1]._replace(truncated=True)

    def _episode(self, env: Env, read: Callable[[Any], Observation]) -> Iterator[None]:
        observation = read(env.reset(seed=self._random.getrandbits(31) | 1 << 30)[0])
        self._first, self._planning = len(self.steps), None
        self._idle = _IDLE_TRIES * self._random.randrange(2)
        self._wander, self._sated = _WARM_UP, False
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
            step = step._replace(next_observation=read(step.next_observation))
            self.steps.append(step)
            self._learn(step)
            yield
            if step.terminated or step.truncated:
                return
            observation = step.next_observation

    def _induce(self) -> None:
        evidence = gather(self.steps, quick=False)
        self._evidence, self._noise = evidence, evidence.noise()
        self._laws = induce(evidence, self._noise)
        self._novelty = Novelty(evidence, self.actions)
        self._induced_at, self._next_induction = len(self.steps), 2 * len(self.steps)
        self._surprises: Counter[int | None] = Counter()
        self._planning = None
        self._compile()

    def _compile(self) -> None:
        every = [law for group in self._laws.values() for law in group]
        self._model, self._sated = Dynamics(self._evidence.frame, every, self.actions), False
        if self._planning:
            self._planning.model = self._model
            self._planning.plan.clear()

    def _board(self, observation: Observation) -> None:
        """Take the episode up, from its first step if the frame has changed since."""
        frame, past = self._evidence.frame, self.steps[self._first :]
        belief = Belief(frame, frame.view(past[0].observation if past else observation))
        for step in past:
            belief.advance(step.action, frame.view(step.next_observation))
        self._planning = Planner(self._model, belief, self._noise >= induction.NOISY)

    def _choose(self) -> int | None:
        planner = self._planning
        if planner is None:
            return self._random.choice(self.actions)
        if self._noise >= induction.NOISY and self._random.random() < 0.2:
            # One try tells little of a world that answers differently each time.
            planner.follow(planner.wander(self._random, 1, careful=False))
        if not planner.plan:
            planner.follow(self._plan(planner) or [])
        return planner.step() if planner.plan else None

    def _plan(self, planner: Planner) -> Plan | None:
        def untried(rank: int) -> Callable[[PlanNode], list[int]]:
            return lambda node: sorted(
                self._novelty.untried(node, rank), key=lambda _: self._random.random()
            )

        if not self._sated:
            if plan := planner.to_nearest(untried(KEEN), True, _BUDGET):
                return plan
            self._sated = True
        if self._idle > 0:
            self._idle -= 1
            if plan := planner.to_nearest(untried(IDLE), False, _BUDGET // 3):
                return plan
        if self._wander == _WARM_UP and (plan := planner.to_goal(None, 5 * _BUDGET, False).plan):
            return plan
        self._wander -= 1
        if self._wander > 2 and (plan := planner.meddle(self._random)):
            return plan
        return planner.wander(self._random, 1, careful=False) if self._wander >= 0 else None

    def _learn(self, step: Transition) -> None:
        evidence, planner = self._evidence, self._planning
        if planner is None:
            return
        view, model, belief = (
            evidence.frame.view(step.next_observation),
            planner.model,
            planner.belief,
        )
        if view.anchor is None or belief.view.anchor is None:
            self._planning = None
            return
        known = belief.discoveries
        (context, change), arrival = evidence.record(belief, step, view)
        self._novelty.note(context, step.action)
        planner.noticed(change)
        self._sated &= known == belief.discoveries
        if self._misframed(belief, step.action, change.motion.move):
            self._next_induction = min(self._next_induction, self._induced_at * 5 // 4)
        touched = self._novelty.touched[step.action]
        if not offsets_of(change) <= {*touched} and evidence.touched(step.action) != touched:
            self._novelty = Novelty(evidence, self.actions)
        if model.forecast(context).changes.get(step.action, NOTHING) != change:
            self._revise(step.action)
        if model.verdicts(arrival.context, step.action) != set(evidence.verdicts(arrival)):
            self._revise(None)

    def _misframed(self, belief: Belief, action: int, move: complex) -> bool:
        """Whether something has been seen that the frame has no place for."""
        frame = self._evidence.frame
        return belief.box != frame.box(belief.status) or (bool(move) and move not in frame.offsets)

    def _revise(self, action: int | None) -> None:
        """Mend an action's laws, but ever more rarely if they keep being wrong."""
        self._surprises[action] += 1
        count = self._surprises[action]
        if count < (4 if self._noise >= induction.NOISY else 24) or count & (count - 1) == 0:
            evidence = self._evidence
            if action is None:
                self._laws[None] = induction.verdict_laws(evidence, evidence.arrivals, self._noise)
            else:
                self._laws[action] = induction.action_laws(evidence, action, self._noise)
            self._compile()
            if self._planning and self._noise < induction.NOISY and count < 12:
                self._planning.refuted.clear()
