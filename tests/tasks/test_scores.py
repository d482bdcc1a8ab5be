"""What `solve` says of a theory is what plain clingo finds, or it says nothing."""

import random
import re

import clingo
import pytest

import pysym
from pysym.deadline import TimeUpError
from pysym.tasks import verify
from pysym.tasks.counts import Counts


def derived(*texts, name="f"):
    """The arguments of a unary predicate in some answer set."""
    control = clingo.Control(["0", "--warn=none"])
    control.add("\n".join(map(str, texts)))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        found = [list(model.symbols(atoms=True)) for model in models]
    assert found
    return {str(atom.arguments[0]) for atoms in found for atom in atoms if atom.match(name, 1)}


def examples(pos, neg):
    return "".join(f"pos(f({x}))." for x in pos) + "".join(f"neg(f({x}))." for x in neg)


ENTANGLED = [
    "f(x0).",
    "f(Y) :- f(X), e(X,Y).",
    "f(X) :- q(X), not r(X).",
    ":- f(X), r(X), q(X).",
    "-f(x1).",
    "idle(X) :- p(X), not f(X).",
    "near(Y) :- f(X), e(X,Y).",
    "{ maybe } :- f(x2).",
    ":- #count { X : f(X) } > 5.",
    "known(X) :- pos(f(X)).",
]


@pytest.mark.parametrize("seed", range(30))
def test_the_score_is_that_of_background_and_theory_together(seed):
    rng, items = random.Random(seed), [f"x{n}" for n in range(12)]
    sets = {name: rng.sample(items, rng.randint(3, 8)) for name in "pqr"}
    text = "".join(f"{name}({';'.join(some)}).\n" for name, some in sets.items())
    text += "".join(f"e({rng.choice(items)},{rng.choice(items)}).\n" for _ in range(8))
    text += ENTANGLED[seed % len(ENTANGLED)]
    pos = {x for x in sets["p"] if rng.random() < 0.9} or {items[0]}
    neg = set(items) - pos
    theory = pysym.solve(text + examples(sorted(pos), sorted(neg)), max_body=2)
    truth = derived(text, theory)
    assert truth == derived(theory.background, theory)
    counts = f"{len(truth & pos)} of {len(pos)} positives and {len(truth & neg)} of {len(neg)} neg"
    assert counts in str(theory)
    assert theory.figures["exact"] == (truth == pos)
    assert not theory.figures["optimal"] or "pos(" in text


def test_a_test_score_counts_what_the_background_passes_on(tmp_path):
    (tmp_path / "bk.lp").write_text("p(m). e(m,n). f(Y) :- f(X), e(X,Y).")
    (tmp_path / "test.lp").write_text(examples("m", "n"))
    options = {"test": tmp_path / "test.lp", "test_background": tmp_path / "bk.lp"}
    theory = pysym.solve("p(a;b). q(c)." + examples("ab", "c"), **options)
    assert theory.figures["test"]["false_positives"] == 1
    (tmp_path / "bk.lp").write_text("p(m). :- f(m).")
    theory = pysym.solve("p(a;b). q(c)." + examples("ab", "c"), **options)
    assert "test" not in theory.figures and "no score" in str(theory)


@pytest.mark.parametrize("dialect", ["asp", "prolog"])
def test_positives_alone_give_recall_and_the_new_atoms(dialect, tmp_path):
    text = "".join(f"p(x{n}).\n" for n in range(20)) + "".join(f"q(x{n}).\n" for n in range(200))
    (test := tmp_path / "test.txt").write_text(examples(["x18", "x99"], []).replace(".", ".\n"))
    theory = pysym.solve(text, pos=[f"f(x{n})" for n in range(14)], dialect=dialect, test=test)
    assert "It derives 6 new atoms" in str(theory) and "recall 0.500" in str(theory)
    assert not re.search("exact|accuracy|Proved", str(theory))
    assert theory.figures["exact"] is None and theory.figures["new_atoms"] == 6
    assert "accuracy" not in theory.figures and "accuracy" not in theory.figures["test"]


def test_an_undecided_example_is_never_right():
    counts = Counts.of([1, -1], [0, -1, -1])
    assert counts.rates["accuracy"] == pytest.approx((1 / 2 + 1 / 3) / 2) and counts.errors == 3
    assert "0 of 1 negatives" in str(counts) and "limit" in str(counts)


def test_a_theory_that_there_was_no_time_to_check_has_no_counts(monkeypatch, tmp_path):
    def late(*_):
        raise TimeUpError

    monkeypatch.setattr(verify, "outcomes", late)
    theory = pysym.solve("p(a;b). q(c)." + examples("ab", "c"))
    assert theory.rules[0].support is None and "true_positives" not in theory.figures
    assert not re.search("support|derives|Proved", str(theory))
    theory.save(tmp_path / "m.json")
    assert pysym.load(tmp_path / "m.json").rules == theory.rules


