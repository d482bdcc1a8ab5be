import json

import pytest
from PIL import Image

from pysym import InputError, WorldAgent
from pysym.cli.main import main
from pysym.envs.episodes import make
from pysym.worlds.traces import read_minari, read_trace, write_trace

STEP = {"observation": ["p(1)"], "action": 0, "next_observation": ["p(2)"]}


def test_learn_from_a_trace_then_play_and_record(key_goal, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_trace("steps.jsonl", key_goal.experience)
    assert read_trace("steps.jsonl") == key_goal.experience
    assert main(["learn", "steps.jsonl", "-o", "laws.json"]) == 0
    play = ["play", "laws.json", "pysym/KeyGoal-v0", "--env-arg", "size=6", "--goal"]
    assert main([*play, "holds(agent,key)", "--record", "run.gif"]) == 0
    assert Image.open("run.gif").n_frames > 1
    assert main([*play, "at(agent,9,9)"]) == 1
    assert "at(agent,9,9) is unreachable" in capsys.readouterr().out
    assert main([*play, "flying"]) == 2


def test_a_users_environment_with_observe(cli, root):
    lake = ["FrozenLake-v1", "--env-arg", "is_slippery=false"]
    observe = ["--observe", f"{root}/examples/worlds/lake.py:facts"]
    assert (
        "ENDS : hole(0, 0)" in cli("learn", *lake, *observe, "--steps", 300, "-o", "m.json").stdout
    )
    assert "won after 6 steps" in cli("play", "m.json", *lake, *observe).stdout
    assert "learned with --observe" in cli("play", "m.json", *lake).stderr


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"action": 0}, "needs the keys"),
        (STEP | {"action": "left"}, "whole number"),
        (STEP | {"reward": "1"}, "must be a number"),
        (STEP | {"observation": ["p(X)"]}, "has a variable"),
        (STEP | {"observation": ["p(1). #script (python) #end"]}, ""),
        (STEP | {"observation": 3}, "--observe"),
    ],
)
def test_a_bad_trace_names_its_line(tmp_path, record, message):
    (tmp_path / "t.jsonl").write_text(f"{json.dumps(STEP)}\n{json.dumps(record)}\n")
    with pytest.raises(InputError, match=f"t.jsonl:2: .*{message}"):
        read_trace(tmp_path / "t.jsonl")


@pytest.mark.filterwarnings("ignore")
def test_a_minari_dataset(tmp_path, monkeypatch):
    import gymnasium
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    inner = make("MiniGrid-Empty-Random-5x5-v0")
    env = minari.DataCollector(gymnasium.wrappers.FilterObservation(inner, ["image", "direction"]))
    env.action_space.seed(0)
    for seed in range(6):
        env.reset(seed=seed)
        while not any(env.step(env.action_space.sample() % 3)[2:4]):
            pass
    dataset = env.create_dataset("rooms/random-v0")
    steps = read_minari("rooms/random-v0")
    assert steps == read_minari(tmp_path / "rooms/random-v0")
    assert len(steps) == dataset.total_steps
    assert "GOAL : see(goal, _, _, 0, 0)" in WorldAgent().fit(steps).laws
    with pytest.raises(InputError, match="not a local Minari dataset"):
        read_minari("rooms/absent-v0")
