"""Find smooth pursuit in a recording, and measure how well the eye followed the ball."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from caromlab.envs.arrays import Floats
from caromlab.services.records.gaze import Track, track_of
from caromlab.services.records.session import SessionRecord
from caromlab.services.records.trials import TrialRecord
from caromlab.streaming.gaze.labels import find_movements, places
from caromlab.streaming.gaze.movements import GAP_S, PURSUIT
from caromlab.streaming.gaze.pursuit import with_pursuit
from caromlab.streaming.gaze.samples import eye_tracks
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import Eye, EyeEvent, Samples

Places = NDArray[np.complex128]
"""Positions as complex numbers, x + iy."""
Flags = NDArray[np.bool_]

STEP_S = 0.02
"""Gaze and ball are compared at this interval."""
MOST_LAG_STEPS = 25
NEAR_DEG = 3.0
"""Pursuit follows a ball if it is this near to where the ball is at any of the lags."""
VELOCITY_STEPS, SLOWEST_DEG_S = 4, 1.0
STEADY_STEPS, STEADY_CHANGE = (-4, 6, 12), 0.3
"""Gain is measured only away from bounces.

At each of these offsets in steps, the ball's velocity must differ from the present one by less than
this share of its speed.
"""
FEWEST_STEPS = 5


class PursuitMeasures(NamedTuple):
    """How the eye followed the nearest ball. What could not be measured is NaN."""

    pursuit_share: float
    pursuit_gain: float
    pursuit_lag_s: float
    ball_distance_deg: float


HIDDEN = "hidden_"
PURSUIT_COLUMNS = tuple(start + name for start in ("", HIDDEN) for name in PursuitMeasures._fields)


class Balls(NamedTuple):
    """The balls at each frame of a trial. `place_px` and `hidden` have a row for each ball."""

    time_s: Floats
    place_px: Places
    hidden: Flags


class EyeTracks:
    """Collects each eye's samples, which must be added in order of time, to find its pursuit."""

    def __init__(self, batches: Iterable[Samples] = ()) -> None:
        self._parts: dict[Eye, list[Floats]] = {}
        for samples in batches:
            self.add(samples)

    def add(self, samples: Samples) -> None:
        for eye, track in eye_tracks(samples).items():
            self._parts.setdefault(eye, []).append(np.stack(track))

    def events(self, recorded: Sequence[EyeEvent], screen: Screen | None) -> list[EyeEvent]:
        """The recorded events, with pursuit cut out of the fixations."""
        if screen is None:
            return list(recorded)
        tracks = {eye: track_of(parts) for eye, parts in self._parts.items()}
        return with_pursuit(recorded, tracks, screen.px_per_deg)


def pursuit_columns(session: SessionRecord, track: Track, ball: pl.DataFrame) -> pl.DataFrame:
    """`trial` and `PURSUIT_COLUMNS`, for each trial that has gaze and rows in the table `ball`."""
    rows = []
    if (screen := session.screen) and len(ball) and len(track.time_s):
        flips = ball.partition_by("trial", as_dict=True)
        pursuing = in_pursuit(track, screen)
        for trial in session.trials:
            if balls := _balls(trial, flips.get((trial.number,))):
                visible, hidden = following(track, pursuing, balls, screen)
                rows.append((trial.number, *visible, *hidden))
    columns = {"trial": int} | dict.fromkeys(PURSUIT_COLUMNS, float)
    return pl.DataFrame(rows, columns, orient="row").fill_nan(None).select(pl.all().round(6))


def _balls(trial: TrialRecord, flips: pl.DataFrame | None) -> Balls | None:
    """Return the balls' screen positions.

    The first ball is in `flips`, and the task gives others.
    """
    if flips is None or trial.placement is None:
        return None
    flips = flips.filter(pl.col("time_s").is_between(trial.onset_t, trial.end_t))
    if len(flips) < 2:
        return None
    time_s, path_time_s, *states = flips.select("time_s", "path_time_s", "x", "y").to_numpy().T
    x, y = states[:1], states[1:]
    if trial.task and (true := trial.task.ball_states(trial.scene, path_time_s)) is not None:
        x, y = [*x, *true.T[4::4]], [*y, *true.T[5::4]]
    x_px, y_px = trial.placement.to_screen(*_in_picture(trial, np.array([x, y])))
    hidden = np.zeros(x_px.shape, bool)
    hidden[0] = flips["hidden"]
    return Balls(time_s, x_px + 1j * y_px, hidden)


def _in_picture(trial: TrialRecord, places: Floats) -> Floats:
    """Set positions outside the picture to NaN. `places` has the shape (xy, ball, time)."""
    if not trial.task:
        return places
    picture = trial.task.stimulus(trial.shown_scene)
    low, high = np.reshape(picture.bounds, (2, 2, 1, 1))
    outside = np.maximum(low - places, places - high).max(axis=0) > picture.ball_radius
    return np.where(outside, math.nan, places)


def in_pursuit(track: Track, screen: Screen) -> Flags:
    place = places(track.x_px / screen.px_per_deg, track.y_px / screen.px_per_deg)
    pursuing: Flags = (find_movements(track.time_s, place) == PURSUIT) & ~np.isnan(place)
    return pursuing


