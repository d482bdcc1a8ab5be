import sqlite3
from contextlib import closing

import pytest

import pysym


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "s.db"
    with pysym.Labeler(path) as labeler:
        labeler.teach_many(
            ({"load": n * 7 % 60}, "high" if n * 7 % 60 > 30 else "low") for n in range(60)
        )
        labeler.train()
        labeler.decide({"load": 3})
    return path.read_bytes()


def spoil(path, data, statement):
    path.write_bytes(data)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE network SET data = x'504b0304ff'",
        "UPDATE network SET data = 7",
        "UPDATE verdicts SET features = '{\"load\";9}'",
        "UPDATE verdicts SET features = '[1]'",
        "UPDATE verdicts SET time = 1e300",
        "UPDATE verdicts SET label = x'ff'",
        "UPDATE decisions SET time = 'noon'",
        "UPDATE patterns SET credit = NULL",
        "UPDATE patterns SET debit = -1",
        "UPDATE patterns SET rule = 'label(' || id",
        "UPDATE patterns SET status = 'merged', heir = 99",
        "UPDATE patterns SET status = 'odd'",
        "UPDATE notation SET data = '{\"marks\": 3}'",
        "DELETE FROM revision",
    ],
)
def test_damage_is_named_at_opening(whole, tmp_path, statement):
    spoil(tmp_path / "s.db", whole, statement)
    with pytest.raises(pysym.InputError, match=r"s\.db: damaged store"):
        pysym.Labeler(tmp_path / "s.db")


def test_damage_to_an_old_row_is_named_and_not_exported(whole, tmp_path, monkeypatch):
    monkeypatch.setattr("pysym.labels.store._OPENED", 10)
    spoil(tmp_path / "s.db", whole, "UPDATE verdicts SET time = 'noon' WHERE id = 1")
    with pysym.Labeler(tmp_path / "s.db") as labeler, pytest.raises(pysym.InputError, match="time"):
        labeler.export(tmp_path / "episodes.jsonl")
    assert not (tmp_path / "episodes.jsonl").exists()


def test_a_bug_is_not_called_damage(whole, tmp_path, monkeypatch):
    (tmp_path / "s.db").write_bytes(whole)
    monkeypatch.setattr("pysym.labels.store.to_pattern", lambda *_: {}["bug"])
    with pytest.raises(KeyError):
        pysym.Labeler(tmp_path / "s.db")
