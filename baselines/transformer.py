"""The neural control: one transformer, its two sizes, and how it is trained and saved.

A position of its input is a bag of weighted features, so that a word, a number and a whole fact
are each one position. It reads a prompt in both directions, then writes tokens left to right.
"""

import math
import pickle
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, TYPE_CHECKING, NamedTuple, Self

import numpy as np

from pysym.core.outputs import CHECKPOINT, replacing
from pysym.errors import InputError, require
from pysym.files import StrPath
from pysym.progress import progress

if TYPE_CHECKING:
    import torch as torch
    from torch import Tensor as Tensor
else:
    torch = require("torch", "torch")
    Tensor = torch.Tensor

nn, F = torch.nn, torch.nn.functional

FORMAT = 1
IGNORED = -100
CANDIDATES = 512
"""Of a larger vocabulary, a training step scores the commonest so many and so many more."""


class Preset(NamedTuple):
    width: int
    layers: int
    heads: int
    rate: float


PRESETS = {"small": Preset(64, 3, 4, 4e-3), "full": Preset(384, 8, 6, 6e-4)}

Position = Mapping[str, float]


class Batch(NamedTuple):
    features: Tensor
    """[example, position, k]: indices into the vocabulary."""
    weights: Tensor
    prompts: Tensor
    """[example]: how many leading positions all see one another."""
    targets: Tensor
    """[example, position]: the token to write there, or IGNORED."""

    def take(self, rows: Tensor) -> "Batch":
        """Some examples, without the padding that none of them needs."""
        end = int((self.targets[rows] != IGNORED).nonzero()[:, 1].max()) + 1
        features, weights, targets = (t[rows, :end] for t in (*self[:2], self.targets))
        return Batch(features, weights, self.prompts[rows], targets)


class TransformerBlock(torch.nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor, visible: Tensor, turns: Tensor | None) -> Tensor:
        query, key, value = self.project(x).unflatten(-1, (3, self.heads, -1)).unbind(2)
        if turns is not None:
            query, key = _rotate(query, turns), _rotate(key, turns)
        query, key, value = (t.transpose(1, 2) for t in (query, key, value))
        seen = F.scaled_dot_product_attention(query, key, value, visible)
        x = x + self.merge(seen.transpose(1, 2).flatten(2))
        return x + self.think(x)  # type: ignore[no-any-return]


def _rotate(x: Tensor, turns: Tensor) -> Tensor:
    return torch.view_as_real(torch.view_as_complex(x.view(*x.shape[:-1], -1, 2)) * turns).flatten(
        -2
    )


