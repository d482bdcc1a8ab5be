"""A peer is a shell command: it is run and timed as pysym is, and what it prints is rescored."""

import sys

import pytest

from pysym.bench import peers
from pysym.bench.jobs import Job
from pysym.bench.records import read_records
from pysym.bench.rescoring import on_answer_sets, on_atoms
from pysym.bench.tables import tabulate
from pysym.cli.main import main

FILES = {
    "ilp/birds/bk.pl": "bird(a). bird(b). bird(c). bird(d). fish(x). fish(y). fish(z). big(a).",
    "ilp/birds/exs.pl": "pos(flies(a)). pos(flies(b)). neg(flies(x)). neg(flies(y)).",
    "ilp/birds/test.pl": "pos(flies(c)). pos(flies(d)). neg(flies(z)).",
    "datalog/copy/edge.facts": "a\tb\nb\tc\n",
    "datalog/copy/link.expected": "a\tb\nb\tc\n",
    "datalog/copy/more/edge.facts": "d\td\n",
    "datalog/copy/more/link.expected": "d\td\n",
    "datalog/copy/test/edge.facts": "p\tq\nq\tr\n",
    "datalog/copy/test/link.expected": "p\tq\nq\tr\n",
    "aleph/t/t.b": ":- modeh(1,f(+x)).\n:- modeb(1,g(+x)).\ng(a). g(b). g(y).",
    "aleph/t/t.f": "f(a). % fold 1\nf(b). % fold 2\n",
    "aleph/t/t.n": "f(x). % fold 1\nf(y). % fold 2\n",
    "las/t.las": "#modeh(p). #modeb(q). #pos(a@2,{p},{},{q.}). #pos(b,{},{p},{r.}).",
    "las/t.test.las": "#pos(c@3,{p},{},{q. r.}). #pos(d@1,{},{p},{r.}).",
}


@pytest.fixture
def data(tmp_path):
    for name, text in FILES.items():
        (file := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return tmp_path / "data"


@pytest.fixture
def bench(data, tmp_path):
    def run(suite, task, *words, status=0):
        where = ["--data", str(data), "--out", str(tmp_path / "runs"), "--workers", "1"]
        assert main(["bench", suite, "--task", task, *where, *words]) == status
        return {record.learner: record for record in read_records(tmp_path / "runs")}

    return run


def test_a_peer_sees_no_test_and_its_program_is_rescored(bench, tmp_path, capsys):
    seen = tmp_path / "seen"
    command = f"ls {{task}} > {seen}; echo {{timeout}} >> {seen}; echo 'flies(A):- big(A).'"
    words = ["--learner", "solve", "--learner", "mock", "--timeout", "9"]
    found = bench("ilp", "birds", "--peer", f"mock={command}", *words)
    assert seen.read_text().split() == ["bk.pl", "exs.pl", "9"]
    assert (found["solve"].metrics["accuracy"], found["mock"].metrics["accuracy"]) == (1, 0.5)
    assert found["mock"].parameters == 2
    assert "solve beside mock: better on 1, level on 0, worse on 0" in capsys.readouterr().out


def test_every_fold_is_hidden_in_turn(bench, tmp_path):
    seen = tmp_path / "seen"
    command = f"mock=test -f {{task}} && cat t.f t.n >> {seen}; echo 'f(A) :- g(A).'"
    found = bench("aleph", "t", "--learner", "mock", "--peer", command)
    assert seen.read_text().split() == ["f(b).", "f(y).", "f(a).", "f(x)."]
    assert found["mock"].metrics["accuracy"] == 0.75


def test_a_datalog_program_must_hold_on_the_test_input_too(bench):
    rote = "rote=: {task}; echo 'link(a,b). link(b,c). link(d,d).'"
    found = bench("datalog", "copy", "--peer", rote)
    scores = {name: (r.metrics["fits"], r.metrics["solved"]) for name, r in found.items()}
    assert scores == {"solve": (1, 1), "rote": (1, 0)}


def test_answer_sets_are_scored_by_weight(data):
    task, test = data / "las/t.las", data / "las/t.test.las"
    assert on_answer_sets("", task, test) == ({"accuracy": 0.25, "penalty": 2, "violated": 0}, 0)
    assert on_answer_sets("p.", task, None) == ({"penalty": 0, "violated": 1}, 1)
    assert on_answer_sets("p :- q, r.", task, test)[0]["accuracy"] == 1


def test_a_program_that_loops_is_wrong_unless_it_is_tabled(data):
    program = "flies(A) :- flies(A).\nflies(A) :- bird(A)."
    assert on_atoms(program, data / "ilp/birds").counts.errors == 4
    assert on_atoms(f":- table flies/1.\n{program}", data / "ilp/birds").counts.errors == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
def test_a_peer_that_overruns_is_stopped_and_its_workers_time_counts(tmp_path):
    burn = "import time\nwhile time.process_time() < 0.3: pass\nprint('p.')"
    (tmp_path / "burn.py").write_text(f"{burn}\nimport sys; sys.stdout.flush(); time.sleep(99)")
    (tmp_path / "task").touch()
    command = f"({sys.executable} burn.py &) | head -1; sleep 99; : {{task}}"
    job = Job("s", "t", "a", "mock", settings={"peer": command, "timeout": 3})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(peers, "OVERRUN_SECONDS", 0)
        printed = peers.attempt(job, tmp_path / "task")
    assert printed.program == "p.\n"
    assert printed.seconds >= 0.3


@pytest.mark.parametrize(
    ("command", "cause"),
    [("no-such-learner {task}", "status 127"), (": {task}; echo '** done **'", "is no rule")],
)
def test_a_peer_that_cannot_be_scored_fails_its_run(bench, capsys, command, cause):
    assert not bench("las", "t", "--learner", "mock", "--peer", f"mock={command}", status=1)
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--peer", "a=b {task}"], "name its suite"),
        (["sequences", "--peer", "a=b {task}"], "takes no peers"),
        (["las", "--peer", "solve=b {task}"], "rename the peer"),
        (["las", "--peer", "a=b {task}", "--peer", "a=c {task}"], "one name"),
    ],
)
def test_a_peer_that_cannot_be_meant_is_refused(words, cause, capsys):
    assert main(["bench", "--list", *words]) == 2
    assert cause in capsys.readouterr().err


def test_a_worse_answer_earns_no_speed_up(record):
    def run(task, accuracy, seconds, **fields):
        metrics = {"accuracy": accuracy, "CPU s to learn": seconds}
        return record(task=task, metrics=metrics, **fields)

    peer = {"learner": "p", "control": True, "settings": {"peer": "p {task}"}}
    runs = [run("a", 1, 1), run("a", 1, 16, **peer), run("b", 0.5, 1), run("b", 1, 9, **peer)]
    (note,) = tabulate(runs)[0].notes
    assert "better on 0, level on 1, worse on 1; speed-up 4.00x on 2 hard" in note
