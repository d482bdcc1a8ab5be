"""Events from a file or a pipe, as JSON Lines or CSV, a batch at a time and as they arrive."""

import codecs
import io
import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from pysym.errors import InputError
from pysym.files import parse_json
from pysym.labels.feature_notation import settled, written
from pysym.labels.signals import MAX_BYTES
from pysym.tabular.amounts import Amount, as_amount
from pysym.tabular.cells import BLANKS, MARKERS, TOTAL, as_text, fold
from pysym.tabular.dialect import (
    HEADER_LINES,
    OPEN_QUOTE,
    Layout,
    encoding_of,
    find_layout,
    refuse_repeats,
    split,
)
from pysym.tabular.reader import DOUBTS, settle

CHUNK_BYTES = 1 << 18
QUOTED_LINES = 50
"""The most lines that one quoted CSV cell may span."""
_JSON = re.compile(r'\s*(\{|\[\s*([{"\d\]]|$))')
_UNDECODED = re.compile("[\udc00-\udcff]")
_VOID = MARKERS - {"NA", "?"} | {word.upper() for word in BLANKS if word.startswith("#")}
"""What is missing in any column. Other words, such as NA, are missing only among numbers."""
_Line = tuple[int, str]


class StreamEvent(NamedTuple):
    line: int
    record: dict[str, Any]
    problem: str = ""
    """Why the line is no event."""


def read_events(
    stream: io.BufferedIOBase,
    form: str | None = None,
    encoding: str | None = None,
    target: str = "",
    decimal: str | None = None,
    marks: dict[str, str] | None = None,
) -> Iterator[list[StreamEvent]]:
    """`form` is `jsonl` or `csv`; by default, events are JSON if a first line opens an object.

    The column `target` stays text. `marks` has the decimal marks that features are known to use,
    and is told of those that CSV columns show. `decimal` settles what they leave in doubt.
    """
    batches, opening = _lines(stream, encoding), list[_Line]()
    for batch in batches:
        opening += batch
        if any(line.strip() for _, line in opening):
            break
    if not form:
        is_json = any(_JSON.match(line) for _, line in opening[:HEADER_LINES])
        form = "jsonl" if is_json else "csv"
    if form == "csv":
        rows = _Rows(fold(target), decimal, {} if marks is None else marks)
        yield from map(rows.read, chain([opening], batches))
        yield rows.read([], last=True)
    elif next((line.strip() for _, line in opening if line.strip()), "") == "[":
        raise InputError("the events are a JSON array: write one object on each line")
    else:
        for batch in chain([opening], batches):
            yield [_from_json(number, line) for number, line in batch if line.strip()]


def _lines(stream: io.BufferedIOBase, encoding: str | None) -> Iterator[list[_Line]]:
    """The whole lines that have arrived. An endless one is cut just past the limit."""
    data, rest, number = stream.read1(CHUNK_BYTES), "", 1
    # JSON is Unicode by definition, so a damaged line cannot change how the others are read.
    encoding = encoding or (json.detect_encoding(data) if data.lstrip().startswith(b"{") else None)
    newlines, decoder = io.IncrementalNewlineDecoder(None, translate=True), None
    while data:
        # The choice waits for the first bytes on which encodings differ.
        if not decoder and (encoding or not data.isascii() or b"\0" in data[:4]):
            try:
                encoding = encoding_of(data, encoding)
            except InputError:
                if number == 1:
                    raise
                encoding = "utf-8"  # a stream that is under way loses only the lines in doubt
            decoder = codecs.getincrementaldecoder(encoding)("pysym.mark")
        text = decoder.decode(data) if decoder else data.decode()
        *lines, rest = (rest + newlines.decode(text)).split("\n")
        yield list(enumerate(lines, number))
        data, rest, number = stream.read1(CHUNK_BYTES), rest[: MAX_BYTES + 1], number + len(lines)
    text = newlines.decode(decoder.decode(b"", final=True) if decoder else "", final=True)
    yield list(enumerate((rest + text).split("\n"), number))


codecs.register_error("pysym.mark", lambda error: ("\udc80", getattr(error, "end", 0)))


def _unreadable(line: str) -> str:
    if len(line) > MAX_BYTES:
        return f"the line is longer than the limit of {MAX_BYTES >> 20} MB"
    return (
        "not valid text: give --encoding" if not line.isascii() and _UNDECODED.search(line) else ""
    )


def _from_json(number: int, line: str) -> StreamEvent:
    if problem := _unreadable(line):
        return StreamEvent(number, {}, problem)
    try:
        record = parse_json(line.lstrip("\ufeff"), "")
    except InputError as error:
        return StreamEvent(
            number, {}, re.sub(r"line 1 | \(char \d+\)", "", str(error).lstrip(": "))
        )
    if not isinstance(record, dict):
        return StreamEvent(number, {}, "an event must be a JSON object")
    return StreamEvent(number, record)


def _are_totals(cells: Sequence[Any]) -> bool:
    if len(cells) < 2 or not isinstance(cells[0], str) or "total" not in cells[0].lower():
        return False
    return bool(TOTAL.fullmatch(fold(cells[0]))) and all(map(_is_figure, cells[1:]))


