"""The monitor's alarm banners, and those alarms that follow from a session's notes."""

from typing import Literal

import msgspec

from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.system import END_NOTE, WORKER_NOTES, Note

_WATCHED = ("focus", "tracker_link", "frames")  # `SessionHealth` shows these while they last.
_SUPERVISOR = "supervisor"
_WARNING_S = 10.0


class Alarm(msgspec.Struct):
    """One banner on the page."""

    level: Literal["warning", "alarm"]
    text: str
    since_t: float | None = None
    """For a fault that still lasts, the last time at which all was well."""
    id: str = ""
    """Set on an alarm that stays until the operator dismisses it."""


class NotedFaults:
    """Tracks which processes are down.

    It keeps one alarm for each process and each kind of note.
    """

    def __init__(self) -> None:
        self.down_t: dict[str, float] = {}
        """For each process that is dead or does not answer, when it was last heard."""
        self.end: Note | None = None
        """The note that says that the session is over."""
        self._supervisor = ""
        self._heard_t: dict[str, float] = {}
        self._notes: dict[str, Note] = {}
        self._crashes: dict[str, Note] = {}

    def add(self, message: Message) -> None:
        self._heard_t[message.source] = message.t
        if message.sender == _SUPERVISOR and message.source != self._supervisor:
            self._resume(message.source)
        if not isinstance(message, Note) or message.kind in _WATCHED:
            return
        if message.kind == END_NOTE:
            self.end = message
            return
        if message.kind not in WORKER_NOTES or "worker" not in message.data:
            self._notes[message.kind] = message
            return
        worker = str(message.data["worker"])
        self._notes[worker] = message
        if message.kind == "crash":
            self._crashes[worker] = message
        if message.kind in ("crash", "silent"):
            heard_t = [t for source, t in self._heard_t.items() if source.startswith(f"{worker}#")]
            self.down_t.setdefault(worker, max(heard_t, default=message.t))
        else:
            self.down_t.pop(worker, None)

    def alarms(self, now: float, ended: bool) -> list[Alarm]:
        alarms = []
        for about, note in self._notes.items():
            if about in self.down_t:
                alarms.append(Alarm("alarm", note.text, None if ended else self.down_t[about]))
            elif crash := self._crashes.get(about):
                text = f"{crash.text}. It is running again."
                alarms.append(Alarm("alarm", text, id=f"{crash.source}/{crash.seq}"))
            elif note.level == "alarm":
                alarms.append(Alarm("alarm", note.text, id=f"{note.source}/{note.seq}"))
            elif note.level == "warning" and now - note.t < _WARNING_S:
                alarms.append(Alarm("warning", note.text))
        return alarms

    def _resume(self, supervisor: str) -> None:
        """Forget the faults of an earlier run, since they say nothing about the resumed one."""
        self._notes = {k: n for k, n in self._notes.items() if n.source != self._supervisor}
        self.down_t, self._crashes, self.end, self._supervisor = {}, {}, None, supervisor
