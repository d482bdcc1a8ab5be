"""Notice that a rule list has gone round in a circle, and lead it out.

In a certain world in full view, a list that comes back to a state would do so for ever. From then
on, a rule is passed over if it leads to a state in which the episode has been.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable

from pysym.worlds.laws.compiled import Dynamics
from pysym.worlds.perceive.belief import Belief
from pysym.worlds.plan.astar import PlanNode, StateSpace

Choice = tuple[int, str]
"""An action, and the reason for it in words."""

_GUESS = "a guess, for the rules led in a circle"


class CircleBreaker:
    """One episode's states. A step that the laws cannot account for begins another episode."""

    def __init__(self, model: Dynamics) -> None:
        self._model = model
        self._visits = Counter[Hashable]()
        self._blocked: set[tuple[Hashable, int]] = set()
        self._last: tuple[Hashable, int, Hashable] | None = None
        """A state, the action taken there, and the state that the laws expect of it."""
        self._has_circled = False

    def choose(self, belief: Belief, choices: Iterable[Choice]) -> Choice:
        """The first of the list's choices; after a circle, the first that leads somewhere new."""
        space, choices = StateSpace(self._model, belief), iter(choices)
        self._arrive(here := _key(space.start, belief))

        def wear(choice: Choice) -> float:
            after = space.step(space.start, action := choice[0])
            forecast = space.forecast(after)
            if (here, action) in self._blocked or action in forecast.ends - forecast.wins:
                return math.inf
            return self._visits[_key(after, belief)]

        if self._has_circled:
            chosen = min([*choices, *((a, _GUESS) for a in self._model.actions)], key=wear)
        else:
            chosen = next(choices)
        self._last = here, chosen[0], _key(space.step(space.start, chosen[0]), belief)
        return chosen

    def _arrive(self, here: Hashable) -> None:
        if self._last:
            before, action, expected = self._last
            if here == before:
                self._blocked.add((here, action))
            elif here != expected:
                self._visits, self._blocked, self._has_circled = Counter(), set(), False
        self._has_circled |= here in self._visits
        self._visits[here] += 1


def _key(node: PlanNode, belief: Belief) -> Hashable:
    cells = belief.cells | node.world.edits
    return node.place, node.world.status, frozenset(x for x in cells.items() if x[1])
