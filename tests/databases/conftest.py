import random
import sqlite3
from contextlib import closing

import pytest

import pysym
from pysym.databases.model import DatabaseList
from pysym.databases.sql import to_sql
from pysym.logic.printer import format_facts
from pysym.solvers import asp

CLINIC = """
CREATE TABLE ward (building TEXT, floor INT, beds INT, "O'Brien's ""wing\""" TEXT,
                   PRIMARY KEY (building, floor)) WITHOUT ROWID;
CREATE TABLE Patient (id INTEGER PRIMARY KEY, building TEXT, floor INT,
                      carer INT REFERENCES Patient,
                      Age INT, weight REAL, admitted DATE, outcome TEXT,
                      FOREIGN KEY (building, floor) REFERENCES ward);
CREATE TABLE drug (code TEXT PRIMARY KEY, kind TEXT, price REAL);
CREATE TABLE "visit; DROP" (id INTEGER PRIMARY KEY, patient INT REFERENCES patient (ID), day DATE,
                            note TEXT, pulse INT, fee REAL);
CREATE TABLE dose (visit INT REFERENCES "visit; DROP", drug TEXT REFERENCES drug,
                   mg REAL, scan BLOB);
"""


def fill_clinic(path, seed, size=60):
    """Keys that are composite, null, dangling and to the same table; and cells that are missing."""
    dice = random.Random(seed)

    def some(*options):
        return None if dice.random() < 0.12 else dice.choice(options)

    def day():
        return some(*(f"2024-{month:02}-{d:02}" for month in (1, 2, 3) for d in (1, 9, 28)))

    notes = "Mild pain", "no  pain", "Fièvre, légère", "FIÈVRE", "pain; then fever", "50% [ok]*"
    rows = {
        "ward": [(b, f, some(4, 8, 9), some("x", "y'")) for b in "AB" for f in (1, 2, 3)],
        "drug": [(f"d{n}", some("pill", "Drip"), some(0.29, 1.1, 57.35)) for n in range(8)],
        "Patient": [
            (3 * n, some(*"ABC"), some(1, 2, 3), some(0, 3, 6, 7), some(*range(20, 90)),
             some(61.5, 70.25, 88.0), day(), dice.choice(["home", "=ward", "it's over"]))
            for n in range(size)
        ],
        '"visit; DROP"': [
            (n, some(*range(0, 3 * size + 9, 3)), day(), some(*notes), some(*range(50, 99)),
             some(-0.07, 0.29, 12.5, 1e3))
            for n in range(3 * size)
        ],
        "dose": [
            (some(*range(3 * size)), some("d0", "d1", "d5", "gone"), some(0.5, 2.25), b"\0\xff")
            for _ in range(4 * size)
        ],
    }  # fmt: skip
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(CLINIC)
        for table, cells in rows.items():
            db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(cells[0]))})", cells)
    return path


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    return fill_clinic(tmp_path_factory.mktemp("clinic") / "clinic.db", 0)


@pytest.fixture(scope="session")
def other_clinic(tmp_path_factory):
    return fill_clinic(tmp_path_factory.mktemp("clinic") / "other.db", 1)


@pytest.fixture
def agree():
    """A theory's predictions, which Python, plain clingo and SQLite must all give."""

    def check(theory, path, sql=True):
        said = list(pysym.apply(theory, path))
        model = DatabaseList.from_theory(theory)
        program = f"{theory}\n{theory.background}\n{format_facts(model.facts(path))}"
        decided = {
            int(a.args[0].rpartition("#")[2]): a.args[1]
            for a in asp.consequences(program + "#show decided_by/2.")
        }
        assert [decided[row] for row in sorted(decided)] == [each.rule for each in said]
        if sql:
            with closing(sqlite3.connect(path)) as db:
                assert db.execute(to_sql(theory)).fetchall() == list(map(tuple, said))
        return said

    return check
