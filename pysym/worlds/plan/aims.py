"""Test states against an aim, and estimate how far off it is."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from pysym.logic.matching import FactIndex, index, satisfied
from pysym.logic.terms import (
    ANY,
    Literal,
    Struct,
    Term,
    atom,
    variables,
)
from pysym.worlds.laws.compiled import compatible
from pysym.worlds.laws.law import Body, label_of, offset_of
from pysym.worlds.perceive.belief import CENSUS
from pysym.worlds.perceive.frame import REACH, distance, xy
from pysym.worlds.plan.astar import Estimate, MapState, PlanNode, StateSpace


class AimTest:
    """Tests the states of one search against some bodies, and guesses how far off they are."""

    def __init__(self, bodies: Sequence[Body], search: StateSpace) -> None:
        self._bodies, self._search = bodies, search
        atoms = [literal.atom for body in bodies for literal in body]
        self._patterns = [fact.args[0] for fact in atoms if fact.name in ("near", "cell")]
        self._near = any(fact.name == "near" for fact in atoms)
        self._census = any(fact.name in CENSUS for fact in atoms)
        self._fixed = [tuple(_pose_free(body)) for body in bodies]
        self._facts: dict[MapState, tuple[FactIndex, list[tuple[Struct, complex]], list[Body]]] = {}
        self._matching: dict[tuple[Term, Struct], bool] = {}
        self._pulls: dict[MapState, list[tuple[float, int, list[tuple[list[complex], float]]]]] = {}

    def holds(self, node: PlanNode) -> bool:
        """Whether some body holds in the state."""
        place, heading, world = node[:3]
        if world not in self._facts:
            things = list({thing for p in self._patterns for thing in self._things(world, p)})
            facts = [atom("cell", label, *xy(where)) for label, where in things]
            facts += [atom("now", fact) for fact in world.status]
            known = index([*facts, *(world.census if self._census else ())])
            pairs = zip(self._bodies, self._fixed, strict=True)
            self._facts[world] = known, things, [b for b, f in pairs if satisfied(f, known)]
        known, things, possible = self._facts[world]
        if not possible:
            return False
        known["anchor"] = [atom("anchor", *xy(place))]
        if self._near:
            known["near"] = [atom("near", x, *xy((p - place) / heading)) for x, p in things]
        return any(satisfied(body, known) for body in possible)

    def estimate(self, greed: float = 0) -> Estimate:
        """A lower bound on the steps left. `greed` is added for each thing still to be removed."""
        model = self._search.model
        stride = float("inf") if model.frame.wraps else model.stride

        def steps_left(place: complex, world: MapState) -> float:
            if (options := self._pulls.get(world)) is None:
                options = self._pulls[world] = [self._pull(body, world) for body in self._bodies]
            best = float("inf")
            for fixed, left, pulls in options:
                far = 0.0
                for places, slack in pulls:
                    far = max(far, min([distance(other - place) for other in places]) - slack)
                best = min(best, (fixed + far) / stride + greed * left)
            return best

        return steps_left

    def _things(self, world: MapState, pattern: Term) -> Iterator[tuple[Struct, complex]]:
        edited = (label for content in world.edits.values() for label in content)
        for label in {*self._search.places, *edited}:
            if (pattern, label) not in self._matching:
                self._matching[pattern, label] = compatible(pattern, label)
            if self._matching[pattern, label]:
                yield from ((label, place) for place in world.places(label))

    def _pull(
        self, body: Body, world: MapState
    ) -> tuple[float, int, list[tuple[list[complex], float]]]:
        """Steps needed wherever the anchor is; things to remove; and places to come close to."""
        model, fixed, left = self._search.model, 0.0, 0
        pulls: list[tuple[list[complex], float]] = []

        def where(fact: Struct) -> list[complex]:
            return [place for _, place in self._things(world, fact.args[0])]

        facts = [fact for fact, negated in body if not negated]
        for fact in facts:
            if (offset := offset_of(fact)) is not None and not model.makes(fact.args[0]):
                pulls.append((where(fact), distance(offset)))
        pairs = [[where(atom("", x)) for x in f.args] for f in facts if f.name == "together"]
        spots = [f for f in facts if f.name in ("cell", "anchor") and ANY not in f.args[-2:]]
        for fact in spots:
            if (spot := offset_of(atom("near", *fact.args))) is not None:
                if fact.name == "cell":
                    pairs.append([where(fact), [spot]])
                else:
                    pulls.append(([spot], 0))
        for one, other in combinations(sorted(spots, key=lambda fact: fact.name), 2):
            if one.args[-2:] == other.args[-2:] and other.name == "cell":
                if one.name == "cell":
                    pairs.append([where(one), where(other)])
                elif not model.makes(other.args[0]):
                    pulls.append((where(other), 0))
        for ones, others in pairs:
            if gap := min((distance(a - b) for a in ones for b in others), default=0):
                fixed = max(fixed, gap - 1)
        for fact in (f for f, negated in body if negated and f.name in ("present", "cell")):
            if set(fact.args[1:]) <= {ANY} and (places := where(fact)):
                left += len(places)
                pulls = [(places, 1)]
        for fact in (f for f, negated in body if negated and f.name == "alone"):
            lonely = [place for place in where(fact) if len(world[place]) == 1]
            left, pulls = left + len(lonely), [(lonely, REACH)] if lonely else pulls
        if fixed:
            movable = [f for f in _moving(facts) if model.makes(f.args[0])]
            pulls = [([place for fact in movable for place in where(fact)], 1)]
        return fixed, left, [pull for pull in pulls if pull[0]]


def _moving(facts: Iterable[Struct]) -> Iterator[Struct]:
    for fact in facts:
        if fact.name == "together":
            yield from (atom("present", label) for label in fact.args)
        elif fact.name == "cell":
            yield atom("present", fact.args[0])


def _pose_free(body: Body) -> Iterator[Literal]:
    """The literals that can be tested without knowing where the anchor is."""
    for literal in body:
        simple = all(not isinstance(arg, Struct) for arg in literal.atom.args[1:])
        if literal.atom.name in ("now", "cell", "present") and simple:
            loose = not any(isinstance(arg, Struct) for arg in label_of(literal.atom).args)
            if loose and not (literal.negated and any(variables(literal.atom))):
                yield literal
