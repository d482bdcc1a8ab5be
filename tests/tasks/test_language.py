"""Each kind of rule that `solve` can write, on a small task that needs it."""

import itertools
import random

import pytest

import pysym


def facts(name, rows):
    return "".join(f"{name}({','.join(map(str, row))}).\n" for row in rows)


def graph(seed, nodes=30, edges=45):
    rng = random.Random(seed)
    return sorted({(rng.randrange(nodes), rng.randrange(nodes)) for _ in range(edges)})


def named(pairs):
    return [(f"n{a}", f"n{b}") for a, b in pairs]


def test_the_bundled_examples(root, rules):
    assert rules(pysym.solve(root / "examples/family")) == [
        "grandparent(A,B) :- parent(A,C), parent(C,B)."
    ]
    assert rules(pysym.solve(root / "examples/birds.lp")) == [
        "flies(A) :- bird(A), not penguin(A)."
    ]


@pytest.mark.parametrize("dialect", ["asp", "prolog"])
def test_negation_with_an_anonymous_variable(dialect, labelled):
    edges = named(graph(1))
    nodes = [f"n{n}" for n in range(30)]
    truth = {f"source({n})": all(b != n for _, b in edges) for n in nodes}
    text = facts("edge", edges) + facts("node", zip(nodes)) + labelled(truth)
    theory = pysym.solve(text, dialect=dialect)
    assert theory.figures["exact"] and theory.size == 3
    assert ("not edge(_,A)" if dialect == "asp" else "\\+ edge(_,A)") in str(theory)


def test_inequality(labelled, rules):
    parents = [(f"p{child // 3}", f"c{child}") for child in range(24)]
    pairs = itertools.product(parents, repeat=2)
    truth = {f"sibling({a},{b})": p == q and a != b for (p, a), (q, b) in pairs}
    (rule,) = rules(pysym.solve(facts("parent", parents) + labelled(truth)))
    assert rule == "sibling(A,B) :- parent(C,A), parent(C,B), A != B."


def test_a_repeated_variable(labelled, rules):
    edges = named([*graph(2), (3, 3), (7, 7), (9, 9)])
    truth = {f"loop(n{n})": (f"n{n}", f"n{n}") in edges for n in range(30)}
    assert rules(pysym.solve(facts("edge", edges) + labelled(truth))) == ["loop(A) :- edge(A,A)."]


def test_constants_stay_text_whatever_they_hold(labelled):
    towns = ["'Kraków'", "'O\\'Fallon'", "'a). halt. %'", "'大阪'", "lyon"]
    rows = [(f"'Parcel {n}'", towns[n % 5]) for n in range(40)]
    truth = {f"late({p})": town in towns[1:3] for p, town in rows}
    theory = pysym.solve(facts("to", rows) + labelled(truth), dialect="prolog")
    assert theory.size == 4 and theory.figures["exact"]
    assert len(theory.query("late(X)")) == 16


def test_a_label_in_the_head(labelled, rules):
    legs = {f"a{n}": (0, 2, 4)[n % 3] for n in range(30)}
    kinds = {0: "fish", 2: "bird", 4: "beast"}
    truth = {f"kind({a},{k})": kinds[n] == k for a, n in legs.items() for k in kinds.values()}
    assert rules(pysym.solve(facts("legs", legs.items()) + labelled(truth))) == [
        "kind(A,beast) :- legs(A,4).",
        "kind(A,bird) :- legs(A,2).",
        "kind(A,fish) :- legs(A,0).",
    ]


def test_decimal_thresholds_fall_in_the_gap(labelled):
    rng = random.Random(0)
    rows = [(f"s{n}", round(rng.uniform(0, 14), 3)) for n in range(300)]
    truth = {f"neutral({s})": 6.5 <= ph <= 7.5 for s, ph in rows}
    theory = pysym.solve(facts("ph", rows) + labelled(truth), dialect="prolog")
    assert theory.figures["exact"] and theory.size == 4
    cuts = sorted(goal.atom.args[1] for goal in theory.rules[0].rule.body[1:])
    assert cuts == pytest.approx([6.5, 7.5], abs=0.15)


