"""Read a recording: one SQLite file that holds a session's messages as they were sent."""

import contextlib
import functools
import logging
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import msgspec

from caromlab.streaming.codec import decoder
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.system import Health
from caromlab.streaming.recording_file import open_view, sqlite_errors
from caromlab.streaming.recording_format import (
    MESSAGE_COLUMNS,
    DamageError,
    Total,
    find_damage,
    is_intact,
    read_totals,
    run_rows,
    version_of,
)

_TORN = "its last commit is half-written and there is no -wal file, so that moment may be left out"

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
    """Whether the source closed properly. If not, it may have sent more than is known."""


class Refusal(NamedTuple):
    topic: str
    source: str
    received: float
    problem: str


def read_runs(db: sqlite3.Connection) -> list[Run]:
    version, decode = version_of(db), msgspec.json.decode
    try:
        runs = [
            Run(version, key, started, start_s, decode(settings), decode(versions), bool(closed))
            for key, started, start_s, settings, versions, closed in run_rows(db)
        ]
    except (ValueError, TypeError):
        runs = []
    if not runs:
        raise DamageError("its table of runs is damaged")
    return runs


class Recording:
    """A consistent view of a recording, whether it is finished, crashed or still being written.

    Reading a message that has changed on disk, or a topic that has lost one, raises an error.
    With `checked=False` it gives what the file holds, for looking into damage.
    """

    def __init__(self, path: str | os.PathLike[str], *, checked: bool = True) -> None:
        self.path = Path(path)
        with sqlite_errors(self.path), contextlib.ExitStack() as on_failure:
            self._db, self._torn = open_view(self.path)
            on_failure.callback(self._db.close)
            self.runs = read_runs(self._db)
            on_failure.pop_all()
        self.info = self.runs[0]
        self._checked = checked and self.info.format_version > 1
        if self._torn and checked:
            logging.getLogger("caromlab").warning("%s: %s", self.path, _TORN)

    def read(self, kind: type[M]) -> list[M]:
        """All messages of one type, in order of time."""
        messages = [message for batch in self.batches(kind) for message in batch]
        return sorted(messages, key=lambda message: message.t)

    def batches(self, kind: type[M], size: int = 20_000) -> Iterator[list[M]]:
        """All messages of one type in bounded memory: source by source, each in the order sent."""
        decode = decoder(kind).decode
        with sqlite_errors(self.path):
            try:
                for payloads in self._payloads(kind.topic, size):
                    yield list(map(decode, payloads))
            except (ValueError, TypeError) as error:
                raise DamageError(f"a {kind.topic} message is damaged: {error}") from None

    def rows(self, topics: Iterable[str] | None = None) -> Iterator[Row]:
        """Undecoded messages in order of arrival, those on a lab's own topics included."""
        names = None if topics is None else list(topics)
        query = (
            f"SELECT {MESSAGE_COLUMNS} {', payload_crc, crc' * self._checked} FROM messages"
            " WHERE problem IS NULL"
            " AND (:wanted IS NULL OR topic IN (SELECT value FROM json_each(:wanted))) ORDER BY id"
        )
        wanted = None if names is None else msgspec.json.encode(names).decode()
        count = crcs = 0
        with sqlite_errors(self.path):
            for row in self._db.execute(query, {"wanted": wanted}):
                if self._checked:
                    if not is_intact(row):
                        raise DamageError(f"a {row[0]} message is damaged")
                    count, crcs = count + 1, crcs + row[-2]
                yield Row._make(row[:6])
            if self._checked:
                totals = [t for t in self._totals if names is None or t.topic in names]
                _check_totals(totals, count, crcs)

    def topics(self) -> set[str]:
        """Return the topics that have at least one message."""
        if self._checked:
            return {total.topic for total in self._totals if total.messages}
        query = (  # In this form it reads the index, and hardly any of the messages.
            "SELECT topic FROM (SELECT DISTINCT topic FROM messages) a WHERE EXISTS"
            " (SELECT 1 FROM messages b WHERE b.topic = a.topic AND problem IS NULL)"
        )
        with sqlite_errors(self.path):
            return {topic for (topic,) in self._db.execute(query)}

    def accounts(self) -> list[Account]:
        """Compare what each source says that it sent with what the file holds."""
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
        """List the damage that the checksums and SQLite find. An empty list means none."""
        with sqlite_errors(self.path):
            return [_TORN] * self._torn + list(find_damage(self._db))

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @functools.cached_property
    def _totals(self) -> list[Total]:
        return read_totals(self._db)

    def _payloads(self, topic: str, size: int) -> Iterator[list[bytes]]:
        query = (
            f"SELECT payload {', payload_crc' * self._checked} FROM messages"
            " WHERE topic = ? AND source = ? AND problem IS NULL ORDER BY seq"
        )
        count = total = 0
        for source in self._sources(topic):
            cursor = self._db.execute(query, (topic, source))
            while rows := cursor.fetchmany(size):
                payloads = [row[0] for row in rows]
                if self._checked:
                    crcs = list(map(zlib.crc32, payloads))
                    if crcs != [row[1] for row in rows]:
                        raise ValueError("it differs from its checksum")
                    count, total = count + len(crcs), total + sum(crcs)
                yield payloads
        if self._checked:
            _check_totals([t for t in self._totals if t.topic == topic], count, total)

    def _sources(self, topic: str) -> list[str]:
        if self._checked:
            return [total.source for total in self._totals if total.topic == topic]
        query = "SELECT source FROM messages WHERE topic = ? GROUP BY source ORDER BY min(id)"
        return [source for (source,) in self._db.execute(query, (topic,))]


def _check_totals(totals: list[Total], count: int, crcs: int) -> None:
    if (count, crcs) != (sum(t.messages for t in totals), sum(t.payload_crcs for t in totals)):
        raise DamageError("it is damaged: messages that were written to it cannot be found")
