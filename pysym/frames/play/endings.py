"""How levels end: the events of a step, and laws of which of them complete a level or lose it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pysym.core.stored import check
from pysym.core.theory import ScoredRule
from pysym.errors import InputError
from pysym.frames.apply import FrameOutcome
from pysym.frames.describe import Fact
from pysym.frames.law_language import EVENTS, from_term, term
from pysym.frames.looks import Entity
from pysym.frames.perception import NOBODY
from pysym.frames.soundness import is_fact
from pysym.induce.bias import read_bias
from pysym.induce.descent import Descent
from pysym.induce.past import OnlineExample, Past
from pysym.induce.refinement import OnlineLaw
from pysym.logic import matching
from pysym.logic.ordering import runnable
from pysym.logic.terms import COMPARISONS, Rule, atom, holds

COMPLETES, LOSES = "completes", "loses"

_FEW = 6
"""How many sprites of a step, and entities in the way of each, make events. More take longer."""
_THING = 4
"""What is over so many times the size of a sprite is ground to travel on, and no milestone."""


class EventLanguage:
    """What the bias in force charges for events. None may be negated."""

    def __init__(self) -> None:
        self.bias = read_bias("frames_bias")

    def cost(self, event: Fact | bool) -> float:
        """The bits of an event, or of the one explanation that an ending has."""
        if isinstance(event, bool):
            return 1.0
        return self.bias.conditions.get(atom("event", event[0]), math.inf)

    def negation(self, _: Fact) -> float:
        """No law says that an event does not happen."""
        return math.inf

    def describe(self, law: OnlineLaw) -> Rule:
        """The law as it is printed."""
        return Rule(atom(law.aspect), tuple(holds("event", term(fact)) for fact in law.needs))


class Endings(Descent):
    """Laws of what completes a level and what loses it, beside those that a user has `given`."""

    def __init__(self, given: Sequence[Rule] = ()) -> None:
        language = EventLanguage()
        super().__init__(language, _error_bits(language))
        self._bias = language.bias
        self.given = list(map(_checked, given))

    def expected(self, happening: list[Fact]) -> set[str]:
        """The endings of a step with these events. It takes two losses to be sure of one."""
        laws = self.predict(happening).values()
        learned = {law.aspect for law in laws if law.aspect == COMPLETES or law.support > 1}
        return learned | self._given_endings(happening)

    def note(self, happening: list[Fact], ending: str | None) -> bool:
        """Learn from one step; true if a law changed."""
        if ending in self._given_endings(happening):
            return False
        if (language := EventLanguage()).bias != self._bias:
            self._bias, self.error_bits = language.bias, _error_bits(language)
            self.reprice(language)
        revision = self.learn([OnlineExample(happening, {ending: [True]} if ending else {})])
        return bool(revision.added or revision.removed)

    def rules(self) -> Iterator[ScoredRule]:
        """The learned laws, as they are printed."""
        for law in self.laws:
            words = " and ".join(" ".join(map(str, fact)) for fact in law.needs) or "any step"
            gloss = f"what {law.aspect} a level: {words.replace('_', ' ')}"
            yield ScoredRule(self.language.describe(law), law.bits, law.support, law.errors, gloss)

    def _given_endings(self, happening: list[Fact]) -> set[str]:
        if not self.given:
            return set()
        facts = matching.index(atom("event", term(fact)) for fact in happening)
        return {rule.head.name for rule in self.given if matching.satisfied(rule.body, facts)}


def _checked(rule: Rule) -> Rule:
    for literal in rule.body:
        if literal.atom.name not in COMPARISONS:
            name, *args = from_term(literal.atom.args[0] if literal.atom.args else "")
            if literal.atom.signature != ("event", 1) or EVENTS.get(name) != len(args):
                raise InputError(f"{literal} is no event of a step: {rule}")
    return runnable(rule)


def vet_events(past: Past) -> None:
    """Refuse stored terms that no law of endings could have."""
    known = all(is_fact(fact) and fact[0] in EVENTS for fact in past.conditions.terms)
    check(known, "past.conditions", "an event is unknown")
    endings = {(COMPLETES, True), (LOSES, True)}
    check(endings.issuperset(past.effects), "past.effects", "an ending is unknown")


def meetings(outcome: FrameOutcome) -> list[tuple[Entity, Entity]]:
    """Each sprite that is on its way somewhere, with each entity that lies there."""
    scene, found = outcome.situation.scene, []
    ends = {i: scene.entities[i].moved(*way) for i, way in outcome.situation.headings.items()}
    ends |= {i: fate for i, fate in outcome.fates.items() if fate and i < scene.sprites}
    for i, end in list(ends.items())[:_FEW]:
        box, mask, _ = end.cells(scene.frame.shape)
        others = sorted(set(scene.owner[box][mask].tolist()) - {i, NOBODY})
        found += [(end, scene.entities[j]) for j in others[:_FEW]]
    return found


def events(outcome: FrameOutcome) -> list[Fact]:
    """What a step is expected to bring about, in terms that carry over to other levels."""
    situation = outcome.situation
    frame, (kind, x, y) = situation.scene.frame, situation.action
    found: list[Fact] = [("press", kind) if x < 0 else ("click", int(frame[y, x]))]
    if situation.clicked:
        found.append(("click_look", str(situation.clicked.look)))
    for mover, other in meetings(outcome):
        colours = mover.look.colour, other.look.colour
        found += [("meets", *colours), ("meets_look", colours[0], str(other.look))]
        if _centre(mover) == _centre(other):
            found.append(("covers", *colours))
    if not np.array_equal(frame, outcome.world):
        before, after = (np.bincount(f.ravel(), minlength=256) for f in (frame, outcome.world))
        for colour in np.flatnonzero(after < before).tolist():
            found.append(("fewer", colour))
            if not after[colour]:
                found.append(("none", colour))
    return list(dict.fromkeys(found))


def milestone(outcome: FrameOutcome) -> Fact:
    """The event that a step stands for in a lifted plan; () if it only travels."""
    situation = outcome.situation
    kind, x, y = situation.action
    if x >= 0:
        return "click", int(situation.scene.frame[y, x])
    for mover, other in meetings(outcome):
        if other.look.area <= _THING * mover.look.area:
            return "meets", mover.look.colour, other.look.colour
    return () if situation.headings else ("press", kind)


def _centre(entity: Entity) -> tuple[int, int]:
    return (2 * entity.x + entity.look.width) // 2, (2 * entity.y + entity.look.height) // 2


def _error_bits(language: EventLanguage) -> float:
    bias = language.bias
    return bias.prices.get("ending_error", bias.price("error"))
