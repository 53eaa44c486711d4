"""Turn a session's messages into the parts of the page."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any

import msgspec

from caromlab.envs.task import Task
from caromlab.services.rig.senders import Senders, is_part_of
from caromlab.services.runtime.keys import DownKeys
from caromlab.services.runtime.monitor.health import Alarm, SessionHealth
from caromlab.services.runtime.monitor.live_trial import LiveTrial, TrialResult
from caromlab.services.runtime.monitor.scenes import LoadedScene, task_named, task_of_message
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import EyeEvent, Gaze, SetupResult, Tracker
from caromlab.streaming.messages.system import Control, Health, Note
from caromlab.streaming.messages.task import (
    BallSample,
    Click,
    Flip,
    KeyEdge,
    KeyState,
    Phase,
    Prediction,
    Scene,
    Session,
    Thought,
    Trial,
)

TOPICS: tuple[type[Message], ...] = (
    *(Session, Phase, Scene, Trial, KeyEdge, KeyState, Flip, BallSample, Prediction, Thought),
    *(Click, Gaze, EyeEvent, Tracker, SetupResult, Health, Note, Control),
)
REPLAY_NOTE = "replay"
"""The kind of `note` by which a replay says what it is."""

_WATCHED = ("focus", "tracker_link", "frames")  # `SessionHealth` shows these while they last.
_TRAIL_S = 1.2
_TRAIL_STEP_S = 0.008
_SLOW_EVERY_S = 0.25
_LOG_LINES = 40
_WARNING_S = 10.0


class PageState:
    """What the page shows, in parts that are each JSON. A page is sent the parts that it lacks.

    It has no socket and no clock: `update` is given the messages and the time. The caller loads the
    scene of each trial in `unloaded`, which is slow, and hands it to `show`.
    """

    def __init__(self) -> None:
        self.unloaded: list[LiveTrial] = []
        self._health = SessionHealth()
        self._senders = Senders()
        self._starters: set[str] = set()
        self._trial: LiveTrial | None = None
        self._session: Session | None = None
        self._task: Task[Any] | None = None
        self._ball: BallSample | None = None
        self._replay = ""
        self._pausing = False
        self._down = DownKeys()
        self._keys: dict[str, set[str]] = {}
        """The actions that each source holds. Unlike `_down`, it learns from `key_state` too."""
        self._trail: deque[tuple[float, float, float]] = deque(maxlen=int(_TRAIL_S / _TRAIL_STEP_S))
        self._thoughts: dict[str, Thought] = {}
        self._scenes: list[Scene] = []
        self._results: dict[int, TrialResult | None] = {}
        """By the `id` of the trial's scene. None marks a trial that was taken back."""
        self._log: deque[Note] = deque(maxlen=_LOG_LINES)
        self._now, self._joined_t, self._slow_due = 0.0, math.inf, -math.inf
        self._updated = self._new_beliefs = True
        self._parts: dict[str, bytes] = {}
        self._set(
            phase=None, task=None, scene=None, thoughts={}, time_course=[], results=[], log=[]
        )

    def update(self, messages: Iterable[Message], now: float) -> None:
        self._joined_t = min(self._joined_t, now)
        for message in self._senders.follow(list(messages)):
            self._health.add(message, now)
            self._add(message)
        if self._trial and self._trial.sample(now, self._held):
            self._set(time_course=self._trial.time_course)
        self._now, self._updated = now, True

    def parts(self) -> dict[str, bytes]:
        """The page's present state. What changes all the time is encoded only when asked for."""
        if self._updated:
            self._updated = False
            self._set(live=self._live(), session=self._about(), held=sorted(self._held))
            if self._new_beliefs:
                self._new_beliefs = False
                self._set(models=self._models())
            if self._now >= self._slow_due:
                self._slow_due = self._now + _SLOW_EVERY_S
                self._set(figures=self._health.figures(self._now), alarms=self._alarms())
        return self._parts

    def show(self, trial: LiveTrial, loaded: LoadedScene) -> None:
        """Take the loaded scene of a trial, which may be over by now."""
        trial.episode = loaded.episode
        self._add_result(trial)
        if trial is self._trial:
            about = ("trial", "name", "position", "practice", "swapped", "condition", "placement")
            scene = {field: getattr(trial.scene, field) for field in about}
            self._set(scene=scene | {"picture": loaded.picture, "problem": loaded.problem})

    @property
    def _held(self) -> set[str]:
        return set().union(*(keys for source, keys in self._keys.items() if self._answers(source)))

    def _answers(self, source: str) -> bool:
        """A client that runs trials answers only its own."""
        return source not in self._starters or source == self._scenes[-1].source

    def _set(self, **parts: Any) -> None:
        self._parts |= {name: msgspec.json.encode(value) for name, value in parts.items()}

    def _set_task(self, task: Task[Any] | None) -> None:
        self._task = task
        self._set(task=task and {"title": task.title, "response": task.response.describe()})

    def _add(self, message: Message) -> None:
        match message:
            case Gaze():
                if not self._trail or message.t - self._trail[-1][0] >= _TRAIL_STEP_S:
                    self._trail.append((message.t, round(message.x_px, 1), round(message.y_px, 1)))
            case Session():
                self._session = message
                if not self._task:
                    self._set_task(task_named(message.task))
            case Phase():
                self._pausing &= message.name != "paused"
                self._set(phase=message.name)
            case Scene():
                self._start_trial(message)
            case KeyState():
                self._keys = {message.source: set(message.held)}
            case KeyEdge() | Click():
                self._add_input(message)
            case Trial() | BallSample() | Prediction() | Thought():
                self._add_to_trial(message)
            case Note() | SetupResult() | Control():
                self._add_to_log(message)

    def _start_trial(self, scene: Scene) -> None:
        self._scenes.append(scene)
        self._starters.add(scene.source)
        self._set_task(task := task_of_message(scene) or self._task)
        presses = [press for press in self._down.presses if self._answers(press.source)]
        self._trial = LiveTrial(scene, task.response if task else None, presses)
        self.unloaded = [*(trial for trial in self.unloaded if trial.finished), self._trial]
        self._ball, self._thoughts, self._new_beliefs = None, {}, True
        self._set(thoughts={}, time_course=[])

    def _add_input(self, message: KeyEdge | Click) -> None:
        if isinstance(message, KeyEdge):
            if not (self._task and message.action in self._task.response.keys):
                return
            self._down.take(message)
            held = self._keys.setdefault(message.source, set())
            (held.add if message.down else held.discard)(message.action)
        if self._trial and self._answers(message.source):
            self._trial.inputs.append(message)
            self._add_result(self._trial)

    def _add_to_trial(self, message: Trial | BallSample | Prediction | Thought) -> None:
        if isinstance(message, Trial) and message.event == "abort":
            self._take_back(message)
        if (trial := self._trial) is None or message.trial != trial.scene.trial:
            return
        match message:
            case Trial() | BallSample() if not is_part_of(message, trial.scene, self._starters):
                return
            case Trial():
                trial.events.setdefault(message.event, message)
                self._add_result(trial)
            case BallSample():
                self._ball = message
            case Prediction() if trial.predict(message):
                self._new_beliefs = True
                self._add_result(trial)
            case Thought():
                self._thoughts[message.model] = message
                self._set(thoughts=self._thoughts)

    def _add_result(self, trial: LiveTrial) -> None:
        """Messages of different senders may come out of order, so a result can be revised."""
        if self._results.get(id(trial.scene), True) and (result := trial.result(self._joined_t)):
            self._set_result(trial.scene, result)

    def _take_back(self, abort: Trial) -> None:
        """Drop the result of the newest trial with this number: it is to be done again."""
        named = (s for s in reversed(self._scenes) if is_part_of(abort, s, self._starters))
        if redone := next(named, None):
            self._set_result(redone, None)

    def _set_result(self, scene: Scene, result: TrialResult | None) -> None:
        self._results[id(scene)] = result
        self._set(results=[found for s in self._scenes if (found := self._results.get(id(s)))])

    def _add_to_log(self, message: Note | SetupResult | Control) -> None:
        match message:
            case Note(kind=kind) if kind == REPLAY_NOTE:
                self._replay = message.text
            case Note(kind="process" | "model"):
                return
            case Note():
                self._log.append(message)
            case SetupResult(ok=True):
                self._log.append(Note(t=message.t, kind=message.action, text=message.text))
            case SetupResult(action=kind):
                self._log.append(Note(t=message.t, kind=kind, text=message.text, level="warning"))
            case Control(command=command):
                self._pausing = command == "pause" or (self._pausing and command != "resume")
                self._log.append(
                    Note(t=message.t, kind="control", text=f"Operator: {message.command}")
                )
        self._set(log=[(note.t, note.level, note.text) for note in self._log])

    def _about(self) -> dict[str, Any]:
        session, tracker = self._session, self._health.tracker
        marks = [self._replay] if self._replay else []
        if session and session.simulated:
            marks.append("Simulated participant")
        if tracker and tracker.simulated:
            marks.append(f"Simulated gaze ({tracker.kind})")
        return {
            "participant": session and session.participant,
            "trials": session and session.trials,
            "keys": session.keys if session else {},
            "screen_px": tracker and tracker.screen_px,
            "marks": marks,
            "pausing": self._pausing,
        }

    def _live(self) -> dict[str, Any]:
        trial, now = self._trial, self._now
        return {
            "trial": trial and trial.scene.trial,
            "events": list(trial.events) if trial else [],
            "time_s": trial.time_s(now) if trial else 0.0,
            "ball": self._ball and (self._ball.x, self._ball.y),
            "trail": [
                (round((now - t) / _TRAIL_S, 3), x_px, y_px)
                for t, x_px, y_px in self._trail
                if now - t < _TRAIL_S
            ],
        }

    def _models(self) -> dict[str, Any]:
        return {
            model: {"belief": None if belief is None else belief.round(5).tolist(), "note": note}
            for model, (_, belief, note) in (self._trial.newest if self._trial else {}).items()
        }

    def _alarms(self) -> list[Alarm]:
        onset_t = self._trial.events["onset"].t if self._trial and self._trial.running else None
        alarms = self._health.alarms(self._now, onset_t)
        newest = {note.kind: note for note in self._log if note.kind not in _WATCHED}
        for note in newest.values():
            if note.level == "alarm":
                alarms.append(Alarm("alarm", note.text, f"{note.source}/{note.seq}"))
            elif note.level == "warning" and self._now - note.t < _WARNING_S:
                alarms.append(Alarm("warning", note.text))
        return alarms
