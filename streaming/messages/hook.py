"""What a closed-loop hook did."""

import math
from typing import Literal

import msgspec

from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.task import Value

Circle = tuple[float, float, float]
"""The x and y of its centre, and its radius, in scene units."""


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing that a hook drew, in scene units."""

    kind: Literal["line", "polygon", "disc", "text"]
    """A line joins its points, and a polygon is filled. A disc and a text have one, the centre."""
    points: list[tuple[float, float]]
    colour: tuple[int, int, int]
    """Red, green and blue, from 0 to 255."""
    size: float = 0.0
    """A line's width, a disc's radius, or the size of a text's font."""
    opacity: float = 1.0
    text: str = ""


class HookStep(Message, kw_only=True):
    """What a hook did to one frame. `t` is the flip that showed it."""

    topic = "hook_step"

    trial: int
    """As in `scene`."""
    name: str
    """The hook's name."""
    time_s: float = 0.0
    """The frame's time from the onset."""
    mask: list[Circle] | None = None
    """The scene was hidden but for these circles, each x, y and radius. None is no mask."""
    kept: int = 0
    """The first so many marks of the step before were drawn again. It is 0 once a second."""
    marks: list[Mark] = []
    """What was drawn after those, over the scene and the mask."""
    caption: str = ""
    """A line of text beside the scene."""
    response: Value | None = None
    """A point or a rating that was marked with a grey ring."""
    values: dict[str, str | float | bool] = {}
    """What it logged."""
    ended: bool = False
    """Whether it ended the trial."""
    repeated: bool = False
    """Whether the hook was late or failed, so that the frame shows what it did before."""
    gaze_age_s: float = math.nan
    """The age of the gaze sample that the hook was given, as the frame began to be painted."""

    def snapshot_key(self) -> str | None:
        return None if self.kept else ""
