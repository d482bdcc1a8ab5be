"""A damaged model is named when it is opened, and a bug is not taken for damage."""

import json
from dataclasses import replace

import pytest

import pysym
from pysym import InputError, Theory
from pysym.core import theory as module

ODD = [None, True, -1, 10**400, float("nan"), "", "p(", "p(3000000000).", "p(1.5).", [], [[]], {}]


@pytest.fixture
def text(root):
    return (root / "tests/fixtures/format-1/solve.json").read_text()


@pytest.mark.parametrize("odd", ODD, ids=lambda odd: repr(odd)[:16])
def test_any_value_in_any_field_is_refused_by_name_or_usable(text, odd, tmp_path):
    data, refused = json.loads(text), 0
    for holder in (data, data["rules"][0], data["provenance"]):
        for key, value in list(holder.items()):
            holder[key] = odd
            (path := tmp_path / "m.json").write_text(json.dumps(data))
            holder[key] = value
            try:
                theory = pysym.load(path)
            except InputError as error:
                refused += 1
                assert str(error).startswith(f"{path}: ")
                continue
            assert str(theory) and theory._repr_html_()
            assert Theory.from_data(replace(theory, source="").to_data()).rules == theory.rules
    assert refused


def test_the_message_names_the_field(text):
    data = json.loads(text)
    data["rules"][0]["bits"] = "many"
    with pytest.raises(InputError, match=r"^m\.json: damaged model: rules\[0\]\.bits"):
        Theory.from_data(data, "m.json")


def test_a_bug_is_not_called_damage(text, monkeypatch):
    monkeypatch.setattr(module, "parse_statement", lambda *_: {}["bug"])
    with pytest.raises(KeyError):
        Theory.from_data(json.loads(text))


def test_an_unchecked_rule_shows_and_keeps_no_counts(text):
    theory = Theory.from_data(json.loads(text))
    theory = replace(theory, rules=(theory.rules[0]._replace(support=None, errors=None),))
    assert "support" not in str(theory) and "None" not in theory._repr_html_()
    assert Theory.from_data(theory.to_data()).rules == theory.rules
