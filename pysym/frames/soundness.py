"""What must hold of a stored frames model, beyond its types, for it to predict and learn."""

from typing import Any

import numpy as np

from pysym.core.stored import check
from pysym.frames.describe import GATES, OWN_GATE, OWN_SELECTOR, SELECTORS, Memory
from pysym.frames.gauges import MAX_BUDGET, Gauge, Lane
from pysym.frames.history import StepHistory
from pysym.frames.lattice import MAX_TILE, Lattice
from pysym.frames.looks import CLEAR, MAX_COLOUR, MAX_SIDE, Entity, is_way
from pysym.frames.model_parts import ModelParts
from pysym.frames.perception import NOBODY, Perception, Scene
from pysym.frames.transforms import TRANSFORMS, aspect_of
from pysym.induce.past import Past
from pysym.logic.printer import is_name


def is_grid(cells: Any, low: int = 0, high: int = MAX_COLOUR) -> bool:
    """Whether an array is a frame, or like one but for the range of its cells."""
    if not isinstance(cells, np.ndarray) or cells.dtype != np.int16 or not cells.size:
        return False
    return bool(low <= cells.min() and cells.max() <= high)


def is_fact(term: Any) -> bool:
    """Whether a term is a name with numbers and words for arguments."""
    named = isinstance(term, tuple) and bool(term) and isinstance(term[0], str)
    named = named and is_name(term[0])
    return named and all(isinstance(part, int | str) for part in term)


def is_gate_term(term: Any) -> bool:
    """Whether a term is a gate that a law could have."""
    return is_fact(term) and (GATES.get(term[0]) == len(term) - 1 or _is_own(term))


def is_sound(record: object) -> bool:
    """Whether the fields of a record, each of the right type, fit together."""
    match record:
        case Lane(top, left, height, width, _, full, spent):
            inside = 0 <= top < top + height <= MAX_SIDE and 0 <= left < left + width <= MAX_SIDE
            return inside and _is_colour(full) and _is_colour(spent)
        case Gauge(lane=lane, unit=unit, counts=counts, losses=losses):
            shaped = counts.shape == losses.shape == Gauge(lane).counts.shape
            finite = losses.dtype == np.float32 and bool(np.isfinite(losses).all())
            counted = min(record.hits, record.misses, record.ticks, record.flaws) >= 0
            divides = unit > 0 and lane.length % unit == 0
            return shaped and finite and counted and divides and is_grid(counts, 0, MAX_BUDGET + 1)
        case Scene(frame, ground, entities, sprites, owner, hidden):
            shaped = frame.shape == ground.shape == owner.shape
            owned = is_grid(owner, NOBODY, len(entities) - 1) and 0 <= sprites <= len(entities)
            seen = is_grid(frame) and is_grid(ground, CLEAR)
            return shaped and owned and seen and all(0 <= i < sprites for i in hidden)
        case Perception(ground=ground):
            return not ground.size or is_grid(ground, CLEAR)
        case StepHistory(trail, counts, changes, clicks, start, former, age):
            planes = [start, former, age, *(moment.frame for moment in trail)]
            if start is None:
                return record == StepHistory()
            alike = all(p is not None and is_grid(p) and p.shape == start.shape for p in planes)
            counted = min((changes, *counts.values())) >= 0
            return alike and counted and all(0 <= n < MAX_SIDE for click in clicks for n in click)
        case Lattice(size, x, y, edges, clicks):
            if clicks.shape[1] != 4 or (clicks.size and not is_grid(clicks, 0, MAX_SIDE)):
                return False
            sane = edges.dtype == np.float32 and bool(
                np.isfinite(edges).all() and edges.min(initial=0) >= 0
            )
            return (
                sane
                and len(edges) == 2
                and 0 < size <= MAX_TILE
                and 0 <= min(x, y) <= max(x, y) < size
            )
        case Memory(velocity=velocity, homes=homes):
            return all(is_way(*way) for way in (*velocity.values(), *homes.values()))
        case Entity(_, x, y):
            return is_way(x, y)
    return True


def vet_model(model: ModelParts) -> None:
    """Refuse the parts that are no records, if they make no sense."""
    keyed = all(len(key) in (4, 6) for key in model.headings)
    ways = (way for counts in model.headings.values() for way in counts)
    check(keyed and all(is_way(*way) for way in ways), "headings", "one is out of range")
    check(all(map(is_grid, model.successors.values())), "successors", "one is no frame")
    if model.last:
        before, _, after = model.last
        same = before.shape == after.shape
        check(same and is_grid(before) and is_grid(after), "last", "it is no pair of frames")


def vet_terms(past: Past) -> None:
    """Refuse conditions and transforms that no law could have."""
    for term in past.conditions.terms:
        known = is_fact(term) and (term[0] in GATES or term[0] in SELECTORS or _is_own(term))
        check(known, "past.conditions", f"{term!r} is unknown")
    for aspect, transform in past.effects.terms:
        known = is_fact(transform) and transform[0] not in GATES | SELECTORS
        known = known and (transform[0] not in TRANSFORMS or aspect_of(transform) == aspect)
        check(known, "past.effects", f"{transform!r} is unknown")


def _is_own(term: tuple[Any, ...]) -> bool:
    named = term[0] in (OWN_GATE, OWN_SELECTOR) and len(term) > 1
    return named and all(isinstance(part, str) for part in term)


def _is_colour(number: int) -> bool:
    return 0 <= number <= MAX_COLOUR
