"""Sets of conjunctions: clingo's choice, and the interim one that local search makes."""

import random

import pytest

import pysym
from pysym.core.bitsets import full
from pysym.core.candidates import Examples
from pysym.induce.conditions import Condition
from pysym.induce.sets import induce_set
from pysym.solvers.encodings import encoding


@pytest.mark.parametrize("exact", [False, True])
def test_only_an_interim_set_is_made_without_clingo(tmp_path, exact):
    rng = random.Random(0)
    c = [Condition(k, 5, rng.getrandbits(300)) for k in range(10)]
    wanted = c[0].holds & c[1].holds
    examples = Examples(wanted, full(300) & ~wanted, 10)
    (tmp_path / "select.lp").write_text(encoding("select") + ":- pick(_).")
    with pysym.encodings(tmp_path):
        assert not induce_set(c, examples, exact=exact).chosen
        interim = induce_set(c, examples, exact=exact, interim=True)
    assert [sorted(each.rule) for each in interim.chosen] == [[0, 1]]
