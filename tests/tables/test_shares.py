"""Rules that sharpen probabilities, weights, numeric targets, held-out figures and the picture."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

import pysym
from pysym import InputError, RuleClassifier, RuleRegressor
from pysym.cli.main import main
from pysym.logic.printer import format_facts
from pysym.solvers import asp


def parcels(size=4000, seed=0):
    """Heavy air parcels are lost one time in four, and the others one in a hundred."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"kg": rng.integers(100, size=size), "by": rng.choice(["air", "sea"], size)})
    chance = np.where((X.kg >= 85) & (X.by == "air"), 0.25, 0.01)
    return X, pd.Series(np.where(rng.random(size) < chance, "lost", "fine"), name="fate")


def rents(size=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"m2": rng.integers(20, 120, size), "at": rng.choice(["town", "farm"], size)})
    rent = np.select([(X["at"] == "town") & (X.m2 >= 70), X.m2 >= 50], [1500, 900.5], 400)
    return X, pd.Series(rent + rng.normal(0, 30, size), name="rent")


PROBES = pd.DataFrame({"kg": [95, 95, 10], "by": ["air", "sea", "air"]})


@pytest.fixture
def solve(tmp_path, capsys):
    def run(X, y, *options, status=0):
        X.assign(**{y.name: y}).to_csv(tmp_path / "t.csv", index=False)
        words = ["solve", tmp_path / "t.csv", "--target", y.name, "-o", tmp_path / "m.json"]
        assert main([*map(str, words), *map(str, options)]) == status
        return pysym.load(tmp_path / "m.json") if not status else capsys.readouterr().err

    return run


def test_a_rule_that_only_sharpens_is_learned_and_prints_its_shares():
    model = RuleClassifier().fit(*parcels())
    risky, *safe = model.predict_proba(PROBES)[:, 1]
    assert 0.15 < risky < 0.35
    assert max(safe) < 0.02
    assert set(model.predict(PROBES)) == {"fine"}
    assert len(model.theory.rules) == 2
    assert f"lost: {model.list_.counts[0][1] / sum(model.list_.counts[0]):.1%})" in str(
        model.theory
    )


def test_few_rows_with_many_small_causes_are_still_ranked():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(3250, 8))
    y = rng.random(len(X)) < 1 / (1 + np.exp(4 - X.sum(axis=1)))
    model = RuleClassifier().fit(X[:250], y[:250])
    assert roc_auc_score(y[250:], model.predict_proba(X[250:])[:, 1]) > 0.66


@pytest.mark.parametrize("classes", [2, 70])
def test_a_column_has_as_many_thresholds_as_it_needs(classes):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"x": rng.random(7000) * 70, "idle": rng.random(7000)})
    y = X.x.astype(int) % classes
    assert RuleClassifier().fit(X[:6000], y[:6000]).score(X[6000:], y[6000:]) > 0.98


@pytest.mark.parametrize("weight", ["balanced", {"lost": 9}])
def test_class_weights_move_the_decision_and_add_no_rules(weight):
    model = RuleClassifier(class_weight=weight).fit(*parcels())
    assert model.predict(PROBES).tolist() == ["lost", "fine", "fine"]
    assert len(model.theory.rules) == 2


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_the_scale_of_weights_is_no_evidence(scale):
    X, y = parcels()
    weights = np.where(y == "lost", 30, 1) * np.random.default_rng(0).uniform(1, 3, len(y))
    model = RuleClassifier().fit(X, y, sample_weight=weights * scale)
    assert model.predict(PROBES).tolist() == ["lost", "fine", "fine"]
    assert len(model.theory.rules) <= 3


def test_a_tally_is_learned_as_the_rows_that_it_counts():
    X, y = parcels()
    X["kg"] //= 17
    tally = X.assign(fate=y).value_counts().reset_index()
    counted = RuleClassifier().fit(tally[["kg", "by"]], tally.fate, sample_weight=tally["count"])
    assert str(counted.theory) == str(RuleClassifier().fit(X, y).theory)


@pytest.mark.parametrize(
    ("settings", "weights", "cause"),
    [
        ({}, [1, -1], "from 0 up"),
        ({}, [1, np.nan], "from 0 up"),
        ({}, [0, 0], "zero"),
        ({}, ["a", "b"], "numbers"),
        ({"class_weight": {"lsot": 2}}, None, "no class"),
        ({"class_weight": "even"}, None, "balanced"),
    ],
)
def test_bad_weights_are_named(settings, weights, cause):
    with pytest.raises(InputError, match=cause):
        RuleClassifier(**settings).fit([[1], [2]], ["lost", "fine"], sample_weight=weights)


def test_the_command_reports_held_out_rows_first_and_takes_weights(solve):
    X, y = parcels()
    theory = solve(X, y, "--class-weight", "LOST=9")
    assert "held-out rows are right. AUC 0." in theory.notes[0]
    assert theory.figures["held_out_classes"]["lost"]["recall"] > 0.5
    weighted = solve(X.assign(w=np.where(y == "lost", 9, 1)), y, "--sample-weight", "W")
    assert weighted.rules == theory.rules
    assert "no class" in solve(X, y, "--class-weight", "gone=2", status=2)
    assert "numbers" in solve(X, y, "--sample-weight", "by", status=2)


