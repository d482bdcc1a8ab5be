"""Transforms: abducing those that compute an observed change, applying one, and their price.

A transform is a tuple `(name, *arguments)`; `asp/frames_abduce.lp` says which there are.
"""

from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from pysym.core.abduce import abduce
from pysym.frames.describe import GATES, NEGATABLE, SELECTORS, Fact, Situation, Vector
from pysym.frames.looks import TURNS, Entity, Look
from pysym.frames.perception import NOBODY
from pysym.frames.tracking import Event
from pysym.induce.descent import Example
from pysym.logic.terms import Struct

MOVE, LOOK, APPEAR = "move", "look", "appear"
"""The aspects of an entity. The scene has one for each look that can appear in it."""

TRANSFORMS = {
    "follow": 4.0,
    "move": 8.0,
    "jump": 11.0,
    "slide_x": 12.0,
    "slide_y": 12.0,
    "vanish": 2.0,
    "recolour": 5.0,
    "copy_colour": 6.0,
    "resize": 7.0,
    "become": 8.0,
    "turn": 9.0,
    "morph": 14.0,
    "appear": 14.0,
    "arise": 14.0,
}
"""The bits of each. A look is priced once for the whole theory, however many laws name it."""

_BITS: dict[str, float] = GATES | SELECTORS | TRANSFORMS


class Change(NamedTuple):
    subject: int
    aspect: Hashable
    facts: tuple[Fact, ...]
    """What was observed, and the readings that may explain it."""
    look: Look


def cost(term: Fact) -> float:
    name: str = term[0]
    if name == "follow":
        return _BITS[name] + 5 * int(term[1] != "heading") + 3 * term[2:].count(-1)
    if name in ("jump", "appear", "arise", "morph"):
        return _BITS[name] + (term[-3] not in ("self", "origin"))
    return _BITS[name]


def negatable(term: Fact) -> bool:
    return term[0] in NEGATABLE


def examples(situation: Situation, event: Event) -> list[Example]:
    """One example for each entity, and last one for the scene."""
    entities = situation.scene.entities
    observed = [c for i, became in event.fates.items() for c in _observe(situation, i, became)]
    for carrier, born in event.births:
        subject = len(entities) if carrier == NOBODY else carrier
        (x, y), places = situation.corner(subject), _readings("anchor", situation.anchors(subject))
        fact, aspect = (
            ("arose", ("arise", born.look)) if carrier == NOBODY else ("appeared", APPEAR)
        )
        observed.append(
            Change(subject, aspect, ((fact, born.x - x, born.y - y), *places), born.look)
        )
    changes: dict[int, dict[Hashable, list[Fact]]] = {}
    for change, found in zip(observed, _abduce([change.facts for change in observed]), strict=True):
        changes.setdefault(change.subject, {})[change.aspect] = [
            (each[0], change.look, *each[2:]) if each[1:2] == ("it",) else each for each in found
        ]
    examples = []
    for subject, (look, _, _) in enumerate(entities):
        changed, harmless = changes.get(subject, {}), []
        if LOOK not in changed:
            harmless = [(LOOK, ("become", look)), (LOOK, ("recolour", look.colour))]
            for name, colour in situation.colours(subject).items():
                if colour == look.colour:
                    harmless.append((LOOK, ("copy_colour", name)))
        examples.append(Example(situation.conditions(subject), changed, harmless))
    scene = len(entities)
    return [*examples, Example(situation.conditions(scene), changes.get(scene, {}))]


def displacement(situation: Situation, subject: int, transform: Fact) -> Vector | None:
    """How far a transform moves the subject; None if it reads something that is not there."""
    name, *args = transform
    if name == "move":
        return args[0], args[1]
    readings = situation.vectors if name == "follow" else situation.anchors
    if not (read := readings(subject).get(args[0])):
        return None
    if name == "follow":
        return read[0] * args[1], read[1] * args[2]
    if name == "jump":
        return read[0] + args[1], read[1] + args[2]
    return (read[0] + args[1], 0) if name == "slide_x" else (0, read[1] + args[1])


def fate(situation: Situation, subject: int, transform: Fact) -> Entity | None:
    """The subject after a transform of its look; None if it vanishes."""
    entity = situation.scene.entities[subject]
    look = entity.look
    match transform:
        case ("vanish",):
            return None
        case ("morph", *_) if other := birth(situation, subject, transform):
            return other._replace(look=other.look.recoloured(look.colour))
        case ("become", Look() as look):
            pass
        case ("recolour", int(colour)):
            look = look.recoloured(colour)
        case ("copy_colour", str(name)):
            look = look.recoloured(situation.colours(subject).get(name, look.colour))
        case ("resize", int(wider), int(taller)):
            look = look.resized(wider, taller) or look
        case ("turn", str(way)):
            look = look.turned[TURNS.index(way)]
    return entity._replace(look=look)


def birth(situation: Situation, subject: int, transform: Fact) -> Entity | None:
    _, look, place, dx, dy = transform
    way = (0, 0) if place == "self" else situation.anchors(subject).get(place)
    x, y = situation.corner(subject)
    return Entity(look, x + way[0] + dx, y + way[1] + dy) if way else None


def _observe(situation: Situation, subject: int, became: Entity | None) -> list[Change]:
    look, x, y = situation.scene.entities[subject]
    if became is None:
        return [Change(subject, LOOK, (("vanished",),), look)]
    new, way = became.look, (became.x - x, became.y - y)
    places = _readings("anchor", situation.anchors(subject))
    changes = []
    if new != look:
        facts: list[Fact] = []
        growth = new.width - look.width, new.height - look.height
        if new.shape == look.shape and look.recoloured(new.colour) == new:
            facts += [("recoloured", new.colour)]
            facts += [("colour", *item) for item in situation.colours(subject).items()]
        pinned = all(step in (0, -more) for step, more in zip(way, growth, strict=True))
        if any(growth) and pinned and look.resized(*growth) == new:
            facts.append(("resized", *growth))
        if new.area == look.area and subject < situation.scene.sprites:
            facts += [("turned", TURNS[i]) for i, each in enumerate(look.turned) if each == new]
        if not facts and new.plain and new.colour == look.colour:
            # Without its colour, the new shape serves for entities of any.
            return [Change(subject, LOOK, (("morphed", *way), *places), new.recoloured(0))]
        changes.append(Change(subject, LOOK, (("repainted",), *facts), new))
    if any(way):
        facts = [("moved", *way), *places, *_readings("vector", situation.vectors(subject))]
        changes.append(Change(subject, MOVE, tuple(facts), look))
    return changes


def _readings(name: str, vectors: dict[str, Vector]) -> list[Fact]:
    return [(name, key, *vector) for key, vector in vectors.items()]


def _abduce(changes: list[tuple[Fact, ...]]) -> list[list[Fact]]:
    """Each change's abduction set. Those not met lately share one call of the solver."""
    sets = [_abduction_set(facts) for facts in changes]
    new = {facts: found for facts, found in zip(changes, sets, strict=True) if not found}
    facts = [Struct(fact[0], (i, *fact[1:])) for i, change in enumerate(new) for fact in change]
    waiting = list(new.values())
    for (explains,) in abduce(facts, "frames_abduce") if new else ():
        match explains.args:
            case (int(i), Struct(name, args)):
                waiting[i].append((name, *args))
            case (int(i), name):
                waiting[i].append((name,))
    return [found or new[facts] for facts, found in zip(changes, sets, strict=True)]


@lru_cache(maxsize=4096)
def _abduction_set(_: tuple[Fact, ...]) -> list[Fact]:
    """Empty until `_abduce` has filled it."""
    return []
