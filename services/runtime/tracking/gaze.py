"""The gaze process: it polls one source, and answers the task window's requests."""

import contextlib
import math
import sys
import time
from collections.abc import Callable, Collection
from pathlib import Path

from caromlab.services.rig.senders import Senders
from caromlab.services.runtime.tracking.start import OUTLETS
from caromlab.services.runtime.worker import Worker, settle
from caromlab.streaming.bus import Bus
from caromlab.streaming.client import HubError
from caromlab.streaming.gaze.detector import Detector
from caromlab.streaming.gaze.labels import LABELS
from caromlab.streaming.gaze.settings import SourceContext, TrackerSettings
from caromlab.streaming.gaze.source import Source
from caromlab.streaming.geometry import Screen
from caromlab.streaming.lsl.settings import LslSettings
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import (
    Gaze,
    InterestAreas,
    Look,
    Movement,
    SetupKey,
    SetupRequest,
    SetupResult,
    Tracker,
)
from caromlab.streaming.messages.system import PLAN_NOTE, Health, Note
from caromlab.streaming.messages.task import BallSample, Scene, Session, Trial, Viewing

POLL_S = 0.001
"""The longest time between two polls of the source."""

_IDLE_POLL_S = 0.02
_EARLY_S = 0.00005
_RETRY_S = 0.0002
_EXPECTED_FOR_S = 0.0025

_TOPICS = (SetupRequest, SetupKey, SetupResult, Look, Health, Note)
_TRIAL_TOPICS = (Session, Scene, InterestAreas, Trial, Viewing, BallSample)
_FLUSH_S = 5.0


def run_gaze(
    worker: Worker,
    tracker: TrackerSettings,
    lsl: LslSettings,
    screen: Screen,
    recording: str,
    idles_first: bool = False,
) -> None:
    """With `idles_first`, poll seldom until the window sends its plan, so that it starts sooner."""
    hears_trials = tracker.keeps_file or tracker.calibrates or tracker.follows_trials
    bus = worker.connect(_TOPICS + _TRIAL_TOPICS * hears_trials)
    snapshot = bus.poll()
    while lsl.wait_for_recorder_s and not worker.restarts and worker.running():
        if any(map(_shows_outlets_listening, snapshot)):
            break
        snapshot += bus.poll(0.1)
    source = tracker.open(SourceContext(screen, bus.now, Path(recording), lsl.network))
    process = GazeProcess(source, bus, screen, worker.running)
    try:
        process.catch_up(snapshot, worker.restarts > 0)
        process.step()
        settle(urgent=True)
        worker.ready()
        while idles_first and not (worker.restarts or process.has_plan) and worker.running():
            time.sleep(_IDLE_POLL_S)
            process.step()
        times = PollTimes(time.perf_counter())
        while worker.running() and not source.finished:
            time.sleep(times.wait_s(time.perf_counter()))
            times.note(process.step())
    finally:
        process.close()
    if tracker.keeps_file:
        _fetch_files(worker, bus, tracker, Path(recording))


class PollTimes:
    """Times each poll to come just after a fast tracker's sample, so that no sample waits long.

    After a sample, the next poll comes slightly early. One that finds nothing is soon repeated.
    """

    def __init__(self, now_s: float) -> None:
        self._due_s, self._sample_s = now_s, -math.inf

    def wait_s(self, now_s: float) -> float:
        """The time until the next poll. Polls that were missed are not made up for."""
        self._due_s = max(self._due_s, now_s)
        return self._due_s - now_s

    def note(self, got_samples: bool) -> None:
        """Set the next poll by what this one found."""
        if got_samples:
            self._sample_s = self._due_s
            self._due_s += POLL_S - _EARLY_S
        else:
            self._due_s += _RETRY_S if self._due_s - self._sample_s < _EXPECTED_FOR_S else POLL_S


def _shows_outlets_listening(message: Message) -> bool:
    """Whether the LSL outlets have subscribed. Their first health report comes before that."""
    return isinstance(message, Health) and message.sender == OUTLETS and message.seq > 1


def _window_has_moved_on(message: Message) -> bool:
    """Whether a setup must be cancelled, because a window that died during it has restarted."""
    return isinstance(message, Session) or (isinstance(message, Trial) and message.event == "onset")


