"""The counting model: interpolated modified Kneser-Ney (Chen and Goodman, 1998) on numpy arrays.

The n-grams form a trie, cut by first word into shards that fit the processor's cache. Each level
of a shard is a sorted array of `parent * vocabulary + word`, so counting is sorting and look-up
is binary search. One boundary token both ends a sentence and begins the next.
"""

import bz2
import gzip
import json
import lzma
import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pysym.errors import InputError, LimitError
from pysym.files import StrPath
from pysym.progress import progress

END = "\0"
"""The end of a sentence, which no word can be spelt like."""
UNKNOWN = "<unk>"
MAX_ORDER = 12
MAX_WORD = 1 << 20

_END_ID, _UNKNOWN_ID = 0, 1
_SHARD_TOKENS = 1 << 16
_BATCH_TOKENS = 1 << 21
_READ_CHARACTERS = 1 << 16
_SMALL_TEXT_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
_OPENERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}

Array = NDArray[Any]


@dataclass
class _Level:
    """The n-grams of one length in one shard."""

    keys: Array
    weights: Array
    """Each n-gram's count while counting; then its discounted share of its context."""
    backoffs: Array
    """For each context, the share left to the model of one order less."""


class NGram:
    """A language model over text files: a sentence a line, tokens split by spaces."""

    def __init__(self, order: int = 5) -> None:
        if not isinstance(order, int) or not 1 <= order <= MAX_ORDER:
            raise InputError(f"the order must be a whole number from 1 to {MAX_ORDER}: {order!r}")
        self.order = order
        self.tokens = 0
        """How many words and sentence ends it was fitted to."""
        self._ids: dict[str, int] = {}
        self._unigrams: Array = np.empty(0)
        self._first_words: list[int] = []
        self._shards: list[list[_Level]] = []

    @property
    def parameters(self) -> int:
        """The number of distinct n-grams, of all lengths."""
        return len(self._ids) + sum(len(level.keys) for shard in self._shards for level in shard)

    def fit(self, path: StrPath) -> Self:
        """Count the text, forgetting any earlier one."""
        ids: dict[str, int] = defaultdict(count(2).__next__, {END: _END_ID, UNKNOWN: _UNKNOWN_ID})
        text = read_tokens(path, lambda words: map(ids.__getitem__, words))
        size = len(ids)
        # Read as a ring, the text has a boundary before its first sentence too.
        ring = np.pad(text, (1, self.order - 1), mode="wrap")
        frequency = _frequencies(text, size)
        positions = _positions_by_word(text, frequency)
        del text
        windows = sliding_window_view(ring, self.order + 1)
        starts, first_words = np.append(0, frequency.cumsum()), _shard_bounds(frequency)
        counts, shards = [], []
        for low, high in progress(list(pairwise(first_words)), "counting"):
            rows = windows[positions[starts[low] : starts[high]]]
            unigrams, levels = _count(rows, range(low, high), size)
            counts.append(unigrams)
            shards.append(levels)
        root = _Level(np.arange(size), np.concatenate(counts), np.ones(1))
        for same_length in [(root,), *zip(*shards, strict=True)]:
            _smooth(same_length, size)
        self._unigrams = root.weights + root.backoffs / size
        self._ids, self._first_words, self._shards = dict(ids), first_words, shards
        self.tokens = len(positions)
        return self

    def perplexity(self, path: StrPath) -> float:
        """Per word and sentence end. Words never seen count, as `UNKNOWN`."""
        return math.exp(-self.log_probabilities(path).mean())

    def log_probabilities(self, path: StrPath) -> Array:
        """The natural logarithm of the probability of each word and sentence end, in order."""
        text = np.pad(read_tokens(path, self._known), (self.order, 0))
        batches = (
            self._probabilities(text[start : start + self.order + _BATCH_TOKENS])[self.order :]
            for start in range(0, len(text) - self.order, _BATCH_TOKENS)
        )
        return np.concatenate([np.log(batch) for batch in batches])

    def distribution(self, words: Sequence[str] | str = ()) -> dict[str, float]:
        """The probability of each word, `END` and `UNKNOWN`, in a sentence that begins so."""
        said = self._known(words.split() if isinstance(words, str) else words)
        context = [_END_ID] * self.order + list(said)
        rows = np.tile([*context[-self.order :], 0], (len(self._ids), 1))
        rows[:, -1] = np.arange(len(rows))
        scores = self._probabilities(rows.ravel()).reshape(rows.shape)[:, -1]
        return dict(zip(self._ids, scores.tolist(), strict=True))

    def _known(self, words: Sequence[str]) -> Iterator[int]:
        if not self._ids:
            raise InputError("this NGram has counted nothing yet: call fit first")
        return (self._ids.get(word, _UNKNOWN_ID) for word in words)

    def _probabilities(self, text: Array) -> Array:
        """Walk down the trie from every position at once, then interpolate from short to long."""
        size, padded = len(self._ids), np.pad(text, (0, self.order))
        weights = np.zeros((self.order - 1, len(padded)), np.float32)
        backoffs = np.ones_like(weights)
        words, positions = _sort(text.astype(np.int64))
        cuts = pairwise(words.searchsorted(self._first_words))
        for low, levels, (start, stop) in zip(self._first_words, self._shards, cuts, strict=False):
            at, nodes = positions[start:stop], words[start:stop] - low
            for depth, level in enumerate(levels):
                if not len(level.keys):
                    break
                at = at + 1
                backoffs[depth, at] = level.backoffs[nodes]
                keys = (nodes * size + padded[at]).astype(level.keys.dtype)
                nodes = level.keys.searchsorted(keys).clip(max=len(level.keys) - 1)
                seen = level.keys[nodes] == keys
                at, nodes = at[seen], nodes[seen]
                weights[depth, at] = level.weights[nodes]
        probability: Array = self._unigrams[padded]
        for weight, backoff in zip(weights, backoffs, strict=True):
            probability = weight + backoff * probability
        return probability[: len(text)]


