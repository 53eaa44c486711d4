"""Plinko, for predicting, fitting and benchmarking."""

import math
from typing import Any

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.fitting.plan import Output
from caromlab.agents.predict import Predictions
from caromlab.agents.profiles import Profile, Signal
from caromlab.agents.scoring.measures import all_or_none, line_fit
from caromlab.envs.arrays import Floats


def _columns(predictions: Predictions) -> dict[str, Any]:
    p1, p2, p3 = predictions.belief.T
    return {"p1": p1, "p2": p2, "p3": p3, "log_effort": predictions.log_effort}


def _residuals(data: Dataset, output: Output) -> Floats:
    """The squares sum to the unexplained shares of the variance of choices and of log times."""
    choices = (output.belief - data.shares).ravel() / _spread(data.shares)
    times = _time_residuals(data, output)
    if not len(times):
        return choices
    return np.concatenate([choices, times / _spread(data.mean_log_rt)])


def _signals(data: Dataset) -> dict[str, Signal]:
    """The paper's three squared errors."""

    def choices(output: Output) -> float:
        return float(np.square(output.belief - data.shares).sum())

    def times(output: Output) -> float:
        residuals = _time_residuals(data, output)
        return float(residuals @ residuals) if len(residuals) else math.nan

    signals: dict[str, Signal] = {"choices": choices, "response times": times}
    if data.gaze is not None and len(data.gaze.x):
        from caromlab.agents.analysis.gaze_maps import HeatmapError  # It loads SciPy.

        heatmaps = HeatmapError(data)
        signals["gaze"] = lambda output: heatmaps(output.traces) if output.traces else math.nan
    return signals


def _time_residuals(data: Dataset, output: Output) -> Floats:
    """Those of mean log response time regressed on log effort; none if either is absent.

    Parameters that leave out the effort of any timed scene explain none of the times.
    """
    timed = np.isfinite(data.mean_log_rt)
    if output.log_effort is None or not timed.any():
        return np.empty(0)
    effort, log_rt = np.nan_to_num(all_or_none(output.log_effort[timed])), data.mean_log_rt[timed]
    line = line_fit(effort, log_rt)
    return line.intercept + line.slope * effort - log_rt


def _spread(values: Floats) -> float:
    return math.sqrt(np.nansum(np.square(values - np.nanmean(values)))) or 1.0


PROFILE = Profile(
    columns=_columns,
    paper_agents=("sequential", "uniform"),
    headline=("judgment_r", "rt_r", "judgment_rmse"),
    residuals=_residuals,
    signals=_signals,
)
