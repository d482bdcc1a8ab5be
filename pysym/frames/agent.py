"""`CuriousAgent`: plays a game that it knows nothing about, by going where its laws run out.

Every move that it could make, from any frame it has seen or can imagine, is worth the most
valuable goal that the move would reach for the first time. It takes the way to the best move for
its distance, and plans again when it is surprised.
"""

import random
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np

from pysym.core.learner import Learner
from pysym.core.stored import check, decode
from pysym.core.theory import Theory
from pysym.envs.arc import LOST, PLAYING, RESET, WON, Observation
from pysym.errors import opening
from pysym.frames import storage
from pysym.frames.atlas import Move, Place, moves_in
from pysym.frames.describe import Action, Fact, Memory, State
from pysym.frames.goals import (
    COMPLETES,
    LOSES,
    Doubts,
    Endings,
    Skill,
    events,
    meetings,
    vet_events,
)
from pysym.frames.looks import Entity, Grid
from pysym.frames.model import FrameModel, Outcome, Report, checked_frame, digest

# What a goal is worth, the first time.
FINISH, GAP, MEETING, REUNION, SIGHT, FRAME, CHECK = 200.0, 8.0, 5.0, 3.0, 2.0, 1.0, 0.15

STUDY, PATIENCE = 32.0, 4
"""The worth of a move that the laws always get wrong; it halves after so many of its kind."""

