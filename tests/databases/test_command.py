"""`solve` and `apply` on a database's files, good and bad."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from pysym.cli.main import main
from pysym.envs.planted_databases import TARGET, planted, write_folder, write_sqlite


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in this process, beside shop.db and the folder shop: status, out, err."""
    tables, _ = planted("absence", 150)
    write_sqlite(tables, tmp_path / "shop.db")
    write_folder(tables, tmp_path / "shop")
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), *capsys.readouterr())


def change(script, path="shop.db"):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def test_a_file_and_a_folder_give_one_model_whose_query_predicts_as_apply_does(run):
    _, from_file, _ = run(f"solve shop.db --target {TARGET} -o m.json")
    _, from_folder, _ = run(f"solve shop --target {TARGET}")
    assert "Inferred" not in from_file
    assert "% Inferred foreign key: ticket.customer_id -> customer.customer_id." in from_folder
    assert from_folder.endswith(from_file)
    status, printed, _ = run("apply m.json shop.db")
    assert (status, printed) == run("apply m.json shop")[:2]
    header, *rows = csv.reader(io.StringIO(printed))
    with closing(sqlite3.connect("shop.db")) as db, open("m.sql") as query:
        cursor = db.execute(query.read())
        assert header == [each[0] for each in cursor.description]
        assert rows == [[str(key), y, f"{p:.6g}", str(rule)] for key, y, p, rule in cursor]
    assert (header[0], len(rows)) == ("customer_id", 150)


def test_a_tables_query_reads_the_table_of_its_files_name(run, tmp_path):
    (tmp_path / "sizes.csv").write_text("Größe,y\n" + "$1.50,a\n$20.00,b\n" * 20)
    run("solve sizes.csv --target y -o m.json")
    change("CREATE TABLE sizes (Größe); INSERT INTO sizes VALUES ('$1.00'), ('$1,000.00')")
    with closing(sqlite3.connect("shop.db")) as db:
        rows = db.execute((tmp_path / "m.sql").read_text()).fetchall()
    assert [row[:2] for row in rows] == [(1, "a"), (2, "b")]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_the_database_is_not_touched(run, tmp_path, journal):
    change(f"PRAGMA journal_mode = {journal}")
    odd = (tmp_path / "shop.db").rename(tmp_path / "a?mode=rw#%41")
    before = odd.read_bytes(), sorted(tmp_path.iterdir())
    assert run(f"solve {odd.name} --target {TARGET}")[0] == 0
    assert before == (odd.read_bytes(), sorted(tmp_path.iterdir()))
    assert "is an input" in run(f"solve {odd.name} --target {TARGET} -o {odd.name}")[2]


def test_rows_that_are_still_in_the_log_are_read(run):
    with closing(sqlite3.connect("shop.db")) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; UPDATE customer SET outcome = 'stays'")
        assert "100.0% of 150 rows" in run(f"solve shop.db --target {TARGET}")[1]


def test_a_view_or_a_generated_column_is_not_read(run):
    change("""ALTER TABLE customer ADD COLUMN echo AS (outcome);
        CREATE VIRTUAL TABLE echoes USING fts5(body);
        CREATE VIEW endless AS WITH RECURSIVE n(customer_id) AS
            (SELECT 1 UNION ALL SELECT customer_id + 1 FROM n) SELECT * FROM n""")
    status, printed, _ = run(f"solve shop.db --target {TARGET}")
    assert (status, "echo" in printed, "billing" in printed) == (0, False, True)


def test_folds_a_test_database_and_rules_of_ones_own(run, tmp_path):
    write_sqlite(planted("absence", 100, seed=1)[0], tmp_path / "new.db")
    (tmp_path / "own.lp").write_text(
        "rule(1,R,stays) :- row(R), #count { A : child(R,ticket,customer_id,A) } > 5."
    )
    _, printed, _ = run(
        f"solve shop.db --target {TARGET} --folds 3 --test new.db --rules own.lp --json"
    )
    model = json.loads(printed)
    assert "there are at least 6 ticket" in model["rules"][0]["gloss"]
    assert model["figures"]["test_accuracy"] > 0.9
    assert any("in 3 folds" in note for note in model["notes"])


@pytest.mark.parametrize(
    ("script", "line", "cause"),
    [
        ("", "solve shop.db", "give --target TABLE.COLUMN"),
        ("", "solve shop.db --target outcome", "give customer.outcome"),
        ("", "solve shop --target customers.outcome", "did you mean customer?"),
        ("", "solve shop --target customer.outcom", "did you mean outcome?"),
        ("CREATE VIEW v AS SELECT 1 y", "solve shop.db --target v.y", "v is a view"),
        ("", f"solve absent.db --target {TARGET}", "absent.db: No such file"),
        ("", f"solve cut.db --target {TARGET}", "cut.db: SQLite cannot read it"),
        ("", f"solve text.db --target {TARGET}", "not an SQLite file"),
        ("", f"solve shop.db --target {TARGET} --link ticket.topic", "CHILD.COLUMN=PARENT.COLUMN"),
        ("UPDATE customer SET outcome = ''", f"solve shop.db --target {TARGET}", "no row of"),
        ("ALTER TABLE ticket DROP topic", "apply m.json shop.db", "ticket has no column 'topic'"),
        ("DROP TABLE ticket", "apply m.json shop.db", "no table is named 'ticket'"),
    ],
)
def test_bad_input_is_named(script, line, cause, run, tmp_path):
    if line.startswith("apply"):
        run(f"solve shop.db --target {TARGET} -o m.json")
    (tmp_path / "cut.db").write_bytes((tmp_path / "shop.db").read_bytes()[:9000])
    shutil.copy("shop/customer.csv", "text.db")
    change(script)
    status, _, complaint = run(line)
    assert (status, cause in complaint) == (2, True), complaint


def test_apply_needs_only_what_the_rules_read_and_takes_empty_tables(run):
    run(f"solve shop.db --target {TARGET} -o m.json")
    change("DROP TABLE item; ALTER TABLE customer DROP outcome; DELETE FROM ticket")
    assert run("apply m.json shop.db")[1].count(",leaves,") == 150
    change("DELETE FROM customer")
    assert run("apply m.json shop.db")[:2] == (0, "customer_id,prediction,probability,rule\n")


def test_blank_rows_and_totals_in_a_folders_files_are_no_rows(run, tmp_path):
    before = run(f"solve shop --target {TARGET}")
    for name in ("customer", "ticket"):
        header, *rows = (file := tmp_path / f"shop/{name}.csv").read_text().splitlines()
        file.write_text("\n".join([header, *rows[:9], ",,", header, *rows[9:], "Total,3", "", ""]))
    assert run(f"solve shop --target {TARGET}") == before
