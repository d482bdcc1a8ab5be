"""The label store: one SQLite file that several processes may share."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from pysym.core.stored import check, decode
from pysym.errors import DamageError, InputError, opening
from pysym.files import StrPath, parse_json
from pysym.labels.network import Network
from pysym.labels.notation import Notation
from pysym.labels.patterns import Pattern, Status, to_pattern
from pysym.labels.rows import Count, Decided, Episode, Label, PatternRow, Verdict, is_object
from pysym.logic.parser import parse_rule
from pysym.logic.printer import format_rule

FORMAT = 1
APPLICATION = 0x7079736C
PATIENCE_SECONDS = 60
SOURCES = ("hitl", "retrospective", "investigation", "anomaly_stream")
"""Where labels come from, besides rules. Each outranks those after it, and all outrank a rule."""

_SCHEMA = """
CREATE TABLE decisions (id INTEGER PRIMARY KEY, time REAL NOT NULL, key INTEGER NOT NULL,
    features TEXT NOT NULL, label TEXT, confidence REAL NOT NULL, source TEXT NOT NULL,
    pattern INTEGER);
CREATE TABLE verdicts (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL,
    key INTEGER NOT NULL, features TEXT NOT NULL, label TEXT NOT NULL, reward REAL NOT NULL,
    source TEXT NOT NULL, rank INTEGER, decision INTEGER UNIQUE,
    outranked INTEGER NOT NULL, disputed INTEGER NOT NULL);
CREATE TABLE patterns (id INTEGER PRIMARY KEY, rule TEXT NOT NULL UNIQUE, origin TEXT NOT NULL,
    bits REAL, status TEXT, "right" INTEGER, wrong INTEGER, credit REAL, debit REAL,
    near_credit REAL, near_debit REAL, streak INTEGER, demotions INTEGER, since INTEGER,
    narrowed INTEGER, fired INTEGER, heir INTEGER);
CREATE TABLE revision (surprises INTEGER NOT NULL, decision INTEGER NOT NULL);
INSERT INTO revision VALUES (0, 0);
CREATE TABLE network (id INTEGER PRIMARY KEY AUTOINCREMENT, verdict INTEGER NOT NULL,
    data BLOB NOT NULL);
