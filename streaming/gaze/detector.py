"""Find fixations, saccades and blinks as the samples arrive, for sources that report none."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from caromlab.streaming.gaze.samples import EYE_COLUMNS, TIME
from caromlab.streaming.messages.gaze import Eye, EyeEvent

SPEED_DEG_S = 22.0
NOISE_FACTOR = 4.0
"""A sample is fast if it beats both that speed and this multiple of the recent median speed."""
NOISE_TIME_S = 0.3
WOBBLE_DEG_S = 40.0
"""The eye wobbles as it lands. Only a higher speed than this prolongs a saccade."""
SPAN_S = 0.008
"""Speed is measured over this time, or between neighbours if they are further apart."""
SMALLEST_DEG = 0.3
SETTLE_S = 0.02
"""A saccade covers at least that angle, and is over when the eye has been slow for this long."""
GAP_S = 0.1


class _Point(NamedTuple):
    """A sample, with running totals from which the mean between any two follows."""

    time_s: float
    x: float
    y: float
    seen: int
    total_x: float
    total_y: float


class Detector:
    """Follows each eye apart and names events as an EyeLink does: a blink is inside a saccade."""

    def __init__(self, px_per_deg: float) -> None:
        self._eyes = {EYE_COLUMNS[e][0]: _EyeDetector(e, px_per_deg) for e in _SINGLE_EYES}

    def feed(self, rows: Iterable[Sequence[float]]) -> list[EyeEvent]:
        """The events that these samples complete."""
        for row in rows:
            for x, eye in self._eyes.items():
                eye.add(row[TIME], row[x], row[x + 1])
        return self._collect()

    def finish(self) -> list[EyeEvent]:
        """The events that are still open."""
        for eye in self._eyes.values():
            eye.finish()
        return self._collect()

    def _collect(self) -> list[EyeEvent]:
        events = []
        for eye in self._eyes.values():
            events += eye.found
            eye.found.clear()
        return events


_SINGLE_EYES: tuple[Eye, ...] = ("left", "right")


class _EyeDetector:
    def __init__(self, eye: Eye, px_per_deg: float) -> None:
        self.found: list[EyeEvent] = []
        self._eye, self._degree_px = eye, px_per_deg
        self._usual_deg_s = SPEED_DEG_S / NOISE_FACTOR
        self._judged = 0
        self._reset()

    def _reset(self) -> None:
        self._window: deque[_Point] = deque()
        self._fixation: tuple[_Point, _Point] | None = None
        self._moving: tuple[_Point, _Point] | None = None
        self._settling: _Point | None = None
        self._blink: tuple[_Point, _Point] | None = None
        self._is_saccade = False

    def add(self, time_s: float, x: float, y: float) -> None:
        window, seen = self._window, not math.isnan(x)
        if window and time_s - window[-1].time_s > GAP_S:
            self.finish()
            window = self._window
        if not (window or seen):
            return  # An eye that has not been seen yet may not be tracked at all.
        _, _, _, count, total_x, total_y = window[-1] if window else (0, 0, 0, 0, 0.0, 0.0)
        if seen:
            count, total_x, total_y = count + 1, total_x + x, total_y + y
        point = _Point(time_s, x, y, count, total_x, total_y)
        self._follow_blink(point, seen)
        window.append(point)
        while len(window) > 2 and time_s - window[1].time_s > SPAN_S - 1e-5:
            window.popleft()
        if (span_s := time_s - window[0].time_s) > SPAN_S - 1e-5:
            speed_deg_s = self._angle_deg(window[0], point) / span_s
            self._judge(window[len(window) // 2], speed_deg_s, span_s / (len(window) - 1))

    def finish(self) -> None:
        if self._blink:
            self._report("blink", *self._blink)
        if self._moving and self._is_saccade:
            self._report("saccade", *self._moving)
        elif self._fixation:
            self._report("fixation", self._fixation[0], self._window[-1])
        self._reset()

    def _follow_blink(self, point: _Point, seen: bool) -> None:
        if not seen:
            self._blink = (self._blink[0] if self._blink else point, point)
        elif self._blink:
            self._report("blink", *self._blink)
            self._blink = None

    def _judge(self, point: _Point, speed_deg_s: float, step_s: float) -> None:
        limit_deg_s = max(SPEED_DEG_S, NOISE_FACTOR * self._usual_deg_s)
        if self._is_saccade:
            limit_deg_s = max(limit_deg_s, WOBBLE_DEG_S)
        if not math.isnan(speed_deg_s):
            # Equal steps up and down settle on the median, which saccades hardly move.
            self._judged += 1
            step = max(step_s / NOISE_TIME_S, 1 / self._judged)
            factor = math.exp(math.copysign(step, speed_deg_s - self._usual_deg_s))
            self._usual_deg_s = max(1.0, self._usual_deg_s * factor)
        if not speed_deg_s <= limit_deg_s:  # Also while the eye is not seen.
            self._move_to(point)
        elif self._moving and self._is_saccade:
            self._settling = self._settling or point
            if point.time_s - self._moving[1].time_s >= SETTLE_S:
                self._report("saccade", *self._moving)
                self._fixation, self._moving = (self._settling, point), None
                self._is_saccade = False
        else:
            self._fixation = (self._fixation[0] if self._fixation else point, point)
            self._moving = None

    def _move_to(self, point: _Point) -> None:
        start = self._moving[0] if self._moving else point
        self._moving, self._settling = (start, point), None
        origin = self._fixation[1] if self._fixation else start
        if not (self._is_saccade or self._angle_deg(origin, point) < SMALLEST_DEG):
            self._is_saccade = True
            if self._fixation:
                self._report("fixation", *self._fixation)
            self._fixation = None

    def _angle_deg(self, a: _Point, b: _Point) -> float:
        return math.hypot(b.x - a.x, b.y - a.y) / self._degree_px

    def _report(
        self, kind: Literal["fixation", "saccade", "blink"], first: _Point, last: _Point
    ) -> None:
        event = EyeEvent(
            kind=kind,
            eye=self._eye,
            start_s=first.time_s,
            end_s=last.time_s,
            detected_by="caromlab",
        )
        if kind == "fixation":
            count = last.seen - first.seen + 1
            event.x_px = (last.total_x - first.total_x + first.x) / count
            event.y_px = (last.total_y - first.total_y + first.y) / count
        elif kind == "saccade":
            event.x_px, event.y_px, event.end_x_px, event.end_y_px = (
                first.x,
                first.y,
                last.x,
                last.y,
            )
        self.found.append(event)
