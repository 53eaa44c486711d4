"""Play a recording, or a tracker's file, as a live stream."""

import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from caromlab.envs.errors import InputError
from caromlab.services.rig.accepted import Accepted
from caromlab.services.rig.file import tracker_settings
from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor.launch import Monitor
from caromlab.services.runtime.monitor.page_state import REPLAY_NOTE
from caromlab.services.runtime.supervisor import Supervisor
from caromlab.services.runtime.tracking.start import GAZE, start_tracking
from caromlab.services.runtime.worker import Worker
from caromlab.streaming.codec import decode
from caromlab.streaming.gaze.files import SUFFIXES
from caromlab.streaming.geometry import Screen
from caromlab.streaming.lsl.settings import LslSettings
from caromlab.streaming.messages import gaze, system, task
from caromlab.streaming.messages.base import Message
from caromlab.streaming.recording import Recording

# Commands and requests are left out: played again, they would steer whoever listens.
_PLAYED: tuple[type[Message], ...] = (
    *(task.Session, task.Phase, task.Scene, task.Trial, task.KeyEdge, task.KeyState, task.Flip),
    *(task.Click, task.BallSample, task.Prediction, task.Thought),
    *(gaze.Gaze, gaze.EyeEvent, gaze.Tracker, gaze.SetupResult, system.Note),
)
_OTHER_CLOCK_S = 60.0  # A `t` this far from its arrival is no time to wait for.
_CLOCK_FIELDS = ("t", "input_t", "earliest_t", "start_s", "end_s")


def replay_file(
    path: str | os.PathLike[str],
    *,
    trial: int | None = None,
    port: int = 0,
    monitor: MonitorSettings = MonitorSettings(),  # noqa: B008
    on_ready: Callable[[str, str | None], None] = lambda address, url: None,
) -> None:
    """Play a recording or a gaze file to its end.

    `on_ready` is given the hub's address and the monitor's link. Nothing is left on disk.
    """
    path = Path(path)
    is_gaze = path.suffix.lower() in SUFFIXES
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if is_gaze and trial is not None:
        raise InputError(f"{path}: a gaze file has no trials to start from")
    start_t = -math.inf if is_gaze else _start_t(path, trial)
    with tempfile.TemporaryDirectory(prefix="caromlab-replay-") as folder:
        scratch = Path(folder, "replay.sqlite")
        with Supervisor(scratch, {"replay": path.name}, port=port) as supervisor:
            text = f"Replay of {path.name}"
            supervisor.bus.send(system.Note(kind=REPLAY_NOTE, text=text, level="warning"))
            page = Monitor(supervisor, monitor, controls=False) if monitor.enabled else None
            on_ready(supervisor.address, page.url() if page else None)
            if is_gaze:
                tracker = tracker_settings({"kind": "replay", "file": str(path), "loop": False})
                start_tracking(supervisor, tracker, LslSettings(), Screen(), scratch)
            else:
                target = f"{__name__}:play_recording"
                supervisor.start("replay", target, path, start_t, restart=False, stall_s=None)
            supervisor.wait(GAZE if is_gaze else "replay")


def play_recording(worker: Worker, path: Path, start_t: float) -> None:
    """Send each message when it is due, with its times moved onto this session's clock."""
    bus = worker.connect()
    worker.ready()
    shift_s, next_run_t = 0.0, -math.inf
    with Recording(path) as recording:
        starts_t = [run.start_s for run in recording.runs]
        for due_t, message in _messages(recording, start_t):
            if due_t >= next_run_t:  # Each run follows the last at once, however much later it was.
                shift_s = bus.now() - due_t
                next_run_t = next((t for t in starts_t if t > due_t), math.inf)
            while worker.running() and (wait_s := due_t + shift_s - bus.now()) > 0:
                bus.poll()
                time.sleep(min(wait_s, 0.05))
            if not worker.running():
                return
            bus.send(_as_replayed(message, shift_s))


def _start_t(path: Path, trial: int | None) -> float:
    with Recording(path) as recording:
        scenes = Accepted(recording).read(task.Scene)
    starts = {scene.trial: scene.t for scene in reversed(scenes)}
    if trial is not None and trial not in starts:
        known = f"its trials are {min(starts)} to {max(starts)}" if starts else "it has none"
        raise InputError(f"{path}: there is no trial {trial}; {known}")
    return -math.inf if trial is None else starts[trial]


def _messages(recording: Recording, start_t: float) -> Iterator[tuple[float, Message]]:
    """From a time on, after those that say whose session it is."""
    standing = (task.Session.topic, gaze.Tracker.topic)
    accepted = Accepted(recording)
    for row in recording.rows(kind.topic for kind in _PLAYED):
        due_t = row.t if abs(row.t - row.received) < _OTHER_CLOCK_S else row.received
        if due_t >= start_t or row.topic in standing:
            message = decode(row.topic, row.payload)
            if accepted.accepts(message):
                yield max(due_t, start_t), message


def _as_replayed(message: Message, shift_s: float) -> Message:
    fields = [name for name in _CLOCK_FIELDS if hasattr(message, name)]
    changes = {name: getattr(message, name) + shift_s for name in fields}
    match message:
        case gaze.Gaze():
            samples = message.array().copy()
            samples["time_s"] += shift_s
            changes["samples"] = samples.tobytes()
        case gaze.Tracker():
            changes |= {"kind": "replay", "simulated": True}
    return msgspec.structs.replace(message, **changes)
