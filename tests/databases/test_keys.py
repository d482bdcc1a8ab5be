"""Keys that are not declared are inferred from names and values, and quantities are not keys."""

import numpy as np
import pytest

from pysym.databases.database import read_labelled
from pysym.databases.matching import KeyColumn, referred
from pysym.databases.sources import opened
from pysym.tabular.reader import Reader
from pysym.tabular.sheet import Cells

DICE = np.random.default_rng(0)
IDS = np.arange(1, 201)


def refs(size=500, among=IDS):
    return DICE.choice(among, size)


def schema_of(tables, **options):
    root = next(iter(tables))
    tables[root]["y"] = np.arange(len(next(iter(tables[root].values())))) % 2
    with opened(tables) as source:
        return read_labelled(source, root, "y", Reader(), **options).schema


@pytest.mark.parametrize(
    ("parent", "key", "column"),
    [
        ("customers", "id", "customer_id"),
        ("Companies", "CompanyID", "CompanyID"),
        ("address", "id", "billingAddressId"),
        ("customer", "id", "cust_id"),
        ("customer", "customer_no", "customer_no"),
        ("customer", "id", "customer"),
        ("customer", "customerid", "customerid"),
        ("customer", "c_custkey", "o_custkey"),
        ("atom", "atom_id", "atom2_id"),
        ("person", "person_id", "advisor_id"),
        ("person", "id", "buyer"),
        ("people", "id", "person_id"),
        ("tbl_client", "id_client", "id_client"),
    ],
)
def test_a_foreign_key_is_told_by_its_name_or_its_values(parent, key, column):
    sale = {"id": np.arange(1, 501), "quantity": refs(among=IDS[:9]), column: refs()}
    schema = schema_of({parent: {key: IDS, "age": refs(200, IDS[17:80])}, "sale": sale})
    assert list(map(str, schema.foreign)) == [f"sale.{column} -> {parent}.{key}"]
    assert schema.key == (key,)
    assert [list(each) for each in schema.formats.values()] == [["age"], ["quantity"]]


def test_texts_need_no_name_and_two_keys_may_lead_to_one_table():
    names = np.array([f"u{n}" for n in IDS])
    schema = schema_of(
        {"user": {"handle": names}, "follows": {"a": refs(among=names), "b": refs(among=names)}}
    )
    assert [key.name for key in schema.foreign] == ["a", "b"]
    schema = schema_of({"user": {"id": IDS}, "message": {"sender": refs(), "recipient": refs()}})
    assert [key.name for key in schema.foreign] == ["recipient", "sender"]


def test_a_table_may_extend_another_or_refer_to_itself():
    staff = {"employee_id": IDS, "manager_id": refs(200, IDS[::10])}
    schema = schema_of(
        {"employee": staff, "badge": {"employee_id": IDS[::2], "level": refs(100, IDS[:3])}}
    )
    assert [(key.table, key.parent) for key in schema.foreign] == [
        ("badge", "employee"),
        ("employee", "employee"),
    ]


def test_serial_numbers_counts_and_keys_of_absent_tables_join_nothing():
    customer = {"id": IDS, "orders": refs(200, IDS[:8]), "store_id": refs(200, IDS[:12])}
    orders = {"id": np.arange(1, 501), "customer_id": refs(), "minutes": refs()}
    schema = schema_of(
        {
            "customer": customer,
            "orders": orders,
            "log": {"id": np.arange(900), "size": refs(900, IDS[:5])},
        }
    )
    assert list(map(str, schema.foreign)) == ["orders.customer_id -> customer.id"]
    assert [list(each) for each in schema.formats.values()] == [["orders"], ["minutes"]]


def test_a_key_may_be_given_and_a_table_or_a_column_ignored():
    tables = {
        "a": {"id": IDS, "x": refs(200)},
        "b": {"who": refs(among=IDS[:9])},
        "c": {"a_id": refs()},
    }
    schema = schema_of(tables, links=["b.who=a.id"], ignored=["c", "a.x"])
    assert (list(map(str, schema.foreign)), schema.formats) == (
        ["b.who -> a.id"],
        {"a": {}, "b": {}},
    )


@pytest.mark.parametrize(
    ("parent", "child", "rows"),
    [
        ([7, 9, None], ["9", 7.0, "7.0", " 7", "07", None, ""], [1, 0, 0, 0, -1, -1, -1]),
        ([2**62, 2**62 + 1], [2**62 + 1, None, 5], [1, -1, -1]),
        (["a", "A", b"a", "NA"], ["A", b"a", "NA", "b"], [1, 2, 3, -1]),
        ([10**9, -5, 0.5], [0.5, 10**9, 1], [2, 0, -1]),
        ([], [1], [-1]),
        ([1, "1"], [1], None),
    ],
)
def test_which_row_a_key_refers_to(parent, child, rows):
    found = referred([KeyColumn(Cells(parent))], [KeyColumn(Cells(child))])
    assert rows == (None if found is None else found.tolist())


def test_a_parent_may_be_an_extract_but_repeated_keys_are_not_followed():
    sales = {"store_id": refs()}
    assert len(schema_of({"store": {"id": IDS[:30]}, "sale": sales}).foreign) == 1
    with opened({"store": {"id": IDS // 2, "y": IDS % 2}, "sale": sales}) as source:
        notes = read_labelled(source, "store", "y", Reader()).notes
    assert "sale.store_id -> store.id is not followed: rows of store share a key." in notes


def test_a_key_of_two_columns_is_inferred_or_given():
    site = {"region": np.repeat(["n", "s"], 3), "site no": [1, 2, 3] * 2, "beds": IDS[:6] * 9}
    own = {"id": IDS, "region": refs(200, ["n", "s"]), "site no": refs(200, IDS[:3])}
    wanted = ["patient.region,site no -> site.region,site no"]
    assert list(map(str, schema_of({"patient": own, "site": site}).foreign)) == wanted
    own["area"] = own.pop("region")
    assert not schema_of({"patient": own, "site": site}).foreign
    links = ["patient.area,site no=site.region,site no"]
    assert schema_of({"patient": own, "site": site}, links=links).foreign[0].name == "area,site no"
