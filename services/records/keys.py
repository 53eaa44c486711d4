"""Find the key presses, key releases and clicks that belong to each trial."""

import bisect
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from caromlab.services.runtime.keys import DownKeys
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.task import Click, KeyEdge


class KeyHistory:
    """Key edges with an index by time, so that looking up a trial is quick in a long session."""

    def __init__(self, edges: Iterable[KeyEdge] = ()) -> None:
        self._edges = sorted((edge for edge in edges if edge.action), key=lambda edge: edge.t)
        self._times_t = [edge.t for edge in self._edges]
        down = DownKeys()
        self._down_before = [down.presses]
        for edge in self._edges:
            down.take(edge)
            self._down_before.append(down.presses)

    @property
    def left_down(self) -> list[KeyEdge]:
        """The presses that were never released."""
        return self._down_before[-1]

    def between(self, start_t: float, stop_t: float) -> list[KeyEdge]:
        """Return the presses of keys that are down at `start_t`, and all edges from then to
        `stop_t`.
        """
        start = bisect.bisect_left(self._times_t, start_t)
        stop = bisect.bisect_right(self._times_t, stop_t)
        return self._down_before[start] + self._edges[start:stop]


class SessionInput:
    """All keys and clicks of a session.

    The keys of a client that runs trials count only in its own trials. The keys of any other client
    count in all trials. `starters` are the sources that ran trials, `onsets_t` are the sorted
    onsets, and `health` are the messages that show how long each source was alive.
    """

    def __init__(
        self,
        edges: Sequence[KeyEdge],
        starters: Collection[str],
        onsets_t: Sequence[float],
        health: Iterable[Message],
        clicks: Sequence[Click],
    ) -> None:
        self._clicks = clicks
        own = defaultdict(list)
        for edge in edges:
            own[edge.source].append(edge)
        self._own = {source: KeyHistory(own[source]) for source in starters}
        shared = [edge for edge in edges if edge.forced or edge.source not in starters]
        left = [p for source in own.keys() - starters for p in KeyHistory(own[source]).left_down]
        lives = _SourceLifetimes([*edges, *health] if left else [])
        releases, self._lost_t = [], []
        for press in left:
            # No one saw this key go up. It must not outlast the trial in which its source died.
            last_t = lives.last_t[press.source]
            next_onset_t = _first_after(onsets_t, last_t)
            release_t = min(math.nextafter(next_onset_t, -math.inf), lives.restart_t(press))
            releases.append(replace(press, t=release_t, down=False))
            self._lost_t.append(last_t)
        self._shared = KeyHistory(shared + releases)
        self._lost_t.sort()

    def between(self, source: str, start_t: float, stop_t: float) -> list[KeyEdge | Click]:
        """Like `KeyHistory.between`, for a trial that `source` ran, and with the clicks too."""
        histories = self._own[source], self._shared
        edges = [edge for history in histories for edge in history.between(start_t, stop_t)]
        start = bisect.bisect_left(self._clicks, start_t, key=lambda click: click.t)
        stop = bisect.bisect_right(self._clicks, stop_t, key=lambda click: click.t)
        near = self._clicks[start:stop]
        clicks = [c for c in near if c.source == source or c.source not in self._own]
        return [*sorted(edges, key=lambda edge: edge.t), *clicks]

    def lost_between(self, start_t: float, stop_t: float) -> bool:
        """Whether a source of keys fell silent for good with a key down."""
        return _first_after(self._lost_t, start_t) < stop_t


class _SourceLifetimes:
    """The times of each source's first and last message."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self.last_t: dict[str, float] = {}
        self._starts_t: dict[str, list[float]] = defaultdict(list)
        for message in sorted(messages, key=lambda message: message.t):
            if message.source not in self.last_t:
                self._starts_t[message.sender].append(message.t)
            self.last_t[message.source] = message.t

    def restart_t(self, message: Message) -> float:
        """When the client that sent a message came back under its name, if it did."""
        return _first_after(self._starts_t[message.sender], self.last_t[message.source])


def _first_after(times_t: Sequence[float], t: float) -> float:
    index = bisect.bisect_right(times_t, t)
    return times_t[index] if index < len(times_t) else math.inf
