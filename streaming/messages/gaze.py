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
    """All the samples of one poll of the source. `t` is when they arrived."""

    topic = "gaze"

    x_px: float
    y_px: float
    """The newest sample, averaged over the eyes that were seen."""
    samples: bytes
    """Rows of eight little-endian doubles: time_s, tracker_time_s, then x_px, y_px and pupil of
    the left eye and of the right."""

    def __post_init__(self) -> None:
        if len(self.samples) % SAMPLE.itemsize:
            raise ValueError(f"samples must be whole rows of {SAMPLE.itemsize} bytes")

    def array(self) -> Samples:
        return np.frombuffer(self.samples, SAMPLE)


class EyeEvent(Message, kw_only=True):
    """A finished fixation, saccade, smooth pursuit or blink, or samples that the link lost."""

    topic = "eye_event"

    kind: Literal["fixation", "saccade", "pursuit", "blink", "lost", "tracker_fixation"]
    """A blink lies inside a saccade, as in EyeLink's files, unless it is a dropout of a few
    samples. A tracker's own fixation is sent unchanged, so a pursuit can lie inside it. Exports
    cut that fixation into its parts, and keep it as a `tracker_fixation`, which is never sent."""
    eye: Eye
    """Each eye has its own events. Only `lost` can be for both."""
    start_s: float
    end_s: float
    """Its first and last sample, on the session clock."""
    x_px: float = math.nan
    y_px: float = math.nan
    """A fixation's mean position, or where a saccade or a pursuit started."""
    end_x_px: float = math.nan
    end_y_px: float = math.nan
    """Where a saccade or a pursuit ended."""
    detected_by: Literal["tracker", "caromlab"] = "tracker"
    """Whether the source reported it, or it was found in the samples."""
    lost_samples: int = 0
    """For `lost`: how many samples were due in the stretch."""


class Tracker(Message, kw_only=True):
    """What the gaze comes from. Sent at the start, and whenever it changes."""

    topic = "tracker"

    kind: str
    """The `kind` in the rig's `[tracker]` table, such as eyelink or lsl."""
    simulated: bool
    """True for all that is not a live eye: fake, synthetic, replayed and mouse gaze, and an
    EyeLink whose host simulates gaze with its mouse."""
    rate_hz: float
    """The nominal rate of samples; 0 if they come at no fixed rate."""
    eye: Eye
    """The eyes that are tracked."""
    screen_px: tuple[int, int]
    """The width and height of the screen that positions refer to."""
    connected: bool = True
    """False from a lost link until it is back."""
    needs_calibration: bool = False
    """True from each new connection to a tracker that calibrates, until a calibration passes."""
    detail: str = ""
    """The tracker's version, the stream's name or the replayed file's name."""
    address: str = ""
    edf: str = ""
    """The tracker's address, and the name of its own file, if it is writing one."""

    def snapshot_key(self) -> str:
        return ""


class ClockFit(Message, kw_only=True):
    """The line that maps an EyeLink's time to the session clock. Sent each second."""

    topic = "clock_fit"

    tracker_time_s: float
    time_s: float
    """A point on the line."""
    drift_ppm: float
    """How much faster the tracker's clock runs."""
    residual_s: float
    """The root mean square distance from the line of the readings that it was fitted to."""
    readings: list[tuple[float, float, float]]
    """The raw readings since the last fit: session clock, tracker's clock, session clock."""

    def snapshot_key(self) -> str:
        return ""


class Look(Message, kw_only=True):
    """Where the simulated participant wants to look, or where the mouse is."""

    topic = "look"

    x_px: float
    y_px: float
    """The place, which holds until the next message."""

    def snapshot_key(self) -> str:
        return ""


class InterestAreas(Message, kw_only=True):
    """The parts of a trial's scene, for an EyeLink's file. Send it after the `scene`."""

    topic = "interest_areas"

    trial: int
    """As in `scene`."""
    boxes_px: dict[str, tuple[int, int, int, int]]
    """Each part's name, and the left, top, right and bottom of the box around it."""


class SetupRequest(Message, kw_only=True):
    """The task window asks the source to take over the screen. A `setup_result` ends that."""

    topic = "setup_request"

    action: Literal["calibrate", "drift_check", "cancel"]
    """`cancel` ends the request in progress, which then gets its result."""
    x_px: float = math.nan
    y_px: float = math.nan
    """The target of a drift check; the screen's centre if left out."""

    def snapshot_key(self) -> str | None:
        return None if self.action == "cancel" else ""


class SetupView(Message, kw_only=True):
    """All that the task window should show during a request. Each replaces the last."""

    topic = "setup_view"

    target_px: tuple[float, float] | None = None
    """Where to draw the calibration target, if anywhere."""
    text: str = ""
    """Lines for the operator."""
    camera: bool = False
    """Whether to show the newest `camera` image, above the text."""
    beep: Literal["", "target", "good", "error"] = ""
    """A sound to play once."""


class Camera(Message, kw_only=True):
    """The tracker's view of the eye, with its cross hairs; at most 15 a second."""

    topic = "camera"

    jpeg: bytes
    """The picture, as a JPEG file. It can show a face, so a recording holds it empty."""

    def for_recording(self) -> "Camera":
        return msgspec.structs.replace(self, jpeg=b"")


class SetupKey(Message, kw_only=True):
    """A key pressed in the task window during a request."""

    topic = "setup_key"

    key: str
    """As pygame names it: "c", "return", "escape", "page up"."""


class SetupResult(Message, kw_only=True):
    """How a request ended. Gaze flows again by the time that this is sent."""

    topic = "setup_result"

    action: Literal["calibrate", "drift_check"]
    """As in the request."""
    ok: bool
    """Whether it passed the rig's error gate. True for a source that has nothing to set up."""
    text: str
    """One line for the operator."""
    mean_error_deg: float = math.nan
    max_error_deg: float = math.nan
    """The errors of the validation, for the worse eye. A drift check gives its offset in both."""
    errors_from: Literal["tracker", "operator", "caromlab"] = "tracker"
    """Whether the tracker sent the errors, the operator typed them in from the host's screen, or
    they were measured from the samples."""
    tracker_texts: list[str] = []
    """All that the tracker said during the request, in its own words."""

    def snapshot_key(self) -> str:
        return ""
