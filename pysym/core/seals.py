"""Seals: how pysym knows a file that it wrote and that nobody has changed.

A seal is a hash of the bytes before it and of what kind of output they are. It ends the file, in
a place that the format's readers ignore, so it survives copying and version control.
"""

import hashlib
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

LABEL = "pysym seal"
_BLANKS = bytes.maketrans(b"01", b" \t")


class Syntax(NamedTuple):
    """Where a format has room for a seal."""

    ending: bytes
    """What every file of the format ends with."""
    sealed: Callable[[bytes], bytes]
    """What takes the place of that ending, given the seal."""


def comment(opening: bytes, closing: bytes = b"") -> Syntax:
    """A last line that is a comment."""
    return Syntax(b"", lambda seal: opening + seal + closing + b"\n")


def _png_text(seal: bytes) -> bytes:
    chunk = b"tEXtComment\0" + seal
    return (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + PNG.ending


def _blanks(seal: bytes) -> bytes:
    # JSON Lines has no comments, and one more field would be data to whoever reads the file.
    return f"{int(seal[-16:], 16):064b}\n".encode().translate(_BLANKS)


JSON = Syntax(b"\n}\n", lambda seal: b',\n "seal": "%b"\n}\n' % seal)
JSON_LINE = Syntax(b"}\n", lambda seal: b', "seal": "%b"}\n' % seal)
JSON_LINES = Syntax(b"\n", _blanks)
PERCENT = comment(b"% ")
MARKUP = comment(b"<!-- ", b" -->")
PNG = Syntax(b"\0\0\0\0IEND\xaeB`\x82", _png_text)
GIF = Syntax(b";", lambda seal: b"!\xfe%c%b\0;" % (len(seal), seal))
JPEG = Syntax(b"\xff\xd9", lambda seal: b"\xff\xfe\0%c%b\xff\xd9" % (len(seal) + 2, seal))
ZIP = Syntax(b"\0\0", lambda seal: len(seal).to_bytes(2, "little") + seal)


def add_seal(path: Path, syntax: Syntax, kind: str) -> None:
    """Seal a file that has just been written. An empty one needs no seal."""
    if is_sealed(path, syntax, kind):  # a copy
        return
    with path.open("rb+") as file:
        if size := os.fstat(file.fileno()).st_size:
            seal = _seal(file, size - len(syntax.ending), kind)
            assert file.read() == syntax.ending, f"not how a {kind} ends"
            file.seek(size - len(syntax.ending))
            file.write(syntax.sealed(seal))


def is_sealed(path: Path, syntax: Syntax, kind: str) -> bool:
    """Whether the file is just as `add_seal` left it."""
    length = len(syntax.sealed(_spelt(hashlib.sha256().hexdigest())))
    with path.open("rb") as file:
        seal = _seal(file, os.fstat(file.fileno()).st_size - length, kind)
        return file.read() == syntax.sealed(seal)


def _seal(file: BinaryIO, size: int, kind: str) -> bytes:
    hashed = hashlib.sha256(kind.encode())
    while size > 0 and (block := file.read(min(size, 1 << 20))):
        hashed.update(block)
        size -= len(block)
    return _spelt(hashed.hexdigest())


def _spelt(digest: str) -> bytes:
    return f"{LABEL} {digest[:32]}".encode()
