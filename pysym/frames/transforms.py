"""Transforms: abducing those that compute an observed change, applying one, and their price.

A transform is a tuple `(name, *arguments)`; `asp/frames_abduce.lp` says which there are.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from pysym.core.abduce import abduce
from pysym.errors import InputError
from pysym.frames.describe import Fact, Situation, Vector
from pysym.frames.looks import MAX_COLOUR, TURNS, Entity, Look, is_way
from pysym.frames.perception import NOBODY
from pysym.frames.tracking import TrackedStep
from pysym.induce.past import OnlineExample
from pysym.logic.terms import Struct
from pysym.solvers import encodings

MOVE, LOOK, APPEAR = "move", "look", "appear"
"""The aspects of an entity. The scene has one for each look that can appear in it."""

TRANSFORMS = {
    "move": "move by ({},{})",
    "follow": "move along its {} times ({},{})",
    "jump": "jump to {} + ({},{})",
    "slide_x": "slide to the column of {} + {}",
    "slide_y": "slide to the row of {} + {}",
    "vanish": "vanish",
    "recolour": "take colour {}",
    "copy_colour": "take the colour of its neighbour ({})",
    "resize": "grow by ({},{})",
    "become": "look like {}",
    "turn": "turn ({})",
    "morph": "take the shape {} at {} + ({},{})",
    "appear": "{} appears at {} + ({},{})",
    "arise": "{} arises at {} + ({},{})",
}
"""Those that can be drawn, in words."""
MOVING = ("move", "follow", "jump", "slide_x", "slide_y")
DRAWING = ("become", "morph", "appear", "arise")
"""Their first argument is a look."""

_MAX_REMEMBERED = 4096
_abduced: dict[tuple[encodings.Replacements, tuple[Fact, ...]], list[Fact]] = {}


class Change(NamedTuple):
    """How one aspect of one subject was seen to change."""

    subject: int
    aspect: Hashable
    facts: tuple[Fact, ...]
    """What was observed, and the readings that may explain it."""
    look: Look


def aspect_of(transform: object) -> Hashable:
    """The aspect that a transform changes; None if it is not one that can be drawn."""
    match transform:
        case ("move", int(x), int(y)) | ("follow" | "jump", str(), int(x), int(y)) if is_way(x, y):
            return MOVE
        case ("slide_x" | "slide_y", str(), int(x)) if is_way(x):
            return MOVE
        case ("vanish",) | ("become", Look()) | ("copy_colour", str()):
            return LOOK
        case ("recolour", int(colour)) if 0 <= colour <= MAX_COLOUR:
            return LOOK
        case ("resize", int(x), int(y)) | ("morph", Look(), str(), int(x), int(y)) if is_way(x, y):
            return LOOK
        case ("turn", way) if way in TURNS:
            return LOOK
        case ("appear" | "arise" as name, Look() as look, str(), int(x), int(y)) if is_way(x, y):
            return APPEAR if name == "appear" else (name, look)
    return None


def examples(
    situation: Situation,
    event: TrackedStep,
    usable: Callable[[Fact, Hashable], bool],
    settled: Mapping[int, Mapping[Hashable, Fact]],
) -> list[OnlineExample]:
    """One example for each entity, and last one for the scene.

    `usable` says whether a law may give a transform as the explanation of an aspect. The changes
    of the `settled` subjects have their explanations, and no others are looked for.
    """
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
    for change in observed:
        if known := settled.get(change.subject, {}).get(change.aspect):
            changes.setdefault(change.subject, {})[change.aspect] = [known]
    observed = [each for each in observed if each.aspect not in settled.get(each.subject, ())]
    for change, found in zip(observed, _abduce([change.facts for change in observed]), strict=True):
        named = [(t[0], change.look, *t[2:]) if t[1:2] == ("it",) else t for t in found]
        if explanations := [each for each in named if usable(each, change.aspect)]:
            changes.setdefault(change.subject, {})[change.aspect] = explanations
    examples = []
    for subject, (look, _, _) in enumerate(entities):
        changed, harmless = changes.get(subject, {}), []
        if LOOK not in changed:
            harmless = [(LOOK, ("become", look)), (LOOK, ("recolour", look.colour))]
            for name, colour in situation.colours(subject).items():
                if colour == look.colour:
                    harmless.append((LOOK, ("copy_colour", name)))
        examples.append(OnlineExample(situation.conditions(subject), changed, harmless))
    scene = len(entities)
    return [*examples, OnlineExample(situation.conditions(scene), changes.get(scene, {}))]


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
    """The entity that a transform brings; None if its place is not there."""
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
    if len(_abduced) > _MAX_REMEMBERED:
        _abduced.clear()
    replaced = encodings.replacements()
    sets = {change: _abduced.get((replaced, change)) for change in changes}
    new: dict[tuple[Fact, ...], list[Fact]] = {c: [] for c in sets if sets[c] is None}
    if new:
        facts = [Struct(f[0], (i, *f[1:])) for i, change in enumerate(new) for f in change]
        waiting = list(new.values())
        for explains in (each for answer in abduce(facts, "frames_abduce") for each in answer):
            match explains:
                case Struct("explains", (int(i), Struct(name, args))) if 0 <= i < len(new):
                    waiting[i].append((name, *args))
                case Struct("explains", (int(i), str(name))) if 0 <= i < len(new):
                    waiting[i].append((name,))
                case Struct("explains"):
                    raise InputError(
                        f"frames_abduce.lp: {explains} names no change or no transform"
                    )
        _abduced.update({(replaced, change): found for change, found in new.items()})
    return [sets[change] or new.get(change, []) for change in changes]
