import json
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

import pysym
from pysym import InputError, RuleClassifier
from pysym.databases.solve import solve_database
from pysym.deadline import Deadline
from pysym.errors import LimitError
from pysym.tables.question import RowQuestion
from pysym.tables.task import TableTask
from pysym.tabular import delimited
from pysym.tabular.fitting import Settings
from pysym.tabular.reader import Reader
from pysym.tabular.table_files import labelled, read_table

CLEAN = "day,city,price,label\n2024-01-15,Zürich,1234.5,none\n2024-02-03,Köln,0.75,NA\n"
SAVED = {
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": f"Sales\n\n{CLEAN}\n,,,\n".encode(),
    "totals": f"{CLEAN}Total,,1235.25,\n".encode(),
    "joined": CLEAN.replace("none\n", "none\nday,city,price,label\n").encode(),
    "code page": CLEAN.encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode("mac_roman"),
    "case": CLEAN.replace("day,city", "DAY , City").encode(),
    "german": "day;city;price;label\n15.01.2024;Zürich;1.234,5;none\n"
    "03.02.2024;Köln;0,75;NA".encode(),
    "american": 'day,city,price,label\n1/15/2024,Zürich,"$1,234.5",none\n'
    "2/3/2024,Köln,$.75,NA".encode(),
    "words": "day|city|price|label\n15 Jan 2024|Zürich|1234.5 kg|none\n"
    "3 Feb 2024|Köln|0.75 kg|NA".encode(),
}


def plain(table):
    return {
        name: [c.spelt.texts[at] for at in c.spelt.values] if c.spelt else c.values.tolist()
        for name, c in table.columns.items()
    }


def opened(path, sheet=None):
    return plain(Reader().learn(labelled(read_table(path, "label", sheet), "label"))[0])


def read(tmp_path, data, encoding=None, **options):
    (tmp_path / "t.csv").write_bytes(data)
    sheet = labelled(read_table(tmp_path / "t.csv", "Label", encoding=encoding), "Label")
    return plain(Reader(**options).learn(sheet)[0])


def solve(path, target="label", **options):
    return solve_database(path, target=target, **options)


def written(path, header, rows):
    path.write_text("\n".join([header, *rows]), encoding="utf-8")
    return path


def workbook(path, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for span in merged:
            sheet.merge_cells(span)
    book.save(path)
    return path


@pytest.mark.parametrize("large", [0, 1 << 20])
@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(tmp_path, monkeypatch, name, large):
    monkeypatch.setattr(delimited, "LARGE", large)
    assert read(tmp_path, SAVED[name]) == {
        "day": [19737, 19756],
        "city": ["Zürich", "Köln"],
        "price": [1234.5, 0.75],
        "label": ["none", "NA"],
    }


@pytest.mark.parametrize("seed", range(60))
def test_large_files_are_read_as_small_ones_are(tmp_path, monkeypatch, seed):
    dice, results = random.Random(seed), []
    pool = [
        "1",
        "-2.5",
        "3,5",
        "1.234",
        "",
        "07",
        "1e3",
        " 4",
        "NA",
        '"a;b"',
        '"x\ny"',
        'z"',
        "9" * 17,
    ]
    kinds = [dice.sample(pool, 2) for _ in range(3)]
    rows = [";".join([*map(dice.choice, kinds), dice.choice(["p", "q", ""])]) for _ in range(9)]
    for large in (0, 1 << 20):
        monkeypatch.setattr(delimited, "LARGE", large)
        try:
            results.append(repr(read(tmp_path, "\n".join(["a;b;c;label", *rows]).encode())))
        except InputError as error:
            results.append(str(error))
    assert results[0] == results[1]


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
        (b"a,label\n13/01/2024,x\n01/13/2024,x\n01/02/2024,x\n", "--dates"),
        (b'a,label\n"1,x\n2,y\n', "row 2: a quote is never closed"),
        ("a,label\nPlzeň Český,x\n".encode("cp1250"), "--encoding"),
    ],
)
def test_doubt_is_named(tmp_path, data, cause):
    (tmp_path / "t.csv").write_bytes(data)
    with pytest.raises(InputError, match=f"t.csv.*{cause}"):
        solve(tmp_path / "t.csv")


def test_options_settle_doubt(tmp_path):
    data = "a;b;c;label\n1.234;01/02/2024;é;x\n".encode("cp1252")
    found = read(tmp_path, data, decimal=",", dates="dmy", encoding="cp1252")
    assert found == {"a": [1234], "b": [19754], "c": ["é"], "label": ["x"]}


def test_other_columns_settle_doubt(tmp_path):
    found = read(tmp_path, b',n,price,a,b,label\n0,4.803,"7,5",01/02/2024,13/02/2024,label\n')
    assert (found["n"], found["a"]) == ([4803], [19754])


