import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from pysym import InputError, Labeler
from pysym.labels.store import FORMAT

# It prints each step only once the labeler has acknowledged it.
WRITER = """
import sys, pysym
labeler, name = pysym.Labeler(sys.argv[1]), sys.argv[2]
for step in range(int(sys.argv[3])):
    labeler.teach({"writer": name, "step": step}, name)
    decision = labeler.decide({"writer": name})
    labeler.reinforce(decision, 1)
    print(step, decision.id, bool(decision.label), flush=True)
"""


def start(store, name, steps):
    command = [sys.executable, "-c", WRITER, store, name, str(steps)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def check(store, printed):
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    with Labeler(store) as labeler:
        taught = [e["signal_features"] for e in labeler.episodes() if e["source"] == "hitl"]
        rows = [(name, *line.split()) for name, lines in printed.items() for line in lines]
        for name, step, decision, _ in rows:
            assert {"writer": name, "step": int(step)} in taught
            assert int(decision) in labeler
        assert len({row[2] for row in rows}) == len(rows)
        assert labeler.status()["rewards"] >= sum(row[3] == "True" for row in rows)


def test_nothing_acknowledged_is_lost_to_kill_9(tmp_path):
    printed = {}
    for name, steps in (("a", 1), ("b", 7), ("c", 30)):
        with start(tmp_path / "labels.db", name, 10**6) as writer:
            lines = [writer.stdout.readline() for _ in range(steps)]
            writer.kill()
            printed[name] = lines + [line for line in writer.stdout if line.endswith("\n")]
        check(tmp_path / "labels.db", printed)


def test_a_killed_command_has_stored_what_it_printed(tmp_path):
    (tmp_path / "events.jsonl").write_text('{"kind": "x", "n": 1}\n' * 200_000)
    command = [sys.executable, "-m", "pysym", "label", "run", "events.jsonl"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as runner:
        last = [runner.stdout.readline() for _ in range(15_000)][-1]
        runner.kill()
    with Labeler(tmp_path / "labels.db") as labeler:
        assert json.loads(last)["decision"] in labeler


def test_two_processes_share_a_store(tmp_path):
    writers = {name: start(tmp_path / "labels.db", name, 40) for name in "ab"}
    printed = {name: writer.communicate()[0].splitlines() for name, writer in writers.items()}
    assert [len(lines) for lines in printed.values()] == [40, 40]
    check(tmp_path / "labels.db", printed)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_store_of_every_format_opens(tmp_path, version):
    shutil.copy(Path(__file__).with_name(f"store-v{version}.sqlite"), tmp_path / "labels.db")
    with Labeler(tmp_path / "labels.db") as labeler:
        assert {episode["source"] for episode in labeler.episodes()} == {"hitl", "rule"}
        assert labeler.network.labels == ["db", "fine"]
        assert labeler.decide({"service": "pgbouncer", "restarts": 77})[1::2] == ("db", "rule", 1)
        labeler.reinforce(20, -1)
        assert labeler.train().verdicts > 20


def test_other_files_are_refused_and_left_alone(tmp_path):
    Labeler(tmp_path / "newer.db").close()
    for name, statement in (
        ("newer.db", "PRAGMA user_version = 99"),
        ("other.db", "CREATE TABLE t (a)"),
        ("bare.db", "PRAGMA user_version = 3"),
    ):
        with closing(sqlite3.connect(tmp_path / name)) as db:
            db.execute(statement)
    (tmp_path / "text.db").write_text("some notes\n" * 100)
    (tmp_path / "byte.db").write_text("x")
    for name, cause in (
        ("newer", "newer pysym"),
        ("other", "not a label store"),
        ("bare", "not a label store"),
        ("byte", "not a"),
        ("text", "not a database"),
    ):
        before = (tmp_path / f"{name}.db").read_bytes()
        with pytest.raises(InputError, match=cause):
            Labeler(tmp_path / f"{name}.db")
        assert (tmp_path / f"{name}.db").read_bytes() == before
