"""From a frame to entities, and from changed entities back to a frame.

A scene has two layers. Sprites are things that have been seen to move: they may have many colours,
and keep their whole look while partly hidden. Beneath them lies the ground, as it was last seen;
its patches of one colour are entities too, but for the largest, which are backdrop.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import ndimage

from pysym.frames.looks import CLEAR, Entity, Grid, Look, Mask, cut, draw, look_of

# These were set on the recorded ARC-AGI-3 games. The limits trade time for what is seen.
MAX_SPRITES = 64
"""How many looks are watched for: those that moved most recently."""
MAX_ENTITIES = 400
"""In a frame with more patches than this, the smallest are left to the backdrop."""
MAX_STRIDES, _MAX_LOST = 16, 8
"""At how many recent offsets, and for how many sprites, a partly hidden one is looked for."""
_GLIMPSE = 4
"""One part in so many of a sprite is enough to tell it by."""
_SAMPLE = 6
"""How many cells of a look are compared first, to rule most places out quickly."""
BACKDROP = 3
"""A patch is backdrop if it fills more than one part in so many of the frame."""
EDGE = -2
"""The colour of what lies outside the frame."""
NOBODY = -1
_IN_PLANE = np.pad(np.ones((1, 3, 3), np.bool_), ((1, 1), (0, 0), (0, 0)))


@dataclass(eq=False)
class Scene:
    """A frame, seen as entities."""

    frame: Grid
    ground: Grid
    """The frame without its sprites."""
    entities: list[Entity]
    """The sprites, then the patches of the ground."""
    sprites: int
    owner: Grid
    """For each cell, the index of the entity that shows there, or NOBODY."""
    hidden: frozenset[int]
    """The sprites that do not show in full."""
    notes: dict[str, Any] = field(default_factory=dict, init=False)
    """What others have worked out about this scene."""

    @cached_property
    def bordered(self) -> Grid:
        """The frame with a border of EDGE."""
        return _bordered(self.frame)

    @cached_property
    def index(self) -> dict[Entity, int]:
        """Each entity's place among `entities`."""
        return {entity: i for i, entity in enumerate(self.entities)}

    def at(self, x: int, y: int) -> Entity | None:
        """The entity that shows in a cell."""
        owner = self.owner[y, x] if x >= 0 else NOBODY
        return None if owner == NOBODY else self.entities[owner]

    def beneath(self, erased: Mask, bared: Mask) -> Grid:
        """The ground with some cells erased: those left bare take the colour round them."""
        ground, rest = self.ground.copy(), _bordered(np.where(erased, CLEAR, self.ground))
        labels, _ = ndimage.label(bared, _IN_PLANE[1])
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            hole = labels[box] == label
            ground[box][hole] = surrounding(rest, cut(ground, box, hole))
        return ground


