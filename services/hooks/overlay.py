"""What a hook has put on the screen, and how that is read back from its recorded steps."""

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
        """The overlay of a trial's next step. The first step follows `Overlay()`."""
        marks = (*self.marks[: step.kept], *step.marks)
        return Overlay(step.mask, marks, step.caption, step.response)

    def shared_marks(self, other: "Overlay") -> int:
        """How many marks the two have in common, from the first."""
        pairs = enumerate(zip(self.marks, other.marks, strict=False))
        return next((n for n, (a, b) in pairs if a != b), min(len(self.marks), len(other.marks)))
