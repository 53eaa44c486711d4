"""Arrays of gaze samples."""

import math

import numpy as np
from numpy.typing import NDArray

from caromlab.streaming.messages.gaze import SAMPLE, Eye, Gaze, Samples

Floats = NDArray[np.float64]
Row = tuple[float, ...]
"""One sample's numbers, in the order of `SAMPLE`."""

TIME, TRACKER_TIME, LEFT, RIGHT, WIDTH = 0, 1, 2, 5, 8
"""Columns of a table of samples. An eye has three: x, y and pupil."""

EYE_COLUMNS: dict[Eye, tuple[int, ...]] = {
    "left": (LEFT,),
    "right": (RIGHT,),
    "both": (LEFT, RIGHT),
}
SINGLE_EYES: tuple[Eye, ...] = ("left", "right")
UNSEEN = (math.nan, math.nan, math.nan)


def as_table(samples: Samples) -> Floats:
    """The same memory, as rows of plain numbers."""
    return samples.view(np.float64).reshape(-1, WIDTH)


def as_samples(rows: Floats | list[Row]) -> Samples:
    return np.ascontiguousarray(rows, np.float64).reshape(-1).view(SAMPLE)


def unseen_table(time_s: Floats) -> Floats:
    """Return rows for a reader to fill in, with these times and no eye seen."""
    table = np.full((len(time_s), WIDTH), np.nan)
    table[:, TIME] = table[:, TRACKER_TIME] = time_s
    return table


def name_eyes(left: bool, right: bool) -> Eye:
    return "both" if left and right else "left" if left else "right"


def mean_position(samples: Samples) -> tuple[Floats, Floats]:
    """Each sample's x and y, averaged over the eyes that were seen."""
    x_px, y_px = (
        (np.fmin(left, right) + np.fmax(left, right)) / 2
        for left, right in (
            (samples["left_x_px"], samples["right_x_px"]),
            (samples["left_y_px"], samples["right_y_px"]),
        )
    )
    return x_px, y_px


def eye_tracks(samples: Samples) -> dict[Eye, tuple[Floats, Floats, Floats]]:
    """The time_s, x_px and y_px of each eye that was ever seen."""
    seen = (eye for eye in SINGLE_EYES if not np.isnan(samples[f"{eye}_x_px"]).all())
    return {
        eye: (samples["time_s"], samples[f"{eye}_x_px"], samples[f"{eye}_y_px"]) for eye in seen
    }


def row_position(row: Row) -> tuple[float, float]:
    """Return `mean_position` of one sample, 20 times faster than NumPy would."""
    _, _, left_x, left_y, _, right_x, right_y, _ = row
    if math.isnan(left_x):
        return right_x, right_y
    if math.isnan(right_x):
        return left_x, left_y
    return (left_x + right_x) / 2, (left_y + right_y) / 2


def gaze_message(rows: list[Row], arrived_t: float) -> Gaze:
    x_px, y_px = row_position(rows[-1])
    return Gaze(t=arrived_t, x_px=x_px, y_px=y_px, samples=as_samples(rows).tobytes())
