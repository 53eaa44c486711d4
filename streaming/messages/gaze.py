"""Messages from a gaze source. Positions are screen pixels from the top left; missing is NaN."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from caromlab.streaming.messages.base import Message

SAMPLE = np.dtype(
    [
        (name, "<f8")
        for name in (
            "time_s",
            "tracker_time_s",
            "left_x_px",
            "left_y_px",
            "left_pupil",
            "right_x_px",
            "right_y_px",
            "right_pupil",
        )
    ]
)
"""One gaze sample. `time_s` is the tracker's time mapped to the session clock."""

Samples = NDArray[np.void]
Eye = Literal["left", "right", "both"]


class Gaze(Message, kw_only=True):
    """All the samples of one poll of the source. `t` is when they arrived."""

    topic = "gaze"

    x_px: float
    y_px: float
    """The newest sample, averaged over the eyes that were seen."""
    samples: bytes
    """Rows of `SAMPLE`."""

    def __post_init__(self) -> None:
        if len(self.samples) % SAMPLE.itemsize:
            raise ValueError(f"samples must be whole rows of {SAMPLE.itemsize} bytes")

    def array(self) -> Samples:
        return np.frombuffer(self.samples, SAMPLE)


class EyeEvent(Message, kw_only=True):
    """A finished fixation, saccade or blink, or a stretch of samples that the link lost."""

    topic = "eye_event"

    kind: Literal["fixation", "saccade", "blink", "lost"]
    eye: Eye
    start_s: float
    end_s: float
    x_px: float = math.nan
    y_px: float = math.nan
    """A fixation's mean position, or where a saccade started."""
    end_x_px: float = math.nan
    end_y_px: float = math.nan
    detected_by: Literal["tracker", "caromlab"] = "tracker"


class Tracker(Message, kw_only=True):
    """What the gaze comes from. Sent at the start, and whenever it changes."""

    topic = "tracker"

    kind: str
    simulated: bool
    """True for all that is not a live eye: synthetic, replayed and mouse gaze."""
    rate_hz: float
    eye: Eye
    screen_px: tuple[int, int]
    connected: bool = True

    def snapshot_key(self) -> str:
        return ""
