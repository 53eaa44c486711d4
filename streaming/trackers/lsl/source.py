"""Gaze from another program's LSL stream."""

import itertools
import math
from typing import Any

import msgspec
import numpy as np

from caromlab.streaming.gaze.channels import GazeInlet, PixelMap, with_preset
from caromlab.streaming.gaze.rates import WINDOW, rate_changes
from caromlab.streaming.gaze.samples import Floats
from caromlab.streaming.gaze.source import Clock, Source, gaze_messages, lost_between
from caromlab.streaming.lsl.inlets import Inlet
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.system import Note

SILENCE_S = 2.0
_GAP_S, _GAP_SAMPLES = 0.05, 5  # Senders stamp with jitter, so only a longer step is a loss.
_POSITIONS_JUDGED = 30  # Enough that a few wild ones do not condemn the units.


class LslSource(Source):
    def __init__(
        self, pylsl: Any, inlet: GazeInlet, screen_px: tuple[int, int], clock: Clock
    ) -> None:
        self._settings, self._screen_px, self._clock = with_preset(inlet), screen_px, clock
        name = self._settings.stream
        key, value = ("name", name) if name else ("type", "Gaze")
        self._inlet = Inlet(pylsl, key, value, clock, continuous=True)
        self._heard_s, self._last_s = clock(), math.nan
        self._changed_s = self._heard_s
        self._describe()

    def _describe(self) -> None:
        """A sender that restarts may have another rate, other eyes or other channels."""
        self._info = info = self._inlet.info
        about = self._inlet.describe()
        self._map = PixelMap(self._settings, about, self._screen_px, _POSITIONS_JUDGED)
        self._recent_s: list[float] = []
        self.tracker = Tracker(
            kind="lsl",
            simulated=info.desc().child("acquisition").child_value("simulated") == "true",
            rate_hz=info.nominal_srate(),
            eye=self._map.eye,
            screen_px=self._screen_px,
            detail=info.name(),
        )

    def poll(self) -> list[Message]:
        values, time_s, stamps_s = self._inlet.pull()
        now_s = self._clock()
        if not len(time_s):
            return self._set_connected(False) if now_s - self._heard_s > SILENCE_S else []
        # The samples that were due before a restart were due at the old rate.
        messages = self._set_connected(True) + self._gaps(time_s[:1])
        if self._info is not self._inlet.info:
            self._describe()
            self.tracker.t = self._changed_s = max(float(time_s[0]), self._changed_s)
        messages += self._follow_rate(time_s)
        rows = self._map.table(values, time_s, stamps_s).tolist()
        self._heard_s = now_s
        return [*messages, *gaze_messages(rows, now_s), *self._gaps(time_s)]

    def _follow_rate(self, time_s: Floats) -> list[Message]:
        """Announce a new rate from the time at which it began, so that nothing seems missing."""
        if self.tracker.rate_hz:
            self._recent_s += time_s.tolist()
        if len(self._recent_s) <= 2 * WINDOW:
            return []
        recent_s, nominal_hz = np.array(self._recent_s), self._info.nominal_srate()
        del self._recent_s[: (len(recent_s) - 1) // WINDOW * WINDOW - WINDOW]
        notes: list[Message] = []
        for start, rate_hz in rate_changes(recent_s, nominal_hz, self.tracker.rate_hz):
            t = self._changed_s = max(float(recent_s[start]), self._changed_s)
            self.tracker = msgspec.structs.replace(self.tracker, t=t, rate_hz=rate_hz)
            text = f"the LSL stream runs at {rate_hz:g} Hz, and declares {nominal_hz:g} Hz"
            notes.append(Note(kind="tracker_mode", text=text, level="warning"))
        return notes

    def _gaps(self, time_s: Floats) -> list[Message]:
        last_s, self._last_s = self._last_s, float(time_s[-1])
        if not self.tracker.rate_hz:
            return []
        longest_s = max(_GAP_S, _GAP_SAMPLES / self.tracker.rate_hz)
        steps = itertools.pairwise([last_s, *time_s.tolist()])
        return [lost_between(a, b, self.tracker) for a, b in steps if b - a > longest_s]

    def _set_connected(self, connected: bool) -> list[Message]:
        if connected == self.tracker.connected:
            return []
        t = self._changed_s = self._clock()
        self.tracker = msgspec.structs.replace(self.tracker, t=t, connected=connected)
        text = f"the LSL stream {self.tracker.detail!r} is {'back' if connected else 'silent'}"
        return [Note(kind="tracker_link", text=text, level="warning" if connected else "alarm")]
