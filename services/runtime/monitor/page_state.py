"""A session's messages, boiled down to the parts of the page."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any

import msgspec

from caromlab.envs.responses.keys import HeldKeys
from caromlab.envs.task import Task, get_task, task_names
from caromlab.services.rig.senders import Senders, is_part_of
from caromlab.services.runtime.keys import response_of
from caromlab.services.runtime.monitor.health import Alarm, SessionHealth
from caromlab.services.runtime.monitor.time_course import TimeCourse
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import EyeEvent, Gaze, SetupResult, Tracker
from caromlab.streaming.messages.system import Control, Health, Note
from caromlab.streaming.messages.task import (
    BallSample,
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
    *(Gaze, EyeEvent, Tracker, SetupResult, Health, Note, Control),
)
REPLAY_NOTE = "replay"
"""The kind of `note` by which a replay says what it is."""

_GAZE_MARKS = {"synthetic": "Synthetic gaze", "replay": "Replayed gaze", "mouse": "Mouse as gaze"}
_WATCHED = ("focus", "tracker_link", "frames")  # `Pulse` shows these, for as long as they last.
_TRAIL_S = 1.2
_TRAIL_STEP_S = 0.008
_SLOW_EVERY_S = 0.25
_LOG_LINES = 40
_WARNING_S = 10.0


class PageState:
    """Each part is JSON, encoded when it changes. A page is sent the parts that it lacks."""

    def __init__(self) -> None:
        self._health = SessionHealth()
        self._senders = Senders()
        self._starters: set[str] = set()
        self._time_course: TimeCourse | None = None
        self._session: Session | None = None
        self._task: Task[Any] | None = None
        self._ball: BallSample | None = None
        self._undescribed: Scene | None = None
        self._replay = ""
        self._pausing = False
        self._keys: dict[str, set[str]] = {}
        """The actions that each source holds."""
        self._trail: deque[tuple[float, float, float]] = deque(maxlen=int(_TRAIL_S / _TRAIL_STEP_S))
        self._thoughts: dict[str, Thought] = {}
        self._results: list[tuple[Scene, dict[str, Any]]] = []
        self._log: deque[Note] = deque(maxlen=_LOG_LINES)
        self._now, self._slow_due, self._stale = 0.0, -math.inf, True
        self._parts: dict[str, bytes] = {}
        self._set(phase=None, scene=None, thoughts={}, course=[], results=[], log=[])

    def update(self, messages: Iterable[Message], now: float) -> None:
        for message in self._senders.follow(list(messages)):
            self._health.add(message, now)
            self._add(message)
        if self._time_course and self._time_course.sample(now, response_of(self._held)):
            self._set(course=self._time_course.points)
        self._now, self._stale = now, True

    def parts(self) -> dict[str, bytes]:
        """The page's present state. What changes all the time is encoded only when asked for."""
        if self._stale:
            self._stale = False
            self._set(live=self._live(), session=self._about(), held=sorted(self._held))
            if self._now >= self._slow_due:
                self._slow_due = self._now + _SLOW_EVERY_S
                self._set(figures=self._health.figures(self._now), alarms=self._alarms())
        return self._parts

    def undescribed_scene(self) -> Scene | None:
        """The newest scene, once, for the caller to describe and `show`."""
        scene, self._undescribed = self._undescribed, None
        return scene

    def show(self, scene: Scene, picture: dict[str, Any]) -> None:
        about = ("trial", "name", "position", "practice", "swapped", "condition", "placement")
        self._set(scene={field: getattr(scene, field) for field in about} | picture)

    @property
    def _held(self) -> set[str]:
        """A client that runs trials answers only its own."""
        starter = self._time_course.scene.source if self._time_course else None
        answering = (s for s in self._keys if s == starter or s not in self._starters)
        return set().union(*(self._keys[source] for source in answering))

    def _is_response(self, action: str) -> bool:
        return action in self._task.response.keys if self._task else bool(action)

    def _set(self, **parts: Any) -> None:
        self._parts |= {name: msgspec.json.encode(value) for name, value in parts.items()}

    def _add(self, message: Message) -> None:
        match message:
            case Gaze():
                if not self._trail or message.t - self._trail[-1][0] >= _TRAIL_STEP_S:
                    self._trail.append((message.t, round(message.x_px, 1), round(message.y_px, 1)))
            case Session():
                self._session = message
                self._task = get_task(message.task) if message.task in task_names() else None
            case Phase():
                self._pausing &= message.name != "paused"
                self._set(phase=message.name)
            case Scene():
                self._time_course, self._undescribed = TimeCourse(message), message
                self._starters.add(message.source)
                self._ball, self._thoughts = None, {}
                self._set(thoughts={}, course=[])
            case KeyState():
                self._keys = {message.source: set(message.held)}
            case KeyEdge(action=action) if self._is_response(action):
                held = self._keys.setdefault(message.source, set())
                (held.add if message.down else held.discard)(action)
                if self._time_course and self._task and isinstance(self._task.response, HeldKeys):
                    self._time_course.respond(response_of(self._held))
                elif self._time_course and message.down and action in self._held:
                    self._time_course.respond(action)
            case Trial() | BallSample() | Prediction() | Thought():
                self._add_to_trial(message)
            case Note() | SetupResult() | Control():
                self._add_to_log(message)

    def _add_to_trial(self, message: Trial | BallSample | Prediction | Thought) -> None:
        if isinstance(message, Trial) and message.event == "abort":
            self._take_back(message)
        if self._time_course is None or message.trial != self._time_course.scene.trial:
            return
        scene = self._time_course.scene
        match message:
            case Trial() | BallSample() if not is_part_of(message, scene, self._starters):
                return
            case Trial() if message.event not in self._time_course.events:
                self._time_course.events[message.event] = message
                if result := self._time_course.result():
                    self._show_results([*self._results, (scene, result)])
            case BallSample():
                self._ball = message
            case Prediction():
                self._time_course.predict(message)
            case Thought():
                self._thoughts[message.model] = message
                self._set(thoughts=self._thoughts)

    def _take_back(self, abort: Trial) -> None:
        """Drop the result of the newest trial with this number: it is to be done again."""
        scenes = [scene for scene, _ in self._results]
        scenes += [self._time_course.scene] if self._time_course else []
        named = (s for s in reversed(scenes) if is_part_of(abort, s, self._starters))
        redone = next(named, None)
        self._show_results([entry for entry in self._results if entry[0] is not redone])

    def _show_results(self, results: list[tuple[Scene, dict[str, Any]]]) -> None:
        self._results = results
        self._set(results=[result for _, result in results])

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
            marks.append(_GAZE_MARKS.get(tracker.kind, f"Simulated gaze ({tracker.kind})"))
        return {
            "participant": session and session.participant,
            "task": session and session.task,
            "trials": session and session.trials,
            "keys": session.keys if session else {},
            "screen_px": tracker and tracker.screen_px,
            "marks": marks,
            "pausing": self._pausing,
        }

    def _live(self) -> dict[str, Any]:
        course, now = self._time_course, self._now
        predictions = course.predictions if course else {}
        return {
            "trial": course and course.scene.trial,
            "events": list(course.events) if course else [],
            "time_s": course.time_s(now) if course else 0.0,
            "ball": self._ball and (self._ball.x, self._ball.y),
            "trail": [
                (round((now - t) / _TRAIL_S, 3), x_px, y_px)
                for t, x_px, y_px in self._trail
                if now - t < _TRAIL_S
            ],
            "models": {m: {"belief": p.belief, "note": p.note} for m, p in predictions.items()},
        }

    def _alarms(self) -> list[Alarm]:
        running = (
            self._time_course.events["onset"]
            if self._time_course and self._time_course.running
            else None
        )
        alarms = self._health.alarms(self._now, running.t if running else None)
        newest = {note.kind: note for note in self._log if note.kind not in _WATCHED}
        for note in newest.values():
            if note.level == "alarm":
                alarms.append(Alarm("alarm", note.text, f"{note.source}/{note.seq}"))
            elif note.level == "warning" and self._now - note.t < _WARNING_S:
                alarms.append(Alarm("warning", note.text))
        return alarms
