"""Fit the line that maps a tracker's clock to ours."""

from collections import deque

import numpy as np

from caromlab.streaming.gaze.source import Clock
from caromlab.streaming.messages.gaze import ClockFit

READ_EVERY_S = 0.1
FIT_EVERY_S = 1.0
_KEPT_READINGS = 300  # Half a minute: a crystal's rate wanders with its temperature.
_SLOPE_AFTER_S = 3.0  # Over less, noise would tilt the line more than drift does.
_JUMP_S = 0.05

Reading = tuple[float, float, float]


class TrackerClock:
    """Reads the tracker's clock between two readings of ours, and fits offset and rate."""

    def __init__(self, clock: Clock, tracker_clock: Clock) -> None:
        self._clock, self._tracker_clock = clock, tracker_clock
        self._unreported = [self._read() for _ in range(5)]
        self._readings = deque(self._unreported, _KEPT_READINGS)
        self._read_due_s = self._fit_due_s = clock()
        self._fit()

    def to_session(self, tracker_time_s: float) -> float:
        return self._time_s + self._slope * (tracker_time_s - self._tracker_time_s)

    def poll(self) -> list[ClockFit]:
        """Take a reading and make a new fit, if either is due."""
        if (now_s := self._clock()) < self._read_due_s:
            return []
        self._read_due_s = now_s + READ_EVERY_S
        before_s, tracker_s, after_s = reading = self._read()
        jumped = not before_s - _JUMP_S < self.to_session(tracker_s) < after_s + _JUMP_S
        if jumped:  # Its 32-bit count of milliseconds has wrapped.
            self._readings.clear()
        self._readings.append(reading)
        self._unreported.append(reading)
        if now_s < self._fit_due_s and not jumped:
            return []
        self._fit_due_s = now_s + FIT_EVERY_S
        residual_s = self._fit()
        readings, self._unreported = self._unreported, []
        fit = ClockFit(
            tracker_time_s=self._tracker_time_s,
            time_s=self._time_s,
            drift_ppm=(1 / self._slope - 1) * 1e6,
            residual_s=residual_s,
            readings=readings,
        )
        return [fit]

    def _read(self) -> Reading:
        """Return the fastest of three readings, since the process may be paused during one."""
        tries = [(self._clock(), self._tracker_clock(), self._clock()) for _ in range(3)]
        return min(tries, key=lambda reading: reading[2] - reading[0])

    def _fit(self) -> float:
        before_s, tracker_s, after_s = np.array(self._readings).T
        widths_s = after_s - before_s
        tight = widths_s <= 2 * np.median(widths_s) + 1e-4
        x, y = tracker_s[tight], (before_s + after_s)[tight] / 2
        self._tracker_time_s, self._time_s = float(x.mean()), float(y.mean())
        x, y = x - self._tracker_time_s, y - self._time_s
        self._slope = float(x @ y / (x @ x)) if np.ptp(x) >= _SLOPE_AFTER_S else 1.0
        return float(np.sqrt(np.mean((y - self._slope * x) ** 2)))
