"""New rows as a series of sheets. Delimited text is read a block at a time, even from a pipe."""

import codecs
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from pysym.deadline import NEVER
from pysym.errors import InputError, LimitError
from pysym.tabular.cells import fold
from pysym.tabular.delimited import read_delimited
from pysym.tabular.dialect import HEADER_LINES, encoding_of, find_layout
from pysym.tabular.sheet import Sheet, to_sheet
from pysym.tabular.table_files import read_table

BLOCK_BYTES = 1 << 23
"""More spreads the cost of a block over more rows, and takes more memory."""
MAX_ROW_BYTES = 1 << 26
_GAP = re.compile(rb"\n *[\r\n]|\r *\r")
_DELIMITED = ("", ".csv", ".tsv", ".txt")


def sheets(data: Any, names: list[str], title: str | None, encoding: str | None) -> Iterator[Sheet]:
    """The rows of a file, of `-` for standard input, or of anything that `to_sheet` reads.

    `names` are the columns that are wanted. The header is the line that names the first.
    """
    if not isinstance(data, str | os.PathLike):
        yield to_sheet(data, names)
    elif Path(data).suffix.lower() not in _DELIMITED:
        yield read_table(data, names[0], title, encoding)
    else:
        with nullcontext(sys.stdin.buffer) if data == "-" else open(data, "rb") as stream:
            yield from _delimited(stream, fold(names[0]), encoding)


def _delimited(stream: Any, column: str, encoding: str | None) -> Iterator[Sheet]:
    start = stream.read(4)
    chunks: Iterator[bytes] = chain([start], iter(partial(stream.read1, BLOCK_BYTES), b""))
    if not json.detect_encoding(start).startswith("utf-8") or "16" in (encoding or ""):
        # Its lines do not end at a byte.
        texts = codecs.iterdecode(chunks, encoding_of(start, encoding), "replace")
        chunks, encoding = map(str.encode, texts), "utf-8"
    blocks = _blocks(chunks)
    first = next(blocks, b"")
    while not (header := _header(first, column, encoding)) and first.count(b"\n") < HEADER_LINES:
        if not (more := next(blocks, b"")):
            break
        first += more
    above = 0
    for block in chain([first[len(header) :]], blocks):
        try:
            sheet = _sheet(header + block, column, encoding)
        except InputError as error:
            raise InputError(f"after {above:,} rows, {error}" if above else str(error)) from None
        sheet.lines = np.asarray(sheet.lines, np.intp) + above
        above += block.count(b"\n")
        yield sheet


def _blocks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """As many whole rows as have come. A line break inside quotes ends no row."""
    rest = next(chunks, b"")  # the few bytes that told the encoding
    for more in chunks:
        rest += more
        end = rest.rfind(b"\n") + 1
        # A quote that is open for so long opens no cell: it is a mark for inches, or a fault.
        is_open = len(rest) <= MAX_ROW_BYTES and rest.count(b'"', 0, end) % 2
        while end and is_open:
            end, after = rest.rfind(b"\n", 0, end - 1) + 1, end
            is_open ^= rest.count(b'"', end, after) % 2
        if end:
            yield rest[:end]
            rest = rest[end:]
        elif len(rest) > MAX_ROW_BYTES:
            raise LimitError(f"the limit is {MAX_ROW_BYTES >> 20} MB a row")
    if rest:
        yield rest


def _header(block: bytes, column: str, encoding: str | None) -> bytes:
    """The lines up to the first row, if the header is among them."""
    lines = block.splitlines(keepends=True)[:HEADER_LINES]
    codec = encoding_of(block, encoding)
    layout = find_layout([line.decode(codec, "replace") for line in lines], column)
    return b"".join(lines[: layout.start]) if layout and column in layout.names else b""


def _sheet(text: bytes, column: str, encoding: str | None) -> Sheet:
    """An empty line is no row, unless there is only one column."""
    sheet = read_delimited(text.rstrip(b"\r\n") + b"\n", column, encoding, NEVER)
    if len(sheet.columns) > 1 and _GAP.search(text):
        lines = text.splitlines()
        return sheet.take(
            np.flatnonzero([bool(lines[number - 1].strip(b" ")) for number in sheet.lines])
        )
    return sheet
