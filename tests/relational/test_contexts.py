"""The engine's own door: examples with contexts."""

import random

import pytest

from pysym.logic.printer import format_facts, format_rule
from pysym.logic.terms import atom
from pysym.relational.bias.directives import Bias
from pysym.relational.examples import ContextExample, learn
from pysym.solvers import asp

THINGS = "abcde"
SHARED = [atom("heavy", "a"), atom("heavy", "b"), *(atom("thing", x) for x in THINGS)]
PLANTED = [
    "f(X) :- on(X,Y), red(Y).",
    "f(X) :- red(X), not on(_,X).",
    "f(X) :- on(Y,X), heavy(Y).",
    "f(X) :- red(X). f(X) :- on(X,Y), f(Y).",
    "f :- on(X,Y), red(X), red(Y).",
    "f(X) :- thing(X), lit.",
]


def scenes(seed, rule, count):
    """The same five names stand in every scene, so a rule that crossed scenes would be wrong."""
    rng = random.Random(seed)
    for _ in range(count):
        facts = [atom("red", x) for x in THINGS if rng.random() < 0.3]
        facts += [atom("on", *rng.sample(THINGS, 2)) for _ in range(4)]
        facts += [atom("lit")] if rng.random() < 0.5 else []
        asked = [atom("f")] if rule.startswith("f :-") else [atom("f", x) for x in THINGS]
        true = derived(rule, facts)
        yield ContextExample(sorted(true), [each for each in asked if each not in true], facts)


def derived(rules, facts):
    found = asp.consequences(rules + format_facts([*facts, *SHARED]))
    return {each for each in found if each.name == "f"}


@pytest.mark.parametrize("planted", PLANTED)
def test_a_planted_rule_is_right_in_new_contexts(planted):
    learned = learn(list(scenes(0, planted, 40)), SHARED)
    text = " ".join(format_rule(each.rule) for each in learned)
    assert all(derived(text, new.context) == set(new.includes) for new in scenes(1, planted, 30))
    assert sum(each.errors for each in learned) == 0 < min(each.support for each in learned)


def test_a_listed_bias_speaks_of_predicates_without_their_context():
    bias = Bias(
        bodies=[("on", 2), ("red", 1)],
        types={("f", 1): ("block",), ("on", 2): ("block", "block")},
        inputs={("on", 2): (0,)},
        limits={"max_vars": 2},
    )
    (found,) = learn(list(scenes(0, PLANTED[0], 30)), SHARED, bias)
    assert format_rule(found.rule) == "f(A) :- on(A,B), red(B)."


def test_no_rule_reads_another_examples_facts():
    """Were the contexts one background, `f(A) :- e(A,B), p(B)` would fit."""
    links = [atom("e", n, n + 1) for n in range(12)]
    examples = [ContextExample(includes=[atom("f", n)]) for n in range(1, 12, 2)]
    examples += [ContextExample([], [atom("f", n)], [atom("p", n)]) for n in range(0, 13, 2)]
    bias = Bias(bodies=[("e", 2), ("p", 1)], limits={"max_body": 2, "max_vars": 2})
    assert learn(examples, links, bias, "exact") == []