CREATE INDEX taught ON verdicts (key) WHERE rank IS NOT NULL AND NOT outranked;
CREATE INDEX by_label ON verdicts (label, id)
"""
# A store gets these when it first needs them. Without them, it is still whole.
_NOTATION = "notation (id INTEGER PRIMARY KEY, data TEXT NOT NULL)"
_SPELLINGS = "spellings (verdict INTEGER PRIMARY KEY, label TEXT NOT NULL)"
_OPENED = 1000  # how many of the latest decisions and verdicts are checked at once, not when read
_Row = TypeVar("_Row")
_RECORD = [each.name for each in fields(Pattern)][5:]
_DECIDED = "SELECT key, features, label, time, confidence FROM decisions"
_ACTIVE = "('trial', 'graduated')"
_TAUGHT = "v.rank IS NOT NULL AND NOT v.outranked"


class Store:
    def __init__(self, path: StrPath) -> None:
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
                self._open()
                self._check()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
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
        return Path(path).resolve() == Path(self.path).resolve()

    def version(self) -> int:
        """Changes whenever another connection has written."""
        return int(self._one("PRAGMA data_version"))

    def last(self, table: str) -> int:
        return int(self._one(f"SELECT max(id) FROM {table}") or 0)

    def add_decisions(self, rows: Iterable[Sequence[Any]]) -> None:
        self._db.executemany("INSERT INTO decisions VALUES (?,?,?,?,?,?,?,?)", rows)

    def decision(self, number: int) -> tuple[int, str, str | None]:
        """Its key, features and label."""
        query = f"{_DECIDED} WHERE id = ?"
        for row in self._signals(Decided, query, number) if 0 < number < 2**63 else ():
            return row.key, row.features, row.label
        raise InputError(f"there is no decision {number} in {self.path}")

    def add_reward(self, decision: int, key: int, text: str, label: str, reward: float) -> bool:
        """A decision has one reward, the latest. False if this one is no news."""
        before = self._one("SELECT max(reward) FROM verdicts WHERE decision = ?", decision)
        if before is not None and (before > 0) == (reward > 0):
            return False
        row = (time.time(), key, text, label, reward, decision)
        self._db.execute("REPLACE INTO verdicts VALUES (NULL,?,?,?,?,?,'reward',NULL,?,0,0)", row)
        if reward < 0:
            dispute = f"UPDATE verdicts AS v SET disputed = 1 WHERE key = ? AND {_TAUGHT}"
            self._db.execute(f"{dispute} AND label = ?", (key, label))
        return True

    def add_label(self, key: int, text: str, label: str, source: str) -> bool:
        """Of two labels for one signal, the higher in rank stands, or the later. Is it this?"""
        rank, rivals = SOURCES.index(source), f"key = ? AND {_TAUGHT} AND label != ?"
        beaten = self._one(
            f"SELECT count(*) FROM verdicts v WHERE {rivals} AND rank < ?", key, label, rank
        )
        if not beaten:
            self._db.execute(f"UPDATE verdicts AS v SET outranked = 1 WHERE {rivals}", (key, label))
        row = (time.time(), key, text, label, source, rank, bool(beaten))
        self._db.execute("INSERT INTO verdicts VALUES (NULL,?,?,?,?,1,?,?,NULL,?,0)", row)
        return not beaten

    def taught(self, keys: Sequence[int]) -> dict[int, tuple[str, str]]:
        """The label and source taught for each of these signals, unless since rewarded as wrong."""
        query = f"""SELECT v.key, label, source, min(rank) FROM json_each(?) k
            CROSS JOIN verdicts v ON v.key = k.value WHERE {_TAUGHT} AND NOT disputed
            GROUP BY v.key"""
        rows = self._typed(tuple[int, Label, str, int], query, json.dumps(list(set(keys))))
        return {row[0]: row[1:3] for row in rows}

    def labels(self) -> list[str]:
        """Those that the verdicts name."""
        labels, query = list[str](), "SELECT min(label) FROM verdicts WHERE label > ?"
        while True:
            [(label,)] = self._typed(tuple[Label | None], query, labels[-1] if labels else "")
            if label is None:
                return labels
            labels.append(label)

    def add_spelling(self, label: str) -> None:
        """The latest verdict was taught in this spelling of its label."""
        self._db.execute(f"CREATE TABLE IF NOT EXISTS {_SPELLINGS}")
        self._db.execute("INSERT INTO spellings VALUES (?,?)", (self.last("verdicts"), label))

    def spellings(self, first: int) -> dict[int, str]:
        """From this verdict on, those that were taught in another spelling than they have."""
        query = "SELECT verdict, label FROM spellings WHERE verdict >= ?"
        return dict(self._typed(tuple[int, Label], query, first) if self._has("spellings") else ())

    def part(self, label: str, spellings: Iterable[str]) -> None:
        """Make labels of some spellings of one, and retire what was learned of them together."""
        for spelling in spellings:
            taught = "SELECT verdict FROM spellings WHERE label = ?1"
            self._db.execute(f"UPDATE verdicts SET label = ?1 WHERE id IN ({taught})", (spelling,))
            self._db.execute("DELETE FROM spellings WHERE label = ?", (spelling,))
        self._db.execute("DELETE FROM verdicts WHERE source = 'reward' AND label = ?", (label,))
        self._db.execute("DELETE FROM network")
        for pattern in self.patterns():
            if pattern.label == label and pattern.origin != "user":
                self._db.execute(
                    "UPDATE patterns SET status = 'retired' WHERE ? IN (id, heir)", (pattern.id,)
                )

    def notation(self) -> Notation:
        query = "SELECT data FROM notation"
        for (text,) in self._typed(tuple[str], query) if self._has("notation") else ():
            with self._checked("notation"):
                return decode(parse_json(text, "data"), Notation)
        return Notation()

    def set_notation(self, text: str) -> None:
        self._db.execute(f"CREATE TABLE IF NOT EXISTS {_NOTATION}")
        self._db.execute("REPLACE INTO notation VALUES (1,?)", (text,))

    def verdicts(self, most: int) -> list[Verdict]:
        """The latest that stand, oldest first. Each label has its share, so rare ones are kept."""
        labels, found = self.labels(), list[Verdict]()
        query = f"""SELECT id, features, label, reward, source FROM verdicts r
            WHERE label = ? AND NOT outranked AND (rank IS NOT NULL OR NOT EXISTS (SELECT 1
                FROM verdicts v WHERE v.key = r.key AND {_TAUGHT} AND v.id > r.id
                AND (v.label = r.label) != (r.reward > 0)))
            ORDER BY id DESC LIMIT ?"""
        for label in labels:
            found += self._signals(Verdict, query, label, most // len(labels) + 1)
        return sorted(found)

    def recent(self, most: int) -> list[str]:
        """The features of the latest decisions, oldest first."""
        rows = self._signals(Decided, f"{_DECIDED} ORDER BY id DESC LIMIT ?", most)
        return [row.features for row in rows][::-1]

    def emitted(self, after: int) -> Iterator[Episode]:
        """A demotion withdraws a pattern's labels at no cost: they stop passing this test."""
        query = f"""SELECT d.id, d.features, d.label, confidence, d.source, p.id, time,
                coalesce(p.heir, p.id)
            FROM decisions d CROSS JOIN patterns p ON p.id = d.pattern
            WHERE d.id > ? AND d.source = 'rule' AND d.id > p.since
            AND p.status IN ('graduated', 'merged')
            AND NOT EXISTS (SELECT 1 FROM verdicts v WHERE v.decision = d.id AND v.reward < 0)
            AND NOT EXISTS
                (SELECT 1 FROM verdicts v WHERE v.key = d.key AND {_TAUGHT} AND v.label != d.label)
            ORDER BY d.id"""
        return self._signals(Episode, query, after)

    def taught_episodes(self) -> Iterator[Episode]:
        query = f"""SELECT id, features, label, 1.0, source, NULL, time, 0 FROM verdicts v
            WHERE {_TAUGHT}"""
        return self._signals(Episode, query + " ORDER BY id")

    def taught_since_training(self, most: int) -> list[tuple[str, str]]:
        query = f"""SELECT id, features, label, reward, source FROM verdicts v
            WHERE id > (SELECT verdict FROM network) AND {_TAUGHT} ORDER BY id DESC LIMIT ?"""
        return [(row.features, row.label) for row in self._signals(Verdict, query, most)]

    def counts(self) -> dict[str, Any]:
        query = "SELECT source, count(*) FROM verdicts WHERE NOT outranked GROUP BY source"
        found = dict(self._rows(query))
        return {
            "decisions": self.last("decisions"),
            "rewards": found.get("reward", 0),
            "episodes": {source: found.get(source, 0) for source in SOURCES},
        }

    def add_surprises(self, count: int) -> None:
        if count:
            self._db.execute("UPDATE revision SET surprises = surprises + ?", (count,))

    def since_revision(self) -> tuple[int, int]:
        """How much surprise, and how many decisions, there have been since the last revision."""
        rows = list(self._typed(tuple[Count, Count], "SELECT surprises, decision FROM revision"))
        with self._checked("revision"):
            check(len(rows) == 1, "", "it must have one row")
        [(surprises, decision)] = rows
        return surprises, self.last("decisions") - decision

    def begin_revision(self) -> None:
        self._db.execute(
            "UPDATE revision SET surprises = 0, decision = ?", (self.last("decisions"),)
        )

    def patterns(self, known: Sequence[Pattern] = (), retired: bool = False) -> list[Pattern]:
        """`known` only saves parsing their rules again."""
        columns = ", ".join(f'"{name}"' for name in _RECORD)
        query = (
            f"SELECT rule, origin, bits, id, {columns} FROM patterns WHERE ? OR status IN {_ACTIVE}"
        )
        parsed, patterns = {(p.id, p.bits): p for p in known}, []
        rows: Iterable[Any] = self._typed(PatternRow, query, retired)
        for rule, origin, bits, number, *record in rows:
            with self._checked(f"pattern {number}"):
                same = parsed.get((number, bits)) or to_pattern(parse_rule(rule), origin)
            patterns.append(Pattern(same.label, same.checks, origin, bits, number, *record))
        return patterns

    def add_pattern(self, pattern: Pattern) -> bool:
        """False if it is there already, with its own record. A retired one gets a new trial."""
        row = (format_rule(pattern.rule), pattern.origin, pattern.bits, *_record(pattern))
        added = self._db.execute(
            f"""INSERT INTO patterns VALUES (NULL,{",".join("?" * len(row))},NULL)
            ON CONFLICT (rule) DO UPDATE SET status = 'trial', heir = NULL, streak = 0,
                credit = excluded.credit, debit = excluded.debit WHERE status = 'retired'
            RETURNING id""",
            row,
        ).fetchall()
        if pattern.origin == "user":
            self._db.execute(
                """UPDATE patterns SET origin = 'user', heir = NULL,
                status = iif(status = 'merged', 'graduated', status) WHERE rule = ?""",
                row[:1],
            )
        pattern.id = added[0][0] if added else 0
        return bool(added)

    def update(self, patterns: Iterable[Pattern]) -> None:
        changes = ", ".join(f'"{name}" = ?' for name in _RECORD)
        rows = [(*_record(pattern), pattern.id) for pattern in patterns]
        self._db.executemany(f"UPDATE patterns SET {changes} WHERE id = ?", rows)

    def narrow(self, pattern: Pattern) -> None:
        """Give a pattern its new rule, unless another process has given it one meanwhile."""
        self._db.execute(
            """UPDATE OR IGNORE patterns SET rule = ?, bits = ?, debit = min(debit, ?), narrowed = ?
            WHERE id = ? AND narrowed = ? AND origin != 'user'""",
            (
                format_rule(pattern.rule),
                pattern.bits,
                pattern.debit,
                self.last("decisions"),
                pattern.id,
                pattern.narrowed,
            ),
        )

    def merge(self, pattern: int, heir: int) -> None:
        """A graduated pattern takes over one that it covers, and answers for its episodes."""
        if self._one("SELECT status FROM patterns WHERE id = ?", heir) == "graduated":
            self._db.execute(
                """UPDATE patterns SET heir = ?, status = iif(status = 'trial', 'retired', 'merged')
                WHERE ? IN (id, heir) AND status != 'retired' AND origin != 'user'""",
                (heir, pattern),
            )

    def withdraw_merged(self, heir: int) -> None:
        self._db.execute("UPDATE patterns SET status = 'retired' WHERE heir = ?", (heir,))

    def retire_beyond(self, most: int) -> None:
        """Of the learned patterns on trial, keep so many: those with the best records."""
        self._db.execute(
            """UPDATE patterns SET status = 'retired' WHERE id IN (SELECT id FROM patterns
            WHERE status = 'trial' AND origin != 'user'
            ORDER BY (credit + 1) / (credit + debit + 2) DESC, id DESC LIMIT -1 OFFSET ?)""",
            (most,),
        )

    def network(self) -> Network | None:
        for (data,) in self._rows("SELECT CAST(data AS BLOB) FROM network"):
            with self._checked():
                return Network.from_bytes(data or b"")
        return None

    def set_network(self, data: bytes) -> None:
        self._db.execute("DELETE FROM network")
        self._db.execute("INSERT INTO network VALUES (NULL,?,?)", (self.last("verdicts"), data))

    def dump(self) -> bytes:
        return self._db.serialize()

    def restore(self, data: bytes) -> None:
        self._db.deserialize(data)

    def _open(self) -> None:
        self._db.execute("PRAGMA trusted_schema = OFF")
        if not self._one("SELECT count(*) FROM sqlite_schema"):
            with self.writing(synced=True):
                if not self._one("SELECT count(*) FROM sqlite_schema"):  # nor did a rival make it
                    for statement in _SCHEMA.split(";"):
                        self._db.execute(statement)
                    self._db.execute(f"PRAGMA application_id = {APPLICATION}")
                    self._db.execute(f"PRAGMA user_version = {FORMAT}")
        if self._one("PRAGMA application_id") != APPLICATION:
            raise InputError(f"{self.path} is not a label store")
        if (version := self._one("PRAGMA user_version")) > FORMAT:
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
        """Name damage now. Older rows are too many to read, and are checked when they are used."""
        with self.reading():
            self.since_revision()
            list(self._typed(tuple[Status], "SELECT DISTINCT status FROM patterns"))
            self.recent(_OPENED)
            query = """SELECT id, features, label, abs(reward), source, NULL, time FROM verdicts
                ORDER BY id DESC LIMIT ?"""
            list(self._signals(Episode, query, _OPENED))
            orphans = self._one(
                """SELECT count(*) FROM patterns p WHERE iif(status = 'merged', NOT EXISTS
                (SELECT 1 FROM patterns h WHERE h.id = p.heir), status = 'graduated' AND heir)"""
            )
        with self._checked("patterns"):
            check(not orphans, "heir", "only a merged pattern has one, and it must exist")

    def _has(self, table: str) -> bool:
        return bool(self._one("SELECT count(*) FROM sqlite_schema WHERE name = ?", table))

    def _typed(self, shape: type[_Row], query: str, *values: Any) -> Iterator[_Row]:
        for row in self._rows(query, *values):
            try:
                yield decode(row, shape)
            except DamageError as error:
                at = error.field.strip("[]")
                names = getattr(shape, "_fields", ())[int(at) :][:1] if at.isdigit() else ()
                with self._checked(query.partition("FROM ")[2].split()[0]):
                    raise DamageError("".join(names), error.cause) from None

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


def _record(pattern: Pattern) -> list[Any]:
    return [getattr(pattern, name) for name in _RECORD]
