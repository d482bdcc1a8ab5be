"""`--encodings` and `--rules`, as the commands take them."""

import json
import re
import shutil
from argparse import Namespace

import pytest

import pysym
from pysym.bench.jobs import Job
from pysym.bench.sweep import Sweep
from pysym.cli import bench
from pysym.cli.main import main
from pysym.files import digest
from pysym.solvers.encodings import BUNDLED

DOUBLING = "computes(sum(A,A)) :- observed(V), number(A,W), V = 2*W."


@pytest.fixture
def run(root, tmp_path, monkeypatch, capsys):
    """Run a command in this process, beside a copy of the examples: its status and its output."""
    shutil.copytree(root / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), "".join(capsys.readouterr()))


@pytest.fixture
def extend(tmp_path):
    def write(name, more):
        (tmp_path / "mine").mkdir(exist_ok=True)
        (tmp_path / "mine" / name).write_text(text := f"{(BUNDLED / name).read_text()}{more}\n")
        return text

    return write


def test_the_manual_lists_every_encoding(root):
    page = (root / "docs/encodings.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(\w+\.lp)` \|", page, re.MULTILINE)
    assert sorted(listed) == sorted(path.name for path in BUNDLED.glob("*.lp"))


def test_a_model_names_the_encodings_that_it_was_learned_under(run, extend):
    text = extend("select.lp", ":- pick(C), uses(C,(bird;winged)).")
    status, printed = run("solve encodings/pets.lp --encodings mine -o m.json")
    assert (status, "light(A), small(A)" in printed) == (0, True)
    assert pysym.load("m.json").provenance["encodings"] == {"select.lp": digest(text)}
    assert "encodings" not in json.loads(run("solve encodings/pets.lp --json")[1])["provenance"]


def test_learn_uses_a_new_explanation(run, extend):
    extend("abduce.lp", DOUBLING)
    assert "A+A" not in run("learn encodings/yeast.jsonl")[1]
    assert "cells(A+A)" in run("learn encodings/yeast.jsonl --encodings mine")[1]


def test_workers_get_the_encodings(run, extend, tmp_path):
    extend("select.lp", ":- pick(C), uses(C,(bird;winged)).")
    lines = (tmp_path / "encodings/pets.lp").read_text().splitlines()
    for folder in (tmp_path / "pets", tmp_path / "twin"):
        folder.mkdir()
        (folder / "bk.lp").write_text("\n".join(x for x in lines if "sings" not in x))
        (folder / "exs.lp").write_text("\n".join(x for x in lines if "sings" in x))
    status, printed = run("solve pets twin --encodings mine")
    assert (status, printed.count("light(A), small(A)")) == (0, 2)


@pytest.mark.parametrize(
    "command", ["solve birds.lp", "learn x", "play m x", "label status", "bench --list"]
)
def test_a_file_that_would_replace_nothing_is_refused(command, run, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/selct.lp").write_text("")
    status, printed = run(f"{command} --encodings mine")
    assert (status, "did you mean select.lp" in printed) == (2, True)


def test_the_encodings_are_inputs(run, extend, tmp_path):
    text = extend("select.lp", "")
    status, printed = run("solve birds.lp --encodings mine --dump mine/select.lp")
    assert (status, "input" in printed) == (2, True)
    assert (tmp_path / "mine/select.lp").read_text() == text


def test_runs_under_other_encodings_are_kept_apart(extend, tmp_path):
    def place():
        out, models = bench._folders(Namespace(out=tmp_path, models=None))
        return out, models, str(Sweep([], out)._hashes(Job("suite", "table", "task", "learner")))

    places = [place()]
    for more in (":- pick(1).", ":- pick(2)."):
        extend("select.lp", more)
        with pysym.encodings(tmp_path / "mine"):
            places.append(place())
    assert [len(set(column)) for column in zip(*places, strict=True)] == [3, 3, 3]


def test_a_query_runs_with_edited_rules(run, tmp_path):
    run("solve family -o m.json")
    saved, text = (tmp_path / "m.json").read_text(), (tmp_path / "m.lp").read_text()
    (tmp_path / "new.lp").write_text(text.replace("parent(C,B).", "parent(C,B), female(A)."))
    assert run("query m.json grandparent(X,dan) --rules new.lp") == (0, "X = ann\n")
    assert (tmp_path / "m.json").read_text() == saved
    (tmp_path / "new.lp").write_text("\ngrandparent(A,B) :- parent(A,.")
    status, printed = run("query m.json grandparent(X,dan) --rules new.lp")
    assert (status, "new.lp:2: syntax error" in printed) == (2, True)


def test_play_acts_from_edited_rules(run, tmp_path):
    run("learn worlds/key_goal.jsonl -o m.json")
    text = (tmp_path / "m.lp").read_text()
    (tmp_path / "new.lp").write_text(re.sub(r"(?m)^move\(.*bits$", "", text))
    play = "play m.json pysym/KeyGoal-v0 --steps 30"
    assert run(f"{play} --rules m.lp") == run(play) != run(f"{play} --rules new.lp")


@pytest.mark.parametrize("name", ["world", "policy", "frames", "text", "table", "lesson"])
def test_an_older_models_export_can_be_edited(name, run, root, tmp_path):
    stored = pysym.load(root / f"tests/fixtures/format-1/{name}.json")
    stored.export(tmp_path / "m.json")
    last = f"{stored.rules[-1].rule}  % {stored.rules[-1].remark()}\n"
    text = (tmp_path / "m.lp").read_text()
    assert last in text
    (tmp_path / "new.lp").write_text(text.replace(last, ""))
    assert run("query m.json true --rules new.lp") == (0, "true.\n")