def read_tokens(path: StrPath, number: Callable[[list[str]], Iterator[int]]) -> Array:
    """The ids that `number` gives the words, with `END` (id 0) after each line not blank."""
    pieces, after_end = [], True
    for words in _words(path):
        if words:
            ids = np.fromiter(number(words), np.uint32, len(words))
            ends = np.append(after_end, ids == _END_ID)
            pieces.append(ids[~(ends[1:] & ends[:-1])].astype(np.min_scalar_type(ids.max())))
            after_end = ends[-1]
    text = np.concatenate(pieces)
    if not len(text):
        raise InputError(f"{path}: the file has no words")
    return text


def _words(path: StrPath) -> Iterator[list[str]]:
    """The words of a file, a little at a time, however long its lines are."""
    opener = _OPENERS.get(Path(path).suffix.lower(), open)
    try:
        with opener(path, "rb") as raw:
            encoding = json.detect_encoding(raw.read(4))
        with opener(path, "rt", encoding=encoding) as file:
            unfinished = ""
            while chunk := file.read(_READ_CHARACTERS):
                if END in chunk:
                    raise InputError(f"{path}: not text: it holds a NUL character")
                words = (unfinished + chunk).replace("\n", f" {END} ").split()
                unfinished = "" if chunk[-1].isspace() else words.pop()
                if len(unfinished) > MAX_WORD:
                    raise LimitError(f"{path}: a word is over {MAX_WORD:,} characters long")
                yield words
            yield [*unfinished.split(), END]
    except UnicodeError:
        raise InputError(f"{path}: not Unicode text; save the file as UTF-8") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _frequencies(text: Array, size: int) -> Array:
    """In batches, because `bincount` copies its input to 64 bits."""
    total = np.zeros(size, np.int64)
    for start in range(0, len(text), _BATCH_TOKENS):
        total += np.bincount(text[start : start + _BATCH_TOKENS], minlength=size)
    return total


def _positions_by_word(text: Array, frequency: Array) -> Array:
    """A counting sort, in batches so that only the result is as long as the text."""
    positions = np.empty(len(text), np.min_scalar_type(len(text)))
    free = frequency.cumsum() - frequency
    batch = max(_SHARD_TOKENS * 4, len(frequency))
    for start in range(0, len(text), batch):
        words, order = _sort(text[start : start + batch].astype(np.int64))
        here = np.bincount(words, minlength=len(frequency))
        free += here
        positions[(free - here.cumsum())[words] + np.arange(len(words))] = order + start
    return positions


