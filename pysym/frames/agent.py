"""`CuriousAgent`: plays a game that it knows nothing about, and learns its laws and its goal.

Whenever it has no plan, it takes the better of two: the way through the state graph to the untried
move that is worth most, and the way that its laws let it imagine to a goal. It plans again when it
is surprised.
"""

import random
from collections import deque
from dataclasses import replace
from typing import Self

import numpy as np

from pysym.core.learner import Learner
from pysym.core.theory import Theory
from pysym.envs.arc import LOST, PLAYING, WON, Observation
from pysym.frames.apply import FrameOutcome
from pysym.frames.describe import Action, Fact
from pysym.frames.looks import Grid, digest, painted
from pysym.frames.model import FrameModel, Report, checked_frame
from pysym.frames.play.aims import Aims
from pysym.frames.play.endings import COMPLETES, LOSES, Endings, events, meetings, milestone
from pysym.frames.play.goals import holding
from pysym.frames.play.graph import RESTART, UNLIMITED, Place, StateGraph, route
from pysym.frames.play.knowledge import GameKnowledge, agent_rules
from pysym.frames.play.moves import Odds, Offers
from pysym.frames.play.planner import FramePlanner, Plan, PlanStep, meetings_in
from pysym.frames.play.skills import Skill, lifted, sequels
from pysym.frames.play.trust import is_foreseen
from pysym.induce.rules import marks

# Each trades time for better plans. They were set on the development games.
CREDIT, LEVEL_CREDIT = 1, 1700
"""How many steps may be imagined for each real one, and at the start of a level."""
EARNED = 12
"""And how many more, once a goal is known, for each new change that the laws foresaw exactly."""
PAUSE, MAX_WAIT = 12, 30
"""After a search in vain, the next waits a step for so many imagined, up to a limit."""
FORESIGHT = 4
"""How many moves are imagined before one is tried."""
STALLS = 3
"""In a fickle game, a step of a plan that does nothing is made again so many times."""
MAX_PLACES = 8000
"""Past so many frames of one level, the map is begun again. Each takes about 50 KB."""
COUNTEREXAMPLES = 300
"""How many frames of a level a goal is tested against."""
_REFILL = 2
"""A move gives steps back if it adds more than so many, which a bar's rounding may hide."""
_DETOUR = 0.7
"""What is left of a move's worth each time that the agent sets out for it."""


