"""Laws about cells: each world is tested in a place or a state that was never shown."""

import random
from itertools import pairwise

import numpy as np
import pytest
from frame_worlds import learned

from pysym import FrameModel, InputError
from pysym.logic.printer import format_facts
from pysym.solvers import asp


def scaled(tiles, size=4):
    return np.kron(tiles, np.ones((size, size), int))


def lights(steps, seed=0):
    """A click turns a tile and its four neighbours on or off."""
    rng, on = random.Random(seed), np.zeros((8, 8), bool)
    ys, xs = np.indices(on.shape)
    for _ in range(steps):
        x, y, before = rng.randrange(32), rng.randrange(32), scaled(3 + 8 * on)
        on ^= abs(xs - x // 4) + abs(ys - y // 4) <= 1
        yield before, (6, x, y), scaled(3 + 8 * on)


def scrolling(steps, seed=0):
    """A view of a random landscape goes right or down."""
    rng, x, y = np.random.default_rng(seed), 0, 0
    land = scaled(rng.integers(1, 5, (40, 40)), 3)
    for action in rng.integers(1, 3, steps).tolist():
        before = land[y : y + 24, x : x + 24]
        x, y = (x + 3, y) if action == 1 else (x, y + 3)
        yield before, action, land[y : y + 24, x : x + 24]


def reflections(steps, seed=0):
    """The left half of a random picture is mirrored onto the right."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        frame = scaled(rng.integers(1, 5, (6, 6)))
        yield frame, 1, np.hstack([frame[:, :12], frame[:, 11::-1]])


def spreading(steps, seed=0):
    """A stain takes the tiles beside it, but for walls."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        tiles = rng.choice([0, 2, 7], (8, 8), p=[0.7, 0.2, 0.1])
        stain = np.pad(tiles == 7, 1)
        near = stain[2:, 1:-1] | stain[:-2, 1:-1] | stain[1:-1, 2:] | stain[1:-1, :-2]
        yield scaled(tiles), 1, scaled(np.where(near & (tiles == 0), 7, tiles))


@pytest.fixture(scope="module")
def lit():
    return learned(lights(60))[0]


def test_a_click_acts_on_a_pattern_of_neighbours(lit):
    assert all((lit.predict(*step[:2]) == step[2]).all() for step in lights(10, seed=1))


@pytest.mark.parametrize("world", [reflections, spreading])
def test_reflection_and_growth_carry_over_to_new_pictures(world):
    model, _ = learned(world(25))
    assert all((model.predict(*step[:2]) == step[2]).all() for step in world(5, seed=1))
    assert len(model.cells.laws) <= 5 and not model.descent.laws


def test_a_new_landscape_scrolls():
    model, _ = learned(scrolling(30))
    for frame, action, after in scrolling(5, seed=1):
        assert (model.predict(frame, action) == after)[:-3, :-3].all()


def test_a_counter_that_no_frame_shows_is_found():
    rng, shown, exact, model = np.random.default_rng(0), False, [], FrameModel()
    for t in range(1, 90):
        before = scaled(np.eye(4, dtype=int) * (3 if shown else 5))
        shown ^= t % 7 == 0
        after = scaled(np.eye(4, dtype=int) * (3 if shown else 5))
        exact.append(model.learn(before, int(rng.integers(1, 5)), after).exact)
    assert all(exact[60:])


def test_clingo_paints_what_the_model_predicts(lit):
    theory = lit.theory
    for frame, action, _ in lights(2, seed=2):
        text = f"{theory.background}\n{theory}\n{format_facts(lit.facts(frame, action))}"
        world = lit.imagine(lit.state(lit.world(frame)), action).draft.frame.copy()
        painted = [atom.args for atom in asp.consequences(text) if atom.name == "painted"]
        for x, y, colour in painted:
            world[y, x] = colour
        assert painted and (world == lit.predict(frame, action)).all()


def test_saved_midway_the_cell_laws_go_on_identically(tmp_path):
    steps = list(lights(24))
    model, _ = learned(steps[:12])
    model.save(tmp_path / "model.json")
    again = FrameModel.load(tmp_path / "model.json")
    for step in steps[12:]:
        assert (again.learn(*step).predicted == model.learn(*step).predicted).all()
    assert model.cells.laws and again.theory == model.theory


def test_a_user_paints_cells_against_all_evidence():
    model = FrameModel("paints(1,X,Y,9) :- place(X,Y), ring(click,X,Y,0).")
    for frame, action, after in lights(4):
        model.learn(frame, action, after)
        assert model.predict(frame, action)[action[2], action[1]] == 9
    with pytest.raises(InputError, match="no cell or no colour"):
        FrameModel("paints(1,X,Y,999) :- place(X,Y).").predict(frame, 1)


def test_tiles_are_found_from_where_clicks_act():
    def marked(x, y):
        frame = np.zeros((32, 32), int)
        frame[y // 8 * 8 + 3 : y // 8 * 8 + 6, x // 8 * 8 + 3 : x // 8 * 8 + 6] = 4
        return frame

    clicks = np.random.default_rng(0).integers(32, size=(60, 2)).tolist()
    _, reports = learned((marked(*old), (6, *new), marked(*new)) for old, new in pairwise(clicks))
    assert sum(report.exact for report in reports[-20:]) >= 18


def test_what_a_tile_hid_is_known_in_the_next_life():
    rng, model = np.random.default_rng(0), FrameModel()
    hidden = rng.integers(1, 9, (4, 4))
    for _ in range(4):
        model.reset()
        shown, exact = np.zeros_like(hidden), []
        for y, x in rng.permutation(list(np.ndindex(4, 4))).tolist():
            before, shown[y, x] = scaled(shown, 6), hidden[y, x]
            exact.append(model.learn(before, (6, 6 * x + 1, 6 * y + 2), scaled(shown, 6)).exact)
    assert sum(exact) >= 14 and "successor(X,Y,C)" in str(model.theory)


def test_a_model_stops_growing(monkeypatch):
    monkeypatch.setattr("pysym.frames.model.EPOCH", 10)
    monkeypatch.setattr("pysym.frames.revision.EPOCH", 10)
    rng, model, sizes = np.random.default_rng(0), FrameModel(), []
    for _ in range(90):
        before, after = np.zeros((2, 12, 12), int)
        before[rng.integers(3, 9), rng.integers(3, 9)] = rng.integers(1, 200)
        after[rng.integers(3, 9), rng.integers(3, 9)] = rng.integers(1, 200)
        model.learn(before, 1, after)
        sizes.append(len(model.descent.past) + len(model.patches))
    assert max(sizes[60:]) < 1.5 * max(sizes[:30])