THOUGHT = 5
"""How many steps may be imagined for each real one. What is not used is saved up."""
MAX_THOUGHT = 600
MAX_PLACES = 8000
MAX_SKILLS = 32
HORIZON = 150
"""Once a new frame is in reach, planning stops after this many places."""
RESTART, RESTART_STEPS = (RESET, -1, -1), 2
_first = itemgetter(0)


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
        self._uses: Counter[Fact] = Counter()
        self._effects: Counter[Fact] = Counter()
        self._doubts = Doubts()
        self._version = self._thought = 0
        self._mortal = False
        self._win: tuple[State, Action, list[Fact]] | None = None
        self.reset()

    def reset(self) -> None:
        """Begin a new level or game: laws and skills are kept, the map is not."""
        self.model.reset()
        self._places: dict[str, Place] = {}
        self._reached: Counter[Fact] = Counter()
        self._habits: Counter[Fact] = Counter()
        """By a goal's first terms, how many like it have been reached: each is worth less."""
        self._plan: deque[tuple[Place | None, Move]] = deque()
        self._start: Place | None = None
        self._pictured: tuple[Place, State] | None = None
        self._age = self._steps = 0

    def act(self, observation: Observation) -> Action:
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
        self._thought = min(self._thought + THOUGHT, MAX_THOUGHT)
        if self._start is None:
            self._start, self._thought = here, self._thought + 20 * THOUGHT
            self._recall(here)
        if self._plan and self._plan[0][0] not in (here, None):
            self._plan[-1][1].failed += 1
            self._plan.clear()
        if not self._plan:
            self._left = self._steps_left(levels)
            self._choose(here)
        place, self._move = self._plan.popleft()
        if place is None:  # a skill's step: find it on the map, or put it there
            known = [move for move in self._moves(here) if move.action == self._move.action]
            here.moves += [] if known else [self._move]
            self._move = known[0] if known else self._move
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
        if self.endings.note(happening, COMPLETES if completed else LOSES if move.fatal else None):
            self._version += 1
        if completed:
            self._uses[move.kind] += 1
            self._effects[move.kind] += 1
            self._win = self._state, move.action, happening
            self._keep(("complete", before.level + 1), move.action)
            self.reset()
            return None
        goals = list(self._goals(move, outcome))
        report = self.model.learn(before.frame, move.action, observation.frame)
        self._version += bool(report.revision.added or report.revision.removed)
        if spent and (observation.state == LOST or any(m.part != "counter" for m in report.misses)):
            self._mortal = True  # the gauge did this, not the move
        elif observation.state == PLAYING and (now := self.model.now):
            world, sprites = now.scene.frame, now.scene.entities[: now.scene.sprites]
            move.to = self._place(world, now.memory, sprites).name
            move.tried += 1
            changed = not np.array_equal(world, scene.frame)
            self._doubts.note(move.kind, scene.frame, expected, world)
            for kind in (move.kind, move.kind[:2], move.site):
                self._uses[kind] += 1
                self._effects[kind] += changed
            self._reached.update(("see", *e) for e in now.scene.entities if e not in scene.index)
            if changed and not report.exact and not self._plan and self.goal[:1] == ("meet",):
                self._keep(self.goal, move.action)
        else:
            move.to, move.failed = "", move.failed + 1
        fresh = [goal for goal in dict.fromkeys(g for _, g in goals) if not self._reached[goal]]
        self._reached.update(fresh)
        self._steps += 1
        if self._win and self._steps.bit_count() == 1:
            self._reconsider(*self._win)
        self._habits.update({goal[:3] for goal in fresh if len(goal) > 3})
        return report

    @property
    def theory(self) -> Theory:
        theory, codec = self.model.theory, storage.Codec()
        state = {"endings": self.endings.to_data(codec.encode)}
        state["skills"] = codec.encode([tuple(skill) for skill in self.skills.values()])
        rules = (*theory.rules, *self.endings.rules(), *(s.rule() for s in self.skills.values()))
        return replace(theory, rules=rules, state={**theory.state, "agent": storage.packed(state)})

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        agent, codec = cls(FrameModel.from_theory(theory)), storage.Codec()
        if "agent" in theory.state:
            with opening(field="state.agent"):
                state = storage.unpacked(theory.state["agent"], ["endings", "skills"])
                with opening(field="endings"):
                    agent.endings.restore(state["endings"], codec.decode, vet_events)
                skills = decode(codec.decode(state["skills"]), list[Skill], "skills")
                check(all(skill.is_sound for skill in skills), "skills", "one cannot be played")
            agent.skills = {skill.goal: skill for skill in skills}
        return agent

    def seed(self, seed: int) -> None:
        self._rng.seed(seed)

    def _reconsider(self, state: State, action: Action, noted: list[Fact]) -> None:
        """The frame that completed a level is never shown; better laws may tell what it was."""
        if not self.endings.predict(noted).get(COMPLETES):
            happening = events(self.model.imagine(state, action))
            if happening != noted:
                self._win = state, action, happening
                self._version += self.endings.note(happening, COMPLETES)

    def _steps_left(self, levels: list[int | None] | None = None) -> int:
        """A gauge limits plans once its running out has been seen to matter."""
        return self.model.gauges.steps_left(levels) if self._mortal else MAX_PLACES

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
        finish_known = any(law.aspect == COMPLETES for law in self.endings.laws)
        while queue or start:
            if start and (not queue or ways[queue[0]].distance >= RESTART_STEPS):
                if start not in ways or ways[start].distance >= RESTART_STEPS:
                    last = here, Move(RESTART, (), ())
                    ways[start] = Way(RESTART_STEPS, self._steps_left(), last)
                    queue.appendleft(start)
                start = None
                continue
            distance, left, _ = ways[place := queue.popleft()]
            discount, hopeful = 1 / (1 + distance / 2), finish_known and self._thought > 0
            content = len(ways) > HORIZON and most > FRAME / 3 and not hopeful
            if content or most >= (FINISH if hopeful else GAP) * discount:
                break
            for move in self._survey(place):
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

    def _survey(self, place: Place) -> list[Move]:
        """A place's moves, imagined afresh under the current laws as far as thought allows."""
        if not place.moves and not place.visits and self._thought <= 0:
            return []
        allowance = THOUGHT // 2 if place is self._here else 0
        for move in self._moves(place):
            if self._thought <= 0 and allowance <= 0:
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
        if self._pictured is None or self._pictured[0] is not place:
            self._pictured = (
                place,
                place.state(self.model.perception, self._state.scene.frame.shape),
            )
            self._thought -= 1
        return self._pictured[1]

    def _worth_imagining(self, move: Move) -> bool:
        acts = move.action[1] < 0 or self._effects[move.kind] or self._effects[move.site]
        return bool(acts) and not self.model.undos.law(move.action[0])

    def _imagine(self, state: State, move: Move) -> None:
        outcome = self.model.imagine(state, move.action)
        self._thought = max(self._thought - 1, -THOUGHT)
        move.version, move.ceiling, move.to = self._version, float("inf"), ""
        move.goals = tuple(self._goals(move, outcome))
        ends = self.endings.predict(events(outcome))
        if COMPLETES in ends:
            move.goals += ((FINISH, ("finish",)),)
        elif LOSES in ends and ends[LOSES].support > 1:  # one loss may have had any cause
            move.goals = ()
        elif (outcome.fates or outcome.births) and len(self._places) < MAX_PLACES:
            scene, memory = state
            sprites = [outcome.fates.get(i, scene.entities[i]) for i in range(scene.sprites)]
            memory = memory.after(scene, move.action, outcome.fates, outcome.births)
            move.to = self._place(outcome.world, memory, [*filter(None, sprites)]).name

    def _goals(self, move: Move, outcome: Outcome) -> Iterator[tuple[float, Fact]]:
        """What a move would do that may never have been done."""
        scene = outcome.situation.scene
        if "ground" not in scene.notes:
            scene.notes["ground"] = digest(scene.ground)
        for mover, other in meetings(outcome):
            colour, family = mover.look.colour, str(other.look)
            yield GAP, ("meet", colour, other.look.colour)
            yield MEETING, ("meet", colour, other.look.colour, family)
            yield SIGHT, ("meet_at", colour, other.look.colour, *other[1:])
            yield REUNION, ("meet_again", colour, other.look.colour, scene.notes["ground"])
            if mover.look.shape == other.look.shape and mover[1:] == other[1:]:
                yield GAP, ("cover", colour, other.look.colour, *other[1:])
        if move.action[1] < 0:
            for i in range(min(scene.sprites, 4)):
                around = sorted({f[2] for f in outcome.situation.selectors[i] if f[0] == "touches"})
                yield SIGHT, ("try", move.action[0], scene.entities[i].look.colour, *around)
        for fate in list(outcome.fates.values())[:8]:
            if fate:
                yield SIGHT, ("see", *fate)

    def _worth(self, move: Move) -> tuple[float, Fact]:
        """The best goal that a move serves, and its worth now."""
        uses, effects = self._uses, self._effects
        if move.tried or move.fatal:
            best: tuple[float, Fact] = (0.0 if move.fatal else 1e-3 / move.tried, ("wander",))
        else:
            kin = (effects[move.kind[:2]] + 1) / (uses[move.kind[:2]] + 1)
            odds = (effects[move.kind] + kin / 2) / (uses[move.kind] + 1)
            odds = (effects[move.site] + odds) / (uses[move.site] + 1)
            doubt = self._doubts.of(move.kind) / (1 + uses[move.kind[:2]] / PATIENCE)
            if self.model.undos.law(move.action[0]):
                odds, doubt = 0.01, 0.0
            best = CHECK * odds**0.5, ("check", *move.kind)
            if not uses[move.kind]:
                best = GAP * kin**0.5 / (1 + uses[move.kind[:2]] / 8), move.kind
            elif not uses[move.site]:
                best = max(
                    best, (REUNION * odds / (1 + uses[move.kind] / 16), move.site), key=_first
                )
            best = max(best, (STUDY * doubt, ("study", *move.kind)), key=_first)
            if move.version < 0:
                best = max(best, (FRAME * odds * 0.7, ("check", *move.kind)), key=_first)
            elif move.to and not self._places[move.to].visits:
                best = max(best, (FRAME, ("visit", move.to)), key=_first)
            for worth, goal in move.goals:
                if worth > best[0] and not self._reached[goal]:
                    best = max(best, (worth / (1 + self._habits[goal[:3]] / 3), goal), key=_first)
        move.ceiling = best[0] / (1 + move.failed) ** 3
        return move.ceiling, best[1]

    def _keep(self, goal: Fact, last: Action) -> None:
        """Make a skill of the fewest actions known to lead from the start to here, and one more."""
        if not self._start or (goal[0] != "complete" and len(self.skills) >= MAX_SKILLS):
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
        for skill in list(self.skills.values())[-4:]:
            place = start
            for action in skill.actions[:HORIZON]:
                move = next((m for m in self._moves(place) if m.action == action), None)
                if move and move.version != self._version:
                    self._imagine(self._state_at(place), move)
                if not move or not move.to:
                    break
                place = self._places[move.to]
