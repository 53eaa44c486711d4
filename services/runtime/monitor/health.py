"""Track a session's sample rate, losses and latencies, and raise alarms when data stop arriving."""

import math
import statistics
from collections import deque
from typing import Any

from caromlab.services.rig.senders import EXPERIMENT, model_process
from caromlab.services.runtime.monitor.alarms import Alarm, NotedFaults
from caromlab.services.runtime.tracking.start import GAZE
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import SAMPLE, EyeEvent, Gaze, Tracker
from caromlab.streaming.messages.system import Health
from caromlab.streaming.messages.task import Flip, KeyState, Prediction

_WINDOW_S = 2.0
_SILENT_S = 1.0  # Several times the longest blink, and a hundred times a model's step.
_HEALTH_LASTS_S = 3.0
_MODEL = model_process("")  # How the name of a model's process starts.
_RECENT_S = 5.0
_MAX_UNSAVED = 5000
_MAX_READINGS = 8192


class _Window:
    """The readings of the last `_WINDOW_S` seconds."""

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
        self.noted = NotedFaults()
        self._samples, self._delays_s = _Window(), _Window()
        self._latencies_s: dict[str, _Window] = {}
        self._unsaved: dict[str, Health] = {}
        self._lost_samples = self._frames = self._dropped_frames = 0
        self._focus_lost_t: float | None = None
        self._last: dict[str, float] = {}
        self._lateness: dict[str, _Window] = {}
        self._streaming: set[str] = set()

    def add(self, message: Message) -> None:
        self.noted.add(message)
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
            case KeyState(focus=True):
                self._focus_lost_t = None
            case KeyState() if self._focus_lost_t is None:
                self._focus_lost_t = message.t
            case Health():
                self._unsaved[message.sender] = message

    def _add_prediction(self, prediction: Prediction) -> None:
        window = self._latencies_s.setdefault(prediction.model, _Window())
        window.add(prediction.t, prediction.t - prediction.input_t)
        self._lateness.setdefault(prediction.model, _Window()).add(prediction.t, prediction.late)
        if prediction.time_s > _SILENT_S:  # It follows a trial, and does not answer just once.
            self._streaming.add(prediction.model)

    def stale_models(self, now: float, onset_t: float | None) -> dict[str, float]:
        """Return the models that have stopped, each with the time of its last message.

        `onset_t` is the onset of the running trial, if there is one.
        """
        stopped = {
            model: self._latencies_s[model].last_t
            for model in self._streaming
            if self._silent_in_trial(self._latencies_s[model].last_t, now, onset_t)
        }
        down_t = self.noted.down_t.items()
        return stopped | {w.removeprefix(_MODEL): t for w, t in down_t if w.startswith(_MODEL)}

    def figures(self, now: float, onset_t: float | None) -> dict[str, Any]:
        """Return the figures that the page shows. A figure that is not known is None."""
        stale = self.stale_models(now, onset_t)
        samples = sum(self._samples.since(now - _WINDOW_S))
        linked = GAZE not in self.noted.down_t and self.tracker and self.tracker.connected
        flowing = linked and samples and now - self._samples.last_t < _SILENT_S
        shown = self._frames and EXPERIMENT not in self.noted.down_t
        return {
            "gaze_hz": samples / self._samples.span_s(now) if flowing else 0 if linked else None,
            "gaze_delay_ms": 1000 * self._delays_s.median() if flowing else None,
            "lost_samples": self._lost_samples if linked else None,
            "dropped_frames": self._dropped_frames if shown else None,
            "unsaved": self._waiting(now),
            "latency_ms": {
                m: 1000 * w.median() for m, w in self._latencies_s.items() if m not in stale
            },
            "late": [m for m, w in self._lateness.items() if w.median() > 0 and m not in stale],
        }

    def alarms(self, now: float, onset_t: float | None) -> list[Alarm]:
        """List what is wrong now, apart from the effects of a process being down."""
        down_t = self.noted.down_t
        alarms = [] if GAZE in down_t else self._gaze_alarms(now, onset_t)
        if self._focus_lost_t is not None and EXPERIMENT not in down_t:
            text = "The task window has lost the keyboard: click on it"
            alarms.append(Alarm("alarm", text, self._focus_lost_t))
        if (waiting := self._waiting(now)) > _MAX_UNSAVED:
            alarms.append(Alarm("alarm", f"The disk is behind: {waiting} messages are unsaved"))
        for model, since_t in self.stale_models(now, onset_t).items():
            if model_process(model) not in down_t:
                alarms.append(Alarm("warning", f"{model} has stopped predicting", since_t))
        return alarms

    def _gaze_alarms(self, now: float, onset_t: float | None) -> list[Alarm]:
        if self.tracker is None:
            return []
        if not self.tracker.connected:
            return [Alarm("alarm", "The link to the tracker is down", self.tracker.t)]
        for text, last_t in (
            ("No gaze samples are arriving", self._samples.last_t),
            ("The tracker cannot see the eye", self._last.get("eye", -math.inf)),
        ):
            if self.tracker.rate_hz and self._silent_in_trial(last_t, now, onset_t):
                return [Alarm("alarm", text, max(last_t, self.tracker.t))]
        if self._age_s("loss", now) < _RECENT_S:
            return [Alarm("warning", "The tracker's link lost samples")]
        return []

    @staticmethod
    def _silent_in_trial(last_t: float, now: float, onset_t: float | None) -> bool:
        return onset_t is not None and now - max(last_t, onset_t) > _SILENT_S

    def _waiting(self, now: float) -> int:
        return sum(h.unsaved for h in self._unsaved.values() if now - h.t < _HEALTH_LASTS_S)

    def _age_s(self, what: str, now: float) -> float:
        return now - self._last.get(what, -math.inf)
