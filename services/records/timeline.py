"""Read any stretch of a recording by its time, without reading the rest."""

import math
import os
from collections.abc import Iterable

from caromlab.services.rig.accepted import Accepted
from caromlab.streaming.codec import decode
from caromlab.streaming.messages.base import Message
from caromlab.streaming.recording import Recording
from caromlab.streaming.recording_file import sqlite_errors
from caromlab.streaming.recording_format import MESSAGE_COLUMNS, DamageError, is_intact

_BLOCK_ROWS = 1024
# A `t` that is a minute from its arrival is on some other clock.
_WHEN = "(CASE WHEN abs(t - received) < 60 THEN t ELSE received END)"

Timed = tuple[float, Message]


class Timeline(Recording):
    """A recording with an index of the times in each block of rows, for some types of message.

    Its play time starts at 0, and leaves out the breaks between runs.
    """

    def __init__(self, path: str | os.PathLike[str], kinds: Iterable[type[Message]]) -> None:
        super().__init__(path)
        self._kinds, self._accepted = tuple(kinds), Accepted(self)
        with sqlite_errors(self.path):
            (last_id,) = self._db.execute("SELECT ifnull(max(id), 0) FROM messages").fetchone()
            query = f"SELECT min({_WHEN}), max({_WHEN}) {_block_of(self._kinds)}"
            self._blocks: list[tuple[int, float, float]] = []
            for first_id in range(0, last_id + 1, _BLOCK_ROWS):
                first_t, last_t = self._db.execute(query, {"first": first_id}).fetchone()
                if first_t is not None:
                    self._blocks.append((first_id, first_t, last_t))
        self.start_t = min((first_t for _, first_t, _ in self._blocks), default=0.0)
        self.end_t = max((last_t for _, _, last_t in self._blocks), default=0.0)
        resumed_t = [run.start_s for run in self.runs[1:] if self.start_t < run.start_s]
        self._breaks = sorted({self._break_at(t) for t in resumed_t if t <= self.end_t})

    def between(
        self, after_t: float, until_t: float, kinds: Iterable[type[Message]] | None = None
    ) -> list[Timed]:
        """Return the accepted messages after `after_t` and up to `until_t`, in order of time."""
        rows = f"{_block_of(kinds or self._kinds)} AND {_WHEN} > :after AND {_WHEN} <= :until"
        found: list[Timed] = []
        for first_id, first_t, last_t in self._blocks:
            if last_t > after_t and first_t <= until_t:
                found += self._select(rows, first=first_id, after=after_t, until=until_t)
        return sorted(found, key=lambda timed: timed[0])

    def all_of(self, kinds: Iterable[type[Message]]) -> list[Timed]:
        """As `between`, over the whole recording. It is quick for types that are rare."""
        return self._select(f"FROM messages WHERE {_is_of(kinds)} ORDER BY 1, id")

    def play_s(self, t: float) -> float:
        return t - self.start_t - sum(min(t, last) - min(t, first) for first, last in self._breaks)

    def session_t(self, play_s: float) -> float:
        t = self.start_t + play_s
        for first_t, last_t in self._breaks:
            t += (last_t - first_t) * (t > first_t)
        return min(max(t, self.start_t), self.end_t)

    def _select(self, rows: str, **values: float) -> list[Timed]:
        query = f"SELECT {_WHEN}, {MESSAGE_COLUMNS} {', payload_crc, crc' * self._checked} {rows}"
        found = []
        with sqlite_errors(self.path):
            for row in self._db.execute(query, values):
                when_t, topic, payload = row[0], row[1], row[6]
                if self._checked and not is_intact(row[1:]):
                    raise DamageError(f"a {topic} message is damaged")
                if self._accepted.accepts(message := decode(topic, payload)):
                    found.append((when_t, message))
        return found

    def _break_at(self, resumed_t: float) -> tuple[float, float]:
        """Return the times of the last message before a resume and of the first after it."""
        edges_t = [t for _, *edges in self._blocks for t in edges]
        before_t = max((t for t in edges_t if t < resumed_t), default=-math.inf)
        after_t = min(t for t in edges_t if t >= resumed_t)
        near_t = [before_t, after_t, *(t for t, _ in self.between(before_t, after_t))]
        return max(t for t in near_t if t < resumed_t), min(t for t in near_t if t >= resumed_t)


def _is_of(kinds: Iterable[type[Message]]) -> str:
    return f"problem IS NULL AND topic IN ({', '.join(repr(kind.topic) for kind in kinds)})"


def _block_of(kinds: Iterable[type[Message]]) -> str:
    ids = f"id BETWEEN :first AND :first + {_BLOCK_ROWS - 1}"
    return f"FROM messages NOT INDEXED WHERE {ids} AND {_is_of(kinds)}"
