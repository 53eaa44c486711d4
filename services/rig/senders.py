"""Whose messages count. The window, the models, the monitor and all readers share this rule.

In `run`, `demo` and `play` our task window runs the trials. Only the window describes them, only
it and the rig's key sources answer, and only a monitor has a trial or the session stopped. What
another client sends of these is recorded, and has no effect. In `serve`, any client may run trials.

The window is known by the plan that it announces when it starts, so a client that happens to have
the same name is not taken for it. This guards against mistakes, and not against an attacker: that
is what the hub's key is for.
"""

from collections.abc import Collection, Iterable
from typing import Any, TypeGuard

from caromlab.streaming.messages import gaze, hook, questions, task
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.system import PLAN_NOTE, Control, Note, OperatorState

EXPERIMENT, LSL_KEYS, MONITOR = "experiment", "lsl-keys", "monitor"
"""The names of the session's processes."""
VIEWER = "viewer"
"""The name under which `caromlab monitor` joins."""

_FROM_THE_WINDOW = (
    *(task.Session, task.Phase, task.Scene, task.Trial, task.KeyState, task.Flip, task.BallSample),
    *(gaze.Look, gaze.InterestAreas, gaze.SetupRequest, gaze.SetupKey, OperatorState),
    *(questions.Answer, hook.HookStep, task.Viewing),
)


class Senders:
    """The sources of a session's task window, one for each start, and its key sources by name."""

    def __init__(self, windows: Iterable[str] = (), key_sources: Collection[str] = ()) -> None:
        self._windows, self._key_sources = set(windows), key_sources

    def accepts(self, message: Message) -> bool:
        if not self._windows or message.source in self._windows:
            return True
        match message:
            case task.KeyEdge() | task.Click():
                return message.sender in self._key_sources
            case Control(command="redo" | "skip" | "abort"):
                return message.sender in (MONITOR, VIEWER)
            case Note():
                return message.kind != PLAN_NOTE
        return not isinstance(message, _FROM_THE_WINDOW)

    def learn(self, messages: Iterable[Message]) -> None:
        """Take in the plans among a live subscriber's messages. It must subscribe to `Note`."""
        for plan in filter(is_plan, messages):
            self._windows.add(plan.source)
            self._key_sources = plan.data.get("key_sources", ())

    def follow(self, messages: list[Message]) -> list[Message]:
        """Learn from some messages, and give those that count."""
        self.learn(messages)
        return list(filter(self.accepts, messages))


def model_process(label: str) -> str:
    """The name of the process that runs one of the rig's models."""
    return f"model {label}"


def is_from_its_model(prediction: task.Prediction) -> bool:
    """Whether a prediction comes from the session's own process for the model that it names."""
    return prediction.sender == model_process(prediction.model)


def is_plan(message: Message) -> TypeGuard[Note]:
    """Whether this is the note with which a task window starts."""
    is_note = isinstance(message, Note) and message.kind == PLAN_NOTE and "digest" in message.data
    return is_note and message.sender == EXPERIMENT


def key_sources(keys: dict[str, Any], lsl: dict[str, Any]) -> list[str]:
    """The names of the clients that may answer, from those two tables of a rig."""
    return [*keys.get("sources", ()), *[LSL_KEYS] * bool(lsl.get("keys_stream"))]


def is_part_of(
    message: task.Trial | task.BallSample | task.Viewing,
    first: task.Scene | task.Trial,
    starters: Collection[str],
) -> bool:
    """Whether a message belongs to the trial that another began.

    `starters` are the sources that begin trials, and each speaks only of its own. Any other, such
    as a script's second thread, may send the ball. To end the trial it needs the starter's name.
    """
    if message.trial != first.trial or message.source in starters:
        return (message.trial, message.source) == (first.trial, first.source)
    stops = isinstance(message, task.Trial) and message.event != "onset"
    return not stops or message.sender == first.sender
