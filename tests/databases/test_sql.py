"""A single table's model as SQL: cells are read as in Python, and names and values stay text."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import pysym
from pysym.databases import sql_cells
from pysym.databases.sql import to_sql
from pysym.tabular.cells import terms
from pysym.tabular.checks import Check, to_date
from pysym.tabular.reader import Reader
from pysym.tabular.sheet import to_sheet

TEXTS = [
    "Red  wine ",
    "RED\twine",
    "wine, red",
    "(red) -- wine!",
    "redwine",
    "Crème BRÛLÉE",
    "Straße",
    "Cre\u0300me bru\u0302le\u0301e",
]
TEXTS += [
    "ΟΔΟΣ 5",
    "Москва",
    "東京 tower",
    "a*b [c]?",
    "it's",
    "N/A",
    "",
    None,
    3.0,
    7,
    "snake_case",
]


def read_both(cells, **options):
    table, formats = Reader(**options).learn(to_sheet({"x": cells}))

    def select(expression, wanted="cell"):
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE TABLE c (x)")
            db.executemany("INSERT INTO c VALUES (?)", zip(cells))
            inner = sql_cells.reading("c.x", formats["x"], wanted)
            return [
                v for (v,) in db.execute(f"SELECT {expression} FROM (SELECT {inner} AS v FROM c)")
            ]

    return table, select


@pytest.mark.parametrize(
    "cells",
    [
        [1, 2.5, "3", " 4.25 ", "1e3", "-7", None, "", "n/a", "1 234", "(5)", "12-"],
        ["$1,234.50", "($20.00)", "-$3", "$ -", "$.5", "-"],
        ["1.234,5 €", "-0,25 €", "12 €", "3,- €", "7,5"],
        ["12 kg", "1,200.5kg", "0.5 KG", "?"],
        [
            "1.5",
            "2.25",
            "1,5",
            "0,125",
            "1.234,5",
            "1.234.567",
            "1,234,567",
            "3,1416",
            "1234,567",
            ",5",
            "3,-",
        ],
        ["45%", "7.5 %", "-2%"],
        ["Rs. 1,00,000", "Rs. 12.50"],
        ["20 m2", "31.5 m2"],
        [*map(str, range(30)), "see note 3", "2024-01-02"],
    ],
)
def test_numbers(cells):
    table, select = read_both(cells)
    assert select("v") == [None if v != v else v for v in table.columns["x"].values.tolist()]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2023-12-05 23:59:00+05:00", "2024/2/3", "2024.10.01", None, "", "NULL"],
        ["31/01/2024", "02/03/2024", "5-6-99", "1.2.2024", "45306"],
        ["01/31/2024", "02/03/24", "12/1/2024 10:30 PM"],
        ["5 Jan 2024", "March 3rd, 2021", "Mon, 07-Sep-20", "Sat 2 May 1998"],
    ],
)
def test_dates(cells):
    table, select = read_both(cells)
    days = table.columns["x"].values.tolist()
    assert select("v") == [None if day != day else str(to_date(day)) for day in days]


@pytest.mark.parametrize("negated", [False, True])
def test_texts(negated):
    table, select = read_both(TEXTS)
    column = table.columns["x"]
    wanted = {("missing", ""), *(("spelt", text) for text in column.spelt.texts if text)}
    wanted |= {term for text in column.texts if text for term in [("value", text), *terms(text)]}
    for kind, text in sorted(wanted):
        check = Check("x", kind, text, negated)
        found = select(sql_cells.passes("v", check), sql_cells.aspect(check))
        assert list(map(bool, found)) == check.holds(table).tolist(), check


@pytest.mark.parametrize("estimator", ["RuleClassifier", "RuleRegressor"])
def test_names_and_values_stay_text(estimator):
    name, value = 'a"; DROP TABLE t; --\n.quit', "'); DELETE FROM t; --"
    frame = pd.DataFrame({name: [value, "b", "c"] * 40, "n": [1.5, 2.5, 3.5, 4.5] * 30})
    y = (frame[name] == value) * 10 + (frame.n > 3) * 1.5
    y = y.map("'{}\n--".format) if estimator == "RuleClassifier" else y
    model = getattr(pysym, estimator)().fit(frame, y)
    with closing(sqlite3.connect(":memory:")) as db:
        frame.to_sql('_t"', db, index=False)
        rows = db.execute(to_sql(model, '_t"')).fetchall()
    assert [row[1] for row in rows] == y.tolist()


def test_a_frames_booleans_are_predicted_as_such_and_read_from_sqlites_integers():
    late = [n % 3 == 0 for n in range(60)]
    frames = {
        "shop": pd.DataFrame({"shop_id": range(60), "closes": late}),
        "rent": pd.DataFrame({"shop_id": range(60), "late": late}),
    }
    theory = pysym.solve(frames, target="shop.closes")
    assert [each.prediction for each in pysym.apply(theory, frames)] == late
    with closing(sqlite3.connect(":memory:")) as db:
        for name, frame in frames.items():
            frame.to_sql(name, db, index=False)
        assert [row[1] for row in db.execute(to_sql(theory))] == list(map(str, late))
