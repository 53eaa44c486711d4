"""Messages from the experiment and the models. Everything is as the participant saw it."""

import math
from typing import Any, Literal

from caromlab.streaming.messages.base import Message


class Scene(Message, kw_only=True):
    """The stimulus of the coming trial."""

    topic = "scene"

    trial: int
    task: str
    name: str
    scene: dict[str, Any]
    """A scene document."""

    def snapshot_key(self) -> str:
        return ""


class Trial(Message, kw_only=True):
    """A step in a trial. `t` of `onset` is the flip that first showed the stimulus."""

    topic = "trial"

    trial: int
    event: Literal["onset", "end", "abort"]

    def snapshot_key(self) -> str:
        return self.event


class Ball(Message, kw_only=True):
    """The ball in scene units. While it is hidden, all four numbers are NaN."""

    topic = "ball"

    trial: int
    time_s: float
    x: float = math.nan
    y: float = math.nan
    vx: float = math.nan
    vy: float = math.nan

    def snapshot_key(self) -> str:
        return ""


class Prediction(Message, kw_only=True):
    """A model's belief. `t` is when it was completed."""

    topic = "prediction"

    model: str
    trial: int
    input_t: float
    """The time of its newest input."""
    belief: dict[str, float]

    def snapshot_key(self) -> str:
        return self.model
