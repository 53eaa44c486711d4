"""The rule for whose messages count, which the window, models, monitor and readers share.

In `run`, `demo` and `play`, the task window runs the trials. Only the window may describe them.
Only the window and the rig's key sources may respond, and only a monitor may stop a trial or the
session. Such messages from any other client are recorded, but have no effect. In `serve`, any
client may run trials.

The window is recognised by the plan that it announces when it starts, so another client with the
same name is not mistaken for it. This guards against mistakes. The hub's key guards against
attackers.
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
    """Decides whether a message counts. `windows` has one source for each start of the window."""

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


def is_from_its_model(message: task.Prediction | task.Thought) -> bool:
    """Whether a message comes from the session's own process for the model that it names."""
    return message.sender == model_process(message.model)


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
    """Whether a message belongs to the trial that the message `first` began.

    `starters` are the sources that begin trials, and their messages apply only to their own trials.
    Any other source, such as a script's second thread, may send the ball's position. It may end the
    trial only if it has the same name as the starter.
    """
    if message.trial != first.trial or message.source in starters:
        return (message.trial, message.source) == (first.trial, first.source)
    stops = isinstance(message, task.Trial) and message.event != "onset"
    return not stops or message.sender == first.sender
