"""`CuriousAgent`: plays a game that it knows nothing about, by going where its laws run out.

Every move that it could make, from any frame it has seen or can imagine, is worth the most
valuable goal that the move would reach for the first time. It takes the way to the best move for
its distance, and plans again when it is surprised.
"""

import random
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from pysym.core.learner import Learner
from pysym.core.stored import Count, check, decode
from pysym.core.theory import ScoredRule, Theory
from pysym.envs.arc import LOST, PLAYING, RESET, WON, Observation
from pysym.errors import opening
from pysym.frames import storage
from pysym.frames.curiosity import FINISH, FRAME, GAP, Aim, Interests, goals_of
from pysym.frames.describe import Action, Fact, Memory, State
from pysym.frames.endings import COMPLETES, LOSES, Endings, events, vet_events
from pysym.frames.given import AGENT_HEADS
from pysym.frames.looks import Entity, Grid, digest
from pysym.frames.model import FrameModel, Report, checked_frame
from pysym.frames.skills import Skill, read_skill
from pysym.frames.state_graph import Move, Place, moves_in
from pysym.induce.rules import as_edited, marks

# Each trades time for better plans. They were set on the development games.
ROLLOUTS = 5
"""How many steps may be imagined for each real one. What is not used is saved up."""
FIRST_ROLLOUTS, MAX_ROLLOUTS = 100, 600
"""How many more a new level brings, and how many can be saved up."""
MAX_PLACES = 8000
MAX_SKILLS = 32
RECALLED = 4
"""How many of the latest skills are tried in imagination on a new level."""
HORIZON = 150
"""Once a new frame is in reach, planning stops after this many places."""
_DISCOURAGEMENT = 3
"""How steeply a move's worth falls with the plans to make it that went astray."""
RESTART, RESTART_STEPS = (RESET, -1, -1), 2


class Way(NamedTuple):
    """How a place is reached."""

    distance: int
    steps_left: int
    last: tuple[Place, Move] | None


