"""Stored data is checked as it is read, and damage is named by file and field."""

import pickle
from typing import TypedDict

import pytest

from pysym.core.stored import Count, Finite, check, decode
from pysym.errors import DamageError, InputError, opening


class State(TypedDict):
    rows: list[tuple[str, Count]]
    mean: Finite


def test_sound_data_gets_its_types():
    assert decode({"rows": [["a", 1]], "mean": 2}, State) == {"rows": [("a", 1)], "mean": 2.0}


@pytest.mark.parametrize(
    ("change", "field"),
    [
        *(({"rows": [["a", n]]}, "state.rows[0][1]") for n in (-1, True, 1.5, "1", 10**400)),
        *(({"mean": x}, "state.mean") for x in (float("nan"), float("inf"), 10**400, None)),
        ({"rows": [["a"]]}, "state.rows[0]"),
    ],
)
def test_damage_names_the_file_and_the_field(change, field):
    with pytest.raises(DamageError) as caught, opening("m.json"):
        decode({"rows": [], "mean": 0.0} | change, State, "state")
    assert str(caught.value).startswith(f"m.json: damaged model: {field}: ")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_fields_nest_and_other_bad_input_is_damage():
    with pytest.raises(DamageError, match=r"^m: damaged model: a\.b: no$"), opening("m", "a"):
        check(False, "b", "no")
    with pytest.raises(DamageError, match=r"^m: damaged model: a: no$"), opening("m", "a"):
        raise InputError("no")


def test_a_bug_is_not_damage():
    with pytest.raises(KeyError), opening("m.json"):
        raise KeyError("bug")
