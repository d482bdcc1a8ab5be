"""LSTM-A2C for text games: the text-only control, and `TextAgent`'s neural fallback.

LSTMs read the text and each admissible command, a GRU carries memory from turn to turn, and
advantage actor-critic trains them online.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from pysym.baselines.lstm_weights import BUCKETS, EMBEDDING, HIDDEN, pack, unpack
from pysym.errors import require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch")

MAX_WORDS = 200
ROLLOUT = 10
DISCOUNT = 0.9
LEARNING_RATE = 3e-3
ENTROPY_WEIGHT = 0.02


@dataclass
class _Transition:
    text: str
    commands: Sequence[str]
    chosen: int
    own: bool
    """Whether this policy chose it, rather than watched it being chosen."""
    memory: torch.Tensor
    """As it was before the step."""
    reward: float = 0


class _Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(BUCKETS, EMBEDDING, padding_idx=0)
        self.reader = torch.nn.LSTM(EMBEDDING, HIDDEN, batch_first=True)
        self.command_reader = torch.nn.LSTM(EMBEDDING, HIDDEN, batch_first=True)
        self.memory = torch.nn.GRU(HIDDEN, HIDDEN)
        self.critic = torch.nn.Linear(HIDDEN, 1)
        self.actor = torch.nn.Sequential(
            torch.nn.Linear(2 * HIDDEN, HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, 1)
        )

    def states(self, texts: Sequence[str], memory: torch.Tensor) -> torch.Tensor:
        states: torch.Tensor = self.memory(self._read(self.reader, texts), memory[None])[0]
        return states

    def policies(self, states: torch.Tensor, offers: Sequence[Sequence[str]]) -> list[torch.Tensor]:
        """For each state, the log probability of each of its commands."""
        rows = {c: row for row, c in enumerate(dict.fromkeys(c for each in offers for c in each))}
        read = self._read(self.command_reader, list(rows))
        sizes = [len(each) for each in offers]
        commands = read[[rows[command] for each in offers for command in each]]
        pairs = torch.cat([states.repeat_interleave(torch.tensor(sizes), dim=0), commands], dim=1)
        return [scores.log_softmax(0) for scores in self.actor(pairs)[:, 0].split(sizes)]

    def _read(self, reader: torch.nn.LSTM, texts: Sequence[str]) -> torch.Tensor:
        """The mean of the reader's outputs over each text."""
        ids = torch.nn.utils.rnn.pad_sequence([_ids(text) for text in texts], batch_first=True)
        present = (ids > 0)[..., None]
        outputs: torch.Tensor = reader(self.embedding(ids))[0]
        return (outputs * present).sum(1) / present.sum(1)


class LstmA2C:
    def __init__(self, seed: int = 0) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._network = _Network()
        self._optimiser = torch.optim.Adam(self._network.parameters(), LEARNING_RATE)
        self._rng = np.random.default_rng(seed)
        self.reset()

    @property
    def parameters(self) -> int:
        return sum(weights.numel() for weights in self._network.parameters())

    def reset(self) -> None:
        self._steps: list[_Transition] = []
        self._memory, self._stale = torch.zeros(HIDDEN), False

    def act(self, text: str, commands: Sequence[str]) -> str:
        with torch.no_grad():
            state = self._network.states([text], self._memory)
            chances = self._network.policies(state, [commands])[0].exp().double().numpy()
        chosen = int(self._rng.choice(len(commands), p=chances / chances.sum()))
        self._steps.append(_Transition(text, commands, chosen, True, self._memory))
        self._memory, self._stale = state[0], False
        return commands[chosen]

    def watch(self, text: str, commands: Sequence[str], command: str) -> None:
        """Take part in a step that someone else chose."""
        self._steps.append(
            _Transition(text, commands, commands.index(command), False, self._memory)
        )
        self._stale = True

    def learn(self, reward: float, done: bool) -> None:
        last = self._steps[-1]
        last.reward = reward
        if self._stale and not done:
            with torch.no_grad():
                self._memory = self._network.states([last.text], last.memory)[0]
        if done or len(self._steps) > ROLLOUT:
            self._update(done)
            self._steps = [] if done else [last]

    def _update(self, done: bool) -> None:
        """Unless the game is over, the last step only lends its value to those before it."""
        states = self._network.states([step.text for step in self._steps], self._steps[0].memory)
        values = self._network.critic(states)[:, 0]
        steps = self._steps if done else self._steps[:-1]
        policies = self._network.policies(states[: len(steps)], [step.commands for step in steps])
        future, loss = 0.0 if done else values[-1].item(), torch.zeros(())
        for step, value, policy in reversed(list(zip(steps, values, policies, strict=False))):
            future = step.reward + DISCOUNT * future
            advantage = future - value.item()
            # Another policy's step is imitated if it did well, and otherwise says nothing of ours.
            advantage = advantage if step.own else max(advantage, 0)
            loss = loss - advantage * policy[step.chosen] + (value - future) ** 2 / 2
            loss = loss + ENTROPY_WEIGHT * (policy.exp() * policy).sum()
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 5)
        self._optimiser.step()

    def to_data(self) -> str:
        """The weights, at half precision, as text."""
        weights = torch.nn.utils.parameters_to_vector(self._network.parameters())
        return pack(weights.detach().numpy())

    def restore(self, data: str) -> None:
        weights = torch.from_numpy(unpack(data))
        torch.nn.utils.vector_to_parameters(weights, self._network.parameters())


@lru_cache(maxsize=1 << 10)
def _ids(text: str) -> torch.Tensor:
    """Hashed words, so that no vocabulary is needed. The end of a long text matters most."""
    lines = dict.fromkeys(text.lower().splitlines())  # games often print the room twice
    words = re.findall(r"[^\W\d_]+", " ".join(lines))[-MAX_WORDS:] or [""]
    return torch.tensor([1 + zlib.crc32(word.encode()) % (BUCKETS - 1) for word in words])
