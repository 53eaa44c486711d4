"""The one writer of a recording."""

import contextlib
import platform
import secrets
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.recording import (
    APPLICATION_ID,
    FORMAT_VERSION,
    open_database,
    read_runs,
    sqlite_errors,
)

_SCHEMA = f"""
PRAGMA page_size = 16384;
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, recording TEXT NOT NULL, started TEXT NOT NULL, start_s REAL NOT NULL,
    settings TEXT NOT NULL, versions TEXT NOT NULL, closed INTEGER NOT NULL
);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY, topic TEXT NOT NULL, source TEXT NOT NULL, seq INTEGER, t REAL,
    received REAL NOT NULL, payload BLOB NOT NULL, problem TEXT, UNIQUE (topic, source, seq)
);
CREATE TABLE snapshot (
    topic TEXT, key TEXT, source TEXT, seq INTEGER, t REAL, payload BLOB, PRIMARY KEY (topic, key)
);
"""
_PACKAGES = (
    *("caromlab", "gymnasium", "msgpack", "msgspec", "numba", "numpy", "pygame-ce", "pylsl"),
    *("pymunk", "pyzmq", "sr-research-pylink"),
)
_MAX_SNAPSHOT = 500


class Entry(NamedTuple):
    """A message as the recorder stores it. `seq` is None if the envelope could not be read."""

    topic: str
    source: str
    seq: int | None
    t: float | None
    received: float
    payload: bytes
    problem: str | None
    snapshot_key: str | None


def create_recording(path: Path, settings: Mapping[str, Any]) -> None:
    """Make an empty recording. An existing file is never touched."""
    run = (secrets.token_hex(8), _utc_now().isoformat(), 0.0, *_provenance(settings))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise StreamingError(f"{path}: exists, and a recording is never overwritten") from None
    try:
        with sqlite_errors(path), contextlib.closing(sqlite3.connect(path)) as db, db:
            db.executescript(_SCHEMA)
            db.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, 0)", run)
    except BaseException:
        path.unlink()
        raise


class Recorder:
    """Appends to a recording, and holds its lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with sqlite_errors(path), contextlib.ExitStack() as stack:
            self._db = stack.enter_context(contextlib.closing(open_database(path)))
            _lock(path, stack)
            # Without fullfsync, macOS leaves a commit in the drive's cache.
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"
            )
            self.run = read_runs(self._db)[-1]
            self._stack = stack.pop_all()

    def resume(self, settings: Mapping[str, Any]) -> None:
        """Start another run. The session clock goes on by the time that has passed."""
        now = _utc_now()
        by_wall = (
            self.run.start_s + (now - datetime.fromisoformat(self.run.started)).total_seconds()
        )
        with self._transaction():
            query = "SELECT received FROM messages ORDER BY id DESC LIMIT 1"
            (newest,) = self._db.execute(query).fetchone() or (self.run.start_s,)
            start_s = max(by_wall, newest + 1)  # The wall clock may have been set back.
            run = (self.run.recording, now.isoformat(), start_s, *_provenance(settings))
            self._db.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, 0)", run)
            self._db.execute("DELETE FROM snapshot")
            self.run = read_runs(self._db)[-1]

    def append(self, entries: Sequence[Entry]) -> None:
        """Put messages on disk. One that is already there, sent again, is ignored."""
        newest = {(e.topic, e.snapshot_key): e for e in entries if e.snapshot_key is not None}
        with self._transaction():
            self._db.executemany(
                "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                [entry[:-1] for entry in entries],
            )
            self._db.executemany(
                "INSERT INTO snapshot VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (topic, key) DO UPDATE"
                " SET source = excluded.source, seq = excluded.seq, t = excluded.t,"
                " payload = excluded.payload WHERE source != excluded.source OR seq < excluded.seq",
                [(*key, e.source, e.seq, e.t, e.payload) for key, e in newest.items()],
            )

    def saved(self, source: str, topic: str, after: int) -> int:
        """The end of the unbroken run of stored sequence numbers that follows `after`."""
        query = "SELECT seq FROM messages WHERE topic = ? AND source = ? AND seq > ? ORDER BY seq"
        with contextlib.closing(self._db.execute(query, (topic, source, after))) as rows:
            for (seq,) in rows:
                if seq != after + 1:
                    break
                after = seq
        return after

    def snapshot(self) -> list[tuple[str, bytes]]:
        """What a late joiner needs, oldest first."""
        query = "SELECT topic, payload FROM snapshot ORDER BY t DESC, seq DESC LIMIT ?"
        return self._db.execute(query, (_MAX_SNAPSHOT,)).fetchall()[::-1]

    def finish(self) -> None:
        """Mark the run as ended in good order, and leave one plain file."""
        with self._transaction():
            self._db.execute("UPDATE runs SET closed = 1 WHERE id = (SELECT max(id) FROM runs)")
        # This fails while a reader has the file open. Its closing then removes the -wal file.
        with contextlib.suppress(sqlite3.OperationalError):
            self._db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")

    def close(self) -> None:
        self._stack.close()

    @contextlib.contextmanager
    def _transaction(self) -> Any:
        with sqlite_errors(self.path), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield


def _lock(path: Path, stack: contextlib.ExitStack) -> None:
    """SQLite's own lock on a file beside the recording: portable, and freed when we die."""
    file = path.with_name(f"{path.name}-lock")
    lock = sqlite3.connect(file, timeout=3, isolation_level=None, check_same_thread=False)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise StreamingError(f"{path}: another session is still writing to it") from None
    stack.callback(file.unlink, missing_ok=True)
    stack.callback(lock.close)


def _provenance(settings: Mapping[str, Any]) -> tuple[str, str]:
    versions = {"python": platform.python_version(), "system": platform.system()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    encode = msgspec.json.encode
    return encode(settings, enc_hook=str).decode(), encode(versions).decode()


def _utc_now() -> datetime:
    return datetime.now(UTC)
