"""Who was run, on what, and their trials."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from caromlab.envs.task import Task
from caromlab.services.records.trials import TrialRecord, assemble_trials
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.task import KeyEdge, Scene, Session, Trial
from caromlab.streaming.recording import Recording


@dataclass(frozen=True)
class SessionRecord:
    """The small topics of a recording. It stays usable once the recording is closed."""

    participant: str
    simulated: bool
    """Whether a model pressed the keys."""
    screen: Screen | None
    trackers: list[Tracker]
    edges: list[KeyEdge]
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
    def gaze_kind(self) -> str:
        """The kind of gaze source, or "none"."""
        return "+".join(dict.fromkeys(tracker.kind for tracker in self.trackers)) or "none"

    @property
    def gaze_simulated(self) -> bool:
        return any(tracker.simulated for tracker in self.trackers)

    def gaze_rate_hz(self, t: float) -> float:
        """The nominal rate of samples at a time; 0 if there is none."""
        before = [tracker for tracker in self.trackers if tracker.t <= t] or self.trackers[:1]
        return next((tracker.rate_hz for tracker in reversed(before) if tracker.rate_hz), 0.0)


def read_session(recording: Recording) -> SessionRecord:
    """Read all but the streams of gaze, frames and predictions."""
    sessions, edges = recording.read(Session), recording.read(KeyEdge)
    return SessionRecord(
        participant=next((s.participant for s in reversed(sessions) if s.participant), ""),
        simulated=any(session.simulated for session in sessions),
        screen=next((session.screen for session in reversed(sessions) if session.screen), None),
        trackers=recording.read(Tracker),
        edges=edges,
        trials=assemble_trials(recording.read(Scene), recording.read(Trial), edges),
    )
