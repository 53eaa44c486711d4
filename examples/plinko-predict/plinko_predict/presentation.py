"""How the task is shown. The click, the simulated participant and the film are the default ones."""

from collections.abc import Sequence
from typing import Any, ClassVar

import caromlab as cl
from plinko_predict.task import TASK


class PlinkoPredictPresentation(cl.TaskPresentation):
    instructions = (
        "A ball is about to drop into a box.\n"
        "It slides off whatever is in its way.\n\n"
        "Where on the floor will it come to rest?",
    )
    practice_trials = 2
    rig: ClassVar = {
        "protocol": {"examples": 2, "fixation": "timed", "break_every": 30},
        "models": [{"agent": "noisy-simulation"}, {"agent": "straight-down"}],
    }

    def paths(self, trace: Any) -> Sequence[tuple[str, Any]]:
        """The trace of `noisy-simulation` is a function that gives its paths."""
        return super().paths(trace() if callable(trace) else trace)


PRESENTATION = PlinkoPredictPresentation(TASK)
