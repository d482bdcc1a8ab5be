import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pysym
from pysym.cli.main import main
from pysym.evaluation.scores import Fold, summary
from pysym.induce.dealing import assigned

FIGURES = ["accuracy", "precision", "recall", "f1", "auc"]


@given(st.lists(st.integers(0, 3), min_size=5), st.integers(2, 5), st.integers(-5, 5))
def test_every_fold_has_its_share_of_every_class(labels, folds, seed):
    labels = np.array(labels)
    places = assigned(labels, folds, seed)
    for rows in (labels >= 0, *(labels == label for label in range(4))):
        assert np.ptp(np.bincount(places[rows], minlength=folds)) <= 1


def fold(truth, predicted):
    predicted = np.array(predicted)
    return Fold(np.array(truth), predicted, np.eye(2)[predicted], 3)


def test_the_figures_are_about_the_rarer_class():
    found = summary(
        [fold([0, 1, 1, 1], [0, 0, 1, 1]), fold([0, 1, 1, 1], [0, 1, 1, 1])], "ab", None
    )
    assert (found.of_class, found.majority) == ("a", 0.75)
    assert found.scores["precision"].folds == (0.5, 1.0)
    assert found.scores["accuracy"].deviation == pytest.approx(0.25 / 2**0.5)


def test_folds_that_lack_a_class_are_pooled():
    found = summary([fold([0], [0]), fold([1], [1]), fold([1], [0])], "ab", 1)
    assert found.scores["recall"] == (0.5, None, ())


@pytest.mark.parametrize("dialect", ["asp", "prolog"])
def test_held_out_examples_are_hidden(dialect):
    rng, people = random.Random(0), range(24)
    facts = [f"tag(p{n},t{n // 2})" for n in people]
    pos = [f"t(p{n})" for n in rng.sample(people, 12)]
    neg = [f"t(p{n})" for n in people if f"t(p{n})" not in pos]
    bias = "head_pred(t,1). body_pred(id,2). type(t,(p,)). type(id,(p,i)). magic_value_type(i)."
    facts += [f"id(p{n},i{n})" for n in people]
    options = {"pos": pos, "neg": neg, "bias": bias, "dialect": dialect, "mode": "exact"}
    assert pysym.solve(facts, **options).figures["exact"]
    assert pysym.cross_validate(facts, folds=2, **options).scores["recall"].mean == 0


@pytest.mark.parametrize(
    "words",
    [
        "family",
        "aleph/reaction.b",
        "answer_sets/policy.las",
        "tables/expenses.csv --target decision",
        "lessons/multiples.jsonl lessons/divides.lp",
    ],
)
def test_each_kind_of_input_has_the_same_figures(root, monkeypatch, capsys, words):
    monkeypatch.chdir(root / "examples")
    assert not main(["solve", *words.split(), "--folds", "3", "--json"])
    found = json.loads(capsys.readouterr().out)["figures"]["cross_validation"]
    assert all(len(found[name]["folds"]) == 3 for name in FIGURES)
    assert found["accuracy"]["mean"] > found["majority"]


def test_a_number_is_scored_by_its_errors(tmp_path):
    rows = [f"{n},{100 * (n > 30) + n / 10}" for n in range(60)]
    (path := tmp_path / "t.csv").write_text("\n".join(["x,y", *rows]))
    found = pysym.cross_validate(path, target="y", folds=2)
    assert list(found.scores) == ["r2", "rmse", "mae"]
    assert found.scores["r2"].mean > 0.8


def test_workers_change_no_figure(root):
    task = root / "examples/aleph/reaction.b"
    assert pysym.cross_validate(task, folds=2, workers=2) == pysym.cross_validate(task, folds=2)


def test_too_many_folds_are_refused(root):
    with pytest.raises(pysym.InputError, match="99 folds need as many cases, and there are 11"):
        pysym.cross_validate(root / "examples/birds.lp", folds=99)


def test_a_closed_world_is_scored_on_its_other_atoms_too(tmp_path):
    edges = [(n, n + 1) for n in range(14)]
    (tmp_path / "Edge.facts").write_text("".join(f"n{a}\tn{b}\n" for a, b in edges))
    (tmp_path / "Back.expected").write_text("".join(f"n{b}\tn{a}\n" for a, b in edges))
    found = pysym.cross_validate(tmp_path, folds=2)
    assert found.cases == 15 * 15
    assert found.scores["f1"].mean == 1
    (new := tmp_path / "new").mkdir()
    (new / "Edge.facts").write_text("x\ty\n")
    assert list(map(str, pysym.apply(pysym.solve(tmp_path), new))) == ["back(y,x)"]


def test_a_copy_of_a_training_row_is_not_held_out():
    dice = np.random.default_rng(0)
    rows = [{"a": a, "b": b, "y": y > 0.5} for a, b, y in dice.random((80, 3)).tolist()] * 8
    rows = [{"id": number, **row} for number, row in enumerate(rows)]
    assert pysym.cross_validate(rows, target="y", folds=2).scores["accuracy"].mean < 0.65
    assert pysym.solve(rows, target="y").figures["held_out_accuracy"] < 0.65
    kinds = [{"a": f"k{n % 12}", "y": n % 12 > 5} for n in range(120)]
    assert pysym.solve(kinds, target="y").figures["held_out_accuracy"] > 0.9
