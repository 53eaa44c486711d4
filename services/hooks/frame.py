"""The state of a trial that a hook gets before each frame."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.envs.graphics.picture import COVER, XY, Colour
from caromlab.envs.responses.base import ResponseType, Value
from caromlab.services.hooks.drawing import Drawing
from caromlab.streaming.geometry import Placement
from caromlab.streaming.messages.task import Label, Prediction, Thought


class GazePoint(NamedTuple):
    """The newest gaze sample in which an eye was seen."""

    x: float
    y: float
    """The position in scene units."""
    x_deg: float
    y_deg: float
    """The position in degrees, to the right of and above the screen's centre."""
    age_s: float
    """The time since the sample was taken. It grows during a blink."""
    lost: bool
    """Whether the eye was lost in a later sample."""
    distance: float
    """The distance from the eye to the screen's centre, in scene units."""

    def radius(self, angle_deg: float) -> float:
        """The radius in scene units of a circle that reaches this many degrees from the gaze.

        Off the screen's centre such a region is a slight ellipse. The circle has its area.
        """
        right, up, reach = (math.tan(math.radians(a)) for a in (self.x_deg, self.y_deg, angle_deg))
        return self.distance * reach * math.pow(1 + right**2 + up**2, 0.75)


class ModelState:
    """A live model's newest prediction in this trial."""

    def __init__(
        self, prediction: Prediction, thought: Thought | None, response: ResponseType, now: float
    ) -> None:
        self.belief: Mapping[str, float] = prediction.belief
        """The probability of each option, or of each grid cell that has any."""
        self.response: Value = prediction.action
        """What the model itself would answer."""
        self.age_s = now - prediction.t
        self._thought, self._kind = thought, response

    @cached_property
    def paths(self) -> list[tuple[str, Floats]]:
        """Its simulated paths. Each is an option's name, or empty, and rows of x and y."""
        paths = self._thought.paths if self._thought else ()
        return [(path.action, np.transpose([path.x, path.y])) for path in paths if path.x]

    @cached_property
    def confidence(self) -> float:
        """The probability of the likeliest key, or the score it expects for a point or a rating."""
        kind = self._kind
        if kind.keys:
            return max(self.belief.get(key, 0.0) for key in kind.keys)
        belief = np.array([[self.belief.get(cell, 0.0) for cell in kind.outcomes]])
        return kind.expected_score(belief, kind.decode(self.response))


@dataclass(kw_only=True)
class HookFrame(Drawing):
    """The state of a trial before one frame, with methods that change what the frame shows.

    A hook is a function that takes a `HookFrame` and then its own settings. It reads the attributes
    below, and acts by calling `mask`, `line`, `polygon`, `disc`, `ring`, `text`, `caption`,
    `mark_response`, `log` or `end_trial`. Each frame starts as the plain scene. Positions and sizes
    are in scene units. You need to make a frame yourself only to test a hook, as in the example.

    Parameters
    ----------
    response_type
        The task's type of response, which is `Task.response`.
    time_s
        When the frame will appear, in seconds from the trial's onset.
    number
        The frame's number in the trial, from 0.
    gaze
        The newest sample in which an eye was seen, or None. It has `x`, `y`, `x_deg`, `y_deg`,
        `age_s`, `lost` and `radius(angle_deg)`.
    models
        The models that have predicted in this trial, by name. Each has `belief`, `response`,
        `confidence`, `paths` and `age_s`.
    ball
        The ball's x and y, or None while it is hidden.
    other_balls
        The x and y of any other balls.
    held
        The answers whose keys are down.
    scene
        The scene, as it is shown.
    answer
        The scene's correct response.
    trial
        The trial's number.
    block
        The name of the trial's block.
    condition
        The trial's condition.
    labels
        The trial's labels.
    bounds
        The scene's smallest x and y, followed by its largest.
    placement
        Where the scene lies on the screen.
    words
        `words(name, **values)` returns one of the session's replaceable texts.
    name_of
        `name_of(option)` returns what an option is called on the screen.

    Examples
    --------
    >>> def circle_the_ball(frame, radius=40.0):
    ...     if frame.ball:
    ...         frame.ring(*frame.ball, radius)
    ...         frame.log(ball_x=frame.ball[0])
    >>> frame = cl.HookFrame(response_type=cl.get_task("bumper").response, ball=(300, 200))
    >>> circle_the_ball(frame)
    >>> len(frame.overlay.marks), frame.values
    (1, {'ball_x': 300.0})
    """

    response_type: ResponseType
    time_s: float = 0.0
    number: int = 0
    gaze: GazePoint | None = None
    models: Mapping[str, ModelState] = field(default_factory=dict)
    ball: XY | None = None
    other_balls: tuple[XY, ...] = ()
    held: frozenset[str] = frozenset()
    scene: Any = None
    answer: Value | None = None
    trial: int = 0
    block: str = ""
    condition: str = ""
    labels: Mapping[str, Label] = field(default_factory=dict)
    bounds: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)
    placement: Placement = field(default_factory=lambda: Placement(0.0, 0.0, 1.0, 1.0))
    words: Callable[..., str] = field(default_factory=lambda: str.format)
    name_of: Callable[[str], str] = str

    def __post_init__(self) -> None:
        super().__init__(self.response_type, self.placement)

    def colour_of(self, option: str) -> Colour:
        """Return the colour in which the task draws an option, or grey if it has none."""
        kind = self.response_type
        return (option in kind.keys and kind.colours()[kind.outcomes.index(option)]) or COVER
