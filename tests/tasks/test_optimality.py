"""Seeded random tasks, against brute force and against both solvers."""

import itertools
import random

import pytest

import pysym
from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import NEVER
from pysym.logic.terms import atom, variable
from pysym.relational.bias.bodies import Goal, constant, lift
from pysym.relational.joins.bindings import Rows
from pysym.relational.knowledge.background import RuleSet
from pysym.solvers.asp_source import Source
from pysym.tasks.asp_background import asp_background

VARS, BODY = 3, 3
BIAS = f"""head_pred(f,1). max_vars({VARS}). max_body({BODY}).
body_pred(p,1). body_pred(q,1). body_pred(e,2). body_pred(g,2)."""


def world(rng, nodes):
    pairs = list(itertools.product(nodes, nodes))
    return {
        "p": {(n,) for n in rng.sample(nodes, len(nodes) // 2)},
        "q": {(n,) for n in rng.sample(nodes, len(nodes) // 2)},
        "e": set(rng.sample(pairs, len(nodes) * 3 // 2)),
        "g": set(rng.sample(pairs, len(nodes))),
    }


def text_of(relations):
    rows = ((name, row) for name, table in relations.items() for row in sorted(table))
    return "".join(f"{name}({','.join(f'n{n}' for n in row)}).\n" for name, row in rows)


def every_rule(relations, nodes):
    """The size of the smallest rule with each coverage."""
    bindings = list(itertools.product(nodes, repeat=VARS))
    literals = {
        (name, args): {b for b in bindings if tuple(b[a] for a in args) in table}
        for name, table in relations.items()
        for args in itertools.product(range(VARS), repeat=len(next(iter(table))))
    }
    sizes = {}
    for length in range(1, BODY + 1):
        for body in itertools.combinations(literals, length):
            if any(0 in args for _, args in body):
                covered = frozenset(b[0] for b in set.intersection(*(literals[g] for g in body)))
                sizes.setdefault(covered, 1 + length)
    return sizes


def cheapest_unions(sizes):
    best = {frozenset(): 0}
    for covered, size in sizes.items():
        for union, cost in list(best.items()):
            best[union | covered] = min(best.get(union | covered, 999), cost + size)
    return best


@pytest.mark.parametrize("seed", range(25))
def test_a_proved_exact_theory_is_the_smallest(seed, labelled):
    rng, nodes = random.Random(seed), list(range(10))
    relations, positives = world(rng, nodes), frozenset(rng.sample(nodes, 6))
    sound = {c: size for c, size in every_rule(relations, nodes).items() if c <= positives}
    reach, size = max(cheapest_unions(sound).items(), key=lambda item: len(item[0]))
    text = text_of(relations) + labelled({f"f(n{n})": n in positives for n in nodes})
    theory = pysym.solve(text, bias=BIAS, mode="exact", prove=True)
    assert (theory.figures["true_positives"], theory.size) == (len(reach), size)
    assert theory.figures["optimal"]


@pytest.mark.parametrize("seed", range(8))
def test_a_proved_noisy_theory_has_the_fewest_bits(seed):
    rng, nodes = random.Random(seed), list(range(8))
    relations = world(rng, nodes)
    # Each individual is an example many times over, with mixed labels.
    votes = {n: (rng.randint(0, 12), rng.randint(1, 6)) for n in nodes}
    lines = [
        f"{sign}(f(n{n})).\n"
        for n in nodes
        for sign, k in zip(("pos", "neg"), votes[n], strict=True)
        for _ in range(k)
    ]
    theory = pysym.solve(
        text_of(relations) + "".join(lines), bias=BIAS, dialect="prolog", mode="noisy", prove=True
    )
    error_bits = theory.raw_bits / sum(good for good, _ in votes.values())
    literal_bits = theory.theory_bits / theory.size
    best = min(
        size * literal_bits + error_bits * sum(votes[n][n in covered] for n in nodes)
        for covered, size in cheapest_unions(every_rule(relations, nodes)).items()
        if len(covered) < len(nodes) or not size
    )
    assert theory.figures["optimal"] and theory.bits <= best + 0.2


@pytest.mark.parametrize("seed", range(12))
def test_bitsets_clingo_and_prolog_agree_on_random_theories(seed):
    rng, nodes = random.Random(seed), list(range(9))
    relations = world(rng, nodes)
    examples = Source("exs", "".join(f"pos(f(n{n})).\n" for n in nodes))
    background = asp_background([Source("bk", text_of(relations))], [examples], {}, NEVER)
    stored = [background.relation(signature) for signature in background.defined]
    columns, covered, rules = background.positives["f", 1], 0, []
    for _ in range(3):
        body, count = [Goal(stored[0], (0, 1))], 2
        for _ in range(rng.randint(0, 3)):
            relation, negated = rng.choice(stored), rng.random() < 0.4
            choices = [*range(count), constant(rng.randint(1, 9)), -1 if negated else count]
            args = [rng.randrange(count), rng.choice(choices)][: relation.arity]
            count += count in args
            body.append(Goal(relation, tuple(rng.sample(args, len(args))), negated))
        covered |= Rows.of(columns).covered(body)
        rules.append(lift(atom("f", variable(0)), body, background))
    names = background.terms(columns[0].tolist())
    by_bitsets = {name for index, name in enumerate(names) if covered >> index & 1}
    outcomes = background.run(RuleSet(tuple(rules)), "f", columns)
    theory = Theory(
        tuple(ScoredRule(rule, 0, 0, 0) for rule in rules), "solve", "asp", background.text
    )
    assert by_bitsets == {name for name, outcome in zip(names, outcomes, strict=True) if outcome}
    assert by_bitsets == {answer["X"] for answer in theory.query("f(X)")}
