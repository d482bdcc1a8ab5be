import math
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import pysym
from pysym import InputError, RuleClassifier
from pysym.bench.suites.tables import planted
from pysym.induce.thresholds import roundest
from pysym.logic.printer import format_facts
from pysym.solvers import asp


def mixed(size, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Price (€)": rng.normal(0, 0.01, size),
            "bytes": rng.integers(10**12, 10**13, size),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, size), "D"),
            "code": pd.Categorical(rng.choice([1, 2, 3], size)),
            "note": rng.choice(['say "hi". :- x', "a late delivery", "was late again", None], size),
            "age": np.where(rng.random(size) < 0.2, np.nan, rng.integers(0, 90, size)),
        }
    )
    rules = [
        frame["age"].isna(),
        frame["note"].str.contains("late", na=False) & (frame["Price (€)"] < -0.002),
        frame["day"] >= "2024-03-20",
        (frame["code"] == 2) & (frame["bytes"] > 4e12),
    ]
    return frame, np.select(rules, ["no age", "Late!", "not", 'q"'], "plain")


def by_clingo(model, rows):
    program = f"{model.theory.background}\n{model.theory}\n{format_facts(model.facts(rows))}"
    answers = dict(fact.args for fact in asp.consequences(program + "#show outcome/2."))
    return [answers[number + 1] for number in range(len(rows))]


@pytest.fixture(scope="module")
def model():
    return RuleClassifier().fit(*mixed(900, 0))


@pytest.mark.filterwarnings("ignore")
def test_it_is_a_scikit_learn_estimator():
    results = check_estimator(RuleClassifier())
    assert sum(result["status"] == "passed" for result in results) > 40


def test_every_kind_of_column_is_used(model):
    assert model.score(*mixed(500, 1)) > 0.97
    kinds = {check.kind for rule in model.list_.rules for check in rule.body}
    assert kinds == {"number", "date", "value", "word", "missing"}


def test_plain_clingo_agrees(model):
    rows = mixed(300, 2)[0]
    assert by_clingo(model, rows) == list(model.predict(rows))


def test_clingo_agrees_at_the_thresholds(model):
    checks = [c for rule in model.list_.rules for c in rule.body if c.kind == "number"]
    for check in checks:
        rows = mixed(60, 3)[0]
        rows[check.column] = [check.value, np.nextafter(check.value, -np.inf), np.inf] * 20
        assert by_clingo(model, rows) == list(model.predict(rows))


def test_saving_pickling_and_seeding(model, tmp_path):
    rows = mixed(200, 4)[0]
    model.save(tmp_path / "model.json")
    twin = RuleClassifier().fit(*mixed(900, 0))
    for copy in (
        RuleClassifier.load(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(model)),
        twin,
    ):
        assert str(copy.theory) == str(model.theory)
        assert np.array_equal(copy.predict_proba(rows), model.predict_proba(rows))


def test_an_edited_model_behaves_as_edited(tmp_path):
    path, rows = tmp_path / "model.json", pd.DataFrame({"n": range(100)})
    RuleClassifier().fit(rows, rows["n"] >= 70).save(path)
    path.write_text(path.read_text().replace("N1 >= 70", "N1 > 89"))
    assert RuleClassifier.load(path).predict(rows).sum() == 10


def test_prolog_answers(model):
    row = mixed(1, 5)[0]
    answers = model.theory.query("rule(N,1,Class)", model.facts(row))
    assert min(answers, key=lambda answer: answer["N"])["Class"] == model.predict(row)[0]


def test_planted_rules_are_recovered_through_noise():
    frame, classes = planted(40_000, 1)
    model = RuleClassifier().fit(frame[:30_000], classes[:30_000])
    assert model.score(frame[30_000:], classes[30_000:]) > 0.955
    assert model.theory.figures["conditions"] <= 14


def test_noise_earns_no_rule():
    rng = np.random.default_rng(0)
    model = RuleClassifier().fit(rng.normal(size=(600, 8)), rng.random(600) < 0.3)
    assert model.theory.figures["conditions"] == 0


def test_infinite_detail_explains_every_row():
    rng = np.random.default_rng(0)
    rows, classes = rng.normal(size=(120, 4)), rng.integers(3, size=120)
    assert RuleClassifier(detail=math.inf).fit(rows, classes).score(rows, classes) == 1


def test_wine():
    assert cross_val_score(RuleClassifier(), *load_wine(return_X_y=True)).mean() > 0.85


def test_knowledge_shortens_the_rules():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 50, (300, 2)), columns=["cost", "budget"])
    knowledge = "over(R) :- number(R,cost,C), number(R,budget,B), C > B."
    model = RuleClassifier(background=knowledge).fit(frame, frame["cost"] > frame["budget"])
    assert model.theory.figures["conditions"] == 1
    assert model.predict(pd.DataFrame({"cost": [900, 5], "budget": [800, 6]})).tolist() == [1, 0]


