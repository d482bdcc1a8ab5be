"""A scene and an action as facts: the conditions that laws test, and the readings that they use.

A condition is a tuple `(name, *arguments)`. Those in `GATES` speak of the whole step; the rest,
of one entity.
"""

from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pysym.frames.history import StepHistory
from pysym.frames.lattice import Lattice
from pysym.frames.looks import Entity, Grid, Look
from pysym.frames.perception import EDGE, Scene

Action = tuple[int, int, int]
Vector = tuple[int, int]
Fact = tuple[Any, ...]

SIDES = ("up", "down", "left", "right")
BACKDROP = (999, 999)
"""Stands for the corner of what was clicked, when that is no entity."""
RECENT = 8
"""How many of the entities that changed last are part of the gate's state."""

MAX_WAYS, MAX_HEADINGS = 8, 256
"""How many different moves are counted for one heading, and how many headings are kept."""
# The next three trade time for the laws that can be said. They were set on the recorded games.
CLICKED_BOXES = 4
"""In how many of the boxes round it a click is described: the smallest."""
CLICK_REACH = 3
"""How many of its own sizes from the entity clicked another is described by its offset."""
NEAR = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24)
"""The distances from a click by which a sprite is described."""
AROUND = 2
"""How many cells from a click a colour is around it."""
BESIDE = 3
"""How many cells from a sprite an entity is beside it."""

# The kinds of condition, each with its number of arguments.
GATES = {"first_step": 0, "click_on": 2, "selection_at": 2, "placed": 3}
GATES |= {"action": 1, "previous": 1, "last_effective": 1, "odd": 1, "selection": 1, "present": 1}
GATES |= {"click_colour": 1, "click_look": 1, "click_in": 4, "click_half": 5}
GATES |= {
    "around_click": 1,
    "meets": 2,
    "gone": 1,
    "steps": 1,
    "count": 2,
    "since": 2,
    "phase": 2,
    "beat": 2,
}
DRAFTED = {"stirs": 0, "changing": 1, "moving": 1, "goes": 3, "arrives": 3}
"""The gates that say what the laws about entities have happen. Only cell laws can test them."""
GATES |= DRAFTED
SELECTORS = {"scene": 0, "sprite": 0, "hidden": 0, "changed": 0, "selected": 0, "home": 2, "at": 2}
SELECTORS |= {"colour": 1, "look": 1, "shape": 1, "width": 1, "height": 1, "column": 1, "row": 1}
SELECTORS |= {"headed": 0, "onto": 1, "onto_only": 1, "facing": 1, "pushed": 0, "bumped": 1}
SELECTORS |= {"clicked": 0, "like_clicked": 0, "above_click": 0, "level_with_click": 0}
SELECTORS |= {"from_click": 2, "touches": 2, "beside": 3, "velocity": 2, "near_click": 1}
OWN_GATE, OWN_SELECTOR = "own_gate", "own_selector"
"""A background's condition is one of these, its predicate, and the text of each argument."""


def is_gate(condition: Fact) -> bool:
    """Whether a condition speaks of the whole step."""
    return condition[0] in GATES or condition[0] == OWN_GATE


