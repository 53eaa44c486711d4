"""Read a recording: one SQLite file that holds a session's messages as they were sent."""

import contextlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import msgspec

from caromlab.streaming.codec import decoder
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.system import Health

APPLICATION_ID = int.from_bytes(b"CRML")
FORMAT_VERSION = 1

M = TypeVar("M", bound=Message)


class Run(NamedTuple):
    """One start of a session. Each resume adds another."""

    format_version: int
    recording: str
    """A random id, the same for all runs of one file."""
    started: str
    """UTC, in ISO 8601."""
    start_s: float
    """The session clock at `started`."""
    settings: dict[str, Any]
    versions: dict[str, str]
    closed: bool


class Row(NamedTuple):
    topic: str
    source: str
    seq: int
    t: float
    received: float
    payload: bytes


class Account(NamedTuple):
    """What became of the messages that one source sent on one topic."""

    source: str
    topic: str
    sent: int
    stored: int
    refused: int
    lost: int
    closed: bool
    """Whether the source said goodbye. If not, it may have sent more than is known."""


class Refusal(NamedTuple):
    topic: str
    source: str
    received: float
    problem: str


@contextlib.contextmanager
def sqlite_errors(path: Path) -> Iterator[None]:
    """Report SQLite's failures as one line that names the file."""
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            raise StreamingError(f"{path}: the disk is full; what was saved is intact") from None
        raise StreamingError(f"{path}: {error}") from None


def open_database(path: Path) -> sqlite3.Connection:
    """Open an existing recording, after checking that it is one and that we can read it."""
    if not path.is_file():
        raise StreamingError(f"{path}: no such recording")
    # Not read-only: on closing, SQLite then folds a crashed session's -wal file into the main file.
    db = sqlite3.connect(path.absolute(), isolation_level=None, check_same_thread=False)
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(db.close)
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise StreamingError(f"{path}: not a caromlab recording")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise StreamingError(
                f"{path}: recording format {version} is newer than this caromlab reads"
                f" ({FORMAT_VERSION}); upgrade"
            )
        on_failure.pop_all()
    return db


def read_runs(db: sqlite3.Connection) -> list[Run]:
    query = "SELECT recording, started, start_s, settings, versions, closed FROM runs ORDER BY id"
    decode = msgspec.json.decode
    return [
        Run(FORMAT_VERSION, key, started, start_s, decode(settings), decode(versions), bool(closed))
        for key, started, start_s, settings, versions, closed in db.execute(query)
    ]


class Recording:
    """A consistent view of a recording, whether it is finished, crashed or still being written."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        with sqlite_errors(self.path), contextlib.ExitStack() as on_failure:
            self._db = open_database(self.path)
            on_failure.callback(self._db.close)
            self._db.executescript("PRAGMA query_only = ON; BEGIN")
            self.runs = read_runs(self._db)
            on_failure.pop_all()
        self.info = self.runs[0]

    def read(self, kind: type[M]) -> list[M]:
        """All messages of one type, in order of time."""
        messages = [message for batch in self.batches(kind) for message in batch]
        return sorted(messages, key=lambda message: message.t)

    def batches(self, kind: type[M], size: int = 20_000) -> Iterator[list[M]]:
        """All messages of one type in bounded memory: source by source, each in the order sent."""
        decode = decoder(kind).decode
        query = (
            "SELECT payload FROM messages WHERE topic = ? AND source = ? AND problem IS NULL"
            " ORDER BY seq"
        )
        with sqlite_errors(self.path):
            for source in self._sources(kind.topic):
                cursor = self._db.execute(query, (kind.topic, source))
                while rows := cursor.fetchmany(size):
                    try:
                        yield [decode(payload) for (payload,) in rows]
                    except (ValueError, TypeError) as error:
                        raise StreamingError(
                            f"{self.path}: a {kind.topic} message is damaged: {error}"
                        ) from None

    def rows(self, topics: Iterable[str] | None = None) -> Iterator[Row]:
        """Undecoded messages in order of arrival, those on a lab's own topics included."""
        wanted = None if topics is None else msgspec.json.encode(list(topics)).decode()
        query = (
            "SELECT topic, source, seq, t, received, payload FROM messages WHERE problem IS NULL"
            " AND (:wanted IS NULL OR topic IN (SELECT value FROM json_each(:wanted))) ORDER BY id"
        )
        with sqlite_errors(self.path):
            yield from map(Row._make, self._db.execute(query, {"wanted": wanted}))

    def accounts(self) -> list[Account]:
        """Set each source's own counts and sequence numbers against what is in the file."""
        health = {message.source: message for batch in self.batches(Health) for message in batch}
        counts = {
            (source, topic): (sent, 0, 0)
            for source, last in health.items()
            for topic, sent in last.sent.items()
        }
        query = (
            "SELECT source, topic, max(seq), count(*), count(problem) FROM messages"
            " WHERE seq IS NOT NULL GROUP BY topic, source"
        )
        with sqlite_errors(self.path):
            for source, topic, newest, arrived, refused in self._db.execute(query):
                claimed = counts.get((source, topic), (0,))[0]
                counts[source, topic] = (max(claimed, newest), arrived - refused, refused)
        closed = {source for source, last in health.items() if last.closed}
        return [
            Account(source, topic, sent, stored, refused, sent - stored - refused, source in closed)
            for (source, topic), (sent, stored, refused) in sorted(counts.items())
        ]

    def refused(self) -> list[Refusal]:
        """The messages that broke the protocol. They are kept, but nothing else reads them."""
        query = "SELECT topic, source, received, problem FROM messages WHERE problem IS NOT NULL"
        with sqlite_errors(self.path):
            return list(map(Refusal._make, self._db.execute(query)))

    def check(self) -> list[str]:
        """The damage that SQLite finds in the file: none, if the list is empty."""
        with sqlite_errors(self.path):
            found = [text for (text,) in self._db.execute("PRAGMA integrity_check")]
        return [] if found == ["ok"] else found

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _sources(self, topic: str) -> list[str]:
        query = "SELECT source FROM messages WHERE topic = ? GROUP BY source ORDER BY min(id)"
        return [source for (source,) in self._db.execute(query, (topic,))]
