"""What became of each entity between two frames, and which things turn out to be sprites."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from pysym.frames.looks import CLEAR, Entity, Grid, Mask, cut, joined, look_of, turn
from pysym.frames.perception import NOBODY, Perception, Scene, surrounding

# These were set on the recorded ARC-AGI-3 games. The limits trade time for what is tracked.
MAX_DISCOVERIES = 12
"""How many possible sprites are examined in one step."""
MAX_BIRTHS, _MAX_PARTS, _MAX_CHANGED = 16, 64, 128
"""How many things may appear, join a sprite at once, or change in one step."""
_NEAR = 2
"""What appears within so many cells of an entity that changed is carried by it."""
_CUT_SHARE, _CUT_CELLS = 5, 256
"""A change of over one part in so many of the frame, and over so many cells, may be a new scene."""
_SPECK = 3
"""A patch of fewer cells is too common for its like elsewhere to show that it moved."""
_TILES = 4
"""So many patches of one look are a floor, across which a lone one may move."""
_SMALL = 64
"""A patch of fewer cells may take any new shape; a larger one can only be stretched."""
_SLIDE = 8
"""What is pushed goes less than so many times as far as what pushes it."""
_MOSTLY = 0.5
"""The share of an entity's cells that must change for it to have changed as a whole."""


class TrackedStep(NamedTuple):
    """A transition, told in entities. Rendering it gives the next frame."""

    before: Scene
    after: Scene
    fates: dict[int, Entity | None]
    """By index in `before`: what the entity became, or None if it vanished."""
    births: list[tuple[int, Entity]]
    """What appeared, each with the index of the entity that carries it, or NOBODY."""
    cut: bool = False
    """Whether the scene was replaced, so that entities tell nothing."""