class Memory(NamedTuple):
    """The hidden state of one life: what a frame does not show."""

    previous: int | None = None
    """The last action."""
    effective: int | None = None
    """The last action that changed anything."""
    odd: frozenset[int] = frozenset()
    """The actions taken an odd number of times: the modes that they may toggle."""
    selected: Entity | None = None
    """The entity last clicked, if that had an effect or it may be a sprite."""
    velocity: Mapping[Entity, Vector] = {}
    """How the entities that last changed were moving."""
    recent: tuple[Entity, ...] = ()
    homes: Mapping[Entity, Vector] = {}
    """Where the entities that have changed were when this life began."""
    gone: int | None = None
    """The colour of the last entity to vanish, which may be carried."""
    history: StepHistory = StepHistory()

    def identity(self, entity: Entity) -> tuple[int, int, int]:
        """What tells an entity from its likes as it moves: its colour and its home."""
        return entity.look.colour, *self.homes.get(entity, entity[1:])

    def after(
        self,
        scene: Scene,
        action: Action,
        fates: Mapping[int, Entity | None],
        births: list[Entity],
        world: Grid,
    ) -> "Memory":
        """The hidden state after a step that leads to `world`."""
        kind, x, y = action
        odd = self.odd ^ {kind}
        clicked, history = scene.at(x, y), self.history.after(scene.frame, action, world)
        if not fates and not births:
            movable = clicked and (not scene.sprites or scene.index[clicked] < scene.sprites)
            selected = clicked if movable else self.selected
            return self._replace(previous=kind, odd=odd, selected=selected, history=history)
        became = {scene.entities[index]: fate for index, fate in fates.items()}
        selected = clicked or self.selected
        velocity = {new: (new.x - old.x, new.y - old.y) for old, new in became.items() if new}
        recent = [*velocity, *(entity for entity in self.recent if entity not in became)]
        selected = became.get(selected, selected) if selected else None
        homes = {e: home for e, home in self.homes.items() if e not in became and e in scene.index}
        homes |= {new: self.identity(old)[1:] for old, new in became.items() if new}
        latest = tuple(dict.fromkeys(recent))[:RECENT]
        gone = next((old.look.colour for old, new in became.items() if not new), self.gone)
        return Memory(kind, kind, odd, selected, velocity, latest, homes, gone, history)


class State(NamedTuple):
    """A moment of play."""

    scene: Scene
    memory: Memory


class Headings(dict[Fact, dict[Vector, int]]):
    """How far sprites of each colour have gone, and how often, under each action or button."""

    fixed: Mapping[Fact, Vector] = {}
    """The headings that a user has set. Nothing is counted against them."""

    def of(self, cause: Fact, identity: Fact) -> Vector | None:
        """That of the sprite itself, or else of its colour."""
        for key in ((*cause, *identity), (*cause, identity[0])):
            if key in self.fixed:
                return self.fixed[key]
            if counts := self.get(key):
                return max(counts, key=counts.__getitem__)
        return None

    def note(self, cause: Fact, identity: Fact, vector: Vector) -> None:
        """Count one move."""
        keys = (*cause, *identity), (*cause, identity[0])
        if self.fixed.keys().isdisjoint(keys):
            for key in keys:
                counts = self.setdefault(key, {})
                if vector in counts or len(counts) < MAX_WAYS:
                    counts[vector] = counts.get(vector, 0) + 1

    def forget(self) -> None:
        """Keep only those that have been followed most."""
        ranked = sorted(self, key=lambda key: sum(self[key].values()))
        for key in ranked[:-MAX_HEADINGS]:
            del self[key]


