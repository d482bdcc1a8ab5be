"""Rules that no sweep reaches in time, and that a search of their own finds."""

import random

import pysym
from pysym.envs.planted_tasks import write_task


def test_a_long_chain_in_a_dense_graph_with_no_bias():
    rng, nodes = random.Random(4), range(400)
    links = [{a: rng.sample(nodes, rng.choice((1, 1, 2))) for a in nodes} for _ in range(8)]
    text = "".join(f"r{k}(n{a},n{b})." for k, to in enumerate(links) for a in to for b in to[a])
    for start in range(60):
        ends = {start}
        for k in (3, 1, 6, 1):
            ends = {b for a in ends for b in links[k][a]}
        other = rng.choice(sorted(set(nodes) - ends))
        text += f"pos(f(n{start},n{min(ends)})). neg(f(n{start},n{other}))."
    (found,) = pysym.solve(text).rules
    assert str(found.rule) == "f(A,B) :- r3(A,C), r1(C,D), r6(D,E), r1(E,B)."


def test_a_condition_that_most_examples_meet_is_not_left_to_patches(tmp_path):
    write_task("negation", tmp_path, seed=128)
    unseen = {"test": tmp_path / "test.lp", "test_background": tmp_path / "test_bk.lp"}
    theory = pysym.solve(tmp_path, **unseen)
    assert len(theory.rules) == 2 and theory.figures["test"]["accuracy"] == 1
