"""Load pylink, open a link and set the tracker up. pylink reports failures as RuntimeError."""

import contextlib
import io
import secrets
import time
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.settings import SampleRate, TrackerSettings
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import Eye

_CONNECTED = 1
_REPLY_WAIT_MS = 200
_EVENTS = "LEFT,RIGHT,FIXATION,SACCADE,BLINK,MESSAGE"

Degrees = Annotated[float, msgspec.Meta(gt=0, le=30)]


class LinkSettings(TrackerSettings, frozen=True):
    """What the driver needs to know, on a real link or a fake one."""

    address: str = ""
    """The host PC's IP address. It has no default."""
    eye: Eye = "right"
    rate_hz: SampleRate = 1000
    calibration: Literal["H3", "HV3", "HV5", "HV9", "HV13"] = "HV9"
    """The pattern of targets."""
    max_mean_error_deg: Degrees = 0.5
    max_error_deg: Degrees = 1.0
    """The gate that a validation must pass: its mean error, and that of its worst point."""
    max_drift_deg: Degrees = 1.5
    """The largest offset that passes a drift check."""

    calibrates = keeps_file = True
    # An EyeLink can take seconds to answer, and its file minutes to arrive. The transfer has a
    # watchdog of its own.
    stall_s, stop_s = 30, 1800


def load_pylink() -> Any:
    """Import SR Research's pylink. The package of that name on PyPI is unrelated."""
    pylink = None
    with contextlib.suppress(ModuleNotFoundError), contextlib.redirect_stdout(io.StringIO()):
        import pylink  # type: ignore[no-redef]
    if not hasattr(pylink, "EyeLink"):
        raise ModuleNotFoundError(
            'an EyeLink needs sr-research-pylink: pip install ".[eyelink]" in your clone'
        )
    return pylink


def connect(pylink: Any, address: str) -> Any:
    try:
        link = pylink.EyeLink(address)
    except RuntimeError as error:
        raise StreamingError(
            f"no EyeLink answers at {address} ({error}); check the cable, the host PC, this"
            " machine's address and its firewall"
        ) from None
    if not is_up(link):
        link.close()
        raise StreamingError(f"the link to {address} is simulated or only listens")
    return link


def is_up(link: Any) -> bool:
    return bool(link.isConnected() == _CONNECTED)


def new_edf_name() -> str:
    """Return a new EDF name: the time in base 36, and two random characters.

    The host overwrites a file of the same name. The name leaves out the participant's id.
    """
    return (
        f"{np.base_repr(int(time.time()) % 36**6 * 36**2 + secrets.randbelow(36**2), 36):0>8}.EDF"
    )


def commands(settings: LinkSettings, screen: Screen) -> list[str]:
    """Return every setting that the data depend on, so that none is left from another user."""
    right_mm, top_mm = 5 * screen.width_cm, 5 * screen.height_cm
    edge_mm = round(float(np.hypot(10 * screen.distance_cm, top_mm)))
    one_eye = [] if settings.eye == "both" else [f"active_eye = {settings.eye.upper()}"]
    return [
        f"screen_pixel_coords = {pixel_corners(screen)}",
        f"screen_phys_coords = {-right_mm:.1f} {top_mm:.1f} {right_mm:.1f} {-top_mm:.1f}",
        f"screen_distance = {edge_mm} {edge_mm}",
        f"binocular_enabled = {'NO' if one_eye else 'YES'}",
        *one_eye,
        f"sample_rate = {settings.rate_hz}",
        f"calibration_type = {settings.calibration}",
        "enable_automatic_calibration = YES",
        "pupil_size_diameter = NO",
        "heuristic_filter 1 2",
        "recording_parse_type GAZE",
        "saccade_velocity_threshold = 30",
        "saccade_acceleration_threshold = 8000",
        "link_sample_data = LEFT,RIGHT,GAZE,GAZERES,AREA,STATUS",
        f"link_event_filter = {_EVENTS}",
        f"file_event_filter = {_EVENTS},BUTTON,INPUT",
        # Asks for the errors of a validation, which are messages while nothing is being recorded.
        "link_nonrecord_events = MESSAGE",
    ]


def pixel_corners(screen: Screen) -> str:
    return f"0 0 {screen.width_px - 1} {screen.height_px - 1}"


def prepare(link: Any, edf: str, settings: LinkSettings, screen: Screen) -> list[str]:
    """Open the EDF file, then send and log the settings. Return those that were refused."""
    link.setOfflineMode()
    if code := link.openDataFile(edf):
        raise RuntimeError(f"it cannot open the file {edf}, code {code}; is its disk full?")
    refused = []
    for command in commands(settings, screen):
        link.sendMessage(f"CAROMLAB_SETTING {command}")
        if not _accepts(link, command):
            refused.append(command)
    if refused and refused[0].startswith("screen_pixel_coords"):
        raise RuntimeError("it refused the screen's size")
    link.sendMessage(f"DISPLAY_COORDS {pixel_corners(screen)}")
    return refused


def _accepts(link: Any, command: str) -> bool:
    """pylink may report a refusal by a code or by an exception."""
    try:
        return not link.sendCommand(command)
    except RuntimeError:
        if not is_up(link):
            raise
        return False


def simulates_gaze(pylink: Any, link: Any) -> bool:
    """Whether the host's mouse stands in for the eye. An old host does not answer."""
    link.readRequest("aux_mouse_simulation")
    for _ in range(_REPLY_WAIT_MS):
        if reply := link.readReply():
            return bool(reply.strip() == "1")
        pylink.msecDelay(1)
    return False


def start_recording(link: Any) -> None:
    """Samples and events, to the file and to the link."""
    link.setOfflineMode()
    if code := link.startRecording(1, 1, 1, 1):
        raise RuntimeError(f"it did not start recording, code {code}")
    if not link.waitForBlockStart(1000, 1, 0):
        raise RuntimeError("it records, but sends no samples")
