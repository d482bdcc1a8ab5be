"""No output costs an input, a stranger's file or an edit, and pysym's own files give way."""

import json
import os
import shutil
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import pysym
from pysym import InputError
from pysym.cli.main import main
from pysym.core import outputs, released, saving, seals
from pysym.envs.episodes import Transition
from pysym.frames import plots, runs
from pysym.worlds import traces

FIXTURES = Path(__file__).parent / "fixtures/format-1"
TASK = "tall(ada;bo;cy). short(di;ed). pos(picks(ada;bo;cy)). neg(picks(di;ed)).\n"
FRAME = np.eye(4, dtype=int)
STEP = runs.Step(FRAME, (1, -1, -1), FRAME[::-1])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("task.lp").write_text(TASK)
    return tmp_path


@pytest.fixture(scope="module")
def theory():
    return pysym.solve(TASK)


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def refused(capsys):
    """Run a command that must name a file, print no result, and change nothing."""

    def run(command, name):
        before = contents()
        capsys.readouterr()
        assert main(command.split()) == 2
        out, err = capsys.readouterr()
        assert name in err and not out
        assert contents() == before

    return run


def export_labels(path):
    labeler = pysym.Labeler()
    labeler.teach({"disk": 99}, "full")
    labeler.export(path)


def plot(path):
    run = runs.Run()
    run.add(STEP, FRAME)
    plots.plot(run, path)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def picture(path):
    with Image.open(path) as image:
        image.seek(getattr(image, "n_frames", 1) - 1)
        return image.load()


# Each door, with a reader that knows nothing of seals.
DOORS = {
    "m.json": (lambda p: pysym.load(FIXTURES / "solve.json").save(p), pysym.load),
    "d.lp": (lambda p: pysym.solve(TASK, dump=p), lambda p: "pick" in Path(p).read_text()),
    "t.jsonl": (lambda p: traces.write_trace(p, [Transition(("a",), 0, ("b",))]), lines),
    "e.jsonl": (export_labels, lines),
    "t.npz": (lambda p: runs.write_trace(p, [STEP]), lambda p: zipfile.ZipFile(p).namelist()),
    "a.gif": (lambda p: plots.animate([FRAME, FRAME[::-1]], p), picture),
}


@pytest.mark.parametrize("name", DOORS)
def test_a_door_replaces_only_its_own_unedited_file(name):
    write, read = DOORS[name]
    write(name)
    write(name)
    assert read(name)
    whole = Path(name).read_bytes()
    middle = len(whole) // 2
    for other in (b"mine\n", whole + b"\n", whole[:middle] + b"~" + whole[middle:]):
        Path(name).write_bytes(other)
        with pytest.raises(InputError, match=f"{name} is not overwritten"):
            write(name)
        assert contents() == {name: other, "task.lp": TASK.encode()}


@pytest.mark.parametrize("name", DOORS)
def test_a_door_refuses_another_formats_name_a_folder_and_a_read_only_file(name):
    write, _ = DOORS[name]
    write(name)
    os.chmod(name, 0o444)
    os.mkdir("dir")
    faults = {"x.csv": "no .csv", "dir": "folder", "new/": "folder", name: "read-only"}
    for path, cause in (faults | {f"task.lp/{name}": "not a folder"}).items():
        with pytest.raises(InputError, match=cause):
            write(path)
    assert sorted(os.listdir()) == sorted(["dir", name, "task.lp"])


@pytest.mark.parametrize("name", ["p.png", "p.jpg"])
def test_a_sealed_picture_shows_the_same_pixels(name):
    Image.new("RGB", (3, 3), "red").save(f"plain.{name}")
    for _ in range(2):
        outputs.write({outputs.picture(name): Path(f"plain.{name}").read_bytes()})
    with Image.open(name) as image:
        image.verify()
    assert picture(name)[1, 1] == picture(f"plain.{name}")[1, 1]


def test_a_plot_is_drawn_again_but_not_over_a_photograph():
    plot("p.svg")
    plots.canvas("p.svg")
    Image.new("RGB", (3, 3)).save("photo.png")
    with pytest.raises(InputError, match=r"photo\.png"):
        plots.canvas("photo.png")


