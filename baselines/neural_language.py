"""The transformer as a language model, over the same files and tokens as `NGram`."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Self

import numpy as np

from pysym.baselines import ngram
from pysym.baselines.neural import Control
from pysym.baselines.transformer import IGNORED, Batch, Tensor, Transformer, torch
from pysym.files import StrPath

# The tokens of context, and the windows of that length in one step.
SHAPES = {"small": (48, 24), "full": (256, 64)}


class TransformerLanguage(Control):
    """Its context runs on across the ends of lines, where the counting model's starts afresh."""

    tokens = 0
    """The words and line ends of the training text."""

    def fit(self, path: StrPath, epochs: float | None = None) -> Self:
        """Train for `steps`, or for so many passes over the text."""
        ids: dict[str, int] = defaultdict(count(2).__next__, {ngram.END: 0, ngram.UNKNOWN: 1})
        text = ngram.read_tokens(path, lambda words: map(ids.__getitem__, words))
        counts = np.bincount(text, minlength=len(ids))
        # The sampled softmax wants the commonest words first.
        order = np.argsort(-counts, kind="stable")
        words = list(ids)
        network = Transformer([words[k] for k in order], self.preset, seed=self.seed)
        with torch.no_grad():
            network.bias.copy_(torch.from_numpy(np.log((counts[order] + 1) / len(text))))
        self._network, self.tokens = network, len(text)
        tokens = torch.from_numpy(np.argsort(order).astype(np.int32)[np.append(0, text)])
        context, size = SHAPES[self.preset]
        context = min(context, len(text))
        if epochs is not None:
            self.steps = math.ceil(epochs * len(text) / (context * size))
        network.fit(self._epochs(tokens.unfold(0, context + 1, context), size).__next__, self.steps)
        return self

    def perplexity(self, path: StrPath) -> float:
        """Per word and line end, each scored once, with the exact softmax."""
        network = self.network
        ids: dict[str, int] = defaultdict(lambda: network.index[ngram.UNKNOWN] + 1)
        # The reader keeps 0 for the end of a line, so the network's numbers are shifted by one.
        ids.update({word: place + 1 for word, place in network.index.items()} | {ngram.END: 0})
        read = np.append(0, ngram.read_tokens(path, lambda words: map(ids.__getitem__, words)))
        text = torch.from_numpy(np.where(read, read - 1, network.index[ngram.END]))
        context = SHAPES[self.preset][0]
        stride, total = context // 2, 0.0
        padded = torch.cat([text, text.new_full([context], IGNORED)])
        windows = padded.unfold(0, context + 1, stride)
        for start in range(0, len(windows), 16):
            batch = _batch(windows[start : start + 16])
            # A window scores its second half; the first is context, unless the text starts there.
            batch.targets[int(start == 0) :, :stride] = IGNORED
            targets = batch.targets[batch.targets != IGNORED]
            scores = network.predict(batch)
            total += float(scores.gather(1, targets[:, None].to(scores.device)).sum())
        return math.exp(-total / (len(text) - 1))

    def _epochs(self, windows: Tensor, size: int) -> Iterator[Batch]:
        while True:
            order = torch.randperm(len(windows), generator=self.network.random)
            for rows in torch.split(order, size):
                yield _batch(windows[rows])


def _batch(windows: Tensor) -> Batch:
    features = windows[:, :-1, None].clamp(min=0)
    ones = features.new_ones(features.shape).float()
    return Batch(features, ones, windows.new_zeros(len(windows)), windows[:, 1:].long().clone())
