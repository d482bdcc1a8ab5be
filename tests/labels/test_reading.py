"""The labeler reads cells and labels as tables do, through every door."""

import io
import json
import random

import pytest

from pysym import InputError, Labeler
from pysym.labels.events import read_events
from pysym.labels.stream import Stream
from pysym.logic.printer import format_facts
from pysym.solvers import asp

AMOUNTS = random.Random(0).sample(range(1, 9000), 80)
SPELLINGS = {
    "euros": lambda n: f"{n:,}".replace(",", ".") + ",00 €",
    "code": lambda n: f"CHF {n}.50",
    "unit": lambda n: f"{n}kg",
    "gaps": lambda n: ["NA", "NULL", "-", "?"][n % 4] if n % 7 == 0 else n,
}


def size(amount):
    return "high" if amount > 4000 else "low"


def feed(labeler, text, **options):
    stream, data = Stream(labeler, "size"), io.BytesIO(text.encode())
    batches = read_events(data, target="size", marks=labeler.notation.marks, **options)
    replies = [reply for batch in batches for part in stream.feed(batch) for reply in part]
    return [reply.get("label") or reply.get("error") for reply in replies]


def labels(labeler, name, *cells):
    return [labeler.decide({name: cell}).label for cell in cells]


@pytest.mark.parametrize("door", ["csv", "jsonl", "python"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_amounts_are_numbers(door, spelling):
    labeler, rows = Labeler(), [(SPELLINGS[spelling](n), size(n)) for n in AMOUNTS]
    if door == "csv":
        feed(labeler, "Amount;Size\n" + "".join(f"{cell};{label}\n" for cell, label in rows))
    elif door == "jsonl":
        feed(labeler, "\n".join(json.dumps({"amount": c, "Size": label}) for c, label in rows))
    else:
        labeler.teach_many(({"amount": cell}, label) for cell, label in rows)
    cells = [5.5, 8555.5, SPELLINGS[spelling](8556)]
    assert labels(labeler, "Amount", *cells) == ["low", "high", "high"]


def test_later_events_are_read_as_the_taught_ones_were(tmp_path):
    with Labeler(tmp_path / "s.db") as labeler:
        rows = "".join(f"{SPELLINGS['euros'](n)};{size(n)}\n" for n in AMOUNTS)
        feed(labeler, "amount;size\n" + rows)
    with Labeler(tmp_path / "s.db") as labeler:
        assert feed(labeler, "amount\n8.500\n7.500 €\n") == ["high", "high"]
        assert labels(labeler, "amount", "8.500", "7.500 EUR") == ["high", "high"]
        with pytest.raises(InputError, match="taught in EUR"):
            labeler.decide({"amount": "$12"})


def test_a_doubtful_mark_names_its_option():
    assert "--decimal" in feed(Labeler(), "n;size\n1.234;low\n")[0]
    feed(labeler := Labeler(), "n;size\n1.234;low\n", decimal=",")
    assert labeler.episodes()[0]["signal_features"] == {"n": 1234}


@pytest.mark.parametrize(("encoding", "city"), [("cp1252", "São Paulo"), ("cp1251", "Москва")])
def test_a_code_page_is_recognised_however_late_it_shows(monkeypatch, encoding, city):
    monkeypatch.setattr("pysym.labels.events.CHUNK_BYTES", 64)
    data = io.BytesIO(("city,n\n" + "Rome,1\n" * 18 + f"{city},2\n").encode(encoding))
    assert [event for batch in read_events(data) for event in batch][-1].record["city"] == city


def test_dates_have_one_spelling():
    feed(labeler := Labeler(), "day,size\n01/02/2024 10:30,low\n13/02/2024,low\n3 Mar 2024,low\n")
    days = [episode["signal_features"]["day"] for episode in labeler.episodes()]
    assert days == ["2024-02-01 10:30", "2024-02-13", "2024-03-03"]


def test_the_command_names_what_is_in_doubt(cli, tmp_path):
    for text, cause in (
        ("day,pattern_label\n01/02/2024,a\n", "--dates"),
        ('[\n{"a": 1}\n]\n', "JSON array"),
        ("", "no events"),
    ):
        (tmp_path / "events").write_text(text)
        done = cli("label", "teach", "events")
        assert (done.returncode, cause in done.stderr) == (2, True)


def test_a_name_that_a_pattern_reads_keeps_its_spelling(tmp_path):
    (tmp_path / "own.lp").write_text("label(E,db) :- value(E,service,pg).")
    labeler = Labeler(patterns=tmp_path / "own.lp")
    labeler.teach({"Service": "web"}, "web")
    assert labels(labeler, "service", "pg") == labels(labeler, "SERVICE", "pg") == ["db"]


def test_codes_and_regions_stay_as_they_are():
    feed(labeler := Labeler(), "code,region,size\n010,NA,01\n10,EU,1\n")
    taught = [(e["signal_features"], e["pattern_label"]) for e in labeler.episodes()]
    assert taught == [({"code": "010", "region": "NA"}, "01"), ({"code": 10, "region": "EU"}, "1")]


def test_spellings_of_a_label_are_one_label():
    labeler, dice = Labeler(), random.Random(1)
    for n in AMOUNTS:
        labeler.teach({"n": n}, dice.choice([str.lower, str.upper, str.title])(size(n)))
    labeler.train()
    assert sorted(label.lower() for label in labeler.network.labels) == ["high", "low"]


def test_labels_that_the_signals_tell_apart_stay_apart():
    labeler = Labeler()
    for n in AMOUNTS:
        labeler.teach({"n": n}, ["AA", "Aa", "aa"][n // 3000])
    assert labels(labeler, "n", 1000.5, 4500.5, 8000.5) == ["AA", "Aa", "aa"]


def test_values_that_the_labels_tell_apart_stay_apart_in_clingo_too():
    labeler = Labeler()
    for n in AMOUNTS:
        labeler.teach({"gene": ["Aa", "aa"][n % 2], "n": n}, ["purple", "white"][n % 2])
    assert labels(labeler, "gene", "Aa", "aa") == ["purple", "white"]
    theory, facts = labeler.theory, format_facts(labeler.facts({"gene": "aa"}))
    shown = asp.consequences(f"{theory.background}\n{theory}\n{facts}#show outcome/2.")
    assert [fact.args for fact in shown] == [(1, "white")]


def test_sorted_rows_make_no_clock():
    labeler = Labeler()
    labeler.teach_many(({"n": n, "noise": n % 3}, size(n)) for n in sorted(AMOUNTS))
    assert labels(labeler, "n", 5.5, 8555.5) == ["low", "high"]


@pytest.mark.parametrize("start", [1, 1_700_000_000])
def test_a_counter_in_rows_sorted_by_label_is_not_used(start):
    labeler, rows = Labeler(), enumerate(sorted(AMOUNTS, key=size), start)
    labeler.teach_many(({"id": number, "n": n}, size(n)) for number, n in rows)
    labeler.train()
    assert {check.column for p in labeler.patterns() for check in p.checks} == {"n"}
