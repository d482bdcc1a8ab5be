"""`FrameModel`: learn the laws of a grid game online, one pair of frames at a time."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pysym.core.learner import Learner
from pysym.core.stored import Count, decode
from pysym.core.theory import Theory
from pysym.errors import InputError, LimitError
from pysym.frames import adoption, apply, migration, printing, storage
from pysym.frames.apply import FrameOutcome, LawClaim
from pysym.frames.cells.laws import CellLaw, Gate
from pysym.frames.cells.readings import Reading
from pysym.frames.describe import Action, Memory, State
from pysym.frames.given import AGENT_HEADS, GivenProgram, with_encoding
from pysym.frames.law_language import gloss, transform_gloss
from pysym.frames.looks import (
    CLEAR,
    MAX_COLOUR,
    MAX_SIDE,
    Entity,
    Grid,
    difference,
    digest,
    painted,
)
from pysym.frames.misses import Miss, gaps
from pysym.frames.revision import EPOCH, RevisedModel
from pysym.induce.descent import LawRevision
from pysym.induce.rules import as_edited, marks
from pysym.logic.terms import Struct, atom
from pysym.solvers import encodings


class Prediction(NamedTuple):
    """The next frame, and the reasons for it."""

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
    revision: LawRevision


class FrameModel(RevisedModel, Learner):
    """Frames are 2-D arrays of colours, `[y, x]`. An action is `(id, x, y)`, or just its id.

    `background` is ASP text: conditions that laws may test, laws, or the meaning of new transforms.
    """

    kind = "frames"

    def __init__(self, background: str = "") -> None:
        if not isinstance(background, str):
            raise InputError(f"a background is the text of a program, not {background!r}")
        super().__init__(GivenProgram(with_encoding(background)))

    def reset(self) -> None:
        """Begin a new life: the hidden state is forgotten, the laws are kept."""
        self.now = self.then = self.last = self._outcome = self._predicted = None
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
        causes = [(subjects[claim.subject], _cause(claim)) for claim in outcome.claims]
        spoken = {claim.subject for claim in outcome.claims}
        open_ = {subject for subject, _ in gaps(self.descent, outcome.situation)} - spoken
        unknown = [entity for i, entity in enumerate(subjects) if entity and i in open_]
        if _outcome_of(self.last, grid, act) is not None:
            return Prediction(predicted, [(None, printing.PATCH_GLOSS)], [])
        if outcome.literal is not None:
            causes, unknown = [(None, "an undo or a patch, as written")], []
        elif self.cells.undoes(outcome.draft):
            causes, unknown = [(None, printing.UNDO_GLOSS)], []
        elif (digest(world), act) in self.patches:
            causes, unknown = [(None, printing.PATCH_GLOSS)], []
        else:
            causes += [(None, printing.cell_gloss(law)) for law in outcome.painters]
        after = self.gauges.read(predicted)[1]
        for gauge, was, now in zip(self.gauges, levels, after, strict=True):
            if was is not None and was != now:
                causes.append((None, printing.gauge_gloss(gauge)))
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
        predicted, self._predicted = self._predict(grid, act), None
        before, world = self.gauges.learn(grid, act[0], after)
        state = self.state(before)
        if state is not self.now:
            self.perception.remember(state.scene)
        event, misses, revision, overruled = self._take_in(state, act, world, revise)
        state = State(event.before, state.memory)
        if overruled:
            self.lost_bits += printing.cell_bits(int(np.count_nonzero(predicted != after)), grid)
        if (constrained := encodings.is_replaced("select")) and revise:
            adoption.select_rules(self)
        self.successors.note(before, world, event.cut)
        births = [born for _, born in event.births]
        memory = state.memory.after(state.scene, act, event.fates, births, world)
        if event.cut:
            memory = Memory(history=memory.history.restarted(world))
        self.then, self.now = state, State(event.after, memory)
        self.last = self._outcome = None
        if not (exact := np.array_equal(predicted, after)):
            if not overruled and not constrained:
                self.last = grid, act, after
            if not misses:
                counter = np.array_equal(self.gauges.read(predicted)[0], world)
                misses = [Miss(None, "counter" if counter else "unknown")]
        self.raw_bits += printing.cell_bits(int(np.count_nonzero(grid != after)), grid)
        self.steps += 1
        if revise and not self.steps % EPOCH:
            self._forget(grid)
        return Report(predicted, exact, [] if exact else misses, revision)

    def world(self, frame: ArrayLike) -> Grid:
        """A frame with its step bars full, so that it recurs when the game's state does."""
        return self.gauges.read(checked_frame(frame))[0]

    def steps_left(self, frame: ArrayLike | None = None) -> int:
        """The steps before a bar runs out: from this frame, or else from full."""
        if frame is None:
            return self.gauges.steps_left()
        return self.gauges.steps_left(self.gauges.read(checked_frame(frame))[1])

    def undoes(self, action: int) -> bool:
        """Whether the laws say that an action takes the last step back."""
        gate = Gate(("action", action), True)
        sources = [law.source for law in self.cells.laws if gate in law.gates and not law.tests]
        learned = Reading("earlier") in sources or Reading("before") in sources
        rule = CellLaw(Reading("earlier"), (gate,)).rule()
        return learned or any(scored.rule == rule for scored in self.given.rules)

    def successor(self, outcome: FrameOutcome) -> State:
        """The state to which an imagined step leads."""
        scene, memory = outcome.situation.scene, outcome.situation.memory
        sprites = [outcome.fates.get(i, scene.entities[i]) for i in range(scene.sprites)]
        action = outcome.situation.action
        memory = memory.after(scene, action, outcome.fates, outcome.births, outcome.world)
        return State(self.perception.see(outcome.world, [*filter(None, sprites)]), memory)

    def state(self, world: Grid) -> State:
        """The scene and hidden state that go with a frame whose gauges are full."""
        for state in (self.now, self.then):
            if state and np.array_equal(state.scene.frame, world):
                return state
        return State(self.perception.see(world), self.now.memory if self.now else Memory())

    def facts(self, frame: ArrayLike, action: Sequence[int] | int) -> list[Struct]:
        """One step as facts, from which the theory derives in clingo or Prolog what happens."""
        grid = checked_frame(frame)
        act, (world, levels) = checked_action(action, grid), self.gauges.read(grid)
        state = self.state(world)
        found = printing.step_facts(self, (outcome := self.imagine(state, act)).situation)
        found += printing.draft_facts(self, outcome.draft)
        recalled = _outcome_of(self.last, grid, act)
        if recalled is not None:  # it is a patch, bars and all
            patch = printing.paint(difference(grid, recalled))
            found = [fact for fact in found if fact.name != "frame"]
            return [*found, atom("patch", patch), atom("earlier", patch)]
        earlier = printing.paint(difference(world, outcome.draft.sheets.planes["earlier"][0]))
        effective = not np.array_equal(self._expect(state, act), world)
        return [*found, atom("earlier", earlier), *printing.gauge_facts(self, levels, effective)]

    @property
    def figures(self) -> printing.Figures:
        """The size of the theory and of what it leaves unexplained; cheaper than `theory`."""
        return printing.figures(self)

    @property
    def theory(self) -> Theory:
        """The program, with the state needed to go on."""
        theory = printing.theory(self, self.kind, storage.dump(self))
        stored = {"adopted": len(self.given.rules), "marks": marks(theory.rules)}
        return replace(theory, state={**theory.state, **stored})

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        rules = [each for each in theory.rules if each.rule.head.signature not in AGENT_HEADS]
        background = migration.current_background(theory.background)
        model = cls()
        looks = storage.restore(model, theory.state)
        if "marks" in theory.state:
            saved = decode(theory.state["marks"], list[str], "state.marks")
        else:
            saved = marks(migration.as_released(model))
        if marks(rules) != saved:
            looks += storage.looks(model)
            adoption.adopt(model, GivenProgram(background, as_edited(rules, saved), looks))
        else:
            adopted = decode(theory.state.get("adopted", 0), Count, "state.adopted")
            adoption.put_in_force(model, GivenProgram(background, rules[:adopted], looks))
        return model

    def _adopt(self, theory: Theory) -> None:
        rules = [each for each in theory.rules if each.rule.head.signature not in AGENT_HEADS]
        own = [*self.given.rules, *(scored for _, scored in printing.learned(self))]
        if marks(rules) != marks(own) or theory.background != self.given.background:
            adoption.adopt(self, GivenProgram(theory.background, rules, storage.looks(self)))
            self._outcome = self._predicted = None

    def _predict(self, grid: Grid, action: Action) -> Grid:
        self._follow_encodings()
        for step in (self.last, self._predicted):
            if (known := _outcome_of(step, grid, action)) is not None:
                return known.copy()
        seen, levels = self.gauges.read(grid)
        state = self.state(seen)
        world = self._expect(state, action).copy()
        effective = not np.array_equal(world, seen)
        if self.given.is_bundled or not self.gauges:
            advances = self.gauges.advances(levels, (action[0], effective))
        else:
            advances = apply.spending(self, self.imagine(state, action), levels, effective)
        self.gauges.show(world, levels, advances)
        self._predicted = grid, action, world
        return world.copy()

    def _expect(self, state: State, action: Action) -> Grid:
        frame = state.scene.frame
        literal = None if self.given.is_bundled else self.imagine(state, action).literal
        if literal is not None:
            return literal
        key, outcome = (digest(frame), action), self.imagine(state, action)
        if key not in self.patches or self.cells.undoes(outcome.draft):
            return outcome.world
        return painted(frame, self.patches[key])