def track(
    perception: Perception, before: Scene, frame: Grid, clicked: Entity | None
) -> TrackedStep:
    """Explain the next frame, and let perception learn from it."""
    changed = before.frame != frame
    if not changed.any():
        return TrackedStep(before, before, {}, [])
    after = perception.see(frame, before.entities[: before.sprites])
    fates, left = _follow_sprites(perception, before, after, changed)
    wholesale = int(np.count_nonzero(changed)) > max(frame.size // _CUT_SHARE, _CUT_CELLS)
    found = []
    if left.any():
        found = _discover(perception, before, after, left, wholesale)
        found = found or _pushed(before, after, fates, left)
    if found := found or _fused(perception, before, fates):
        for entity in found:
            box, mask, _ = entity.cells(frame.shape)
            perception.watch(entity.look)
            perception.ground[box][mask] = CLEAR
        parts = [e for e in before.entities[: before.sprites] if all(e.gap(f) >= 0 for f in found)]
        before = perception.see(before.frame, parts + found)
        after = perception.see(frame, before.entities[: before.sprites])
        fates, left = _follow_sprites(perception, before, after, changed)
    if wholesale and 2 * np.count_nonzero(left) > np.count_nonzero(changed):
        perception.ground = np.full_like(frame, CLEAR)
        return TrackedStep(before, perception.see(frame), {}, [], cut=True)
    _note_movers(perception, before, fates)
    unseen = (perception.ground == CLEAR) & changed & ~left
    if left.any():
        _follow_patches(before, after, left, fates)
        for index, fate in fates.items():
            if index < before.sprites and fate and fate.look not in perception.mobile:
                perception.watch(fate.look)
                after = perception.see(frame, after.entities[: after.sprites])
    if _forget_figures(perception, before, after, fates):
        after = perception.see(frame, after.entities[: after.sprites])
    perception.remember(after)
    wrong = (perception.render(before, fates) != frame) & ~unseen
    return TrackedStep(before, after, fates, _births(before, frame, wrong, fates, clicked))


def _distance(one: Entity, other: Entity) -> int:
    across = 2 * (one.x - other.x) + one.look.width - other.look.width
    down = 2 * (one.y - other.y) + one.look.height - other.look.height
    return abs(across) + abs(down)


def _differing(one: Scene, other: Scene, sprites: bool) -> list[int]:
    span = range(one.sprites) if sprites else range(len(one.entities))
    return [i for i in span if one.entities[i] not in other.index]


def _follow_sprites(
    perception: Perception, before: Scene, after: Scene, changed: Mask
) -> tuple[dict[int, Entity | None], Mask]:
    """The sprites that moved or turned, and the changed cells which that leaves unexplained."""
    gone = _differing(before, after, sprites=True)
    new = [after.entities[i] for i in _differing(after, before, sprites=True)]
    pairs = [
        (i, entity)
        for i in gone
        for entity in new
        if entity.look.family == before.entities[i].look.family
    ]

    def shift(i: int, entity: Entity) -> tuple[int, int]:
        return entity.x - before.entities[i].x, entity.y - before.entities[i].y

    votes = Counter(shift(*pair) for pair in pairs)
    pairs.sort(key=lambda p: (-votes[shift(*p)], _distance(before.entities[p[0]], p[1])))
    fates: dict[int, Entity | None] = {}
    left, taken = changed.copy(), set()
    for i, entity in pairs:
        if i not in fates and entity not in taken:
            fates[i] = entity
            taken.add(entity)
            box, mask, _ = entity.cells(left.shape)
            left[box] &= ~mask
            box, mask, _ = before.entities[i].cells(left.shape)
            known = perception.ground[box]
            revealed = (known == CLEAR) | (known == after.frame[box])
            revealed |= before.ground[box] == after.frame[box]
            revealed |= (after.owner[box] != NOBODY) & (after.owner[box] < after.sprites)
            left[box] &= ~(mask & revealed)
    return fates, left


def _forget_figures(
    perception: Perception, before: Scene, after: Scene, fates: dict[int, Entity | None]
) -> bool:
    """What has turned into a sprite where it stood was never ground. True if there was any."""
    arrived, found = {fates.get(i, before.entities[i]) for i in range(before.sprites)}, False
    for index, sprite in enumerate(after.entities[: after.sprites]):
        if sprite not in arrived:
            covered = before.owner[after.owner == index]
            for i, count in Counter(covered[covered >= before.sprites].tolist()).items():
                if 2 * count > before.entities[i].look.area:
                    perception.ground[(before.owner == i) & (after.owner == index)] = CLEAR
                    found = True
    return found


def _note_movers(perception: Perception, before: Scene, fates: dict[int, Entity | None]) -> None:
    movers = [before.entities[index] for index in fates]
    for entity, fate in zip(movers, fates.values(), strict=True):
        if fate and fate[1:] != entity[1:]:
            perception.watch(fate.look)
            perception.note_stride(fate.x - entity.x, fate.y - entity.y)
            if all(other is entity or other.gap(entity) > 0 for other in movers):
                perception.alone.add(entity.look.family)


def _discover(
    perception: Perception, before: Scene, after: Scene, left: Mask, wholesale: bool
) -> list[Entity]:
    """New sprites: what went from one place and came to another, with all that went with it."""
    gone = [before.entities[i] for i in _differing(before, after, sprites=False)]
    new = [after.entities[i] for i in _differing(after, before, sprites=False)]
    counts = Counter(entity.look for entity in before.entities)
    movers = Counter(entity.look for entity in gone)
    tiles = {(entity.look.shape, entity.x, entity.y): entity for entity in new}
    loose = [e for e in gone if e.look.family not in perception.alone]
    found: list[Entity] = []
    used: set[Entity] = set()
    gone.sort(key=lambda entity: (counts[entity.look], -entity.look.area))
    for entity in [e for e in gone if _share(left, e)][:MAX_DISCOVERIES]:
        look = entity.look
        kin = [e for e in new if e.look.area == look.area and e.look.colour == look.colour]
        kin = [e for e in kin if e.look.family == look.family and _share(left, e)]
        if _share(left, entity) < _MOSTLY:  # a floor can look mirrored when what is on it moves
            kin = [e for e in kin if e.look == look]
        if entity in used or not kin:
            continue
        target = min(kin, key=lambda other: (other.look != look, _distance(entity, other)))
        box, mask, _ = entity.cells(left.shape)
        if (heir := tiles.get((look.shape, entity.x, entity.y))) and heir.look.plain:
            # Tiles change colour, unless a lone one has changed places with one of many.
            swapped = Entity(heir.look, target.x, target.y) in before.index
            both = sum(e.look.shape == look.shape for e in gone) == 2
            if counts[look] > 1 or counts[heir.look] < _TILES or not (swapped and both):
                continue
        if counts[look] > movers[look] or look.area < _SPECK:
            floor = surrounding(before.bordered, entity)
            if wholesale or look.area < _SPECK or floor not in after.frame[box][mask]:
                continue  # it was covered, not moved
        inside = [e for e in before.entities if _within(e, entity)]
        others = [e for e in dict.fromkeys(loose + inside) if e not in used and e != entity]
        ways = [way for way, turned in enumerate(look.turned) if turned == target.look]
        groups = [_companions(entity, target, way, others, after, left) for way in ways]
        group = max(groups, key=lambda group: sum(part.look.area for part in group))
        whole = joined(group)
        used.update(group)
        if whole.look not in perception.mobile and (len(group) > 1 or target[1:] != entity[1:]):
            found.append(whole)
            if len(group) == 1:
                perception.watch(target.look)
    return found


def _pushed(
    before: Scene, after: Scene, fates: dict[int, Entity | None], left: Mask
) -> list[Entity]:
    """What a sprite seems to have covered, but which has turned up further along its way."""
    found = []
    for index, fate in fates.items():
        old = before.entities[index]
        if not fate or fate[1:] == old[1:]:
            continue
        box, mask, _ = fate.cells(left.shape)
        for i in np.unique(before.owner[box][mask]).tolist():
            if i >= before.sprites and (thing := before.entities[i]).look.area >= _SPECK:
                shifts = (((fate.x - old.x) * n, (fate.y - old.y) * n) for n in range(1, _SLIDE))
                if any(_has_come(thing.moved(*shift), after, left) for shift in shifts):
                    found.append(thing)
    return found


def _has_come(entity: Entity, after: Scene, left: Mask) -> bool:
    box, mask, pixels = entity.cells(left.shape)
    return _share(left, entity) > _MOSTLY and bool((after.frame[box] == pixels)[mask].all())


def _fused(perception: Perception, before: Scene, fates: dict[int, Entity | None]) -> list[Entity]:
    """Plain sprites that touch and have moved as one, none of which has ever moved alone."""
    groups: dict[tuple[int, int], list[Entity]] = {}
    for index, fate in fates.items():
        old = before.entities[index]
        if (
            fate
            and fate.look == old.look
            and old.look.plain
            and old.look.family not in perception.alone
        ):
            group = groups.setdefault((fate.x - old.x, fate.y - old.y), [])
            if not group or any(old.gap(other) <= 0 for other in group):
                group.append(old)
    wholes = [joined(group) for group in groups.values() if len(group) > 1]
    return [whole for whole in wholes if not whole.look.plain]


def _within(part: Entity, whole: Entity) -> bool:
    across = 0 <= part.x - whole.x <= whole.look.width - part.look.width
    return across and 0 <= part.y - whole.y <= whole.look.height - part.look.height


def _share(cells: Mask, entity: Entity) -> float:
    box, mask, _ = entity.cells(cells.shape)
    return np.count_nonzero(cells[box] & mask) / entity.look.area


def _companions(
    anchor: Entity, target: Entity, way: int, others: list[Entity], after: Scene, left: Mask
) -> list[Entity]:
    """The anchor, and the entities touching it that made the same turn and move."""
    group, whole, waiting = [anchor], anchor, list(others)
    while near := [other for other in waiting if other.gap(whole) <= 0][:_MAX_PARTS]:
        for other in near:
            waiting.remove(other)
            # The part's new corner: turn the vector between the centres, in half cells.
            dx = 2 * (other.x - anchor.x) + other.look.width - anchor.look.width
            dy = 2 * (other.y - anchor.y) + other.look.height - anchor.look.height
            dx = -dx if way > 3 else dx
            for _ in range(way % 4):
                dx, dy = dy, -dx
            look = look_of(turn(other.look.pixels, way))
            x = target.x + (dx + target.look.width - look.width) // 2
            y = target.y + (dy + target.look.height - look.height) // 2
            image = Entity(look, x, y)
            box, mask, pixels = image.cells(left.shape)
            arrived = mask.sum() == look.area and (after.frame[box] == pixels)[mask].all()
            if arrived and (
                _within(other, anchor) or _share(left, image) > (_MOSTLY if way else 0)
            ):
                group.append(other)
        whole = joined(group)
    return group


def _follow_patches(
    before: Scene, after: Scene, left: Mask, fates: dict[int, Entity | None]
) -> None:
    """Add what changed colour, changed shape or vanished. The most wholly changed go first."""
    shares = {
        i: share
        for i in _differing(before, after, sprites=False)
        if i not in fates and (share := _share(left, before.entities[i]) + 1e-6)
    }
    wholly = np.isin(
        before.owner, [i for i in shares if i >= before.sprites and shares[i] > _MOSTLY]
    )
    beneath, taken = before.beneath(wholly, wholly), set(fates.values())
    new = [after.entities[i] for i in _differing(after, before, sprites=False)]
    outlines = {(entity.look.shape, entity.x, entity.y): entity for entity in new}
    for i in sorted(shares, key=lambda i: (-shares[i], before.entities[i].look.area))[
        :_MAX_CHANGED
    ]:
        entity = before.entities[i]
        box, mask, pixels = entity.cells(left.shape)
        now, under = after.frame[box], beneath
        if i >= before.sprites and shares[i] <= _MOSTLY and (left[box] & mask).any():
            under = before.beneath(own := before.owner == i, own & left)
        bare = now == under[box]
        fate = outlines.get((entity.look.shape, entity.x, entity.y))
        if fate is None and not bare[mask].any() and mask.shape == entity.look.mask.shape:
            repainted = cut(after.frame, box, mask)
            if i < before.sprites or (repainted.look.plain and (now != pixels)[mask].all()):
                fate = repainted
        if fate is None:
            fate = _heir(entity, [e for e in new if e not in taken], left, shares[i])
        if i >= before.sprites and shares[i] <= _MOSTLY and not _is_resized(entity, fate):
            continue  # something has come over part of it, or gone from beside it
        # Keep the fate only if it gets most of the cells right that it speaks for.
        claimed, right = np.zeros_like(left), np.zeros_like(left)
        claimed[box], right[box] = mask, mask & bare
        if fate:
            box, mask, pixels = fate.cells(left.shape)
            claimed[box] |= mask
            right[box] = np.where(mask, after.frame[box] == pixels, right[box])
        elif (now == pixels)[mask & ~bare].any():
            continue
        if 2 * np.count_nonzero(right & left) > np.count_nonzero(claimed & left):
            fates[i] = fate
            taken.add(fate)
            left &= ~right


def _is_resized(entity: Entity, fate: Entity | None) -> bool:
    if fate is None:
        return False
    growth = fate.look.width - entity.look.width, fate.look.height - entity.look.height
    return entity.look.area < _SMALL or entity.look.resized(*growth) == fate.look


def _heir(entity: Entity, new: list[Entity], left: Mask, share: float) -> Entity | None:
    """The new entity of the same colour that this one has most likely turned into."""
    area = entity.look.area
    kin = [e for e in new if e.look.colour == entity.look.colour]
    if overlapping := [e for e in kin if e.gap(entity) < 0 and share < 1]:
        return max(overlapping, key=lambda e: min(e.look.area, area) / max(e.look.area, area))
    kin = [e for e in kin if area < 2 * e.look.area < 4 * area and _share(left, e) > _MOSTLY]
    sure = area >= _SPECK or len(kin) == 1
    return min(kin, key=lambda e: _distance(entity, e), default=None) if sure else None


def _births(
    before: Scene, frame: Grid, wrong: Mask, fates: dict[int, Entity | None], clicked: Entity | None
) -> list[tuple[int, Entity]]:
    """The cells that no fate explains, as things that appeared on or beside an entity."""
    if not wrong.any():
        return []
    labels, _ = ndimage.label(ndimage.maximum_filter(wrong, 2), np.ones((3, 3)))
    labels[~wrong] = 0
    likely = [before.index[clicked]] if clicked in before.index else []
    likely += sorted(fates, key=lambda i: -before.entities[i].look.area)
    carried: dict[int | str, list[Entity]] = {}
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        born = cut(frame, box, mask := labels[box] == label)
        near = [
            i
            for i in likely
            if min(born.gap(e) for e in (before.entities[i], fates.get(i)) if e) <= _NEAR
        ]
        host = near[0] if near else int(np.bincount(before.owner[box][mask] + 1).argmax()) - 1
        carried.setdefault(born.look if host == NOBODY else host, []).append(born)
    births = [(k if isinstance(k, int) else NOBODY, joined(parts)) for k, parts in carried.items()]
    return sorted(births, key=lambda birth: -birth[1].look.area)[:MAX_BIRTHS]