class CuriousAgent(Learner):
    """Call `act`, take the action, and give the next observation to `observe`."""

    kind = "frames"
    _graph: StateGraph | None
    _start: Place | None
    _target: Place | None
    """Where the plan is to try a move, if it follows the graph."""
    _wait: int
    """The steps until the next search."""

    def __init__(self, model: FrameModel | None = None, seed: int = 0) -> None:
        self.model, self.knowledge = model or FrameModel(), GameKnowledge()
        self.goal: Fact = ()
        """What the current plan is for."""
        self._rng = random.Random(seed)
        self._odds, self._bar_kills = Odds(), False
        self.reset()

    @property
    def endings(self) -> Endings:
        """The laws of which events complete a level, and which lose it."""
        return self.knowledge.endings

    @property
    def skills(self) -> dict[Fact, Skill]:
        """By goal, the actions that reached it."""
        return self.knowledge.skills

    def reset(self) -> None:
        """Begin a new level or game: laws, goals and skills are kept, the map is not."""
        self.model.reset()
        self.model.perception.forget_ground()
        self._age = 0
        self._forget_map()

    def act(self, observation: Observation) -> Action:
        """The next action, as `(id, x, y)`."""
        self._seen = observation._replace(frame=self._cleaned(observation.frame))
        if observation.state != PLAYING or not observation.available:
            self._plan.clear()
            self._step = PlanStep(None, RESTART)
            return RESTART
        world = self.model.world(self._seen.frame)
        graph = self._graph = self._graph or self._new_map(world)
        here = graph.place(self.model.state(world))
        if not self._age:
            self._start = here
        self._planner.credit += CREDIT
        self._wait -= 1
        self._check_plan(here)
        self._here = here
        if not self._plan:
            _, steps, self.goal = self._choose(graph, here)
            self._plan.extend(steps)
        self._step = self._plan.popleft()
        return self._step.action

    def observe(self, observation: Observation) -> Report | None:
        """Learn from the outcome of the last action. Gives the model's report, if it had a say."""
        action, before, graph = self._step.action, self._seen, self._graph
        if action == RESTART:
            self._age = 0
            self.model.reset()
            if observation.level != before.level or before.state == WON:
                self.reset()
        if action == RESTART or graph is None:
            return None
        self._age += 1
        if action[1] >= 0:
            self._cursor = action[1:]
        outcome = self.model.imagine(self._here.state, action)
        if observation.level > before.level or observation.state == WON:
            self._complete(graph, outcome, observation.winning_frame)
            self.reset()
            return None
        report = self._learn(graph, outcome, observation)
        if len(graph.places) > MAX_PLACES:
            self._forget_map()
        elif graph.is_exhausted:
            graph.refine()
            self._plan.clear()
        return report

    @property
    def theory(self) -> Theory:
        """The model's program, with the rules of goals, endings and skills."""
        theory = self.model.theory
        state = {**theory.state, "agent": self.knowledge.state()}
        return replace(theory, rules=(*theory.rules, *self.knowledge.rules()), state=state)

    def seed(self, seed: int) -> None:
        """Set the seed that orders its moves."""
        self._rng.seed(seed)

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        agent = cls(FrameModel.from_theory(theory))
        agent.knowledge = GameKnowledge.of(theory)
        agent._forget_map()
        return agent

    def _adopt(self, theory: Theory) -> None:
        knowledge = GameKnowledge(agent_rules(theory), self.knowledge.trust)
        self.model._adopt(theory)
        if marks(knowledge.given) != marks(self.knowledge.rules()):
            self.knowledge = knowledge
        self._forget_map()

    def _forget_map(self) -> None:
        self._graph = self._start = self._target = None
        self._plan: deque[PlanStep] = deque()
        self._cursor = -1, -1
        self._wait = self._stalls = 0
        self._planner = FramePlanner(self.model, self.knowledge)
        self._planner.credit = LEVEL_CREDIT

    def _new_map(self, world: Grid) -> StateGraph:
        """The map of a level that begins so. If a skill completes it, that is the plan."""
        known, seen = self.knowledge, self._seen
        self._name = digest(seen.frame)
        if skill := known.skill_from(self._name) or known.skill_from(digest(world)):
            self.goal = skill.goal
            self._plan.extend(PlanStep(None, action) for action in skill.actions)
        aims, offers = Aims(world, known.goals), Offers(world, seen.available, seen.level)
        return StateGraph(aims, offers, self._odds, sequels(known.plans), self._rng.getrandbits(32))

    def _cleaned(self, frame: Grid) -> Grid:
        frame = checked_frame(frame)
        if self._graph is None:
            return frame
        return self._graph.offers.tiling.without_cursor(frame, *self._cursor)

    def _check_plan(self, here: Place) -> None:
        """Drop the plan if the last step did not go as it should."""
        if not self._age:
            return
        if self._plan and (expected := self._plan[0].frame) is not None:
            assumed, before = self._step.frame, self._here.frame
            if assumed is None or np.array_equal(expected, here.frame):
                self._stalls = 0
            elif here is self._here and self._stalls < STALLS and self._odds.is_fickle:
                self._stalls += 1
                self._plan.appendleft(self._step)
            elif is_foreseen(before, np.where(expected != assumed, expected, before), here.frame):
                self._stalls = 0
            else:
                self._stalls = 0
                self._plan.clear()
                if self._target:
                    self._target.astray += 1

    def _choose(self, graph: StateGraph, here: Place) -> Plan:
        planner, left, budget = self._planner, UNLIMITED, UNLIMITED
        if self._bar_kills:
            left, budget = self.model.steps_left(self._seen.frame), self.model.steps_left()
        origins = [(here, left)]
        # A restart before any action would restart the whole game; then this is the start.
        if self._start and self._start is not here and (graph.linger <= 0 or left <= 1):
            origins.append((self._start, budget))
        ways = graph.ways(origins)
        for _ in range(FORESIGHT):
            score, place, move = graph.choose(ways)
            if not planner.foresee(graph, place, move):
                break
        if self._wait <= 0 and (credit := planner.credit) > 0:
            plan = planner.search(graph, origins)
            if plan.score < np.inf:
                self._wait = 1 + min(int(credit - planner.credit) // PAUSE, MAX_WAIT)
            if plan.score > score:
                self._target = None
                return plan
        self._target = place
        place.hope[move] *= _DETOUR
        steps = [*route(ways, place), (place, place.moves.action(move))]
        return Plan(
            score, [PlanStep(source.frame, action) for source, action in steps], ("explore",)
        )

    def _learn(self, graph: StateGraph, outcome: FrameOutcome, seen: Observation) -> Report:
        """Learn from a step that completed nothing."""
        here, action, before = self._here, self._step.action, self._seen.frame
        frame, happening = self._cleaned(seen.frame), events(outcome)
        trust = self.knowledge.trust
        graph.met.update(meetings_in(outcome, happening))
        graph.false_finishes += COMPLETES in self.endings.expected(happening)
        left, move = self.model.steps_left(before), here.moves.find(action)
        revise = is_new = move not in here.tried
        if is_new and move is not None:
            was_missed = not np.array_equal(outcome.world, self.model.world(frame))
            revise = trust.is_worth_studying(here.moves.names[:, move], was_missed)
        report = self.model.learn(before, action, frame, revise=revise)
        if left <= 1 and (seen.state == LOST or not report.exact):
            self._bar_kills = True  # the bar did this, not the move
            self._plan.clear()
            if move is not None:
                here.hope[move] *= _DETOUR**2
        elif seen.state == LOST:
            self.endings.note(happening, LOSES)
            graph.note_loss(here, action)
        else:
            world = self.model.world(frame)
            if is_new:
                self.endings.note(events(outcome._replace(world=world)), None)
            if is_new and move is not None:
                trust.note(here.moves.names[:, move], here.frame, outcome.world, world)
                if graph.aims.goals and report.exact and not np.array_equal(world, here.frame):
                    self._planner.credit += EARNED
            graph.note(here, action, self.model.state(world), milestone(outcome))
            if (refilled := self.model.steps_left(frame)) > left + _REFILL:
                here.refills[action] = refilled
        return report

    def _complete(self, graph: StateGraph, outcome: FrameOutcome, shown: Grid | None) -> None:
        """Learn from a completed level. If its last frame is not `shown`, the laws imagine it."""
        here, aims, known, model = self._here, graph.aims, self.knowledge, self.model
        self.endings.note(events(outcome), COMPLETES)
        known.trust.new_level()
        won = outcome.world if shown is None else model.world(self._cleaned(shown))
        if won.shape == here.frame.shape:
            for mover, _ in meetings(outcome):  # what it has reached may hide it
                if (won == mover.look.colour).sum() < (here.frame == mover.look.colour).sum():
                    won = painted(won, mover)
            places = list(graph.places.values())
            others = [place.features for place in places[:: 1 + len(places) // COUNTEREXAMPLES]]
            surprises = aims.surprises(here.features, others)
            known.goals.induce(holding(aims.layout, won), list(map(aims.met, others)), surprises)
        if self._start and here in (ways := graph.ways([(self._start, UNLIMITED)])):
            steps = [*route(ways, here), (here, self._step.action)]
            goal = "complete", self._seen.level + 1
            known.keep(Skill(goal, self._name, tuple(action for _, action in steps)))
            outcomes = (model.imagine(model.state(place.frame), action) for place, action in steps)
            known.keep(lifted(map(milestone, outcomes)))
