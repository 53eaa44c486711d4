"""Who was run, on what, and their trials."""

import bisect
import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from caromlab.envs.task import Task, task_names
from caromlab.services.records.assembly import assemble_trials
from caromlab.services.records.keys import KeyHistory
from caromlab.services.records.trials import TrialRecord
from caromlab.services.rig.accepted import Accepted
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.system import Health
from caromlab.streaming.messages.task import Click, KeyEdge, Scene, Session, Trial
from caromlab.streaming.recording import Recording


@dataclass(frozen=True)
class SessionRecord:
    """The small topics of a recording. It stays usable once the recording is closed."""

    participant: str
    task_name: str
    """That of `task`, or else as the experiment gave it: the task may not be installed."""
    simulated: bool
    """Whether a model pressed the keys."""
    screen: Screen | None
    trackers: list[Tracker]
    trials: list[TrialRecord]
    """Every presentation, in order: practice, aborted and redone ones too."""

    @cached_property
    def counted(self) -> list[TrialRecord]:
        """The trials that analyses should use."""
        return [trial for trial in self.trials if trial.counted]

    @property
    def task(self) -> Task[Any] | None:
        """None if no scene was shown."""
        return next((trial.task for trial in self.trials if trial.task), None)

    @property
    def unreadable(self) -> list[str]:
        """For each reason why scenes cannot be read, a sentence that says what is missing."""
        causes = Counter(trial.problem for trial in self.trials if trial.problem)
        if causes and self.task_name not in ("", *task_names()):
            cause = f"the task {self.task_name!r} is not installed; install the package that has it"
            causes = Counter({cause: causes.total()})
        return [
            f"The scenes of {count} trials cannot be read, so nothing is derived from them, their"
            f" colour swaps are not undone, and they do not count: {cause}."
            for cause, count in causes.most_common(10)
        ]

    @property
    def gaze_kind(self) -> str:
        """The kind of gaze source, or "none"."""
        return "+".join(dict.fromkeys(tracker.kind for tracker in self.trackers)) or "none"

    @property
    def gaze_simulated(self) -> bool:
        return any(tracker.simulated for tracker in self.trackers)

    def gaze_rate_hz(self, t: float) -> float:
        """The nominal rate of samples at a time; 0 if there is none."""
        count = bisect.bisect_right(self.trackers, t, key=lambda tracker: tracker.t)
        newest_first = reversed(range(count or len(self.trackers[:1])))
        return next(filter(None, (self.trackers[i].rate_hz for i in newest_first)), 0.0)


def read_session(recording: Recording) -> SessionRecord:
    """Read all but the streams of gaze, frames and predictions."""
    accepted = Accepted(recording)
    sessions, health = accepted.read(Session), recording.read(Health)
    edges, clicks = accepted.read(KeyEdge), accepted.read(Click)
    trials = assemble_trials(accepted.read(Scene), accepted.read(Trial), edges, health, clicks)
    for trial in trials:
        trial.shown_model = accepted.window_settings(trial.onset_t).get("show_model", "")
    _flag_outsiders(trials, recording, accepted)
    names = [*(t.task.name for t in trials if t.task), *(s.task for s in reversed(sessions))]
    return SessionRecord(
        participant=next((s.participant for s in reversed(sessions) if s.participant), ""),
        task_name=next(filter(None, names), ""),
        simulated=any(session.simulated for session in sessions),
        screen=next((session.screen for session in reversed(sessions) if session.screen), None),
        trackers=recording.read(Tracker),
        trials=trials,
    )


def _flag_outsiders(trials: list[TrialRecord], recording: Recording, accepted: Accepted) -> None:
    """Mark the trials during which a client sent what it had no right to."""
    kinds: tuple[type[Message], ...] = Scene, Trial, KeyEdge, Click
    messages = [message for kind in kinds for message in recording.read(kind)]
    ignored = [message for message in messages if not accepted.accepts(message)]
    times_t = sorted(message.t for message in ignored)
    keys = KeyHistory(message for message in ignored if isinstance(message, KeyEdge))
    for trial in trials:
        if bisect.bisect_left(times_t, trial.start_t) < bisect.bisect_right(times_t, trial.end_t):
            trial.outside.append("outside_messages")
        if accepted.obeyed_any_key(trial.events["onset"].source):
            # Where no input is a response too, a key acts from before the onset.
            since_t = -math.inf if trial.task and trial.response_type.no_input else trial.onset_t
            if any(edge.t >= since_t for edge in keys.between(trial.onset_t, trial.end_t)):
                trial.outside.append("outside_keys")
