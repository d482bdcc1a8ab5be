import itertools
import random

import pytest

from pysym.core import bitsets
from pysym.core.abduce import abduce
from pysym.core.candidates import Candidate, Examples, list_errors
from pysym.core.select import select, select_list
from pysym.induce.conditions import Condition
from pysym.induce.sets import induce_set
from pysym.logic.terms import atom


def subsets(items):
    return (c for n in range(len(items) + 1) for c in itertools.combinations(items, n))


def random_candidates(rng):
    return [
        Candidate(
            i, rng.randint(1, 9), rng.getrandbits(12) & rng.getrandbits(12), rng.getrandbits(12)
        )
        for i in range(7)
    ]


@pytest.mark.parametrize("seed", range(20))
def test_set_selection_equals_brute_force(seed):
    rng = random.Random(seed)
    weights = bitsets.Weights([rng.randint(1, 5) for _ in range(12)])
    examples, candidates = Examples(0x0FF, 0xF00, 3, weights), random_candidates(rng)
    selection = select(candidates, examples)
    assert selection.optimal
    assert selection.bits == min(map(examples.cost, subsets(candidates)))


@pytest.mark.parametrize("seed", range(20))
def test_list_selection_equals_brute_force(seed):
    rng = random.Random(seed)
    candidates, default = random_candidates(rng), rng.getrandbits(12)
    best = min(
        sum(c.bits for c in chosen) + 6 * list_errors(chosen, 0xFFF, default).bit_count()
        for chosen in subsets(candidates)
    )
    assert select_list(candidates, 0xFFF, 6, default=default).bits == best


def conditions_over(size, count):
    rng = random.Random(0)
    return [Condition(k, 5, rng.getrandbits(size)) for k in range(count)]


def test_a_noisy_disjunction_is_recovered():
    c = conditions_over(600, 20)
    truth = c[0].holds & c[1].holds | c[2].holds & c[3].holds & c[4].holds
    labels = truth ^ bitsets.from_members(range(0, 600, 40))
    selection = induce_set(c, Examples(labels, bitsets.full(600) & ~labels, 10))
    assert sorted(sorted(chosen.rule) for chosen in selection.chosen) == [[0, 1], [2, 3, 4]]


def test_abduction_lists_the_literal_and_the_computed():
    facts = [atom("observed", 7), atom("reading", "x", 3), atom("reading", "y", 4)]
    found = {str(shown.args[0]) for (shown,) in abduce([*facts, atom("reading", "hue", "red")])}
    assert found == {"const(7)", "offset(x,4)", "offset(y,3)", "sum(x,y)"}
