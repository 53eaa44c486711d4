"""Messages from the experiment and the models. Everything is as the participant saw it.

An action is an option's name, a rating, or the x and y of a point. An outside experiment needs
only `scene`, `trial`, `key_edge` or `click`, and `ball` if it moves, and only their fields that
have no default.
"""

import math
from typing import Any, Literal

import msgspec

from caromlab.streaming.geometry import Placement, Screen
from caromlab.streaming.messages.base import Message

Value = str | float | tuple[float, float]
Label = str | bool | int | float
BallState = tuple[float, float, float, float]
"""A ball's x, y, vx and vy."""


def _action_name(text: str) -> str:
    """Actions are named in lower case, so "Red" can only mean "red"."""
    return text.strip().lower()


class Session(Message, kw_only=True):
    """The participant and the equipment, sent when the experiment starts or resumes."""

    topic = "session"

    participant: str
    """The participant's id. It is text, even if it looks like a number."""
    task: str
    """The task's name, such as `plinko`."""
    simulated: bool = False
    """Whether a model responds in place of a person."""
    replayed: str = ""
    """The person whose stored responses are replayed, if any. `simulated` is then true."""
    trials: int = 0
    """The number of planned trials without practice, or 0 if it is not known."""
    keys: dict[str, str] = {}
    """Each response key's action."""
    screen: Screen | None = None
    """The screen's size and distance."""
    refresh_hz: float = math.nan
    """The screen's refresh rate."""
    display_lag_s: float = 0.0
    """The measured delay from a flip to light. It is not subtracted from any time."""
    labels: dict[str, Label] = {}
    """Labels for all of this person's trials, such as their `group`."""

    def snapshot_key(self) -> str:
        return ""


class Phase(Message, kw_only=True):
    """What the participant's screen now shows."""

    topic = "phase"

    name: str
    """One of instructions, example, calibration, blank, fixation, sound, stimulus, response,
    question, feedback, break, paused, finished and aborted."""
    text: str = ""
    """The words on the screen."""

    def snapshot_key(self) -> str:
        return ""


class Scene(Message, kw_only=True):
    """The stimulus of the coming trial, sent before its onset."""

    topic = "scene"

    trial: int
    """The trial's number, which other messages use too. It rises with every presentation, so a
    repeated trial has a new number."""
    name: str
    """The scene's name."""
    scene: dict[str, Any]
    """The scene as shown. This is the content of a scene file, in caromlab's format or a published
    one."""
    position: int = 0
    """The trial's place in the plan, from 1. It is 0 in practice, or if it is not known."""
    attempt: int = 1
    """1 at first, and one more each time that the trial is done again."""
    practice: bool = False
    """Whether this is a practice trial, which analyses leave out."""
    practice_round: int = 1
    """In practice, how often the study has asked for this scene so far."""
    swapped: bool = False
    """Whether the colours in `scene` are exchanged. Exports undo the exchange."""
    condition: str = ""
    """Any name for the condition. Models use it only if it is one of the task's own."""
    placement: Placement | None = None
    """Where the scene lies on the screen. Without it, gaze cannot be related to the scene."""
    block: str = ""
    """The name of the trial's block."""
    labels: dict[str, Label] = {}
    """The labels of the scene, the block and the person. Each becomes a column in exports."""

    @property
    def label(self) -> str:
        """What people call this trial, in every note and on the monitor."""
        number = self.position or self.trial
        name = f"practice trial {self.name}" if self.practice else f"trial {number}"
        return name + f" (attempt {self.attempt})" * (self.attempt > 1)

    def snapshot_key(self) -> str:
        return ""


class Trial(Message, kw_only=True):
    """The onset, end or abort of a trial. A trial counts if it has an `end` and no `abort`."""

    topic = "trial"

    trial: int
    """The trial's number."""
    event: Literal["onset", "end", "abort"]
    """At `onset`, `t` is the flip that first showed the stimulus. At `end`, it is the response or
    the ball's contact. An `abort` follows the `end` if the operator has the trial done again."""
    response: Value | None = None
    """At `end`: the action given, or the one held at the last poll."""
    polls: list[Value] = []
    """At `end`: the action held at each poll. Exports use `key_edge` messages instead."""
    answer: Value | None = None
    """At `end`: the correct action."""
    rt_s: float = math.nan
    """At `end`: the time from the onset to the response, or to the first poll with a key held."""
    score: float = math.nan
    """At `end`: the task's score. A choice scores 1 if it is correct, and otherwise 0."""
    frames: int = 0
    """At `end`: the number of frames shown."""
    dropped_frames: int = 0
    """At `end`: the number of frames dropped."""
    flags: list[str] = []
    """At `end`: any of key_at_onset, both_keys, focus_lost, fixation_timeout, tracker_lost,
    keys_lost, uncalibrated, timed_out, ended_by_hook, hook_slow, hook_failed and hook_dropped. At
    `abort`: the cause, which is redo, operator, postponed (before the onset), interrupted or
    crash."""

    def __post_init__(self) -> None:
        self.response, self.answer = (
            _action_name(v) if isinstance(v, str) else v for v in (self.response, self.answer)
        )

    def snapshot_key(self) -> str:
        return self.event