def test_test_rows_are_read_as_the_training_rows_were(tmp_path):
    rows = [
        f"{n % 28 + 1}/{n // 28 + 1}/2024;{n}.000,5;0{n % 2};{'ab'[n > 27]}" for n in range(1, 60)
    ]
    train = written(tmp_path / "t.csv", "day;n;code;label", rows)
    test = written(
        tmp_path / "u.csv", "day;n;code;label", ["2/1/2024;2.000;1;A", "1/3/2024;50.000;1;b"]
    )
    for ignored in ("day", "n"):
        assert solve(train, test=test, ignore=[ignored]).figures["test_accuracy"] == 1


def test_a_stray_word_among_numbers_is_reported(tmp_path):
    path = written(tmp_path / "t.csv", "a,label", ["about 5,x", *(f"{n},y" for n in range(30))])
    assert np.nansum(opened(path)["a"]) == 435
    assert "'about 5' in row 2" in solve(path).notes[0]


@pytest.mark.parametrize(
    ("label", "classes"),
    [
        (lambda n: ["AA", "Aa", "aa"][n // 30], 3),
        (lambda n: random.Random(n).choice([str.lower, str.upper])("ab"[n > 40]), 2),
        (lambda n: (str.lower if n < 45 else str.title)(["yes", "no"][n % 2]), 2),
    ],
    ids=["told apart", "slips", "two sources"],
)
def test_classes_that_differ_in_case(tmp_path, label, classes):
    path = written(
        tmp_path / "t.csv", "n,odd,label", [f"{n},{n % 2},{label(n)}" for n in range(90)]
    )
    theory = solve(path, test=path)
    assert (len(theory.state["classes"]), theory.figures["test_accuracy"]) == (classes, 1)


def test_merged_cells_fill_their_rows(tmp_path):
    rows = [["region", "label"], ["north", "a"], [None, "b"], [None, "c"]]
    path = workbook(tmp_path / "t.xlsx", ["A2:A3"], Data=rows)
    assert opened(path)["region"] == ["north", "north", ""]


def test_sheets(tmp_path):
    path, notes = tmp_path / "t.xlsx", [["label", "the outcome"], ["n", "a count"]]
    first, second = [["n", "label"], [1, "a"]], [["label", "N"], ["b", 2]]
    workbook(path, Notes=notes, Jan=first, Feb=second, Empty=[])
    assert (opened(path)["n"], opened(path, "feb")["n"]) == ([1, 2], [2])
    for other in (first, [["label", "count"], ["a", 1]]):
        with pytest.raises(InputError, match=r"Jan, Other.*--sheet"):
            opened(workbook(path, Jan=first, Other=other))


def test_parquet_lists_structs_and_index_levels(tmp_path):
    cells = {"site": ["p"], "k": [2], "tags": [["a", "b"]], "box": [{"w": 3}], "label": ["x"]}
    pd.DataFrame(cells).set_index(["site", "k"]).to_parquet(path := tmp_path / "t.parquet")
    assert opened(path) == {"site": ["p"], "k": [2], "tags": ["a b"], "box.w": [3], "label": ["x"]}


def test_the_time_limit_holds_while_reading_and_setting_up(tmp_path):
    path = written(tmp_path / "t.csv", "n,label", [f"{n},{n > 40}" for n in range(90)])
    late, question = Deadline(0), RowQuestion("label")
    with pytest.raises(LimitError, match="--timeout"):
        TableTask(path, question, late)
    assert not TableTask(path, question).theory(Settings(deadline=late)).figures["complete"]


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
    first, second = (solve(p, "decision") for p in (source, path))
    assert str(first) == str(second)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "jsonl"])
def test_a_damaged_file_is_refused(tmp_path, suffix):
    (path := tmp_path / f"t.{suffix}").write_bytes(b"PK\x03\x04 not a table")
    with pytest.raises(InputError, match=f"t.{suffix}"):
        solve(path)


def test_a_tiny_table_is_explained(tmp_path):
    rows = ["sun,no,Yes", "sun,yes,yes", "rain,no,yes", "rain,yes,no", "snow,yes,no", "snow,no,yes"]
    (tmp_path / "t.csv").write_text("\n".join(["sky,windy,play", *rows]))
    theory = solve(tmp_path / "t.csv", "play")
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
    found = read(tmp_path, b"day,label\n2024-01-13,a\n2024-01-14,a\n45306,b\n")
    assert found["day"] == [19735, 19736, 19737]
    model = RuleClassifier().fit(pd.DataFrame({"day": range(60)}), ["a"] * 40 + ["b"] * 20)
    with pytest.raises(InputError, match="day was learned from as numbers"):
        model.predict(pd.DataFrame({"day": ["2024-01-13"]}))


def test_solve_takes_a_file_or_a_data_frame(tmp_path):
    frame = pd.DataFrame({"Size": range(90), "Big": [n > 40 for n in range(90)]})
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    for data in (frame, path):
        assert pysym.solve(data, target="big", test=data).figures["test_accuracy"] == 1
        assert pysym.cross_validate(data, target="big", folds=2).scores["accuracy"].mean > 0.9
    assert next(pysym.apply(pysym.solve(frame, target="big"), frame)).prediction is False
