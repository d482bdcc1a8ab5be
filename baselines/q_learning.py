"""The control for worlds of chance: tabular Q-learning, which has no laws."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Self

from pysym.envs.episodes import Env, take

DISCOUNT, LEAST_EXPLORATION = 0.99, 0.05


class QLearner:
    """Exploration falls from 1 over the first half of the steps; the nth update has rate 1/√n."""

    def __init__(self, actions: int, seed: int = 0) -> None:
        self._actions, self._random = range(actions), random.Random(seed)
        self._values: dict[Hashable, list[float]] = defaultdict(lambda: [0.0] * actions)

    def fit(self, env: Env, steps: int, seed: int) -> Self:
        state, updates = env.reset(seed=seed)[0], Counter[Hashable]()
        for number in range(steps):
            explores = self._random.random() < max(LEAST_EXPLORATION, 1 - 2 * number / steps)
            action = self._random.choice(self._actions) if explores else self.act(state)
            _, _, after, reward, terminated, truncated = take(env, state, action)
            target = reward if terminated else reward + DISCOUNT * max(self._values[after])
            updates[state, action] += 1
            values = self._values[state]
            values[action] += (target - values[action]) / updates[state, action] ** 0.5
            state = env.reset()[0] if terminated or truncated else after
        return self

    def reset(self) -> None:
        pass

    def act(self, observation: Hashable) -> int:
        values = self._values[observation]
        return self._random.choice([a for a in self._actions if values[a] == max(values)])
