"""Teach a live model from the person's recordings, one finished trial after another.

Because it reads the recordings, the model knows exactly what it would know in `forecast`, even
after a redo, a restart or a resume.
"""

import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from caromlab.agents.agent import Closable, Estimates
from caromlab.agents.forecast import new_learner, teach
from caromlab.agents.registry import AgentSpec
from caromlab.envs.arrays import Ints, Observation
from caromlab.services.live.setup import SUFFIX
from caromlab.services.records.dataset import why_left_out
from caromlab.services.records.session import read_session
from caromlab.services.records.trials import TrialRecord
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.task import Scene, Trial
from caromlab.streaming.recording import Recording, Run

_SAVING_S, _POLL_S = 2.0, 0.02


class _TrainingTrial(NamedTuple):
    observations: Observation
    outcomes: Ints
    rt_s: float


class LiveLearner:
    """Holds an `agent` that has learnt the recording's trials, and its newest `estimates`."""

    def __init__(
        self, spec: AgentSpec, recording: Path, seed: int, alive: Callable[[], bool] = lambda: True
    ) -> None:
        """`alive` is called before each trial is learnt. If it is false, learning stops."""
        self._spec, self._path, self._seed, self._alive = spec, recording, seed, alive
        self.agent: Any = new_learner(spec)
        self.estimates: Estimates = {}
        self._earlier = [*filter(None, map(self._lesson, _earlier_trials(recording)))]
        self._learnt: list[_TrainingTrial] = []
        self._lessons: dict[object, _TrainingTrial | None] = {}
        self._awaited: Trial | None = None
        self._is_behind, self._has_heard = True, False

    @property
    def trials(self) -> int:
        return len(self._learnt)

    def notice(self, message: Message) -> None:
        """Note from a message whether there may be something new to learn.

        That is so after each trial, and at the first scene, since a trial may have ended just
        before this process started.
        """
        if isinstance(message, Trial) and message.event != "onset":
            self._awaited, self._is_behind = message, True
        elif isinstance(message, Scene) and not self._has_heard:
            self._has_heard = self._is_behind = True

    def catch_up(self) -> bool:
        """Learn what is new, and say whether anything has changed."""
        if not self._is_behind:
            return False
        self._is_behind, before = False, self._learnt
        lessons = self._earlier + self._read_lessons()
        if len(lessons) < len(before) or not all(map(_same, lessons, before)):
            self.close()
            self.agent, self.estimates, before = new_learner(self._spec), {}, []
        elif len(lessons) == len(before):
            return False
        for lesson in lessons[len(before) :]:
            if self._alive():
                self.estimates = teach(self.agent, *lesson, self._seed)
        self._learnt = lessons
        return True

    def close(self) -> None:
        if isinstance(self.agent, Closable):
            self.agent.close()

    def _read_lessons(self) -> list[_TrainingTrial]:
        """Read the trials to learn from.

        The last two are read afresh, since keys can arrive late.
        """
        self._wait_until_saved()
        with Recording(self._path) as recording:
            trials = read_session(recording).trials
        keys = [(trial.onset_t, trial.number, trial.status) for trial in trials]
        settled = {key: self._lessons[key] for key in keys[:-2] if key in self._lessons}
        self._lessons = {
            key: settled[key] if key in settled else self._lesson(trial)
            for key, trial in zip(keys, trials, strict=True)
        }
        return [lesson for lesson in self._lessons.values() if lesson]

    def _wait_until_saved(self) -> None:
        """Wait until the trial's end is on disk. The hub forwards a message before it saves it."""
        awaited, self._awaited, until = self._awaited, None, time.monotonic() + _SAVING_S
        while awaited and time.monotonic() < until:
            with Recording(self._path) as recording:
                saved = {(step.source, step.seq) for step in recording.read(Trial)}
            if (awaited.source, awaited.seq) in saved:
                return
            time.sleep(_POLL_S)

    def _lesson(self, trial: TrialRecord) -> _TrainingTrial | None:
        if why_left_out(trial) or trial.readable_task.name != self._spec.task:
            return None
        outcomes = trial.response_type.outcomes_of(trial.actions[: trial.decisions])
        return _TrainingTrial(trial.episode.observations[: len(outcomes)], outcomes, trial.rt_s)


def _earlier_trials(path: Path) -> Iterator[TrialRecord]:
    """Yield the trials of the person's earlier sessions, in order.

    The names of their files differ only after a plus sign.
    """
    person = path.stem.partition("+")[0]
    sessions: dict[str, list[TrialRecord]] = {}  # By their start, which a copy shares.
    with Recording(path) as recording:
        own = recording.info
    for file in path.parent.glob(f"*{SUFFIX}"):
        if file != path and file.stem.partition("+")[0] == person:
            try:
                with Recording(file) as recording:
                    info, trials = recording.info, read_session(recording).trials
            except StreamingError as error:
                logging.getLogger("caromlab").warning("caromlab: not learnt from: %s", error)
            else:
                if info.started < own.started and _is_rehearsal(info) == _is_rehearsal(own):
                    sessions[info.started] = max(trials, sessions.get(info.started, []), key=len)
    for started in sorted(sessions):
        yield from sessions[started]


def _is_rehearsal(run: Run) -> bool:
    return bool((run.settings.get("sitting") or {}).get("simulated"))


def _same(one: _TrainingTrial, other: _TrainingTrial) -> bool:
    return one is other or (
        one.observations.tobytes() == other.observations.tobytes()
        and (one.outcomes.tolist(), repr(one.rt_s)) == (other.outcomes.tolist(), repr(other.rt_s))
    )
