"""The task's agents and benchmark suites. Measures and the fit's loss are the default ones."""

from typing import ClassVar

import caromlab as cl
from plinko_predict.task import TASK


class PlinkoPredictAnalysis(cl.TaskAnalysis):
    agents: ClassVar = {
        "noisy-simulation": "plinko_predict.agents:NoisySimulation",
        "straight-down": "plinko_predict.agents:straight_down",
    }
    prompt = "plinko_predict.prompt:PROMPT"
    baselines = ("random", "straight-down")
    suites = (
        cl.Suite("plinko-predict-test-v1", "Releases of the test split."),
        cl.Suite("plinko-predict-ood-v1", "Smaller obstacles, further out of place.", "ood"),
    )


ANALYSIS = PlinkoPredictAnalysis(TASK)
