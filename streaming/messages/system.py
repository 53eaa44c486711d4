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
    """Every client sends this each second, and once more as it closes."""

    topic = "health"

    sent: dict[str, int]
    """The last `seq` that the source sent on each other topic."""
    missed: int = 0
    """Messages that it subscribed to and did not get."""
    unsaved: int = 0
    """Its messages that are not yet on disk."""
    closed: bool = False
    gauges: dict[str, float] = {}

    def snapshot_key(self) -> str:
        return self.sender


class Note(Message, kw_only=True):
    """Something that happened: a restart, a lost link, a calibration, an experimenter's marker."""

    topic = "note"

    kind: str
    text: str
    """One line for a person."""
    level: Literal["info", "warning", "alarm"] = "info"
    data: dict[str, Any] = {}

    def snapshot_key(self) -> str | None:
        if self.kind == PLAN_NOTE:
            return self.source
        if self.kind in WORKER_NOTES:
            return f"worker {self.data.get('worker')}"
        return None if self.level == "info" and self.kind != END_NOTE else self.kind


class Control(Message, kw_only=True):
    """An operator's command. Our window takes `redo`, `skip` and `abort` only from a monitor."""

    topic = "control"

    command: Command
    """`skip` goes on without the calibration or the gaze that the session is waiting for.
    Every command is safe to send twice."""
    trial: int = 0
    """The trial that a `redo` is meant for, as in `scene`; 0 for the one in `operator`."""


class OperatorState(Message, kw_only=True):
    """What our task window is waiting for, and what the operator can do. Sent when it changes."""

    topic = "operator"

    paused: bool = False
    """True from `pause` until `resume`. The pause has begun once `waiting` is `operator`."""
    waiting: Hindrance = ""
    """What holds the session up: a pause, a failed calibration, the tracker's link, gaze that is
    not arriving, the stream of keys, or the window's focus."""
    text: str = ""
    """The same in words."""
    recalibrate: bool = False
    """Whether a calibration that was asked for is still to come, or under way."""
    commands: list[Command] = []
    """The commands that have an effect now. Any other is answered with a note."""
    redo_trial: int = 0
    redo_label: str = ""
    """The trial that a redo would take, as in `scene` and as people see it; 0 if there is none."""

    def snapshot_key(self) -> str:
        return ""
