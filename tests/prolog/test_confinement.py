"""The kernel's limits hold where Prolog's own are out of the way, as if a model had undone them."""

import copy
import pickle
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

import pysym
from pysym.core.theory import Theory
from pysym.solvers import confinement, prolog

needs_landlock = pytest.mark.skipif(not confinement.is_available(), reason="needs Landlock")
UNGUARDED = """
:- use_module(library(socket)).
attempt(Goal, Outcome) :- ( catch(Goal, _, fail) -> Outcome = done ; Outcome = refused ).
"""


def stored(background):
    return replace(Theory((), "solve", "prolog", background), source="model.json")


@pytest.fixture
def unguarded(monkeypatch):
    """A model in an untrusted child, whose built-ins are not wrapped."""
    send = prolog.Worker.send
    monkeypatch.setattr(
        prolog.Worker,
        "send",
        lambda self, text: send(self, text.replace("prepare(false)", "prepare(true)")),
    )
    yield stored(UNGUARDED)
    prolog._questions.reset()


@needs_landlock
@pytest.mark.parametrize(
    "goal",
    [
        "open(NEW, write, _)",
        "open(OLD, append, _)",
        "delete_file(OLD)",
        "rename_file(OLD, NEW)",
        "make_directory(NEW)",
        "chmod(OLD, 0o777)",
        "set_time_file(OLD, _, [modified(1)])",
        "(atom_concat('touch ', NEW, _C), shell(_C))",
    ],
)
def test_no_file_changes(goal, unguarded, tmp_path):
    (old := tmp_path / "old").write_text("kept")
    before = old.stat().st_mode, old.stat().st_mtime
    goal = goal.replace("OLD", f"'{old}'").replace("NEW", f"'{tmp_path / 'new'}'")
    assert unguarded.query(f"attempt({goal}, X)") == [{"X": "refused"}]
    assert list(tmp_path.iterdir()) == [old]
    assert (old.stat().st_mode, old.stat().st_mtime) == before
    assert unguarded.query(f"read_file_to_string('{old}', X, [])") == [{"X": "kept"}]
    assert unguarded.query(f"attempt({goal}, X)", trust=True) == [{"X": "done"}]


@needs_landlock
def test_no_socket_opens(unguarded):
    with socket.create_server(("127.0.0.1", 0)) as server:
        goal = f"attempt(tcp_connect('127.0.0.1':{server.getsockname()[1]}, _, []), X)"
        assert unguarded.query(goal) == [{"X": "refused"}]
        assert unguarded.query(goal, trust=True) == [{"X": "done"}]


@needs_landlock
def test_only_the_child_is_confined(tmp_path):
    command = [sys.executable, "-Sc", f"open({str(tmp_path / 'new')!r}, 'w')"]
    assert confinement.confined(lambda: subprocess.run(command, capture_output=True)).returncode
    assert not subprocess.run(command).returncode


@needs_landlock
def test_a_meta_call_is_not_refused():
    assert stored("go(G) :- call(G).\np(1).").query("go(p(X))") == [{"X": 1}]


def test_the_sandbox_checks_a_model_where_the_kernel_cannot(monkeypatch):
    monkeypatch.setattr(confinement, "is_available", lambda: False)
    model = stored(":- table p/1.\np(X) :- member(X, [1]).\nundo :- unwrap_predicate(shell/2, _).")
    assert model.query("p(X)") == [{"X": 1}]
    assert model.why("p(1)")
    with pytest.raises(pysym.InputError, match="undo/0 is not run"):
        model.query("undo")
    with pytest.raises(pysym.InputError, match="sandboxed"):
        stored(":- ignore(unwrap_predicate(shell/2, other)).").query("true")


def test_a_deep_proof_needs_no_deep_stack():
    proof = stored("down(0).\ndown(N) :- N > 0, M is N - 1, down(M).").why("down(1500)")
    assert str(proof).endswith("  " * 1500 + "down(0)")
    assert repr(proof).startswith("<proof of down(1500)")
    assert pickle.loads(pickle.dumps(proof)) == copy.deepcopy(proof) == proof != proof.because[-1]
    assert proof in {proof}
