"""The session's rates, losses and latencies, and the alarms that follow from them."""

import math
import statistics
from collections import deque
from typing import Any, Literal

import msgspec

from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import SAMPLE, EyeEvent, Gaze, Tracker
from caromlab.streaming.messages.system import Health
from caromlab.streaming.messages.task import Flip, KeyState, Prediction

_WINDOW_S = 2.0
_SILENT_S = 1.0  # Several times the longest blink, and a hundred times a model's step.
_HUB_SILENT_S = 3.0  # The monitor's own `health` comes back to it each second.
_RECENT_S = 5.0
_MAX_UNSAVED = 5000
_MAX_READINGS = 8192


class Alarm(msgspec.Struct):
    level: Literal["warning", "alarm"]
    text: str
    id: str = ""
    """Set on an alarm that stays until the operator dismisses it."""


class _Window:
    """The readings of the last seconds."""

    def __init__(self) -> None:
        self._readings: deque[tuple[float, float]] = deque(maxlen=_MAX_READINGS)
        self.first_t, self.last_t = math.inf, -math.inf

    def add(self, t: float, value: float) -> None:
        self._readings.append((t, value))
        self.first_t, self.last_t = min(self.first_t, t), t

    def since(self, start_t: float) -> list[float]:
        while self._readings and self._readings[0][0] < self.last_t - _WINDOW_S:
            self._readings.popleft()
        return [value for t, value in self._readings if t > start_t]

    def span_s(self, now: float) -> float:
        return min(_WINDOW_S, max(now - self.first_t, 1e-3))

    def median(self) -> float:
        return statistics.median(self.since(-math.inf) or [math.nan])


class SessionHealth:
    """Counts since the monitor joined, and rates over the last two seconds."""

    def __init__(self) -> None:
        self.tracker: Tracker | None = None
        self._samples, self._delays_s = _Window(), _Window()
        self._latencies_s: dict[str, _Window] = {}
        self._unsaved: dict[str, Health] = {}
        self._lost_samples = self._frames = self._dropped_frames = 0
        self._focus = True
        self._last: dict[str, float] = {}
        self._lateness: dict[str, _Window] = {}
        self._streaming: set[str] = set()

    def add(self, message: Message, now: float) -> None:
        self._last["message"] = now
        match message:
            case Gaze(samples=samples) if samples:
                self._samples.add(message.t, len(samples) / SAMPLE.itemsize)
                self._delays_s.add(message.t, message.t - float(message.array()["time_s"][-1]))
                if not math.isnan(message.x_px):
                    self._last["eye"] = message.t
            case EyeEvent(kind="lost"):
                self._lost_samples += message.lost_samples
                self._last["loss"] = message.t
            case Tracker():
                self.tracker = message
            case Flip():
                self._frames += 1
                self._dropped_frames += message.dropped if message.trial else 0
            case Prediction():
                self._add_prediction(message)
            case KeyState():
                self._focus = message.focus
            case Health():
                self._unsaved[message.sender] = message

    def _add_prediction(self, prediction: Prediction) -> None:
        window = self._latencies_s.setdefault(prediction.model, _Window())
        window.add(prediction.t, prediction.t - prediction.input_t)
        self._lateness.setdefault(prediction.model, _Window()).add(prediction.t, prediction.late)
        if prediction.time_s > _SILENT_S:  # It follows a trial, and does not answer just once.
            self._streaming.add(prediction.model)

    def figures(self, now: float) -> dict[str, Any]:
        samples = sum(self._samples.since(now - _WINDOW_S))
        return {
            "gaze_hz": samples / self._samples.span_s(now) if self.tracker or samples else None,
            "nominal_hz": self.tracker.rate_hz if self.tracker else None,
            "gaze_delay_ms": 1000 * self._delays_s.median(),
            "lost_samples": self._lost_samples,
            "dropped_frames": self._dropped_frames if self._frames else None,
            "unsaved": self._waiting(now),
            "latency_ms": {model: 1000 * w.median() for model, w in self._latencies_s.items()},
            "late": [model for model, w in self._lateness.items() if w.median() > 0],
        }

    def alarms(self, now: float, onset_t: float | None) -> list[Alarm]:
        """What is wrong at present. `onset_t` is that of the running trial, if there is one."""
        if self._age_s("message", now) > _HUB_SILENT_S:
            return [Alarm("alarm", "The session does not answer")]
        in_trial = onset_t is not None and now - onset_t > _SILENT_S
        alarms = self._gaze_alarms(now, in_trial)
        if not self._focus:
            alarms.append(Alarm("alarm", "The task window has lost the keyboard: click on it"))
        if (waiting := self._waiting(now)) > _MAX_UNSAVED:
            alarms.append(Alarm("alarm", f"The disk is behind: {waiting} messages are unsaved"))
        for model, window in self._latencies_s.items():
            if in_trial and model in self._streaming and now - window.last_t > _SILENT_S:
                alarms.append(Alarm("warning", f"{model} has stopped predicting"))
        return alarms

    def _gaze_alarms(self, now: float, in_trial: bool) -> list[Alarm]:
        if self.tracker is None:
            return []
        if not self.tracker.connected:
            return [Alarm("alarm", "The link to the tracker is down")]
        if in_trial and self.tracker.rate_hz and now - self._samples.last_t > _SILENT_S:
            return [Alarm("alarm", "No gaze samples are arriving")]
        if in_trial and self.tracker.rate_hz and self._age_s("eye", now) > _SILENT_S:
            return [Alarm("alarm", "The tracker cannot see the eye")]
        if self._age_s("loss", now) < _RECENT_S:
            return [Alarm("warning", "The tracker's link lost samples")]
        return []

    def _waiting(self, now: float) -> int:
        return sum(h.unsaved for h in self._unsaved.values() if now - h.t < _HUB_SILENT_S)

    def _age_s(self, what: str, now: float) -> float:
        return now - self._last.get(what, -math.inf)
