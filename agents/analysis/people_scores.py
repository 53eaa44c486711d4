"""Each person's score on each bumper table, and how far people agree."""

import numpy as np
from scipy.special import stdtrit

from caromlab.agents.data.dataset import UNSEEN, Dataset, column_means
from caromlab.agents.scoring.measures import trial_scores
from caromlab.envs.arrays import Floats


def person_scores(data: Dataset) -> Floats:
    """Equation 1 as (people, scenes), with NaN where unseen. Counts alone give no people."""
    scores = np.full((len(data.people), len(data.scenes)), np.nan)
    for person, keys in enumerate(() if data.actions is None else data.actions):
        held = np.eye(len(data.task.actions))[keys]
        held[keys == UNSEEN] = np.nan
        scores[person] = trial_scores(held, data.scene_of_row, data.answers)
    return scores


def margins(values: Floats) -> Floats:
    """Half the width of the 95% t interval of each column's mean; NaN with under two people."""
    n = np.isfinite(values).sum(axis=0)
    freedom = np.where(n > 1, n - 1, np.nan)
    variance_of_mean = column_means((values - column_means(values)) ** 2) / freedom
    return np.asarray(stdtrit(freedom, 0.975) * np.sqrt(variance_of_mean), dtype=np.float64)
