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
    """Who is being run, and on what. Sent when the experiment starts, and again if it resumes."""

    topic = "session"

    participant: str
    """The participant's id. It is text, even if it looks like a number."""
    task: str
    """The task's name, such as "plinko"."""
    simulated: bool = False
    """Whether a model responds. The `tracker` message says the same of gaze."""
    replayed: str = ""
    """Whose stored responses are played again, if anyone's. The session is then `simulated` too."""
    trials: int = 0
    """How many trials are planned, practice apart; 0 if that is not known."""
    keys: dict[str, str] = {}
    """Each response key's action."""
    screen: Screen | None = None
    """The screen's size in pixels and centimetres, and its distance."""
    refresh_hz: float = math.nan
    """The rate at which frames are due."""
    display_lag_s: float = 0.0
    """From a flip to light on the screen, as the lab measured it. No time has it subtracted."""
    labels: dict[str, Label] = {}
    """What holds for all of this person's trials, such as their `group`."""

    def snapshot_key(self) -> str:
        return ""


class Phase(Message, kw_only=True):
    """What the participant's screen has turned to."""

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
    """Rises with every presentation, so that a trial that is done again has a new number."""
    name: str
    """The scene's name."""
    scene: dict[str, Any]
    """The scene as shown: the content of a scene file, in our format or a published one."""
    position: int = 0
    """The trial's place among the planned trials, from 1; 0 in practice or if not known."""
    attempt: int = 1
    """Counts the times that this planned trial has been shown, with this one."""
    practice: bool = False
    """Whether analyses leave the trial out."""
    practice_round: int = 1
    """In practice, counts the times that the study has asked for this scene, with this one."""
    swapped: bool = False
    """Whether `scene` is the named scene with its colours exchanged. Exports undo that."""
    condition: str = ""
    """How it is presented, in any words. Models heed it if it is one of the task's conditions."""
    placement: Placement | None = None
    """Where the scene lies on the screen. Without it, gaze cannot be related to the scene."""
    block: str = ""
    """The name of the trial's block."""
    labels: dict[str, Label] = {}
    """Those of the scene, the block and the person. Each is a column of the exported trials."""

    @property
    def label(self) -> str:
        """What people call this trial, in every note and on the monitor."""
        number = self.position or self.trial
        name = f"practice trial {self.name}" if self.practice else f"trial {number}"
        return name + f" (attempt {self.attempt})" * (self.attempt > 1)

    def snapshot_key(self) -> str:
        return ""


class Trial(Message, kw_only=True):
    """A step in a trial. A trial counts if it has an `end` and no `abort`."""

    topic = "trial"

    trial: int
    """As in `scene`."""
    event: Literal["onset", "end", "abort"]
    """`t` of `onset` is the flip that first showed the stimulus, and `t` of `end` the response or
    the ball's contact. `abort` follows `end` if the operator has a finished trial done again."""
    response: Value | None = None
    """At `end`: the action given, or the one held at the last poll."""
    polls: list[Value] = []
    """At `end`, if keys are held: the action at each poll. Exports go by the key edges instead."""
    answer: Value | None = None
    """At `end`: the correct action."""
    rt_s: float = math.nan
    """At `end`: from the onset to the response, or to the first poll with a key held."""
    score: float = math.nan
    """At `end`: the score by the task's response type. A choice has 1 if correct, or else 0."""
    frames: int = 0
    """At `end`: the frames shown."""
    dropped_frames: int = 0
    """At `end`: the frames that were due and not shown."""
    flags: list[str] = []
    """At `end`, any of key_at_onset, both_keys, focus_lost, fixation_timeout, tracker_lost,
    keys_lost, uncalibrated, timed_out, ended_by_hook, hook_slow, hook_failed and hook_dropped.
    At `abort`, the cause: redo, operator, postponed (before its onset), interrupted or crash."""

    def __post_init__(self) -> None:
        self.response, self.answer = (
            _action_name(v) if isinstance(v, str) else v for v in (self.response, self.answer)
        )

    def snapshot_key(self) -> str:
        return self.event


class Viewing(Message, kw_only=True):
    """One showing of a clip within a trial. `t` is the flip of its first frame.

    In a trial that has these, the scene's time runs only during them. Models and analyses get the
    gaze of the viewings alone, in that time.
    """

    topic = "viewing"

    trial: int
    """As in `scene`."""
    number: int
    """From 1."""
    time_s: float
    """The scene's time at `t`, as in `ball`. It runs on from the end of the last viewing."""
    duration_s: float
    """How long the viewing lasts, unless the trial ends first."""

    def snapshot_key(self) -> str:
        return ""