class Situation:
    """Everything known of one step before its outcome. The last subject is the scene itself."""

    def __init__(self, state: State, action: Action, headings: Headings, lattice: Lattice) -> None:
        scene, memory = state
        self.scene, self.memory, self.action, self.lattice = scene, memory, action, lattice
        self.clicked = scene.at(*action[1:])
        self.cause = cause_of(scene, action)
        self.headings = {
            i: heading
            for i in range(scene.sprites)
            if (heading := headings.of(self.cause, memory.identity(scene.entities[i])))
        }
        self.gate = self._gate()
        self.selectors = [list(facts) for facts in _attributes(scene)] + [[("scene",)]]
        for i in range(scene.sprites):
            self.selectors[i].append(("home", *memory.identity(scene.entities[i])[1:]))
        self._add_motion()
        self._add_click()
        for entity, vector in memory.velocity.items():
            if entity in scene.index:
                self.selectors[scene.index[entity]] += [("changed",), ("velocity", *vector)]
        if memory.selected in scene.index:
            self.selectors[scene.index[memory.selected]].append(("selected",))

    def conditions(self, subject: int) -> list[Fact]:
        """Everything that holds of a subject in this step."""
        return self.gate + self.selectors[subject]

    def corner(self, subject: int) -> Vector:
        """A subject's top left corner."""
        return self.scene.entities[subject][1:] if subject < len(self.scene.entities) else (0, 0)

    def anchors(self, subject: int) -> dict[str, Vector]:
        """The way from the subject to each place that a transform may refer to."""
        x, y = self.corner(subject)
        places = {"origin": (0, 0)}
        if self.action[1] >= 0:
            places["click"] = self.action[1:]
            if self.lattice.size > 1:
                places["tile"] = self.lattice.corner(*self.action[1:])
        if subject < self.scene.sprites:
            places["home"] = self.memory.identity(self.scene.entities[subject])[1:]
        if self.clicked:
            places["clicked"] = self.clicked[1:]
        if self.memory.selected:
            places["selected"] = self.memory.selected[1:]
        if "click" in places:
            u, w = places.get("tile", places["click"])
            places["halfway"] = (x + u) // 2, (y + w) // 2
        return {name: (there[0] - x, there[1] - y) for name, there in places.items()}

    def vectors(self, subject: int) -> dict[str, Vector]:
        """The motions that a move may repeat, reverse or mirror."""
        entity = self.scene.entities[subject]
        found = {
            "heading": self.headings.get(subject),
            "velocity": self.memory.velocity.get(entity),
        }
        return {name: vector for name, vector in found.items() if vector and any(vector)}

    def colours(self, subject: int) -> dict[str, int]:
        """The colours that the subject may take on."""
        found = dict(_twins(self.scene)[subject])
        for name, entity in (("clicked", self.clicked), ("selected", self.memory.selected)):
            if entity:
                found[name] = entity.look.colour
        return found

    def _gate(self) -> list[Fact]:
        (kind, x, y), memory, scene = self.action, self.memory, self.scene
        gate: list[Fact] = [("action", kind), *(("odd", each) for each in sorted(memory.odd))]
        gate.append(("first_step",) if memory.previous is None else ("previous", memory.previous))
        if memory.effective is not None:
            gate.append(("last_effective", memory.effective))
        if memory.gone is not None:
            gate.append(("gone", memory.gone))
        if x >= 0:
            gate.append(("click_colour", int(scene.frame[y, x])))
            near = scene.frame[
                max(y - AROUND, 0) : y + AROUND + 1, max(x - AROUND, 0) : x + AROUND + 1
            ]
            gate += [("around_click", colour) for colour in sorted(set(near.ravel().tolist()))]
            gate.append(("click_on", *self.cause[1:]))
            around = [
                e
                for e in scene.entities
                if 0 <= x - e.x < e.look.width and 0 <= y - e.y < e.look.height
            ]
            for e in sorted(around, key=lambda e: e.look.width * e.look.height)[:CLICKED_BOXES]:
                place = e.x, e.y, e.look.width, e.look.height
                gate.append(("click_in", *place))
                upright = "down" if 2 * (y - e.y) >= e.look.height else "up"
                across = "right" if 2 * (x - e.x) >= e.look.width else "left"
                gate += [("click_half", *place, upright), ("click_half", *place, across)]
        if self.clicked:
            gate.append(("click_look", self.clicked.look))
        if memory.selected:
            gate += [("selection", memory.selected.look), ("selection_at", *memory.selected[1:])]
        notable = [entity for entity in memory.recent if entity in scene.index]
        notable += scene.entities[: min(scene.sprites, RECENT)]
        gate += [("present", entity.look) for entity in notable]
        gate += [("placed", *entity) for entity in notable]
        return list(dict.fromkeys(gate))

    def _add_motion(self) -> None:
        """What each sprite would run into, if it went the way that this action has sent it."""
        scene, shape = self.scene, self.scene.frame.shape
        waiting = list(self.headings)
        for i in waiting:
            entity, facts, (dx, dy) = scene.entities[i], self.selectors[i], self.headings[i]
            box, mask, _ = entity.moved(dx, dy).cells(shape)
            ahead = mask & (scene.owner[box] != i)
            onto = sorted(set(scene.frame[box][ahead].tolist()))
            if int(mask.sum()) < entity.look.area:
                onto.append(EDGE)
            side = "right" if dx > 0 else "left"
            if abs(dy) > abs(dx):
                side = "down" if dy > 0 else "up"
            facts += [("facing", f[2]) for f in facts if f[:2] == ("touches", side)]
            facts += [("headed",), *(("onto", colour) for colour in onto)]
            meetings = [("meets", entity.look.colour, colour) for colour in onto]
            self.gate += [fact for fact in meetings if fact not in self.gate]
            if len(onto) == 1:
                facts.append(("onto_only", *onto))
            for j in sorted(set(scene.owner[box][ahead].tolist())):
                pushed = [("pushed",), ("bumped", entity.look.colour)] if j >= 0 else []
                self.selectors[j] += [fact for fact in pushed if fact not in self.selectors[j]]
                if 0 <= j < scene.sprites and j not in self.headings:
                    self.headings[j] = dx, dy
                    waiting.append(j)

    def _add_click(self) -> None:
        if (x := self.action[1]) >= 0:
            y = self.action[2]
            for entity, facts in zip(
                self.scene.entities[: self.scene.sprites], self.selectors, strict=False
            ):
                dx = max(entity.x - x, x - entity.x - entity.look.width + 1, 0)
                dy = max(entity.y - y, y - entity.y - entity.look.height + 1, 0)
                facts += [("near_click", far) for far in NEAR if dx * dx + dy * dy <= far * far]
        if not (clicked := self.clicked):
            return
        reach = CLICK_REACH * max(clicked.look.width, clicked.look.height)
        for entity, facts in zip(self.scene.entities, self.selectors, strict=False):
            dx, dy = entity.x - clicked.x, entity.y - clicked.y
            if entity == clicked:
                facts.append(("clicked",))
                continue
            if abs(dx) + abs(dy) <= reach:
                facts.append(("from_click", dx, dy))
            if entity.look.colour == clicked.look.colour:
                facts.append(("like_clicked",))
            if not dx:
                facts.append(("above_click",))
            if not dy:
                facts.append(("level_with_click",))


