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
