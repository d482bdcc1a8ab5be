"""Heuristic search over the states that the compiled laws can reach from the present belief."""

import heapq
import weakref
from collections import Counter
from collections.abc import Callable, Container, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from pysym.logic.terms import Struct
from pysym.worlds.laws.compiled import Dynamics, Forecast
from pysym.worlds.laws.law import label_of, offset_of
from pysym.worlds.laws.transitions import Offsets
from pysym.worlds.perceive.belief import (
    NOTHING,
    OUTSIDE,
    UNSEEN,
    Belief,
    StepChange,
    Surroundings,
    census,
)
from pysym.worlds.perceive.frame import BLANK, Labels

_FLOOR = 1 / 12
"""A label that fills this share of the map is floor, and pruning ignores where it is put."""


class MapState(dict[complex, Labels]):
    """The map after some edits, and the facts with no place. Look a cell up by its place."""

    __hash__, __eq__ = object.__hash__, object.__eq__  # type: ignore[assignment]

    def __init__(self, search: "StateSpace", status: Labels, edits: dict[complex, Labels]) -> None:
        super().__init__(edits)
        self.status, self.edits, self._base = status, edits, search.belief
        # With no cycle, a finished search is freed at once, and spares the garbage collector.
        self._search: StateSpace = weakref.proxy(search)
        self.marks: list[object] | None = None
        self.counted = search.model.relevant(self.census) if search.model.counted else BLANK

    def __missing__(self, place: complex) -> Labels:
        twin = self._base.fold(place)
        content = self[place] = self._base.at(place) if twin == place else self[twin]
        return content

    @cached_property
    def census(self) -> Labels:
        counts = dict(self._search.contents)
        for place, content in self.edits.items():
            old = self._base.at(place)
            counts[old] = counts.get(old, 1) - 1
            counts[content] = counts.get(content, 0) + 1
        return census(counts)

    def places(self, label: Struct) -> list[complex]:
        kept = [place for place in self._search.places.get(label, ()) if place not in self.edits]
        return kept + [place for place, content in self.edits.items() if label in content]


class PlanNode(NamedTuple):
    place: complex
    heading: complex
    world: MapState
    steps: int = 0
    action: int | None = None
    change: StepChange = NOTHING
    parent: "PlanNode | None" = None

    def path(self) -> list[tuple[int, StepChange]]:
        """Each action on the way here, with what the laws expect of it."""
        found, node = [], self
        while node.parent and node.action is not None:
            found.append((node.action, node.change))
            node = node.parent
        return found[::-1]

    def look(self, offsets: Offsets) -> tuple[Labels, ...]:
        place, heading, world = self.place, self.heading, self.world
        return tuple([world[place + heading * offset] for offset in offsets])

    def context(self, offsets: Offsets, census: Labels) -> Surroundings:
        cells = zip(offsets, self.look(offsets), strict=True)
        return Surroundings(self.world.status, tuple([c for c in cells if c[1] - UNSEEN]), census)


Estimate = Callable[[complex, MapState], float]


