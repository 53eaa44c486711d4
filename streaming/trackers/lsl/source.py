"""Gaze from another program's LSL stream."""

import itertools
import math
from typing import Any

import msgspec

from caromlab.streaming.gaze.channels import ChannelMap, GazeInlet, with_preset
from caromlab.streaming.gaze.samples import Floats
from caromlab.streaming.gaze.source import Clock, Source, gaze_messages, lost_between
from caromlab.streaming.lsl.inlets import Inlet
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.system import Note

SILENCE_S = 2.0
_GAP_S, _GAP_SAMPLES = 0.05, 5  # Senders stamp with jitter, so only a longer step is a loss.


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
