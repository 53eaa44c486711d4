"""The operator's commands, and the rules for when each may interrupt the participant's screen."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.system import Command, Hindrance, Note, OperatorState


class StopError(Exception):
    """The session ends here. The argument is the cause, as a trial's flags name it."""


class BreakInError(Exception):
    """The operator has interrupted the current screen, which is shown again afterwards."""


class Operator:
    """The state of the operator's commands.

    Pause and recalibrate wait for the trial to end. Redo, abort and the escape key act at once.
    """

    def __init__(self, send: Callable[[Message], None]) -> None:
        self.paused = self.recalibrate = self.skip = self.escaped = False
        self.can_calibrate = self.ended = False
        self.waiting: tuple[Hindrance, str] = "", ""
        """What holds the session up, and the same in words."""
        self.running = self.redo = 0
        """The trial between its fixation and its response, and the one to do again; 0 for none."""
        self.redoable: dict[int, str] = {}
        """The labels of the last trial and the running one. A redo empties it, so that a second
        click finds no other trial to throw out."""
        self._send, self._has_screen = send, False
        self._reported: dict[str, Any] = {}

    @property
    def commands(self) -> list[Command]:
        """The commands that would have an effect now."""
        possible: dict[Command, bool] = {
            "pause": not self.paused,
            "resume": self.paused,
            "recalibrate": self.can_calibrate and not self.recalibrate,
            "skip": self.waiting[0] in ("calibration", "tracker", "gaze"),
            "redo": bool(self.redoable),
            "abort": True,
        }
        return [command for command, now in possible.items() if now and not self.ended]

    def obey(self, command: Command, trial: int = 0) -> None:
        trial = trial or max(self.redoable, default=0)
        if command not in self.commands or (command == "redo" and trial not in self.redoable):
            text = f"{command} is ignored: it has been done already, or is not possible now"
            self._send(Note(kind="ignored", text=text))
            return
        match command:
            case "pause" | "resume":
                self.paused = command == "pause"
            case "recalibrate":
                self.recalibrate = True
            case "skip":
                self.skip = True
            case "redo":
                self.redo, self.redoable = trial, {}
            case "abort":
                raise StopError("operator")

    def report(self, again: bool = False) -> None:
        """Publish the state if it has changed."""
        trial, label = max(self.redoable.items(), default=(0, ""))
        state: dict[str, Any] = {
            "paused": self.paused,
            "waiting": self.waiting[0],
            "text": self.waiting[1],
            "recalibrate": self.recalibrate,
            "commands": self.commands,
            "redo_trial": trial,
            "redo_label": label,
        }
        if again or state != self._reported:
            self._reported = state
            self._send(OperatorState(**state))

    def press(self, key: str) -> None:
        if key == "escape" and not self._has_screen:
            self.escaped = self.paused = True

    def check(self) -> None:
        between = not self.running and (self.paused or self.recalibrate or self.redo)
        if not self._has_screen and (between or self.escaped or 0 < self.redo == self.running):
            raise BreakInError

    @contextlib.contextmanager
    def has_screen(self) -> Iterator[None]:
        """Mark a time in which the operator's own screens are up, so that commands do not
        interrupt.
        """
        self._has_screen, self.escaped = True, False
        try:
            yield
        finally:
            self._has_screen = False