def _outcome_of(step: tuple[Grid, Action, Grid] | None, frame: Grid, action: Action) -> Grid | None:
    """The next frame of a step, if it is the one asked about."""
    if step and step[1] == action and np.array_equal(step[0], frame):
        return step[2]
    return None


def _cause(claim: LawClaim) -> str:
    if claim.law:
        return gloss(claim.law)
    source = "the background" if claim.number is None else f"law {claim.number}"
    return f"{source}, as written: {transform_gloss(claim.transform)}"


def checked_frame(frame: ArrayLike) -> Grid:
    """A user's frame as a grid; an InputError if it is none."""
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
    """A user's action as `(id, x, y)`; an InputError if it is none."""
    try:
        kind, x, y = map(operator.index, action if np.ndim(action) else (action, -1, -1))
    except (TypeError, ValueError):
        raise InputError(f"an action is three integers (id, x, y), not {action!r}") from None
    if not 0 <= kind < 2**16:
        raise InputError(f"an action's id goes from 0 to {2**16 - 1}, not {kind}")
    if (x, y) != (-1, -1) and not (0 <= y < frame.shape[0] and 0 <= x < frame.shape[1]):
        raise InputError(f"the click at ({x}, {y}) is outside the frame {frame.shape}")
    return kind, x, y
