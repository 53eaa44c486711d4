"""The tables of a recording, and the checksums and counts that show any change to them."""

import contextlib
import functools
import math
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

APPLICATION_ID = int.from_bytes(b"CRML")
FORMAT_VERSION = 2
RUN_COLUMNS = "recording, started, start_s, settings, versions, closed"
MESSAGE_COLUMNS = "topic, source, seq, t, received, payload, problem"

# Files are compared with this text, so any change to it is a new format version.
# SQLite writes pages in order. `extent` comes first, so it is the newest part of a torn file.
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE extent (
    recording TEXT, runs INTEGER, totals INTEGER, messages INTEGER, settled INTEGER, crc INTEGER
);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, recording TEXT NOT NULL, started TEXT NOT NULL, start_s REAL NOT NULL,
    settings TEXT NOT NULL, versions TEXT NOT NULL, closed INTEGER NOT NULL, crc INTEGER
);
CREATE TABLE totals (
    topic TEXT, source TEXT, first INTEGER, messages INTEGER, payload_crcs INTEGER, crc INTEGER,
    PRIMARY KEY (topic, source)
) WITHOUT ROWID;
CREATE TABLE snapshot (
    topic TEXT, key TEXT, source TEXT, seq INTEGER, t REAL, payload BLOB, crc INTEGER,
    PRIMARY KEY (topic, key)
);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY, topic TEXT NOT NULL, source TEXT NOT NULL, seq INTEGER, t REAL,
    received REAL NOT NULL, payload BLOB NOT NULL, problem TEXT, payload_crc INTEGER, crc INTEGER,
    UNIQUE (topic, source, seq)
);
INSERT INTO extent DEFAULT VALUES;
"""
_encode = msgspec.msgpack.Encoder().encode


class DamageError(sqlite3.DatabaseError):
    """The file does not hold what was written to it."""


class Extent(NamedTuple):
    """How many rows the tables have."""

    recording: str
    """The recording's id. Every commit writes it, so that a -wal file shows its owner."""
    runs: int
    totals: int
    messages: int
    settled: int
    """The messages that were in the main file before the last commit."""


_EXTENT_COLUMNS = ", ".join(Extent._fields)


class Total(NamedTuple):
    """The accepted messages of one source on one topic."""

    topic: str
    source: str
    first: int
    messages: int
    payload_crcs: int


def crc(*values: Any) -> int:
    return zlib.crc32(_encode(values))


def stored_float(value: float | None) -> float | None:
    """A number as SQLite gives it back: it has no NaN and no negative zero."""
    return None if value is None or math.isnan(value) else float(value) + 0.0


def with_crcs(message: Sequence[Any]) -> tuple[Any, ...]:
    """A row of `messages`, from the values of `MESSAGE_COLUMNS`."""
    topic, source, seq, t, received, payload, problem = message[:7]
    t, received, payload_crc = stored_float(t), stored_float(received), zlib.crc32(payload)
    rest_crc = crc(topic, source, seq, t, received, problem)
    return topic, source, seq, t, received, payload, problem, payload_crc, rest_crc


def is_intact(row: tuple[Any, ...]) -> bool:
    """Whether a row of `messages`, without its id, agrees with its checksums."""
    try:
        return with_crcs(row) == row
    except TypeError:
        return False


def version_of(db: sqlite3.Connection) -> int:
    """The format version of a database, which must be a recording that we can read."""
    (application,) = db.execute("PRAGMA application_id").fetchone()
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if application != APPLICATION_ID or version < 1:
        raise sqlite3.DatabaseError("not a caromlab recording")
    if version > FORMAT_VERSION:
        raise sqlite3.DatabaseError(
            f"recording format {version} is newer than this caromlab reads"
            f" ({FORMAT_VERSION}); upgrade"
        )
    return version


def scratch_database() -> sqlite3.Connection:
    """An empty database in the temporary folder, which is gone once closed, or if we die."""
    return sqlite3.connect("", isolation_level=None, check_same_thread=False)


def empty_recording() -> sqlite3.Connection:
    db = scratch_database()
    db.executescript(_SCHEMA)
    return db


def add_run(db: sqlite3.Connection, *run: Any) -> None:
    db.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", (*run, crc(*run)))


def add_messages(db: sqlite3.Connection, rows: Iterable[Sequence[Any]]) -> None:
    """Store rows from `with_crcs`. One that is already there is ignored."""
    before = newest_id(db)
    db.executemany("INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    added = db.execute(
        "SELECT topic, source, coalesce(first, new_first), coalesce(messages, 0) + new,"
        " coalesce(payload_crcs, 0) + new_crcs FROM ("
        "   SELECT topic, source, min(id) new_first, count(*) new, sum(payload_crc) new_crcs"
        "   FROM messages NOT INDEXED WHERE id > ? AND problem IS NULL GROUP BY topic, source"
        ") LEFT JOIN totals USING (topic, source)",
        (before,),
    )
    totals = [(*total, crc(*total)) for total in added]
    db.executemany("REPLACE INTO totals VALUES (?, ?, ?, ?, ?, ?)", totals)


def write_extent(db: sqlite3.Connection, settled: int) -> None:
    """Record the tables' sizes. This must be the last step of every transaction."""
    query = "SELECT min(recording), count(*), (SELECT count(*) FROM totals) FROM runs"
    extent = (*db.execute(query).fetchone(), newest_id(db), settled)
    db.execute(
        f"UPDATE extent SET ({_EXTENT_COLUMNS}, crc) = (?, ?, ?, ?, ?, ?)", (*extent, crc(*extent))
    )


