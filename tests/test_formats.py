"""Stored models of every format still open and act, and no kill leaves half a file.

The files in fixtures/ stand for models that users hold. Never make them again: when the format
changes, add a folder for the new one.
"""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import pysym
from pysym.bench.models import write_models
from pysym.bench.records import RunRecord
from pysym.cli.main import main
from pysym.core.theory import FORMAT
from pysym.envs import episodes, text_game
from pysym.envs.tidy import TidyGame
from pysym.frames import plots, runs
from pysym.worlds import traces

FIXTURES = Path(__file__).parent / "fixtures"
KINDS = ["frames", "labels", "lesson", "policy", "sequence", "solve", "table", "text", "world"]
FRAME = np.pad([[3, 3], [3, 3]], ((4, 10), (10, 4)))


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request):
    folder = FIXTURES / f"format-{request.param}"
    assert {json.loads(file.read_bytes())["format"] for file in folder.iterdir()} == {request.param}
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_opens_with_its_rules(stored, kind):
    theory = pysym.load(stored / f"{kind}.json")
    rows = json.loads((stored / f"{kind}.json").read_bytes())["rules"]
    assert theory.learner == kind
    assert rows
    assert [row["rule"] for row in theory.to_data()["rules"]] == [row["rule"] for row in rows]


@pytest.mark.parametrize(
    ("kind", "goal", "facts", "answer"),
    [
        ("solve", "grand(z,X)", ["parent(z,a)"], "b"),
        ("sequence", "term(20,X)", [], 6765),
        ("labels", "outcome(1,X)", ["row(1)", "number(1,disk_percent,95)"], "disk_pressure"),
    ],
)
def test_a_stored_theory_answers(stored, kind, goal, facts, answer):
    assert pysym.load(stored / f"{kind}.json").query(goal, facts) == [{"X": answer}]


@pytest.mark.parametrize("learner", [pysym.WorldAgent, pysym.PolicyAgent])
def test_a_stored_agent_wins(stored, learner):
    agent = learner.load(stored / f"{learner.kind}.json")
    assert episodes.wins(episodes.episode(episodes.make("pysym/KeyGoal-v0"), agent, seed=0))


def test_a_stored_frame_model_predicts(stored):
    model = pysym.FrameModel.load(stored / "frames.json")
    assert np.array_equal(model.predict(FRAME, 1), np.roll(FRAME, 1, axis=1))


def test_a_stored_reasoner_answers(stored):
    episode = "{room: [(object x0 red cup) (object x1 blue cup)], query: (find blue cup)}"
    assert pysym.Reasoner.load(stored / "lesson.json").answer(episode, ["x0", "x1"]) == "x1"


def test_a_stored_text_agent_scores(stored):
    agent = pysym.TextAgent.load(stored / "text.json")
    assert text_game.play(agent, TidyGame("easy", 0), 2).score == 1


def test_a_stored_classifier_predicts(stored):
    model = pysym.RuleClassifier.load(stored / "table.json")
    assert model.predict([[3, 1], [50, 0]]).tolist() == ["low", "high"]


def run(*words):
    assert main([str(word) for word in words]) == 0


def model(kind):
    return FIXTURES / "format-1" / f"{kind}.json"


def record():
    blank = {str: "a", int: 0, float: 1.0, bool: False}
    values = {field.name: blank.get(field.type, {}) for field in fields(RunRecord)}
    theory = pysym.load(model("solve")).to_data()
    also = [("a", task, {"accuracy": 0.5}) for task in "bc"]
    return RunRecord(**values | {"metrics": {"accuracy": 1.0}, "theory": theory, "also": also})


def export_labels():
    labeler = pysym.Labeler()
    labeler.teach({"disk": 99}, "full")
    labeler.export("episodes.jsonl")


# Each writes to the current folder. The report reads the record, so it comes after it.
SAVES = {
    "model": lambda: pysym.WorldAgent.load(model("world")).save("model.json"),
    "export": lambda: pysym.load(model("solve")).export("model.json"),
    "film": lambda: run("play", model("world"), "pysym/KeyGoal-v0", "--record", "run.gif"),
    "animation": lambda: plots.animate([FRAME, FRAME.T], "run.gif"),
    "frames": lambda: runs.write_trace("trace.npz", [runs.Step(FRAME, (1, -1, -1), FRAME.T)]),
    "trace": lambda: traces.write_trace("t.jsonl", [episodes.Transition(("a",), 0, ("b",))]),
    "labels": export_labels,
    "record": lambda: record().save(Path(), checkpoint=b"PK\5\6" + bytes(18)),
    "programs": lambda: write_models([record()], Path(), Path()),
    "report": lambda: run("report", "../../record/whole", "--chart", "chart.png"),
}


def files_in(folder):
    found = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in found}


def kill_saves(root):
    """Make each save, then repeat it over its own files, to be killed half-way through each.

    The kernel kills a process at the write that takes a file past its limit on size.
    """
    for name, save in SAVES.items():
        (whole := root / name / "whole").mkdir(parents=True)
        os.chdir(whole)
        save()
        for limit in {len(content) // 2 for content in files_in(whole).values()}:
            os.chdir(shutil.copytree(whole, root / name / f"killed-{limit}"))
            if not (child := os.fork()):
                signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
                save()
                os._exit(0)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGXFSZ, name


@pytest.fixture(scope="module")
def after_kills(tmp_path_factory):
    root = tmp_path_factory.mktemp("saves")
    done = subprocess.run([sys.executable, "-B", __file__, root], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return root


@pytest.mark.parametrize("name", SAVES)
def test_a_kill_during_a_save_leaves_whole_files(name, after_kills):
    killed = list(after_kills.glob(f"{name}/killed-*"))
    assert killed
    for folder in killed:
        assert files_in(folder) == files_in(after_kills / name / "whole")
        assert folder.name in {f"killed-{scratch.stat().st_size}" for scratch in folder.rglob(".*")}


if __name__ == "__main__":
    kill_saves(Path(sys.argv[1]))