def test_a_timeout_gives_an_answer_and_says_so():
    model = RuleClassifier(timeout=0).fit(*mixed(200, 0))
    assert "cut short" in str(model.theory)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="missing"):
        RuleClassifier().fit([[1], [2]], np.array(["a", None], object))
    with pytest.raises(InputError, match="script"):
        RuleClassifier(background="#script (python) x #end.").fit([[1], [2]], [0, 1])
    with pytest.raises(pysym.errors.LimitError), pytest.warns(UserWarning):
        RuleClassifier().fit(np.zeros((1001, 1)), range(1001))


@settings(max_examples=200)
@given(st.floats(-1e15, 1e15), st.floats(1e-6, 10))
def test_a_threshold_lies_in_its_gap(low, share):
    high = low + max(abs(low), 1e-9) * share
    assert low < roundest(low, high) <= high


def test_dates_that_are_still_texts_are_dates():
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60).astype(str)})
    model = RuleClassifier().fit(days, ["early"] * 40 + ["late"] * 20)
    unseen = pd.DataFrame({"day": ["2023-05-05", "2025-05-05 10:00"]})
    assert model.predict(unseen).tolist() == ["early", "late"]


def test_an_unreadable_number_is_not_taken_for_a_missing_one():
    model = RuleClassifier().fit(pd.DataFrame({"kg": range(60)}), ["a"] * 40 + ["b"] * 20)
    assert model.predict(pd.DataFrame({"kg": ["3", "55,5", "n/a", None]}))[1] == "b"
    with pytest.raises(InputError, match="kg was learned from as numbers, but holds 'heavy'"):
        model.predict(pd.DataFrame({"kg": ["3", "heavy"]}))


def test_texts_in_a_frame_are_read_as_in_a_file(tmp_path):
    X = pd.DataFrame({"price": [f"{n}.{n:03},50 €" for n in range(1, 61)]})
    RuleClassifier().fit(X, ["a"] * 40 + ["b"] * 20).save(tmp_path / "m.json")
    model = RuleClassifier.load(tmp_path / "m.json")
    assert model.predict(pd.DataFrame({"price": ["2.000", "50.000 EUR"]})).tolist() == ["a", "b"]
    with pytest.raises(InputError, match="in EUR, but holds amounts in USD"):
        model.predict(pd.DataFrame({"price": ["$5"]}))


@pytest.mark.parametrize(
    "values",
    [
        1_700_000_000 + np.arange(80),
        1_700_000_000_000 + np.arange(80),
        -(2**31) - 40 + np.arange(80),
        1 + np.arange(80) * 1e-13,
        np.arange(80) * 1e-30,
        np.arange(80) * 1e300,
        4000123412341234567 + np.arange(80) // 37,
        np.repeat(["Aa", "aa", "AA"], [37, 23, 20]),
        np.repeat(["NULL", ""], [37, 43]),
    ],
    ids=lambda values: str(values[1]),
)
def test_nothing_is_lost_between_cells_rules_and_clingo(values, tmp_path):
    X, y = pd.DataFrame({"t": values}), ["a"] * 37 + ["b"] * 37 + ["b"] * 6
    RuleClassifier().fit(X, y).save(tmp_path / "m.json")
    model = RuleClassifier.load(tmp_path / "m.json")
    assert by_clingo(model, X) == model.predict(X).tolist() == y


def test_a_long_threshold_is_exported_to_prolog():
    X = pd.DataFrame({"t": 1_700_000_000_000 + np.arange(80)})
    model = RuleClassifier().fit(X, ["a"] * 37 + ["b"] * 43)
    assert model.theory.query("outcome(37,a), outcome(38,b)", model.facts(X))


@pytest.mark.parametrize(
    ("before", "after"),
    [("rule(1,", "rule(one,"), ("R,a)", "R,z)"), ('"number"', '"real"'), ('"counts"', '"c"')],
)
def test_a_damaged_model_is_named(tmp_path, before, after):
    path = tmp_path / "m.json"
    RuleClassifier().fit(pd.DataFrame({"n": range(80)}), ["a"] * 37 + ["b"] * 43).save(path)
    path.write_text(path.read_text().replace(before, after))
    with pytest.raises(InputError, match=r"m\.json: damaged model"):
        RuleClassifier.load(path)


def test_plain_swipl_gives_the_same_classes(tmp_path):
    X = pd.DataFrame({"Kg": np.arange(60) / 7, "City": ["São Paulo", "O'Fallon", None] * 20})
    model = RuleClassifier().fit(X, np.where(X.Kg > 5, "a", np.where(X.City.isna(), "b", "c")))
    model.theory.export(tmp_path / "m.pl")
    with (tmp_path / "m.pl").open("a", encoding="utf-8") as program:
        program.write(format_facts(model.facts(X), "prolog"))
    goal = "forall(row(R), (once(rule(_,R,C)), writeln(C)))"
    command = ["swipl", "-q", "-g", goal, "-t", "halt", tmp_path / "m.pl"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.split() == model.predict(X).tolist()
