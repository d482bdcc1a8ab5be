"""The neural fallback, which loads torch only when the network first has a choice to make."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pysym.errors import DamageError

if TYPE_CHECKING:
    from pysym.baselines.lstm_a2c import LstmA2C

BACKLOG = 1000
"""How many calls wait for the network. More would teach it more, and make it slower to start."""


class LazyNetwork:
    """`LstmA2C`, which catches up on the latest steps when it is started."""

    def __init__(self, seed: int, weights: str | None = None) -> None:
        if weights:
            from pysym.baselines.lstm_weights import unpack

            try:
                unpack(weights)
            except ValueError as error:
                raise DamageError("state.weights", str(error)) from None
        self._seed, self._weights, self._rewarded = seed, weights, False
        self._network: LstmA2C | None = None
        self._backlog = deque[tuple[str, tuple[object, ...]]](maxlen=BACKLOG)

    @property
    def weights(self) -> str | None:
        return self._network.to_data() if self._network else self._weights

    @property
    def is_informed(self) -> bool:
        """Whether it is worth starting. Before any reward, it could only choose at random."""
        return bool(self._network or self._weights or self._rewarded)

    def start(self) -> "LstmA2C":
        if self._network is None:
            from pysym.baselines.lstm_a2c import LstmA2C

            self._network = LstmA2C(self._seed)
            if self._weights:
                self._network.restore(self._weights)
            if self._backlog and self._backlog[0][0] == "learn":  # its step has dropped out
                self._backlog.popleft()
            while self._backlog:
                self._call(*self._backlog.popleft())
        return self._network

    def reset(self) -> None:
        self._call("reset", ())

    def watch(self, text: str, commands: Sequence[str], command: str) -> None:
        self._call("watch", (text, commands, command))

    def learn(self, reward: float, done: bool) -> None:
        self._rewarded |= reward != 0
        self._call("learn", (reward, done))

    def _call(self, method: str, args: tuple[object, ...]) -> None:
        if self._network:
            getattr(self._network, method)(*args)
        else:
            self._backlog.append((method, args))
