"""Files as people and other programs write them are read rightly, or refused with the cause."""

import json

import numpy as np
import pytest

import pysym
from pysym import InputError
from pysym.frames import runs
from pysym.worlds import traces


def test_a_nul_does_not_end_a_program_in_silence(tmp_path):
    (path := tmp_path / "t.lp").write_text("p(a). pos(f(a)).\n% \0\nneg(f(a)).\n")
    with pytest.raises(InputError, match=r"t\.lp:2: a NUL"):
        pysym.solve(path)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"reward": float("nan")}, "finite"),
        ({"reward": 10**400}, "finite"),
        ({"done": True}, "give the key terminated"),
        ({"rewards": 1}, "give the key reward"),
    ],
)
def test_a_trace_loses_no_reward_or_ending(tmp_path, more, cause):
    step = {"observation": ["a"], "action": 0, "next_observation": ["b"]}
    (path := tmp_path / "t.jsonl").write_text(json.dumps(step | more))
    with pytest.raises(InputError, match=cause):
        traces.read_trace(path)


def test_frames_may_be_whole_floats(tmp_path):
    frames = np.stack([np.eye(3), 200 * np.eye(3)])
    np.savez(path := tmp_path / "t.npz", frames=frames, action=np.ones(1))
    [step] = runs.read_trace(path)
    assert step.action == (1, -1, -1) and step.next_frame[0].tolist() == [200, 0, 0]
    np.savez(path, frames=frames / 3, action=np.ones(1))
    with pytest.raises(InputError, match="integers"):
        runs.read_trace(path)