@pytest.mark.parametrize("seed", range(12))
def test_a_flipped_label_or_two_get_no_rule_and_are_named(seed):
    rng, items = random.Random(seed), [f"x{n}" for n in range(100)]
    sets = {name: {x for x in items if rng.random() < 0.6} for name in "pqrs"}
    text = "".join(f"{name}({';'.join(sorted(some))}).\n" for name, some in sets.items())
    text += "".join(f"age({x},{rng.randrange(70)}). town({x},t{rng.randrange(9)})." for x in items)
    truth, flipped = sets["p"] & sets["q"], rng.sample(items, 1 + seed % 2)
    pos = truth ^ set(flipped)
    theory = pysym.solve(text + examples(sorted(pos), sorted(set(items) - pos)))
    assert theory.size == 3 and derived(text, theory) == truth
    (note,) = [note for note in theory.notes if note.startswith("Taken to be wrong")]
    assert set(re.findall(r"x\d+", note)) == set(flipped)


def test_a_small_clean_task_keeps_its_rare_case():
    text = "bird(a;b;c;d). bat(e). cat(g;h;i;j)." + examples("abcde", "ghij")
    assert pysym.solve(text).figures["exact"]


@pytest.mark.parametrize("stray", ["unknown", '"n/a"', "#inf", "#sup", "f(1)"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_holds_only_of_numbers(stray, sign):
    text = "".join(f"score(x{n},{sign * n * 7})." for n in range(20))
    items = [f"x{n}" for n in range(20)]
    theory = pysym.solve(text + examples(items[12:], items[:12]))
    assert derived(text, f"score(new,{stray}).", theory) == set(items[12:])


@pytest.mark.parametrize("dialect", ["asp", "prolog"])
def test_a_threshold_is_found_in_a_column_with_gaps(dialect):
    values = {f"x{n}": "e" if n % 5 == 0 else n for n in range(40)}
    pos = [x for x, value in values.items() if value != "e" and value < 19]
    text = "".join(f"score({x},{value}).\n" for x, value in values.items())
    sides = {"pos": [f"f({x})" for x in pos], "neg": [f"f({x})" for x in values if x not in pos]}
    theory = pysym.solve(text, dialect=dialect, **sides)
    assert theory.figures["exact"] and len(theory.rules) == 1
    assert {answer["X"] for answer in theory.query("f(X)")} == set(pos)


def test_a_heavy_example_outweighs_light_ones():
    text = "p(a1;a2;a3;a4;a5;a6;a7;a8;b). q(c1;c2;c3;c4;c5;c6;c7;c8). pos(f(X)) :- p(X), X != b."
    text += "neg(f(X)) :- q(X). head_pred(f,1). body_pred(p,1)."
    assert pysym.solve(text + "neg(f(b),1).", mode="noisy").rules
    heavy = pysym.solve(text + "neg(f(b),1000000).", mode="noisy")
    assert not heavy.rules and "0 of 9 negatives" in str(heavy)
    with pytest.raises(pysym.InputError, match="weight"):
        pysym.solve(text + "neg(f(b),high).")


@pytest.mark.parametrize(
    "own",
    [
        "pos(a,1). pos(b,1). pos(c,2). p(X) :- pos(X,1).",
        "pos(at(a),1). pos(at(b),1). p(X) :- pos(at(X),1).",
        "direction(a,(0,1)). direction(b,(0,1)). p(X) :- direction(X,(0,1)).",
        "direction(a,(in,out)). direction(b,(in,out)). p(X) :- direction(X,_).",
        "type(a,(red,fast)). type(b,(red,slow)). p(X) :- type(X,(red,_)).",
        "var_type(a,main,int). var_type(b,main,int). p(X) :- var_type(X,_,int).",
        "max_body(2). size(a,1). size(b,2). size(c,3). p(X) :- size(X,N), max_body(M), N <= M.",
    ],
)
def test_a_background_may_use_the_names_of_examples_and_directives(own, task):
    for given in (own + examples("ab", "c"), task(bk_lp=own, exs_lp=examples("ab", "c"))):
        theory = pysym.solve(given)
        assert theory.figures["exact"] and derived(theory.background, name="p") == {"a", "b"}
        assert derived(theory.background, theory) == {"a", "b"}


def test_a_folders_background_may_have_its_own_pos_and_neg(task):
    own = "v(a,1). v(b,2). v(c,-1). pos(X) :- v(X,N), N > 0. neg(c)."
    theory = pysym.solve(task(bk_lp=own, exs_lp=examples("ab", "c")))
    assert theory.figures["exact"] and derived(theory.background, theory) == {"a", "b"}


def test_advice_is_given_only_if_it_helps():
    text = "bird(a;b;c;d;e). penguin(d;e). head_pred(f,1). body_pred(bird,1). body_pred(penguin,1)."
    text += examples("abc", "de")
    assert "Adding enable_negation" in str(pysym.solve(text))
    assert pysym.solve(text + "enable_negation.").figures["exact"]
    assert "enable_negation" not in str(pysym.solve(text + "enable_negation.", mode="noisy"))
    hopeless = str(pysym.solve("p(a;b). head_pred(f,1). body_pred(p,1)." + examples("a", "b")))
    assert not re.search("Raising|Adding|Dropping|--", hopeless)
