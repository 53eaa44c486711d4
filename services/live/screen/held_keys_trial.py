"""A trial in which a key is held while the scene moves."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.envs.graphics.picture import BALL
from caromlab.envs.responses.base import Action, InputEvent
from caromlab.services.live.screen.display import Bar, Frame
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.trials import StillTrial
from caromlab.streaming.messages.task import Trial

_FULL_BAR_S = 10.2
"""The time that fills a bar, which is the longest trial of Smith and others (2013).

A bar that was scaled to each trial would reveal the trial's length.
"""


class HeldKeysTrial(StillTrial):
    """A trial that lasts until its last decision. A bar fills while its key is held."""

    moves = True

    def __init__(self, presenter: Presenter, scene: Any) -> None:
        super().__init__(presenter, scene)
        self.duration_s = float(self.episode.time_s[-1])
        self._held_s = {presenter.keyboard.actions[key]: 0.0 for key in presenter.rig.keys.names}

    @staticmethod
    def enact(
        response: Any, actions: Sequence[Action], times_s: Floats, rt_s: float, seed: int
    ) -> list[InputEvent]:
        """Simulate the key presses.

        Each key moves at a random time before the poll that it is for.
        """
        polls_s = [0.0, *times_s, times_s[-1] + 1]
        shares = np.random.default_rng(seed).uniform(0.2, 0.8, len(actions) + 1)
        moves_s = (polls_s[:-1] + shares * np.diff(polls_s)).tolist()
        return [
            InputEvent(time_s, response.encode(action), down)
            for time_s, (before, after) in zip(moves_s, pairwise([0, *actions, 0]), strict=True)
            for action, down in ((before, False), (after, True))
            if action and before != after
        ]

    def frame(self) -> Frame:
        key_of, called = self.presenter.keyboard.key_of, self.presenter.words.key
        held = self._held()
        colours = dict(zip(self.response.outcomes, self.response.colours(), strict=True))
        bars = tuple(
            Bar(called(key_of(name)), colours[name] or BALL, min(s / _FULL_BAR_S, 1), name == held)
            for name, s in self._held_s.items()
        )
        return super().frame()._replace(bars=bars)

    def feedback(self, end: Trial) -> Frame:
        words = self.presenter.words
        text = "" if end.response is None else words("feedback", score=round(end.score))
        return self.frame()._replace(text=text)

    def _held(self) -> str:
        return str(self.response.encode(self.response.held(self.presenter.keyboard.held)))

    def _advance(self, time_s: float) -> None:
        if (held := self._held()) in self._held_s:
            self._held_s[held] += time_s - self._time_s
        super()._advance(time_s)