@dataclass(eq=False)
class Perception:
    """What has been learned about seeing: the sprites, the ground, and what hides what."""

    mobile: dict[Look, None] = field(default_factory=dict)
    alone: set[str] = field(default_factory=set)
    """The families of looks that have moved by themselves, and so are no part of another."""
    strides: dict[tuple[int, int], None] = field(default_factory=dict)
    hides: set[tuple[int, int]] = field(default_factory=set)
    """Pairs of a sprite's colour and a colour that it passes under."""
    ground: Grid = field(default_factory=lambda: np.empty((0, 0), np.int16))

    def see(self, frame: Grid, earlier: Sequence[Entity] = ()) -> Scene:
        """The scene of a frame. Sprites known from `earlier` are looked for even if hidden."""
        known = self.ground if self.ground.shape == frame.shape else np.full_like(frame, CLEAR)
        owner = np.full_like(frame, NOBODY)
        sprites: list[Entity] = []

        def claim(entity: Entity) -> None:
            box, mask, pixels = entity.cells(frame.shape)
            owner[box][mask & (frame[box] == pixels) & (owner[box] == NOBODY)] = len(sprites)
            sprites.append(entity)

        for entity in _matches(frame, [look for look in self.mobile if not look.plain]):
            box, mask, _ = entity.cells(frame.shape)
            if (owner[box][mask] == NOBODY).all():
                claim(entity)
        if colours := sorted({look.colour for look in self.mobile if look.plain}):
            free = np.where(owner == NOBODY, frame, CLEAR)
            for entity in _patches(free, colours)[0]:
                if entity.look in self.mobile:
                    claim(entity)
        whole = len(sprites)
        for entity in _lost(earlier, sprites):
            if found := self._glimpse(frame, known, owner, entity):
                claim(found)
        ground = _uncovered(frame, known, owner, sprites) if sprites else frame
        patches, labels = _ground_patches(ground.tobytes(), ground.shape)
        labels = np.where(labels == NOBODY, NOBODY, labels + len(sprites))
        owner = np.where(owner == NOBODY, labels, owner)
        hidden = frozenset(range(whole, len(sprites)))
        return Scene(frame, ground, sprites + patches, len(sprites), owner, hidden)

    def remember(self, scene: Scene) -> None:
        """Note the ground that shows, and what hides the sprites that do not."""
        if self.ground.shape != scene.frame.shape:
            self.ground = np.full_like(scene.frame, CLEAR)
        bare = (scene.owner == NOBODY) | (scene.owner >= scene.sprites)
        np.copyto(self.ground, scene.frame, where=bare)
        for index in scene.hidden:
            entity = scene.entities[index]
            box, mask, pixels = entity.cells(scene.frame.shape)
            over = scene.frame[box][mask & (scene.frame[box] != pixels)]
            self.hides.update((entity.look.colour, colour) for colour in set(over.tolist()))

    def forget_ground(self) -> None:
        """In a new layout, the old ground says nothing of what lies under a sprite."""
        self.ground = np.empty((0, 0), np.int16)

    def watch(self, look: Look) -> None:
        """Take things of this look for sprites, whichever way they face."""
        turns = () if look.plain else look.turned[1:]
        for each in (*turns, look):
            self.mobile.pop(each, None)
            self.mobile[each] = None
        for stale in list(self.mobile)[:-MAX_SPRITES]:
            del self.mobile[stale]

    def note_stride(self, dx: int, dy: int) -> None:
        """Expect sprites to move so far, in any direction."""
        for stride in ((dy, dx), (-dy, -dx), (-dx, -dy), (dx, dy)):
            self.strides.pop(stride, None)
            self.strides[stride] = None
        self.strides = dict.fromkeys(list(self.strides)[-MAX_STRIDES:])

    def render(
        self, scene: Scene, fates: Mapping[int, Entity | None], births: Iterable[Entity] = ()
    ) -> Grid:
        """The frame once some entities have become others, or vanished, and more have appeared."""
        canvas, shape = scene.frame.copy(), scene.frame.shape
        if fates:
            going = np.zeros(len(scene.entities) + 1, np.bool_)
            going[list(fates)] = True
            erased = going[scene.owner]
            ground = scene.ground
            if (patches := erased & (scene.owner >= scene.sprites)).any():
                bared = patches.copy()
                for patch in [f for i, f in fates.items() if f and i >= scene.sprites]:
                    box, mask, _ = patch.cells(shape)
                    bared[box] &= ~mask
                ground = scene.beneath(patches, bared)
            np.copyto(canvas, ground, where=erased)
        for index in sorted(scene.hidden - fates.keys()):
            box, mask, pixels = scene.entities[index].cells(shape)
            np.copyto(canvas[box], pixels, where=mask & (canvas[box] != scene.frame[box]))
        # The ground first, and in each layer the large before the small.
        order = sorted(fates, key=lambda i: (i < scene.sprites, -scene.entities[i].look.area, i))
        for index in order:
            if (fate := fates[index]) is None:
                continue
            box, mask, pixels = fate.cells(shape)
            if index >= scene.sprites:
                still = [i for i in range(scene.sprites) if i not in fates]
                mask = mask & ~np.isin(scene.owner[box], still) if still else mask
            else:
                for colour in [over for own, over in self.hides if own == fate.look.colour]:
                    mask = mask & (canvas[box] != colour)
            np.copyto(canvas[box], pixels, where=mask)
        for entity in births:
            draw(canvas, entity)
        return canvas

    def _glimpse(self, frame: Grid, known: Grid, owner: Grid, entity: Entity) -> Entity | None:
        """Where a sprite is now, if part of it shows and the rest could be hidden."""
        best, most = None, 0
        for dx, dy in ((0, 0), *reversed(self.strides)):
            guess = entity.moved(dx, dy)
            box, mask, pixels = guess.cells(frame.shape)
            here, free = frame[box], mask & (owner[box] == NOBODY)
            shown = free & (here == pixels)
            evidence = int(np.count_nonzero(shown & (here != known[box])))
            if not (dx or dy) and not free.any() and mask.any():
                best, most = guess, entity.look.area // _GLIMPSE
            if evidence <= most or _GLIMPSE * evidence < entity.look.area:
                continue
            covering = free & ~shown
            if (here != known[box])[covering].any():
                continue
            colours = set(here[covering].tolist())
            if not (dx or dy) and any((guess.look.colour, c) not in self.hides for c in colours):
                continue  # nothing came over it, so it has shrunk
            if colours and surrounding(_bordered(frame), entity) in colours:
                continue  # nothing hides under its own floor
            if not (entity.look.plain and _spills(frame, known, owner, guess)):
                best, most = guess, evidence
        return best


def surrounding(bordered: Grid, entity: Entity) -> int:
    """The commonest colour round an entity, in a frame with a border of EDGE."""
    rows, columns = (np.concatenate(axis) for axis in zip(*entity.look.rims, strict=True))
    height, width = bordered.shape
    around = bordered[
        np.minimum(np.maximum(rows + entity.y, 0), height - 1),
        np.minimum(np.maximum(columns + entity.x, 0), width - 1),
    ]
    around = around[around >= 0]
    return int(np.bincount(around).argmax()) if len(around) else entity.look.colour