def following(
    track: Track, pursuing: Flags, balls: Balls, screen: Screen
) -> tuple[PursuitMeasures, PursuitMeasures]:
    """Measure pursuit while the nearest ball was visible, and then while it was hidden."""
    time_s = np.arange(balls.time_s[0], balls.time_s[-1], STEP_S)
    gaze_px, pursued, smooth = _gaze_at(time_s, track, pursuing)
    balls_px = np.array([_at(time_s, balls.time_s, path) for path in balls.place_px])
    apart_deg = screen.angle_deg(gaze_px.real, gaze_px.imag, balls_px.real, balls_px.imag)
    nearest = np.nan_to_num(apart_deg, nan=math.inf).argmin(axis=0)
    distance_deg = np.fmin.reduce(apart_deg)
    hidden = balls.hidden[nearest, balls.time_s.searchsorted(time_s, "right") - 1]

    gaze, paths = _in_degrees(gaze_px, screen), _in_degrees(balls_px, screen)
    lags = np.arange(-MOST_LAG_STEPS, MOST_LAG_STEPS + 1)
    errors_deg = np.abs(gaze - _earlier(paths, nearest, lags))
    gains = _gains(gaze, paths, nearest)
    follows = pursued & (np.fmin.reduce(errors_deg) < NEAR_DEG)

    def during(part: Flags) -> PursuitMeasures:
        seen = part & ~np.isnan(distance_deg)
        return PursuitMeasures(
            pursuit_share=float(pursued[seen].mean()) if seen.any() else math.nan,
            pursuit_gain=_median(gains[part & follows & smooth]),
            pursuit_lag_s=_lag_s(errors_deg[:, part & follows]),
            ball_distance_deg=_median(distance_deg[seen]),
        )

    return during(~hidden), during(hidden)


def _gaze_at(time_s: Floats, track: Track, pursuing: Flags) -> tuple[Places, Flags, Flags]:
    """The gaze, whether it is in pursuit, and whether it stays so while a velocity is measured."""
    ends_s = [time_s[0] - 1, time_s[-1] + 1] if len(time_s) else [0, 0]
    near = slice(*track.time_s.searchsorted(ends_s))
    known_s, place_px = track.time_s[near], track.x_px[near] + 1j * track.y_px[near]
    others = np.cumsum(np.r_[False, True, ~pursuing[near], True])  # None is known past the ends.

    def throughout(span_s: float) -> Any:
        before = known_s.searchsorted(time_s - span_s / 2, "right")
        return others[known_s.searchsorted(time_s + span_s / 2) + 2] == others[before]

    gaze_px = _at(time_s, known_s, place_px)
    return gaze_px, throughout(0) & ~np.isnan(gaze_px), throughout(VELOCITY_STEPS * STEP_S)


def _at(time_s: Floats, known_s: Floats, place: Places) -> Places:
    """Interpolate positions at `time_s`. The result is NaN in a gap and beyond the known times."""
    if not len(known_s):
        return np.full(len(time_s), math.nan, complex)
    steps_s = np.diff(known_s, prepend=-math.inf, append=math.inf)
    gap = steps_s[known_s.searchsorted(time_s, "right")] > GAP_S
    return np.where(gap, math.nan, np.interp(time_s, known_s, place))


def _in_degrees(place_px: Places, screen: Screen) -> Places:
    x_deg, y_deg = screen.to_degrees(place_px.real, place_px.imag)
    return x_deg + 1j * y_deg


def _earlier(values: Places, rows: Any, steps: Any) -> Places:
    """Look back in time.

    Row i has the value of row `rows` of `values`, `steps[i]` steps earlier.
    """
    columns = np.arange(count := values.shape[1]) - np.array(steps)[:, None]
    earlier: Places = values[rows, columns.clip(0, count - 1)]  # Outside the trial, all is still.
    return earlier


def _velocity(paths: Places) -> Places:
    half, rows = VELOCITY_STEPS // 2, np.arange(len(paths))[:, None, None]
    after, before = _earlier(paths, rows, [-half, half]).swapaxes(0, 1)
    velocity: Places = (after - before) / (VELOCITY_STEPS * STEP_S)
    return velocity


def _gains(gaze: Places, paths: Places, nearest: Any) -> Floats:
    """The eye's speed in the ball's direction over the ball's speed, or NaN near a bounce."""
    ball, *around = _earlier(_velocity(paths), nearest, [0, *STEADY_STEPS])
    speed_deg_s = np.abs(ball)
    steady = (np.abs(around - ball) < STEADY_CHANGE * speed_deg_s).all(axis=0)
    along = (_velocity(gaze[None])[0] * ball.conj()).real
    gains: Floats = along / np.where(steady & (speed_deg_s > SLOWEST_DEG_S), speed_deg_s**2, np.nan)
    return gains


def _lag_s(errors_deg: Floats) -> float:
    """Return the lag with the least squared error, refined by a parabola through the best three."""
    errors_deg = errors_deg[:, ~np.isnan(errors_deg).any(axis=0)]
    squared = (errors_deg**2).sum(axis=1)
    best = int(squared.argmin())
    if errors_deg.shape[1] < FEWEST_STEPS or best in (0, len(squared) - 1):
        return math.nan
    before, at, after = squared[best - 1 : best + 2]
    return float(best - MOST_LAG_STEPS + (before - after) / (before - 2 * at + after) / 2) * STEP_S


def _median(values: Floats) -> float:
    values = values[~np.isnan(values)]
    return float(np.median(values)) if len(values) >= FEWEST_STEPS else math.nan
