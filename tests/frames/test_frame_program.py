"""A frames model runs its program: edits, backgrounds and replaced encodings all bind."""

import pickle
import random
import re

import numpy as np
import pytest
from frame_worlds import learned, tiles, walk

from pysym import FrameModel, InputError
from pysym.frames.agent import CuriousAgent
from pysym.logic.printer import format_facts
from pysym.solvers import asp

STEPS = list(walk(60, budget=50, undo=True))
RIGHT = next(step for step in STEPS[30:] if step[1][0] == 4 and (step[0] != step[2])[:31].any())
MIRRORS = "computes(I,mirror) :- moved(I,X,0), anchor(I,origin,U,_), X = 28+2*U."


@pytest.fixture(scope="module")
def pickled():
    return pickle.dumps(learned(STEPS)[0])


@pytest.fixture
def model(pickled):
    return pickle.loads(pickled)


def shift(model):
    frame, action, _ = RIGHT
    before, after = (np.argwhere(f == 7)[0][::-1] for f in (frame, model.predict(frame, action)))
    return tuple((after - before).tolist())


def heads(model, name="law"):
    return [str(scored.rule) for scored in model.theory.rules if scored.rule.head.name == name]


def block(x, colour=3):
    frame = np.zeros((16, 32), int)
    frame[6:10, x : x + 4] = colour
    return frame


def mirrored(background=""):
    steps = []
    for x in (3, 4, 5, 6, 7):
        steps += [(block(x), 1, block(28 - x)), (block(28 - x), 1, block(x))]
        steps.append((block(x), 2, block(x + 1)))
    return learned(steps, background)[0]


@pytest.mark.parametrize(
    ("old", "new", "way"),
    [
        ("follow(heading,1,1)", "move(0,1)", (0, 1)),
        ("heading(E,3,0)", "heading(E,1,0)", (1, 0)),
        ("undoes :- action(7).", "patch(nothing) :- action(4).", (0, 0)),
    ],
)
def test_an_edit_stands_against_all_later_evidence(model, tmp_path, old, new, way):
    assert shift(model) == (3, 0)
    text = "\n".join(line for line in str(model.theory).splitlines() if "patch(" not in line)
    assert old in text
    model.adopt(text.replace(old, new).replace("onto_only(E,5)", "headed(E)"))
    assert shift(model) == way
    for step in [*STEPS[:12], RIGHT]:
        model.learn(*step)
    model.save(tmp_path / "model.json")
    again = FrameModel.load(tmp_path / "model.json")
    assert shift(model) == shift(again) == way
    assert str(again.theory) == str(model.theory)


def test_an_edit_of_the_stored_json_is_adopted_and_uncounted(model, tmp_path):
    model.save(path := tmp_path / "model.json")
    path.write_text(path.read_text().replace("follow(heading,1,1)", "move(0,1)"))
    again = FrameModel.load(path)
    assert shift(again) == (0, 1) and again.theory.rules[0].support is None
    assert "law 1, as written" in again.explain(*RIGHT[:2]).causes[0][1]


def test_clingo_and_python_predict_alike(model):
    twin = pickle.loads(pickle.dumps(model)).adopt(f"{model.theory}\nunused.")
    assert not twin.given.is_bundled
    for each in (model, twin):
        each.reset()
    for step in walk(25, seed=5, budget=50, undo=True):
        ours, theirs = (each.learn(*step, revise=False).predicted for each in (model, twin))
        assert (ours == theirs).all()


