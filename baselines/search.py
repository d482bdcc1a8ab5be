"""Controls that learn nothing: search with the true model, and chance."""

import random
from typing import Any

from pysym.envs.grid import Grid

NODES = 50


class RandomActor:
    def __init__(self, actions: int, seed: int = 0) -> None:
        self._actions, self._random = actions, random.Random(seed)

    def reset(self) -> None:
        pass

    def act(self, observation: Any) -> int:
        return self._random.randrange(self._actions)


class BoundedSearch(RandomActor):
    """Breadth-first search of `nodes` true states at each step; a random action if none wins."""

    def __init__(self, world: Grid[Any], nodes: float = NODES, seed: int = 0) -> None:
        super().__init__(len(world.action_names), seed)
        self._world, self._nodes = world, nodes

    def act(self, observation: Any) -> int:
        plan = self._world.solution(self._nodes)
        return plan[0] if plan else super().act(observation)
