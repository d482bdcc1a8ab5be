import pickle
import random

import numpy as np
import pytest
from frame_worlds import PIECE, learned, tiles, walk
from hypothesis import given, settings
from hypothesis import strategies as st

import pysym
from pysym import FrameModel, InputError
from pysym.frames.law_language import term
from pysym.frames.looks import look_of
from pysym.logic.printer import format_facts
from pysym.solvers import asp


def test_a_many_coloured_piece_is_one_entity_under_one_law():
    model, reports = learned(walk(120))
    assert all(report.exact for report in reports[60:])
    assert look_of(PIECE) in model.perception.mobile
    assert [law.explanation[0] for law in model.descent.laws] == ["follow"]
    assert model.theory.compression > 10


@pytest.mark.parametrize("budget", [20, 50, 75])
def test_a_bar_with_a_fractional_rate_is_a_hidden_counter(budget):
    model, reports = learned(walk(150, budget=budget))
    assert sum(not report.exact for report in reports[90:]) <= 1
    assert model.gauges[0].rate()[0] == budget


def test_undo_is_found():
    model, reports = learned(walk(150, undo=True))
    assert all(report.exact for report in reports[100:])
    assert "undoes :- action(7)." in str(model.theory)


def test_clicks_carry_over_to_tiles_never_clicked():
    model, colours, rng = FrameModel(), [8, 8, 8, 8, 8], random.Random(0)
    for _ in range(25):
        before, i = tiles(colours), rng.randrange(4)
        colours[i] = 17 - colours[i]
        model.learn(before, (6, 6 * i + 2, 5), tiles(colours))
    assert (model.predict(tiles(colours), (6, 26, 5)) == tiles([*colours[:4], 9])).all()


def test_a_colour_is_read_from_the_neighbour():
    model, rng = FrameModel(), random.Random(0)
    for _ in range(12):
        colours = rng.sample(range(1, 9), 4)
        model.learn(tiles(colours), 1, tiles([*colours[1:], colours[-1]]))
    assert (model.predict(tiles([10, 11, 12, 13]), 1) == tiles([11, 12, 13, 13])).all()


def test_a_hidden_mode_is_found():
    model, colour, flipped, rng = FrameModel(), 1, False, random.Random(0)
    exact = []
    for _ in range(120):
        before, action = tiles([colour, 7]), rng.choice([1, 1, 2, 5])
        flipped ^= action == 5
        colour = {1: 3 if flipped else 4, 2: 1}.get(action, colour)
        exact.append(model.learn(before, action, tiles([colour, 7])).exact)
    assert sum(exact[60:]) >= 59 and "odd(5)" in str(model.theory)


def test_a_selected_object_is_found():
    model, rows, chosen, rng, exact = FrameModel(), [12, 12, 12], 0, random.Random(1), []

    def picture():
        frame = np.zeros((32, 32), int)
        for i, row in enumerate(rows):
            frame[row : row + 3, 5 + 8 * i : 8 + 8 * i] = 6
        return frame

    for t in range(160):
        before = picture()
        if t % 4 == 0:
            chosen = rng.randrange(3)
            action = (6, 6 + 8 * chosen, rows[chosen])
        else:
            action = 1 if rows[chosen] > 12 else 2 if rows[chosen] < 12 else rng.choice([1, 2])
            rows[chosen] += 4 if action == 2 else -4
        exact.append(model.learn(before, action, picture()).exact)
    assert all(exact[90:])


def test_things_grow_vanish_and_appear():
    def picture(length, dot):
        frame = np.zeros((32, 32), int)
        frame[10:12, 5 : 5 + length] = 3
        frame[20:22, 20:22] = 8 * dot
        return frame

    model = FrameModel()
    for length in range(2, 9):
        model.learn(picture(length, 1), 1, picture(length + 1, 1))
        model.learn(picture(length + 1, 1), 2, picture(length + 1, 0))
        model.learn(picture(length + 1, 0), 3, picture(length + 1, 1))
    assert {law.explanation[0] for law in model.descent.laws} == {"resize", "vanish", "arise"}
    assert (model.predict(picture(15, 1), 1) == picture(16, 1)).all()


def test_a_sprite_keeps_its_look_under_a_bridge():
    def picture(x):
        frame = np.zeros((32, 48), int)
        frame[10:14, x : x + 6] = [9, 9, 9, 9, 9, 12]
        frame[5:20, 20:22] = 3
        return frame

    model = FrameModel()
    for lap in range(2):
        model.reset()
        reports = [model.learn(picture(x), 4, picture(x + 2)) for x in range(4, 30, 2)]
        assert lap == 0 or all(report.exact for report in reports)
    assert len(model.descent.laws) == 1


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.integers(1, 14), st.integers(1, 14), st.sampled_from([2, 3, 200]))
def test_exact_on_the_transition_just_missed_whatever_the_frames(seed, height, width, colours):
    rng, model = np.random.default_rng(seed), FrameModel()
    frame = rng.integers(colours, size=(height, width))
    for _ in range(8):
        after = np.roll(frame, rng.integers(2), rng.integers(2))
        after[rng.random(after.shape) < 0.1] = rng.integers(colours)
        action = (6, rng.integers(width), rng.integers(height)) if rng.random() < 0.5 else 1
        report = model.learn(frame, action, after)
        assert report.exact or (model.predict(frame, action) == after).all()
        frame = after
    assert str(FrameModel.from_theory(model.theory).theory) == str(model.theory)


