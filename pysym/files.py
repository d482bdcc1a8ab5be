"""Reading text and JSON Lines, and remembering which files were read."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pysym.errors import InputError, LimitError

StrPath = str | os.PathLike[str]

MAX_UNPACKED_BYTES = 512 << 20

files_read: dict[str, str] = {}
"""The absolute path of each file that has been read, by the path as it was given."""


def note_read(path: StrPath) -> None:
    """Record an input: no output of the command replaces it, and models call it by name."""
    files_read[str(path)] = os.path.abspath(path)


def read_text(path: StrPath) -> str:
    """The text of a Unicode file, without its byte-order mark and with plain newlines.

    A name that ends in `.gz` is unpacked first.
    """
    try:
        data = _unpacked(path) if str(path).lower().endswith(".gz") else Path(path).read_bytes()
        text = decoded(data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not Unicode text; save the file as UTF-8") from None
    if "\0" in text:  # clingo would stop reading there, and say nothing
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: a NUL character; this is not plain text")
    note_read(path)
    return text


def decoded(data: bytes) -> str:
    """Unicode text, without its byte-order mark and with plain newlines."""
    return data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")


def _unpacked(path: StrPath) -> bytes:
    import gzip
    import zlib

    try:
        with gzip.open(path) as stream:
            data = stream.read(MAX_UNPACKED_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file: {error}") from None
    if len(data) > MAX_UNPACKED_BYTES:
        raise LimitError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB")
    return data


def parse_json(text: str, where: str) -> Any:
    """Decode JSON; `where` names its origin in the error."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: not valid JSON: {error}") from None


def read_json_lines(path: StrPath) -> Iterator[tuple[str, Any]]:
    """Each record of a JSON Lines file, after its `file:line`."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"{path}:{number}", parse_json(line, f"{path}:{number}")


def digest(data: str | bytes) -> str:
    """The SHA-256 of some input, for provenance."""
    from hashlib import sha256

    return sha256(data.encode() if isinstance(data, str) else data).hexdigest()
