"""Score a model against people, by every measure of the data's task.

The people's data alone decide which points a measure is taken over. A model can leave none out.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.data.occlusion import hidden_rows, occluded_rows
from caromlab.agents.scoring.bootstrap import Estimate, Statistic
from caromlab.agents.scoring.measures import (
    all_or_none,
    any_key,
    deviations,
    predicted_red,
    red_given_key,
    scene_means,
    trial_scores,
)
from caromlab.agents.scoring.moments import Moments
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError

LATE_S = 1.5
"""By now most people have reacted, so elapsed time no longer explains who presses."""


class Measure(NamedTuple):
    label: str
    higher_is_better: bool = True


MEASURES = {
    "p_correct": Measure("probability of the true hole"),
    "judgment_r": Measure("judgment r"),
    "judgment_rmse": Measure("judgment RMSE", higher_is_better=False),
    "rt_r": Measure("response-time r"),
    "rt_rmse": Measure("response-time RMSE", higher_is_better=False),
    "any_r": Measure("any-key r"),
    "any_r_late": Measure(f"any-key r after {LATE_S} s"),
    "choice_r": Measure("choice r, weighted"),
    "choice_r_unweighted": Measure("choice r, unweighted"),
    "deviation": Measure("deviation, pooled", higher_is_better=False),
    "deviation_by_table": Measure("deviation, by table", higher_is_better=False),
    "score_r2": Measure("trial score R\N{SUPERSCRIPT TWO}"),
    "mean_score": Measure("mean trial score"),
    "any_r_occluded": Measure("any-key r, occluded"),
    "choice_r_occluded": Measure("choice r, weighted, occluded"),
    "any_r_hidden": Measure("any-key r, fully hidden"),
    "choice_r_hidden": Measure("choice r, weighted, fully hidden"),
}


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
    found = _STATISTICS[data.task.name](data, others.shares, others.mean_log_rt, None)
    return {name: statistic.value() for name, statistic in found.items()}


def _statistics(
    data: Dataset, belief: Floats, log_effort: Floats | None, log_rt: Floats | None
) -> dict[str, Statistic]:
    if np.shape(belief) != data.counts.shape:
        raise InputError(f"{data.name} needs beliefs as {data.counts.shape}, not {belief.shape}")
    timed = np.isfinite(data.mean_log_rt)
    effort = np.full(len(belief), np.nan) if log_effort is None else all_or_none(log_effort, timed)
    log_rt = None if log_rt is None else all_or_none(log_rt, timed)
    return _STATISTICS[data.task.name](data, all_or_none(belief), effort, log_rt)


def _choice_statistics(
    data: Dataset, belief: Floats, log_effort: Floats, log_rt: Floats | None
) -> dict[str, Statistic]:
    scene = data.scene_of_row
    correct = belief[scene, data.answers]
    judgments = belief, data.shares, np.repeat(scene, belief.shape[1])
    error, predictor = (
        (Moments.residual_rmse, log_effort) if log_rt is None else (Moments.rmse, log_rt)
    )
    return {
        "p_correct": Statistic(Moments.mean, correct, correct, scene),
        "judgment_r": Statistic(Moments.r, *judgments),
        "judgment_rmse": Statistic(Moments.rmse, *judgments),
        "rt_r": Statistic(Moments.r, log_effort, data.mean_log_rt, scene),
        "rt_rmse": Statistic(error, predictor, data.mean_log_rt, scene),
    }


def _key_statistics(data: Dataset, belief: Floats, *_: Floats | None) -> dict[str, Statistic]:
    scene, tables = data.scene_of_row, np.arange(len(data.scenes))
    pressing = Statistic(Moments.r, any_key(belief), any_key(data.shares), scene)
    choice = Statistic(Moments.r, predicted_red(belief), red_given_key(data.shares), scene)
    presses = any_key(data.counts.astype(float))
    deviation = deviations(belief, data.shares)
    by_table = scene_means(deviation, scene)
    ours, theirs = (trial_scores(p, scene, data.answers) for p in (belief, data.shares))
    found = {
        "any_r": pressing,
        "any_r_late": pressing._replace(weights=(data.time_s > LATE_S + 1e-6).astype(float)),
        "choice_r": choice._replace(weights=presses),
        "choice_r_unweighted": choice,
        "deviation": Statistic(Moments.mean, deviation, deviation, scene),
        "deviation_by_table": Statistic(Moments.mean, by_table, by_table, tables),
        "score_r2": Statistic(Moments.r2, ours, theirs, tables),
        "mean_score": Statistic(Moments.mean, ours, ours, tables),
    }
    for name, rows in (("occluded", occluded_rows(data)), ("hidden", hidden_rows(data))):
        if rows.any():
            found[f"any_r_{name}"] = pressing._replace(weights=rows.astype(float))
            found[f"choice_r_{name}"] = choice._replace(weights=presses * rows)
    return found


_STATISTICS: dict[str, Callable[..., dict[str, Statistic]]] = {
    "plinko": _choice_statistics,
    "bumper": _key_statistics,
}
