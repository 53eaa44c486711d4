"""Start the gaze and LSL processes that a rig asks for."""

import os

from caromlab.services.supervisor import Supervisor
from caromlab.streaming.gaze.settings import TrackerSettings
from caromlab.streaming.geometry import Screen
from caromlab.streaming.lsl.settings import LslSettings

OUTLETS = "lsl-out"

_HERE = "caromlab.services.tracking"
# An EyeLink can take seconds to answer, and its file minutes to arrive. The transfer has a
# watchdog of its own.
_EYELINK_STALL_S, _EYELINK_STOP_S = 30, 1800


def start_tracking(
    supervisor: Supervisor,
    tracker: TrackerSettings,
    lsl: LslSettings,
    screen: Screen,
    recording: str | os.PathLike[str],
) -> list[str]:
    """Give the names of the workers that were started, without waiting for them."""
    names = []
    if lsl.outlets:  # First, so that it stops last and passes on the last samples.
        names.append(OUTLETS)
        supervisor.start(OUTLETS, f"{_HERE}.lsl:run_outlets", lsl, tracker.kind != "none")
    if lsl.keys_stream:
        names.append("lsl-keys")
        supervisor.start("lsl-keys", f"{_HERE}.lsl:run_key_inlet", lsl)
    if tracker.kind != "none":
        names.append("gaze")
        supervisor.start(
            "gaze",
            f"{_HERE}.gaze:run_gaze",
            *(tracker, lsl, screen, os.fspath(recording)),
            stall_s=_EYELINK_STALL_S if tracker.is_eyelink else 10,
            stop_s=_EYELINK_STOP_S if tracker.is_eyelink else 5,
        )
    return names
