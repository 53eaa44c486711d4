"""Replay a person's stored gaze in step with the scenes that a session shows."""

import math
from collections import deque
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from caromlab.streaming.gaze.samples import UNSEEN, Row
from caromlab.streaming.gaze.settings import SourceContext
from caromlab.streaming.gaze.source import Source, gaze_messages
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.task import Scene, Trial, Viewing

_NEWS_S = 0.05
"""Outside viewings, samples wait this long, since a viewing may have begun meanwhile."""


class InStepSource(Source):
    """Gives each stored sample when the scene reaches its time, and no eye in between.

    `gaze` maps each scene's name to rows of the scene's time, x and y. The samples are given as the
    right eye's, with the scene's time as `tracker_time_s`.
    """

    def __init__(
        self, gaze: Mapping[str, NDArray[np.float64]], context: SourceContext, kind: str, whose: str
    ) -> None:
        self._gaze, self._clock = gaze, context.clock
        self._step_s = float(np.median(np.concatenate([np.diff(it[:, 0]) for it in gaze.values()])))
        self.tracker = Tracker(
            kind=kind,
            simulated=True,
            rate_hz=round(1 / self._step_s, 3),
            eye="right",
            screen_px=context.screen.size_px,
            detail=whose,
        )
        self._scene: Scene | None = None
        self._coming: deque[Row] = deque()
        self._last_t = self._clock()

    def hear(self, message: Message) -> None:
        match message:
            case Scene():
                self._scene = message
            case Viewing() if self._scene and self._scene.trial == message.trial:
                self._coming += self._rows(self._scene, message)
            case Trial(event="end" | "abort") if self._scene and self._scene.trial == message.trial:
                self._coming = deque(row for row in self._coming if row[0] <= message.t)

    def poll(self) -> list[Message]:
        now, rows = self._clock(), []
        while row := self._next(now):
            rows.append(row)
            self._last_t = row[0]
        return gaze_messages(rows, now)

    def _next(self, now: float) -> Row | None:
        t = self._last_t + self._step_s
        if self._coming and self._coming[0][0] < t + self._step_s / 2:
            return self._coming.popleft() if self._coming[0][0] <= now else None
        return (t, math.nan, *UNSEEN, *UNSEEN) if t <= now - _NEWS_S else None

    def _rows(self, scene: Scene, viewing: Viewing) -> list[Row]:
        if scene.name not in self._gaze or not scene.placement:
            return []
        time_s, x, y = self._gaze[scene.name].T
        played_s, (x_px, y_px) = time_s - viewing.time_s, scene.placement.to_screen(x, y)
        table = np.column_stack([viewing.t + played_s, time_s, x_px, y_px])
        shown = table[(played_s >= 0) & (played_s < viewing.duration_s)].tolist()
        return [(t, own_s, *UNSEEN, x, y, math.nan) for t, own_s, x, y in shown]
