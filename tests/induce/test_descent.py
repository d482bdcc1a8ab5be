import json
import pickle
import random

from hypothesis import given, settings
from hypothesis import strategies as st

import pysym
from pysym.induce.descent import Descent
from pysym.induce.past import OnlineExample as Example
from pysym.logic.terms import Rule, atom, fails, holds
from pysym.solvers.encodings import BUNDLED


class Words:
    def cost(self, term):
        return 9.0 if str(term).startswith("id") else 3.0

    def negation(self, _):
        return 1.0

    def describe(self, law):
        return Rule(atom(law.explanation), (*map(holds, law.needs), *map(fails, law.bans)))


def walker(rng, noise=0.0):
    """Moves by its own speed on `go`, unless a wall is ahead."""
    go, wall, speed = rng.random() < 0.6, rng.random() < 0.3, rng.randrange(1, 5)
    true = ["go" if go else "wait", f"colour{rng.randrange(4)}", f"id{rng.randrange(40)}"]
    true += ["wall"] * wall
    moves = (go and not wall) != (rng.random() < noise)
    return Example(true, {"move": [f"by{speed}", "by_speed"]} if moves else {})


def summary(descent):
    return [(law.explanation, law.needs, law.bans) for law in descent.laws]


def errors(descent, examples):
    def wrong(example):
        claimed = {law.explanation for law in descent.fired(example.conditions)}
        right = set(example.changes.get("move", ()))
        return not claimed <= right or bool(right and not claimed)

    return sum(map(wrong, examples))


def test_constants_are_lifted_and_the_block_is_found():
    rng, descent = random.Random(0), Descent(Words(), 20)
    for _ in range(150):
        descent.learn([walker(rng)])
    assert summary(descent) == [("by_speed", ("go",), ("wall",))]
    assert descent.errors == 0


def test_a_second_colour_drops_the_colour_condition():
    descent = Descent(Words(), 20)
    descent.learn([Example(["red", "up"], {"move": ["rise"]}), Example(["green", "down"])])
    descent.learn([Example(["red", "down"])])
    descent.learn([Example(["green", "up"], {"move": ["rise"]})])
    assert summary(descent) == [("rise", ("up",), ())]


def test_noise_is_paid_as_residual():
    rng, descent = random.Random(1), Descent(Words(), 8)
    for _ in range(600):
        descent.learn([walker(rng, noise=0.05)])
    assert summary(descent) == [("by_speed", ("go",), ("wall",))]
    assert descent.errors > 0


def test_of_two_outcomes_the_commoner_wins():
    descent = Descent(Words(), 20)
    descent.learn([Example(["go"])])
    for _ in range(4):
        descent.learn([Example(["go"], {"move": ["left"]})])
    assert descent.predict(["go"])["move"].explanation == "left"
    assert descent.errors == 1


def test_harmless_firing_is_no_error():
    descent = Descent(Words(), 20)
    descent.learn([Example(["paint", "blue"], {"colour": ["red"]}), Example(["rest", "blue"])])
    assert not descent.learn([Example(["paint", "red"], {}, [("colour", "red")])]).missed


def test_nearest_names_what_stopped_a_law():
    rng, descent = random.Random(0), Descent(Words(), 20)
    descent.learn([walker(rng) for _ in range(100)])
    assert descent.nearest({"go", "wall"}, "move", ["by_speed"])[1] == ["wall"]
    assert descent.times_seen("wall") and not descent.times_seen("door")


def test_memory_stops_at_its_capacity(monkeypatch):
    monkeypatch.setattr("pysym.induce.descent.CAPACITY", 50)
    rng, descent = random.Random(0), Descent(Words(), 12)
    for _ in range(3000):
        descent.learn([Example([f"{name}{rng.randrange(8)}" for name in "abcd"])])
    assert len(descent.past) < 90


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_the_errors_that_are_counted_are_those_of_the_laws(seed):
    rng, descent, past = random.Random(seed), Descent(Words(), 20), []
    for _ in range(50):
        descent.learn(batch := [walker(rng, noise=0.15) for _ in range(2)])
        past += batch
        assert errors(descent, past) <= descent.errors


def test_restored_and_pickled_copies_go_on_identically():
    rng, descent = random.Random(2), Descent(Words(), 20)
    stream = [walker(rng, noise=0.1) for _ in range(200)]
    for example in stream[:100]:
        descent.learn([example])
    restored, pickled = Descent(Words(), 20), pickle.loads(pickle.dumps(descent))
    restored.restore(json.loads(json.dumps(descent.to_data(str))), str)
    for example in stream[100:]:
        for each in (descent, restored, pickled):
            each.learn([example])
    assert descent.to_data(str) == restored.to_data(str) == pickled.to_data(str)


def test_a_constraint_on_selection_leads_to_the_next_best_law(tmp_path):
    def laws():
        descent = Descent(Words(), 20)
        for _ in range(3):
            descent.learn([Example(["go", "id1"], {"move": ["rise"]}), Example(["wait", "id2"])])
        return summary(descent)

    assert laws() == [("rise", ("go",), ())]
    forbidden = ":- pick(C), uses(C,(go;wait))."
    (tmp_path / "select.lp").write_text((BUNDLED / "select.lp").read_text() + forbidden)
    with pysym.encodings(tmp_path):
        [(_, needs, bans)] = laws()
    assert {*needs, *bans} <= {"id1", "id2"}
