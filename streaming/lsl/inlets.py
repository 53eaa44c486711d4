"""Other programs' LSL streams, and gaze from one."""

import contextlib
import itertools
import math
import time
from typing import Any

import msgspec
import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.samples import Floats
from caromlab.streaming.gaze.source import Clock, Source, gaze_messages, lost_between
from caromlab.streaming.lsl.channels import CHANNEL_KEYS, ChannelMap, Description, with_preset
from caromlab.streaming.lsl.library import OWN_SOURCE_MARK, clock_offset_s
from caromlab.streaming.lsl.settings import GazeInlet
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.system import Note

FIND_S = 10.0
SILENCE_S = 2.0
FORGET_S = 4.0  # liblsl asks who is there at least every 1.75 s, so one answer may go astray.
_SETTLE_S = 0.6  # liblsl asks again after half a second, so a second sender has answered by then.
_RETRY_S = 0.2
_GAP_S, _GAP_SAMPLES = 0.05, 5  # Senders stamp with jitter, so only a longer step is a loss.
_WRONG_CLOCK_S = 30.0


class Inlet:
    """One stream, on the session clock. A restarted sender is found again by its name.

    liblsl's own recovery is off: it works only for a sender with a stable source id, and it hides
    the loss, during which a key would stay down.
    """

    def __init__(self, pylsl: Any, key: str, value: str, clock: Clock) -> None:
        self._pylsl, self._clock = pylsl, clock
        self._wanted = key, value
        self._resolver = pylsl.ContinuousResolver(forget_after=FORGET_S)
        self._inlet: Any = None
        self._retry_due_s = 0.0
        self.connected = True
        self.breaks = 0
        """Rises whenever the stream breaks off, or another sender takes it over."""
        try:
            self._open(self._find(), FIND_S)
        except RuntimeError:  # pylsl's TimeoutError and LostError.
            raise StreamingError(
                f"the LSL stream with {key} {value!r} was found but does not answer; check the"
                " sender's firewall"
            ) from None

    def describe(self) -> Description:
        channels, node = [], self.info.desc().child("channels").child("channel")
        while not node.empty():
            channels.append({key: node.child_value(key) for key in CHANNEL_KEYS})
            node = node.next_sibling("channel")
        is_text = self.info.channel_format() == self._pylsl.cf_string
        return Description(self.info.name(), self.info.channel_count(), channels, is_text)

    def pull(self, timeout_s: float = 0.0) -> tuple[Any, Floats, Floats]:
        """The values that wait, their times on the session clock, and the sender's own stamps."""
        values, stamps_s = [], np.empty(0)
        if self._inlet is None:
            time.sleep(timeout_s)
        else:
            try:
                values, stamps_s = self._inlet.pull_chunk(timeout_s, min_samples=1, as_numpy=True)
                self._correction_s = self._inlet.time_correction(0.0)
            except RuntimeError:
                self._inlet = None
                self._break_off()
        if len(stamps_s):
            self.connected, self._retry_due_s = True, time.monotonic() + _RETRY_S
        elif time.monotonic() >= self._retry_due_s:
            self._follow_restart()
        time_s = stamps_s + (self._correction_s + clock_offset_s(self._pylsl, self._clock))
        if len(time_s) and not abs(age_s := self._clock() - time_s[-1]) < _WRONG_CLOCK_S:
            raise StreamingError(
                f"the LSL stream {self.info.name()!r} is stamped {abs(age_s):.0f} s from now: its"
                " sender must stamp samples with LSL's local_clock"
            )
        return values, time_s, stamps_s

    def _matches(self) -> list[Any]:
        """Matched here, as liblsl would read a quote in a name as part of its query."""
        key, value = self._wanted
        return [
            found
            for found in self._resolver.results()
            if (found.name() == value if key == "name" else found.type().lower() == value.lower())
            and not (key == "type" and found.source_id().endswith(OWN_SOURCE_MARK))
        ]

    def _find(self) -> Any:
        deadline = time.monotonic() + FIND_S
        while not self._matches() and time.monotonic() < deadline:
            time.sleep(0.02)
        time.sleep(_SETTLE_S)
        if len(found := self._matches()) != 1:
            seen = ", ".join(
                f"{s.name()!r} of type {s.type()!r} on {s.hostname()}"
                for s in self._resolver.results()
            )
            raise StreamingError(
                f"{len(found) or 'no'} LSL streams have the {self._wanted[0]} {self._wanted[1]!r},"
                f" and one is needed; seen: {seen or 'none'}. A stream on another machine needs"
                " `network = true` under [lsl]"
            )
        return found[0]

    def _open(self, found: Any, timeout_s: float) -> None:
        inlet = self._pylsl.StreamInlet(found, max_buflen=60, recover=False)
        info = inlet.info(timeout_s)
        self._correction_s = inlet.time_correction(timeout_s)
        inlet.open_stream(timeout_s)
        self._inlet, self.info = inlet, info

    def _follow_restart(self) -> None:
        """A sender whose machine went down closed no connection, but it leaves the list."""
        self._retry_due_s = time.monotonic() + _RETRY_S
        alike = [found for found in self._matches() if _shape(found) == _shape(self.info)]
        others = [found for found in alike if found.uid() != self.info.uid()]
        if self._inlet is not None and len(others) < len(alike):
            self.connected = True
            return
        self._break_off()
        for found in others or alike:
            with contextlib.suppress(RuntimeError):  # A dead one stays listed for a while.
                self._open(found, 1.0)
                self.connected = True
                break

    def _break_off(self) -> None:
        self.breaks += self.connected
        self.connected = False


