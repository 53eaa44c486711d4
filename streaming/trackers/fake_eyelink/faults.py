"""The `[tracker.faults]` table of a rig file."""

from typing import Annotated, Literal

import msgspec

from caromlab.streaming.trackers.eyelink.link import Degrees

Seconds = Annotated[float, msgspec.Meta(ge=0, le=86_400)]


class Faults(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What goes wrong with the fake EyeLink. Times count from the start of the gaze process."""

    drift_ppm: Annotated[float, msgspec.Meta(ge=-1000, le=1000)] = 0.0
    """How much faster its clock runs."""
    blink_at_s: tuple[Seconds, ...] = ()
    """When the eyes close for 0.15 s."""
    overflow_at_s: tuple[Seconds, ...] = ()
    """When the link loses 0.1 s of samples."""
    unplug_at_s: tuple[Seconds, ...] = ()
    unplugged_s: Seconds = 2.0
    """When the cable is pulled, and for how long."""
    validation_error_deg: Degrees = 0.3
    """The mean error of each validation. The worst point has twice that."""
    sends_errors: bool = True
    """Whether the errors of validations and drift checks come over the link."""
    mouse_simulation: bool = False
    """Whether the host says that its mouse stands in for the eye."""
    large_camera: bool = True
    """Whether the camera's picture has 320 lines, or the 160 of an original EyeLink 1000."""
    transfer: Literal["ok", "short", "hang"] = "ok"
    """How a transfer of its data file ends."""
