"""Planning with the learned laws: a best-first search of the frames that they let one imagine.

Where the state graph knows a move's outcome, that is used instead of the laws.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pysym.frames.apply import FrameOutcome
from pysym.frames.describe import Action, Fact, State
from pysym.frames.looks import Grid, digest
from pysym.frames.model import FrameModel
from pysym.frames.play.aims import Features
from pysym.frames.play.endings import COMPLETES, LOSES, events
from pysym.frames.play.frontier import OpenFrames
from pysym.frames.play.graph import KNOWN, RESTART, Place, StateGraph
from pysym.frames.play.knowledge import GameKnowledge
from pysym.frames.play.moves import NO_MOVE
from pysym.frames.play.skills import BEGINNING
from pysym.frames.play.trust import TRUSTED

# These trade time for better plans. They were set on the development games.
GUESS_EFFORT, GOAL_EFFORT, MAX_EFFORT = 250, 800, 3200
"""The steps that a search may imagine, with no goal and with one; a failure doubles the second."""
BRANCHES = 12
"""The most moves imagined from one frame."""
TRAVEL = 6
"""A plan of so many steps is worth half as much as its end."""
MEETINGS = {"skill": 16.0, "meets": 8.0, "covers": 6.0, "meets_look": 2.0, "again": 2.0}
"""The worth of each kind of meeting, the first time in a level."""
FALSE_FINISHES = 3
"""After so many steps that should have completed a level, no more are sought in it."""
_RECALL = 0.25
"""What searching from a frame that has been seen costs, against imagining a step."""

FINISH = ("finish",)


class PlanStep(NamedTuple):
    """An action of a plan, with the frame that it is expected to be taken from, if any."""

    frame: Grid | None
    action: Action


class Plan(NamedTuple):
    """Steps, with their worth for their number, and what they are for."""

    score: float
    steps: list[PlanStep]
    aim: Fact


@dataclass(eq=False, slots=True)
class _Node:
    frame: Grid
    features: Features
    source: State | FrameOutcome
    steps_left: int
    parent: "_Node | None" = None
    action: Action = RESTART
    depth: int = 0
    chance: float = 1.0
    """The least trust in any step to it."""

    def plan(self, worth: float, aim: Fact) -> Plan:
        steps, node = [], self
        while node.parent:
            steps.append(PlanStep(node.parent.frame, node.action))
            node = node.parent
        return Plan(self.score(worth), steps[::-1], aim)

    def score(self, worth: float) -> float:
        return worth * self.chance / (1 + self.depth / TRAVEL)


class FramePlanner:
    """Imagines as many steps as it has `credit` for, and only those that the laws get right."""

    def __init__(self, model: FrameModel, knowledge: GameKnowledge) -> None:
        self.model, self.endings, self.trust = model, knowledge.endings, knowledge.trust
        self.credit, self._effort = 0.0, GOAL_EFFORT

    def foresee(self, graph: StateGraph, place: Place, move: int) -> bool:
        """Tell the graph where the laws expect a move to lead; false if they add nothing."""
        if move in place.foreseen or move in place.tried:
            return False
        is_trusted = self.trust.of(place.moves.names[:, move]) >= TRUSTED
        if not is_trusted and not self.endings.laws and not self.endings.given:
            return False
        outcome = self.model.imagine(place.state, place.moves.action(move))
        self.credit -= 1
        if LOSES in self.endings.expected(events(outcome)):
            place.foreseen[move] = None
            place.hope[move] *= KNOWN
        elif not is_trusted:
            return False
        elif outcome.world.tobytes() in graph.places:
            place.foreseen[move] = None
        else:
            place.foreseen[move] = graph.aims.measure(outcome.world)
        return True

    def search(self, graph: StateGraph, origins: list[tuple[Place, int]]) -> Plan:
        """The best plan from the origins, which are as for `StateGraph.ways`."""
        best, (here, left) = Plan(0.0, [], ()), origins[0]
        effort = self._effort if graph.aims.goals else GUESS_EFFORT
        if (floor := self.credit - effort) < 0:
            return best
        if all(self.trust.of(names) < TRUSTED for names in here.moves.names.T):
            return best
        nodes = [_Node(here.frame, here.features, here.state, left)]
        for start, left in origins[1:]:
            nodes.append(_Node(start.frame, start.features, start.state, left, nodes[0], depth=1))
        frontier, seen = OpenFrames(graph.aims), {node.frame.tobytes() for node in nodes}
        for node in nodes:
            frontier.add(node.features, node.depth)
        while frontier and self.credit > floor:
            node = nodes[frontier.pop()]
            for child, aim in self._children(graph, node, seen, here.stage):
                worth, what = _worth(graph, child, aim)
                if child.score(worth) > best.score:
                    best = child.plan(worth, what)
                if worth == np.inf:
                    return best
                if not aim and child.steps_left > 0:
                    frontier.add(child.features, child.depth)
                    nodes.append(child)
        if frontier and graph.aims.goals:
            self._effort = min(2 * effort, MAX_EFFORT)
        return best

    def _children(
        self, graph: StateGraph, node: _Node, seen: set[bytes], stage: Fact
    ) -> Iterator[tuple[_Node, Fact]]:
        """The new frames one step on, with (); and the steps that are ends, with their aims."""
        place = graph.places.get(node.frame.tobytes())
        depth, left = node.depth + 1, node.steps_left - 1
        if place:
            for action, to in place.edges.items():
                if (key := to.frame.tobytes()) not in seen:
                    seen.add(key)
                    way = place.left(action, node.steps_left), node, action, depth, node.chance
                    yield _Node(to.frame, to.features, to.state, *way), ()
        for outcome, trust in self._outcomes(graph, node, place):
            endings = self.endings.expected(happening := events(outcome))
            aim = _first_meeting(graph, meetings_in(outcome, happening), stage)
            if COMPLETES in endings and graph.false_finishes < FALSE_FINISHES:
                aim = FINISH
            elif LOSES in endings:
                continue
            world, action = outcome.world, outcome.situation.action
            chance = min(node.chance, trust)
            if aim:
                yield _Node(world, node.features, outcome, left, node, action, depth, chance), aim
            if (key := world.tobytes()) not in seen:
                seen.add(key)
                features = graph.aims.measure(world)
                yield _Node(world, features, outcome, left, node, action, depth, chance), ()

    def _outcomes(
        self, graph: StateGraph, node: _Node, place: Place | None
    ) -> Iterator[tuple[FrameOutcome, float]]:
        """What the laws expect of the likeliest untried moves, and how far each is trusted."""
        moves = place.moves if place else graph.offers.of(node.frame)
        odds = graph.odds.of(moves.names, place.after if place else NO_MOVE)
        if place:
            odds[list(place.tried)] = 0
        self.credit -= _RECALL if place else 1
        for move in np.argsort(-odds, kind="stable")[:BRANCHES].tolist():
            action, trust = moves.action(move), self.trust.of(moves.names[:, move])
            if odds[move] and trust >= TRUSTED and not self.model.undoes(action[0]):
                if isinstance(node.source, FrameOutcome):
                    node.source = self.model.successor(node.source)
                self.credit -= 1
                yield self.model.imagine(node.source, action), trust


def meetings_in(outcome: FrameOutcome, happening: list[Fact]) -> list[Fact]:
    """A step's meetings: of colours, of looks, and of colours since the ground last changed."""
    found = [event for event in happening if event[0] in MEETINGS]
    if found:
        scene = outcome.situation.scene
        if "ground" not in scene.notes:
            scene.notes["ground"] = digest(scene.ground)
        ground = scene.notes["ground"]
        found += [("again", *each[1:], ground) for each in found if each[0] == "covers"]
    return sorted(found, key=lambda event: -MEETINGS[event[0]])


def _first_meeting(graph: StateGraph, meetings: list[Fact], stage: Fact) -> Fact:
    """The best of these that has not been tried, or ()."""
    fresh = [meeting for meeting in meetings if meeting not in graph.met]
    if fresh:
        for meeting in meetings:
            if meeting in graph.sequels[stage]:
                return "skill", *meeting
    return fresh[0] if fresh else ()


def _worth(graph: StateGraph, node: _Node, aim: Fact) -> tuple[float, Fact]:
    """The worth of a plan that ends at a node, and what it is for. Infinity ends a search."""
    best_clue = "skill" if graph.sequels[BEGINNING] else "meets"
    if aim == FINISH or (not graph.aims.goals and aim[:1] == (best_clue,)):
        return np.inf, aim
    if aim:
        return MEETINGS[aim[0]], aim
    if node.frame.tobytes() in graph.places:
        return 0.0, ()
    if graph.tally.is_untried_goal(node.features):
        return np.inf, ("goal",)
    return graph.tally.worth(node.features) + graph.focus.pull(node.features), ("guess",)
