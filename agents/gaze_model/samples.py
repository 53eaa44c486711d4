"""Reduce gaze of any sampling rate to the model's rate, by taking each frame's first sample."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caromlab.agents.gaze_model.targets import RATE_HZ
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.errors import InputError

_SACCADE_DEG_S = 20.0
"""A faster mean speed from one frame to the next holds a saccade."""
_LONGEST_STEP = 2
"""A step of more frames than this is a gap. A slow tracker may skip a single frame."""
_STILL_DEG, _STARE_S = 1.0, 1.0
_REACTION_S = 0.15  # A look that began sooner after the onset was not chosen for this scene.
_FAR = 1e6


class FrameSamples(NamedTuple):
    """Gaze samples, with one row for each frame in which the eye was seen."""

    frame: Ints
    time_s: Floats
    place: Floats
    velocity: Floats
    """In scene units a second, or NaN after a gap."""
    weight_s: Floats
    """The time for which the sample counts. It falls in a long stare, which is one look."""
    chosen: Bools
    """False while the eye is still where it was at the onset."""


def check_gaze(time_s: ArrayLike, x: ArrayLike, y: ArrayLike) -> Floats:
    """Check a user's gaze, and return the time, x and y as the three rows of one array."""
    try:
        rows = [np.array(values, dtype=float, ndmin=1) for values in (time_s, x, y)]
    except (TypeError, ValueError):
        raise InputError("gaze is three arrays of numbers: the time, x and y") from None
    if any(row.shape != (rows[0].size,) for row in rows):
        raise InputError(
            "gaze is a time, an x and a y for each sample, "
            "not arrays of the shapes {}, {} and {}".format(*(row.shape for row in rows))
        )
    return np.array(rows)


def frame_at(time_s: ArrayLike) -> Ints:
    """Return each time's frame. A time may be rounded down by up to a millisecond."""
    frames: Ints = np.floor((np.clip(time_s, -1, _FAR) + 1e-3) * RATE_HZ).astype(np.int64)
    return frames


def first_in_frame(gaze: Floats, after: int = -1) -> Ints:
    """Return the index of the first valid sample in each frame later than `after`."""
    seen = np.flatnonzero(np.isfinite(gaze).all(axis=0))
    latest = np.maximum.accumulate(np.append(after, frame_at(gaze[0, seen])))
    return seen[latest[1:] > latest[:-1]]


def is_smooth(velocity: Floats, units_per_deg: float) -> Bools:
    """Whether each velocity is known, and is that of a fixation or of pursuit."""
    smooth: Bools = np.hypot(*velocity.T) < _SACCADE_DEG_S * units_per_deg
    return smooth


class FrameSampler:
    """Downsamples one trial's gaze. The result does not depend on how it is split up."""

    def __init__(self, units_per_deg: float) -> None:
        self._still = _STILL_DEG * units_per_deg
        self._frame = -1
        self._last = self._stare = (-math.inf, math.nan, math.nan)

    def take(self, gaze: Floats) -> FrameSamples | None:
        """Take gaze from `check_gaze`. Return the samples of any new frames, or else None."""
        kept = np.clip(gaze[:, first_in_frame(gaze, self._frame)], -_FAR, _FAR)
        rows = list(map(self._row, frame_at(kept[0]).tolist(), *kept.tolist()))
        return FrameSamples(*map(np.array, zip(*rows, strict=True))) if rows else None

    def _row(self, frame: int, time_s: float, x: float, y: float) -> tuple[object, ...]:
        frames, (last_s, *last) = frame - self._frame, self._last
        step_s = time_s - last_s if frames <= _LONGEST_STEP else math.nan
        if not math.dist((x, y), self._stare[1:]) < self._still:
            self._stare = time_s, x, y
        self._frame, self._last, since_s = frame, (time_s, x, y), self._stare[0]
        weight_s = (
            (frames if step_s > 0 else 1) / RATE_HZ / (1 + ((time_s - since_s) / _STARE_S) ** 2)
        )
        velocity = (x - last[0]) / step_s, (y - last[1]) / step_s
        return frame, time_s, (x, y), velocity, weight_s, since_s > _REACTION_S