def _are_units(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """Whether a first row has nothing but words, each above a number or a date."""
    words = [name for name, cell in first.items() if as_text(cell) not in BLANKS]
    return bool(words) and all(
        not _is_figure(first[name]) and _is_figure(second.get(name)) for name in words
    )


def _is_figure(cell: object) -> bool:
    return str(cell).lstrip("-")[:1].isdigit() or bool(isinstance(cell, str) and written(cell))


class _Rows:
    """CSV. Cells that spell numbers become numbers, unless they have a unit or are codes."""

    def __init__(self, target: str, decimal: str | None, marks: dict[str, str]) -> None:
        self._target, self._decimal, self._marks = target, decimal, marks
        self._layout: Layout | None = None
        self._shown: dict[str, set[str]] = {}  # the decimal marks that each column has shown
        self._numeric: set[str] = set()
        self._begun, self._pending = False, list[_Line]()

    def read(self, lines: Sequence[_Line], last: bool = False) -> list[StreamEvent]:
        lines, start = [*self._pending, *lines], 0
        texts, self._pending = [text + "\n" for _, text in lines], []
        if not self._layout:
            layout = find_layout(texts, self._target)
            if not layout or not (last or any(map(str.strip, texts[layout.start :]))):
                self._pending = lines
                return []
            refuse_repeats(layout.names)
            self._layout, start = layout, layout.start
        events, rows = list[StreamEvent](), []
        for position, cells, problem in split(texts, self._layout.delimiter, start):
            if problem == OPEN_QUOTE and len(lines) - position < QUOTED_LINES and not last:
                self._pending = lines[position:]  # the rest of the cell is yet to arrive
                break
            cells = list(map(str.strip, cells))
            if problem or (any(cells) and not self._is_header(cells)):
                problem = f"not valid CSV: {problem}" if problem else self._fault(cells)
                if not problem:
                    rows.append((len(events), cells))
                events.append(StreamEvent(lines[position][0], {}, problem))
        self._fill(events, rows, self._layout.names)
        if not self._begun and len(events) > 1:
            first, second = ({**event.record, self._target: ""} for event in events[:2])
            if not events[0].record.get(self._target) and _are_units(first, second):
                events[0] = StreamEvent(events[0].line, {}, "a row of units is no event")
        self._begun |= bool(events)
        return events

    def _is_header(self, cells: list[str]) -> bool:
        """Files that were joined repeat it."""
        assert self._layout
        names = self._layout.names
        return cells[0].casefold() == names[0] and list(map(fold, cells)) == names

    def _fault(self, cells: list[str]) -> str:
        assert self._layout
        names = self._layout.names
        if len(cells) < len(names) - (not names[-1]) or any(cells[len(names) :]):
            return f"{len(cells)} cells, where the header has {len(names)}"
        return _unreadable("".join(cells))

    def _fill(
        self, events: list[StreamEvent], rows: list[tuple[int, list[str]]], names: list[str]
    ) -> None:
        """Read the cells a column at a time: one may settle the decimal mark of the others."""
        columns = zip(names, zip(*(cells for _, cells in rows), strict=False), strict=False)
        named = {name: cells for name, cells in columns if name}
        amounts = {name: self._amounts(name, cells) for name, cells in named.items()}
        for name, cells in named.items():
            values, doubts = self._values(name, amounts[name])
            for (position, _), cell in zip(rows, cells, strict=True):
                if cell in doubts:
                    problem = f"in {name}, {DOUBTS['number'].format(cell)}"
                    events[position] = events[position]._replace(problem=problem)
                elif (value := values.get(cell, cell)) != "":
                    events[position].record[name] = value
        for position, row in rows:
            if "total" in row[0].lower() and _are_totals(list(events[position].record.values())):
                events[position] = StreamEvent(
                    events[position].line, {}, "a row of totals is no event"
                )

    def _amounts(self, name: str, cells: Sequence[str]) -> dict[str, Amount | None]:
        if name == self._target:
            return dict.fromkeys(cells)
        amounts = {cell: as_amount(cell) for cell in set(cells)}
        words = {cell for cell, each in amounts.items() if not each and cell.lower() not in BLANKS}
        if sum(map(bool, amounts.values())) > len(words):
            self._numeric.add(name)
            shown = self._shown.setdefault(name, set())
            shown.update(each.style for each in amounts.values() if each and each.style)
            if len(shown) == 1:
                self._marks[name] = min(shown)
        return amounts

    def _values(
        self, name: str, amounts: dict[str, Amount | None]
    ) -> tuple[dict[str, Any], set[str]]:
        """What the cells are that do not stay as they were written, and which are in doubt."""
        assert self._layout
        values, doubts = dict[str, Any](), set()
        mark = settle(
            self._shown.get(name, set()),
            self._decimal,
            self._marks.get(name, ""),
            lambda: set().union(*self._shown.values()),
            "." if self._layout.delimiter == "," else "",
        )
        for cell, amount in amounts.items():
            if not amount:
                if cell in _VOID or (name in self._numeric and cell.lower() in BLANKS):
                    values[cell] = ""
            elif (digits := cell.replace(" ", "")).isascii() and digits.isdigit():
                if len(digits) < 19 and (digits[0] != "0" or digits == "0"):
                    values[cell] = int(digits)
            elif amount.doubtful and not mark:
                doubts.add(cell)
            elif math.isfinite(amount.value()) and (amount.doubtful or amount.unit in ("", "%")):
                values[cell] = settled(amount, mark)
                if amount.doubtful:
                    self._marks[name] = mark
        return values, doubts
