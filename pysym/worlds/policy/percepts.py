"""What a policy can ask of one observation: what is adjacent, and which way the landmarks lie."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from pysym.logic.terms import ANY, Struct, Var, atom
from pysym.worlds.laws.conditions import Test, conditions
from pysym.worlds.perceive.belief import Belief, Surroundings
from pysym.worlds.perceive.frame import BLANK, NEIGHBOURS, Frame, GridView, xy
from pysym.worlds.plan.astar import PlanNode

Bearing = tuple[Struct, int, int]
Percept = tuple[Surroundings, frozenset[Bearing]]

_FEW = 2.5
"""A landmark shows at most so many times in a view, on average: a pair of doors is, a wall not."""
_SIGNS = {-1: "<", 0: "=", 1: ">"}


@lru_cache(maxsize=1 << 10)
def kind(label: Struct) -> Struct:
    """The pattern of a label's predicate and first argument."""
    return Struct(label.name, (*label.args[:1], *[ANY] * (len(label.args) - 1)))


def landmarks(views: Collection[GridView]) -> set[Struct]:
    """The kinds of thing of which a view shows few. Where walls lie depends on the room's size."""
    total, shown = Counter[Struct](), Counter[Struct]()
    for view in views:
        kinds = [kind(label) for content in view.cells.values() for label in content]
        total.update(kinds)
        shown.update(set(kinds))
    return {each for each in total if total[each] <= _FEW * shown[each]}


class PerceptMaker:
    """Makes percepts, with bearings for the given kinds of thing."""

    def __init__(self, frame: Frame, kinds: Collection[Struct]) -> None:
        self._frame, self._kinds, self._window = frame, kinds, set(frame.window)
        offsets = NEIGHBOURS if frame.egocentric else (0j, *NEIGHBOURS)
        self._offsets = tuple(o for o in offsets if o in (frame.window or frame.offsets))

    def of_view(self, view: GridView) -> Percept:
        """The percept of an observation."""
        belief = Belief(self._frame, view)
        things = ((x, p - belief.place) for p, content in view.cells.items() for x in content)
        return belief.context(self._offsets, whole=False), self._bearings(things)

    def of_node(self, node: PlanNode, labels: Iterable[Struct]) -> Percept:
        """The same of an imagined state, in which nothing hides anything else."""
        labels = {*labels, *(x for content in node.world.edits.values() for x in content)}
        places = ((x, p) for x in labels if kind(x) in self._kinds for p in node.world.places(x))
        things = [(label, (place - node.place) / node.heading) for label, place in places]
        if self._window:
            own = 0j if self._frame.egocentric else None
            things = [thing for thing in things if thing[1] in self._window and thing[1] != own]
        return node.context(self._offsets, BLANK), self._bearings(things)

    def _bearings(self, things: Iterable[tuple[Struct, complex]]) -> frozenset[Bearing]:
        found = (
            (kind(label), *xy(offset)) for label, offset in things if kind(label) in self._kinds
        )
        return frozenset((each, (x > 0) - (x < 0), (y > 0) - (y < 0)) for each, x, y in found)


def tests(percept: Percept, thresholds: tuple[int, ...]) -> list[Test]:
    """The conditions that hold of a percept."""
    context, bearings = percept
    return [
        *conditions(context, thresholds),
        *(t for b in sorted(bearings, key=repr) for t in _directions(b)),
    ]


@lru_cache(maxsize=1 << 10)
def _directions(bearing: Bearing) -> list[Test]:
    label, *signs = bearing
    found: list[Test] = []
    for axes in ((), (0,), (1,), (0, 1)):
        place = [(Var("XY"[k]) if signs[k] else 0) if k in axes else ANY for k in range(2)]
        compared = [atom(_SIGNS[signs[k]], place[k], 0) for k in axes if signs[k]]
        found.append((atom("near", label, *place), *compared))
    return found
