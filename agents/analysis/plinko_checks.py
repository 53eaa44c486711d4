"""The Plinko paper's checks on what drives its correlations."""

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.scoring.bootstrap import Estimate, r_estimate
from caromlab.envs.arrays import Floats

FAST_LOG_EFFORT = 0.5
"""Worlds with mean log collisions up to this form the fast cluster: one free fall settles them."""


def extreme_count(belief: Floats) -> int:
    """How many predictions are 0 or 1, to the five decimals of the authors' outputs."""
    return int(np.isin(belief.round(5), (0, 1)).sum())


def rt_r_when_slow(data: Dataset, log_effort: Floats) -> Estimate:
    """The response-time r without the fast cluster."""
    slow = np.where(log_effort > FAST_LOG_EFFORT, log_effort, np.nan)
    return r_estimate(slow, data.mean_log_rt, scene_groups(data))