def test_deleted_rules_go_and_learning_adds_around_the_rest(model):
    model.adopt("law(5,E,recolour(1)) :- action(9), colour(E,11).")
    assert len(model.theory.rules) == 1 and (model.predict(*RIGHT[:2]) == RIGHT[0]).all()
    for step in STEPS[:40]:
        model.learn(*step)
    assert shift(model) == (3, 0) and 1 in model.predict(RIGHT[0], 9)
    assert heads(model)[1].startswith("law(6,") and heads(model, "gauge")


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("law(1,E,spin(2)) :- sprite(E).", "spin(2)"),
        ("law(1,E,move(X)) :- column(E,X).", "move(X)"),
        ("law(1,E,recolour(999)) :- sprite(E).", "recolour(999)"),
        ("law(1,E,become(c1_2x2_abcdef)) :- sprite(E).", "c1_2x2_abcdef"),
        ("law(first,E,vanish) :- sprite(E).", "law(first,E,vanish)"),
        ("law(E,vanish) :- sprite(E).", "law(E,vanish)"),
        ("law(1,E,vanish) :- colour(E).", "colour(E)"),
        ("law(1,E,vanish) :- sprite(E), counter(0,3).", "counter(0,3)"),
        ("colour(E,1) :- sprite(E).", "colour(E,1)"),
        ("heading(E,1,0) :- action(1), sprite(E), row(E,3).", "row(E,3)"),
        ("gauge(3,32,1,50,up).", "gauge(3,32,1,50,up)"),
        ("gauge(0,32,1,5000,up).", "gauge(0,32,1,5000,up)"),
        ("patch(everything) :- action(1).", "everything"),
        ("completes :- event(wins(1)).", "event(wins(1))"),
        ("skill(fly,(left,)) :- frame(f0).", "skill(fly,(left,))"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(model, rule, named):
    agent = CuriousAgent(model)
    before = agent.theory
    with pytest.raises(InputError, match=re.escape(named)):
        agent.adopt(rule)
    assert agent.theory == before


def test_a_background_gives_laws_a_condition(tmp_path):
    def steps(rng, count):
        for _ in range(count):
            colours = rng.sample(range(2, 14), 4)
            yield tiles(colours), 1, tiles([1 if colour > 7 else colour for colour in colours])

    model, _ = learned(steps(random.Random(0), 10), "bright(E) :- colour(E,C), C > 7.")
    assert heads(model) == ["law(1,E,recolour(1)) :- bright(E)."]
    model.save(tmp_path / "model.json")
    again = FrameModel.load(tmp_path / "model.json")
    assert (again.predict(tiles([40, 5, 30, 2]), 1) == tiles([1, 5, 1, 2])).all()


def test_a_background_gives_laws_a_gate():
    steps = [(block(4), action, block(4, 3 if action % 2 else 5)) for action in range(1, 9)]
    model, _ = learned(steps, "even :- action(A), A \\ 2 = 0.")
    assert (model.predict(block(4), 20) == block(4, 5)).all()
    assert (model.predict(block(4), 21) == block(4)).all()


def test_a_law_in_the_background_needs_no_learning():
    model = FrameModel("law(1,E,move(A,0)) :- action(A), colour(E,3).")
    assert model.learn(block(4), 5, block(9)).exact and not model.theory.rules


def test_a_step_just_missed_is_in_the_facts():
    model = FrameModel()
    for colour in (2, 2, 5):
        model.learn(block(4), 1, block(4, colour), revise=colour == 2)
    theory, facts = model.theory, format_facts(model.facts(block(4), 1))
    shown = asp.consequences(f"{theory.background}\n{theory}\n{facts}")
    assert list(map(str, shown)) == ["patch(paint(c5_4x4,4,6))"]
    assert (model.predict(block(4), 1) == block(4, 5)).all()


def test_a_new_transform_is_refused_until_something_says_what_it_does(replaced, tmp_path):
    meaning = "moves(E,28-2*X,0) :- does(E,mirror), at(E,X,_).\n"
    assert "mirror" not in "".join(heads(mirrored()))
    with replaced("frames_abduce", MIRRORS):
        with pytest.raises(InputError, match=r"does\(E,mirror\)"):
            mirrored()
        assert "law(1,E,mirror)" in heads(model := mirrored(meaning))[0]
        assert (model.predict(block(1), 1) == block(27)).all()
        with replaced("frames", meaning):
            mirrored().save(tmp_path / "model.json")
    model = FrameModel.load(tmp_path / "model.json")
    assert (model.predict(block(1), 1) == block(27)).all()


def test_a_new_transform_may_amount_to_an_old_one(replaced):
    steps = [(block(4, colour), 1, block(4, colour + 1)) for colour in range(1, 6)]
    with replaced("frames_abduce", "computes(I,darken) :- recoloured(I,_)."):
        model, _ = learned(steps, "does(E,recolour(C+1)) :- does(E,darken), colour(E,C).")
    prediction = model.explain(block(4, 11), 1)
    assert (prediction.frame == block(4, 12)).all() and len(prediction.causes) == 1


def test_frames_lp_says_what_a_law_does(model, replaced):
    with replaced("frames", old="moves(E,A*X,B*Y)", new="moves(E,-A*X,B*Y)"):
        assert shift(model) == (-3, 0)


def test_the_bias_sets_prices_and_withholds_conditions(replaced):
    assert "follow" in heads(learned(STEPS[:25])[0])[0]
    with replaced("frames_bias", old="price(follow,40).", new="price(follow,4000)."):
        assert not any("follow" in law for law in heads(learned(STEPS[:25])[0]))
    with replaced("frames_bias", old="condition(onto_only,25).", new=""):
        assert not any("onto_only" in law for law in heads(learned(STEPS[:25])[0]))
    with replaced("frames_bias", "condition(shiny,10)."), pytest.raises(InputError, match="shiny"):
        learned(STEPS[:1])


def test_a_constraint_on_selection_binds_laws_and_gauges(replaced):
    forbidden = ":- pick(C), head(C,law(_,_,follow(_,_,_))).\n:- pick(C), head(C,gauge(_,_,_,_,_))."
    with replaced("select", forbidden):
        model, _ = learned(walk(12, budget=50))
    assert heads(model) and not heads(model, "gauge")
    assert not any("follow" in law for law in heads(model))
