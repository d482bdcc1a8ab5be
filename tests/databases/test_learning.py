"""Planted rules are found, and neither keys nor the target find their way into a rule."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import pysym
from pysym.envs.planted_databases import KINDS, TARGET, planted

solve_database = partial(pysym.solve_database, hold_out=False)


def accuracy(theory, tables, outcomes):
    said = np.array([each.prediction for each in pysym.apply(theory, tables)])
    return np.mean(said[4::5] == outcomes[4::5])


@pytest.mark.parametrize("kind", KINDS)
def test_a_planted_rule_is_found_through_noise(kind):
    tables, outcomes = planted(kind, 500, seed=7)
    theory = solve_database(tables, target=TARGET)
    assert accuracy(theory, tables, outcomes) >= 0.92
    assert len(theory.rules) <= 6


def test_two_conditions_on_one_row_are_said_in_the_users_words():
    tables, _ = planted("count of pairs", 1200, seed=7, noise=0)
    frames = {name.title(): pd.DataFrame(columns) for name, columns in tables.items()}
    first, _ = solve_database(frames, target="customer.outcome").rules
    assert '2 Purchase.Item have (quantity >= 4 and Product.category is "toys")' in first.gloss


def test_keys_are_no_thresholds_and_the_target_comes_back_through_no_join():
    ids = np.arange(1, 201)
    labels = np.where(ids > 100, "late", "early")
    tables = {
        "thing": {
            "id": ids,
            "box_id": ids // 2,
            "twin_id": ids,
            "store_id": ids // 50,
            "y": labels,
        },
        "box": {"box_id": np.arange(101)},
        "part": {"part_id": ids, "thing_id": ids},
        "y": {"y": ["early", "late"], "is_late": [0, 1]},
    }
    theory = solve_database(tables, target="thing.y", links=["thing.twin_id=thing.id"])
    assert len(theory.rules) == 1
    assert "No key joins these tables to thing: y." in theory.notes


def test_a_background_adds_a_predicate_about_a_joined_row():
    tables, _ = planted("count", 300, seed=1)
    odd = np.bincount(tables["ticket"]["customer_id"], tables["ticket"]["minutes"] % 7 == 0, 301)
    tables["customer"]["outcome"] = np.where(odd[1:] > 0, "yes", "no")
    background = "weekly(T) :- number(T,minutes,N), N \\ 7 = 0."
    theory = solve_database(tables, target=TARGET, background=background)
    assert "ticket has (weekly(ticket))" in theory.rules[0].gloss
    assert accuracy(theory, tables, tables["customer"]["outcome"]) == 1
    with pytest.raises(pysym.InputError, match="keys and the target are not given"):
        solve_database(tables, target=TARGET, background="cheat(R) :- value(R,outcome,yes).")


def test_a_tiny_database_is_explained():
    cars = [(1, "long"), (1, "short"), (2, "short"), (3, "long"), (4, "short"), (4, "short")]
    cars += [(5, "long"), (5, "long"), (6, "short")]
    tables = {
        "train": [{"id": n, "way": ["west", "east"][n % 2]} for n in range(1, 7)],
        "car": [{"train_id": train, "length": length} for train, length in cars],
    }
    first, _ = solve_database(tables, target="train.way").rules
    assert 'car has (length is "long")' in first.gloss


def test_a_number_is_predicted():
    tables, _ = planted("count", 400, seed=1)
    paid = np.bincount(tables["purchase"]["customer_id"], tables["purchase"]["amount"], 401)
    tables["customer"]["outcome"] = paid[1:].round(2)
    theory = solve_database(tables, target=TARGET)
    said = np.array([each.prediction for each in pysym.apply(theory, tables)])
    assert np.corrcoef(said, paid[1:])[0, 1] > 0.97


def test_class_weights_move_the_rare_class():
    tables, _ = planted("absence", 600, seed=2, noise=0)
    rare = (tables["customer"]["outcome"] == "leaves") & (np.arange(600) % 3 == 0)
    tables["customer"]["outcome"] = np.where(rare, "rare", "usual")
    plain, weighed = (
        solve_database(tables, target=TARGET, class_weight=w) for w in (None, "balanced")
    )
    assert {each.prediction for each in pysym.apply(plain, tables)} == {"usual"}
    assert np.all(
        np.array([each.prediction for each in pysym.apply(weighed, tables)])[rare] == "rare"
    )


def test_the_bias_and_clingos_choice_bind(replaced):
    tables, _ = planted("same row", 400, seed=1)
    assert "item" in str(solve_database(tables, target=TARGET))
    with replaced("databases_bias", old="max_steps(3)", new="max_steps(1)"):
        assert "child(A,item" not in str(solve_database(tables, target=TARGET))
    with replaced("select_list", added=":- pick(C), body(C,_), not uses(C,nothing)."):
        assert len(solve_database(tables, target=TARGET).rules) == 1


def test_the_first_figure_is_of_rows_that_were_held_out():
    dice = np.random.default_rng(0)
    noise = {"x": dice.normal(size=60), "y": dice.integers(2, size=60)}
    figures = pysym.solve_database({"t": noise}, target="t.y", detail=np.inf).figures
    assert figures["held_out_accuracy"] < 0.7 < figures["accuracy"]


def test_the_days_between_two_dates_are_missing_where_either_is():
    days = np.array(["2024-01-01", "2024-01-09", None] * 40)
    begun, ended = days, np.random.default_rng(0).permutation(days)
    late = [None in pair for pair in zip(begun, ended, strict=True)]
    tables = {"job": {"begun": begun, "ended": ended, "late": late}}
    theory = solve_database(tables, target="job.late")
    assert [each.prediction for each in pysym.apply(theory, tables)] == late


def test_two_dates_of_one_child_are_compared():
    dice, first = np.random.default_rng(0), np.datetime64("2024-01-01")
    owners, due = dice.integers(200, size=500), first + dice.integers(300, size=500)
    back = due + dice.integers(-9, 4, size=500)
    late = np.isin(np.arange(200), owners[back > due]).tolist()
    tables = {
        "reader": {"id": range(200), "late": late},
        "loan": {"reader_id": owners, "due": due.astype(str), "back": back.astype(str)},
    }
    theory = solve_database(tables, target="reader.late")
    assert "loan has (days from due to back >= 1)" in theory.rules[0].gloss
    assert [each.prediction for each in pysym.apply(theory, tables)] == late


def test_an_option_of_tasks_is_refused_and_not_ignored():
    with pytest.raises(pysym.InputError, match="max_body is for tasks"):
        pysym.solve({"t": {"x": [1, 2], "y": ["a", "b"]}}, target="t.y", max_body=1)
