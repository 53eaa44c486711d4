"""The bumper table, for predicting, fitting and benchmarking."""

from typing import Any

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.fitting.plan import Output
from caromlab.agents.predict import Predictions
from caromlab.agents.profiles import Profile, Signal
from caromlab.agents.scoring.clock import held_out_clock_belief
from caromlab.agents.scoring.measures import deviations
from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.table import GREEN, RED


def _columns(predictions: Predictions) -> dict[str, Any]:
    none, red, green = predictions.belief.T
    return {"time_s": predictions.time_s, "p_red": red, "p_green": green, "p_none": none}


def _residuals(data: Dataset, output: Output) -> Floats:
    """The squares sum to equation 4, the total distance in (red, green).

    For one person they are plain differences. Equation 4 would there be least for a model that is
    always certain, whatever the person's true probabilities.
    """
    red, green = (output.belief[:, key] - data.shares[:, key] for key in (RED, GREEN))
    if len(data.people) == 1:
        return np.concatenate([red, green])
    root_distance = np.sqrt(np.sqrt(red * red + green * green + 1e-12))
    return np.concatenate([red / root_distance, green / root_distance])


def _signals(data: Dataset) -> dict[str, Signal]:
    return {"keys": lambda output: float(deviations(output.belief, data.shares).sum())}


PROFILE = Profile(
    columns=_columns,
    paper_agents=("online",),
    headline=(
        "deviation",
        "choice_r",
        "any_r_late",
        "any_r",
        "score_r2",
        "choice_r_occluded",
        "choice_r_hidden",
    ),
    residuals=_residuals,
    signals=_signals,
    clock=held_out_clock_belief,
)
