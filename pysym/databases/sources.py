"""Where a database's tables come from: an SQLite file, a folder of table files, or data frames."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pysym.databases.table_source import TableSource
from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError
from pysym.tabular.cells import tidy
from pysym.tabular.sheet import Sheet, frame_sheet, naming
from pysym.tabular.table_files import data_rows, read_table

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson", ".xlsx")


class _Frames(TableSource):
    def __init__(self, frames: Mapping[Any, Any]) -> None:
        self._frames = {str(name): frame for name, frame in frames.items()}
        super().__init__(self._frames)

    def _read(self, table: str, wanted: Iterable[str] | None) -> Sheet:
        return frame_sheet(self._frames[table])


class _Folder(TableSource):
    def __init__(self, folder: Path, encoding: str | None, deadline: Deadline) -> None:
        self._paths: dict[str, Path] = {}
        self._encoding, self._deadline = encoding, deadline
        for path in table_files(folder):
            if path.stem in self._paths:
                raise InputError(f"{self._paths[path.stem].name} and {path.name} name one table")
            self._paths[path.stem] = path
        if not self._paths:
            raise InputError(f"the folder has no tables: no {', '.join(TABLE_SUFFIXES)} file")
        super().__init__(self._paths)

    def _read(self, table: str, wanted: Iterable[str] | None) -> Sheet:
        self.files.append(path := self._paths[table])
        sheet = read_table(path, encoding=self._encoding, deadline=self._deadline)
        sheet.columns = {tidy(sheet.titles.get(n, n)): cells for n, cells in sheet.columns.items()}
        return data_rows(sheet)


def table_files(folder: Path) -> list[Path]:
    """The tables of a folder, without hidden files and those by which spreadsheets lock others."""
    found = (path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$")))
    return [path for path in found if path.suffix.lower() in TABLE_SUFFIXES and path.is_file()]


@contextmanager
def opened(
    data: Any, encoding: str | None = None, deadline: Deadline = NEVER
) -> Iterator[TableSource]:
    """The tables of a path, or of a mapping from names to frames. Errors name the path."""
    if isinstance(data, Mapping):
        yield _Frames(data)
        return
    if not isinstance(data, str | os.PathLike):
        raise InputError("a database is an SQLite file, a folder of tables or a dict of frames")
    with naming(str(data)):
        if os.path.isdir(data):
            source: TableSource = _Folder(Path(data), encoding, deadline)
        else:
            from pysym.databases.sqlite_file import SqliteFile

            source = SqliteFile(Path(data), deadline)
        try:
            yield source
        finally:
            source.close()
