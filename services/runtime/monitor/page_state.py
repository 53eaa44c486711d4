"""Turn a session's messages into the parts of the page."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any

import msgspec

from caromlab.envs.task import Task
from caromlab.services.rig.senders import EXPERIMENT, Senders, is_part_of
from caromlab.services.runtime.keys import DownKeys
from caromlab.services.runtime.monitor.alarms import Alarm
from caromlab.services.runtime.monitor.health import SessionHealth
from caromlab.services.runtime.monitor.live_hook import LiveHook
from caromlab.services.runtime.monitor.live_trial import LiveTrial
from caromlab.services.runtime.monitor.results import SessionResults
from caromlab.services.runtime.monitor.scenes import LoadedScene, task_named, task_of_message
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import EyeEvent, Gaze, SetupResult, Tracker
from caromlab.streaming.messages.hook import HookStep
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.system import Control, Health, Note, OperatorState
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
    Traits,
    Trial,
    Viewing,
)

TOPICS: tuple[type[Message], ...] = (
    *(Session, Phase, Scene, Trial, KeyEdge, KeyState, Flip, BallSample, Prediction, Thought),
    *(Click, Gaze, EyeEvent, Tracker, SetupResult, Health, Note, Control, OperatorState),
    *(HookStep, Answer, Traits, Viewing),
)
REPLAY_NOTE = "replay"
"""The kind of `note` by which a replay says what it is."""

_HUB_SILENT_S = 1.0
_LAST_PHASES = ("finished", "aborted")
_TRAIL_S = 1.2
_TRAIL_STEP_S = 0.008
_SLOW_EVERY_S = 0.25
_LOG_LINES = 40


class PageState:
    """What the page shows, as named parts that are each JSON.

    A browser gets the parts that changed.

    It has no socket and no clock, so `update` is given the messages and the time. Loading a scene
    is slow, so the caller loads that of each trial in `unloaded` and hands it to `show`.
    """

    def __init__(self) -> None:
        self.unloaded: list[LiveTrial] = []
        self.results = SessionResults()
        self._health = SessionHealth()
        self._senders = Senders()
        self._starters: set[str] = set()
        self._trial: LiveTrial | None = None
        self._session: Session | None = None
        self._task: Task[Any] | None = None
        self._ball: BallSample | None = None
        self._replay = ""
        self._phase: str | None = None
        self._hook = LiveHook()
        self._down = DownKeys()
        self._keys: dict[str, set[str]] = {}
        """The actions that each source holds. Unlike `_down`, it learns from `key_state` too."""
        self._trail: deque[tuple[float, float, float]] = deque(maxlen=int(_TRAIL_S / _TRAIL_STEP_S))
        self._thoughts: dict[str, Thought] = {}
        self._log: deque[Note] = deque(maxlen=_LOG_LINES)
        self._now, self._heard_t, self._slow_due = 0.0, -math.inf, -math.inf
        self._updated = self._new_beliefs = True
        self._parts: dict[str, bytes] = {}
        self._set(task=None, scene=None, operator=None, thoughts={}, time_course=[], log=[])
        self._traits: dict[str, Traits] = {}
        self._set(question="", traits={})

    def update(
        self, messages: Iterable[Message], now: float, answered_t: float = -math.inf
    ) -> None:
        """Take in new messages. `answered_t` is when the hub last answered without a message."""
        self.results.joined_t = min(self.results.joined_t, now)
        messages = list(messages)
        self._heard_t = now if messages else max(self._heard_t, answered_t)
        for message in self._senders.follow(messages):
            self._health.add(message)
            self.results.find_gap(message)
            self._add(message)
        self._now, self._updated = now, True
        if self._trial and self._trial.sample(self._trial_t, self._held, self._stale_models()):
            self._set(time_course=self._trial.time_course)

    def parts(self) -> dict[str, bytes]:
        """The page's present state. What changes all the time is encoded only when asked for."""
        if self._updated:
            self._updated = False
            held = [] if self._stopped_t is not None else sorted(self._held)
            self._set(live=self._live(), session=self._about(), held=held, phase=self._phase)
            if self._hook.changed:
                self._set(**self._hook.parts())
            if self._new_beliefs:
                self._new_beliefs = False
                self._set(models=self._models())
            if self._now >= self._slow_due:
                self._slow_due = self._now + _SLOW_EVERY_S
                self._set(figures=self._figures(), alarms=self._alarms(), stale=self._stale())
        if self.results.changed:
            self.results.changed = False
            self._set(results=self.results.all())
        return self._parts

    def show(self, trial: LiveTrial, loaded: LoadedScene) -> None:
        """Take the loaded scene of a trial, which may be over by now."""
        trial.episode = loaded.episode
        self.results.score(trial)
        if trial is self._trial:
            about = ("name", "label", "position", "practice", "swapped", "condition", "placement")
            scene = {field: getattr(trial.scene, field) for field in (*about, "block", "labels")}
            self._set(scene=scene | {"picture": loaded.picture, "problem": loaded.problem})

    @property
    def _end(self) -> Note | None:
        return self._health.noted.end

    @property
    def _hub_is_silent(self) -> bool:
        return self._now - self._heard_t > _HUB_SILENT_S

    @property
    def _stopped_t(self) -> float | None:
        """The time at which news of the participant's screen stopped, or None if it has not."""
        silent_t = self._heard_t if self._hub_is_silent else None
        return self._end.t if self._end else self._health.noted.down_t.get(EXPERIMENT, silent_t)

    @property
    def _trial_t(self) -> float:
        """The last time at which the trial was known to be running."""
        return self._heard_t if self._stopped_t is None else self._stopped_t

    @property
    def _onset_t(self) -> float | None:
        trial = self._trial
        return trial.shown_since_t(self._heard_t) if trial and self._stopped_t is None else None

    @property
    def _ending(self) -> str:
        """How the session ended, if it has."""
        if self._end and self._end.level == "alarm":
            return self._end.text
        if self._phase == "aborted":
            return "The session has ended: it was aborted, and can be resumed"
        return "The session has ended" if self._end or self._phase in _LAST_PHASES else ""

    @property
    def _held(self) -> set[str]:
        scene = self._trial.scene if self._trial else None
        answering = (keys for source, keys in self._keys.items() if self._may_answer(source, scene))
        return set().union(*answering)

    def _may_answer(self, source: str, scene: Scene | None) -> bool:
        """Whether a source's keys count in a trial.

        Those of a client that runs trials count only in its own.
        """
        return scene is None or source == scene.source or source not in self._starters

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
                self._phase = None if self._phase in _LAST_PHASES else self._phase
                if not self._task:
                    self._set_task(task_named(message.task))
            case Phase():
                self._phase = message.name
                self._set(question=message.text if message.name == "question" else "")
            case OperatorState():
                self._set(operator=message)
            case Scene():
                self._start_trial(message)
            case KeyState():
                self._keys = {message.source: set(message.held)}
            case KeyEdge() | Click():
                self._add_input(message)
            case Trial() | Viewing() | BallSample() | Prediction() | Thought() | HookStep():
                self._add_to_trial(message)
            case Traits():
                self._traits[message.model] = message
                self._set(traits=self._traits)
            case Answer():
                self._add_to_log(_answer_note(message))
            case Note() | SetupResult() | Control():
                self._add_to_log(message)

    def _start_trial(self, scene: Scene) -> None:
        self._starters.add(scene.source)
        self._set_task(task := task_of_message(scene) or self._task)
        presses = [press for press in self._down.presses if self._may_answer(press.source, scene)]
        self._trial = LiveTrial(scene, task.response if task else None, presses)
        self.results.start(self._trial)
        self.unloaded = [*(trial for trial in self.unloaded if trial.finished), self._trial]
        self.show(self._trial, LoadedScene())  # Its beliefs must not appear over the last picture.
        self._ball, self._thoughts, self._new_beliefs = None, {}, True
        self._hook = LiveHook()
        self._set(thoughts={}, time_course=[])

    def _add_input(self, message: KeyEdge | Click) -> None:
        if isinstance(message, KeyEdge):
            if not (self._task and message.action in self._task.response.keys):
                return
            self._down.take(message)
            held = self._keys.setdefault(message.source, set())
            (held.add if message.down else held.discard)(message.action)
        for trial in self.results.recent:
            is_open = trial is self._trial or trial.finished
            is_open &= self._may_answer(message.source, trial.scene)
            if is_open and trial.add_input(message):
                self.results.score(trial)

    def _add_to_trial(
        self, message: Trial | Viewing | BallSample | Prediction | Thought | HookStep
    ) -> None:
        """Pass a message to its trial. After a gap, it can arrive several trials late."""
        if isinstance(message, Trial) and message.event == "abort":
            self.results.take_back(message, self._starters)
        elif isinstance(message, Prediction):
            self.results.models.add(message.model)
        named = (t for t in reversed(self.results.recent) if t.scene.trial == message.trial)
        if (trial := next(named, None)) is None:
            return
        match message:
            case Trial() | BallSample() if not is_part_of(message, trial.scene, self._starters):
                return
            case Trial():
                trial.events.setdefault(message.event, message)
                self.results.score(trial)
            case Prediction() if trial.predict(message):
                self._new_beliefs = True
                self.results.score(trial)
            case Viewing():
                trial.viewing = message
            case BallSample() if trial is self._trial:
                self._ball = message
            case HookStep() if trial is self._trial:
                self._hook.add(message)
            case Thought() if trial is self._trial:
                self._thoughts[message.model] = message
                self._set(thoughts=self._thoughts)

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
            case Control():
                self._log.append(
                    Note(t=message.t, kind="control", text=f"Operator: {message.command}")
                )
        self._set(log=[(note.t, note.level, note.text) for note in self._log])

    def _about(self) -> dict[str, Any]:
        session, tracker = self._session, self._health.tracker
        marks = [self._replay] if self._replay else []
        if replayed := session and session.replayed:
            marks.append(f"Replayed: {replayed}")
        elif session and session.simulated:
            marks.append("Simulated participant")
        if tracker and tracker.simulated and not replayed:
            marks.append(f"Simulated gaze ({tracker.kind})")
        return {
            "participant": session and session.participant,
            "trials": session and session.trials,
            "keys": session.keys if session else {},
            "screen_px": tracker and tracker.screen_px,
            "marks": marks,
            "models": sorted(self.results.models),
            "ending": self._ending,
            "failed": bool(self._end and self._end.level == "alarm"),
        }

    def _live(self) -> dict[str, Any]:
        trial, now = self._trial, self._now
        return {
            "t": round(now, 3),
            "trial": trial and trial.scene.trial,
            "events": list(trial.events) if trial else [],
            "time_s": trial.time_s(self._trial_t) if trial else 0.0,
            "ball": self._ball and (self._ball.x, self._ball.y),
            "other_balls": [other[:2] for other in self._ball.others] if self._ball else [],
            "viewing": trial and trial.viewing and trial.viewing.number,
            "trail": [
                (round((now - t) / _TRAIL_S, 3), x_px, y_px)
                for t, x_px, y_px in self._trail
                if now - t < _TRAIL_S
            ],
        }

    def _models(self) -> dict[str, Any]:
        return {
            model: {"belief": None if belief is None else belief.round(5).tolist(), "note": note}
            | ({"gaze": gaze} if gaze else {})
            for model, (_, belief, note, gaze) in (
                self._trial.newest if self._trial else {}
            ).items()
        }

    def _stale_models(self) -> dict[str, float]:
        return self._health.stale_models(self._heard_t, self._onset_t)

    def _stale(self) -> dict[str, Any]:
        """Return the times at which the trial and each model stopped updating."""
        return {"trial_t": self._stopped_t, "models_t": self._stale_models()}

    def _figures(self) -> dict[str, Any]:
        if self._hub_is_silent or self._ending:
            return {}
        figures = self._health.figures(self._heard_t, self._onset_t)
        if self._replay:  # It may have skipped any part, and saves nothing.
            figures |= dict.fromkeys(("lost_samples", "dropped_frames", "unsaved"))
        return figures

    def _alarms(self) -> list[Alarm]:
        """List the present alarms. A replay has none, since its log shows the old ones."""
        ended = bool(self._ending)
        if self._hub_is_silent and not ended:
            return [Alarm("alarm", "The session does not answer", self._heard_t)]
        if self._replay:
            return []
        present = [] if ended else self._health.alarms(self._heard_t, self._onset_t)
        return [*self._health.noted.alarms(self._now, ended), *present]


def _answer_note(answer: Answer) -> Note:
    """Log that a question was answered. The answer is left out, since others may see the page."""
    verdict = {None: "", True: " correctly", False: " wrongly"}[answer.correct]
    return Note(t=answer.t, kind="answer", text=f"Answered {answer.name}{verdict}")
