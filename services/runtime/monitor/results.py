"""Score a session's trials for the monitor. A message that comes late can still change a score."""

import math
from collections import deque
from collections.abc import Collection

from caromlab.services.rig.senders import is_part_of
from caromlab.services.runtime.monitor.live_trial import LiveTrial, ScoredTrial
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.task import Click, KeyEdge, Prediction, Scene, Trial

_OPEN_TRIALS = 32  # Far more than can pass while a hub hangs, before it is replaced.
_SCORED = (Scene, Trial, KeyEdge, Click, Prediction)


class SessionResults:
    """Scores the models as a report does, but only on trials of which no message was missed."""

    def __init__(self) -> None:
        self.recent: deque[LiveTrial] = deque(maxlen=_OPEN_TRIALS)
        """The trials that still take messages, the newest last."""
        self.models: set[str] = set()
        self.joined_t = math.inf
        self.changed = True
        self._scenes: list[Scene] = []
        self._results: dict[int, ScoredTrial | None] = {}
        """By the `id` of the trial's scene. None marks a trial that was taken back."""
        self._newest: dict[tuple[str, str], Message] = {}
        self._gaps: list[tuple[float, float]] = []

    def all(self) -> list[ScoredTrial]:
        return [result for scene in self._scenes if (result := self._results.get(id(scene)))]

    def start(self, trial: LiveTrial) -> None:
        self._scenes.append(trial.scene)
        self.recent.append(trial)

    def find_gap(self, message: Message) -> None:
        """Notice missed messages.

        Each source numbers its messages by topic, so a jump shows a gap.
        """
        if not isinstance(message, _SCORED):
            return
        last = self._newest.get((message.topic, message.source), message)
        self._newest[message.topic, message.source] = message
        if message.seq > last.seq + 1 and message.t > self.joined_t:
            self._gaps.append((last.t, message.t))
            for trial in self.recent:
                self.score(trial)

    def score(self, trial: LiveTrial) -> None:
        if not (trial.finished and self._results.get(id(trial.scene), True)):
            return
        start_t, end_t = trial.scene.t, trial.events["end"].t
        missed = any(first_t <= end_t and last_t > start_t for first_t, last_t in self._gaps)
        whole = trial.events["onset"].t >= self.joined_t and not missed
        if result := trial.result(self.models if whole else ()):
            self._results[id(trial.scene)], self.changed = result, True

    def take_back(self, abort: Trial, starters: Collection[str]) -> None:
        """Drop the result of the newest trial with this number: it is to be done again."""
        named = (scene for scene in reversed(self._scenes) if is_part_of(abort, scene, starters))
        if redone := next(named, None):
            self._results[id(redone)], self.changed = None, True
