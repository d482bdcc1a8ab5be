import json

import numpy as np
import pytest
from PIL import Image

from pysym import InputError, WorldAgent
from pysym.cli.main import main
from pysym.envs.episodes import demonstrations, make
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
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env, buffers = make("MiniGrid-Empty-Random-6x6-v0"), []
    for run in demonstrations(env, 20):
        images = [run[0].observation["image"], *(step.next_observation["image"] for step in run)]
        _, actions, _, rewards, terminations, truncations = map(list, zip(*run, strict=True))
        buffers.append(
            EpisodeBuffer(
                observations={"image": np.stack(images)},
                actions=actions,
                rewards=rewards,
                terminations=terminations,
                truncations=truncations,
            )
        )
    dataset = minari.create_dataset_from_buffers(
        "rooms/random-v0",
        buffers,
        observation_space=gymnasium.spaces.Dict(image=env.observation_space["image"]),
        action_space=env.action_space,
        jpeg_encoding=False,
    )
    steps = read_minari("rooms/random-v0")
    assert steps == read_minari(tmp_path / "rooms/random-v0")
    assert len(steps) == dataset.total_steps
    assert "GOAL : see(goal, _, _, 0, 0)" in WorldAgent().fit(steps).laws
    with pytest.raises(InputError, match="not a local Minari dataset"):
        read_minari("rooms/absent-v0")
