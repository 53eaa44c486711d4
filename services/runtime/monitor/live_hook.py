"""Collect what the current trial's hook has masked, drawn and logged, for the page."""

from typing import Any

from caromlab.services.hooks.drawing import MAX_VALUES
from caromlab.services.hooks.overlay import Overlay
from caromlab.streaming.messages.hook import HookStep


class LiveHook:
    def __init__(self) -> None:
        self.changed = True
        self._name, self._overlay = "", Overlay()
        self._values: dict[str, str | float | bool] = {}

    def add(self, step: HookStep) -> None:
        self._name, self._overlay, self.changed = step.name, self._overlay.after(step), True
        self._values = dict(list((self._values | step.values).items())[:MAX_VALUES])

    def parts(self) -> dict[str, Any]:
        """The marks are a part of their own, since they are large and seldom change."""
        self.changed = False
        mask, marks, caption, response = self._overlay
        hook = {"name": self._name, "mask": mask, "caption": caption, "response": response}
        return {"hook": hook | {"values": self._values}, "hook_marks": marks}
