"""A wheel holds all that pysym needs, and works with neither Prolog nor any extra."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]
MODELS = ROOT / "tests/fixtures/format-1"


def call(*words, **options):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def tracked():
    listing = call("git", "ls-files", "-z", cwd=ROOT)
    if listing.returncode:
        pytest.skip("not a git checkout")
    return [Path(name) for name in listing.stdout.split("\0") if (ROOT / name).is_file()]


def needed(requirements):
    """The installed distributions that some requirements bring, with no extras."""
    for each in map(Requirement, requirements):
        if not each.marker or each.marker.evaluate({"extra": ""}):
            found = distribution(each.name)
            yield found
            yield from needed(found.requires or ())


@pytest.fixture(scope="module")
def venv(tracked, tmp_path_factory):
    """An environment of the wheel and links to its plain dependencies: nothing is downloaded."""
    source, venv = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("venv")
    for file in tracked:
        (source / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, source / file)
    for words in (
        ["build", "--wheel", "--no-isolation", source],
        ["venv", "--without-pip", venv],
        ["pip", "--python", venv, "install", "--no-deps", "--no-index", "-f", "dist", "pysym"],
    ):
        done = call(sys.executable, "-m", *words, cwd=source)
        assert done.returncode == 0, done.stdout + done.stderr
    links = {
        file.parts[0]: each.locate_file(file.parts[0])
        for each in needed(PROJECT["project"]["dependencies"])
        for file in each.files
        if file.parts[0] not in ("..", "__pycache__")
    }
    for name, target in links.items():
        (packages(venv) / name).symlink_to(target)
    return venv


def packages(venv):
    return Path(sysconfig.get_path("purelib", "venv", {"base": venv}))


@pytest.fixture
def installed(venv, tmp_path):
    """Run the wheel's command outside the checkout, with nothing else on PATH."""
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "table.xlsx").touch()
    environment = {"PATH": str(venv / "bin"), "HOME": str(tmp_path)}
    return lambda *words: call("pysym", *words, cwd=tmp_path, env=environment)


def test_the_wheel_holds_every_source_and_data_file(tracked, venv):
    homes = {folder: Path(*package.split(".")) for package, folder in FOLDERS.items()}
    wanted = [homes[f.parts[0]].joinpath(*f.parts[1:]) for f in tracked if f.parts[0] in homes]
    assert {file.suffix for file in wanted} >= {".py", ".lp", ".pl", ".html", ".xz", ".typed"}
    assert [file for file in wanted if not (packages(venv) / file).is_file()] == []


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["solve", "family", "-o", "m.json"], "grandparent(A,B) :- parent(A,C), parent(C,B)."),
        (["solve", "--sequence", "1,1,2,3,5"], "next term: 8"),
        (["play", MODELS / "world.json", "pysym/KeyGoal-v0"], "success 1.00"),
        (["play", MODELS / "text.json", "tidy:easy"], "score 1.00"),
        (["solve", "tables/expenses.csv", "--target", "decision"], "100.0% of 200 rows"),
    ],
    ids=["task", "sequence", "world", "text", "table"],
)
def test_it_works_without_prolog_or_extras(installed, words, expected):
    done = installed(*words)
    assert (done.returncode, done.stderr) == (0, "")
    assert expected in done.stdout


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (["solve", "lists"], "SWI-Prolog"),
        (["query", MODELS / "solve.json", "grand(a,X)"], "SWI-Prolog"),
        (["solve", "table.xlsx", "--target", "decision"], "[tables]"),
        (["learn", "MiniGrid-Empty-5x5-v0"], "[minigrid]"),
        (["learn", "minari:any"], "[minari]"),
        (["learn", "arc:maze"], "[arc]"),
        (["learn", "cooking:1"], "[textworld]"),
        (["learn", "tidy:easy", "--fallback", "neural"], "[torch]"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_what_is_missing_is_named_in_one_line(installed, words, remedy):
    done = installed(*words)
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert remedy in done.stderr
