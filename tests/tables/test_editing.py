"""A list runs the rules that it prints: adopted, edited by hand, or under a user's encodings."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from pysym import InputError, RuleClassifier
from pysym.cli.main import main
from pysym.core import bits

TAXI = "rule(1,R,reject) :- value(R,purpose,taxi)."


@pytest.fixture(scope="module")
def claims():
    dice = random.Random(0)
    purposes = [dice.choice(["taxi", "hotel", "wine", "lunch"]) for _ in range(300)]
    X = pd.DataFrame({"purpose": purposes, "amount": [dice.randrange(1000) for _ in purposes]})
    X["cents"] = X.amount * 100
    y = pd.Series("approve", X.index).mask(X.amount > 700, "review")
    return X, y.mask(X.purpose == "wine", "reject").rename("decision")


@pytest.fixture
def model(claims):
    return RuleClassifier().fit(*claims)


def test_adopted_rules_come_first_and_fit_learns_the_rest(model, claims):
    X, y = claims
    taxis = X.purpose == "taxi"
    assert model.adopt(TAXI).predict(X).tolist() == np.where(taxis, "reject", "approve").tolist()
    assert [scored.support for scored in model.theory.rules] == [None, None]
    for each in (model, clone(model), RuleClassifier().adopt(TAXI)):
        assert each.fit(X, y).predict(X).tolist() == y.mask(taxis, "reject").tolist()
        assert each.theory.rules[0][2:4] == (0, taxis.sum())


def test_a_whole_adopted_list_is_only_counted(model, claims):
    model.adopt(f"{TAXI} rule(7,R,review) :- row(R).").fit(*claims)
    assert set(model.apply(claims[0])) == {1, 7}
    assert "decide every row" in str(model.theory)


def test_a_fit_without_an_adopted_rules_column_changes_nothing(model, claims):
    X, y = claims
    before = model.adopt(TAXI).predict(X).tolist()
    with pytest.raises(InputError, match="no text column purpose"):
        model.fit(X[["amount"]], y)
    assert model.predict(X).tolist() == before


def test_only_the_rules_before_an_edit_keep_their_counts(model):
    first, second, _ = model.theory.rules
    model.adopt(
        str(model.theory).replace(str(second.rule), "rule(2,R,review) :- missing(R,cents).")
    )
    assert [scored.support for scored in model.theory.rules] == [first.support, None, None]


def test_helpers_join_the_background(model, claims):
    X, y = claims
    model.adopt(
        "treat(lunch). perk(R) :- word(R,purpose,W), treat(W). rule(1,R,reject) :- perk(R)."
    )
    assert (model.predict(X) == "reject").tolist() == (X.purpose == "lunch").tolist()
    assert set(model.fit(X, y).predict(X[X.purpose == "lunch"])) == {"reject"}
    assert model.theory.background.count("treat(lunch)") == 1


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("rule(1,R,rejekt) :- row(R).", "did you mean reject"),
        ("rule(1,R,reject) :- value(R,purpos,taxi).", "value(R,purpos,taxi)"),
        ("rule(1,R,reject) :- number(R,purpose,N), N > 1.", "no number column purpose"),
        ("rule(1,R,reject) :- number(R,amount,A), number(R,cents,B), A > B.", "A > B"),
        ("rule(1,R,reject) :- row(R), not row(R).", "not row(R)"),
        ("verdict(R,reject) :- row(R).", "verdict(R,reject)"),
        (f"{TAXI} rule(1,R,review) :- row(R).", "rule(1,"),
    ],
)
def test_what_cannot_be_run_is_refused(model, text, named):
    before = model.theory
    with pytest.raises(InputError) as refusal:
        model.adopt(text)
    assert named in str(refusal.value)
    assert model.theory == before


def test_a_rule_edited_in_the_json_counts_as_adopted(model, claims, tmp_path):
    X, y = claims
    data = model.theory.to_data()
    data["rules"][0]["rule"] = TAXI
    (tmp_path / "m.json").write_text(json.dumps(data))
    loaded = RuleClassifier.load(tmp_path / "m.json")
    assert {scored.support for scored in loaded.theory.rules} == {None}
    assert loaded.fit(X, y).predict(X).tolist() == y.mask(X.purpose == "taxi", "reject").tolist()


def test_solve_takes_rules(claims, tmp_path, capsys):
    pd.concat(claims, axis=1).to_csv(table := tmp_path / "t.csv", index=False)
    (rules := tmp_path / "mine.lp").write_text(TAXI)
    assert main(["solve", str(table), "--target", "decision", "--rules", str(rules)]) == 0
    printed = capsys.readouterr().out
    assert TAXI in printed
    assert "value(R,purpose,wine)" in printed


def test_labels_are_coded_by_each_rules_shares(claims):
    X, y = claims
    theory = RuleClassifier().fit(X, y.mask(X.index < 5, "review")).theory
    errors = sum(scored.errors for scored in theory.rules)
    assert 0 < theory.data_bits < errors * bits.exception(len(X), 3)
    counts = [np.array([n for n in row if n]) for row in theory.state["counts"]]
    assert theory.data_bits > sum(-n @ np.log2(n / n.sum()) for n in counts)
    assert errors


@pytest.mark.parametrize(("dear", "used"), [("amount", "cents"), ("cents", "amount")])
def test_a_price_changes_the_column_that_is_read(claims, replaced, dear, used):
    with replaced("tables_bias", added=f"price(column({dear}),50)."):
        text = str(RuleClassifier().fit(*claims).theory)
    assert used in text
    assert dear not in text


def test_the_bias_says_which_conditions_exist(claims, replaced):
    with replaced("tables_bias", old="condition((number; date), 10).", new=""):
        assert "number(" not in str(RuleClassifier().fit(*claims).theory)
    for added in ("condition(rhymes,10).", "price(column(rhymes),10)."):
        with replaced("tables_bias", added=added), pytest.raises(InputError, match="rhymes"):
            RuleClassifier().fit(*claims)


def test_selection_binds_a_long_list_over_many_rows(replaced):
    dice = np.random.default_rng(0)
    X = pd.DataFrame({"a": dice.integers(0, 30, 70_000), "b": dice.integers(0, 2, 70_000)})
    y = X.a * X.b
    assert len(RuleClassifier(detail=1).fit(X, y).theory.rules) > 20
    with replaced("select_list", added=":- #count { C : pick(C) } > 3."):
        assert len(RuleClassifier(detail=1).fit(X, y).theory.rules) == 4


def test_selection_knows_the_classes(claims, replaced):
    with replaced("select_list", added=":- pick(C), head(C,rule(_,_,reject))."):
        assert "reject" not in RuleClassifier().fit(*claims).predict(claims[0])


def test_first_match_decides_rows(model, claims, replaced):
    X = claims[0]
    model.adopt("rule(1,R,approve) :- row(R). rule(2,R,reject) :- value(R,purpose,taxi).")
    assert set(model.predict(X)) == {"approve"}
    with replaced("first_match", old="M < N", new="M > N"):
        assert (model.predict(X) == "reject").tolist() == (X.purpose == "taxi").tolist()
    with (
        replaced("first_match", old="M < N", new="M = N"),
        pytest.raises(InputError, match="decided_by"),
    ):
        model.predict(X)


def test_a_background_never_computes_with_a_number_that_was_cut_short():
    X = pd.DataFrame(np.random.default_rng(0).integers(10**9, 10**10, (200, 2)), columns=["a", "b"])
    y = X.a > X.b
    with pytest.raises(InputError, match="a cell of a passes clingo's 32 bits"):
        RuleClassifier(background="up(R) :- number(R,a,A), number(R,b,B), A > B.").fit(X, y)
    knowledge = (
        "up(R) :- scaled(R,a,-3,A), scaled(R,b,-3,B), A > B. some(R) :- number(R,a,A), A > 0."
    )
    model = RuleClassifier(background=knowledge).fit(X, y)
    assert model.score(X, y) == 1 and len(model.theory.rules) == 2
    assert model.theory.query("outcome(1,C)", model.facts(X[y][:1])) == [{"C": "True"}]


def test_an_edited_export_that_is_not_in_force_is_pointed_out(model, claims, tmp_path, capsys):
    model.theory.export(tmp_path / "m.json")
    claims[0].to_csv(tmp_path / "new.csv", index=False)
    for edit in "", TAXI:
        (tmp_path / "m.lp").write_text(edit + (tmp_path / "m.lp").read_text())
        assert main(["apply", str(tmp_path / "m.json"), str(tmp_path / "new.csv")]) == 0
        assert ("m.lp, give it as --rules" in capsys.readouterr().err) == bool(edit)
