"""A stdout or stderr that takes nothing gives no traceback, and costs no file."""

import os
import subprocess
import sys

import pytest

import pysym


@pytest.fixture
def shell(tmp_path, root):
    def run(words, **streams):
        line = f'"$0" -m pysym {words}'.replace("ROOT", '"$1"')
        return subprocess.run(
            ["sh", "-c", line, sys.executable, root],
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
            **streams,
        )

    return run


@pytest.mark.parametrize("redirect", [">/dev/full", ">&-"])
@pytest.mark.parametrize("words", ["--help", "label generate --events 1000000000"])
def test_lost_output_is_named(shell, words, redirect):
    done = shell(f"{words} {redirect}")
    assert done.returncode == 2
    assert done.stderr.startswith("pysym: error: cannot write to standard output")
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("redirect", "status"),
    [(">/dev/full", 2), (">&- 2>&- <&-", 2), (">/dev/null 2>/dev/full", 0), (">/dev/null 2>&-", 0)],
)
def test_the_model_is_saved_whatever_becomes_of_the_output(shell, tmp_path, redirect, status):
    done = shell(f"solve ROOT/examples/birds.lp --all-opt -o m.json {redirect}")
    assert done.returncode == status
    assert pysym.load(tmp_path / "m.json").rules
    assert sorted(os.listdir(tmp_path)) == ["m.json", "m.lp", "m.pl"]


def test_a_reader_that_has_left_is_no_failure_and_costs_no_model(shell, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = shell("solve ROOT/examples/family ROOT/examples/lists -o all", stdout=writing)
    endless = shell("label generate --events 1000000000", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr, endless.returncode, endless.stderr) == (0, "", 0, "")
    assert len(list(tmp_path.glob("all/*.json"))) == 2


def test_output_redirected_into_the_model_is_refused(shell):
    done = shell("solve ROOT/examples/birds.lp -o m.json >m.json")
    assert done.returncode == 2 and "redirected" in done.stderr
