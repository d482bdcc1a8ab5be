"""`FrameModel`: learn the laws of a grid game online, one pair of frames at a time."""

import operator
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pysym.core import bits
from pysym.core.learner import Learner
from pysym.core.stored import check
from pysym.core.theory import Theory
from pysym.errors import InputError, LimitError
from pysym.frames import program, storage, transforms
from pysym.frames.blame import Miss, blame, gaps
from pysym.frames.describe import Action, Headings, Memory, Situation, State, cause_of
from pysym.frames.gauges import Gauges
from pysym.frames.looks import CLEAR, MAX_COLOUR, MAX_SIDE, Entity, Grid, cut, draw
from pysym.frames.perception import Perception
from pysym.frames.tracking import Event, track
from pysym.frames.transforms import LOOK, MOVE
from pysym.frames.undo import Undos
from pysym.induce.descent import Descent, Law, Revision
from pysym.logic.terms import Struct

MAX_PATCHES = 2000
EFFORT, MAX_EFFORT = 5, 60
"""The searches for laws that each step earns, and how many can be saved up."""
PLAIN_SEARCH = 10_000_000
"""Past so many laws times examples, a search counts for several, so that a step stays quick."""


class Outcome(NamedTuple):
    """What the laws expect of one action."""

    world: Grid
    """The next frame, with its gauges full."""
    situation: Situation
    claims: list[tuple[int, Law]]
    """Each law that speaks, after the index of its subject."""
    fates: dict[int, Entity | None]
    births: list[Entity]


class Prediction(NamedTuple):
    frame: NDArray[Any]
    causes: list[tuple[Entity | None, str]]
    """Each predicted change: the entity (None for the scene or a gauge), and its law in words."""
    unknown: list[Entity]
    """The entities left unchanged only because nothing like this has been tried on them."""


class Report(NamedTuple):
    """How one step had been predicted, and what was learned from it."""

    predicted: NDArray[Any]
    exact: bool
    misses: list[Miss]
    revision: Revision


