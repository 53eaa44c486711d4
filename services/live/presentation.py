"""What a live session needs of a task."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from caromlab.envs.arrays import Observation
from caromlab.envs.graphics.picture import Picture
from caromlab.envs.task import get_task
from caromlab.streaming.messages.task import BallSample, Thought, Trial

if TYPE_CHECKING:
    from caromlab.services.live.experiment.display import Backdrop, Frame
    from caromlab.services.live.experiment.presenter import Presenter

EXAMPLE_SEED = 2**32
"""Beyond any seed that a rig can give, so that no example is also a trial."""


class PreparedTrial(Protocol):
    """One trial, drawn and ready for its onset."""

    backdrop: "Backdrop"

    def run(self) -> Trial:
        """Show the stimulus, and give the trial's `end`."""

    def feedback(self, end: Trial) -> "Frame | None":
        """What stays up after the trial until the participant goes on, if anything."""


@dataclass(frozen=True)
class Adapter:
    """`caromlab.services.tasks.<name>.adapter` defines it as `ADAPTER`."""

    test_scenes: Callable[[], list[Any]]
    practice_scenes: Callable[[], list[Any]]
    """The built-in stimuli."""
    picture: Callable[[Any, str], Picture]
    """A scene as the participant sees it at the onset, in a condition."""
    prepared: Callable[["Presenter", Any, int], PreparedTrial]
    """Make a scene ready as the trial of this number."""
    example: Callable[["Presenter", int], None]
    """Play the example video of this number, from 0."""
    swap: Callable[[Any], Any]
    """A scene with its colours exchanged. It is its own inverse."""
    observe: Callable[[Any, str, BallSample | None], Observation | None]
    """What an agent sees of a scene in a condition, given the newest ball; None if nothing yet."""
    observations: Callable[[Any, str], Observation]
    """All that an agent sees of a scene in a condition, a row for each decision."""
    sample: Callable[[], tuple[Any, Sequence[BallSample | None]]]
    """A scene to warm an agent up with, and a few balls that cover every kind of moment."""
    thoughts: Callable[[Any, Thought], Iterator[Thought]]
    """A trace as thoughts to show one after another, filled in from a blank one.
    A trace of a type that the task does not know gives none."""
    thought_s: float = 0.1
    """How long each of them stays."""


def get_adapter(task: str) -> Adapter:
    """Look a task's adapter up by name."""
    module = importlib.import_module(f"caromlab.services.tasks.{get_task(task).name}.presentation")
    adapter: Adapter = module.ADAPTER
    return adapter
