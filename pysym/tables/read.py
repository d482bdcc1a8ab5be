"""Table files as data frames of numbers, dates and texts. pandas does the reading."""

import io
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pysym.errors import InputError, LimitError, require
from pysym.files import StrPath, read_json_lines
from pysym.tables.cells import (
    BLANKS,
    HEADER_LINES,
    TOTAL,
    encoding_of,
    find_header,
    parse_number,
    split,
)
from pysym.tables.columns import Kind, as_text, find, fold

MAX_BYTES = 2 << 30
MAX_COLUMNS = 20_000
MOSTLY = 0.9
"""A column with this share of numbers or dates is one, and its other cells are missing."""

_EMPTY = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "#N/A"]
_SERIAL = re.compile(r"([1-6]\d{4})(?:[.,]\d+)?")
_DATE = re.compile(
    r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|\d{1,2}[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d{1,2},? \d{4})"
    r"(?:[ t,]+\d{1,2}:\d\d.*)?"
)


@dataclass
class TableReader:
    """Reads files that have the column `target`. Columns are named in lower case.

    A frame's index is the row's number in the file. `notes` says what was left out or guessed.
    """

    target: str
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None
    notes: list[str] = field(default_factory=list)

    def read(self, path: StrPath, kinds: Mapping[str, Kind] | None = None) -> Any:
        """The rows that have a target. Columns that `kinds` calls text stay as they are written."""
        target = fold(self.target)
        texts = {target} | {name for name, kind in (kinds or {}).items() if kind == "text"}
        try:
            frame, decimal = self._load(Path(path), texts), self.decimal
            frame = frame.loc[:, [bool(name) for name in frame.columns]]
            if len(twice := frame.columns[frame.columns.duplicated()]):
                raise InputError(f"two columns are named {twice[0]!r}")
            if len(frame.columns) > MAX_COLUMNS:
                raise LimitError(f"the limit is {MAX_COLUMNS:,} columns")
            frame = self._labelled(frame, find(target, frame.columns))
            for name in frame.columns.difference(list(texts)):
                kind, dtype = (kinds or {}).get(name), frame[name].dtype
                if dtype.kind == "M" and kind == "number":
                    raise InputError(f"{name} holds dates, but was learned from as numbers")
                if (dtype.kind in "iufbM" or dtype == "category") and (
                    kind != "date" or dtype.kind == "M"
                ):
                    continue
                decimal = decimal or _decimal_mark(frame.drop(columns=target))
                frame[name] = self._typed(frame[name], decimal, kind)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}") from None
        except (ValueError, LookupError, SyntaxError, zipfile.BadZipFile) as error:
            cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
            fault = LimitError if isinstance(error, LimitError) else InputError
            raise fault(cause if cause.startswith(str(path)) else f"{path}: {cause}") from None
        return frame

    def _load(self, path: Path, texts: set[str]) -> Any:
        pandas, suffix = require("pandas", "tables"), path.suffix.lower()
        if path.stat().st_size > MAX_BYTES:
            raise LimitError(f"the limit is {MAX_BYTES >> 30} GB")
        if suffix in (".parquet", ".pq"):
            require("pyarrow", "tables")
            frame = pandas.read_parquet(path.resolve())
            frame = frame.reset_index(drop=frame.index.name is None).rename(index=lambda i: i + 1)
        elif suffix in (".jsonl", ".ndjson"):
            records = {int(at.rpartition(":")[2]): row for at, row in read_json_lines(path)}
            if odd := [line for line, row in records.items() if not isinstance(row, dict)]:
                raise InputError(f"{path}:{odd[0]}: each line must be a JSON object")
            frame = pandas.json_normalize(list(records.values())).set_axis(list(records))
        elif suffix in (".xlsx", ".xlsm"):
            frame = self._workbook(path)
        elif suffix in (".xls", ".ods", ".json"):
            raise InputError("save the table as CSV, TSV, Parquet, xlsx or JSON Lines")
        else:
            return self._delimited(path.read_bytes(), texts)
        return frame.rename(columns=as_text)

    def _workbook(self, path: Path) -> Any:
        pandas = require("pandas", "tables")
        require("openpyxl", "tables")
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise LimitError(f"the limit is {MAX_BYTES >> 30} GB, unpacked")
        with pandas.ExcelFile(path, engine="openpyxl") as book:
            options = {"header": None, "keep_default_na": False, "dtype": object}
            sheets = [self.sheet] if self.sheet else book.sheet_names
            tops = [
                pandas.read_excel(book, s, nrows=HEADER_LINES, **options).values.tolist()
                for s in sheets
            ]
            holding = [fold(self.target) in {as_text(c) for r in top for c in r} for top in tops]
            chosen = holding.index(max(holding))
            header = self._header(tops[chosen])
            cells = pandas.read_excel(book, sheets[chosen], **options).rename(index=lambda i: i + 1)
        return cells.iloc[header + 1 :].set_axis(cells.iloc[header], axis=1).infer_objects()

    def _delimited(self, data: bytes, texts: set[str]) -> Any:
        encoding = self.encoding or encoding_of(data)
        if not self.encoding and not encoding.startswith("utf"):
            self.notes.append(f"Read as {encoding}; if letters look wrong, give --encoding.")
        if not data.strip():
            raise InputError("the file is empty")
        stream = io.TextIOWrapper(io.BytesIO(data), encoding)
        lines = [split(stream.readline().lstrip("\ufeff")) for _ in range(HEADER_LINES)]
        header = self._header([cells for cells, _ in lines])
        names, delimiter = [fold(cell) for cell in lines[header][0]], lines[header][1]
        # Only beside commas is a point sure to be the decimal mark.
        sure = delimiter == "," and self.decimal != ","
        columns, label = range(len(names) + 1), names.index(fold(self.target))
        stream.seek(0)
        for _ in range(header + 1):
            stream.readline()
        with warnings.catch_warnings(action="ignore"):  # columns of mixed types are typed below
            frame = require("pandas", "tables").read_csv(
                stream,
                sep=delimiter,
                names=columns,
                dtype={i: object for i, name in enumerate(names) if name in texts or not sure},
                na_values={index: [""] if index == label else _EMPTY for index in columns},
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                float_precision="round_trip",
            )
        spilt = frame.pop(len(names)).reset_index(drop=True).dropna()
        if len(spilt) or list(frame.index[:1]) not in ([], [0]) or frame.index.nlevels > 1:
            row = header + 2 + (spilt.index[0] if len(spilt) else 0)
            raise InputError(f"row {row} has more cells than the header: is a quote missing?")
        return frame.set_axis(names, axis=1).set_axis(frame.index + header + 2)

    def _header(self, rows: Sequence[Sequence[object]]) -> int:
        header = find_header(rows, lambda names: fold(self.target) in names)
        if header is None:
            fullest = find_header(rows, bool)
            find(self.target, [""] if fullest is None else map(str, rows[fullest]))
        return header or 0

    def _labelled(self, frame: Any, target: str) -> Any:
        """Without the rows that have no class, and a last row of totals."""
        values = frame[target].factorize()[1]
        blank = [code for code, value in enumerate(values) if not as_text(value).strip("`")]
        unlabelled = frame[target].isna() | frame[target].isin(values[blank])
        if len(frame) and TOTAL.fullmatch(as_text(frame.iloc[-1, 0])):
            unlabelled.iloc[-1] |= (frame.iloc[:, 0] == frame.iloc[-1, 0]).sum() == 1
        lost = frame.index[unlabelled][frame[unlabelled].replace("", None).count(axis=1) > 1]
        if len(lost):
            self.notes.append(f"Left out {len(lost)} without a {target}, from row {lost[0]} on.")
        if unlabelled.all():
            raise InputError(f"no row has a {target}")
        return frame[~unlabelled] if unlabelled.any() else frame

    def _typed(self, cells: Any, decimal: str, kind: Kind | None) -> Any:
        """The column as numbers or dates, if that is what its texts spell."""
        if cells.map(type).isin([list, dict]).any():
            cells = cells.map(lambda c: " ".join(map(str, c)) if isinstance(c, list | dict) else c)
        counts = cells.value_counts(sort=False)
        texts = {cell: text for cell in counts.index if (text := as_text(cell)) not in BLANKS}
        sample = list(texts.values())[:: len(texts) // 200 + 1]
        dated = 2 * sum(bool(_DATE.fullmatch(text)) for text in sample) > len(sample)
        if dated and kind == "number":
            raise InputError(f"{cells.name} holds dates, but was learned from as numbers")
        if dated or kind == "date":
            values = self._dates(cells.name, texts)
        elif kind or 2 * sum(bool(_marks(text)) for text in sample) > len(sample):
            values = _numbers(cells.name, texts, decimal)
        else:
            return cells
        odd = [cell for cell in texts if cell not in values]
        mostly = counts[odd].sum() <= (1 - MOSTLY) * counts[list(texts)].sum() and len(values) >= 10
        if odd and not kind and not mostly:
            return cells
        if odd:
            row = cells.index[cells.isin(odd)][0]
            self.notes.append(
                f"In {cells.name}, {counts[odd].sum()} unreadable counted as missing,"
                f" such as {str(cells[row])[:40]!r} in row {row}."
            )
        return cells.astype(object).map(values)

    def _dates(self, name: str, texts: Mapping[Any, str]) -> dict[Any, Any]:
        pandas = require("pandas", "tables")
        days = {cell: found[1] for cell, text in texts.items() if (found := _DATE.fullmatch(text))}
        short = [re.match(r"(\d\d?)[-/.](\d\d?)[-/.]", day) for day in set(days.values())]
        pairs = [(int(found[1]), int(found[2]), found.string) for found in short if found]
        orders = {"dmy" if a > 12 else "mdy" for a, b, _ in pairs if max(a, b) > 12}
        doubtful = sorted(day for a, b, day in pairs if a != b and max(a, b) <= 12)
        if doubtful and len(orders) != 1 and not self.dates:
            raise InputError(
                f"in {name}, is {doubtful[0]} day first or month first? Give --dates dmy or mdy"
            )
        day_first = (self.dates or min(orders, default="")) == "dmy"
        parsed = {
            day: pandas.to_datetime(
                day, dayfirst=day_first and not day[:4].isdigit(), errors="coerce", format="mixed"
            )
            for day in set(days.values())
        }
        # Among dates, a number is a cell that lost its format in a spreadsheet.
        serials = {
            cell: pandas.Timestamp("1899-12-30") + pandas.Timedelta(days=int(found[1]))
            for cell, text in texts.items()
            if (found := _SERIAL.fullmatch(text))
        }
        if serials:
            cell, day = next(iter(serials.items()))
            self.notes.append(f"In {name}, {texts[cell]} is read as the date {day.date()}.")
        return serials | {
            c: parsed[day] for c, day in days.items() if parsed[day] is not pandas.NaT
        }


def _marks(text: str) -> str:
    """The decimal marks under which the text is a number."""
    return "".join(mark for mark in ".," if parse_number(text, mark))


def _decimal_mark(frame: Any) -> str:
    """The mark that the cells which can be read only one way use; `?` if they do not settle it."""
    votes = {".": 0, ",": 0}
    for name in frame:
        cells = frame[name].dropna()
        texts = [as_text(cell) for cell in cells.iloc[:: len(cells) // 500 + 1]]
        marks = [_marks(text) for text in texts]
        if 2 * sum(map(bool, marks)) > len(marks):
            for mark in votes:
                votes[mark] += marks.count(mark)
    return "?" if votes["."] == votes[","] else max(votes, key=votes.__getitem__)


def _numbers(name: str, texts: Mapping[Any, str], decimal: str) -> dict[Any, float]:
    """The cells that are numbers, if they agree on a unit."""
    values, units = {}, set()
    for cell, text in texts.items():
        if type(cell) in (int, float):
            values[cell] = float(cell)
            continue
        readings = {mark: found for mark in ".," if (found := parse_number(text, mark))}
        if len(set(readings.values())) > 1 and decimal == "?":
            raise InputError(
                f"in {name}, is the mark in {cell} a decimal mark? Give --decimal . or --decimal ,"
            )
        if readings:
            values[cell], unit = readings.get(decimal) or min(readings.values())
            units.add(unit)
    return values if len(units - {""}) < 2 else {}