class Transformer(torch.nn.Module):
    """Pre-norm, with one embedding for input and output, and rotary positions if `ordered`."""

    def __init__(
        self, vocabulary: Sequence[str], preset: str = "small", ordered: bool = True, seed: int = 0
    ) -> None:
        if preset not in PRESETS:
            raise InputError(f"no preset is called {preset}: choose {' or '.join(PRESETS)}")
        super().__init__()
        self.index = {token: place for place, token in enumerate(vocabulary)}
        self.preset, self.ordered = preset, ordered
        self.losses: list[tuple[float, float]] = []
        """The training loss by step, in bits a token."""
        self.seconds = 0.0
        """How long training took: CPU time, or on a GPU the time that passed."""
        width, layers, heads, _ = PRESETS[preset]
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            self.embedding = nn.Parameter(torch.randn(len(vocabulary), width) / math.sqrt(width))
            self.blocks = nn.ModuleList(TransformerBlock(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.bias = nn.Parameter(torch.zeros(len(vocabulary)))
        self.random = torch.Generator().manual_seed(seed)
        self.to("cuda" if torch.cuda.is_available() else "cpu")

    @property
    def size(self) -> int:
        return sum(weights.numel() for weights in self.parameters())

    def encode(self, examples: Sequence[tuple[Sequence[Position], Sequence[str]]]) -> Batch:
        """Prompts with their answers. Features that are not in the vocabulary are left out."""
        length = max(len(prompt) + len(answer) - 1 for prompt, answer in examples)
        depth = max(len(position) for prompt, _ in examples for position in prompt)
        features = np.zeros((len(examples), length, depth), np.int32)
        weights = np.zeros(features.shape, np.float32)
        targets = np.full(features.shape[:2], IGNORED)
        for row, (prompt, answer) in enumerate(examples):
            for place, position in enumerate([*prompt, *({token: 1.0} for token in answer[:-1])]):
                known = [name for name in position if name in self.index]
                features[row, place, : len(known)] = [self.index[name] for name in known]
                weights[row, place, : len(known)] = [position[name] for name in known]
            start = len(prompt) - 1
            targets[row, start : start + len(answer)] = [self.index.get(t, 0) for t in answer]
        prompts = np.array([len(prompt) for prompt, _ in examples])
        return Batch(*map(torch.from_numpy, (features, weights, prompts, targets)))

    def forward(self, batch: Batch) -> Tensor:
        """The last layer, at each position that has a target."""
        device = self.embedding.device
        features, weights, prompts, targets = (tensor.to(device) for tensor in batch)
        x = F.embedding_bag(
            features.flatten(0, 1),
            self.embedding,
            mode="sum",
            per_sample_weights=weights.flatten(0, 1),
        ).view(*targets.shape, -1)
        x = x * math.sqrt(x.shape[-1]) / 2
        places = torch.arange(targets.shape[1], device=device)
        visible = (places <= places[:, None]) | (places < prompts[:, None, None, None])
        turns = None
        if self.ordered:
            pairs = x.shape[-1] // PRESETS[self.preset].heads // 2
            angles = places[:, None, None] * torch.logspace(0, -2.5, pairs, device=device)
            turns = torch.polar(torch.ones_like(angles), angles)
        for block in self.blocks:
            x = block(x, visible, turns)
        return self.norm(x[targets != IGNORED])  # type: ignore[no-any-return]

    @torch.inference_mode()
    def predict(self, batch: Batch) -> Tensor:
        """The log probability of every token, at each position that has a target."""
        return F.linear(self(batch), self.embedding, self.bias).log_softmax(-1)

    def fit(self, draw: Callable[[], Batch], steps: int) -> None:
        """AdamW with warm-up, a plateau and a linear decay. The budget is steps, never seconds."""
        matrices = [p for p in self.parameters() if p.ndim > 1]
        others = [p for p in self.parameters() if p.ndim == 1]
        optimiser = torch.optim.AdamW(
            [{"params": matrices, "weight_decay": 0.05}, {"params": others, "weight_decay": 0}],
            betas=(0.9, 0.98),
            fused=True,
        )
        clock = time.perf_counter if self.embedding.is_cuda else time.process_time
        recent, start = [], clock()
        for step in progress(range(1, steps + 1), "training", steps):
            ramp = min(1, 20 * step / steps, 2 * (steps + 1 - step) / steps)
            for group in optimiser.param_groups:
                group["lr"] = PRESETS[self.preset].rate * ramp
            loss = self._loss(draw())
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(self.parameters(), 1.0, foreach=True)
            optimiser.step()
            recent.append(loss.detach())
            if len(recent) * 40 >= steps or step == steps:
                self.losses.append((step, float(torch.stack(recent).mean()) / math.log(2)))
                recent.clear()
        self.seconds += clock() - start

    def _loss(self, batch: Batch) -> Tensor:
        hidden = self(batch)
        targets = batch.targets[batch.targets != IGNORED].to(hidden.device)
        if len(self.bias) <= 4 * CANDIDATES or hidden.is_cuda:
            return F.cross_entropy(F.linear(hidden, self.embedding, self.bias), targets)
        # On a CPU the softmax would take most of the time, so a sample stands for the rare words.
        certain = torch.zeros(len(self.bias), dtype=torch.bool)
        certain[:CANDIDATES] = certain[targets] = True
        kept, rest = certain.nonzero()[:, 0], (~certain).nonzero()[:, 0]
        drawn = rest[torch.randperm(len(rest), generator=self.random)[:CANDIDATES]]
        share = math.log(max(1, len(rest) / CANDIDATES))
        bias = torch.cat([self.bias[kept], self.bias[drawn] + share])
        logits = F.linear(hidden, F.embedding(torch.cat([kept, drawn]), self.embedding), bias)
        return F.cross_entropy(logits, torch.searchsorted(kept, targets))

    def shuffled(self, examples: Batch, size: int) -> Iterator[Batch]:
        """Epoch after epoch, in batches of like lengths."""
        lengths = (examples.targets != IGNORED).sum(1) + examples.prompts
        while True:
            order = torch.randperm(len(lengths), generator=self.random)
            # Sorting only a few batches at a time keeps each batch mixed.
            for pool in torch.split(order, 4 * size):
                batches = torch.split(pool[lengths[pool].argsort(stable=True)], size)
                for place in torch.randperm(len(batches), generator=self.random):
                    yield examples.take(batches[place])

    def dump(self, stream: IO[bytes], kind: str) -> None:
        weights = {name: tensor.cpu() for name, tensor in self.state_dict().items()}
        shape = {"vocabulary": list(self.index), "preset": self.preset, "ordered": self.ordered}
        torch.save({"format": FORMAT, "kind": kind, "shape": shape, "weights": weights}, stream)

    def save(self, path: StrPath, kind: str) -> None:
        with replacing(path, CHECKPOINT) as scratch, scratch.open("wb") as stream:
            self.dump(stream, kind)

    @classmethod
    def load(cls, path: StrPath, kind: str) -> Self:
        """Read a checkpoint. `weights_only` lets it hold tensors and plain data, never code."""
        try:
            data = torch.load(path, map_location="cpu", weights_only=True)
            if data["format"] > FORMAT:
                raise InputError(f"{path}: this checkpoint needs a newer pysym")
            if data["kind"] != kind:
                raise InputError(f"{path}: the checkpoint of a {data['kind']}, not of a {kind}")
            network = cls(**data["shape"])
            network.load_state_dict(data["weights"])
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}") from None
        except (pickle.PickleError, EOFError, LookupError, RuntimeError, TypeError, ValueError):
            raise InputError(f"{path}: not a pysym checkpoint") from None
        return network
