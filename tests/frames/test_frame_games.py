import shutil
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from pysym import InputError
from pysym.baselines.frames import LookupTable, RandomPlayer
from pysym.envs.arc import BUNDLED, WON, find_games, open_game
from pysym.frames.agent import CuriousAgent
from pysym.frames.deltas import delta_f1
from pysym.frames.runs import Run, play, read_trace, record, write_trace

pytest.importorskip("arcengine")


@pytest.fixture(scope="module")
def explored():
    agent, game = CuriousAgent(), open_game("maze")
    return agent, game, [step.action for step, _ in islice(play(agent, game), 400)]


def test_the_agent_wins_where_random_play_does_not(explored):
    assert explored[1].observation.state == WON
    record(RandomPlayer(), game := open_game("maze"), 400)
    assert game.observation.level < 2


def test_it_induces_what_completes_a_level(explored):
    [rule] = [scored for scored in explored[0].theory.rules if scored.rule.head.name == "completes"]
    assert "(9,10)" in str(rule.rule) and rule.support == 3


def test_saved_skills_win_again_in_fewer_steps(explored, tmp_path):
    explored[0].save(tmp_path / "agent.json")
    agent, game = CuriousAgent.load(tmp_path / "agent.json"), open_game("maze")
    assert len(list(islice(play(agent, game), 400))) < 0.75 * len(explored[2])
    assert game.observation.state == WON


def test_the_same_seed_plays_the_same(explored):
    actions = [step.action for step, _ in islice(play(CuriousAgent(), open_game("maze")), 60)]
    assert actions == explored[2][:60]


def test_it_solves_a_game_of_clicks():
    record(CuriousAgent(), game := open_game("lamps"), 120)
    assert game.observation.level >= 2


def test_games_are_found_by_name_and_not_run(tmp_path):
    (tmp_path / "a" / "1").mkdir(parents=True)
    shutil.copy(BUNDLED["maze"], tmp_path / "a" / "1" / "first.py")
    (tmp_path / "second.py").write_text("raise OSError\nclass Second(ARCBaseGame): pass\n")
    (tmp_path / "other.py").write_text("raise OSError\n")
    assert sorted(find_games(tmp_path)) == ["first", "second"]
    assert open_game(tmp_path, "first").observation.available == (1, 2, 3, 4)
    for name, message in ((None, "several"), ("frist", "mean first"), ("second", "does not load")):
        with pytest.raises(InputError, match=message):
            open_game(tmp_path, name)


def test_learn_from_a_trace_with_a_plot(cli, tmp_path):
    steps = record(RandomPlayer(), open_game("maze"), 100)
    write_trace(tmp_path / "maze.npz", steps)
    assert [step.action for step in read_trace(tmp_path / "maze.npz")] == [s.action for s in steps]
    done = cli("learn", "maze.npz", "--plot", "run.png", "-o", "model.json")
    assert done.returncode == 0 and "gauge(0,64,1,90," in done.stdout
    assert Image.open(tmp_path / "run.png").width > 500
    done = cli("play", "model.json", "arc:maze", "--steps", 60, "--record", "play.gif")
    assert done.returncode == 0 and Image.open(tmp_path / "play.gif").n_frames > 10


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"action": [1]}, "no array named frames"),
        ({"frames": np.zeros((3, 4, 4), int), "action": [1]}, "need 2 values of action"),
        ({"frames": np.zeros((2, 4, 4), int), "action": [6], "x": [1]}, "no array named y"),
        ({"frames": np.zeros((2, 4, 4), int), "action": [6], "x": [9], "y": [0]}, "step 0"),
        ({"frames": np.array([{}, {}]), "action": [1]}, "plain arrays"),
    ],
)
def test_bad_traces_are_named(tmp_path, arrays, message):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read_trace(tmp_path / "bad.npz")


def test_scores():
    frame, after = np.zeros((2, 20, 20), int)
    frame[2:4, 2:4] = after[2:4, 5:7] = 1
    frame[10:12, 10:12], after[10:12, 10:12] = 2, 3
    half = np.where(np.arange(20)[:, None] < 8, after, frame)
    assert [delta_f1(frame, guess, after) for guess in (frame, half, after)] == [0, 2 / 3, 1]
    table, run = LookupTable(), Run()
    for step in record(RandomPlayer(), open_game("maze"), 1) * 2:
        run.add(step, table.predict(*step[:2]))
        table.learn(*step)
    assert run.exact == [False, True] and run.f1 == 2 / 3


def test_the_agent_follows_an_edited_skill_and_ending(explored, tmp_path):
    agent = CuriousAgent.from_theory(explored[0].theory)
    start = agent.skills["complete", 1].start
    text = f"skill(complete(1),(2,2,3,1)) :- frame({start}).\ncompletes :- event(press(4))."
    agent.adopt(text).save(tmp_path / "agent.json")
    agent = CuriousAgent.load(tmp_path / "agent.json")
    actions = [step.action[0] for step, _ in islice(play(agent, open_game("maze")), 30)]
    assert actions[:4] == [2, 2, 3, 1] and agent.endings.expected([("press", 4)]) == {"completes"}
    assert set(text.splitlines()) <= {str(scored.rule) for scored in agent.theory.rules}


def test_learn_takes_a_background(cli, tmp_path):
    write_trace(tmp_path / "maze.npz", record(RandomPlayer(), open_game("maze"), 5))
    (tmp_path / "mine.lp").write_text("law(4,E,vanish) :- action(9), sprite(E).")
    done = cli("learn", "maze.npz", "--background", "mine.lp")
    assert done.returncode == 0 and "law(5," in done.stdout