def recording_id(db: sqlite3.Connection) -> str | None:
    """Return the recording's id, or None if it cannot be read."""
    with contextlib.suppress(sqlite3.DatabaseError):
        table = "runs" if version_of(db) == 1 else "extent"
        key: str | None = db.execute(f"SELECT min(recording) FROM {table}").fetchone()[0]
        return key
    return None


def newest_id(db: sqlite3.Connection) -> int:
    return db.execute("SELECT max(id) FROM messages").fetchone()[0] or 0


def checked_rows(
    db: sqlite3.Connection, table: str, columns: str, count: int | None = None
) -> list[tuple[Any, ...]]:
    """All rows of a small table, which must agree with their checksums, and number `count`."""
    rows = db.execute(f"SELECT {columns}, crc FROM {table}").fetchall()
    if count not in (None, len(set(rows))) or any(crc(*row[:-1]) != row[-1] for row in rows):
        raise DamageError(f"its table of {table} is damaged")
    return [row[:-1] for row in rows]


def read_extent(db: sqlite3.Connection) -> Extent:
    if not _layout(db) >= _expected_layout():
        raise DamageError("the definition of its tables is damaged")
    return Extent(*checked_rows(db, "extent", _EXTENT_COLUMNS, 1)[0])


def read_totals(db: sqlite3.Connection) -> list[Total]:
    """In the order of each one's first message."""
    rows = checked_rows(db, "totals", ", ".join(Total._fields), read_extent(db).totals)
    return sorted(map(Total._make, rows), key=lambda total: total.first)


def run_rows(db: sqlite3.Connection) -> list[tuple[Any, ...]]:
    if version_of(db) == 1:
        return db.execute(f"SELECT {RUN_COLUMNS} FROM runs ORDER BY id").fetchall()
    return checked_rows(db, "runs", RUN_COLUMNS, read_extent(db).runs)


def find_damage(db: sqlite3.Connection) -> Iterator[str]:
    """All that SQLite and the checksums find wrong."""
    yield from (text for (text,) in db.execute("PRAGMA integrity_check") if text != "ok")
    if version_of(db) == 1:
        return
    try:
        read_totals(db)
        checked_rows(db, "snapshot", "topic, key, source, seq, t, payload")
    except DamageError as error:
        yield str(error)
    written, found, topics = read_extent(db).messages, 0, set()
    query = f"SELECT {MESSAGE_COLUMNS}, payload_crc, crc FROM messages WHERE id BETWEEN 1 AND ?"
    for row in db.execute(query, (written,)):
        found += 1
        if not is_intact(row):
            topics.add(str(row[0]))
    yield from (f"a {topic} message is damaged" for topic in sorted(topics))
    if not written == found == newest_id(db):
        yield f"its messages are not the {written} that were written"


def is_torn(db: sqlite3.Connection) -> bool:
    """Whether a main file, opened alone, has only a part of its last commit."""
    if version_of(db) == 1:
        return False
    extent = read_extent(db)
    try:
        db.execute("PRAGMA writable_schema = OFF")  # Now a short file is an error.
        (whole,) = db.execute(
            "SELECT count(length(payload || '')) FROM messages a NOT INDEXED WHERE id > ? AND ("
            " seq IS NULL OR EXISTS (SELECT 1 FROM messages b"
            " WHERE b.topic = a.topic AND b.source = a.source AND b.seq = a.seq))",
            (extent.settled,),
        ).fetchone()
    except sqlite3.DatabaseError:
        return True
    finally:
        db.execute("PRAGMA writable_schema = ON")
    return bool(whole != extent.messages - extent.settled)


def rebuilt(old: sqlite3.Connection) -> sqlite3.Connection:
    """Return a copy in the current format. A half-written last commit is left out."""
    if version_of(old) == 1:
        query = f"SELECT {MESSAGE_COLUMNS} FROM messages ORDER BY id"
        return _filled(old, map(with_crcs, old.execute(query)), None)
    extent = read_extent(old)
    query = f"SELECT {MESSAGE_COLUMNS}, payload_crc, crc FROM messages ORDER BY id LIMIT ?"
    with contextlib.suppress(sqlite3.DatabaseError):
        return _filled(old, old.execute(query, (extent.messages,)), extent.messages)
    return _filled(old, old.execute(query, (extent.settled,)), extent.settled)


def _filled(
    old: sqlite3.Connection, rows: Iterable[Sequence[Any]], count: int | None
) -> sqlite3.Connection:
    with contextlib.ExitStack() as on_failure:
        db = on_failure.enter_context(contextlib.closing(empty_recording()))
        with db:
            db.execute("BEGIN")
            for run in run_rows(old):
                add_run(db, *run)
            add_messages(db, rows)
            write_extent(db, newest_id(db))
        if count is not None and (newest_id(db) != count or any(find_damage(db))):
            raise DamageError("its messages are damaged")
        on_failure.pop_all()
    return db


def _layout(db: sqlite3.Connection) -> set[tuple[str, ...]]:
    return set(db.execute("SELECT type, name, tbl_name, sql FROM sqlite_master"))


@functools.cache
def _expected_layout() -> set[tuple[str, ...]]:
    with contextlib.closing(empty_recording()) as db:
        return _layout(db)
