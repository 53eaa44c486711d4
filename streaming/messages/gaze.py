"""Messages from a gaze source. Positions are screen pixels from the top left; missing is NaN."""

import math
from typing import Literal

import msgspec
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
"""One gaze sample. `time_s` is the tracker's time mapped to the session clock. An eye that is not
tracked, or not seen, is NaN. Pupil size is in the tracker's own units."""

Samples = NDArray[np.void]
Eye = Literal["left", "right", "both"]
Movement = Literal["fixation", "saccade", "pursuit", "blink"]


class Gaze(Message, kw_only=True):
    """The gaze samples from one poll of the tracker. `t` is when they arrived."""

    topic = "gaze"

    x_px: float
    y_px: float
    """The newest sample, averaged over the eyes that were seen."""
    samples: bytes
    """One row of eight little-endian doubles for each sample: `time_s`, `tracker_time_s`, then
    `x_px`, `y_px` and `pupil` of the left eye and of the right eye."""

    def __post_init__(self) -> None:
        if len(self.samples) % SAMPLE.itemsize:
            raise ValueError(f"samples must be whole rows of {SAMPLE.itemsize} bytes")

    def array(self) -> Samples:
        return np.frombuffer(self.samples, SAMPLE)


class EyeEvent(Message, kw_only=True):
    """An eye movement that has ended, or a gap in which samples were lost."""

    topic = "eye_event"

    kind: Literal["fixation", "saccade", "pursuit", "blink", "lost", "tracker_fixation"]
    """A blink lies inside a saccade, unless it lasts only a few samples. A pursuit can lie inside a
    tracker's own fixation. The kind `tracker_fixation` occurs only in exports."""
    eye: Eye
    """Each eye has its own events. Only `lost` can be for both eyes."""
    start_s: float
    end_s: float
    """The times of the first and the last sample."""
    x_px: float = math.nan
    y_px: float = math.nan
    """A fixation's mean position, or where a saccade or a pursuit started."""
    end_x_px: float = math.nan
    end_y_px: float = math.nan
    """Where a saccade or a pursuit ended."""
    detected_by: Literal["tracker", "caromlab"] = "tracker"
    """Who found the event."""
    lost_samples: int = 0
    """For `lost`, the number of missing samples."""


class Tracker(Message, kw_only=True):
    """A description of the source of gaze, sent at the start and whenever it changes."""

    topic = "tracker"

    kind: str
    """The `kind` in the rig's `[tracker]` table."""
    simulated: bool
    """Whether the gaze is fake, synthetic, replayed or made with a mouse."""
    rate_hz: float
    """The nominal sampling rate, or 0 if there is no fixed rate."""
    eye: Eye
    """The eyes that are tracked."""
    screen_px: tuple[int, int]
    """The width and height of the screen."""
    connected: bool = True
    """False while the link to the tracker is down."""
    needs_calibration: bool = False
    """True from each new connection until a calibration passes, if the tracker calibrates."""
    detail: str = ""
    """The tracker's version, the stream's name or the replayed file's name."""
    address: str = ""
    edf: str = ""
    """The tracker's address, and the name of the file that it writes, if any."""

    def snapshot_key(self) -> str:
        return ""


class ClockFit(Message, kw_only=True):
    """The straight line that maps an EyeLink's clock to the session clock, sent each second."""

    topic = "clock_fit"

    tracker_time_s: float
    time_s: float
    """A point on the line."""
    drift_ppm: float
    """How much faster the tracker's clock runs."""
    residual_s: float
    """The root mean square distance of the readings from the line."""
    readings: list[tuple[float, float, float]]
    """The readings since the last fit. Each is the session's time, the tracker's time, and the
    session's time again."""

    def snapshot_key(self) -> str:
        return ""


class Look(Message, kw_only=True):
    """Where the simulated participant wants to look, or where the mouse is."""

    topic = "look"

    x_px: float
    y_px: float
    """The position, which holds until the next message."""

    def snapshot_key(self) -> str:
        return ""


class InterestAreas(Message, kw_only=True):
    """The interest areas of a trial, for an EyeLink's file. Send it after `scene`."""

    topic = "interest_areas"

    trial: int
    """The trial's number."""
    boxes_px: dict[str, tuple[int, int, int, int]]
    """The left, top, right and bottom of each named area."""


class SetupRequest(Message, kw_only=True):
    """A request to calibrate the tracker or check its drift. A `setup_result` answers it."""

    topic = "setup_request"

    action: Literal["calibrate", "drift_check", "cancel"]
    """`cancel` ends the running request, which still gets a result."""
    x_px: float = math.nan
    y_px: float = math.nan
    """The target of a drift check. The default is the screen's centre."""

    def snapshot_key(self) -> str | None:
        return None if self.action == "cancel" else ""


class SetupView(Message, kw_only=True):
    """What the task window should show during a `setup_request`, until the next such message."""

    topic = "setup_view"

    target_px: tuple[float, float] | None = None
    """Where to draw the calibration target, if anywhere."""
    text: str = ""
    """Text for the operator."""
    camera: bool = False
    """Whether to show the newest `camera` image, above the text."""
    beep: Literal["", "target", "good", "error"] = ""
    """A sound to play once."""


class Camera(Message, kw_only=True):
    """The tracker's camera picture of the eye, sent at most 15 times a second."""

    topic = "camera"

    jpeg: bytes
    """A JPEG file. Recordings leave it empty, because it can show a face."""

    def for_recording(self) -> "Camera":
        return msgspec.structs.replace(self, jpeg=b"")


class SetupKey(Message, kw_only=True):
    """A key that was pressed in the task window during a `setup_request`."""

    topic = "setup_key"

    key: str
    """The key's name in pygame, such as `c`, `return` or `page up`."""


class SetupResult(Message, kw_only=True):
    """The result of a calibration or a drift check, sent once gaze is arriving again."""

    topic = "setup_result"

    action: Literal["calibrate", "drift_check"]
    """What was requested."""
    ok: bool
    """Whether the errors are within the rig's limits. It is true if there is nothing to set up."""
    text: str
    """One line for the operator."""
    mean_error_deg: float = math.nan
    max_error_deg: float = math.nan
    """The validation errors of the worse eye. A drift check gives its offset in both fields."""
    errors_from: Literal["tracker", "operator", "caromlab"] = "tracker"
    """Whether the tracker sent the errors, the operator typed them in, or caromlab measured them
    from the samples."""
    tracker_texts: list[str] = []
    """The texts that the tracker sent during the request."""

    def snapshot_key(self) -> str:
        return ""
