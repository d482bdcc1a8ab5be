import gzip
import lzma
import math
import pickle
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import accumulate
from random import Random

import numpy as np
import pytest

from pysym.baselines import NGram, ngram
from pysym.baselines.ngram import END, UNKNOWN
from pysym.errors import InputError


def sentences(count, seed, words=60):
    """Zipf-like words that depend on the one before."""
    random = Random(seed)
    weights = [1 / rank**1.5 for rank in range(1, words + 1)]
    for _ in range(count):
        steps = random.choices(range(words), weights, k=random.randint(1, 9))
        yield [f"w{n}" for n in accumulate(steps, lambda a, b: (a // 2 + b) % words)]


def save(path, lines):
    path.write_text("".join(" ".join(line) + "\n" for line in lines))
    return path


def textbook(lines, order):
    """Modified Kneser-Ney straight from its definition."""
    raw = Counter(
        tuple(padded[start : start + n])
        for padded in (["<s>", *line, END] for line in lines)
        for n in range(1, order + 1)
        for start in range(len(padded) - n + 1)
    )
    del raw["<s>",]
    counts = Counter({gram: c for gram, c in raw.items() if len(gram) == order or gram[0] == "<s>"})
    counts.update(gram[1:] for gram in raw if len(gram) > 1)
    after, rare = defaultdict(dict), Counter((len(gram), c) for gram, c in counts.items())
    for gram, c in counts.items():
        after[gram[:-1]][gram[-1]] = c

    def discount(n, c):
        if not all(rare[n, k] for k in (1, 2, 3)):
            return min(c, 3) / 2
        y = rare[n, 1] / (rare[n, 1] + 2 * rare[n, 2])
        found = [k - (k + 1) * y * rare[n, k + 1] / rare[n, k] for k in (1, 2, 3)]
        return [0, *found][min(c, 3)] if min(found) > 0 else min(c, 3) / 2

    def probability(context, word):
        lower = probability(context[1:], word) if context else 1 / (len(after[()]) + 1)
        if not (seen := after.get(context)):
            return lower
        n, c = len(context) + 1, seen.get(word, 0)
        spare = sum(discount(n, other) for other in seen.values())
        return (c - discount(n, c) + spare * lower) / sum(seen.values())

    return lambda line: [
        math.log(probability(("<s>", *line[:i])[max(0, i + 2 - order) :], word))
        for i, word in enumerate([*line, END])
    ]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """A small text then crosses every seam between reads, shards and batches."""
    monkeypatch.setattr(ngram, "_SHARD_TOKENS", 128)
    monkeypatch.setattr(ngram, "_BATCH_TOKENS", 100)
    monkeypatch.setattr(ngram, "_READ_CHARACTERS", 37)


@pytest.mark.parametrize("order", [1, 2, 3, 5, 12])
@pytest.mark.parametrize(("count", "words"), [(1, 5), (12, 10), (900, 400)])
def test_it_matches_the_definition_and_sums_to_one(tmp_path, order, count, words):
    train = list(sentences(count, 0, words))
    test = [*sentences(30, 1, words), ["w0", "never", "w0"], *train[:5]]
    model = NGram(order).fit(save(tmp_path / "train.txt", train))
    score = textbook(train, order)
    expected = [each for line in test for each in score(line)]
    path = save(tmp_path / "test.txt", test)
    np.testing.assert_allclose(model.log_probabilities(path), expected, atol=1e-5)
    assert model.perplexity(path) == pytest.approx(math.exp(-np.mean(expected)), 1e-5)
    for context in ([], ["never"], train[0], train[0][:2], test[0]):
        distribution = model.distribution(context)
        assert sum(distribution.values()) == pytest.approx(1, abs=1e-6)
        assert min(distribution.values()) > 0
        assert math.log(distribution[END]) == pytest.approx(score(context)[-1], abs=1e-5)


def test_keys_too_wide_to_carry_their_index_sort_the_same():
    keys = np.random.default_rng(0).integers(0, 8, 500)
    narrow, wide = ngram._sort(keys.copy()), ngram._sort(keys << 58)
    assert (narrow[1] == wide[1]).all()
    assert (narrow[0] << 58 == wide[0]).all()


def test_files_as_people_save_them(tmp_path):
    text = "the café is open\nthe door is open\nthe café door\n"
    (clean := tmp_path / "clean.txt").write_text(text, encoding="utf-8")
    expected = NGram(3).fit(clean).perplexity(clean)
    variants = {
        "windows.txt": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "wide.txt": text.encode("utf-16"),
        "loose.txt": ("\n" + text.replace("\n", " \n\n").replace(" ", " \t")).encode(),
        "unended.txt": text.rstrip().encode(),
        "packed.txt.xz": lzma.compress(text.encode()),
        "packed.txt.gz": gzip.compress(text.encode()),
    }
    for name, data in variants.items():
        (tmp_path / name).write_bytes(data)
        model = NGram(3).fit(tmp_path / name)
        assert (model.tokens, model.perplexity(clean)) == (14, expected), name


def test_unknown_words_take_the_counts_of_a_written_unk(tmp_path):
    model = NGram(2).fit(save(tmp_path / "t.txt", [["a", UNKNOWN, "b"]] * 4))
    assert model.distribution("a")[UNKNOWN] > 0.5
    assert model.distribution("a zebra")["b"] > 0.5


def test_refitting_forgets_and_pickling_keeps(tmp_path):
    first, second = (save(tmp_path / f"{seed}.txt", sentences(40, seed)) for seed in (0, 1))
    model = pickle.loads(pickle.dumps(NGram(3).fit(first).fit(second)))
    fresh = NGram(3).fit(second)
    assert model.parameters == fresh.parameters
    assert model.perplexity(first) == fresh.perplexity(first)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("blank.txt", b" \n\n", "no words"),
        ("latin.txt", b"a caf\xe9 b", "not Unicode"),
        ("binary.txt", b"some words\0", "NUL"),
        ("cut.xz", lzma.compress(b"a b c")[:-9], "ended"),
        ("absent.txt", None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(tmp_path, name, data, message):
    if data:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        NGram().fit(tmp_path / name)


def test_misuse():
    with pytest.raises(InputError, match="order"):
        NGram(0)
    with pytest.raises(InputError, match="fit first"):
        NGram().distribution()


def test_importing_it_loads_no_torch():
    code = "import sys; from pysym.baselines import NGram; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
