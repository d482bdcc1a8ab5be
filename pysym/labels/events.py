"""Events from a file or a pipe, as JSON Lines or CSV, a batch at a time and as they arrive."""

import codecs
import csv
import io
import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from pysym.errors import InputError
from pysym.files import parse_json
from pysym.labels.signals import MAX_BYTES
from pysym.tables.cells import BLANKS, HEADER_LINES, TOTAL, encoding_of, parse_number, split
from pysym.tables.columns import as_text, fold

CHUNK_BYTES = 1 << 18
QUOTED_LINES = 50
"""The most lines that one quoted CSV cell may span."""
_UNDECODED = re.compile("[\udc00-\udcff]")
_VOID = frozenset({"NaN", "nan", "n/a", "N/A", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"})
"""What spreadsheets and data frames write for no value. Left in, it makes a column one of texts."""
_Line = tuple[int, str]


class Event(NamedTuple):
    line: int
    record: dict[str, Any]
    problem: str = ""
    """Why the line is no event."""


def read_events(
    stream: io.BufferedIOBase, form: str | None = None, encoding: str | None = None
) -> Iterator[list[Event]]:
    """`form` is `jsonl` or `csv`; by default, events are JSON if a first line opens an object."""
    batches, opening = _lines(stream, encoding), list[_Line]()
    for batch in batches:
        opening += batch
        if any(line.strip() for _, line in opening):
            break
    if not form:
        is_json = any(line.lstrip().startswith(("{", "[")) for _, line in opening[:HEADER_LINES])
        form = "jsonl" if is_json else "csv"
    if form == "csv":
        rows = _Rows()
        yield from map(rows.read, chain([opening], batches))
        yield rows.read([], last=True)
    else:
        for batch in chain([opening], batches):
            yield [_from_json(number, line) for number, line in batch if line.strip()]


def _lines(stream: io.BufferedIOBase, encoding: str | None) -> Iterator[list[_Line]]:
    """The whole lines that have arrived. An endless one is cut just past the limit."""
    data, rest, number = stream.read1(CHUNK_BYTES), "", 1
    # JSON is Unicode by definition, so a damaged line cannot change how the others are read.
    guess = json.detect_encoding if data.lstrip().startswith(b"{") else encoding_of
    try:
        decoder = codecs.getincrementaldecoder(encoding or guess(data))("pysym.mark")
    except LookupError as error:
        raise InputError(str(error)) from None
    newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
    while data:
        *lines, rest = (rest + newlines.decode(data)).split("\n")
        yield list(enumerate(lines, number))
        data, rest, number = stream.read1(CHUNK_BYTES), rest[: MAX_BYTES + 1], number + len(lines)
    yield list(enumerate((rest + newlines.decode(b"", final=True)).split("\n"), number))


codecs.register_error("pysym.mark", lambda error: ("\udc80", getattr(error, "end", 0)))


def _unreadable(line: str) -> str:
    if len(line) > MAX_BYTES:
        return f"the line is longer than the limit of {MAX_BYTES >> 20} MB"
    return (
        "not valid text: give --encoding" if not line.isascii() and _UNDECODED.search(line) else ""
    )


def _from_json(number: int, line: str) -> Event:
    if problem := _unreadable(line):
        return Event(number, {}, problem)
    try:
        record = parse_json(line.lstrip("\ufeff"), "")
    except InputError as error:
        return Event(number, {}, re.sub(r"line 1 | \(char \d+\)", "", str(error).lstrip(": ")))
    if not isinstance(record, dict):
        return Event(number, {}, "an event must be a JSON object")
    return Event(number, record)


def _are_totals(cells: Sequence[Any]) -> bool:
    if len(cells) < 2 or not isinstance(cells[0], str) or "total" not in cells[0].lower():
        return False
    return bool(TOTAL.fullmatch(fold(cells[0]))) and str not in map(type, cells[1:])


def _are_units(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """Whether a first row has nothing but words, each above a number or a date."""
    words = [name for name, cell in first.items() if as_text(cell) not in BLANKS]
    return bool(words) and all(
        not _is_figure(first[name]) and _is_figure(second.get(name)) for name in words
    )


def _is_figure(cell: object) -> bool:
    return str(cell).lstrip("-")[:1].isdigit()


class _Rows:
    """CSV. The header is the first row that is about as full as any near the top."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._begun = False
        self._delimiter, self._pending = ",", list[_Line]()

    def read(self, lines: Sequence[_Line], last: bool = False) -> list[Event]:
        lines, events, position = [*self._pending, *lines], [], 0
        if not self._names:
            position = self._find_header(lines, last)
        while self._names and position < len(lines):
            number, line = lines[position]
            following = lines[position : position + (QUOTED_LINES if line.count('"') % 2 else 1)]
            reader = csv.reader(
                (text + "\n" for _, text in following),
                delimiter=self._delimiter,
                skipinitialspace=True,
                strict=len(following) > 1 or line.count('"') % 2 == 1,
            )
            try:
                cells = next(reader)
            except csv.Error as error:
                if "end of data" in str(error) and len(following) < QUOTED_LINES and not last:
                    break  # the rest of the cell is yet to arrive
                events.append(Event(number, {}, f"not valid CSV: {error}"))
                position += 1
                continue
            position += reader.line_num
            if any(cell.strip() for cell in cells):
                events.append(self._event(number, cells))
        self._pending = lines[position:]
        if not self._begun and len(events) > 1 and _are_units(events[0].record, events[1].record):
            events[0] = Event(events[0].line, {}, "a row of units is no event")
        self._begun |= bool(events)
        return events

    def _find_header(self, lines: Sequence[_Line], last: bool) -> int:
        rows = [split(line) for _, line in lines[:HEADER_LINES]]
        filled = [sum(bool(cell.strip()) for cell in cells) for cells, _ in rows]
        if sum(map(bool, filled)) < (1 if last else 2):
            return 0
        fullest = sorted(filter(None, filled))
        usual = fullest[len(fullest) // 2]
        position = next(index for index, count in enumerate(filled) if count >= usual)
        cells, self._delimiter = rows[position]
        self._names = [fold(cell.lstrip("\ufeff")) for cell in cells]
        if twice := [name for name in self._names if name and self._names.count(name) > 1]:
            raise InputError(f"line {lines[position][0]}: two columns are named {twice[0]!r}")
        return position + 1

    def _event(self, number: int, cells: list[str]) -> Event:
        if problem := _unreadable("".join(cells)):
            return Event(number, {}, problem)
        width = len(self._names)
        if len(cells) < width - (not self._names[-1]) or any(map(str.strip, cells[width:])):
            return Event(number, {}, f"{len(cells)} cells, where the header has {width}")
        try:
            pairs = zip(self._names, map(str.strip, cells), strict=False)
            record = {name: self._value(cell) for name, cell in pairs if name and cell}
        except InputError as error:
            return Event(number, {}, str(error))
        if _are_totals(list(record.values())):
            return Event(number, {}, "a row of totals is no event")
        return Event(number, {name: cell for name, cell in record.items() if cell not in _VOID})

    def _value(self, cell: str) -> Any:
        """A number where the cell spells one; 007 is a code, and stays text."""
        if cell.isascii() and cell.isdigit():
            return int(cell) if len(cell) < 19 and (cell[0] != "0" or cell == "0") else cell
        text = (
            as_text(cell)
            if (cell[-1].isdigit() or cell[-1] == "%") and not cell[0].isalpha()
            else ""
        )
        readings = {found[0] for mark in ".," if text and (found := parse_number(text, mark))}
        if len(readings) > 1:
            if self._delimiter == ";":
                raise InputError(f"{cell} may be a decimal or thousands: write it without groups")
            readings = {found[0] for found in [parse_number(text, ".")] if found}
        number = readings.pop() if readings else math.nan
        return (
            cell
            if not math.isfinite(number)
            else int(number)
            if number.is_integer() and abs(number) < 1e15
            else number
        )