def test_the_headline_does_not_flatter_rules_that_memorise(solve):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"x": rng.random(60)}), pd.Series(rng.choice(["a", "b"], 60), name="y")
    figures = solve(X, y, "--exact").figures
    assert figures["accuracy"] == 1
    assert figures["held_out_accuracy"] < 0.7


@pytest.mark.filterwarnings("ignore")
def test_the_regressor_is_a_scikit_learn_estimator():
    assert sum(each["status"] == "passed" for each in check_estimator(RuleRegressor())) > 40


def test_values_are_learned_saved_and_run_by_clingo(tmp_path):
    RuleRegressor().fit(*rents()).save(tmp_path / "m.json")
    model, (X, y) = RuleRegressor.load(tmp_path / "m.json"), rents(80, 1)
    assert len(model.theory.rules) == 3
    assert model.score(X, y) > 0.99
    program = f"{model.theory.background}\n{model.theory}\n{format_facts(model.facts(X))}"
    said = dict(fact.args for fact in asp.consequences(program + "#show outcome/2."))
    assert [float(said[row + 1]) for row in range(80)] == model.predict(X).tolist()
    with pytest.raises(InputError, match="RuleRegressor"):
        RuleClassifier.load(tmp_path / "m.json")


def test_an_adopted_value_binds_and_outlasts_a_fit():
    X, y = rents()
    model = RuleRegressor().fit(X, y).adopt('rule(1,R,"12.50") :- value(R,at,farm).')
    for each in (model, model.fit(X, y)):
        assert set(each.predict(X[X["at"] == "farm"])) == {12.5}
    with pytest.raises(InputError, match="a value such as"):
        model.adopt("rule(1,R,dear) :- value(R,at,farm).")


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_values_of_any_size(scale):
    X, y = rents()
    assert np.allclose(RuleRegressor().fit(X, y * scale).predict(X) / scale, y, atol=150)


def test_the_command_tells_amounts_from_codes(solve, tmp_path):
    X, y = rents()
    X.assign(rent=y)[:50].to_csv(tmp_path / "test.csv", index=False)
    assert solve(X, y.round()).figures["held_out_r2"] > 0.98
    assert solve(X, y, "--test", tmp_path / "test.csv").figures["test_rmse"] < 40
    codes = (X.m2 // 4 * 7 % 25).rename("code")
    assert solve(X, codes).figures["held_out_accuracy"] > 0.95
    assert "held_out_r2" in solve(X, codes, "--predict", "number").figures
    assert "row 5: rent" in solve(X, y.astype(object).mask(y.index == 3, "ask"), status=2)


def test_the_picture_has_each_rule_and_keeps_text_as_text():
    X, y = parcels()
    model = RuleClassifier().fit(X.rename(columns={"kg": "<i>"}), y.replace("lost", '"><script>'))
    page = model._repr_mimebundle_()["text/html"]
    assert page.count("<svg") == 2 * len(model.theory.rules)
    assert "<script" not in page
    assert "<i>" not in page
    assert RuleRegressor().fit(*rents())._repr_html_().count("<svg") == 6


def test_a_damaged_state_has_no_picture_and_no_traceback():
    data = RuleClassifier().fit(*parcels(300)).theory.to_data()
    data["state"]["counts"] = [["<b>"]]
    assert "<svg" not in pysym.Theory.from_data(json.loads(json.dumps(data)))._repr_html_()


def test_small_steps_of_a_tariff_are_met_beside_large_ones():
    X, _ = rents()
    y = np.select([X.m2 >= 100, X["at"] == "town"], [1000, 12.5], 10)
    assert RuleRegressor().fit(X, y).predict(X).tolist() == y.tolist()


def test_a_list_that_would_name_one_class_names_the_rare_one_at_its_true_share(solve):
    X, y = parcels()
    risky, *safe = pysym.apply(solve(X, y), PROBES)
    assert [each.prediction for each in (risky, *safe)] == ["lost", "fine", "fine"]
    assert 0.15 < risky.probability < 0.35
    assert next(pysym.apply(solve(X, y, "--class-weight", "fine=1"), PROBES)).prediction == "fine"


def test_an_adopted_rule_has_no_probability_until_it_is_counted():
    model = RuleClassifier().fit(*parcels()).adopt("rule(1,R,lost) :- value(R,by,air).")
    assert next(pysym.apply(model, PROBES)).probability is None
    assert next(pysym.apply(model.fit(*parcels()), PROBES)).probability < 0.1


@pytest.mark.parametrize("name", ["id", "PassengerId", "Loan #", "Unnamed: 0", "Case Number"])
def test_the_key_of_a_sorted_table_does_not_give_its_classes_away(name, solve):
    X = pd.DataFrame({name: range(300), "x": np.random.default_rng(0).random(300)})
    y = pd.Series(["a"] * 150 + ["b"] * 150, name="y")
    assert solve(X, y).figures["held_out_accuracy"] < 0.6
    assert RuleClassifier().fit(X[[name]], y).score(X[[name]], y) == 0.5
    assert solve(X.rename(columns={name: "day"}), y).figures["held_out_accuracy"] > 0.95


def test_a_duration_is_a_number_of_days():
    X = pd.DataFrame({"idle": pd.to_timedelta([*range(0, 2400, 12), None], "h")})
    assert "if idle >= 59.8 " in str(RuleClassifier().fit(X, X.idle.dt.days >= 60).theory)
