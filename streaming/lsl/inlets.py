"""Receive other programs' LSL streams."""

import contextlib
import time
from typing import Any

import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.channels import CHANNEL_KEYS, OWN_SOURCE_MARK, Description
from caromlab.streaming.gaze.samples import Floats
from caromlab.streaming.gaze.source import Clock
from caromlab.streaming.lsl.library import clock_offset_s

FIND_S = 10.0
FORGET_S = 4.0  # liblsl asks who is there at least every 1.75 s, so one answer may go astray.
_SETTLE_S = 0.6  # liblsl asks again after half a second, so a second sender has answered by then.
_RETRY_S = 0.2
_IDLE_S = 1.0
_WRONG_CLOCK_S = 30.0


class Inlet:
    """One stream, on the session clock. A restarted sender is found again by its name.

    liblsl's own recovery is off: it works only for a sender with a stable source id, and it hides
    the loss, during which a key would stay down.

    A `continuous` stream is one that sends all the time, as gaze does. Of its namesakes on one
    machine, the one that sends is taken, whatever its channels are.
    """

    def __init__(
        self, pylsl: Any, key: str, value: str, clock: Clock, continuous: bool = False
    ) -> None:
        self._continuous, self._heard_s = continuous, time.monotonic()
        self._namesakes: dict[str, Any] = {}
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
            self.connected, self._heard_s = True, time.monotonic()
            self._retry_due_s = self._heard_s + _RETRY_S
            self._namesakes.clear()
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
        """Return the wanted streams. liblsl's own query cannot take a quote in a name."""
        key, value = self._wanted
        return [
            found
            for found in self._resolver.results()
            if (
                value in (found.name(), found.source_id())
                if key == "name"
                else found.type().lower() == value.lower()
                and not found.source_id().endswith(OWN_SOURCE_MARK)
            )
        ]

    def _find(self) -> Any:
        deadline = time.monotonic() + FIND_S
        while not self._matches() and time.monotonic() < deadline:
            time.sleep(0.02)
        time.sleep(_SETTLE_S)
        found = self._matches()
        if self._continuous and len(found) > 1 and len({*map(self._identity, found)}) == 1:
            self._sending(found)
            time.sleep(_IDLE_S)
            found = self._sending(found) or found
        if len(found) != 1:
            seen = ", ".join(
                f"{s.name()!r} (type {s.type()!r}, source id {s.source_id()!r}) on {s.hostname()}"
                for s in self._resolver.results()
            )
            raise StreamingError(
                f"{len(found) or 'no'} LSL streams have the {self._wanted[0]} {self._wanted[1]!r},"
                f" and one is needed; seen: {seen or 'none'}. A stream on another machine needs"
                " `network = true` under [lsl]"
            )
        return found[0]

    def _sending(self, streams: list[Any]) -> list[Any]:
        """Those that have sent something since they were first asked about. This never waits."""
        self._namesakes = {
            found.uid(): self._namesakes.get(found.uid()) or self._new_inlet(found)
            for found in streams
        }
        for inlet in self._namesakes.values():
            with contextlib.suppress(RuntimeError):  # It goes on opening in the background.
                inlet.open_stream(0.0)
        return [found for found in streams if self._namesakes[found.uid()].samples_available()]

    def _new_inlet(self, found: Any) -> Any:
        return self._pylsl.StreamInlet(found, max_buflen=60, recover=False)

    def _open(self, found: Any, timeout_s: float) -> None:
        inlet = self._namesakes.pop(found.uid(), None) or self._new_inlet(found)
        info = inlet.info(timeout_s)
        self._correction_s = inlet.time_correction(timeout_s)
        inlet.open_stream(timeout_s)
        self._inlet, self.info = inlet, info

    def _follow_restart(self) -> None:
        """Check that the sender is still listed, and switch to its successor if not."""
        self._retry_due_s = time.monotonic() + _RETRY_S
        alike = [s for s in self._matches() if self._identity(s) == self._identity(self.info)]
        others = [found for found in alike if found.uid() != self.info.uid()]
        sending = self._sending(others) if self._continuous else []
        replaced = sending and time.monotonic() - self._heard_s > _IDLE_S
        if self._inlet is not None and len(others) < len(alike) and not replaced:
            self.connected = True
            return
        self._break_off()
        for found in sending or others or alike:
            with contextlib.suppress(RuntimeError):  # A dead one stays listed for a while.
                self._open(found, 1.0)
                self.connected = True
                break

    def _break_off(self) -> None:
        self.breaks += self.connected
        self.connected = False

    def _identity(self, info: Any) -> tuple[object, ...]:
        layout = () if self._continuous else (info.channel_count(), info.channel_format())
        return info.name(), info.hostname(), *layout
