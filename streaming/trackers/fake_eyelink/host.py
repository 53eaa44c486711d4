"""A stand-in for an EyeLink's host PC: a clock, a file, a queue, and things that go wrong."""

import math
import random
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from caromlab.streaming.gaze import codes
from caromlab.streaming.gaze.detector import Detector
from caromlab.streaming.gaze.samples import LEFT, TIME, UNSEEN
from caromlab.streaming.gaze.source import Clock, Feed
from caromlab.streaming.geometry import Screen
from caromlab.streaming.trackers.fake_eyelink.faults import Faults
from caromlab.streaming.trackers.fake_eyelink.items import Event, MessageItem, Sample, asc_header

LATENCY_S = 0.002
QUEUE_S = 4.0
CLOCK_JITTER_S = 0.0002
BLINK_S, OVERFLOW_S = 0.15, 0.1


class FakeHost:
    """The fake host PC. It catches up whenever it is asked, and writes ASC in place of EDF."""

    def __init__(
        self,
        feed: Feed,
        faults: Faults,
        screen: Screen,
        folder: Path,
        clock: Clock,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self.feed, self.faults, self.screen, self.clock = feed, faults, screen, clock
        self.folder, self.sleep = folder, sleep
        self.calibration_message = ""
        self.queue: deque[tuple[int, Any]] = deque()
        self.last_commands: deque[str] = deque(maxlen=100)
        self.recording = False
        kinds = tuple(codes.END_EVENTS.values())
        self._detector = None if feed.has_events else Detector(screen.px_per_deg, kinds)
        self._file: TextIO | None = None
        self._started_s = clock()
        self._start_stamp_s = round(1000 + time.time() % 1e6, 3)
        self._random = random.Random(0)
        self._block_start_s = -math.inf
        self._dropping = False

    @property
    def elapsed_s(self) -> float:
        """The time since the host started, by its own clock."""
        return (self.clock() - self._started_s) * (1 + self.faults.drift_ppm / 1e6)

    def true_time_s(self, tracker_time_s: Any) -> Any:
        """Convert the host's time to the session's exactly, for checking a clock fit."""
        elapsed_s = tracker_time_s - self._start_stamp_s
        return self._started_s + elapsed_s / (1 + self.faults.drift_ppm / 1e6)

    def read_clock_s(self) -> float:
        return self._start_stamp_s + self.elapsed_s + self._random.gauss(0, CLOCK_JITTER_S)

    def was_unplugged(self, since_s: float) -> bool:
        """Whether the cable has been out at any time from then until now."""
        return any(
            since_s - self.faults.unplugged_s < at_s <= self.elapsed_s
            for at_s in self.faults.unplug_at_s
        )

    def advance(self) -> None:
        rows, events = self.feed.until(self.elapsed_s - LATENCY_S, self._start_stamp_s)
        if self.faults.blink_at_s:
            rows = [
                row[:LEFT] + 2 * UNSEEN
                if self._during(row[TIME], self.faults.blink_at_s, BLINK_S)
                else row
                for row in rows
            ]
        if self._detector:
            events = self._detector.feed(rows)
        if not self.recording:
            return
        for row in rows:
            self._emit_sample(Sample.of(row, self.feed.eye), row[TIME])
        for event in events:
            if event.start_s >= self._block_start_s:
                self._emit(*Event.of(event))
        if (excess := len(self.queue) - int(QUEUE_S * self.feed.rate_hz)) > 0:
            for _ in range(excess):
                self.queue.popleft()
            self.queue.appendleft((codes.LOST_DATA, None))

    def say(self, text: str, over_link: bool = True) -> None:
        item = MessageItem(self._stamp_ms(), text)
        self._write(item.line())
        if over_link:
            self.queue.append((codes.MESSAGE, item))

    def open_file(self, name: str) -> None:
        self.close_file()
        self.folder.mkdir(exist_ok=True)
        # By lines, since a real host keeps its file when our process dies.
        self._file = (self.folder / name).open("w", buffering=1, encoding="utf-8")
        self._write("** Written by the fake EyeLink of caromlab: this is not a person's gaze")

    def close_file(self) -> None:
        self.stop()
        if self._file:
            self._file.close()
        self._file = None

    def start(self) -> None:
        self.advance()
        self.recording, self._block_start_s = True, self._start_stamp_s + self.elapsed_s
        self._write(asc_header(self._stamp_ms(), self.feed.eye, self.feed.rate_hz))

    def stop(self) -> None:
        if self.recording:
            self.advance()
            self.recording = False
            self._write(f"END\t{self._stamp_ms()}\tSAMPLES\tEVENTS")

    def _emit_sample(self, sample: Sample, time_s: float) -> None:
        was_dropping = self._dropping
        self._dropping = self._during(time_s, self.faults.overflow_at_s, OVERFLOW_S)
        if self._dropping:
            self._write(sample.line())
            return
        if was_dropping:
            self.queue.append((codes.LOST_DATA, None))
        self._emit(codes.SAMPLE, sample)

    def _emit(self, code: int, item: Sample | Event) -> None:
        self._write(item.line())
        self.queue.append((code, item))

    def _write(self, line: str) -> None:
        if self._file:
            self._file.write(f"{line}\n")

    def _during(self, time_s: float, starts_s: tuple[float, ...], length_s: float) -> bool:
        since_s = round(time_s - self._start_stamp_s, 5)
        return any(0 <= round(since_s - at_s, 5) < length_s for at_s in starts_s)

    def _stamp_ms(self) -> int:
        return int((self._start_stamp_s + self.elapsed_s) * 1000)