def _fetch_files(worker: Worker, bus: Bus, tracker: TrackerSettings, recording: Path) -> None:
    """Fetch all tracker files that the recording lists, including those of earlier runs."""
    from caromlab.services.runtime.tracking.files import fetch_files, write_backdrops

    patience_s, bus.timeout_s = bus.timeout_s, min(bus.timeout_s, _FLUSH_S)
    with contextlib.suppress(HubError):  # Without a hub, these files matter all the more.
        bus.flush()
    bus.timeout_s = patience_s

    def meanwhile() -> None:
        worker.running()
        bus.poll()

    for name, path, problem in fetch_files(recording, live=tracker, meanwhile=meanwhile):
        note = Note(kind="tracker_file", text=f"{name} is saved as {path.name}")
        if problem:
            retry = f'caromlab gaze fetch "{recording}"'
            note.text, note.level = (
                f"{name} is still on the tracker ({problem}); run: {retry}",
                "alarm",
            )
            print(f"caromlab: {note.text}", file=sys.stderr)
        bus.send(note)
    write_backdrops(recording, meanwhile)


class GazeProcess:
    """Joins a source to the bus. During a request it is also the source's `Window`."""

    def __init__(
        self, source: Source, bus: Bus, screen: Screen, running: Callable[[], bool]
    ) -> None:
        self._source, self._bus, self._running = source, bus, running
        kinds: Collection[Movement] = ("pursuit",) if source.reports_events else LABELS
        self._detector = Detector(screen.px_per_deg, kinds)
        self._senders = Senders()
        self._announced: Tracker | None = None
        self._requests: list[SetupRequest] = []
        self._keys: list[str] | None = []
        self.has_plan = False

    def catch_up(self, snapshot: list[Message], restarted: bool) -> None:
        """Take in the hub's snapshot.

        The window may still be waiting on a request from before a restart.
        """
        snapshot = self._senders.follow(snapshot)
        answered_t = max((m.t for m in snapshot if isinstance(m, SetupResult)), default=-1e9)
        for message in snapshot:
            if not isinstance(message, SetupRequest):
                self._hear(message)
            elif message.t > answered_t and restarted and message.action != "cancel":
                self.show(self._source.tracker)
                text = "the gaze process restarted"
                self.show(SetupResult(action=message.action, ok=False, text=text))
            elif message.t > answered_t:
                self._hear(message)

    def step(self) -> bool:
        """Poll the source and answer any requests. Say whether there were new samples."""
        self._publish(messages := self._source.poll())
        self._listen()
        while self._requests:
            result = self._source.set_up(self._requests.pop(0), self)
            self._publish(self._source.poll())
            self._listen()
            if not self._requests:  # Otherwise the window is waiting for a newer result.
                self._bus.send(result)
        return any(isinstance(message, Gaze) for message in messages)

    def close(self) -> None:
        try:
            self._listen()
        finally:  # Even without a hub, the tracker's own file is closed.
            self._publish(self._source.close())
        self._publish([*self._detector.finish()])

    def show(self, message: Message) -> None:
        self._bus.send(message)

    def keys(self) -> list[str] | None:
        self._listen()
        if self._keys is None or self._requests or not self._running():
            return None
        keys, self._keys = self._keys, []
        return keys

    def _listen(self) -> None:
        for message in self._senders.follow(self._bus.poll()):
            self._hear(message)

    def _hear(self, message: Message) -> None:
        if isinstance(message, SetupRequest) and message.action == "cancel":
            self._keys = None
        elif isinstance(message, SetupRequest):
            self._requests.append(message)
            self._keys = []
        elif isinstance(message, SetupKey) and self._keys is not None:
            self._keys.append(message.key)
        else:
            self._source.hear(message)
            self.has_plan |= isinstance(message, Note) and message.kind == PLAN_NOTE
            if _window_has_moved_on(message):
                self._keys = None

    def _follow(self, tracker: Tracker) -> None:
        """Note the tracker's state.

        If the tracked eye changes, close its events, or it would seem to blink.
        """
        if self._announced and tracker.eye != self._announced.eye:
            for event in self._detector.finish():
                self._bus.send(event)
        self._announced = tracker

    def _publish(self, messages: list[Message]) -> None:
        """A source may put a change of its tracker among its messages, at the right place."""
        tracker = self._source.tracker
        if tracker is not self._announced and not any(m is tracker for m in messages):
            messages = [tracker, *messages]
        for message in messages:
            if isinstance(message, Tracker):
                self._follow(message)
            self._bus.send(message)
            if isinstance(message, Gaze):
                for event in self._detector.feed(message.array().tolist()):
                    self._bus.send(event)
