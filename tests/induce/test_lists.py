"""The decision-list learner, with weights and clingo's last word."""

import random

import pysym
from pysym.core import bitsets
from pysym.induce.conditions import Condition
from pysym.induce.lists import decision_list
from pysym.logic.terms import Rule, atom, holds
from pysym.solvers.encodings import encoding

RNG = random.Random(0)
C = [Condition(k, 5, RNG.getrandbits(600)) for k in range(20)]
FIRST = C[0].holds & C[1].holds
SECOND = C[2].holds & C[3].holds & ~FIRST
OUTCOMES = {"a": FIRST, "b": SECOND, "c": bitsets.full(600) & ~FIRST & ~SECOND}


def describe(head, body):
    return Rule(atom(head), tuple(holds(f"c{k}") for k in body))


def learned():
    rules, _ = decision_list(C, OUTCOMES, describe)
    return [(sorted(rule.body), rule.head) for rule in rules]


def test_a_decision_list_is_recovered():
    assert learned() == [([0, 1], "a"), ([2, 3], "b"), ([], "c")]


def test_a_heavy_example_earns_a_rule():
    conditions, outcomes = [Condition("odd", 5, 1)], {"a": 1, "b": 0b1110}
    assert len(decision_list(conditions, outcomes, describe)[0]) == 1
    rules, _ = decision_list(conditions, outcomes, describe, weights=bitsets.Weights([9, 5, 5, 5]))
    assert [(r.head, r.support, r.errors) for r in rules] == [("a", 9, 0), ("b", 15, 0)]


def test_a_constraint_on_selection_binds(tmp_path):
    (tmp_path / "select_list.lp").write_text(encoding("select_list") + ":- pick(C), uses(C,c3).")
    with pysym.encodings(tmp_path):
        assert all(3 not in body for body, _ in learned())
