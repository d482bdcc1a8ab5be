"""Larger worlds, stretched from remembered ones, in which the learned laws try out a policy."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from pysym.envs.episodes import Transition
from pysym.worlds.laws.compiled import Dynamics
from pysym.worlds.laws.transitions import StepCounts
from pysym.worlds.perceive.belief import UNSEEN, Belief
from pysym.worlds.perceive.frame import BLANK, NEIGHBOURS, Labels, xy
from pysym.worlds.plan.astar import PlanNode, StateSpace
from pysym.worlds.plan.planner import Planner
from pysym.worlds.policy.percepts import Percept, PerceptMaker, kind

WON, LOST = -1, -2
_REPLAYS, _PLAN_BUDGET, _POSES = 150, 10_000, 1500
"""Caps on time: episodes replayed for layouts, states for a plan, and poses to start from."""


def ground(evidence: StepCounts) -> Labels:
    """What the anchor most often stands on."""
    under: Counter[Labels] = Counter()
    for arrival, count in evidence.arrivals.items():
        under[dict(arrival.context.cells).get(0j, BLANK)] += count
    return (
        max((c for c in under if c), key=under.__getitem__, default=BLANK)
        if evidence.frame.dense
        else BLANK
    )


def layouts(
    model: Dynamics, episodes: Sequence[Sequence[Transition]], floor: Labels, count: int
) -> list[Belief]:
    """How some episodes began, as far as all their steps showed it; the best known first."""
    frame, found = model.frame, {}
    longest = sorted(episodes, key=len, reverse=True) if frame.window else episodes
    for episode in longest[:_REPLAYS]:
        first = frame.view(episode[0].observation)
        start, belief = Belief(frame, first), Belief(frame, first)
        if frame.window:
            for step in episode:
                known = belief.discoveries
                belief.advance(step.action, frame.view(step.next_observation))
                if belief.discoveries > known:
                    start.cells = belief.cells | start.cells
        if frame.dense:
            start.cells.setdefault(start.place, floor)
        found[start.place, frozenset(start.cells.items())] = start
    ranked = sorted(found.values(), key=lambda start: -len(start.cells) if frame.window else 0)
    return [_enclosed(start, floor) if frame.dense else start for start in ranked[:count]]


def _enclosed(start: Belief, floor: Labels) -> Belief:
    """The layout, with its commonest obstacle wherever open ground borders on the unseen."""
    obstacles = Counter(content for content in start.cells.values() if content != floor)
    for obstacle, _ in obstacles.most_common(1):
        opens = [place for place, content in start.cells.items() if content == floor]
        start.cells = {p + side: obstacle for p in opens for side in NEIGHBOURS} | start.cells
    return start


def stretch(start: Belief, extra: int, floor: Labels, chance: random.Random) -> Belief:
    """The layout with `extra` more rows and columns, each inserted where there is open ground."""
    cells, place, box = start.cells, start.place, start.box
    counts = Counter(cells.values())
    for axis in [1, 1j][: start.frame.axes] * extra:

        def along(where: complex, axis: complex = axis) -> float:
            return (where / axis).real

        spots = [p for p, content in cells.items() if content == floor] or [place, *cells]
        edge = along(chance.choice(sorted(spots, key=xy))) - chance.randrange(2)
        grown = {p + axis * (along(p) > edge): content for p, content in cells.items()}
        for where, content in cells.items():
            if along(where) == edge and (other := cells.get(where + axis)) is not None:
                common = max(content, other, key=counts.__getitem__)
                grown[where + axis] = floor if floor in (content, other) else common
        cells, place = grown, place + axis * (along(place) > edge)
        box = box and (box[0], box[1] + axis)
    larger = Belief(start.frame, start.view)
    larger.cells, larger.place, larger.box = cells, place, box
    return larger


def planned(model: Dynamics, start: Belief) -> Iterator[tuple[StateSpace, PlanNode, int]]:
    """The states and actions of a plan for the induced goal, if there is one."""
    planner = Planner(model, start)
    search = planner.search()
    node = search.start
    for action, change in planner.to_goal(None, _PLAN_BUDGET, thorough=False).plan or ():
        yield search, node, action
        node = search.after(node, action, change)


class Simulator:
    """The states of imagined worlds, numbered as they are reached.

    An action is trusted only beside the kinds of thing with which it has been seen: a teacher
    never walks into a wall, and so its laws do not say that walls block.
    """

    def __init__(
        self,
        model: Dynamics,
        evidence: StepCounts,
        sensor: PerceptMaker,
        number: Callable[[Percept], int],
    ) -> None:
        self._model, self._senses, self._number = model, sensor, number
        self._touched = {action: evidence.touched(action) for action in model.actions}
        self._trusted = {
            (action, _kinds([dict(context.cells).get(o, BLANK) for o in self._touched[action]]))
            for action, cases in evidence.cases.items()
            for context, _ in cases
        }
        self.starts: list[int] = []
        self.percepts: list[int] = []
        self._states: list[tuple[StateSpace, PlanNode]] = []
        self._numbers: dict[object, int] = {}
        self._next: list[dict[int, int]] = []

    def add(self, start: Belief, spawns: int, chance: random.Random) -> None:
        """Begin from the layout's own start, and from other poses that it can reach."""
        search = StateSpace(self._model, start)
        first = self._state(search, search.start)
        reached, queue = {first}, [first]
        for state in queue:
            if spawns == 1 or len(queue) >= _POSES:
                break
            for action in self._model.actions:
                after = self.step(state, action)
                if after >= 0 and after not in reached:
                    reached.add(after)
                    if self._states[after][1].world is search.start.world:
                        queue.append(after)
        self.starts += [first, *chance.sample(queue, min(spawns - 1, len(queue)))]

    def step(self, state: int, action: int) -> int:
        """The next state, or WON or LOST."""
        if (known := self._next[state].get(action)) is None:
            search, node = self._states[state]
            after = search.step(node, action)
            forecast, cells = search.forecast(after), node.look(self._touched[action])
            if (action, _kinds(cells)) not in self._trusted:
                known = LOST
            elif action in forecast.wins or action in forecast.ends:
                known = WON if action in forecast.wins else LOST
            else:
                known = self._state(search, after._replace(parent=None))
            self._next[state][action] = known
        return known

    def run(self, state: int, decide: Callable[[int], int], limit: int) -> tuple[bool, int]:
        """Whether a policy wins from the state, and when it wins, loses or starts to loop."""
        visited, percepts, known = set[int](), self.percepts, self._next
        while state >= 0 and state not in visited and len(visited) < limit:
            visited.add(state)
            action = decide(percepts[state])
            state = after if (after := known[state].get(action)) else self.step(state, action)
        return state == WON, len(visited)

    def _state(self, search: StateSpace, node: PlanNode) -> int:
        key = node[:3]
        if key not in self._numbers:
            self._numbers[key] = len(self._states)
            self._states.append((search, node))
            self._next.append({})
            self.percepts.append(self._number(self._senses.of_node(node, search.places)))
        return self._numbers[key]


def _kinds(cells: Sequence[Labels]) -> tuple[object, ...]:
    return tuple([cell if cell is UNSEEN else frozenset(map(kind, cell)) for cell in cells])
