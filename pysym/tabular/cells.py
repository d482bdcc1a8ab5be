"""A cell as a text: its spellings, its words, and the words that stand for no value."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any

from pysym.errors import InputError, did_you_mean

MAX_WORDS = 200
"""Of a longer text, only the first so many words are read."""
MARKERS = frozenset({"?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "#N/A", "\\N", "<NA>"})
"""What programs write for a missing value, as they spell it. These count among texts too."""
BLANKS = frozenset(
    {"", "-", "--", "\u2013", "\u2014", ".", "n.a.", "none", "nil", "nat", "missing", "unknown"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | {marker.lower() for marker in MARKERS}
)
"""What stands for a missing value among numbers or dates, folded."""
TOTAL = re.compile(r"(grand |sub-?)?totals?:?")
"""The label of a row of totals, folded."""

# Scripts that are written without spaces are read a character at a time.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


def tidy(text: str) -> str:
    """A text with its letter case, but with one spacing and one Unicode form."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).encode(errors="replace").decode()
    return " ".join(text.replace("\0", " ").split())


def fold(text: str) -> str:
    """The spelling by which texts are compared: tidy, and in lower case."""
    return tidy(text).casefold()


def as_spelt(cell: object) -> str:
    """Any cell as a tidy text; empty if it is missing."""
    if isinstance(cell, str):
        return tidy(cell)
    # pandas' own markers are told by name, so that pandas need not be installed.
    if cell is None or type(cell).__name__ in ("NAType", "NaTType") or cell != cell:
        return ""
    return tidy(str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell))


def as_text(cell: object) -> str:
    """Any cell as a folded text; empty if it is missing."""
    return as_spelt(cell).casefold()


@lru_cache(maxsize=1 << 12)
def terms(text: str) -> tuple[tuple[str, str], ...]:
    """What a folded text holds: each `word` and pair of words, and the words that it `starts`."""
    words = _WORD.findall(text[: 20 * MAX_WORDS])[:MAX_WORDS]
    pairs = list(map(" ".join, pairwise(words)))
    found = [("word", term) for term in dict.fromkeys(words + pairs)]
    return (*found, *(("starts", term) for term in words[:1] + pairs[:1]))


def joined(items: Iterable[object]) -> str:
    """A list in a cell is read as words."""
    return " ".join(map(str, items))


def flatten(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """With nested objects as `outer.inner`, and lists joined into a text."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = joined(value) if isinstance(value, list) else value
    return flat


def find(name: str, names: Iterable[str], lack: str = "no column is named") -> str:
    """The one of `names` that is meant, whatever its letter case. `lack` begins the refusal."""
    known = list(names)
    if name in known:
        return name
    spellings = {fold(each): each for each in known}
    if fold(name) not in spellings:
        hint = did_you_mean(fold(name), spellings) or f"; there are {', '.join(known[:20]):.300}"
        raise InputError(f"{lack} {name!r}{hint}")
    return spellings[fold(name)]
