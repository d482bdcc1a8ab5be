"""What single cells and columns of them mean."""

import datetime
import math

import pytest
from babel.numbers import format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from pysym import InputError
from pysym.tabular.amounts import as_amount
from pysym.tabular.dates import EPOCH
from pysym.tabular.reader import Reader
from pysym.tabular.sheet import to_sheet


def column(cells, **options):
    return Reader(**options).learn(to_sheet({"c": cells}))[0].columns["c"]


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("(1,743.44)", -1743.44, ""),
        ("($12.50)", -12.5, "USD"),
        ("$ (12.50)", -12.5, "USD"),
        ("(12,50) €", -12.5, "EUR"),
        ("$-2,781.86", -2781.86, "USD"),
        ("-£3", -3, "GBP"),
        ("12.50-", -12.5, ""),
        ("\u22127,5", -7.5, ""),
        ("R$ 203,14", 203.14, "BRL"),
        ("EUR1201.11", 1201.11, "EUR"),
        ("CHF 4'394.60", 4394.6, "CHF"),
        ("Fr. 12.-", 12, "fr"),
        ("Rs.500", 500, "rs"),
        ("1 234,50 zł", 1234.5, "zł"),
        ("₹12,34,567.5", 1234567.5, "INR"),
        (" $ -   ", 0, "USD"),
        ("$.75", 0.75, "USD"),
        ("4144kg", 4144, "kg"),
        ("52 m²", 52, "m2"),
        ("3 months", 3, "month"),
        ("12,5 %", 12.5, "%"),
        ("1.5E-07", 1.5e-7, ""),
        ("0,125", 0.125, ""),
        ("00012.50", 12.5, ""),
        ("-Infinity", -math.inf, ""),
    ],
)
def test_amounts(text, value, unit):
    amount = as_amount(text)
    assert (amount.value(), amount.unit, amount.doubtful) == (value, unit, False)


@pytest.mark.parametrize(
    "text",
    ["room 12", "A12", "CAD-12", "1.2.3", "10.0.0.1", "1,2,3", "12-15", "--5", "(5", "12:30", "$"],
)
def test_what_is_no_amount(text):
    assert as_amount(text) is None


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.integers(-(10**11), 10**11),
    st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "pt_BR", "en_IN", "nl_NL", "sv_SE"]),
    st.sampled_from(["USD", "EUR", "CHF", "BRL", "GBP"]),
    st.sampled_from(["standard", "accounting"]),
)
def test_money_in_any_locale_reads_back(cents, locale, currency, style):
    money = format_currency(cents / 100, currency, locale=locale, format_type=style)
    for text in (money, format_decimal(cents / 100, "#,##0.00", locale)):
        assert column([text]).values[0] == cents / 100, text


@given(st.text("0123456789.,' -+()$€ekinf/²٣", max_size=12))
def test_any_text_is_read_or_refused(text):
    try:
        assert len(column([text, "1"]).values) == 2
    except InputError as error:
        assert "--d" in str(error)


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d 10:30", "%a, %d %b %Y", "%B %d, %Y"]
)
def test_dates(form):
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(7 * n) for n in range(20)]
    found = column([day.strftime(form) for day in days])
    assert (found.kind, found.values.tolist()) == ("date", [(day - EPOCH).days for day in days])


@pytest.mark.parametrize(
    "cells",
    [
        ["010", "10", "0010"],
        [4000123412341234567, 4000123412341234568],
        ["4000123412341234", "4000123412341235"] * 3,
        [-4000123412341234567, -4000123412341234568],
        ["3G", "4G"],
        ["500 ml", "1 l"],
        [f"{n}{'ab'[n % 2]}" for n in range(30)],
        ["1.2.10", "1.3.11"],
    ],
)
def test_codes_stay_codes(cells):
    assert len(column(cells).texts) == len(set(cells))


@pytest.mark.parametrize(
    "pair", [("${}", "€{}"), ("{} kg", "{} g"), ("{}k", "{}"), ("${}k", "${}")]
)
def test_mixed_units_are_not_compared(pair):
    with pytest.raises(InputError, match="c mixes"):
        column([pair[n % 2].format(n) for n in range(30)])


@pytest.mark.parametrize(
    ("cells", "missing"),
    [
        (["EU", "NA", "APAC", ""], [3]),
        (["red", "NA", "none", "NULL"], [1, 3]),
        (["1", "NA", "none", "#DIV/0!"], [1, 2, 3]),
    ],
)
def test_words_are_missing_where_they_mean_that(cells, missing):
    assert column(cells).missing().nonzero()[0].tolist() == missing
