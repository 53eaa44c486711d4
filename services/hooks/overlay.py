"""What a hook has masked and drawn in a frame, and how to rebuild that from a recording."""

from collections.abc import Sequence
from typing import NamedTuple

from caromlab.streaming.messages.hook import Circle, HookStep, Mark
from caromlab.streaming.messages.task import Value


class Overlay(NamedTuple):
    """All that a hook changes in one frame. The fields are those of `HookStep`."""

    mask: Sequence[Circle] | None = None
    marks: Sequence[Mark] = ()
    caption: str = ""
    response: Value | None = None

    def after(self, step: HookStep) -> "Overlay":
        """Return the overlay after the trial's next step. A trial starts from `Overlay()`."""
        marks = (*self.marks[: step.kept], *step.marks)
        return Overlay(step.mask, marks, step.caption, step.response)

    def shared_marks(self, other: "Overlay") -> int:
        """Count the marks at the start of this overlay that the other also starts with."""
        pairs = enumerate(zip(self.marks, other.marks, strict=False))
        return next((n for n, (a, b) in pairs if a != b), min(len(self.marks), len(other.marks)))
