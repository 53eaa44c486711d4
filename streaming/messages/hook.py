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
    """The shape. A polygon is filled."""
    points: list[tuple[float, float]]
    """The corners of a line or a polygon, or the centre of a disc or a text."""
    colour: tuple[int, int, int]
    """Red, green and blue, from 0 to 255."""
    size: float = 0.0
    """A line's width, a disc's radius, or the size of a text's font."""
    opacity: float = 1.0
    """From 0 (invisible) to 1 (solid)."""
    text: str = ""
    """The words, if the mark is a text."""


class HookStep(Message, kw_only=True):
    """What a hook did to one frame. `t` is the flip that showed it."""

    topic = "hook_step"

    trial: int
    """The trial's number."""
    name: str
    """The hook's name."""
    time_s: float = 0.0
    """The frame's time since the onset."""
    mask: list[Circle] | None = None
    """If given, the scene was visible only inside these circles. Each is an x, a y and a radius."""
    kept: int = 0
    """How many of the previous step's marks, counted from the first, were drawn again. Once a
    second it is 0, and all marks are sent."""
    marks: list[Mark] = []
    """The further marks that were drawn over the scene and the mask."""
    caption: str = ""
    """A line of text beside the scene."""
    response: Value | None = None
    """A point or a rating that was marked with a grey ring."""
    values: dict[str, str | float | bool] = {}
    """The values that the hook logged."""
    ended: bool = False
    """Whether the hook ended the trial."""
    repeated: bool = False
    """Whether the frame repeats the previous drawing, because the hook was late or failed."""
    gaze_age_s: float = math.nan
    """The age of the hook's gaze sample when the window began to draw the frame."""

    def snapshot_key(self) -> str | None:
        return None if self.kept else ""