def test_integers_past_float_precision_compare_exactly(labelled):
    rng = random.Random(0)
    times = {f"j{n}": (2**62 + rng.randrange(50), 2**62 + rng.randrange(50)) for n in range(60)}
    text = facts("sent", [(j, a) for j, (a, _) in times.items()])
    text += facts("due", [(j, b) for j, (_, b) in times.items()])
    truth = {f"late({j})": a > b for j, (a, b) in times.items()}
    theory = pysym.solve(text + labelled(truth), dialect="prolog")
    assert theory.figures["exact"] and theory.size == 4


def test_a_wide_relation(labelled):
    rng = random.Random(0)
    rows = [(f"r{n}", *(f"v{c}_{rng.randrange(3)}" for c in range(9))) for n in range(200)]
    truth = {f"odd({row[0]})": row[3] == "v2_1" and row[8] == "v7_0" for row in rows}
    theory = pysym.solve(facts("row", rows) + labelled(truth))
    assert theory.figures["exact"] and theory.size == 2


def test_several_targets(labelled, rules):
    edges = named(graph(3))
    pairs = [(f"n{a}", f"n{b}") for a in range(30) for b in range(30)]
    truth = {f"back({a},{b})": (b, a) in edges for a, b in pairs}
    truth |= {f"busy(n{n})": any(a == f"n{n}" for a, _ in edges) for n in range(30)}
    assert rules(pysym.solve(facts("edge", edges) + labelled(truth))) == [
        "back(A,B) :- edge(B,A).",
        "busy(A) :- edge(A,_).",
    ]


@pytest.mark.parametrize("share", [1, 0.4])
def test_positives_only(share, rules):
    edges = named(graph(4, 60, 90))
    hops = sorted({(a, d) for a, b in edges for c, d in edges if b == c})
    given = random.Random(0).sample(hops, int(share * len(hops)))
    theory = pysym.solve(facts("edge", edges), pos=[f"hop({a},{b})" for a, b in given])
    assert rules(theory) == ["hop(A,B) :- edge(A,C), edge(C,B)."]
    assert "assumed" in str(theory)


def test_positives_that_are_everything_give_their_type(rules):
    theory = pysym.solve("thing(a;b;c). red(a).", pos=["good(a)", "good(b)", "good(c)"])
    assert rules(theory) == ["good(A) :- thing(A)."] and "add negative examples" in str(theory)


def test_guarded_and_looping_predicates(task, labelled, rules):
    ages = [(f"p{n}", 7 * n % 90) for n in range(40)]
    folder = task(
        bk_pl=facts("age", ages) + "old(A) :- integer(A), A >= 65.\nknows(X,Y) :- knows(Y,X).\n",
        exs_pl=labelled({f"retired({p})": age >= 65 for p, age in ages}),
        bias_pl="head_pred(retired,1). body_pred(age,2). body_pred(old,1). body_pred(knows,2).",
    )
    theory = pysym.solve(folder)
    assert rules(theory) == ["retired(A) :- age(A,B), old(B)."]
    assert "knows/2" in str(theory) and "inferences" in str(theory)


def test_a_long_chain_among_many_relations(labelled):
    rng = random.Random(0)
    links = {
        f"r{k}": dict(zip(range(3000), rng.sample(range(3000), 3000), strict=True))
        for k in range(8)
    }

    def end(node):
        for name in ("r3", "r1", "r6", "r1", "r4"):
            node = links[name][node]
        return node

    text = "".join(facts(name, named(pairs.items())) for name, pairs in links.items())
    truth = {f"f(n{a},n{end(a + miss)})": not miss for a in range(40) for miss in (0, 1)}
    bias = "head_pred(f,2)." + "".join(f"body_pred({r},2). direction({r},(in,out))." for r in links)
    theory = pysym.solve(text + labelled(truth), bias=bias, dialect="prolog")
    assert theory.figures["exact"] and theory.size == 6


