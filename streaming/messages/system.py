"""Messages about the session itself."""

from typing import Any, Literal

from caromlab.streaming.messages.base import Message

PLAN_NOTE = "plan"
"""The kind of the note with which our task window starts. A late joiner needs it."""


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
        return None if self.level == "info" else self.kind


class Control(Message, kw_only=True):
    """An operator's command. Our window takes `redo` and `abort` only from a monitor."""

    topic = "control"

    command: Literal["pause", "resume", "recalibrate", "redo", "abort"]
