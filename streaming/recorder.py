"""Write a session's messages to its recording. No other code writes to a recording."""

import contextlib
import itertools
import logging
import platform
import secrets
import shutil
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from caromlab.streaming import recording_format as tables
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.recording import read_runs
from caromlab.streaming.recording_file import (
    beside,
    connect,
    copy_of,
    main_file,
    open_view,
    side_files,
    sqlite_errors,
)

Change = Callable[[sqlite3.Connection], object]

READER_PATIENCE_S = 3.0
"""How long sources are kept waiting while a reader holds commits out of the main file."""

_OWN_FILES = ("", "-wal", "-shm")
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
    run = (secrets.token_hex(8), _utc_now().isoformat(), 0.0, *_provenance(settings), 0)
    if not path.exists() and (orphans := side_files(path)):  # SQLite would delete them.
        raise StreamingError(
            f"{orphans[0]}: may hold trials of a recording that was moved; put it beside that"
            " recording, named after it in the same way"
        )
    with sqlite_errors(path), contextlib.closing(tables.empty_recording()) as db:
        tables.add_run(db, *run)
        tables.write_extent(db, 0)
        _save_as(db, path)


class Recorder:
    """Appends messages to a recording, and holds the recording's lock.

    Each commit goes to SQLite's -wal file, and is then moved at once into the main file. A spare
    copy is kept in the temporary folder, in case the recording is moved or deleted during the
    session.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        with sqlite_errors(path), contextlib.ExitStack() as on_failure:
            self._stack = on_failure.enter_context(contextlib.ExitStack())
            if not path.is_file():
                raise StreamingError(f"{path}: no such recording")
            _lock(self.path, self._stack)
            copy, renewed = _current_copy(path)
            self._spare: sqlite3.Connection | None = copy
            on_failure.callback(copy.close)
            self.run = read_runs(copy)[-1]
            self._open(restore=copy if renewed else None)
            on_failure.pop_all()

    def resume(self, settings: Mapping[str, Any]) -> None:
        """Start another run. The session clock goes on by the time that has passed."""
        now = _utc_now()
        by_wall = (
            self.run.start_s + (now - datetime.fromisoformat(self.run.started)).total_seconds()
        )
        query = "SELECT received FROM messages ORDER BY id DESC LIMIT 1"
        (newest,) = self._stored.execute(query).fetchone() or (self.run.start_s,)
        start_s = max(by_wall, newest + 1)  # The wall clock may have been set back.
        run = (self.run.recording, now.isoformat(), start_s, *_provenance(settings), 0)

        def change(db: sqlite3.Connection) -> None:
            tables.add_run(db, *run)
            db.execute("DELETE FROM snapshot")

        self._commit(change)
        self.run = read_runs(self._stored)[-1]

    def append(self, entries: Sequence[Entry]) -> None:
        """Save messages to disk. A message that was sent again is saved only once.

        With no entries, this still checks that the file is in place, and moves earlier commits into
        it.
        """
        rows = list(map(tables.with_crcs, entries))
        newest = {(e.topic, e.snapshot_key): e for e in entries if e.snapshot_key is not None}
        latest = [
            (*key, e.source, e.seq, tables.stored_float(e.t), e.payload)
            for key, e in newest.items()
        ]

        def change(db: sqlite3.Connection) -> None:
            tables.add_messages(db, rows)
            db.executemany(
                "INSERT INTO snapshot VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (topic, key)"
                " DO UPDATE SET (source, seq, t, payload, crc) = (excluded.source, excluded.seq,"
                " excluded.t, excluded.payload, excluded.crc)"
                " WHERE source != excluded.source OR seq < excluded.seq",
                [(*row, tables.crc(*row)) for row in latest],
            )

        self._commit(change if entries else None)

    def saved(self, source: str, topic: str, after: int) -> int:
        """Return the highest sequence number up to which all after `after` are stored."""
        query = (
            "SELECT seq, id FROM messages WHERE topic = ? AND source = ? AND seq > ? ORDER BY seq"
        )
        with contextlib.closing(self._stored.execute(query, (topic, source, after))) as rows:
            for seq, number in rows:
                if seq != after + 1 or (number > self._settled and not self._held_up):
                    break
                after = seq
        return after

    def snapshot(self) -> list[tuple[str, bytes]]:
        """Return the latest state for a client that joins late, oldest message first."""
        query = "SELECT topic, payload FROM snapshot ORDER BY t DESC, seq DESC LIMIT ?"
        return self._stored.execute(query, (_MAX_SNAPSHOT,)).fetchall()[::-1]

    def finish(self) -> None:
        """Mark the run as ended in good order, and leave one plain file."""
        crc = tables.crc(*tables.run_rows(self._stored)[-1][:-1], 1)
        query = "UPDATE runs SET closed = 1, crc = ? WHERE id = (SELECT max(id) FROM runs)"
        self._commit(lambda db: db.execute(query, (crc,)))
        with sqlite_errors(self.path):
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # This one waits for readers.
        # This fails while a reader has the file open. The main file is whole all the same.
        with contextlib.suppress(sqlite3.OperationalError):
            self._db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")

    def close(self) -> None:
        self._stack.close()
        if self._spare:
            self._spare.close()

    @property
    def _stored(self) -> sqlite3.Connection:
        """The database in which to look things up: the spare copy, if there is one."""
        return self._spare or self._db

    def _open(self, restore: sqlite3.Connection | None = None) -> None:
        self._db = self._stack.enter_context(contextlib.closing(connect(self.path)))
        # Without fullfsync, macOS leaves a commit in the drive's cache.
        self._db.executescript(
            f"PRAGMA writable_schema = {bool(restore)};"  # It lets a torn file be opened.
            " PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"
        )
        if restore:
            self._db.execute("BEGIN EXCLUSIVE").execute("COMMIT")  # `backup` would wait for ever.
            restore.backup(self._db)
        self._db.executescript(
            "PRAGMA writable_schema = OFF; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0"
        )
        # A first write, since on some file systems an empty -wal file has no lasting identity.
        self._db.execute(f"PRAGMA user_version = {tables.FORMAT_VERSION}")
        self._settled = tables.read_extent(self._db).settled
        self._settled_at, self._held_up = time.monotonic(), False
        self._files = _identities(self.path)
        self._settle()

    def _commit(self, change: Change | None) -> None:
        with sqlite_errors(self.path):
            if change:
                self._keep_spare(change)
                try:
                    self._apply(change, self._db)
                except sqlite3.Error:
                    if self._is_in_place() or not self._spare:
                        raise
            if self._is_in_place():
                self._settle()
            else:
                self._rescue()

    def _apply(self, change: Change, db: sqlite3.Connection) -> None:
        with db:
            db.execute("BEGIN IMMEDIATE")
            change(db)
            tables.write_extent(db, self._settled)

    def _keep_spare(self, change: Change) -> None:
        if self._spare:
            try:
                self._apply(change, self._spare)
            except sqlite3.Error as error:
                self._spare.close()
                self._spare = None
                _warn(f"the temporary folder cannot hold a spare copy of {self.path}: {error}")

    def _settle(self) -> None:
        """Move the commits into the main file, unless a reader is in the way. It never waits."""
        _, frames, moved = self._db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if frames == moved >= 0:
            self._settled = tables.newest_id(self._stored)
            self._settled_at, self._held_up = time.monotonic(), False
        elif not self._held_up and time.monotonic() - self._settled_at > READER_PATIENCE_S:
            self._held_up = True
            _warn(
                f"another program is reading {self.path}; until it stops, new trials are saved in"
                " the -wal file beside it"
            )

    def _is_in_place(self) -> bool:
        if _identities(self.path) != self._files:
            return False
        # A copy onto the file, even of its own earlier self, keeps its identity.
        with contextlib.suppress(sqlite3.Error), contextlib.closing(main_file(self.path)) as db:
            extent = tables.read_extent(db)
            return extent.recording == self.run.recording and extent.messages >= self._settled
        return False

    def _rescue(self) -> None:
        """Write the whole session to its path again. Whatever is there now is kept."""
        names = (beside(self.path, f".displaced-{n}") for n in itertools.count(1))
        aside = next(n for n in names if not any(_identities(n)))
        fresh = beside(self.path, f".rescued-{secrets.token_hex(4)}")
        _save_as(self._stored, fresh)
        try:  # First, or closing would write our last commit into it.
            with contextlib.suppress(FileNotFoundError):
                self.path.rename(aside)
        except PermissionError:  # Windows renames no open file.
            shutil.copyfile(self.path, aside)
            self._db.close()
            self.path.unlink()
        self._stack.close()
        _lock(self.path, self._stack)
        for suffix, now, ours in zip(_OWN_FILES, _identities(self.path), self._files, strict=True):
            if suffix and now == ours:  # All that it holds is in the fresh file.
                beside(self.path, suffix).unlink()
            elif now:
                beside(self.path, suffix).rename(beside(aside, suffix))
        fresh.rename(self.path)
        self._open()
        kept = f"; what was in its place is now {aside.name}" if aside.exists() else ""
        _warn(
            f"{self.path} was moved, replaced or deleted at {datetime.now():%H:%M:%S}; the whole"
            f" session was written there again, and goes on{kept}"
        )


def _current_copy(path: Path) -> tuple[sqlite3.Connection, bool]:
    """Return a private copy in the current format, and whether the file needs rewriting."""
    view, torn = open_view(path)
    with contextlib.closing(view):
        old = tables.version_of(view) < tables.FORMAT_VERSION
        return tables.rebuilt(view) if old else copy_of(view), old or torn


def _save_as(db: sqlite3.Connection, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise StreamingError(f"{path}: exists, and a recording is never overwritten") from None
    try:
        with contextlib.closing(connect(path)) as file:
            file.execute("PRAGMA fullfsync = ON")
            db.backup(file)
    except BaseException:
        path.unlink()
        raise


def _identities(path: Path) -> list[tuple[int, int] | None]:
    return [_identity(beside(path, suffix)) for suffix in _OWN_FILES]


def _identity(file: Path) -> tuple[int, int] | None:
    with contextlib.suppress(FileNotFoundError):
        stat = file.stat()
        return stat.st_dev, stat.st_ino
    return None


def _warn(text: str) -> None:
    logging.getLogger("caromlab").warning(text)


def _lock(path: Path, stack: contextlib.ExitStack) -> None:
    """Lock the recording with SQLite's lock on a side file, which a crash also releases."""
    file = beside(path, "-lock")
    lock = sqlite3.connect(file, timeout=3, isolation_level=None, check_same_thread=False)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise StreamingError(f"{path}: another session is still writing to it") from None

    @stack.callback
    def release() -> None:
        lock.close()
        # On Windows, the next session may have it open already.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            file.unlink()


def _provenance(settings: Mapping[str, Any]) -> tuple[str, str]:
    versions = {"python": platform.python_version(), "system": platform.system()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    encode = msgspec.json.encode
    return encode(settings, enc_hook=str).decode(), encode(versions).decode()


def _utc_now() -> datetime:
    return datetime.now(UTC)