def _shape(info: Any) -> tuple[object, ...]:
    return info.name(), info.hostname(), info.channel_count(), info.channel_format()


class LslSource(Source):
    def __init__(
        self, pylsl: Any, inlet: GazeInlet, screen_px: tuple[int, int], clock: Clock
    ) -> None:
        inlet, self._clock = with_preset(inlet), clock
        key, value = ("name", inlet.stream) if inlet.stream else ("type", "Gaze")
        self._inlet = Inlet(pylsl, key, value, clock)
        info = self._inlet.info
        self._map = ChannelMap(inlet, self._inlet.describe(), screen_px)
        self._heard_s, self._last_s = clock(), math.nan
        self.tracker = Tracker(
            kind="lsl",
            simulated=info.desc().child("acquisition").child_value("simulated") == "true",
            rate_hz=info.nominal_srate(),
            eye=self._map.eye,
            screen_px=screen_px,
            detail=info.name(),
        )

    def poll(self) -> list[Message]:
        values, time_s, stamps_s = self._inlet.pull()
        now_s = self._clock()
        if not len(time_s):
            return self._set_connected(False) if now_s - self._heard_s > SILENCE_S else []
        rows = self._map.table(values, time_s, stamps_s).tolist()
        messages = [*self._set_connected(True), *gaze_messages(rows, now_s), *self._gaps(time_s)]
        self._heard_s, self._last_s = now_s, float(time_s[-1])
        return messages

    def _gaps(self, time_s: Floats) -> list[Message]:
        if not self.tracker.rate_hz:
            return []
        longest_s = max(_GAP_S, _GAP_SAMPLES / self.tracker.rate_hz)
        steps = itertools.pairwise([self._last_s, *time_s.tolist()])
        return [lost_between(a, b, self.tracker) for a, b in steps if b - a > longest_s]

    def _set_connected(self, connected: bool) -> list[Message]:
        if connected == self.tracker.connected:
            return []
        self.tracker = msgspec.structs.replace(self.tracker, connected=connected)
        text = f"the LSL stream {self.tracker.detail!r} is {'back' if connected else 'silent'}"
        return [Note(kind="tracker_link", text=text, level="warning" if connected else "alarm")]