def test_two_outcomes_are_paid_as_residual():
    model = FrameModel()
    for colour in (2, 3, 2, 3):
        model.reset()
        model.learn(tiles([1, 7]), 1, tiles([colour, 7]))
        assert (model.predict(tiles([1, 7]), 1) == tiles([colour, 7])).all()
    assert model.theory.data_bits > 0


def test_changes_trace_to_laws_and_the_untried_is_unknown():
    steps = list(walk(80))
    model, _ = learned(steps)
    frame, action, after = next(s for s in steps if (s[0] != s[2]).any())
    prediction = model.explain(frame, action)
    assert (prediction.frame == after).all() and not prediction.unknown
    [(entity, law)] = prediction.causes
    assert entity.look == look_of(PIECE) and "move" in law
    untried = model.explain(frame, 5)
    assert (untried.frame == frame).all() and entity in untried.unknown and not untried.causes


def test_misses_name_the_part_that_failed():
    def miss(before, action, after):
        model = FrameModel()
        for _ in range(3):
            model.learn(tiles([1, 2]), 1, tiles([3, 2]))
            model.learn(tiles([1, 2]), 2, tiles([1, 2]))
        return [each.part for each in model.learn(tiles(before), action, tiles(after)).misses]

    assert miss([1, 2], 1, [3, 2]) == []
    assert miss([1, 2], 4, [3, 2]) == ["gate"]
    assert miss([1, 2], 1, [3, 3]) == ["selector"]
    assert miss([1, 2], 1, [5, 2]) == ["transform"]
    assert miss([1, 2], 2, [1, 6]) == ["unknown"]


def test_saved_midway_it_goes_on_identically(tmp_path):
    steps = list(walk(90, budget=50, undo=True))
    model, _ = learned(steps[:35])
    model.save(tmp_path / "model.json")
    copies = [FrameModel.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))]
    for step in steps[35:]:
        model.explain(*step[:2])
        expected = model.learn(*step).predicted
        assert all((copy.learn(*step).predicted == expected).all() for copy in copies)
    assert all(copy.theory == model.theory for copy in copies)


def test_a_damaged_model_is_refused(tmp_path):
    path = tmp_path / "model.json"
    learned(walk(20))[0].save(path)
    path.write_text(path.read_text().replace('"model": "e', '"model": "x'))
    with pytest.raises(InputError, match="damaged"):
        FrameModel.load(path)


def test_clingo_derives_from_the_theory_what_the_model_predicts():
    model, moves, ticks = FrameModel(), 0, 0
    for t, (frame, action, after) in enumerate(walk(70, budget=50, undo=True)):
        if t % 2:
            theory, predicted = model.theory, model.predict(frame, action)
            text = f"{theory.background}\n{theory}\n{format_facts(model.facts(frame, action))}"
            shown = asp.consequences(text)
            world, _ = model.gauges.read(frame.astype(np.int16))
            outcome = model.imagine(model.state(world), action)
            if not any(atom.name in ("undoes", "patch") for atom in shown):
                claims = {(claim.subject, term(claim.transform)) for claim in outcome.claims}
                assert {atom.args for atom in shown if atom.name == "does"} == claims
                old = outcome.situation.scene.entities
                ways = {(i, e.x - old[i].x, e.y - old[i].y) for i, e in outcome.fates.items()}
                assert {atom.args for atom in shown if atom.name == "moves"} == ways
                moves += len(ways)
            spent = sum(atom.args[1] for atom in shown if atom.name == "spends")
            assert spent == np.count_nonzero(predicted[31] != frame[31])
            ticks += spent
        model.learn(frame, action, after)
    assert moves > 5 and ticks > 5


def test_prolog_answers_from_a_saved_model(tmp_path):
    steps = list(walk(60))
    model, _ = learned(steps)
    model.save(tmp_path / "model.json")
    frame, action, _ = next(s for s in steps if s[1][0] == 4 and (s[0] != s[2]).any())
    theory = pysym.load(tmp_path / "model.json")
    assert theory.query("moves(0,X,Y)", model.facts(frame, action)) == [{"X": 3, "Y": 0}]


@pytest.mark.parametrize(
    ("frame", "action", "after", "message"),
    [
        ([1, 2], 1, [1, 2], "2-D array"),
        ([[1], [1, 2]], 1, [[1]], "one length"),
        ([[0.5]], 1, [[1]], "integers"),
        ([[-1]], 1, [[1]], "colours go"),
        ([[1]], (6, 3, 0), [[1]], "outside the frame"),
        ([[1]], "up", [[1]], "three integers"),
        ([[1]], 1, [[1, 2]], "next frame"),
        (np.zeros((300, 2), int), 1, [[1]], "cells a side"),
    ],
)
def test_bad_input_is_named(frame, action, after, message):
    with pytest.raises(InputError, match=message):
        FrameModel().learn(frame, action, after)
