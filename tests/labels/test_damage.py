import sqlite3
from contextlib import closing

import pytest

import pysym


def test_a_damaged_network_is_named(tmp_path):
    with pysym.Labeler(tmp_path / "s.db") as labeler:
        for n in range(60):
            labeler.teach({"load": n}, "high" if n > 30 else "low")
        labeler.train()
    with closing(sqlite3.connect(tmp_path / "s.db")) as store, store:
        (blob,) = (c[1] for c in store.execute("PRAGMA table_info(network)") if c[2] == "BLOB")
        store.execute(f"UPDATE network SET {blob} = x'504b0304ff'")
    with pytest.raises(pysym.InputError, match="damaged store"):
        pysym.Labeler(tmp_path / "s.db").decide({"load": 3})


def test_damaged_features_are_named_and_not_exported(tmp_path):
    path = tmp_path / "labels.db"
    with pysym.Labeler(path) as labeler:
        labeler.teach({"load": 9}, "busy")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE verdicts SET features = '{\"load\";9}'")
    with pysym.Labeler(path) as labeler, pytest.raises(pysym.InputError, match="damaged store"):
        labeler.export(tmp_path / "episodes.jsonl")
    assert not (tmp_path / "episodes.jsonl").exists()
