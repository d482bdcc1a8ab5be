"""How one step revises a frames model: laws about entities, then about cells, then patches."""

import math
from collections.abc import Hashable

import numpy as np

from pysym.errors import InputError
from pysym.frames import adoption, apply, printing, transforms
from pysym.frames.apply import FrameOutcome
from pysym.frames.cells.theory import lesson_of
from pysym.frames.describe import Action, Fact, Situation, State, cause_of
from pysym.frames.given import GivenProgram
from pysym.frames.law_language import term
from pysym.frames.looks import (
    Grid,
    difference,
    digest,
)
from pysym.frames.misses import Miss, diagnose
from pysym.frames.model_parts import MAX_EFFORT, ModelParts
from pysym.frames.soundness import is_fact
from pysym.frames.tracking import TrackedStep, track
from pysym.induce.descent import Descent, LawRevision
from pysym.solvers import encodings

# Each trades time or memory for accuracy. They were set on the recorded ARC-AGI-3 games.
EPOCH = 200
"""Every so many steps, what has not been needed for two such spans is forgotten."""
EFFORT = 5
"""The searches for laws that each step earns."""
SETTLED = 12
"""Once a law has explained so many changes, no other explanation of its next ones is abduced."""
PLAIN_SEARCH = 10_000_000
"""Past so many laws times examples, a search counts for several, so that a step stays quick."""


class RevisedModel(ModelParts):
    """A model's parts, with the means to apply and to revise its laws."""

    _encodings: encodings.Replacements = ()
    _outcome: FrameOutcome | None = None
    _predicted: tuple[Grid, Action, Grid] | None = None
    """The latest prediction, which `learn` is likely to ask for again."""

    def imagine(self, state: State, action: Action) -> FrameOutcome:
        """Apply the laws to a state, real or imagined."""
        self._follow_encodings()
        if last := self._outcome:
            known = last.situation
            same = known.scene is state.scene and known.memory is state.memory
            if same and known.action == action:
                return last
        self._outcome = apply.outcome(self, Situation(state, action, self.headings, self.lattice))
        return self._outcome

    def _follow_encodings(self) -> None:
        """Take up the bias in force, and a `frames.lp` that has been replaced."""
        if self._encodings != encodings.replacements():
            given = self.given
            adoption.put_in_force(
                self, GivenProgram(given.background, given.rules, given.looks.values())
            )
            self._encodings = encodings.replacements()
            self._outcome = self._predicted = None

    def _take_in(
        self, state: State, action: Action, world: Grid, revise: bool
    ) -> tuple[TrackedStep, list[Miss], LawRevision, bool]:
        """Track a step, and learn from it. Last comes whether a user's rule stands against it."""
        first = self.imagine(state, action)
        if revise and not np.array_equal(first.world, world):
            self._learn_lattice(state.scene.frame, action, world)
        event = track(self.perception, state.scene, world, state.scene.at(*action[1:]))
        state = State(event.before, state.memory)
        misses, revision, overruled, literal = list[Miss](), LawRevision(), False, False
        if not self.given.is_bundled:
            outcome = self.imagine(state, action)
            literal, overruled = outcome.literal is not None, _overrules(outcome, event)
        if revise and not literal:
            # What the cell laws have put right needs no law about entities.
            if not event.cut and not (_has_painted(first) and np.array_equal(first.world, world)):
                misses, revision = self._descend(state, action, event)
            if revision.missed or not np.array_equal(first.world, world):
                self._outcome = None
            if not overruled:
                self._learn_cells(state, action, world, first)
                self._patch(state, action, world)
        return event, misses, revision, overruled

    def _descend(
        self, state: State, action: Action, event: TrackedStep
    ) -> tuple[list[Miss], LawRevision]:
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
        settled = _settled(self.descent, outcome, event)
        examples = transforms.examples(outcome.situation, event, self._is_usable, settled)
        misses = diagnose(self.descent, outcome, examples)
        for subject, aspect, _, law, _ in outcome.claims:
            if law is None:  # a user's law has the last word here, so there is nothing to learn
                changes = {
                    a: found for a, found in examples[subject].changes.items() if a != aspect
                }
                examples[subject] = examples[subject]._replace(changes=changes)
        self.descent.effort = self.credit = min(self.credit + EFFORT, MAX_EFFORT)
        revision = self.descent.learn(examples)
        if revision.searches:
            weight = len(self.descent.laws) * len(self.descent.past) / PLAIN_SEARCH
            self.credit -= round(revision.searches * max(1, weight))
        for move in moves:
            if move not in firsts:
                self.headings.note(cause, *move)
        return misses, revision

    def _is_usable(self, transform: Fact, aspect: Hashable) -> bool:
        """Whether the bias allows an explanation. One that cannot be drawn is refused."""
        if encodings.is_replaced("frames_abduce") and transforms.aspect_of(transform) != aspect:
            signature, plain = (transform[0], len(transform) - 1), is_fact(transform)
            if not plain or signature not in self.given.transforms:
                raise InputError(
                    f"frames_abduce.lp: {term(transform)} is no transform that can be drawn. Its"
                    " arguments must be numbers or names, and a rule in frames.lp or in the"
                    f" background must say what follows from does(E,{term(transform)})"
                )
        return self.language.cost(transform) < math.inf

    def _learn_lattice(self, before: Grid, action: Action, after: Grid) -> None:
        old = self.lattice.size, self.lattice.x, self.lattice.y
        self.lattice.learn(before, action[1:], after)
        if old != (self.lattice.size, self.lattice.x, self.lattice.y):
            self.cells.retile(self.lattice)
            self._outcome = None

    def _learn_cells(self, state: State, action: Action, world: Grid, first: FrameOutcome) -> None:
        """Let the cell laws learn from what the draft gets wrong, unless a user paints it."""
        outcome, laws = self.imagine(state, action), self.cells.laws
        wrong, left = outcome.draft.frame != world, outcome.world != world
        if any(c.law and not self.descent.has_paid(c.law) for c in outcome.claims):
            # What only a conjecture has put right is still to be explained.
            wrong, left = wrong | (first.draft.frame != world), left | (first.world != world)
        if outcome.given is not None:
            wrong &= ~outcome.given
        moves = [max(map(abs, way)) for way in list(self.perception.strides)[-1:]]
        lesson = lesson_of(outcome.draft, world, wrong, wrong & left, self.steps)
        self.cells.learn(lesson, self.language, [self.lattice.size, *moves], bool(left.any()))
        if self.cells.laws != laws:
            self._outcome = apply.repainted(self, outcome)
            if self.cells.suffice(gate := ("action", action[0])):
                self.descent.hand_over(gate)
                self._outcome = None

    def _patch(self, state: State, action: Action, world: Grid) -> None:
        """Keep the literal change if the laws do not give it."""
        before = state.scene.frame
        key, patch = (digest(before), action), difference(before, world)
        if key in self.patches and (old := self.patches.pop(key)) != patch:
            self.lost_bits += printing.cell_bits(old.look.area if old else 1, world)
        if not np.array_equal(self.imagine(state, action).world, world):
            self.patches[key], self.patched[key] = patch, self.steps

    def _forget(self, frame: Grid) -> None:
        """Let go of old patches and examples, so that they do not pile up."""
        old = self.steps - 2 * EPOCH
        self.patched = {key: self.patched.get(key, self.steps) for key in self.patches}
        for key in [key for key, step in self.patched.items() if step < old]:
            patch = self.patches.pop(key)
            self.lost_bits += printing.cell_bits(patch.look.area if patch else 1, frame)
        errors = printing.error_bits(self)
        self.descent.forget()
        self.lost_bits += max(errors - printing.error_bits(self), 0)
        self.headings.forget()
        self.perception.alone &= {look.family for look in self.perception.mobile}


