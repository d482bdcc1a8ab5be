"""Table files as sheets, told apart by their suffix."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError, LimitError, require
from pysym.files import StrPath, note_read, read_json_lines
from pysym.tabular.cells import TOTAL, as_text, find, flatten, fold
from pysym.tabular.delimited import read_delimited
from pysym.tabular.dialect import refuse_repeats
from pysym.tabular.sheet import Cells, Sheet

MAX_BYTES = 2 << 30
MAX_COLUMNS = 20_000


def read_table(
    path: StrPath,
    column: str = "",
    title: str | None = None,
    encoding: str | None = None,
    deadline: Deadline = NEVER,
) -> Sheet:
    """The rows under the header that names `column`. Columns are named in lower case.

    `title` picks a workbook's sheet.
    """
    note_read(path := Path(path))
    suffix = path.suffix.lower()
    if path.stat().st_size > MAX_BYTES:
        raise LimitError(f"the limit is {MAX_BYTES >> 30} GB")
    if suffix in (".xls", ".ods", ".json", ".gz", ".zip"):
        raise InputError("save the table as CSV, TSV, Parquet, xlsx or JSON Lines")
    if suffix in (".parquet", ".pq"):
        sheet = _parquet(path)
    elif suffix in (".jsonl", ".ndjson"):
        sheet = _json_lines(path, deadline)
    elif suffix in (".xlsx", ".xlsm"):
        from pysym.tabular.workbook import read_workbook

        sheet = read_workbook(path, column, title, deadline)
    else:
        sheet = read_delimited(path.read_bytes(), column, encoding, deadline)
    if len(sheet.columns) > MAX_COLUMNS:
        raise LimitError(f"the limit is {MAX_COLUMNS:,} columns")
    return sheet


def data_rows(sheet: Sheet) -> Sheet:
    """Without the rows that are blank or repeat the header, and a last one of totals."""
    rows = np.arange(sheet.size)
    for name, cells in sheet.columns.items():
        if not len(rows):
            break
        if plain := cells.numbers():
            rows = rows[np.isnan(plain[0][rows])]
        else:
            distinct, codes = cells.take(rows).distinct
            texts = (as_text(cell).strip("`") for cell in distinct)
            rows = rows[np.array([text in ("", fold(name)) for text in texts])[codes]]
    kept = np.delete(np.arange(sheet.size), rows)
    if sheet.columns and len(kept) > 1:
        first = next(iter(sheet.columns.values()))
        if TOTAL.fullmatch(as_text(first.take(kept[-1:]).distinct[0][0])):
            codes = first.distinct[1]
            kept = kept[:-1] if np.sum(codes == codes[kept[-1]]) == 1 else kept
    return sheet.take(kept) if len(kept) < sheet.size else sheet


def labelled(sheet: Sheet, target: str) -> Sheet:
    """The rows of data that have a target. A note counts the others, but for lines of remarks."""
    target = find(target, sheet.columns)
    if not (filled := sheet.columns[target].filled()).all():
        lost = data_rows(sheet.take(np.flatnonzero(~filled)))
        rows = np.flatnonzero(np.sum([each.filled() for each in lost.columns.values()], 0) > 1)
        if len(rows):
            note = f"Left out {len(rows)} without a {target}, from {lost.line(rows[0])} on."
            sheet.notes.append(note)
        sheet = sheet.take(np.flatnonzero(filled))
    if not (sheet := data_rows(sheet)).size:
        raise InputError(f"no row has a {target}")
    return sheet


def _parquet(path: Path) -> Sheet:
    pandas, arrow = require("pandas", "tables"), require("pyarrow", "tables")
    try:
        frame = pandas.read_parquet(path.resolve(), dtype_backend="numpy_nullable")
    except (arrow.ArrowException, ValueError, LookupError, TypeError) as error:
        raise InputError(f"not a whole Parquet file: {error}") from None
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    pairs: list[tuple[str, Cells]] = []
    for name, series in frame.items():
        if series.dtype == object and any(isinstance(cell, dict) for cell in series):
            rows = [{name: cell} if isinstance(cell, dict) else {} for cell in series]
            pairs += _columns(rows, len(rows)).items()
        else:
            pairs.append((as_text(name), Cells(series)))
    refuse_repeats([name for name, _ in pairs])
    titles = {as_text(name): str(name) for name in frame}
    return Sheet(len(frame), {name: cells for name, cells in pairs if name}, titles=titles)


def _json_lines(path: Path, deadline: Deadline) -> Sheet:
    records, lines = [], []
    for place, record in read_json_lines(path):
        deadline.check()
        if not isinstance(record, dict):
            raise InputError(f"{place}: each line must be a JSON object")
        records.append(record)
        lines.append(place.rpartition(":")[2])
    if not records:
        raise InputError("the file is empty")
    titles = {fold(name): name for name in sorted(set().union(*records))}
    return Sheet(len(records), _columns(records, len(records), deadline), lines, titles=titles)


def _columns(
    records: Iterable[Mapping[str, Any]], size: int, deadline: Deadline = NEVER
) -> dict[str, Cells]:
    spelt: dict[str, list[Any]] = {}
    folded: dict[str, list[Any]] = {}
    for row, record in enumerate(records):
        deadline.check()
        for name, cell in flatten(record).items():
            if name not in spelt:
                spelt[name] = folded.setdefault(fold(name), [None] * size)
                if len(folded) > MAX_COLUMNS:
                    raise LimitError(f"the limit is {MAX_COLUMNS:,} columns")
            if spelt[name][row] is not None:
                refuse_repeats([fold(name)] * 2)
            spelt[name][row] = cell
    return {name: Cells(cells) for name, cells in folded.items() if name}
