"""Read who took part in a recorded session, on which equipment, and their trials."""

import bisect
import itertools
import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from caromlab.envs.errors import count_of
from caromlab.envs.task import Task, task_names
from caromlab.services.records.assembly import assemble_trials
from caromlab.services.records.keys import KeyHistory
from caromlab.services.records.trials import TrialRecord
from caromlab.services.rig.accepted import Accepted
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.system import Health
from caromlab.streaming.messages.task import Click, KeyEdge, Label, Scene, Session, Trial, Viewing
from caromlab.streaming.recording import Recording


@dataclass(frozen=True)
class SessionRecord:
    """A recording without its gaze, frames and predictions.

    It stays usable after the file closes.
    """

    participant: str
    task_name: str
    """The task's name. If the task is not installed, it is the name that the experiment sent."""
    simulated: bool
    """Whether a model pressed the keys."""
    screen: Screen | None
    trackers: list[Tracker]
    trials: list[TrialRecord]
    """Every presentation, in order: practice, aborted and redone ones too."""
    labels: dict[str, Label] = field(default_factory=dict)
    """The labels that all of this person's trials have."""
    replayed: str = ""
    """The published participant whose responses were replayed, if any."""

    @cached_property
    def counted(self) -> list[TrialRecord]:
        """The trials that analyses should use."""
        return [trial for trial in self.trials if trial.counted]

    @property
    def task(self) -> Task[Any] | None:
        """The session's task, or None if no readable scene was shown."""
        return next((trial.task for trial in self.trials if trial.task), None)

    @property
    def unreadable(self) -> list[str]:
        """For each reason why scenes cannot be read, a sentence that says what is missing."""
        causes = Counter(trial.problem for trial in self.trials if trial.problem)
        if causes and self.task_name not in ("", *task_names()):
            cause = f"the task {self.task_name!r} is not installed; install the package that has it"
            causes = Counter({cause: causes.total()})
        return [
            f"The scenes of {count_of(count, 'trial')} cannot be read, so nothing is derived from"
            f" them, their colour swaps are not undone, and they do not count: {cause}."
            for cause, count in causes.most_common(10)
        ]

    def person(self, file: Path) -> str:
        """Return the id that analyses use.

        Simulated people may share an id, so they get the file's.
        """
        return (
            file.stem.partition("+")[0]
            if self.simulated or not self.participant
            else self.participant
        )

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
    sessions = accepted.read(Session)
    health = itertools.chain.from_iterable(recording.batches(Health))  # Many, and seldom needed.
    edges, clicks = accepted.read(KeyEdge), accepted.read(Click)
    trials = assemble_trials(accepted.read(Scene), accepted.read(Trial), edges, health, clicks)
    labels = {name: value for session in sessions for name, value in session.labels.items()}
    for trial in trials:
        trial.session_labels = labels
        trial.shown_model = accepted.window_settings(trial.onset_t).get("show_model", "")
    _flag_outsiders(trials, recording, accepted)
    _add_viewings(trials, accepted.read(Viewing))
    of_scenes = (trial.task.name for trial in trials if trial.task)  # Each is slow to decode.
    names = itertools.chain(of_scenes, (session.task for session in reversed(sessions)))
    return SessionRecord(
        participant=next((s.participant for s in reversed(sessions) if s.participant), ""),
        task_name=next(filter(None, names), ""),
        simulated=any(session.simulated for session in sessions),
        replayed=next((session.replayed for session in sessions if session.replayed), ""),
        screen=next((session.screen for session in reversed(sessions) if session.screen), None),
        labels=labels,
        trackers=recording.read(Tracker),
        trials=trials,
    )


def _add_viewings(trials: list[TrialRecord], viewings: list[Viewing]) -> None:
    for viewing in viewings:
        started = bisect.bisect_right(trials, viewing.t, key=lambda trial: trial.onset_t)
        if started and trials[started - 1].shown.trial == viewing.trial:
            trials[started - 1].viewings.append(viewing)


def _flag_outsiders(trials: list[TrialRecord], recording: Recording, accepted: Accepted) -> None:
    """Flag the trials during which a client sent messages that it was not allowed to send."""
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