def cause_of(scene: Scene, action: Action) -> Fact:
    """The action; for a click, with the corner of what was clicked."""
    if clicked := scene.at(*action[1:]):
        return action[0], *clicked[1:]
    return (action[0], *BACKDROP) if action[1] >= 0 else (action[0], -1, -1)


def _attributes(scene: Scene) -> list[tuple[Fact, ...]]:
    """For each entity, the conditions that do not depend on the action or the past."""
    if "attributes" not in scene.notes:
        found, sprites = [], scene.entities[: min(scene.sprites, RECENT)]
        height, width = scene.frame.shape
        for i, entity in enumerate(scene.entities):
            look, x, y = entity
            if x < 0 or y < 0 or x + look.width > width or y + look.height > height:
                window = b""
            else:
                window = scene.bordered[y : y + look.height + 2, x : x + look.width + 2].tobytes()
            facts = _own(entity, window)
            if i < scene.sprites:
                facts += (("sprite",),)
            if i in scene.hidden:
                facts += (("hidden",),)
            for other in sprites:
                if other is not entity and entity.gap(other) <= BESIDE:
                    facts += (("beside", other.look.colour, other.x - x, other.y - y),)
            found.append(tuple(dict.fromkeys(facts)) if sprites else facts)
        scene.notes["attributes"] = found
    attributes: list[tuple[Fact, ...]] = scene.notes["attributes"]
    return attributes


@lru_cache(maxsize=2048)
def _own(entity: Entity, window: bytes) -> tuple[Fact, ...]:
    look, x, y = entity
    facts: list[Fact] = [("colour", look.colour), ("look", look), ("shape", look.shape)]
    facts += [("width", look.width), ("height", look.height)]
    facts += [("at", x, y), ("column", x), ("row", y)]
    if window:
        around = np.frombuffer(window, np.int16).reshape(look.height + 2, -1)
        for side, rim in zip(SIDES, look.rims, strict=True):
            facts += [("touches", side, colour) for colour in sorted(set(around[rim].tolist()))]
    return tuple(facts)


def _twins(scene: Scene) -> list[dict[str, int]]:
    """For each entity, the colour of its nearest neighbour of the same shape on each side."""
    if "twins" not in scene.notes:
        found: list[dict[str, int]] = [{} for _ in scene.entities]
        looks: list[Look] = [entity.look for entity in scene.entities]
        for back, forth, line, place in (("up", "down", 1, 2), ("left", "right", 2, 1)):
            keys = sorted(
                (e.look.shape, e[line], e[place], i) for i, e in enumerate(scene.entities)
            )
            for one, other in pairwise(keys):
                if one[:2] == other[:2]:
                    found[one[3]][forth] = looks[other[3]].colour
                    found[other[3]][back] = looks[one[3]].colour
        scene.notes["twins"] = found
    twins: list[dict[str, int]] = scene.notes["twins"]
    return twins
