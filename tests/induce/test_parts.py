"""Thresholds, counting, bias files, and the reduced instance that clingo chooses a list on."""

import random
from itertools import combinations

import pytest

import pysym
from pysym.core.bitsets import Weights, full
from pysym.core.candidates import Candidate, list_errors
from pysym.deadline import NEVER
from pysym.induce.bias import read_bias
from pysym.induce.counting import count, pack, to_words
from pysym.induce.list_choice import choose_list, first_two
from pysym.induce.thresholds import roundest


def random_list(seed, size=60):
    dice = random.Random(seed)
    classes = [right := dice.getrandbits(size), full(size) ^ right]
    covers = [dice.getrandbits(size) & dice.getrandbits(size) for _ in range(6)]
    rules = [
        Candidate(k, dice.randint(1, 9), c, dice.choice(classes)) for k, c in enumerate(covers)
    ]
    subsets = [subset for n in range(7) for subset in combinations(range(6), n)]
    return rules, classes[0], subsets, Weights([dice.randint(1, 4) for _ in range(size)])


@pytest.mark.parametrize("seed", range(10))
def test_clingo_chooses_the_cheapest_list(seed):
    rules, default, subsets, weights = random_list(seed)

    def cost(positions):
        chosen = [rules[k] for k in positions]
        return sum(r.bits for r in chosen) + 2 * weights.of(list_errors(chosen, full(60), default))

    chosen, _ = choose_list(rules, range(6), default, full(60), weights, 2, None, NEVER)
    assert cost(chosen) == min(map(cost, subsets))


@pytest.mark.parametrize("seed", range(10))
def test_two_rules_an_example_never_hide_an_error(seed):
    rules, default, subsets, _ = random_list(seed)
    cut, cut_default = first_two(rules, default)
    for subset in subsets:
        true = list_errors([rules[k] for k in subset], full(60), default)
        seen = list_errors([cut[k] for k in subset], full(60), cut_default)
        assert true == seen if len(subset) >= 5 else not true & ~seen


def test_a_threshold_between_integers_is_one_of_them():
    dice = random.Random(0)
    for _ in range(300):
        low = dice.randint(-(10 ** dice.randint(0, 25)), 1000)
        high = low + dice.randint(1, 10 ** dice.randint(0, 25))
        assert low < roundest(low, high) <= high
        assert isinstance(roundest(low, high), int)
    assert roundest(83, 121) == 100


@pytest.mark.parametrize("size", [1, 64, 200_000])
def test_counts_are_exact(size):
    masks = [random.Random(k).getrandbits(size) for k in range(3)] + [full(size)]
    found = count(pack(masks, size), to_words([full(size)], size)[0])
    assert found.tolist() == [mask.bit_count() for mask in masks]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("condition(a,cheap).", "must be condition"),
        ("condition(a,1;a,2).", "two prices"),
        ("condition(a,-1).", "below 0"),
        ("units_per_bit(0).", "units_per_bit"),
    ],
)
def test_a_faulty_bias_is_refused(tmp_path, text, cause):
    (tmp_path / "tables_bias.lp").write_text(text)
    with pysym.encodings(tmp_path), pytest.raises(pysym.InputError, match=cause):
        read_bias("tables_bias")