@given(st.binary(min_size=1), st.integers(0), st.integers(1, 255), st.data())
def test_any_changed_byte_breaks_a_seal(body, place, change, data):
    syntaxes = [value for value in vars(seals).values() if isinstance(value, seals.Syntax)]
    syntax = data.draw(st.sampled_from(syntaxes))
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "file")).write_bytes(body + syntax.ending)
        seals.add_seal(path, syntax, "this")
        assert seals.is_sealed(path, syntax, "this")
        assert not seals.is_sealed(path, syntax, "that")
        edited = bytearray(path.read_bytes())
        edited[place % len(edited)] ^= change
        path.write_bytes(edited)
        assert not seals.is_sealed(path, syntax, "this")


@pytest.mark.parametrize(
    "spelling", ["m.json", "./sub/../m.json", "soft.json", "hard.json", "m.lp"]
)
def test_an_own_export_that_is_read_is_an_input(refused, theory, spelling):
    theory.export("m.json")
    os.mkdir("sub")
    os.symlink("m.lp", "soft.lp")
    os.link("m.lp", "hard.lp")
    refused(f"solve task.lp m.lp -o {spelling}", "is an input")


def test_an_included_export_is_an_input(theory, capsys):
    replace(theory, rules=(), background="known(a).").export("m.json")
    Path("task.lp").write_text(f'#include "m.lp".\n{TASK}')
    before = contents()
    assert main(["solve", "task.lp", "-o", "m.json"]) == 2
    assert "m.lp is an input" in capsys.readouterr().err
    for learned in (pysym.solve("task.lp"), pysym.solve(TASK + Path("m.lp").read_text())):
        with pytest.raises(InputError, match=r"m\.lp is an input"):
            learned.export("m.json")
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("solve task.lp -o task.json", "task.lp"),
        ("solve task.lp -o m.json --dump m.lp", "two outputs"),
        ("solve task.lp -o m.sql", "m.sql"),
        ("solve task.lp --test empty.lp --dump empty.lp", "empty.lp is an input"),
        ("solve . . -o task.lp", "task.lp"),
        ("solve --sequence 1,2,3 -o mine.json", "mine.json"),
        ("learn pysym/KeyGoal-v0 --background empty.lp -o empty.json", "empty.lp"),
        ("learn arc:maze --plot mine.png", "mine.png"),
        ("play m.json pysym/KeyGoal-v0 --record mine.gif", "mine.gif"),
        ("label export --store s.db -o mine.json", "mine.json"),
        ("label rules --store s.db -o s.db-wal", "s.db-wal"),
        ("label status --store mine.json", "mine.json"),
        ("label teach empty.lp --store byte", "byte"),
        ("report -o mine.html", "mine.html"),
        ("report --chart mine.png", "mine.png"),
        ("bench sequences --quick --out mine.json --models new", "mine.json"),
        ("bench sequences --quick --models mine.json", "mine.json"),
    ],
)
def test_a_command_refuses_before_its_work(refused, command, name):
    Path("empty.lp").touch()
    Path("byte").write_text("1")
    for suffix in ("json", "png", "gif", "html"):
        Path(f"mine.{suffix}").write_text('{"format": 1}')
    refused(command, name)


@pytest.mark.parametrize("edited", ["m.json", "m.lp", "m.pl"])
def test_an_edit_to_one_file_keeps_all_three(refused, theory, edited):
    theory.export("m.json")
    Path(edited).write_text(Path(edited).read_text().replace("tall", "kind"))
    refused("solve task.lp -o m.json", edited)


@pytest.mark.parametrize("learner", [pysym.Theory, pysym.WorldAgent, pysym.RuleClassifier])
def test_an_edit_that_was_loaded_may_be_saved_again(learner):
    load = getattr(learner, "load", pysym.load)
    load(FIXTURES / f"{'table' if learner is pysym.RuleClassifier else 'world'}.json").save(
        "m.json"
    )
    stranger = load("m.json")
    Path("m.json").write_text(json.dumps(json.loads(Path("m.json").read_text())))
    model = load("m.json")
    with pytest.raises(InputError, match="edited"):
        stranger.save("m.json")
    model.save("m.json")
    stranger.save("m.json")


