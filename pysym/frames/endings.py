"""What an agent can want: to mend its laws, to complete a level, and to repeat what worked."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pysym.core.stored import check
from pysym.core.theory import ScoredRule
from pysym.frames.checks import is_fact
from pysym.frames.describe import Action, Fact
from pysym.frames.looks import Entity, Grid
from pysym.frames.model import Outcome
from pysym.frames.perception import NOBODY
from pysym.frames.program import ERROR_BITS, term
from pysym.induce.descent import Descent, Example
from pysym.induce.past import Past
from pysym.logic.terms import TUPLE, Literal, Rule, Struct, atom, holds

COMPLETES, LOSES = "completes", "loses"

# The bits of each kind of event, in a rule that says how a level ends.
_BITS = {"covers": 2.0, "meets": 3.0, "none": 3.0, "press": 4.0, "click": 4.0, "fewer": 6.0}
_BITS |= {"meets_look": 5.0, "in_line": 6.0, "click_look": 5.0}
_FEW = 6
_FADE = 0.85
"""Older misses weigh less, since the laws have been revised since."""


class Skill(NamedTuple):
    """Actions that once reached a goal."""

    goal: Fact
    start: str
    """The name of the frame from which they did."""
    actions: tuple[Action, ...]

    @property
    def is_sound(self) -> bool:
        """Whether it has a goal, and steps that are presses or clicks."""
        steps = [kind >= 0 and (min(x, y) >= 0 or x == y == -1) for kind, x, y in self.actions]
        return is_fact(self.goal) and bool(steps) and all(steps)

    def rule(self) -> ScoredRule:
        steps = [kind if x < 0 else atom("click", x, y) for kind, x, y in self.actions]
        head = atom("skill", term(self.goal), Struct(TUPLE, tuple(steps)))
        goal = " ".join(map(str, self.goal)).replace("_", " ")
        cost = ERROR_BITS + sum(3 + 12 * (x >= 0) for _, x, _ in self.actions)
        rule = Rule(head, (holds("frame", self.start),))
        return ScoredRule(rule, cost, 1, 0, f"skill: {goal}, in {len(steps)} steps")


class Doubts(dict[Fact, tuple[float, float]]):
    """For each kind of move, how much of its recent change the laws missed, and in how many."""

    def note(self, kind: Fact, before: Grid, expected: Grid, after: Grid) -> None:
        at_stake = np.count_nonzero((expected != before) | (after != before))
        wrong = int(np.count_nonzero(expected != after)) / max(int(at_stake), 1)
        for key in {kind[:2], kind}:
            missed, moves = self.get(key, (0.0, 0.0))
            self[key] = missed * _FADE + wrong, moves * _FADE + 1

    def of(self, kind: Fact) -> float:
        """The share that they will miss next time. A look starts from its colour's record."""
        doubt = 0.5
        for key in dict.fromkeys((kind[:2], kind)):
            missed, moves = self.get(key, (0.0, 0.0))
            doubt = (missed + doubt) / (moves + 1)
        return doubt


def _cost(fact: Fact | bool) -> float:
    return _BITS[fact[0]] if isinstance(fact, tuple) else 1.0


def _negatable(_: Fact) -> bool:
    return False


class Endings(Descent):
    """Laws of what completes a level and what loses it, over the events expected of a step."""

    def __init__(self) -> None:
        super().__init__(_cost, negatable=_negatable, error_bits=ERROR_BITS, careful=False)

    def note(self, happening: list[Fact], ending: str | None) -> bool:
        """Learn from one step; true if a law changed."""
        revision = self.learn([Example(happening, {ending: [True]} if ending else {})])
        return bool(revision.added or revision.removed)

    def rules(self) -> Iterator[ScoredRule]:
        for law in self.laws:
            body = tuple(Literal(atom("event", term(fact))) for fact in law.needs)
            words = " and ".join(" ".join(map(str, fact)) for fact in law.needs) or "any step"
            gloss = f"what {law.aspect} a level: {words.replace('_', ' ')}"
            yield ScoredRule(Rule(atom(law.aspect), body), law.bits, law.support, law.errors, gloss)


def vet_events(past: Past) -> None:
    """Refuse stored terms that no law of endings could have."""
    known = all(is_fact(fact) and fact[0] in _BITS for fact in past.conditions.terms)
    check(known, "past.conditions", "an event is unknown")
    endings = {(COMPLETES, True), (LOSES, True)}
    check(endings.issuperset(past.effects), "past.effects", "an ending is unknown")


def meetings(outcome: Outcome) -> list[tuple[Entity, Entity]]:
    """Each sprite that is on its way somewhere, with each entity that lies there."""
    scene, found = outcome.situation.scene, []
    ends = {i: scene.entities[i].moved(*way) for i, way in outcome.situation.headings.items()}
    ends |= {i: fate for i, fate in outcome.fates.items() if fate and i < scene.sprites}
    for i, end in list(ends.items())[:_FEW]:
        box, mask, _ = end.cells(scene.frame.shape)
        others = sorted(set(scene.owner[box][mask].tolist()) - {i, NOBODY})
        found += [(end, scene.entities[j]) for j in others[:_FEW]]
    return found


def events(outcome: Outcome) -> list[Fact]:
    """What a step is expected to bring about, in terms that carry over to other levels."""
    situation = outcome.situation
    frame, (kind, x, y) = situation.scene.frame, situation.action
    found: list[Fact] = [("press", kind) if x < 0 else ("click", int(frame[y, x]))]
    if situation.clicked:
        found.append(("click_look", str(situation.clicked.look)))
    for mover, other in meetings(outcome):
        colours = mover.look.colour, other.look.colour
        found += [("meets", *colours), ("meets_look", colours[0], str(other.look))]
        found += [("covers", *colours)] * (_centre(mover) == _centre(other))
    if not np.array_equal(frame, outcome.world):
        before, after = (np.bincount(f.ravel(), minlength=256) for f in (frame, outcome.world))
        for colour in np.flatnonzero(after < before).tolist():
            found += [("fewer", colour), *[("none", colour)] * int(not after[colour])]
    return list(dict.fromkeys(found))


def _centre(entity: Entity) -> tuple[int, int]:
    return (2 * entity.x + entity.look.width) // 2, (2 * entity.y + entity.look.height) // 2
