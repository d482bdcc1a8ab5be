import io
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pysym import Labeler
from pysym.cli.main import main
from pysym.labels import events
from pysym.labels.events import read_events
from pysym.labels.stream import Stream

RECORDS = [{"city": "Köln", "load": 1.5, "id": "007"}, {"city": "a\nb", "load": 1200}]
CLEAN = 'city,load,id\nKöln,1.5,007\n"a\nb",1200,\n'


def read(data, **options):
    return [event for batch in read_events(io.BytesIO(data), **options) for event in batch]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        'Report\n\nCity;LOAD;id\nKöln;1,5;007\n\n"a\nb";1200;\n;;'.encode(),
        "\n\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig"),
    ],
)
def test_events_as_people_save_them(data):
    assert [event.record for event in read(data)] == RECORDS


@pytest.mark.parametrize("size", [1, 5, 17])
def test_it_is_no_matter_where_a_pipe_breaks_the_text(monkeypatch, size):
    monkeypatch.setattr(events, "CHUNK_BYTES", size)
    assert [event.record for event in read(CLEAN.replace("\n", "\r\n").encode())] == RECORDS


def test_an_open_quote_costs_one_line():
    found = read(b'a,b\n1,"oops\n2,disk\n3\n4,x\n')
    assert [(e.line, bool(e.problem)) for e in found] == [(2, 1), (3, 0), (4, 1), (5, 0)]


@given(st.lists(st.sampled_from([*'{}[]",;:\n\r\0 1a', '"decision"', '"reward"', "NaN", "\udcff"])))
def test_any_line_gets_a_reply(pieces):
    data = "".join(pieces).encode(errors="surrogateescape")
    with Labeler() as labeler:
        for found in (
            read(b"{}\n" + data),
            read(b"a,b\n1,2\n" + data, form="csv", encoding="utf-8"),
        ):
            assert sum(map(len, Stream(labeler).feed(found))) == len(found)


def test_malformed_events_are_reported_by_line_and_the_rest_go_on(cli, tmp_path):
    lines = [
        b'{"signal_features": {"kind": "x"}, "pattern_label": "ex", "source": "retrospective"}',
        b'{"kind": "y", "pattern_label": "why"}',
        b"{oops",
        b"[1]",
        b'{"kind": "\xff"}',
        b'{"kind": "x", "n": 1}',
        b'{"decision": 1, "reward": 1}',
        b'{"decision": 9, "reward": 1}',
    ]
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    done = cli("label", "run", "in.jsonl")
    assert done.returncode == 2
    assert [line.split(":")[1] for line in done.stderr.splitlines()[:-1]] == ["3", "4", "5", "8"]
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [reply["line"] for reply in replies] == [1, 2, 6, 7]
    assert replies[2]["label"] == "ex"
    assert cli("label", "feedback", 1, "wrong", "--label", "zed").returncode == 0
    status = json.loads(cli("label", "status", "--json").stdout)
    assert (status["rewards"], status["patterns"][0]["right"]) == (1, 1)
    exported = [json.loads(line) for line in cli("label", "export").stdout.splitlines()]
    assert [e["source"] for e in exported] == ["retrospective", "hitl", "hitl"]


def test_a_pipe_is_answered_as_it_speaks(tmp_path):
    command = [sys.executable, "-m", "pysym", "label", "run"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, bufsize=0, **pipes) as runner:
        for number in (1, 2):
            runner.stdin.write(b'{"kind": "x"}\n')
            assert json.loads(runner.stdout.readline())["decision"] == number


def test_units_and_totals_are_no_events():
    found = read(b"host,disk,load\n,GB,-\na,93%,NaN\ntotal war,3,1\nTotal,96,1\n")
    assert [event.problem or event.record for event in found] == [
        "a row of units is no event",
        {"host": "a", "disk": 93},
        {"host": "total war", "disk": 3, "load": 1},
        "a row of totals is no event",
    ]


def test_a_file_with_no_label_at_all_is_one_fault(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("cpu,team\n" + "1,a\n" * 30)
    assert main(["label", "teach", str(tmp_path / "t.csv"), "--store", ":memory:"]) == 2
    assert capsys.readouterr().err.splitlines() == [
        "pysym: error: there is no pattern_label: give --target, one of cpu, team"
    ]