class StateSpace:
    """`refuted` holds what the laws have got wrong: each step as (place, heading, status,
    action), and each false goal as its `finish`, or as its status if a change of that brought
    it about. It also holds the places that have been changed:
    a false goal is tried again only on a thing that has not been handled."""

    def __init__(self, model: Dynamics, belief: Belief, refuted: Container[object] = ()) -> None:
        self.model, self.belief, self.refuted = model, belief, refuted
        self.allows: Callable[[PlanNode, StepChange], object] | None = None
        """If set, a walk makes only the changes to the map that it allows."""
        self.exhausted = False
        """Whether the last walk ran out of states, and not out of budget."""
        self._worlds: dict[object, MapState] = {}
        self.start = PlanNode(belief.place, belief.heading, self._world(belief.status, {}))

    @cached_property
    def contents(self) -> Counter[Labels]:
        return Counter(self.belief.cells.values())

    @cached_property
    def places(self) -> dict[Struct, list[complex]]:
        found: dict[Struct, list[complex]] = {}
        for place, content in self.belief.cells.items():
            for label in content:
                found.setdefault(label, []).append(place)
        return found

    def forecast(self, node: PlanNode) -> Forecast:
        """What the laws say of a state, less any goal that has proved false."""
        model, world = self.model, node.world
        key = world.status, world.counted, node.look(model.offsets)
        if (known := model.forecasts.get(key)) is None:
            known = model.forecast(node.context(model.offsets, world.counted))
            model.forecasts[key] = known
        refuted = self.refuted
        if known.wins and refuted and (world.status in refuted or self.finish(node) in refuted):
            last = node.parent
            places = () if last is None else changed(last.place, last.heading, node.change)
            if all(p in refuted or (last and p in last.world.edits) for p in places):
                return Forecast(known.changes, frozenset(), known.ends - known.wins)
        return known

    def finish(self, node: PlanNode) -> object:
        """What the goal sees of a state."""
        return node.world.status, node.world.counted, node.look(self.model.goal_offsets)

    def after(self, node: PlanNode, action: int, change: StepChange) -> PlanNode:
        """The state that a change leads to."""
        place, heading, world, steps = node[:4]
        (move, turn), effects = change
        if effects:
            world = self._edit(node, effects)
        there = self.belief.fold(place + heading * move)
        return PlanNode(there, heading * turn, world, steps + 1, action, change, node)

    def step(self, node: PlanNode, action: int) -> PlanNode:
        """The state that the laws expect of an action."""
        return self.after(node, action, self.forecast(node).changes.get(action, NOTHING))

    def walk(
        self, budget: int, estimate: Estimate | None = None, prune: bool = False
    ) -> Iterator[tuple[PlanNode, Forecast]]:
        """States in order of steps taken plus the estimate, never going on from an ending.

        Pruning goes on from a state only if some change to the map is new with its pose and
        status. That ignores where things were put down, and so keeps the search polynomial.
        """
        queue: list[tuple[float, int, int, PlanNode]] = [(0, 0, 0, self.start)]
        fewest: dict[object, int] = {}
        novel: dict[object, int] = {}
        telling, refuted, pushed = self.model.telling, self.refuted, 0
        astray = self.belief.astray
        fold = self.belief.fold if self.model.frame.wraps else None
        self.exhausted = False
        while queue:
            node = heapq.heappop(queue)[-1]
            place, heading, world, steps, last = node[:5]
            key = place, heading, world, last if last in telling else None
            if fewest.get(key, steps) < steps:
                continue
            forecast = self.forecast(node)
            yield node, forecast
            if (budget := budget - 1) <= 0:
                return
            if (steps and last in forecast.ends) or (prune and not self._novel(node, novel)):
                continue
            if world[place] is OUTSIDE and astray(place):
                continue
            changes = forecast.changes
            if telling:
                changes = {a: NOTHING for a in self.model.actions if a in telling} | changes
            for action, change in changes.items():
                (move, turn), effects = change
                there = fold(place + heading * move) if fold else place + heading * move
                if world[there] is UNSEEN and move:
                    continue
                if refuted and (place, heading, world.status, action) in refuted:
                    continue
                if effects and self.allows and not self.allows(node, change):
                    continue
                reached = self._edit(node, effects) if effects else world
                key = there, heading * turn, reached, action if action in telling else None
                if steps + 1 < fewest.get(key, steps + 2):
                    fewest[key], pushed = steps + 1, pushed + 1
                    child = PlanNode(there, key[1], reached, steps + 1, action, change, node)
                    left = estimate(there, reached) if estimate else 0
                    heapq.heappush(queue, (steps + 1 + left, -steps, pushed, child))
        self.exhausted = True

    def _novel(self, node: PlanNode, seen: dict[object, int]) -> bool:
        """A change also counts as new if it comes with fewer others than it did before."""
        place, heading, world = node[:3]
        if world.marks is None:
            edits, first = world.edits.items(), self.start.world
            world.marks = [None, *(e for e in edits if first[e[0]] not in self._floors)]
        novel, size = False, len(world.marks)
        for mark in world.marks:
            if size < seen.get(
                key := (place, heading, world.status, world.counted, mark), size + 1
            ):
                seen[key], novel = size, True
        return novel

    @cached_property
    def _floors(self) -> set[Labels]:
        """Nothing, and the common label that is left behind when something is taken away."""
        left = (frozenset([label]) for label in self.model.made)
        return {BLANK, *(c for c in left if self.contents[c] > _FLOOR * len(self.belief.cells))}

    def _edit(self, node: PlanNode, effects: Labels) -> MapState:
        place, heading, world = node[:3]
        status, edits, first = world.status, dict(world.edits), self.start.world
        for name, offset, labels, subject in _steps(effects):
            if subject is not None:
                places = world.places(subject)
            elif offset is None:
                status = status | labels if name == "add" else status - labels
                continue
            else:
                places = [self.belief.fold(place + heading * offset)]
            for where in places:
                old = edits.get(where, first[where]) - UNSEEN
                edits[where] = new = old | labels if name in ("add", "become") else old - labels
                if new == first[where]:
                    del edits[where]
        return self._world(status, edits)

    def _world(self, status: Labels, edits: dict[complex, Labels]) -> MapState:
        key = status, frozenset(edits.items())
        if (world := self._worlds.get(key)) is None:
            world = self._worlds[key] = MapState(self, status, edits)
        return world


def changed(place: complex, heading: complex, change: StepChange) -> list[complex]:
    """The places whose contents a change alters, from this pose."""
    offsets = (offset for _, offset, _, _ in _steps(change.effects) if offset is not None)
    return [place + heading * offset for offset in offsets]


@lru_cache(maxsize=1 << 10)
def _steps(effects: Labels) -> list[tuple[str, complex | None, Labels, Struct | None]]:
    """Each effect's name, offset and label, and for a remote one its subject; deletions first."""
    steps: list[tuple[str, complex | None, Labels, Struct | None]] = []
    for effect in sorted(effects, key=lambda effect: effect.name in ("add", "become")):
        first = label_of(effect)
        if effect.name in ("add", "del"):
            steps.append((effect.name, offset_of(first), frozenset([label_of(first)]), None))
        else:
            last = label_of(Struct("", effect.args[-1:]))
            steps.append((effect.name, None, frozenset([last]), first))
    return steps
