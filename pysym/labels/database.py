"""The SQLite file under a label store: opening it, transactions, and rows that are checked."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from pysym.core.stored import decode
from pysym.errors import DamageError, InputError, opening
from pysym.files import StrPath, parse_json
from pysym.labels.store_rows import is_object

FORMAT, LOOKING_BACK = 1, 2
"""The format of a new store, and of one whose patterns look back."""
APPLICATION = 0x7079736C
PATIENCE_SECONDS = 60
_Row = TypeVar("_Row")


class LabelDatabase:
    """Processes may share the file. Whatever goes wrong with it is an `InputError`."""

    def __init__(self, path: StrPath, schema: str) -> None:
        self.path = ":memory:" if str(path) == ":memory:" else Path(path).absolute()
        self._synced: bool | None = None
        with self._diagnosed():
            if str(path) != ":memory:":
                _refuse_foreign(Path(path).absolute())
                Path(path).parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path, PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._open(schema)
                self._check()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        """Let go of the file."""
        self._db.close()

    @contextmanager
    def writing(self, synced: bool = False) -> Iterator[None]:
        """All or nothing. Once it ends, no crash loses it; with `synced`, no power cut either."""
        with self._diagnosed():
            if synced != self._synced:
                self._db.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
                self._synced = synced
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several queries see the store as it is at one moment."""
        with self._diagnosed():
            self._db.execute("BEGIN")
            with self._db:
                yield

    def is_at(self, path: StrPath) -> bool:
        """Whether the path names this very file."""
        return Path(path).resolve() == Path(self.path).resolve()

    def version(self) -> int:
        """Changes whenever another connection has written."""
        return int(self._one("PRAGMA data_version"))

    def last(self, table: str) -> int:
        """The greatest id in a table, or 0."""
        return int(self._one(f"SELECT max(id) FROM {table}") or 0)

    def document(self, table: str, shape: type[_Row]) -> _Row:
        """The dataclass in a table of one row. A store is whole without such tables."""
        if self._has(table):
            for (text,) in self._typed(tuple[str], f"SELECT data FROM {table}"):
                with self._checked(table):
                    return decode(parse_json(text, "data"), shape)
        return shape()

    def set_document(self, table: str, value: Any) -> None:
        """The inverse of `document`."""
        columns = "(id INTEGER PRIMARY KEY, data TEXT NOT NULL)"
        self._db.execute(f"CREATE TABLE IF NOT EXISTS {table} {columns}")
        self._db.execute(f"REPLACE INTO {table} VALUES (1,?)", (json.dumps(asdict(value)),))

    def dump(self) -> bytes:
        """The whole database."""
        return self._db.serialize()

    def restore(self, data: bytes) -> None:
        """The inverse of `dump`."""
        self._db.deserialize(data)

    def _open(self, schema: str) -> None:
        self._db.execute("PRAGMA trusted_schema = OFF")
        if not self._one("SELECT count(*) FROM sqlite_schema"):
            with self.writing(synced=True):
                if not self._one("SELECT count(*) FROM sqlite_schema"):  # nor did a rival make it
                    for statement in schema.split(";"):
                        self._db.execute(statement)
                    self._db.execute(f"PRAGMA application_id = {APPLICATION}")
                    self._db.execute(f"PRAGMA user_version = {FORMAT}")
        if self._one("PRAGMA application_id") != APPLICATION:
            raise InputError(f"{self.path} is not a label store")
        if (version := self._one("PRAGMA user_version")) > LOOKING_BACK:
            raise InputError(f"{self.path}: label store format {version} needs a newer pysym")
        # SQLite does not wait for its turn to change the journal mode, as it does to write.
        for attempt in range(PATIENCE_SECONDS * 100, -1, -1):
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not attempt:
                    raise
                time.sleep(0.01)

    def _check(self) -> None:
        """Name damage that is cheap to find at opening."""

    def _has(self, table: str) -> bool:
        return bool(self._one("SELECT count(*) FROM sqlite_schema WHERE name = ?", table))

    def _typed(self, shape: type[_Row], query: str, *values: Any) -> Iterator[_Row]:
        for row in self._rows(query, *values):
            try:
                yield decode(row, shape)
            except DamageError as error:
                names = {f"[{at}]": name for at, name in enumerate(getattr(shape, "_fields", ()))}
                with self._checked(query.partition("FROM ")[2].split()[0]):
                    raise DamageError(names.get(error.field, ""), error.cause) from None

    def _signals(self, shape: type[_Row], query: str, *values: Any) -> Iterator[_Row]:
        """Rows that hold features."""
        row: Any
        for row in self._typed(shape, query, *values):
            if not is_object(row.features):
                with self._checked("features"):
                    raise InputError(f"not a JSON object: {row.features!r:.80}")
            yield row

    @contextmanager
    def _checked(self, place: str = "") -> Iterator[None]:
        """Whatever is refused within is damage to the store."""
        try:
            with opening(field=place):
                yield
        except DamageError as error:
            raise InputError(f"{self.path}: damaged store: {error.field}: {error.cause}") from None

    def _rows(self, query: str, *values: Any) -> Iterator[Any]:
        with self._diagnosed():
            # Not `yield from`, which would close the cursor after its database.
            for row in self._db.execute(query, values):  # noqa: UP028
                yield row

    def _one(self, query: str, *values: Any) -> Any:
        [(value,)] = self._rows(query, *values)
        return value

    @contextmanager
    def _diagnosed(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            raise InputError(f"{self.path}: {error}") from None


def _refuse_foreign(path: Path) -> None:
    """Look without writing: to open another's database may fold its journal in, or take it over."""
    if not path.is_file() or not path.stat().st_size:
        return
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        try:
            [(application,)] = db.execute("PRAGMA application_id")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
                raise
            return  # a rival is writing it, or it is damaged: opening will tell
    if application != APPLICATION:
        raise InputError(f"{path} is not a label store")