def _bordered(frame: Grid) -> Grid:
    bordered = np.full((frame.shape[0] + 2, frame.shape[1] + 2), EDGE, np.int16)
    bordered[1:-1, 1:-1] = frame
    return bordered


@lru_cache(maxsize=16)
def _ground_patches(cells: bytes, shape: tuple[int, int]) -> tuple[list[Entity], Grid]:
    ground = np.frombuffer(cells, np.int16).reshape(shape)
    return _patches(ground, np.flatnonzero(np.bincount(ground.ravel())).tolist())


def _patches(frame: Grid, colours: list[int]) -> tuple[list[Entity], Grid]:
    """The connected patches of these colours, and the index of each cell's patch."""
    planes = frame == np.array(colours, np.int16)[:, None, None]
    labels = ndimage.label(planes, _IN_PLANE)[0].sum(axis=0)
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    areas[areas * BACKDROP > max(frame.size, 4 * BACKDROP)] = 0
    kept = np.sort(np.argsort(-areas, kind="stable")[:MAX_ENTITIES])
    kept = kept[areas[kept] > 0]
    boxes, entities = ndimage.find_objects(labels), []
    for label, area in zip(kept.tolist(), areas[kept].tolist(), strict=True):
        rows, columns = box = boxes[label - 1]
        pixels = frame[box]
        if area != pixels.size:
            pixels = np.where(labels[box] == label, pixels, CLEAR)
        entities.append(Entity(look_of(pixels), columns.start, rows.start))
    numbers = np.full(len(areas), NOBODY, np.int16)
    numbers[kept] = np.arange(len(kept))
    return entities, numbers[labels]


def _matches(frame: Grid, looks: list[Look]) -> Iterable[Entity]:
    """Each place where one of the looks shows in full, the largest looks first."""
    if not looks:
        return
    height, width = frame.shape
    flat, counts = frame.ravel(), np.bincount(frame.ravel(), minlength=256)
    for look in sorted(looks, key=lambda look: (-look.area, look)):
        rows, columns = look.mask.nonzero()
        colours = look.pixels[rows, columns]
        rarest = counts[colours].argmin()
        y, x = np.divmod(np.flatnonzero(flat == colours[rarest]), width)
        y, x = y - rows[rarest], x - columns[rarest]
        fits = (y >= 0) & (x >= 0) & (y <= height - look.height) & (x <= width - look.width)
        corners, offsets = (y * width + x)[fits], rows * width + columns
        for part in (slice(None, None, max(look.area // _SAMPLE, 1)), slice(None)):
            if len(corners):
                corners = corners[(flat[corners[:, None] + offsets[part]] == colours[part]).all(1)]
        for corner in corners[:MAX_SPRITES].tolist():
            yield Entity(look, corner % width, corner // width)


def _lost(earlier: Sequence[Entity], found: list[Entity]) -> list[Entity]:
    """The earlier sprites that none of those found accounts for."""
    lost = [entity for entity in earlier if entity not in found]
    for entity in found:
        if entity not in earlier:
            kin = [other for other in lost if other.look.family == entity.look.family]
            # Or it is one of them in another guise, which must not linger hidden beneath it.
            kin = kin or [other for other in lost if _is_guise(other, entity)]
            if kin:
                lost.remove(min(kin, key=lambda o: abs(o.x - entity.x) + abs(o.y - entity.y)))
    return sorted(lost, key=lambda entity: -entity.look.area)[:_MAX_LOST]


def _is_guise(old: Entity, new: Entity) -> bool:
    alike = old.look.colour == new.look.colour or old.look.shape == new.look.shape
    return alike and old.gap(new) < 0 and 2 * new.look.area > old.look.area


def _spills(frame: Grid, known: Grid, owner: Grid, entity: Entity) -> bool:
    """Whether more of a plain sprite's colour lies next to it than the ground accounts for."""
    extra: Mask = (frame == entity.look.colour) & (frame != known) & (owner == NOBODY)
    return surrounding(_bordered(np.where(extra, 256, CLEAR).astype(np.int16)), entity) == 256


def _uncovered(frame: Grid, known: Grid, owner: Grid, sprites: list[Entity]) -> Grid:
    """The frame without its sprites. Ground never seen is taken to be like what is round it."""
    ground = np.where(owner == NOBODY, frame, known)
    bordered = None
    for index, entity in enumerate(sprites):
        box, _ = entity.clip(frame.shape)
        mine = owner[box] == index
        # Ground that is much like the sprite is the sprite itself, from before it was known.
        ghost, unseen = mine & (ground[box] == frame[box]), mine & (ground[box] == CLEAR)
        if _GLIMPSE * np.count_nonzero(ghost) > np.count_nonzero(mine):
            unseen |= ghost
        if unseen.any():
            if bordered is None:
                bordered = _bordered(np.where(owner == NOBODY, frame, CLEAR))
            ground[box][unseen] = surrounding(bordered, entity)
    return ground
