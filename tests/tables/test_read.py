import json

import pandas as pd
import pytest

from pysym import InputError, RuleClassifier
from pysym.tables.learn import Settings
from pysym.tables.read import TableReader
from pysym.tables.solve import solve_table

CLEAN = "day,city,price,label\n2024-01-15,Zürich,1234.5,none\n2024-02-03,Köln,0.75,NA\n"
SAVED = {
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": f"Sales\n\n{CLEAN}\n,,,\n".encode(),
    "totals": f"{CLEAN}Total,,1235.25,\n".encode(),
    "case": CLEAN.replace("day,city", "DAY , City").encode(),
    "german": "day;city;price;label\n15.01.2024;Zürich;1.234,5;none\n"
    "03.02.2024;Köln;0,75;NA".encode(),
    "american": 'day,city,price,label\n1/15/2024,Zürich,"$1,234.5",none\n'
    "2/3/2024,Köln,$.75,NA".encode(),
    "words": "day|city|price|label\n15 Jan 2024|Zürich|1234.5 kg|none\n"
    "3 Feb 2024|Köln|0.75 kg|NA".encode(),
}


def read(tmp_path, data, **options):
    (tmp_path / "t.csv").write_bytes(data)
    return TableReader("Label", **options).read(tmp_path / "t.csv")


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(tmp_path, name):
    assert read(tmp_path, SAVED[name]).to_dict("list") == {
        "day": [pd.Timestamp("2024-01-15"), pd.Timestamp("2024-02-03")],
        "city": ["Zürich", "Köln"],
        "price": [1234.5, 0.75],
        "label": ["none", "NA"],
    }


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"a,lable\n1,x\n", "did you mean lable"),
        (b"a,label\n", "no row"),
        (b"a,A,label\n1,2,x\n", "two columns"),
        (b"a,label\n1,x\n1,2,x\n", "row 3 has more cells"),
        (b"a,label\n01/02/2024,x\n", "--dates"),
        (b"a;label\n1.234;x\n", "--decimal"),
    ],
)
def test_doubt_is_named(tmp_path, data, cause):
    with pytest.raises(InputError, match=f"t.csv.*{cause}"):
        read(tmp_path, data)


def test_options_settle_doubt(tmp_path):
    data = "a;b;c;label\n1.234;01/02/2024;é;x\n".encode("cp1252")
    row = read(tmp_path, data, decimal=",", dates="dmy", encoding="cp1252").iloc[0]
    assert row.tolist() == [1234, pd.Timestamp("2024-02-01"), "é", "x"]


def test_a_stray_word_among_numbers_is_reported(tmp_path):
    (tmp_path / "t.csv").write_text("a,label\nabout 5,x\n" + "".join(f"{n},y\n" for n in range(30)))
    reader = TableReader("label")
    assert reader.read(tmp_path / "t.csv")["a"].sum() == 435
    assert "'about 5' in row 2" in reader.notes[0]


@pytest.mark.parametrize("suffix", ["tsv", "parquet", "xlsx", "jsonl"])
def test_every_format_gives_the_same_rules(root, tmp_path, suffix):
    source, path = root / "examples/tables/expenses.csv", tmp_path / f"t.{suffix}"
    frame = pd.read_csv(source)
    {
        "tsv": lambda: frame.to_csv(path, sep="\t", index=False),
        "parquet": lambda: frame.to_parquet(path),
        "xlsx": lambda: frame.to_excel(path, index=False, startrow=2),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
    }[suffix]()
    first, second = (solve_table(p, TableReader("decision"), Settings()) for p in (source, path))
    assert str(first) == str(second)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "jsonl"])
def test_a_damaged_file_is_refused(tmp_path, suffix):
    (path := tmp_path / f"t.{suffix}").write_bytes(b"PK\x03\x04 not a table")
    with pytest.raises(InputError, match=f"t.{suffix}"):
        TableReader("label").read(path)


def test_a_tiny_table_is_explained(tmp_path):
    rows = ["sun,no,Yes", "sun,yes,yes", "rain,no,yes", "rain,yes,no", "snow,yes,no", "snow,no,yes"]
    (tmp_path / "t.csv").write_text("\n".join(["sky,windy,play", *rows]))
    theory = solve_table(tmp_path / "t.csv", TableReader("play"), Settings())
    assert theory.figures["accuracy"] == 1
    assert theory.state["classes"] == ["no", "yes"]


def test_the_command(root, cli, tmp_path):
    folder = root / "examples/tables"
    done = cli(
        *("solve", folder / "expenses.csv", folder / "perks.lp", "--target", "decision"),
        *("--test", folder / "expenses_test.csv", "--json", "-o", "model.json"),
    )
    data = json.loads(done.stdout)
    assert data["figures"]["test_accuracy"] > 0.95
    assert "perk(R)" in data["rules"][0]["rule"]
    rows = pd.read_csv(folder / "expenses_test.csv")
    labels = rows.pop("decision")
    assert RuleClassifier.load(tmp_path / "model.json").score(rows, labels) > 0.95


def test_day_numbers_among_dates_are_dates(tmp_path):
    frame = read(tmp_path, b"day,label\n2024-01-13,a\n2024-01-14,a\n45306,b\n")
    assert frame["day"].tolist() == list(pd.date_range("2024-01-13", periods=3))
    with pytest.raises(InputError, match="day holds dates"):
        TableReader("label").read(tmp_path / "t.csv", {"day": "number"})
    (tmp_path / "t.csv").write_text("day,label\n45306,b\n")
    frame = TableReader("label").read(tmp_path / "t.csv", {"day": "date"})
    assert frame["day"].tolist() == [pd.Timestamp("2024-01-15")]