def _settled(
    descent: Descent, outcome: FrameOutcome, event: TrackedStep
) -> dict[int, dict[Hashable, Fact]]:
    """By subject and aspect, what laws of long standing have rightly said, with no rival."""
    found: dict[int, dict[Hashable, Fact]] = {}
    for subject, aspect, transform, law, _ in outcome.claims:
        right = outcome.fates.get(subject, ()) == event.fates.get(subject, False)
        if law and law.support > SETTLED and right and aspect in (transforms.MOVE, transforms.LOOK):
            fired = descent.fired(outcome.situation.conditions(subject))
            if all(other.explanation == transform for other in fired if other.aspect == aspect):
                found.setdefault(subject, {})[aspect] = transform
    return found


def _has_painted(outcome: FrameOutcome) -> bool:
    return not np.array_equal(outcome.world, outcome.draft.frame)


def _overrules(outcome: FrameOutcome, event: TrackedStep) -> bool:
    """Whether a user's rule stands against what happened, so that no patch may mend it."""
    if outcome.literal is not None:
        return not np.array_equal(outcome.literal, event.after.frame)
    if outcome.given is not None and (outcome.world != event.after.frame)[outcome.given].any():
        return True
    given = [claim for claim in outcome.claims if claim.law is None]
    brings = any(claim.aspect not in (transforms.MOVE, transforms.LOOK) for claim in given)
    if brings and not set(outcome.births) <= {born for _, born in event.births}:
        return True
    return any(outcome.fates.get(c.subject, ()) != event.fates.get(c.subject, ()) for c in given)