class CuriousAgent(Learner):
    """Call `act`, take the action, and give the next observation to `observe`."""

    kind = "frames"

    def __init__(self, model: FrameModel | None = None, seed: int = 0) -> None:
        self.model, self.endings = model or FrameModel(), Endings()
        self.skills: dict[Fact, Skill] = {}
        self.goal: Fact = ()
        """What the current plan is for."""
        self._rng = random.Random(seed)
        self._adopted: Sequence[ScoredRule] = ()
        self._interests = Interests()
        self._version = self._rollouts = 0
        self._gauge_kills = False
        self._win: tuple[State, Action, list[Fact]] | None = None
        self.reset()

    def reset(self) -> None:
        """Begin a new level or game: laws and skills are kept, the map is not."""
        self.model.reset()
        self._places: dict[str, Place] = {}
        self._interests.reached.clear()
        self._interests.habits.clear()
        self._plan: deque[tuple[Place | None, Move]] = deque()
        self._start: Place | None = None
        self._perceived: tuple[Place, State] | None = None
        self._age = self._steps = 0

    def act(self, observation: Observation) -> Action:
        """The next action, as `(id, x, y)`."""
        self._seen = observation
        if observation.state != PLAYING:
            self._plan.clear()
            self._move = Move(RESTART, (), ())
            return RESTART
        world, levels = self.model.gauges.read(checked_frame(observation.frame))
        self._state = self.model.state(world)
        scene, memory = self._state
        here = self._here = self._place(world, memory, scene.entities[: scene.sprites])
        here.memory, here.visits = memory, here.visits + 1
        self._rollouts = min(self._rollouts + ROLLOUTS, MAX_ROLLOUTS)
        if self._start is None:
            self._start, self._rollouts = here, self._rollouts + FIRST_ROLLOUTS
            self._recall(here)
        if self._plan and self._plan[0][0] not in (here, None):
            self._plan[-1][1].failed += 1
            self._plan.clear()
        if not self._plan:
            self._left = self._steps_left(levels)
            self._choose(here)
        place, self._move = self._plan.popleft()
        if place is None:  # a skill's step: find it on the map, or put it there
            if known := [move for move in self._moves(here) if move.action == self._move.action]:
                self._move = known[0]
            else:
                here.moves.append(self._move)
        return self._move.action

    def observe(self, observation: Observation) -> Report | None:
        """Learn from the outcome of the last action. Gives the model's report, if it had a say."""
        move, before = self._move, self._seen
        if move.action == RESTART:
            self._age = 0
            self.model.reset()
            if observation.level != before.level:
                self.reset()
            return None
        self._age += 1
        outcome = self.model.imagine(self._state, move.action)
        scene, expected = self._state.scene, outcome.world
        completed = observation.level > before.level or observation.state == WON
        if observation.state == PLAYING and not completed:  # the frame is a better witness
            shown = self.model.gauges.read(checked_frame(observation.frame))[0]
            outcome = outcome._replace(world=shown)
        happening = events(outcome)
        levels = self.model.gauges.read(checked_frame(before.frame))[1]
        spent = self.model.gauges.steps_left(levels) <= 1
        move.fatal = observation.state == LOST and not spent
        ending = LOSES if move.fatal else None
        if self.endings.note(happening, COMPLETES if completed else ending):
            self._version += 1
        if completed:
            self._interests.uses[move.kind] += 1
            self._interests.effects[move.kind] += 1
            self._win = self._state, move.action, happening
            self._keep(("complete", before.level + 1), move.action)
            self.reset()
            return None
        goals = list(goals_of(move, outcome))
        report = self.model.learn(before.frame, move.action, observation.frame)
        if report.revision.added or report.revision.removed:
            self._version += 1
        if spent and (observation.state == LOST or any(m.part != "counter" for m in report.misses)):
            self._gauge_kills = True  # the gauge did this, not the move
        elif observation.state == PLAYING and (now := self.model.now):
            world, sprites = now.scene.frame, now.scene.entities[: now.scene.sprites]
            move.to = self._place(world, now.memory, sprites).name
            move.tried += 1
            changed = not np.array_equal(world, scene.frame)
            self._interests.misses.note(move.kind, scene.frame, expected, world)
            for kind in (move.kind, move.kind[:2], move.site):
                self._interests.uses[kind] += 1
                self._interests.effects[kind] += changed
            self._interests.reached.update(
                ("see", *e) for e in now.scene.entities if e not in scene.index
            )
            if changed and not report.exact and not self._plan and self.goal[:1] == ("meet",):
                self._keep(self.goal, move.action)
        else:
            move.to, move.failed = "", move.failed + 1
        fresh = [
            goal for goal in dict.fromkeys(g for _, g in goals) if not self._interests.reached[goal]
        ]
        self._interests.reached.update(fresh)
        self._steps += 1
        if self._win and self._steps.bit_count() == 1:
            self._reconsider(*self._win)
        self._interests.habits.update({goal[:3] for goal in fresh if len(goal) > 3})
        return report

    @property
    def theory(self) -> Theory:
        """The model's program, with the rules of endings and skills."""
        theory, codec, own = self.model.theory, storage.Codec(), self._rules()
        state = {"endings": self.endings.to_data(codec.encode)}
        state["skills"] = codec.encode([tuple(skill) for skill in self.skills.values()])
        stored = storage.packed({**state, "adopted": len(self._adopted), "marks": marks(own)})
        return replace(theory, rules=(*theory.rules, *own), state={**theory.state, "agent": stored})

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        agent, codec = cls(FrameModel.from_theory(theory)), storage.Codec()
        rules, saved = _agent_rules(theory), list[str]()
        if "agent" in theory.state:
            with opening(field="state.agent"):
                state = storage.unpacked(theory.state["agent"], ["endings", "skills"])
                with opening(field="endings"):
                    agent.endings.restore(state["endings"], codec.decode, vet_events)
                skills = decode(codec.decode(state["skills"]), list[Skill], "skills")
                check(all(skill.is_sound for skill in skills), "skills", "one cannot be played")
                agent.skills = {skill.goal: skill for skill in skills}
                saved = decode(state.get("marks", marks(agent._rules())), list[str], "marks")
                agent._adopted = rules[: decode(state.get("adopted", 0), Count, "adopted")]
        if marks(rules) != saved:
            agent._adopted = as_edited(rules, saved)
            agent.endings, agent.skills = _read(rules)
        else:
            agent.endings.given = _read(agent._adopted)[0].given
        return agent

    def _adopt(self, theory: Theory) -> None:
        endings, skills = _read(rules := _agent_rules(theory))
        self.model._adopt(theory)
        if marks(rules) != marks(self._rules()):
            self._adopted, self.endings, self.skills = rules, endings, skills
        self._version += 1
        self._plan.clear()

    def _rules(self) -> list[ScoredRule]:
        adopted = _read(self._adopted)[1]
        skills = [skill.rule() for goal, skill in self.skills.items() if goal not in adopted]
        return [*self._adopted, *self.endings.rules(), *skills]

    def seed(self, seed: int) -> None:
        """Set the seed that orders its moves."""
        self._rng.seed(seed)

    def _reconsider(self, state: State, action: Action, noted: list[Fact]) -> None:
        """The frame that completed a level is never shown; better laws may tell what it was."""
        if COMPLETES not in self.endings.expected(noted):
            happening = events(self.model.imagine(state, action))
            if happening != noted:
                self._win = state, action, happening
                if self.endings.note(happening, COMPLETES):
                    self._version += 1

    def _steps_left(self, levels: list[int | None] | None = None) -> int:
        """A gauge limits plans once its running out has been seen to matter."""
        return self.model.gauges.steps_left(levels) if self._gauge_kills else MAX_PLACES

    def _place(self, world: Grid, memory: Memory, sprites: list[Entity]) -> Place:
        if (name := digest(world)) not in self._places:
            cells = world.astype(np.uint8).tobytes()
            self._places[name] = Place(name, cells, memory, tuple(sprites))
        return self._places[name]

    def _choose(self, here: Place) -> None:
        """Plan the way to the move that is worth most for its distance, breadth first."""
        ways = {here: Way(0, self._left, None)}
        queue, best, most = deque([here]), (here, Move(RESTART, (), ())), -1.0
        # A restart before any action would restart the whole game.
        start = self._start if self._age else None
        finish_known = self.endings.knows_completion
        while queue or start:
            if start and (not queue or ways[queue[0]].distance >= RESTART_STEPS):
                if start not in ways or ways[start].distance >= RESTART_STEPS:
                    last = here, Move(RESTART, (), ())
                    ways[start] = Way(RESTART_STEPS, self._steps_left(), last)
                    queue.appendleft(start)
                start = None
                continue
            distance, left, _ = ways[place := queue.popleft()]
            discount, hopeful = 1 / (1 + distance / 2), finish_known and self._rollouts > 0
            content = len(ways) > HORIZON and most > FRAME / 3 and not hopeful
            if content or most >= (FINISH if hopeful else GAP) * discount:
                break
            for move in self._expand(place):
                if move.ceiling * discount > most and self._worth(move)[0] * discount > most:
                    best, most = (place, move), move.ceiling * discount
                if (to := self._places.get(move.to)) and left > 1 and to not in ways:
                    ways[to] = Way(distance + 1, left - 1, (place, move))
                    queue.append(to)
        self.goal = self._worth(best[1])[1]
        step: tuple[Place, Move] | None = best
        while step:
            self._plan.appendleft(step)
            step = ways[step[0]].last

    def _expand(self, place: Place) -> list[Move]:
        """A place's moves, imagined afresh under the current laws as far as rollouts allow."""
        if not place.moves and not place.visits and self._rollouts <= 0:
            return []
        allowance = ROLLOUTS // 2 if place is self._here else 0
        for move in self._moves(place):
            if self._rollouts <= 0 and allowance <= 0:
                break
            if not move.tried and move.version != self._version and self._worth_imagining(move):
                self._imagine(self._state_at(place), move)
                allowance -= 1
        return place.moves

    def _moves(self, place: Place) -> list[Move]:
        if not place.moves:
            place.moves = moves_in(self._state_at(place).scene, self._seen.available, self._rng)
        return place.moves

    def _state_at(self, place: Place) -> State:
        if place is self._here:
            return self._state
        if self._perceived is None or self._perceived[0] is not place:
            self._perceived = (
                place,
                place.state(self.model.perception, self._state.scene.frame.shape),
            )
            self._rollouts -= 1
        return self._perceived[1]

    def _worth_imagining(self, move: Move) -> bool:
        acts = (
            move.action[1] < 0
            or self._interests.effects[move.kind]
            or self._interests.effects[move.site]
        )
        return bool(acts) and not self.model.undos.law(move.action[0])

    def _imagine(self, state: State, move: Move) -> None:
        outcome = self.model.imagine(state, move.action)
        self._rollouts = max(self._rollouts - 1, -ROLLOUTS)
        move.version, move.ceiling, move.to = self._version, float("inf"), ""
        move.goals = tuple(goals_of(move, outcome))
        ends = self.endings.expected(events(outcome))
        if COMPLETES in ends:
            move.goals += ((FINISH, ("finish",)),)
        elif LOSES in ends:
            move.goals = ()
        elif (outcome.fates or outcome.births) and len(self._places) < MAX_PLACES:
            scene, memory = state
            sprites = [outcome.fates.get(i, scene.entities[i]) for i in range(scene.sprites)]
            memory = memory.after(scene, move.action, outcome.fates, outcome.births)
            move.to = self._place(outcome.world, memory, [*filter(None, sprites)]).name

    def _worth(self, move: Move) -> Aim:
        """The best goal that a move serves, and its worth now."""
        is_open = not move.tried and not move.fatal
        undoes = is_open and self.model.undos.law(move.action[0]) is not None
        is_new = is_open and bool(move.to) and not self._places[move.to].visits
        worth, goal = self._interests.best(move, undoes, is_new)
        move.ceiling = worth / (1 + move.failed) ** _DISCOURAGEMENT
        return move.ceiling, goal

    def _keep(self, goal: Fact, last: Action) -> None:
        """Make a skill of the fewest actions known to lead from the start to here, and one more."""
        if not self._start or (goal[0] != "complete" and len(self.skills) >= MAX_SKILLS):
            return
        if goal in _read(self._adopted)[1]:
            return
        ways, queue = {self._start.name: tuple[Action, ...]()}, deque([self._start.name])
        while queue and self._here.name not in ways:
            for move in self._places[name := queue.popleft()].moves:
                if move.tried and move.to and move.to not in ways:
                    ways[move.to] = (*ways[name], move.action)
                    queue.append(move.to)
        if self._here.name in ways:
            self.skills[goal] = Skill(goal, self._start.name, (*ways[self._here.name], last))

    def _recall(self, start: Place) -> None:
        """Follow the skill that completed this level; or else map where each skill would lead."""
        for skill in self.skills.values():
            if skill.start == start.name and skill.goal[0] == "complete":
                self.goal = skill.goal
                self._plan.extend((None, Move(action, (), ())) for action in skill.actions)
                return
        for skill in list(self.skills.values())[-RECALLED:]:
            place = start
            for action in skill.actions[:HORIZON]:
                move = next((m for m in self._moves(place) if m.action == action), None)
                if move and move.version != self._version:
                    self._imagine(self._state_at(place), move)
                if not move or not move.to:
                    break
                place = self._places[move.to]


def _agent_rules(theory: Theory) -> list[ScoredRule]:
    return [scored for scored in theory.rules if scored.rule.head.signature in AGENT_HEADS]


def _read(rules: Sequence[ScoredRule]) -> tuple[Endings, dict[Fact, Skill]]:
    """The endings and the skills that some rules give; an InputError if one cannot be run."""
    skills = [read_skill(each.rule) for each in rules if each.rule.head.name == "skill"]
    endings = Endings([each.rule for each in rules if each.rule.head.name != "skill"])
    return endings, {skill.goal: skill for skill in skills}
