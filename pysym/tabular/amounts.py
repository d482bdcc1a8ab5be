"""Numbers as people write them, with their currency or unit. Babel reads the digits."""

import math
import re
import unicodedata
from datetime import timedelta
from decimal import Decimal
from functools import cache, lru_cache
from numbers import Real
from typing import NamedTuple

from pysym.tabular.cells import fold

PLAIN = {
    mark: rf"-?(?:0|[1-9][0-9]{{0,14}})(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]{{1,3}})?"
    for mark in ".,"
}
"""For each decimal mark, numbers with nothing around or among their digits."""
DOUBTFUL = r"-?[1-9][0-9]{0,2}[.,][0-9]{3}"
"""Plain numbers whose mark may be one of thousands."""
MAGNITUDES = frozenset({"k", "m", "mn", "b", "bn"})
"""Beside one of these, a bare number is in another unit."""

_LOCALES = {".": ("en", "en_IN"), ",": ("de",)}
_MEASURES = frozenset(
    """% mg g kg t lb oz mm cm m km in ft yd mi ml cl dl l gal ns \u03bcs ms s min h
    day week month year byte kb mb gb tb kib mib gib tib w kw mw wh kwh mwh
    hz khz mhz ghz \u00b0c \u00b0f mph km/h m/s m2 ft2 sqm sqft""".split()  # noqa: SIM905
)
_SYNONYMS = {"sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "d": "day"}
_SYNONYMS |= {"wk": "week", "mo": "month", "y": "year", "yr": "year", "euro": "EUR"}
_LOCAL_SIGNS = frozenset({"fr", "sfr", "kr", "rs", "rp", "rm", "z\u0142", "k\u010d", "s/"})
_AMOUNT = re.compile(
    r"(?P<sign>[-+]?) ?(?P<before>[^\d\s.,()+-]{1,4}\.??(?: ?\$)?)?? ?(?P<inner>[-+(]?) ?"
    r"(?P<digits>[0-9](?:[0-9.,' ]*[0-9])?|(?<![^\W\d])[.,][0-9]+)(?:[.,]-?)?"
    r"(?P<exponent>e[-+]?[0-9]{1,3})?(?P<close>[)-]?)"
    r" ?(?P<after>[^\d\s.,()+:/'-][^\d\s.,()+:-]{0,9}(?:(?<=m)[23]|(?<=ft)2)?)?\.?"
)
_SIGNS = str.maketrans("\u2212\u2013\u2019", "--'")
_is_plain = re.compile(PLAIN["."]).fullmatch
_is_doubtful = re.compile(DOUBTFUL).fullmatch


class Amount(NamedTuple):
    point: float | None
    comma: float | None
    """Its value if the decimal mark is a point, and if it is a comma. None: it cannot be."""
    unit: str = ""

    @property
    def style(self) -> str:
        """The decimal mark, if only one gives a number."""
        return "." if self.comma is None else "," if self.point is None else ""

    @property
    def doubtful(self) -> bool:
        """Whether its value depends on a decimal mark that it does not settle."""
        return not self.style and self.point != self.comma

    def value(self, mark: str = ".") -> float:
        """`mark` counts only where the amount is doubtful."""
        first, second = (self.comma, self.point) if mark == "," else (self.point, self.comma)
        return first if first is not None else second or 0.0


def as_amount(cell: object) -> Amount | None:
    """What a cell says, if it is a number or spells one."""
    if isinstance(cell, str):
        if _is_plain(cell) and not _is_doubtful(cell):
            return Amount(number := float(cell), None if "." in cell else number)
        return _parse(cell) if len(cell) < 60 else None
    if isinstance(cell, timedelta):
        return Amount(days := cell / timedelta(1), days, "day")
    if isinstance(cell, bool) or not isinstance(cell, Real | Decimal) or cell != cell:
        return None
    try:
        return Amount(float(cell), float(cell))
    except OverflowError:
        return None


def as_number(cell: object) -> float:
    """A cell on its own: where in doubt, the point is the decimal mark. NaN if it is no number."""
    if isinstance(cell, float | bool):
        return float(cell)
    amount = as_amount(cell)
    return amount.value() if amount else math.nan


def is_measure(unit: str) -> bool:
    """Whether it is a currency or a common unit, and not just some letters after digits."""
    first = unit.partition(" ")[0]
    return first in _MEASURES or first in MAGNITUDES or bool(first and _currency(first))


@lru_cache(maxsize=1 << 14)
def _parse(cell: str) -> Amount | None:
    text, negative = fold(cell).translate(_SIGNS), False
    if text.lstrip("+-") in ("inf", "infinity") and text[1] not in "+-":
        return Amount(float(text), float(text))
    if re.fullmatch(r"[^\w\s] ?-|- ?[^\w\s]", text) and _currency(sign := text.strip("- ")):
        text = f"{sign}0"  # "$ -" is how accounts write zero
    if text.startswith("(") and text.endswith(")"):
        text, negative = text[1:-1].strip(), True
    if not (found := _AMOUNT.fullmatch(text)) or (found["inner"] == "(") != (found["close"] == ")"):
        return None
    sign, before, inner, digits, exponent, close, after = found.groups("")
    signs = sign + inner + close.strip(")")
    if negative:
        signs += "-"
    currency = _currency(before.rstrip(".")) if before else ""
    is_code = before.isalpha() and inner == "-" and f"{before}-" in text and digits.isdigit()
    if len(signs) > 1 or (before and not currency) or is_code:
        return None
    values = [_digits(digits, mark) for mark in ".,"]
    if values == [None, None]:
        return None
    minus = "-" if signs in ("-", "(") else ""
    point, comma = (None if v is None else float(f"{minus}{v:f}{exponent}") for v in values)
    return Amount(point, comma, " ".join(dict.fromkeys(filter(None, [currency, _unit(after)]))))


def _digits(digits: str, mark: str) -> Decimal | None:
    if digits.isdigit():
        return Decimal(digits)
    from babel.numbers import NumberFormatError, parse_decimal

    whole, _, fraction = digits.partition(mark)
    if fraction and not fraction.isdigit():
        return None
    whole = re.sub("[ ']", "," if mark == "." else ".", whole)
    for locale in _LOCALES[mark]:
        try:
            return Decimal(f"{parse_decimal(whole or '0', locale, strict=True)}.{fraction}")
        except (NumberFormatError, ArithmeticError):
            continue
    return None


@lru_cache(maxsize=1 << 10)
def _unit(text: str) -> str:
    if not text or text in _MEASURES:
        return text
    single = text.removesuffix("s") if len(text) > 2 else text
    return _currency(text) or _SYNONYMS.get(single, single)


def _currency(text: str) -> str:
    """Its code, or the sign itself if that has none. Empty if it is no currency."""
    signed = any(unicodedata.category(letter) == "Sc" for letter in text)
    return _currencies().get(text.casefold(), text if signed or text in _LOCAL_SIGNS else "")


@cache
def _currencies() -> dict[str, str]:
    from babel.numbers import get_currency_symbol, list_currencies

    codes = sorted(list_currencies())
    signs = {fold(get_currency_symbol(code, "en")): code for code in codes}
    return signs | {code.casefold(): code for code in codes} | {"us$": "USD"}