def _shard_bounds(frequency: Array) -> list[int]:
    """The first word of each shard, and then the size of the vocabulary."""
    cuts = np.flatnonzero(np.diff(frequency.cumsum() // _SHARD_TOKENS)) + 1
    return [0, *cuts.tolist(), len(frequency)]


def _sort(keys: Array) -> tuple[Array, Array]:
    """The keys in stable order, and where each came from. The argument is used up.

    numpy sorts values several times faster than it sorts indices, so where there is room the
    index rides in the key's low bits.
    """
    shift = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + shift > 63:
        order = keys.argsort(kind="stable")
        return keys[order], order
    keys <<= shift
    keys |= np.arange(len(keys))
    keys.sort()
    return keys >> shift, keys & (1 << shift) - 1


def _changes(values: Array) -> Array:
    changed = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed


def _count(rows: Array, words: range, size: int) -> tuple[Array, list[_Level]]:
    """Count a shard, given each occurrence of its words with one token before and some after.

    Below the top order, Kneser-Ney counts the distinct words that precede an n-gram. The rows
    are first sorted by that word and every later sort is stable, so those words stay in runs.
    """
    before, first, *following = np.ascontiguousarray(rows.T)
    keys, alive = _sort((first.astype(np.int64) - words.start) * size + before)
    nodes, contexts = keys // size, len(words)
    unigrams = np.bincount(nodes[_changes(keys)] if following else nodes, minlength=contexts)
    levels = []
    for depth, column in enumerate(following, 1):
        keys, order = _sort(nodes * size + column.take(alive))
        alive = alive.take(order)
        new = _changes(keys)
        starts = np.flatnonzero(new)
        counts = np.diff(starts, append=len(keys))
        distinct = keys.take(starts).astype(np.min_scalar_type(max(contexts, 1) * size))
        if depth < len(following):
            nodes = np.repeat(np.arange(len(starts)), counts)
            new |= _changes(before.take(alive))
            if words.start == _END_ID:  # nothing precedes a sentence, so its start counts in full
                new |= first.take(alive) == _END_ID
            counts = np.bincount(nodes[new], minlength=len(starts))
            unfinished = column.take(alive) != _END_ID
            alive, nodes = alive[unfinished], nodes[unfinished]
        counts = counts.astype(np.min_scalar_type(counts.max(initial=0)))
        levels.append(_Level(distinct, counts, np.empty(contexts, np.float32)))
        contexts = len(starts)
    return unigrams, levels


def _smooth(levels: Sequence[_Level], size: int) -> None:
    """Turn the counts of all the n-grams of one length into weights and backoffs."""
    rare = np.sum([np.bincount(np.minimum(lv.weights, 5), minlength=6) for lv in levels], axis=0)
    discounts = np.array(_discounts(rare.tolist()))
    for level in levels:
        parents, contexts = (level.keys // size).astype(np.intp), len(level.backoffs)
        counts, taken = level.weights.astype(float), discounts.take(level.weights, mode="clip")
        totals = np.bincount(parents, counts, contexts)
        level.weights = ((counts - taken) / totals.take(parents)).astype(np.float32)
        level.backoffs.fill(1)
        spare = np.bincount(parents, taken, contexts)
        np.divide(spare, totals, out=level.backoffs, where=totals > 0)


def _discounts(rare: Sequence[int]) -> Sequence[float]:
    """What to take from counts of 0, 1, 2 and more, given how many n-grams have each count."""
    if not all(rare[1:4]):
        return _SMALL_TEXT_DISCOUNTS
    scale = rare[1] / (rare[1] + 2 * rare[2])
    found = [seen - (seen + 1) * scale * rare[seen + 1] / rare[seen] for seen in (1, 2, 3)]
    return (0.0, *found) if min(found) > 0 else _SMALL_TEXT_DISCOUNTS