class Viewing(Message, kw_only=True):
    """One showing of a clip within a trial. `t` is the flip of its first frame.

    The scene's time runs only during viewings, and models and analyses get only their gaze.
    """

    topic = "viewing"

    trial: int
    """The trial's number."""
    number: int
    """The viewing's number, from 1."""
    time_s: float
    """The scene's time at `t`. It continues from the end of the previous viewing."""
    duration_s: float
    """How long the viewing lasts, unless the trial ends first."""

    def snapshot_key(self) -> str:
        return ""


class KeyEdge(Message, kw_only=True):
    """The press or release of a key, in or between trials. Auto-repeat sends nothing."""

    topic = "key_edge"

    action: str
    """The response that the key stands for, in upper or lower case. It is empty for other keys,
    such as the space bar."""
    down: bool
    """True for a press and false for a release."""
    key: str = ""
    """The key's name."""
    earliest_t: float = math.nan
    """The time of the previous poll. The key moved between this time and `t`."""
    forced: bool = False
    """Whether caromlab released the key itself, after lost focus, a lost sender or a resume."""

    def __post_init__(self) -> None:
        self.action = _action_name(self.action)


class Click(Message, kw_only=True):
    """A response with the mouse: a click in the scene, or a rating on a slider."""

    topic = "click"

    value: float | tuple[float, float]
    """The rating, or the x and y of the click in scene units."""
    x_px: float = math.nan
    y_px: float = math.nan
    """Where the pointer, or the slider's handle, was on the screen."""
    earliest_t: float = math.nan
    """The time of the previous poll. The click came between this time and `t`."""


class KeyState(Message, kw_only=True):
    """The keys that are down, sent at each change and ten times a second."""

    topic = "key_state"

    held: list[str]
    """The actions whose keys are down. Two at once count as no response."""
    focus: bool = True
    """Whether the task window has the keyboard focus."""

    def snapshot_key(self) -> str:
        return ""


class Flip(Message, kw_only=True):
    """A frame that was put on the screen. `t` is when the flip returned."""

    topic = "flip"

    trial: int = 0
    """The number of the trial that the frame shows, or 0 on any other screen."""
    dropped: int = 0
    """The number of frames dropped since the previous flip."""
    photodiode: bool = False
    """Whether the photodiode patch is white."""


class BallSample(Message, kw_only=True):
    """The state of the ball at each flip. Leave out its position and velocity while it is
    hidden."""

    topic = "ball"

    trial: int
    """The trial's number."""
    time_s: float
    """The time along the ball's path, from 0 at the onset."""
    x: float = math.nan
    y: float = math.nan
    """The ball's centre."""
    vx: float = math.nan
    vy: float = math.nan
    """The ball's velocity, in scene units a second."""
    others: list[BallState] = []
    """The x, y, vx and vy of each further ball."""

    def snapshot_key(self) -> str:
        return ""


class GazeReading(msgspec.Struct):
    """A model's interpretation of the gaze so far."""

    time_s: float
    """The scene's time at the newest sample that the model has read."""
    following: str = ""
    """What the eye is following. It is empty while no eye is seen on the scene."""
    questions: dict[str, float] = {}
    """The probability that the person has each of the task's questions in mind."""


class Prediction(Message, kw_only=True):
    """A model's belief about the response. `t` is when the model finished computing it."""

    topic = "prediction"

    model: str
    """The model's name in this session."""
    trial: int
    """The trial's number."""
    input_t: float
    """The `t` of the model's newest input, which is a ball, a gaze sample or a still scene."""
    belief: dict[str, float]
    """The probability of each option. For a point or a rating, the keys are the centres of the grid
    cells whose probability is above 0."""
    time_s: float = 0.0
    """The time since the onset that the prediction is for."""
    action: Value = ""
    """What the model itself would do."""
    log_effort: float = math.nan
    """The mean logarithm of the model's effort, which predicts response times."""
    late: bool = False
    """Whether the prediction took longer than the rig's `late_ms`."""
    note: str = ""
    """A remark from the model, such as that it has no gaze."""
    gaze: GazeReading | None = None
    """Given only by a model that interprets gaze."""

    def snapshot_key(self) -> str:
        return self.model


class Traits(Message, kw_only=True):
    """A learning model's current estimate of this person's traits."""

    topic = "traits"

    model: str
    """The model's name."""
    trials: int
    """How many trials the model has learnt from."""
    estimates: dict[str, tuple[float, float]] = {}
    """The mean and SD of each trait. They start at 0 and 1, which describes people in general."""

    def snapshot_key(self) -> str:
        return self.model


class Path(msgspec.Struct):
    """One simulated path, in scene units."""

    action: str
    """The option that the path supports, which sets its colour. It may be empty."""
    x: list[float]
    y: list[float]
    """The points, to be joined by straight lines."""
    name: str = ""
    """The path's name, if the eye can follow it. `following` uses the same names."""


class Thought(Message, kw_only=True):
    """A model's current simulations, for drawing. It is sent at most ten times a second."""

    topic = "thought"

    model: str
    """The model's name."""
    trial: int
    """The trial's number."""
    paths: list[Path] = []
    """A sample of the simulated paths, with the newest last."""
    simulations: int = 0
    """How many paths the model has simulated for this thought."""
    density_x: list[float] = []
    """Places along the ground, in scene units."""
    densities: dict[str, list[float]] = {}
    """For each option, the density of landing at each of those places."""
    gaze_map: list[list[int]] = []
    """Where the model expects the person to look, as rows from the scene's top. The peak is 100."""

    def snapshot_key(self) -> str:
        return self.model
