"""Score a model against people, by every measure of the data's task."""

from typing import NamedTuple

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.occlusion import hidden_rows, occluded_rows
from caromlab.agents.scoring.bootstrap import Estimate, Statistic
from caromlab.agents.scoring.measures import (
    any_key,
    deviations,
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
    "accuracy": Measure("accuracy"),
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


def score(data: Dataset, belief: Floats, log_effort: Floats | None = None) -> dict[str, float]:
    """Each measure, given the model's belief and log effort on each of the data's rows."""
    return {name: s.value() for name, s in statistics(data, belief, log_effort).items()}


def estimate(
    data: Dataset, belief: Floats, log_effort: Floats | None = None
) -> dict[str, Estimate]:
    """As `score`, with intervals from resampling scenes."""
    return {name: s.estimate() for name, s in statistics(data, belief, log_effort).items()}


def statistics(
    data: Dataset, belief: Floats, log_effort: Floats | None = None
) -> dict[str, Statistic]:
    if np.shape(belief) != data.counts.shape:
        raise InputError(f"{data.name} needs beliefs as {data.counts.shape}, not {belief.shape}")
    effort = np.full(len(belief), np.nan) if log_effort is None else log_effort
    return _STATISTICS[data.task.name](data, belief, effort)


def _choice_statistics(data: Dataset, belief: Floats, log_effort: Floats) -> dict[str, Statistic]:
    scene = data.scene_of_row
    correct = belief[scene, data.answers]
    judgments = belief, data.shares, np.repeat(scene, belief.shape[1])
    return {
        "accuracy": Statistic(Moments.mean, correct, correct, scene),
        "judgment_r": Statistic(Moments.r, *judgments),
        "judgment_rmse": Statistic(Moments.rmse, *judgments),
        "rt_r": Statistic(Moments.r, log_effort, data.mean_log_rt, scene),
        "rt_rmse": Statistic(Moments.residual_rmse, log_effort, data.mean_log_rt, scene),
    }


def _key_statistics(data: Dataset, belief: Floats, _: Floats) -> dict[str, Statistic]:
    scene, tables = data.scene_of_row, np.arange(len(data.scenes))
    pressing = Statistic(Moments.r, any_key(belief), any_key(data.shares), scene)
    choice = Statistic(Moments.r, red_given_key(belief), red_given_key(data.shares), scene)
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


_STATISTICS = {"plinko": _choice_statistics, "bumper": _key_statistics}
