"""Backgrounds that define, use or constrain a target, or have several answer sets."""

import random

import clingo
import pytest

import pysym

ITEMS = [f"x{n}" for n in range(60)]
_RNG = random.Random(0)
SETS = {name: {x for x in ITEMS if _RNG.random() < 0.5} for name in "pqrs"}
FACTS = f"item({';'.join(ITEMS)})." + "".join(
    f"{k}({';'.join(sorted(v))})." for k, v in SETS.items()
)
P, Q, R, S = SETS.values()


def examples(truth, among=ITEMS, name="f"):
    return "".join(f"{'pos' if x in truth else 'neg'}({name}({x}))." for x in among)


def brave(*texts, name="f"):
    """The arguments of a predicate's atoms in some optimal answer set, by plain clingo."""
    control = clingo.Control(["0", "--warn=none", "--enum-mode=brave", "--opt-mode=optN"])
    control.add("\n".join(map(str, texts)))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        *_, last = (list(model.symbols(shown=True)) for model in models)
    return {
        ",".join(map(str, atom.arguments)) for atom in last if atom.name == name and atom.positive
    }


def heads(theory):
    return {scored.rule.head.name for scored in theory.rules}


CASES = {
    "half a policy": ("f(X) :- p(X).", P | Q & R, ITEMS, "f", 3),
    "its effects": ("f(X) :- p(X). g(X) :- item(X), not f(X). h(X) :- f(X).", P | Q, ITEMS, "f", 2),
    "a default": ("f(X) :- p(X), not ab(X).", P - (Q & R), ITEMS, "ab", 3),
    "a named default": ("f(X) :- p(X), not ab(X). head_pred(ab,1).", P - Q, ITEMS, "ab", 2),
    "a cause": (
        "f(X) :- item(X), not g(X). g(X) :- p(X). head_pred(g,1).",
        {*ITEMS} - P - Q,
        ITEMS,
        "g",
        2,
    ),
    "a constraint": (":- f(X), q(X).", P - Q, sorted({*ITEMS} - Q), "f", 3),
    "classical negation": ("-f(X) :- q(X).", P - Q, sorted({*ITEMS} - Q), "f", 3),
    "an upper count": (
        f":- #count {{ X : f(X) }} > {len(P & Q)}.",
        P & Q,
        sorted({*ITEMS} - (P - Q)),
        "f",
        3,
    ),
    "a lower count": (f":- #count {{ X : f(X) }} < {len(P & Q)}.", P & Q, ITEMS, "f", 3),
    "an odd loop": (f"bad :- not bad, not f({min(P)}).", P, ITEMS, "f", 2),
    "a choice": ("1 { a; b } 1. g(X) :- a, p(X). g(X) :- b, q(X).", (P | Q) - R, ITEMS, "f", 3),
    "a chosen target": ("{ f(X) } :- p(X), not ab(X).", P - Q, ITEMS, "ab", 2),
    "an optimum": (
        "{ g(X) } :- item(X). :- p(X), not g(X). :- q(X), not g(X). :~ g(X). [1,X]",
        (P | Q) & R,
        ITEMS,
        "f",
        3,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_only_what_the_background_lacks_is_learned(name):
    rules, truth, among, head, size = CASES[name]
    theory = pysym.solve(FACTS + rules + examples(truth, among))
    assert brave(theory.background, theory) == truth
    assert theory.figures["exact"] and (heads(theory), theory.size) == ({head}, size)


@pytest.mark.parametrize("given", ["f(X,Y) :- e(X,Y).", "f(X,Z) :- e(X,Y), f(Y,Z)."])
def test_half_of_a_recursion_is_completed(given):
    pairs = [f"{a},{b}" for a in range(7) for b in range(7)]
    truth = {f"{a},{b}" for a in range(7) for b in range(a + 1, 7)}
    bias = "head_pred(f,2). body_pred(e,2). enable_recursion."
    theory = pysym.solve("e(N,N+1) :- N=0..5." + given + bias + examples(truth, pairs))
    assert len(theory.rules) == 1
    assert brave("e(a,b). e(b,c). e(c,d).", given, theory) == {
        "a,b",
        "a,c",
        "a,d",
        "b,c",
        "b,d",
        "c,d",
    }


def test_effects_are_learned_from_what_holds():
    axioms = "f(L,T+1) :- starts(L,T), time(T). f(L,T+1) :- f(L,T), time(T), not stops(L,T)."

    def story(seed):
        rng = random.Random(seed)
        events = (f"{rng.choice(['up', 'down'])}({rng.choice('abc')},{t})." for t in range(30))
        return "time(0..29). lamp(a;b;c)." + "".join(events) + axioms

    answer = "starts(L,T) :- up(L,T). stops(L,T) :- down(L,T)."
    seen = [f"{lamp},{t}" for lamp in "abc" for t in range(1, 31)]
    theory = pysym.solve(story(1) + examples(brave(story(1), answer), seen))
    assert heads(theory) == {"starts", "stops"}
    assert brave(story(2), theory) == brave(story(2), answer)


def test_a_table_of_effects_is_learned_as_facts():
    text = """time(0..9). does(on,(0;4;8)). does(off,(2;6)). fluent(light).
    f(F,T+1) :- does(A,T), starts(A,F). f(F,T+1) :- f(F,T), time(T), not cut(F,T).
    cut(F,T) :- does(A,T), stops(A,F). pos(f(light,(1;2;5;6;9))). neg(f(light,(0;3;4;7;8)))."""
    rules = [str(scored.rule) for scored in pysym.solve(text).rules]
    assert rules == ["starts(on,light).", "stops(off,light)."]


def test_wrong_labels_behind_a_default_are_named():
    flipped = min(P & Q)
    theory = pysym.solve(
        FACTS + "f(X) :- p(X), not ab(X)." + examples(P - Q | {flipped}), mode="noisy"
    )
    assert brave(theory.background, theory) == P - Q
    assert f"Taken to be wrong: pos(f({flipped}))." in theory.notes
    assert (theory.rules[0].support, theory.rules[0].errors) == (len(P & Q) - 1, 1)


def test_a_loop_through_negation_is_no_explanation():
    text = FACTS + "g(X) :- item(X), not f(X). body_pred(g,1). body_pred(item,1). enable_negation."
    theory = pysym.solve(text + examples(P))
    assert not theory.rules and theory.figures["true_positives"] == 0


def test_a_background_that_no_theory_can_mend_is_refused():
    for rules in ("f(X) :- p(X). :- item(x1).", ":- item(x1)."):
        with pytest.raises(pysym.InputError, match="no answer set"):
            pysym.solve(FACTS + rules + examples(P | Q))


def test_a_slip_is_not_taken_for_a_head():
    text = FACTS + "banned(x1). f(X) :- p(X), not baned(X)." + examples(P - Q)
    with pytest.raises(pysym.InputError, match="baned/1"):
        pysym.solve(text)
    assert heads(pysym.solve(text + "head_pred(baned,1).")) == {"baned"}


def test_the_dump_is_the_selection_for_plain_clingo(tmp_path):
    pysym.solve(FACTS + "f(X) :- p(X)." + examples(P | Q), dump=(dump := tmp_path / "d.lp"))
    assert brave(dump.read_text(), name="_pick") and not brave(dump.read_text(), name="_wrong")


def test_rules_are_added_to_the_half_written_predicates_behind_the_examples():
    policy = "f(X) :- ok(X), not no(X). ok(X) :- p(X). no(X) :- item(X), s(X), q(X), r(X)."
    truth = (P | Q & R) - (S & R)
    theory = pysym.solve(FACTS + policy + examples(truth))
    assert brave(theory.background, theory) == truth
    assert (heads(theory), theory.size) == ({"ok", "no"}, 6)