def test_no_program_of_an_older_model_is_left(theory):
    other = pysym.load(FIXTURES / "solve.json")
    theory.export("m.json")
    other.save("m.json")
    assert all(b"grand" in contents()[name] for name in ("m.json", "m.lp", "m.pl"))
    replace(theory, dialect="prolog", background="tall(ada).").export("m.json")
    assert sorted(contents()) == ["m.json", "m.pl", "task.lp"]


def test_programs_that_are_the_users_stay(theory):
    theory.export("m.json")
    Path("m.lp").write_text(edited := Path("m.lp").read_text() + "tall(fay).\n")
    replace(theory, dialect="prolog", background="tall(ada).").export("m.json")
    theory.save("m.json")
    theory.save("task.json")
    assert (Path("m.lp").read_text(), Path("task.lp").read_text()) == (edited, TASK)
    assert not Path("task.pl").exists()


def test_names_that_differ_after_a_dot_share_no_program(theory):
    theory.export("run.1")
    theory.export("run.2")
    assert {"run.1.lp", "run.2.lp"} <= contents().keys()


def test_a_run_with_no_theory_says_that_the_model_is_older(theory, capsys):
    theory.export("m.json")
    Path("task.lp").write_text("p(a;b). pos(g(a)). neg(g(b)).")
    before = contents()
    assert main(["solve", "task.lp", "-o", "m.json"]) == 1
    assert "older model" in capsys.readouterr().err
    assert contents() == before


def test_a_failure_while_writing_leaves_every_file_as_it_was(theory):
    theory.export("m.json")
    before = contents()
    with pytest.raises(InputError), outputs.writing(saving.exported("m.json", True)) as scratches:
        scratches[0].write_text("{\n}\n")
        Path("/dev/full").write_text("no room")
    assert contents() == before


def test_empty_files_links_and_devices_take_a_model(theory, capfd):
    with tempfile.NamedTemporaryFile(dir=".") as file:
        theory.save(file.name)
        assert pysym.load(file.name).rules == theory.rules
    os.symlink("real.json", "link.json")
    for path in ("link.json", "link.json"):
        theory.save(path)
    assert Path("link.json").is_symlink()
    theory.export(os.devnull)
    theory.export("/dev/stdout")
    assert json.loads(capfd.readouterr().out)["learner"] == "solve"
    assert sorted(contents()) == ["link.json", "real.json", "task.lp"]


@pytest.mark.parametrize("edit", ["", "tall(fay).\n"])
def test_what_the_first_release_saved_gives_way_unless_edited(theory, edit):
    old = pysym.load(shutil.copy(FIXTURES / "solve.json", "m.json"))
    Path("m.lp").write_text(f"{released.MARK}{old}\n\n{old.background}{edit}")
    before = contents()
    if edit:
        with pytest.raises(InputError, match=r"m\.lp"):
            theory.export("m.json")
        assert contents() == before
    else:
        theory.export("m.json")
        assert pysym.load("m.json").rules == theory.rules
        assert contents()["m.json.bak"] == before["m.json"]


@pytest.mark.parametrize(
    "command",
    [
        "solve {}/family --test {}/family/test.lp",
        "solve {}/lists",
        "solve {}/tables/expenses.csv {}/tables/perks.lp --target decision",
        "learn {}/worlds/key_goal.jsonl --background {}/worlds/house_rules.lp --steps 100",
    ],
)
def test_a_model_calls_its_inputs_by_name(root, command):
    words = [word.format(root / "examples") for word in command.split()]
    assert main([*words, "-o", "m.json"]) == 0
    assert not any(os.fsencode(root) in content for content in contents().values())
    assert all(name == Path(name).name for name in pysym.load("m.json").provenance["inputs"])


def test_inputs_of_one_name_are_told_apart_in_notes_too(theory):
    inputs = {"/home/a/x/bk.lp": "1", "/home/a/y/bk.lp": "2", "../exs.lp": "3", "<text>": "4"}
    notes = ("/home/a/y/bk.lp:3: unused", "the value /var/log is rare")
    named = replace(theory, provenance={"inputs": inputs}, notes=notes)
    assert list(named.provenance["inputs"]) == ["x/bk.lp", "y/bk.lp", "exs.lp", "<text>"]
    assert named.notes == ("y/bk.lp:3: unused", notes[1])
    assert replace(named) == named
