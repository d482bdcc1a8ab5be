"""Dates as people write them. dateutil reads them; a time of day is not used."""

import datetime
import re
from functools import lru_cache
from typing import NamedTuple

from pysym.tabular.cells import as_text

EPOCH = datetime.date(1970, 1, 1)

# dateutil finds a date in almost anything, so it is shown only what has a day, a month and a year.
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )??"
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/](?:\d\d){1,2}|\d\d?\. ?\d\d?\. ?\d{4}"
    r"|\d\d\.\d\d\.\d\d|\d\d?(?:st|nd|rd|th|\.)?[ /-][a-z]{3,9}[.,]?[ /-](?:\d\d){1,2}"
    r"|[a-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})"
    r"(?:[ t,]+\d\d?:\d\d[-+:.,\d ]*[a-z]{0,4}[-+:\d]*)?"
)
_CLOCK = re.compile(r"[ ,]+(\d\d?)(:[\d:.]+) ?([AP]M)?")
_SERIAL = re.compile(r"([1-6]\d{4})(?:[.,]\d+)?")
_SERIAL_OF_EPOCH = 25569


class Day(NamedTuple):
    dmy: int | None
    mdy: int | None
    """Days since 1970 if the day comes first, and if the month does. None: it cannot."""

    @property
    def style(self) -> str:
        """The order, if only one gives a date."""
        return "dmy" if self.mdy is None else "mdy" if self.dmy is None else ""

    @property
    def doubtful(self) -> bool:
        """Whether its day depends on an order that it does not settle."""
        return not self.style and self.dmy != self.mdy

    def value(self, order: str) -> float:
        """`order` counts only where the day is doubtful."""
        first, second = (self.dmy, self.mdy) if order == "dmy" else (self.mdy, self.dmy)
        return first if first is not None else second or 0


def as_day(cell: object) -> Day | None:
    """What a cell says, if it is a date or spells one."""
    found = _DATE.fullmatch(as_text(cell))
    return _parse(found[1]) if found else None


def in_iso(text: str, order: str) -> str:
    """A text that spells a date, with that date as in 2024-01-31 and any time of day kept."""
    found = _DATE.fullmatch(as_text(text))
    if not found or not (day := _parse(found[1])):
        return text
    time = found.string[found.end(1) :].upper()
    if short := _CLOCK.fullmatch(time):
        hour = int(short[1]) % 12 + 12 * (short[3] == "PM") if short[3] else int(short[1])
        time = f" {hour:02}{short[2]}"
    return f"{EPOCH + datetime.timedelta(day.value(order))}{time}"


def from_serial(cell: object) -> Day | None:
    """The date that a spreadsheet's day number, such as 45306, stands for."""
    found = _SERIAL.fullmatch(as_text(cell))
    return Day(days := int(found[1]) - _SERIAL_OF_EPOCH, days) if found else None


@lru_cache(maxsize=1 << 16)
def _parse(text: str) -> Day | None:
    from dateutil.parser import parse

    short = re.fullmatch(r"(\d\d?)\W+(\d\d?)\W+\d+", text)
    try:
        dmy = parse(text, dayfirst=bool(short)).date()
        mdy = parse(text).date() if short else dmy
    except (ValueError, OverflowError):
        return None
    first, second = (dmy - EPOCH).days, (mdy - EPOCH).days
    if not short:
        return Day(first, second)
    # dateutil takes another order where the one asked for fails.
    lead = int(short[1])
    if lead not in (dmy.day, mdy.month):
        return Day(first, first)
    return Day(first if dmy.day == lead else None, second if mdy.month == lead else None)
