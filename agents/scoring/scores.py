"""Score a model against people, by every measure of the data's task.

The people's data alone decide which points a measure is taken over. A model can leave none out.
"""

import numpy as np

from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.stats.bootstrap import Estimate, Statistic
from caromlab.agents.stats.measures import all_or_none
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError


def score(
    data: Dataset, belief: Floats, log_effort: Floats | None = None, log_rt: Floats | None = None
) -> dict[str, float]:
    """Each measure, given the model's belief and log effort on each of the data's rows.

    `log_rt` is the log response time that the model predicts. By default, a line in its log effort
    is fitted to these data.
    """
    return {name: s.value() for name, s in _statistics(data, belief, log_effort, log_rt).items()}


def estimate(
    data: Dataset, belief: Floats, log_effort: Floats | None = None, log_rt: Floats | None = None
) -> dict[str, Estimate]:
    """As `score`, with intervals from resampling groups of related scenes."""
    found, groups = _statistics(data, belief, log_effort, log_rt), scene_groups(data)
    return {name: statistic.estimate(groups) for name, statistic in found.items()}


def score_people(data: Dataset, others: Dataset) -> dict[str, float]:
    """As `score`, with other people as the model, on the rows where both have responses."""
    found = get_analysis(data.task.name).statistics(data, others.shares, others.mean_log_rt, None)
    return {name: statistic.value() for name, statistic in found.items()}


def _statistics(
    data: Dataset, belief: Floats, log_effort: Floats | None, log_rt: Floats | None
) -> dict[str, Statistic]:
    if np.shape(belief) != data.counts.shape:
        raise InputError(f"{data.name} needs beliefs as {data.counts.shape}, not {belief.shape}")
    timed = np.isfinite(data.mean_log_rt)
    effort = np.full(len(belief), np.nan) if log_effort is None else all_or_none(log_effort, timed)
    log_rt = None if log_rt is None else all_or_none(log_rt, timed)
    return get_analysis(data.task.name).statistics(data, all_or_none(belief), effort, log_rt)