class FrameModel(Learner):
    """Frames are 2-D arrays of colours, `[y, x]`. An action is `(id, x, y)`, or just its id."""

    kind = "frames"

    def __init__(self) -> None:
        self.descent = Descent(
            transforms.cost, negatable=transforms.negatable, error_bits=program.ERROR_BITS
        )
        self.perception, self.headings = Perception(), Headings()
        self.gauges, self.undos = Gauges(), Undos()
        self.patches: dict[tuple[str, Action], Entity | None] = {}
        """By frame and action, the literal change where the laws do not give it."""
        self.steps, self.credit = 0, MAX_EFFORT
        self.raw_bits = 0.0
        """The cost of listing every changed cell so far."""
        self.lost_bits = 0.0
        """The cost of the patches that a second outcome has displaced."""
        self.now: State | None = None
        self.then: State | None = None
        self.last: tuple[Grid, Action, Grid] | None = None
        """The latest transition, if it was missed: it stands as a patch for one step."""
        self._outcome: Outcome | None = None

    def reset(self) -> None:
        """Begin a new life: the hidden state is forgotten, the laws are kept."""
        self.now = self.then = self.last = self._outcome = None
        self.undos.reset()
        self.gauges.reset()

    def predict(self, frame: ArrayLike, action: Sequence[int] | int) -> NDArray[Any]:
        """The next frame. Whatever no law speaks of stays as it is."""
        grid = checked_frame(frame)
        return self._predict(grid, checked_action(action, grid))

    def explain(self, frame: ArrayLike, action: Sequence[int] | int) -> Prediction:
        """The next frame, the law behind each change in it, and what is not known."""
        grid = checked_frame(frame)
        act, (world, levels) = checked_action(action, grid), self.gauges.read(grid)
        predicted, outcome = self._predict(grid, act), self.imagine(self.state(world), act)
        subjects = [*outcome.situation.scene.entities, None]
        causes = [(subjects[subject], program.gloss(law)) for subject, law in outcome.claims]
        spoken = {subject for subject, _ in outcome.claims}
        open_ = {subject for subject, _ in gaps(self.descent, outcome.situation)} - spoken
        unknown = [entity for i, entity in enumerate(subjects) if entity and i in open_]
        if self.undos.law(act[0]):
            causes, unknown = [(None, program.undo_gloss(act[0]))], []
        elif (digest(world), act) in self.patches or self._recalled(grid, act) is not None:
            causes, unknown = [(None, program.PATCH_GLOSS)], []
        for gauge, was, now in zip(
            self.gauges, levels, self.gauges.read(predicted)[1], strict=True
        ):
            causes += [(None, program.gauge_gloss(gauge))] * (was is not None and was != now)
        return Prediction(predicted, causes, unknown)

    def learn(
        self,
        frame: ArrayLike,
        action: Sequence[int] | int,
        next_frame: ArrayLike,
        *,
        revise: bool = True,
    ) -> Report:
        """Take in one transition. Without `revise`, entities are tracked but no law is touched."""
        grid, after = checked_frame(frame), checked_frame(next_frame)
        act = checked_action(action, grid)
        if after.shape != grid.shape:
            raise InputError(f"the frame is {grid.shape} and the next frame is {after.shape}")
        predicted = self._predict(grid, act)
        before, world = self.gauges.learn(grid, act[0], after)
        state = self.state(before)
        if state is not self.now:
            self.perception.remember(state.scene)
        undo = self.undos.law(act[0])
        undone = undo is not None and np.array_equal(undo.expect(before), world)
        self.undos.learn(before, act[0], world, self.imagine(state, act).world)
        event = track(self.perception, state.scene, world, state.scene.at(*act[1:]))
        state = State(event.before, state.memory)
        misses, revision = list[Miss](), Revision()
        if revise and not undone:
            if not event.cut:
                misses, revision = self._descend(state, act, event)
            self._patch(state, act, world, bool(revision.missed or event.fates or event.births))
        births = [born for _, born in event.births]
        memory = (
            Memory() if event.cut else state.memory.after(state.scene, act, event.fates, births)
        )
        self.then, self.now = state, State(event.after, memory)
        self.last = self._outcome = None
        if not (exact := np.array_equal(predicted, after)):
            self.last = grid, act, after
            if not misses:
                counter = np.array_equal(self.gauges.read(predicted)[0], world)
                misses = [Miss(None, "counter" if counter else "unknown")]
        changed = int(np.count_nonzero(grid != after))
        self.raw_bits += bits.subset(grid.size, changed) + changed * program.COLOUR_BITS
        self.steps += 1
        return Report(predicted, exact, [] if exact else misses, revision)

    def state(self, world: Grid) -> State:
        """The scene and hidden state that go with a frame whose gauges are full."""
        for state in (self.now, self.then):
            if state and np.array_equal(state.scene.frame, world):
                return state
        return State(self.perception.see(world), self.now.memory if self.now else Memory())

    def imagine(self, state: State, action: Action) -> Outcome:
        """Apply the laws to a state, real or imagined."""
        if last := self._outcome:
            known = last.situation
            if (
                known.scene is state.scene
                and known.memory is state.memory
                and known.action == action
            ):
                return last
        situation = Situation(*state, action, self.headings)
        entities, claims, births = state.scene.entities, [], list[Entity]()
        fates: dict[int, Entity | None] = {}
        for subject in range(len(entities) + 1):
            if not (laws := self.descent.predict(situation.conditions(subject))):
                continue
            claims += [(subject, law) for law in laws.values()]
            look, move = laws.pop(LOOK, None), laws.pop(MOVE, None)
            born = (transforms.birth(situation, subject, law.explanation) for law in laws.values())
            births += filter(None, born)
            if subject < len(entities):
                fate: Entity | None = entities[subject]
                if look:
                    fate = transforms.fate(situation, subject, look.explanation)
                if move and fate and fate[1:] == entities[subject][1:]:
                    way = transforms.displacement(situation, subject, move.explanation)
                    fate = fate.moved(*way) if way else fate
                if fate != entities[subject]:
                    fates[subject] = fate
        world = self.perception.render(state.scene, fates, births)
        self._outcome = Outcome(world, situation, claims, fates, births)
        return self._outcome

    def facts(self, frame: ArrayLike, action: Sequence[int] | int) -> list[Struct]:
        """One step as facts, from which the theory derives in clingo or Prolog what happens."""
        grid = checked_frame(frame)
        act, (world, levels) = checked_action(action, grid), self.gauges.read(grid)
        state = self.state(world)
        effective = not np.array_equal(self._expect(state, act), world)
        situation = self.imagine(state, act).situation
        return program.facts(self, situation, digest(world), levels, effective)

    @property
    def figures(self) -> program.Figures:
        """The size of the theory and of what it leaves unexplained; cheaper than `theory`."""
        return program.figures(self)

    @property
    def theory(self) -> Theory:
        return program.theory(self, storage.dump(self))

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        model = cls()
        storage.restore(model, theory.state)
        rules = [str(scored.rule) for scored in program.rules(model)]
        same = rules == [str(scored.rule) for scored in theory.rules[: len(rules)]]
        check(same, "rules", "they were edited, and no longer match what the model remembers")
        return model

    def _predict(self, grid: Grid, action: Action) -> Grid:
        if (recalled := self._recalled(grid, action)) is not None:
            return recalled.copy()
        seen, levels = self.gauges.read(grid)
        world = self._expect(self.state(seen), action).copy()
        self.gauges.show(world, levels, (action[0], not np.array_equal(world, seen)))
        return world

    def _recalled(self, grid: Grid, action: Action) -> Grid | None:
        again = self.last and self.last[1] == action and np.array_equal(self.last[0], grid)
        return self.last[2] if self.last and again else None

    def _expect(self, state: State, action: Action) -> Grid:
        frame = state.scene.frame
        if undo := self.undos.law(action[0]):
            return undo.expect(frame)
        if (key := (digest(frame), action)) not in self.patches:
            return self.imagine(state, action).world
        world = frame.copy()
        if patch := self.patches[key]:
            draw(world, patch)
        return world

    def _descend(self, state: State, action: Action, event: Event) -> tuple[list[Miss], Revision]:
        scene, cause = state.scene, cause_of(state.scene, action)
        moves = [
            (state.memory.identity(old), (new.x - old.x, new.y - old.y))
            for i, new in event.fates.items()
            if i < scene.sprites and new and new[1:] != (old := scene.entities[i])[1:]
        ]
        # A first move is described with hindsight, so that it is like those to come.
        firsts = [move for move in moves if (*cause, *move[0]) not in self.headings]
        for move in firsts:
            self.headings.note(cause, *move)
            self._outcome = None
        outcome = self.imagine(state, action)
        examples = transforms.examples(outcome.situation, event)
        misses = blame(self.descent, outcome.situation, outcome.claims, examples)
        self.descent.effort = self.credit = min(self.credit + EFFORT, MAX_EFFORT)
        revision = self.descent.learn(examples)
        if revision.searches:
            weight = len(self.descent.laws) * len(self.descent.past) / PLAIN_SEARCH
            self.credit -= round(revision.searches * max(1, weight))
        for move in moves:
            if move not in firsts:
                self.headings.note(cause, *move)
        return misses, revision

    def _patch(self, state: State, action: Action, world: Grid, stale: bool) -> None:
        """Keep the literal change if the laws do not give it."""
        before, key = state.scene.frame, (digest(state.scene.frame), action)
        patch = None
        if (changed := before != world).any():
            rows, columns = changed.nonzero()
            box = slice(int(rows[0]), rows[-1] + 1), slice(int(columns.min()), columns.max() + 1)
            patch = cut(world, box, changed[box])
        if key in self.patches and (old := self.patches.pop(key)) != patch:
            self.lost_bits += program.patch_bits(old)
        if stale:
            self._outcome = None
        if not np.array_equal(self.imagine(state, action).world, world):
            self.patches[key] = patch
        if len(self.patches) > MAX_PATCHES:
            self.lost_bits += program.patch_bits(self.patches.pop(next(iter(self.patches))))


