"""The operator's commands, and when each may break into what is on the screen."""

import contextlib
from collections.abc import Iterator


class StopError(Exception):
    """The session ends here. The argument is the cause, as a trial's flags name it."""


class BreakInError(Exception):
    """The operator needs the screen. What was on it starts again afterwards."""


class Operator:
    """Pause and recalibrate wait for a trial's end. Redo, abort and the escape key do not."""

    def __init__(self) -> None:
        self.paused = self.recalibrate = self.redo = self.escaped = False
        self._has_screen = False

    def obey(self, command: str) -> None:
        match command:
            case "pause" | "resume":
                self.paused = command == "pause"
            case "recalibrate":
                self.recalibrate = True
            case "redo":
                self.redo = True
            case "abort":
                raise StopError("operator")

    def press(self, key: str) -> None:
        if key == "escape" and not self._has_screen:
            self.escaped = self.paused = True

    def check(self, in_trial: bool) -> None:
        waiting = not in_trial and (self.paused or self.recalibrate)
        if not self._has_screen and (self.redo or self.escaped or waiting):
            raise BreakInError

    @contextlib.contextmanager
    def has_screen(self) -> Iterator[None]:
        """While the operator's own screens are up, commands only gather."""
        self._has_screen, self.escaped = True, False
        try:
            yield
        finally:
            self._has_screen = False