def test_a_join_too_wide_to_hold_still_gives_the_rule(labelled, rules):
    rng = random.Random(0)
    members = [(f"u{n}", f"g{n % 4}") for n in range(4000)]
    likes = {(f"u{rng.randrange(4000)}", f"i{rng.randrange(2000)}") for _ in range(3000)}
    liked = {(f"g{int(user[1:]) % 4}", item) for user, item in likes}
    pairs = [(*rng.choice(members), f"i{rng.randrange(2000)}") for _ in range(600)]
    truth = {f"shown({user},{item})": (group, item) in liked for user, group, item in pairs}
    bias = """head_pred(shown,2). body_pred(in,2). body_pred(has,2). body_pred(likes,2).
        direction(in,(in,out)). direction(has,(in,out)). direction(likes,(in,in))."""
    text = facts("in", members) + "has(G,U) :- in(U,G).\n" + facts("likes", sorted(likes))
    assert rules(pysym.solve(text + labelled(truth), bias=bias)) == [
        "shown(A,B) :- in(A,C), has(C,D), likes(D,B)."
    ]


@pytest.mark.parametrize("mode", ["auto", "noisy"])
def test_flipped_labels_give_the_short_theory(mode, labelled, rules):
    rng = random.Random(0)
    sets = {name: {n for n in range(400) if rng.random() < 0.55} for name in "pqrstu"}
    text = "".join(facts(name, [(f"x{n}",) for n in sorted(s)]) for name, s in sets.items())
    truth = {f"f(x{n})": (n in sets["p"] & sets["q"]) != (rng.random() < 0.08) for n in range(400)}
    theory = pysym.solve(text + labelled(truth), mode=mode)
    assert rules(theory) == ["f(A) :- p(A), q(A)."]
    assert "MDL theory" in theory.notes[0] and theory.rules[0].errors > 0


@pytest.mark.parametrize("seed", range(3))
def test_a_long_chain_is_found_among_attributes_that_could_fit_anything(seed, rules):
    rng, people = random.Random(seed), [f"p{n}" for n in range(300)]
    links = {
        name: {p: rng.sample(people, rng.randrange(4)) for p in people}
        for name in ("knows", "pays", "hires", "rates")
    }
    traits = {name: {p for p in people if rng.random() < 0.4} for name in ("ill", "old", "new")}
    text = "".join(facts(name, [(p, q) for p in to for q in to[p]]) for name, to in links.items())
    text += "".join(facts(name, [(p,) for p in sorted(some)]) for name, some in traits.items())
    text += facts("age", [(p, rng.randrange(90)) for p in people])
    text += facts("team", [(p, rng.choice("abcd")) for p in people])
    sides = {"pos": [], "neg": []}
    for p in people:
        ends = {s for q in links["pays"][p] for r in links["rates"][q] for s in links["hires"][r]}
        sides["pos" if ends & traits["ill"] else "neg"].append(f"exposed({p})")
    assert rules(pysym.solve(text, **sides)) == [
        "exposed(A) :- pays(A,B), rates(B,C), hires(C,D), ill(D)."
    ]


def test_a_constant_may_be_a_list_with_a_tail():
    background = "".join(f"pair({name},[{n // 3}|x]).\n" for n, name in enumerate("abcdefghi"))
    sides = {"pos": [f"f({name})" for name in "abc"], "neg": [f"f({name})" for name in "defghi"]}
    theory = pysym.solve(background, dialect="prolog", **sides)
    assert theory.size == 2 and theory.query("f(X)") == [{"X": name} for name in "abc"]


def test_a_wide_predicate_is_joined_on_three_arguments(rules):
    rng = random.Random(0)
    moves = [(f"s{n}", "me", *(f"c{rng.randrange(5)}" for _ in range(4))) for n in range(40)]
    cells = [(move[0], f"c{x}", f"c{y}") for move in moves for x in range(5) for y in range(5)]
    true = {(move[0], *move[4:]) for move in moves}
    pos, neg = ([f"at({','.join(c)})" for c in cells if (c in true) == s] for s in (True, False))
    theory = pysym.solve(facts("move", moves), pos=pos, neg=neg)
    assert rules(theory) == ["at(A,B,C) :- move(A,_,_,_,B,C)."]
