"""Open a recording without changing it or its side files, or disturbing a running session."""

import contextlib
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.recording_format import (
    is_torn,
    rebuilt,
    recording_id,
    scratch_database,
    version_of,
)

DATA_SUFFIXES = ("-wal", "-journal")
"""SQLite's side files that can hold data."""


class Opened(NamedTuple):
    db: sqlite3.Connection
    torn: bool
    """Whether a half-written last commit was left out."""


@contextlib.contextmanager
def sqlite_errors(path: Path) -> Iterator[None]:
    """Report SQLite's failures as one line that names the file."""
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's text can quote damaged bytes.
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            raise StreamingError(f"{path}: the disk is full; what was saved is intact") from None
        raise StreamingError(f"{path}: {error!s:.200}") from None


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def side_files(path: Path) -> list[Path]:
    """Return SQLite's side files of this path that may hold data."""
    found = []
    for file in (beside(path.resolve(), suffix) for suffix in DATA_SUFFIXES):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            found += [file] * (file.stat().st_size > 0)
    return found


def connect(path: Path, options: str = "mode=rw") -> sqlite3.Connection:
    # SQLite takes no host, so a Windows share is written as file:////host/share.
    uri = re.sub("^file://(?!/)", "file:////", path.absolute().as_uri())
    return sqlite3.connect(
        f"{uri}?{options}", uri=True, isolation_level=None, check_same_thread=False
    )


def copy_of(db: sqlite3.Connection) -> sqlite3.Connection:
    """A private copy, made in one short read."""
    with contextlib.ExitStack() as on_failure:
        copy = on_failure.enter_context(contextlib.closing(scratch_database()))
        db.backup(copy)
        on_failure.pop_all()
    return copy


def main_file(path: Path) -> sqlite3.Connection:
    """The file without its side files. It takes no lock, and may be shorter than it says."""
    db = connect(path, "immutable=1")
    db.execute("PRAGMA writable_schema = ON")
    return db


def open_view(path: Path) -> Opened:
    """Open a read-only snapshot of the recording, which may be kept open for any time."""
    if not path.is_file():
        raise StreamingError(f"{path}: no such recording")
    with contextlib.closing(main_file(path)) as alone:
        version_of(alone)
        sides = side_files(path)
        if not sides and is_torn(alone) and not side_files(path):
            return Opened(rebuilt(alone), torn=True)
        own_id = recording_id(alone)
    if not sides and not beside(path.resolve(), "-shm").exists():
        return Opened(_at_rest(path), torn=False)
    try:
        db = _with_side_files(path, sides)
        if not sides or own_id in (None, recording_id(db)):
            return Opened(db, torn=False)
        db.close()
    except sqlite3.DatabaseError as error:
        if not sides or getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_CORRUPT:
            raise
    raise StreamingError(f"{sides[0]}: is damaged, or of another recording; move it away")


def fold_side_files(path: Path) -> None:
    """Move what a crash left in side files into the recording, if it can be written."""
    if side_files(path):
        with contextlib.suppress(sqlite3.Error), contextlib.closing(connect(path)) as db:
            version_of(db)  # SQLite does it as the last connection closes.


def _with_side_files(path: Path, sides: list[Path]) -> sqlite3.Connection:
    # A reader that stayed would keep a running session's commits out of the main file.
    try:
        with contextlib.closing(connect(path, "mode=ro")) as db:
            version_of(db)
            return copy_of(db)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise
    # To recover from a crash, SQLite has to write.
    with tempfile.TemporaryDirectory() as folder:
        for file in (real := path.resolve(), *sides):
            shutil.copyfile(file, Path(folder, file.name))
        with contextlib.closing(connect(Path(folder, real.name))) as db:
            return copy_of(db)


def _at_rest(path: Path) -> sqlite3.Connection:
    """Open a recording that no session is writing."""
    with contextlib.ExitStack() as on_failure:
        # Without locks, SQLite cannot open a file in WAL mode, and so makes no side file for it.
        with contextlib.closing(connect(path, "mode=ro&nolock=1")) as probe:
            finished = recording_id(probe) is not None
        options = "mode=ro" if finished else "immutable=1"
        db = on_failure.enter_context(contextlib.closing(connect(path, options)))
        db.execute("BEGIN")
        version_of(db)
        if not finished:  # It may be resumed while we read.
            return copy_of(db)
        on_failure.pop_all()
    return db
