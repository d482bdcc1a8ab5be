import json

import pytest

import pysym
from pysym import InputError, Theory
from pysym.bench.models import write_models
from pysym.bench.records import hash_input, read_record, read_records
from pysym.bench.tables import figure, tabulate
from pysym.core.theory import ScoredRule
from pysym.logic.parser import parse_rule

WEIGHTS = b"PK\5\6" + bytes(18)  # the smallest archive


def theory(rule="p(X) :- q(X).", **fields):
    return Theory((ScoredRule(parse_rule(rule, "asp"), 1, 1, 0),), "ilp", **fields).to_data()


def test_a_record_reads_back_as_it_was_saved(record, tmp_path):
    saved = record(task="../é", curves={"y by x": [(1.0, 2.0)]}, also=[("u", "b", {"m": 1.0})])
    saved.save(tmp_path)
    assert read_records(tmp_path) == [saved]


def test_the_newest_run_counts_and_quick_runs_never_displace_others(record, tmp_path):
    old = record(settings={"n": 1})
    new = record(settings={"n": 2}, finished="2021-01-01")
    for each in old, new, record(quick=True, task="toy", finished="2022-01-01"):
        each.save(tmp_path)
    assert read_records(tmp_path) == [new]
    assert len(list(tmp_path.glob("*/*.json"))) == 3


@pytest.mark.parametrize(
    "change", [{"metrics": {"m": "x"}}, {"curves": 3}, {"format": 99}, {"seed": None}, {"x": 1}]
)
def test_a_damaged_record_is_named(record, tmp_path, change):
    record().save(tmp_path)
    path = record().path(tmp_path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=path.name):
        read_record(path)


def test_a_folder_hash_follows_names_and_contents_but_not_place(tmp_path):
    def folder(name, file, text):
        (tmp_path / name).mkdir()
        (tmp_path / name / file).write_text(text)
        return hash_input(tmp_path / name)

    first = folder("1", "a", "x")
    assert folder("2", "a", "x") == first
    assert first not in (folder("3", "b", "x"), folder("4", "a", "y"))


def test_tables_set_suites_side_by_side_with_their_spread(record):
    control = record(suite="n", table="own", learner="net", control=True, note="small")
    control.also.append(("t", "a", {"accuracy": 0.25}))
    runs = [record(seed=seed, metrics={"accuracy": x}) for seed, x in enumerate((0.5, 0.7))]
    table = tabulate([control, *runs])[0]
    assert [(row.learner, table.cells(row)[:2]) for row in table.rows] == [
        ("l", ["0.600 ± 0.141", "2"]),
        ("net", ["0.250", "1"]),
    ]
    assert table.notes == ["net: small"]


def test_figures():
    values = 0, 0.5, 1, 76.48, 13969152, 0.00004, float("nan")
    assert list(map(figure, values)) == [
        "0.000",
        "0.500",
        "1.000",
        "76.5",
        "13,969,152",
        "0.000",
        "-",
    ]


def test_models_hold_small_programs_and_nothing_from_outside_data(record, tmp_path):
    runs = [
        record(seed=1, theory=theory("p(X) :- late(X).")),
        record(theory=theory()),
        record(task="public", inputs={"data": "0"}, theory=theory()),
        record(task="large", theory=theory(state={"memory": "x" * 500_000})),
    ]
    for run in runs:
        run.save(tmp_path, checkpoint=WEIGHTS * (run.task != "large"))
    write_models(runs, tmp_path, tmp_path / "models")
    write_models([record(task="later", theory=theory())], tmp_path, tmp_path / "models")
    file = tmp_path / "models/induced_programs.json"
    assert list(json.loads(file.read_text())["models"]) == ["s.a.l", "s.later.l"]
    assert "p(X) :- q(X)." in str(pysym.load(f"{file}#s.a.l"))
    assert [path.name for path in file.parent.glob("*.pt")] == ["s.a.l.pt"]


def test_models_leave_a_strange_file_alone(record, tmp_path):
    (tmp_path / "induced_programs.json").write_text("[1]")
    with pytest.raises(InputError, match="left as it is"):
        write_models([record(theory=theory())], tmp_path, tmp_path)
    assert (tmp_path / "induced_programs.json").read_text() == "[1]"
