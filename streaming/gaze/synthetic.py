"""Gaze made from a series of places to look at: a synthetic eye, and the mouse."""

import cmath
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from caromlab.streaming.gaze.gaze_file import Mode
from caromlab.streaming.gaze.samples import UNSEEN, Row, as_samples
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import Eye, EyeEvent, Samples

# Typical of a person at a video tracker; none of these is fitted.
SACCADE_FROM_DEG = 1.0
SACCADE_BASE_S, SACCADE_S_PER_DEG = 0.021, 0.0022
SHORTEST_FIXATION_S = 0.1
LANDING_SD_DEG = 0.2
PURSUIT_LAG_S = 0.06
DRIFT_SD_DEG, DRIFT_TIME_S = 0.08, 0.5
NOISE_SD_DEG = 0.008
MEAN_BLINK_INTERVAL_S, BLINK_S = 5.0, (0.08, 0.2)
PUPIL, PUPIL_SD = 1000.0, 30.0


class PointerFeed:
    """The place last given to `look`, at a fixed rate. Places are complex: x + y i, in pixels."""

    has_events = finished = False

    def __init__(self, screen: Screen, rate_hz: float, eye: Eye) -> None:
        self.rate_hz, self.eye = rate_hz, eye
        self._target = complex(*screen.centre_px)
        self._count = 0

    def look(self, x_px: float, y_px: float) -> None:
        if cmath.isfinite(target := complex(x_px, y_px)):
            self._target = target

    def modes(self) -> Iterator[tuple[float, Mode]]:
        yield 0.0, Mode(self.rate_hz, self.eye)

    def until(self, time_s: float, start_s: float) -> tuple[list[Row], list[EyeEvent]]:
        rows: list[Row] = []
        left, right = self.eye != "right", self.eye != "left"
        while (now_s := self._count / self.rate_hz) <= time_s:
            self._count += 1
            seen = self._see(now_s)
            eyes = (seen if left else UNSEEN) + (seen if right else UNSEEN)
            rows.append((start_s + now_s, now_s, *eyes))
        return rows, []

    def _see(self, now_s: float) -> tuple[float, float, float]:
        return self._target.real, self._target.imag, math.nan


class SyntheticEye(PointerFeed):
    """A simulated eye, with saccades, smooth pursuit, drift, noise and blinks.

    It makes a saccade to a far target, and pursues a near one. The same seed and the same looks at
    the same samples give the same gaze.
    """

    def __init__(self, screen: Screen, rate_hz: float, eye: Eye, seed: int) -> None:
        super().__init__(screen, rate_hz, eye)
        self._degree_px = screen.px_per_deg
        self._random = np.random.default_rng(seed)
        self._normals = self._draw_normals()
        self._place = self._origin = self._landing = self._target
        self._miss = self._drift = 0j
        self._saccade_start_s = self._saccade_end_s = -math.inf
        self._pull = -math.expm1(-1 / (rate_hz * PURSUIT_LAG_S))
        self._keep = math.exp(-1 / (rate_hz * DRIFT_TIME_S))
        self._kick = math.sqrt(1 - self._keep**2)
        self._plan_blink(0.0)

    def _see(self, now_s: float) -> tuple[float, float, float]:
        self._move(now_s)
        self._drift = self._keep * self._drift + self._kick * next(self._normals)
        if now_s >= self._blink_end_s:
            self._plan_blink(now_s)
        if now_s >= self._blink_start_s:
            return UNSEEN
        error_deg = DRIFT_SD_DEG * self._drift + NOISE_SD_DEG * next(self._normals)
        seen = self._place + self._degree_px * error_deg
        return seen.real, seen.imag, PUPIL + PUPIL_SD * self._drift.real

    def _move(self, now_s: float) -> None:
        if now_s < self._saccade_end_s + 1 / self.rate_hz:
            length_s = self._saccade_end_s - self._saccade_start_s
            done = min(1.0, (now_s - self._saccade_start_s) / length_s)
            least_jerk = done**3 * (10 - 15 * done + 6 * done**2)
            self._place = self._origin + least_jerk * (self._landing - self._origin)
            return
        error = self._target + self._miss - self._place
        error_deg = abs(error) / self._degree_px
        if error_deg < SACCADE_FROM_DEG:
            self._place += self._pull * error
        elif now_s >= self._saccade_end_s + SHORTEST_FIXATION_S:
            self._miss = LANDING_SD_DEG * self._degree_px * next(self._normals)
            self._origin, self._landing = self._place, self._target + self._miss
            self._saccade_start_s = now_s
            self._saccade_end_s = now_s + SACCADE_BASE_S + SACCADE_S_PER_DEG * min(error_deg, 90)

    def _plan_blink(self, now_s: float) -> None:
        self._blink_start_s = now_s + 0.5 + self._random.exponential(MEAN_BLINK_INTERVAL_S - 0.5)
        self._blink_end_s = self._blink_start_s + self._random.uniform(*BLINK_S)

    def _draw_normals(self) -> Iterator[complex]:
        while True:
            yield from self._random.standard_normal(2048).view(complex).tolist()


def simulate_gaze(
    time_s: ArrayLike,
    x_px: ArrayLike,
    y_px: ArrayLike,
    duration_s: float,
    screen: Screen | None = None,
    rate_hz: float = 1000,
    seed: int = 0,
) -> Samples:
    """Simulate a right eye that starts at the screen's centre and follows targets.

    Each target holds from its time until the next. The samples run from 0 to `duration_s`.
    """
    eye = SyntheticEye(screen or Screen(), rate_hz, "right", seed)
    rows = []
    for onset_s, x, y in np.column_stack([time_s, x_px, y_px]).tolist():
        rows += eye.until(min(onset_s, duration_s), 0.0)[0]
        eye.look(x, y)
    return as_samples(rows + eye.until(duration_s, 0.0)[0])
