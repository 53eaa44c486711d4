"""Start the gaze and LSL processes that a rig asks for."""

import os
from collections.abc import Sequence

from caromlab.services.rig.senders import LSL_KEYS
from caromlab.services.runtime.supervisor import Supervisor
from caromlab.streaming.gaze.settings import TrackerSettings
from caromlab.streaming.geometry import Screen
from caromlab.streaming.lsl.settings import LslSettings

GAZE, OUTLETS, KEYS = "gaze", "lsl-out", LSL_KEYS
"""The names of the processes."""
KEY_LINK_NOTE = "key_link"
"""The kind of the note about the stream of keys: an alarm while it is gone."""

_HERE = "caromlab.services.runtime.tracking"


def start_tracking(
    supervisor: Supervisor,
    tracker: TrackerSettings,
    lsl: LslSettings,
    screen: Screen,
    recording: str | os.PathLike[str],
    keys: Sequence[str] = (),
    idles_first: bool = False,
) -> None:
    """Start the workers, without waiting for them. `keys` are those to take from an LSL stream."""
    if lsl.outlets:  # First, so that it stops last and passes on the last samples.
        supervisor.start(OUTLETS, f"{_HERE}.lsl:run_outlets", lsl, tracker.gives_gaze)
    if lsl.keys_stream:
        supervisor.start(KEYS, f"{_HERE}.lsl:run_key_inlet", lsl, keys)
    if tracker.gives_gaze:
        supervisor.start(
            GAZE,
            f"{_HERE}.gaze:run_gaze",
            *(tracker, lsl, screen, os.fspath(recording), idles_first),
            stall_s=tracker.stall_s,
            stop_s=tracker.stop_s,
        )
