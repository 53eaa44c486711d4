"""Messages about the session itself."""

from typing import Any, Literal

from caromlab.streaming.messages.base import Message

PLAN_NOTE = "plan"
"""The kind of the note with which our task window starts. A late joiner needs it."""
END_NOTE = "end"
"""The kind of the note that the supervisor sends before it stops a session's processes."""
OUTCOME_NOTE = "outcome"
"""The kind of the note that says, in `data["outcome"]`, why a session cannot be resumed."""
WORKER_NOTES = ("crash", "restart", "silent", "recovered")
"""The kinds of note about the process `data["worker"]`. The newest tells that process's state."""

Command = Literal["pause", "resume", "recalibrate", "skip", "redo", "abort"]
Outcome = Literal["", "finished", "dismissed", "declined"]
"""How a session has ended. It is empty for one that was broken off, and can be resumed."""
Hindrance = Literal["", "operator", "calibration", "tracker", "gaze", "keys", "focus"]


class Health(Message, kw_only=True):
    """A sign of life, which every client sends each second and as it closes."""

    topic = "health"

    sent: dict[str, int]
    """The last `seq` that the client sent on each other topic."""
    missed: int = 0
    """How many messages the client subscribed to and did not get."""
    unsaved: int = 0
    """How many of its messages are not yet on disk."""
    closed: bool = False
    """Whether the client is closing."""
    gauges: dict[str, float] = {}
    """Any measurements of the client's own."""

    def snapshot_key(self) -> str:
        return self.sender


class Note(Message, kw_only=True):
    """An entry in the session's log, such as a restart or an experimenter's marker."""

    topic = "note"

    kind: str
    """A short name for the kind of event."""
    text: str
    """One line for a person to read."""
    level: Literal["info", "warning", "alarm"] = "info"
    """The monitor shows a warning or an alarm as a banner."""
    data: dict[str, Any] = {}
    """Details for programs."""

    def snapshot_key(self) -> str | None:
        if self.kind == PLAN_NOTE:
            return self.source
        if self.kind in WORKER_NOTES:
            return f"worker {self.data.get('worker')}"
        return None if self.level == "info" and self.kind != END_NOTE else self.kind


class Control(Message, kw_only=True):
    """An operator's command. Only a monitor may send `redo`, `skip` and `abort`."""

    topic = "control"

    command: Command
    """`skip` goes on without the calibration or the gaze that the session is waiting for. Every
    command is safe to send twice."""
    trial: int = 0
    """For `redo`, the trial's number. 0 means the `redo_trial` of the `operator` message."""


class OperatorState(Message, kw_only=True):
    """What the session is waiting for and what the operator can do, sent when it changes."""

    topic = "operator"

    paused: bool = False
    """True from `pause` until `resume`. The pause begins when `waiting` becomes `operator`."""
    waiting: Hindrance = ""
    """What the session is waiting for, if anything. `tracker` means that the link is down, and
    `gaze` that no samples arrive."""
    text: str = ""
    """The reason for the wait, in words."""
    recalibrate: bool = False
    """Whether a requested calibration has yet to finish."""
    commands: list[Command] = []
    """The commands that have an effect now."""
    redo_trial: int = 0
    redo_label: str = ""
    """The number and the displayed name of the trial that `redo` would repeat. The number is 0 if
    there is none."""

    def snapshot_key(self) -> str:
        return ""
