"""Play an eye-tracker file as a feed of samples."""

import itertools
from collections.abc import Iterator

import msgspec
import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.channels import GazeInlet
from caromlab.streaming.gaze.files import read_gaze
from caromlab.streaming.gaze.gaze_file import Mode, fit_screen
from caromlab.streaming.gaze.samples import TIME, Row, as_table
from caromlab.streaming.messages.gaze import EyeEvent

_LONGEST_GAP_S = 1.0


class FileFeed:
    """Plays a file at its own rate, over and over, and fitted into the screen.

    Gaps between blocks, and any other of over a second, are closed. `tracker_time_s` stays the
    file's own stamp, so each sample can be traced to its line.
    """

    def __init__(
        self,
        path: str,
        screen_px: tuple[int, int],
        inlet: GazeInlet | None = None,
        loop: bool = True,
    ) -> None:
        self._loop, self.finished = loop, False
        gaze = read_gaze(path, inlet, screen_px)
        if not len(gaze.samples):
            streams = "".join(f"; {s.name!r} is of type {s.type!r}" for s in gaze.streams)
            raise StreamingError(f"{path}: holds no gaze samples{streams}")
        self.rate_hz = min(mode.rate_hz for mode in gaze.modes.values())
        self.eye, self.has_events = gaze.eye, bool(gaze.events)
        self._modes, self._regular = gaze.modes, gaze.regular
        scale, *shift_px = fit_screen(gaze.screen_px, screen_px)
        gaze.move((scale, scale), shift_px)
        self._table = table = as_table(gaze.samples)

        file_s = table[:, TIME].copy()
        steps_s = np.diff(file_s, append=np.inf)
        closed = steps_s > _LONGEST_GAP_S
        closed[[start - 1 for start in gaze.block_starts if start]] = True
        periods_s = np.array([1 / mode.rate_hz for mode in gaze.modes.values()])
        in_force = np.searchsorted([*gaze.modes], np.flatnonzero(closed), "right") - 1
        steps_s[closed] = periods_s[in_force]
        play_s = np.append(0, np.cumsum(steps_s))
        self._play_s, self._length_s = play_s[:-1], float(play_s[-1])
        spans_s = np.interp([(e.start_s, e.end_s) for e in gaze.events], file_s, self._play_s)
        for event, span_s in zip(gaze.events, spans_s.tolist(), strict=True):
            event.start_s, event.end_s = span_s
        self._events = sorted(gaze.events, key=lambda event: event.end_s)
        self._round = self._next_sample = self._next_event = 0

    def modes(self) -> Iterator[tuple[float, Mode]]:
        for count in itertools.count() if self._loop and len(self._modes) > 1 else [0]:
            for start, (rate_hz, eye) in self._modes.items():
                time_s = count * self._length_s + float(self._play_s[start])
                yield time_s, Mode(rate_hz if self._regular else 0.0, eye)

    def until(self, time_s: float, start_s: float) -> tuple[list[Row], list[EyeEvent]]:
        rows: list[Row] = []
        events: list[EyeEvent] = []
        while True:
            round_s = self._round * self._length_s
            rows += self._samples_until(time_s - round_s, start_s + round_s)
            events += self._events_until(time_s - round_s, start_s + round_s)
            self.finished = self._next_sample == len(self._table) and not self._loop
            if self.finished or self._next_sample < len(self._table):
                return rows, events
            self._round, self._next_sample, self._next_event = self._round + 1, 0, 0

    def look(self, x_px: float, y_px: float) -> None:
        """Ignore the request, since recorded gaze cannot be steered."""

    def _samples_until(self, time_s: float, start_s: float) -> list[Row]:
        due = slice(self._next_sample, int(self._play_s.searchsorted(time_s, "right")))
        self._next_sample = max(due.start, due.stop)
        pairs = zip(self._play_s[due].tolist(), self._table[due, 1:].tolist(), strict=True)
        return [(start_s + play_s, *rest) for play_s, rest in pairs]

    def _events_until(self, time_s: float, start_s: float) -> list[EyeEvent]:
        first, events = self._next_event, self._events
        while self._next_event < len(events) and events[self._next_event].end_s <= time_s:
            self._next_event += 1
        return [
            msgspec.structs.replace(e, start_s=start_s + e.start_s, end_s=start_s + e.end_s)
            for e in events[first : self._next_event]
        ]
