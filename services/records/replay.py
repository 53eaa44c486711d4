"""Play a recording, or a tracker's file, as a live stream."""

import math
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from caromlab.envs.errors import InputError, naming
from caromlab.services.records.assembly import assemble_trials
from caromlab.services.records.player import PLAYED, Player
from caromlab.services.records.timeline import Timeline
from caromlab.services.records.trials import check_trial_number
from caromlab.services.rig.accepted import Accepted
from caromlab.services.rig.file import tracker_settings
from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor.access import Access
from caromlab.services.runtime.monitor.launch import Monitor
from caromlab.services.runtime.monitor.page_state import REPLAY_NOTE
from caromlab.services.runtime.supervisor import Supervisor
from caromlab.services.runtime.tracking.start import GAZE, start_tracking
from caromlab.services.runtime.worker import Worker
from caromlab.streaming.gaze.files import SUFFIXES
from caromlab.streaming.geometry import Screen
from caromlab.streaming.lsl.settings import LslSettings
from caromlab.streaming.messages import system, task
from caromlab.streaming.messages.base import Message
from caromlab.streaming.recording import Recording

_PLAYER = "replay"
_GO_NOTE = "replay_ready"
_ROUND_S = 0.001


def replay_file(
    path: str | os.PathLike[str],
    *,
    trial: int | None = None,
    port: int = 0,
    monitor: MonitorSettings = MonitorSettings(),  # noqa: B008
    review: bool = False,
    on_ready: Callable[[str, str | None], None] = lambda address, url: None,
) -> None:
    """Play a recording or a gaze file.

    With `review`, a recording waits for the monitor's page, and stays open until Ctrl-C. Without
    it or without a monitor, it plays to its end at once, as a gaze file always does.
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
            supervisor.bus.send(_mark(path))
            if is_gaze:
                page = Monitor(supervisor, monitor, controls=False) if monitor.enabled else None
                on_ready(supervisor.address, page.url() if page else None)
                tracker = tracker_settings({"kind": "replay", "file": str(path), "loop": False})
                start_tracking(supervisor, tracker, LslSettings(), Screen(), scratch)
            else:
                access = Access(monitor, controls=True) if monitor.enabled else None
                arguments = (f"{__name__}:play_recording", path, start_t, access, review)
                supervisor.start(_PLAYER, *arguments, restart=False, stall_s=None)
                page_port = supervisor.wait_ready(_PLAYER)[_PLAYER]
                on_ready(supervisor.address, access.url(page_port) if access else None)
                supervisor.bus.send(system.Note(kind=_GO_NOTE, text="the replay is ready"))
            supervisor.wait(GAZE if is_gaze else _PLAYER)


def play_recording(
    worker: Worker, path: Path, start_t: float, access: Access | None, review: bool
) -> None:
    """The process that plays a recording, and serves its page if there is one."""
    with Timeline(path, PLAYED) as timeline:
        bus = worker.connect([system.Note])
        player, waits = Player(timeline, bus, start_t), review and access is not None

        def running() -> bool:
            return worker.running() and (waits or not player.done)

        def ready(port: int | None) -> None:
            """Nothing is played until `on_ready` has had the chance to subscribe."""
            worker.ready(port)
            while worker.running() and not any(map(_is_go, bus.poll(0.05))):
                pass
            player.play(not waits, 1.0)

        if access:
            from caromlab.services.records.review import Review
            from caromlab.services.runtime.monitor.server import serve_page

            feed = Review(timeline, player, _mark(path), waits)
            serve_page(feed, access, ready, running)
        else:
            ready(None)
            while running():
                player.advance()
                time.sleep(_ROUND_S)


def _mark(path: Path) -> system.Note:
    return system.Note(kind=REPLAY_NOTE, text=f"Replay of {path.name}", level="warning")


def _is_go(message: Message) -> bool:
    return isinstance(message, system.Note) and message.kind == _GO_NOTE


def _start_t(path: Path, trial: int | None) -> float:
    with Recording(path) as recording:
        accepted = Accepted(recording)
        scenes, events = accepted.read(task.Scene), accepted.read(task.Trial)
    if trial is None:
        return -math.inf
    # A trial that never had an onset is in no export, but the page lists it.
    starts = {scene.trial: scene.t for scene in reversed(scenes)}
    starts |= {shown.number: shown.start_t for shown in assemble_trials(scenes, events, [])}
    with naming(path):
        check_trial_number(trial, starts)
    return starts[trial]