class KeyEdge(Message, kw_only=True):
    """A key going down or up, in or between trials. Auto-repeat sends nothing."""

    topic = "key_edge"

    action: str
    """What the key means; empty for a key that is no response, such as the space bar.
    Upper case is read as lower case."""
    down: bool
    """True for a press and false for a release."""
    key: str = ""
    """The key's name."""
    earliest_t: float = math.nan
    """The poll before the one that saw it: the key moved between this time and `t`."""
    forced: bool = False
    """A release that no finger made: after lost focus, a lost sender or a resume."""

    def __post_init__(self) -> None:
        self.action = _action_name(self.action)


class Click(Message, kw_only=True):
    """A response that is given with the mouse: a click in the scene, or a rating on a slider."""

    topic = "click"

    value: float | tuple[float, float]
    """What it means: the rating, or the x and y of the place in scene units."""
    x_px: float = math.nan
    y_px: float = math.nan
    """Where the pointer, or the slider's handle, was on the screen."""
    earliest_t: float = math.nan
    """As in `key_edge`."""


class KeyState(Message, kw_only=True):
    """The keys that are down. Sent with each edge, and ten times a second."""

    topic = "key_state"

    held: list[str]
    """The actions whose keys are down. Two at once count as no response."""
    focus: bool = True
    """Whether the participant's window has the keyboard."""

    def snapshot_key(self) -> str:
        return ""


class Flip(Message, kw_only=True):
    """A frame that was put on the screen. `t` is when the flip returned."""

    topic = "flip"

    trial: int = 0
    """The trial whose stimulus it shows; 0 on any other screen."""
    dropped: int = 0
    """The frames that were due since the last flip and not shown."""
    photodiode: bool = False
    """Whether the photodiode patch is white."""


class BallSample(Message, kw_only=True):
    """The ball in scene units, at each flip. While it is hidden, leave its four numbers out."""

    topic = "ball"

    trial: int
    """As in `scene`."""
    time_s: float
    """The time along the ball's path, from 0 at the onset."""
    x: float = math.nan
    y: float = math.nan
    """Its centre."""
    vx: float = math.nan
    vy: float = math.nan
    """Its velocity, in scene units a second."""
    others: list[BallState] = []
    """The x, y, vx and vy of each further ball."""

    def snapshot_key(self) -> str:
        return ""


class GazeReading(msgspec.Struct):
    """What a model makes of the gaze so far."""

    time_s: float
    """The scene's time at the newest sample that it has read."""
    following: str = ""
    """What the eye is following. It is empty while no eye is seen on the scene."""
    questions: dict[str, float] = {}
    """The probability that the person has each of the task's questions in mind."""


class Prediction(Message, kw_only=True):
    """A model's belief. `t` is when it was completed."""

    topic = "prediction"

    model: str
    """The model's name in this session."""
    trial: int
    """As in `scene`."""
    input_t: float
    """The `t` of its newest input: a ball, a gaze sample, or the scene of a still trial."""
    belief: dict[str, float]
    """The probability of each option, or of each grid cell that has any, named by its middle."""
    time_s: float = 0.0
    """The time in the trial that it is for, from the onset."""
    action: Value = ""
    """What the model itself would do."""
    log_effort: float = math.nan
    """The mean log of the thinking spent, from which response times are predicted."""
    late: bool = False
    """Whether it took longer after its input than the rig allows."""
    note: str = ""
    """A remark of the model's, such as that it has no gaze and goes by the scene alone."""
    gaze: GazeReading | None = None
    """From a model that interprets gaze."""

    def snapshot_key(self) -> str:
        return self.model


class Traits(Message, kw_only=True):
    """What a model that learns has found out about this person. Each replaces the last."""

    topic = "traits"

    model: str
    """As in `prediction`."""
    trials: int
    """How many trials it has learnt from."""
    estimates: dict[str, tuple[float, float]] = {}
    """Each trait's mean and SD. Before any trial they are 0 and 1, as for people in general."""

    def snapshot_key(self) -> str:
        return self.model


class Path(msgspec.Struct):
    """One simulated path, in scene units."""

    action: str
    """The option that it speaks for, which gives its colour. It may be empty."""
    x: list[float]
    y: list[float]
    """Its points, to be joined by straight lines."""
    name: str = ""
    """What it is, if the eye can follow it. `following` uses the same names."""


class Thought(Message, kw_only=True):
    """What a model has in mind, for drawing; at most ten a second. Each replaces the last."""

    topic = "thought"

    model: str
    """As in `prediction`."""
    trial: int
    """As in `scene`."""
    paths: list[Path] = []
    """A sample of its simulated paths, the newest last."""
    simulations: int = 0
    """How many paths it has run for this thought."""
    density_x: list[float] = []
    """Places along the ground, in scene units."""
    densities: dict[str, list[float]] = {}
    """For each option, the density of landing at each of those places."""
    gaze_map: list[list[int]] = []
    """Where it expects the person to look: rows over the scene from the top, 100 at the peak."""

    def snapshot_key(self) -> str:
        return self.model