def digest(frame: Grid) -> str:
    """A frame's name."""
    return "f" + blake2b(frame.tobytes(), digest_size=6, salt=b"%d" % len(frame)).hexdigest()


def checked_frame(frame: ArrayLike) -> Grid:
    try:
        grid = np.asarray(frame)
    except ValueError:
        raise InputError("the rows of a frame must all be of one length") from None
    if grid.ndim != 2 or not grid.size or grid.dtype.kind not in "iub":
        raise InputError(f"a frame is a 2-D array of integers, not {grid.dtype} {grid.shape}")
    if max(grid.shape) > MAX_SIDE:
        raise LimitError(f"a frame may be {MAX_SIDE} cells a side; this one is {grid.shape}")
    if grid.min() <= CLEAR or grid.max() > MAX_COLOUR:
        raise InputError(f"colours go from 0 to {MAX_COLOUR}, not {grid.min()} to {grid.max()}")
    return grid.astype(np.int16, order="C")


def checked_action(action: Any, frame: Grid) -> Action:
    try:
        kind, x, y = map(operator.index, action if np.ndim(action) else (action, -1, -1))
    except (TypeError, ValueError):
        raise InputError(f"an action is three integers (id, x, y), not {action!r}") from None
    if not 0 <= kind < 2**16:
        raise InputError(f"an action's id goes from 0 to {2**16 - 1}, not {kind}")
    if (x, y) != (-1, -1) and not (0 <= y < frame.shape[0] and 0 <= x < frame.shape[1]):
        raise InputError(f"the click at ({x}, {y}) is outside the frame {frame.shape}")
    return kind, x, y
