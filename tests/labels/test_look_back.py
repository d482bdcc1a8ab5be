"""Patterns that look back along the stream: learned, written, stored and run by clingo."""

import json
import pickle
import random
import sqlite3
from datetime import UTC, datetime
from itertools import islice

import pytest

from pysym import InputError, Labeler
from pysym.cli.main import main
from pysym.core.export import asp_program
from pysym.envs.restart_stream import restart_stream
from pysym.logic.printer import format_facts
from pysym.solvers import asp

LOOP = "label(E,loop) :- ago(E,2,value(event,restart),same(service),T), T <= 300."
WRITTEN = """
label(E,loop) :- value(E,event,restart), ago(E,2,value(event,restart),same(service),T), T <= 300.
label(E,strained) :- ago(E,3,at_least(ms,600),any,T), T < 90.
label(E,first) :- row(E), not ago(E,1,any,same(service),_).
label(E,quiet) :- ago(E,1,word(event,request),same(service),T), T >= 200.
label(E,rush) :- ago(E,2,any,any,T), T < 25.
label(E,other) :- row(E).
"""


def by_clingo(labeler, features):
    program = asp_program(labeler.theory) + format_facts(labeler.facts(features))
    return [fact.args[1] for fact in asp.consequences(program + "#show outcome/2.")]


def accuracy(labeler, events):
    decisions = labeler.decide_many([features for features, _ in events])
    return sum(d.label == label for d, (_, label) in zip(decisions, events, strict=True)) / len(
        events
    )


CLOCKS = {
    "seconds": lambda time: time,
    "milliseconds": lambda time: time * 1000,
    "ISO": lambda time: datetime.fromtimestamp(time, UTC).isoformat(),
    "from zero": lambda time: time - 1_700_000_000,
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_burst_is_learned_by_any_clock_and_outlasts_a_restart(clock, tmp_path):
    events = [
        (f | {"time": CLOCKS[clock](f["time"])}, y) for f, y in islice(restart_stream(7), 800)
    ]
    with Labeler(tmp_path / "labels.db") as labeler:
        labeler.teach_many(events[:400])
        assert "ago(R,2,value(event,restart),same(service),N1), N1 <" in str(labeler.theory)
    reopened = Labeler(tmp_path / "labels.db")
    assert accuracy(reopened, events[400:]) > 0.99
    assert {d.label for d in reopened.decide_many(f for f, y in events if y == "crash_loop")} >= {
        "crash_loop"
    }


def test_clingo_and_prolog_run_looks_as_the_labeler_does(tmp_path):
    events = [features for features, _ in islice(restart_stream(1), 90)]
    labeler, whole = Labeler(tmp_path / "labels.db").adopt(WRITTEN), Labeler().adopt(WRITTEN)
    said = []
    for number, features in enumerate(events):
        if number == 45:
            labeler = Labeler(tmp_path / "labels.db")
        expected = by_clingo(labeler, features)
        said.append(labeler.decide(features).label)
        assert said[-1:] == expected
    assert len(set(said)) == 6
    assert [each.label for each in whole.decide_many(events)] == said
    facts = pickle.loads(pickle.dumps(whole)).facts(events[said.index("loop")])
    assert whole.theory.query("outcome(1,X)", facts) == [{"X": "loop"}]


def test_an_edited_export_binds_and_sees_the_past():
    labeler = Labeler().adopt(LOOP)
    labeler.decide_many({"at": 1.7e9 + n, "event": "restart", "service": "a"} for n in range(3))
    late = {"at": 1.7e9 + 500, "service": "a"}
    assert by_clingo(labeler, late) == []
    text = asp_program(labeler.theory)
    assert str(labeler.adopt(text).theory) in text
    labeler.adopt(text.replace("< 301", "< 900").replace("ago(R,2,", "ago(R,3,"))
    assert by_clingo(labeler, late) == [labeler.decide(late).label] == ["loop"]


def test_signals_without_a_clock_get_their_time_of_arrival():
    labeler, restart = Labeler().adopt(LOOP), {"event": "restart", "service": "a"}
    said = labeler.decide_many([restart, restart, restart | {"service": "b"}, restart])
    assert [each.label for each in said] == [None, None, None, "loop"]


def test_two_clocks_are_a_doubt_that_the_option_settles(tmp_path, capsys):
    (tmp_path / "p.lp").write_text(LOOP)
    events = [
        {"sent": 1.7e9 + 999 * n, "seen": 1.7e9 + n, "event": "restart", "service": "a"}
        for n in range(3)
    ]
    (tmp_path / "e.jsonl").write_text("\n".join(map(json.dumps, events)))
    run = ["label", "run", tmp_path / "e.jsonl", "--store", tmp_path / "s.db"]
    assert main(list(map(str, [*run, "--patterns", tmp_path / "p.lp"]))) == 2
    assert "which of" in capsys.readouterr().err
    assert main([*map(str, run), "--clock", "seen"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["label"] == "loop"


@pytest.mark.parametrize("order", ["by chance", "by label"])
def test_no_look_is_made_where_the_past_tells_nothing(order, tmp_path):
    rng = random.Random(0)
    labels = rng.choices("ab", k=300)
    labels = sorted(labels) if order == "by label" else labels
    hints = [label if rng.random() < 0.8 else rng.choice("ab") for label in labels]
    labeler = Labeler(tmp_path / "s.db")
    labeler.teach_many(({"t": 1.7e9 + n, "hint": hints[n]}, y) for n, y in enumerate(labels))
    assert "ago" not in asp_program(labeler.theory)
    assert sqlite3.connect(tmp_path / "s.db").execute("PRAGMA user_version").fetchone() == (1,)


@pytest.mark.parametrize("look", ["0,any,any", "2,restart,any", "2,any,same(3)", "K,any,any"])
def test_a_faulty_look_is_named(look):
    with pytest.raises(InputError, match="must be ago"):
        Labeler().adopt(f"label(E,x) :- ago(E,{look},T), T < 5.")


def test_an_export_runs_in_a_new_store():
    text = asp_program(Labeler().adopt(LOOP).theory)
    labeler, restart = Labeler().adopt(text), {"event": "restart", "service": "a"}
    assert labeler.decide_many([restart] * 3)[-1].label == "loop"
    assert asp_program(labeler.theory).count("ago(R,K,What,Whose,T) :-") == 1


def test_looks_and_a_background_serve_one_pattern():
    labeler = Labeler(background="late(R) :- number(R,F,N), N > 900, N < 2000.")
    labeler.adopt("label(E,worse) :- late(E), ago(E,1,at_least(ms,900),any,T), T < 60.")
    events = [{"at": 1.7e9 + n, "ms": ms} for n, ms in enumerate([950, 5, 990])]
    assert [each.label for each in labeler.decide_many(events)] == [None, None, "worse"]
    assert by_clingo(labeler, events[-1]) == ["worse"]
    assert len(labeler.ask(5)) == 3


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%d/%m/%Y %-H:%M", "%b %d, %Y %-I:%M %p"])
def test_a_clock_is_read_however_later_signals_write_it(form):
    labeler = Labeler(clock="at")
    labeler.teach({"at": "2024-03-01 08:00"}, "calm")
    labeler.adopt("label(E,burst) :- ago(E,1,any,any,T), T < 300.")
    times = [datetime(2024, 3, 20, *each) for each in [(9, 0), (9, 2), (21, 3)]]
    said = [labeler.decide({"at": time.strftime(form)}).label for time in times]
    assert [label == "burst" for label in said] == [False, True, False]
