"""Controls for frames: a lookup table behind `FrameModel`'s interface, and random play."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysym.envs.arc import CLICK, LOST, RESET, Observation


class LookupTable:
    """Predicts what followed this very frame and action last time, or else no change."""

    def __init__(self) -> None:
        self.table: dict[tuple[bytes, tuple[int, ...]], NDArray[Any]] = {}

    def reset(self) -> None:
        """A table has no hidden state."""

    def predict(self, frame: NDArray[Any], action: Sequence[int]) -> NDArray[Any]:
        return self.table.get((frame.tobytes(), tuple(action)), frame).copy()

    def learn(self, frame: NDArray[Any], action: Sequence[int], next_frame: NDArray[Any]) -> None:
        self.table[frame.tobytes(), tuple(action)] = next_frame.copy()


class RandomPlayer:
    """Any action on offer. A click picks a colour, then a cell of it, so small things get hit."""

    def __init__(self, seed: int = 0) -> None:
        self._rng = random.Random(seed)

    def act(self, observation: Observation) -> tuple[int, int, int]:
        kind = RESET if observation.state == LOST else self._rng.choice(observation.available)
        if kind != CLICK:
            return kind, -1, -1
        colour = self._rng.choice(np.unique(observation.frame).tolist())
        y, x = self._rng.choice(np.argwhere(observation.frame == colour).tolist())
        return kind, x, y
