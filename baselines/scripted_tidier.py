"""A control for tidy-up games that has no commonsense and learns nothing between games."""

import random
import re
from collections import Counter
from collections.abc import Sequence

_PLACING = re.compile(r"(?:put|insert) (.+) (?:on|into) .+")
_TAKING = re.compile(r"take (.+?)(?: from .+)?")


class ScriptedTidier:
    """Tries each thing in each place in random order, and moves on when a room is exhausted."""

    def __init__(self, seed: int = 0) -> None:
        self._rng = random.Random(seed)
        self.reset()

    def reset(self) -> None:
        self._tried = Counter[str]()
        self._placed: set[str] = set()
        self._last = ""

    def act(self, text: str, commands: Sequence[str]) -> str:
        def urgency(command: str) -> tuple[int, int]:
            taking = _TAKING.fullmatch(command)
            if taking and taking[1] not in self._placed:
                return 0, 0
            if command.startswith(("put ", "insert ", "open ")) and not self._tried[command]:
                return 1, 0
            return 2 if command.startswith("go ") else 3, self._tried[command]

        self._last = min(self._rng.sample(commands, len(commands)), key=urgency)
        self._tried[self._last] += 1
        return self._last

    def learn(self, reward: float, done: bool) -> None:
        if reward > 0 and (placing := _PLACING.fullmatch(self._last)):
            self._placed.add(placing[1])
