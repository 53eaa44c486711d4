"""Who was run, on what, and their trials."""

import bisect
import heapq
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from caromlab.envs.errors import count_of
from caromlab.envs.responses.base import SLACK_S
from caromlab.envs.task import Task, task_names
from caromlab.services.records.keys import KeyHistory, SessionInput
from caromlab.services.records.trials import TrialRecord
from caromlab.services.rig.accepted import Accepted
from caromlab.services.rig.senders import is_part_of
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.system import Health
from caromlab.streaming.messages.task import Click, KeyEdge, Label, Scene, Session, Trial, Viewing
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
    labels: dict[str, Label] = field(default_factory=dict)
    """What holds for all of the person's trials."""
    replayed: str = ""
    """Whose stored responses were played again, if anyone's."""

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
            f"The scenes of {count_of(count, 'trial')} cannot be read, so nothing is derived from"
            f" them, their colour swaps are not undone, and they do not count: {cause}."
            for cause, count in causes.most_common(10)
        ]

    def person(self, file: Path) -> str:
        """Who analyses take this to be. Simulated people may share an id, so the file tells."""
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


Events = dict[str, Trial]


def assemble_trials(
    scenes: Sequence[Scene],
    events: Sequence[Trial],
    edges: Sequence[KeyEdge],
    health: Iterable[Message] = (),
    clicks: Sequence[Click] = (),
) -> list[TrialRecord]:
    """Every presentation that had an onset, from messages in order of time.

    A trial belongs to the client that sent its onset. An outside experiment that is started again
    may count from 1 again. A number that is taken is then replaced by one above all others, so
    that no two trials are ever merged.
    """
    groups = _group_events(events, scenes)
    onsets = [group["onset"] for group in groups]
    starters = {onset.source for onset in onsets}
    keys = SessionInput(edges, starters, [onset.t for onset in onsets], health, clicks)
    announced: dict[tuple[str | None, int], _Announced] = defaultdict(_Announced)
    for scene in scenes:
        announced[scene.source if scene.source in starters else None, scene.trial].add(scene)
    spare = itertools.count(max((event.trial for event in events), default=0) + 1)
    trials: list[TrialRecord] = []
    taken: set[int] = set()
    for onset, group in zip(onsets, groups, strict=True):
        candidates = announced.get((onset.source, onset.trial)) or announced[None, onset.trial]
        shown, start_t = candidates.take(group)
        number = next(spare) if onset.trial in taken else onset.trial
        taken.add(number)
        if trials:
            trials[-1].next_t = start_t if start_t > trials[-1].onset_t else onset.t
        trials.append(TrialRecord(number, shown, group, keys, start_t))
    return trials


def _group_events(events: Sequence[Trial], scenes: Sequence[Scene]) -> list[Events]:
    groups: list[Events] = []
    of_source: dict[tuple[str, int], Events] = {}
    of_sender: dict[tuple[str, int], Events] = {}
    others = []
    messages: list[Iterable[Trial | Scene]] = [events, scenes]
    for event in heapq.merge(*messages, key=lambda message: message.t):
        if isinstance(event, Scene):
            # From here on, the number of a trial that is over stands for the next one.
            if len(of_source.get((event.source, event.trial), ())) > 1:
                del of_source[event.source, event.trial]
            continue
        if event.event == "onset":
            groups.append({})
            of_source[event.source, event.trial] = of_sender[event.sender, event.trial] = groups[-1]
        if (event.source, event.trial) in of_source:
            of_source[event.source, event.trial].setdefault(event.event, event)
        elif (event.sender, event.trial) in of_sender:
            others.append((event, of_sender[event.sender, event.trial]))
    # Another client only closes what was left open, as a restarted window aborts its last trial.
    starters = defaultdict(set)
    for source, number in [*of_source, *((scene.source, scene.trial) for scene in scenes)]:
        starters[number].add(source)
    for event, group in others:
        if len(group) == 1 and is_part_of(event, group["onset"], starters[event.trial]):
            group[event.event] = event
    return groups


class _Announced:
    """The scenes that one client sent under one trial number, in order of time."""

    def __init__(self) -> None:
        self._scenes: list[Scene] = []
        self._used = 0

    def add(self, scene: Scene) -> None:
        self._scenes.append(scene)

    def take(self, events: Events) -> tuple[Scene, float]:
        """The scene of the next trial, and when that trial was first heard of.

        It is the newest before the onset, unless one that is stamped during the trial fits better.
        """
        onset, scenes = events["onset"], self._scenes
        if not scenes:
            return Scene(t=onset.t, trial=onset.trial, name="", scene={}), onset.t
        stop = events.get("end") or events.get("abort")
        count = bisect.bisect_right(scenes, onset.t, key=lambda scene: scene.t)
        latest_t = stop.t if stop else math.inf
        if count > self._used:
            early_s = onset.t - scenes[count - 1].t
            latest_t = min(latest_t, onset.t + min(early_s, SLACK_S)) if stop else onset.t
        count += count == 0 or (count < len(scenes) and scenes[count].t < latest_t)
        is_new, self._used = count > self._used, count
        shown = scenes[count - 1]
        return shown, min(shown.t, onset.t) if is_new else onset.t
