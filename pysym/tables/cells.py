"""How people write delimited text: where the header is, and what the cells mean."""

import codecs
import csv
import json
import re
from collections.abc import Callable, Iterable, Sequence

from pysym.tables.columns import fold

DELIMITERS = ",;\t|"
HEADER_LINES = 50
"""The header must be among so many first lines."""
BLANKS = frozenset(
    {"", "-", "--", "?", ".", "na", "n/a", "nan", "null", "none", "missing", "unknown"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
"""What stands for a missing value among numbers or dates."""
TOTAL = re.compile(r"(grand |sub-?)?totals?:?")
"""The first cell of a row of totals, folded."""

_NUMBER = (
    r"(?P<sign>[-+\u2212]?)[$\u20ac\u00a3\u00a5]? ?"
    r"(?P<digits>(?:[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+|\d+)(?:[{mark}]\d*)?"
    r"|[{mark}]\d+|inf)"
    r"(?:inity)?(?P<exponent>e[-+]?\d{{1,3}})?(?P<unit> ?[%$\u20ac\u00a3]| [^\d\s]{{1,6}})?"
)
_NUMBERS = {
    mark: re.compile(_NUMBER.format(mark=mark, group=group), re.ASCII)
    for mark, group in (".,", ",.")
}


def encoding_of(data: bytes) -> str:
    """Unicode if the bytes allow it, since a guess can be wrong; otherwise the likeliest."""
    try:
        codecs.getincrementaldecoder(unicode := json.detect_encoding(data))().decode(data)
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        guess = from_bytes(data).best()
        return guess.encoding if guess else unicode
    return unicode


def parse_number(text: str, mark: str) -> tuple[float, str] | None:
    """The number and its unit, in a folded text whose decimal mark is `mark`."""
    if not (found := _NUMBERS[mark].fullmatch(text)):
        return None
    digits = re.sub(rf"[^\w{mark}]", "", found["digits"]).replace(",", ".")
    if digits == "inf" and found["exponent"]:
        return None
    number = float(digits + (found["exponent"] or ""))
    return -number if found["sign"] not in "+" else number, (found["unit"] or "").strip()


def split(line: str) -> tuple[list[str], str]:
    """The cells of a line, under the delimiter that gives most of them, and that delimiter."""
    options = []
    for delimiter in DELIMITERS:
        cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
        options.append((cells, delimiter))
    return max(options, key=lambda option: len(option[0]))


def find_header(rows: Iterable[Sequence[object]], fits: Callable[[list[str]], bool]) -> int | None:
    """The position of the header: the fullest row that `fits`, given its folded names."""
    names = [[name for cell in row if (name := fold(str(cell)))] for row in rows]
    fitting = [position for position, row in enumerate(names) if row and fits(row)]
    return max(fitting, key=lambda position: len(names[position]), default=None)
