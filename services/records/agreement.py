"""Set what the models said, live, against what the person then did."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from caromlab.agents.scoring.bootstrap import Estimate, Statistic
from caromlab.agents.scoring.moments import Moments
from caromlab.envs.arrays import Floats, Ints
from caromlab.services.records.trials import NOT_SHOWN, TrialRecord

LEADS_S = np.array([2.0, 1.5, 1.0, 0.75, 0.5, 0.25, 0.1, 0.0])
"""The times before a response at which the models are scored."""


class Comparison(NamedTuple):
    """One model on one trial. A belief is NaN where the model had not yet spoken."""

    trial: TrialRecord
    belief: Floats
    """At each of the person's decisions, as (decisions, actions)."""
    taken: Ints
    log_effort: float
    hits: Floats
    """As (responses, leads): whether its favourite was the key that came. NaN is before the
    onset, or before the response that went before."""


def compare_trials(
    trials: Sequence[TrialRecord], predictions: pl.DataFrame
) -> dict[str, list[Comparison]]:
    """Each model's comparisons, one for each trial. `predictions` is the table of that name."""
    groups = predictions.partition_by("model", "trial", as_dict=True)
    return {
        model: [_compare(t, groups.get((model, t.number), predictions.clear())) for t in trials]
        for model in predictions["model"].unique().sort()
    }


def pooled(values: Sequence[Floats], comparisons: Sequence[Comparison]) -> Estimate:
    """The mean of each comparison's values that are not NaN, with scenes resampled."""
    _, scenes = np.unique([c.trial.name for c in comparisons], return_inverse=True)
    # A NaN for each trial keeps every scene among those that are resampled, so that pairs hold.
    flat = np.concatenate([np.append(part, math.nan) for part in values])
    scene = np.repeat(scenes, [len(part) + 1 for part in values])
    return Statistic(Moments.mean, flat, flat, scene).estimate()


def is_favourite(belief: Floats, taken: Ints) -> Floats:
    """1 where the action taken had the highest probability. Ties share the point."""
    best = np.isclose(belief, belief.max(axis=-1, keepdims=True), rtol=1e-9, atol=0)
    with np.errstate(invalid="ignore"):
        share: Floats = best[np.arange(len(belief)), taken] / best.sum(axis=-1)
    return share


def _compare(trial: TrialRecord, said: pl.DataFrame) -> Comparison:
    assert trial.task is not None
    assert trial.preset is not None
    actions, responses = trial.task.actions, trial.preset.responses
    beliefs = said.select(f"p_{action}" for action in actions).fill_null(0.0).to_numpy()
    beliefs = np.vstack([beliefs, np.full(len(actions), math.nan)])

    def newest(times_s: Floats) -> Ints:
        return np.searchsorted(said["trial_time_s"].to_numpy(), times_s, side="right") - 1

    # A belief about a held key is for the next poll.
    asked_s = np.append(0.0, trial.time_s[:-1]) if trial.preset.held else np.array([_rt_s(trial)])
    shown = trial.actions != NOT_SHOWN
    hits = []
    for time_s, since_s, action in _responses(trial):
        belief = beliefs[newest(time_s - LEADS_S)][:, [actions.index(a) for a in responses]]
        # A model that has said nothing can only guess.
        hit = is_favourite(np.nan_to_num(belief), np.full(len(belief), responses.index(action)))
        hits.append(np.where(time_s - LEADS_S >= since_s, hit, math.nan))
    last = int(newest(asked_s)[-1])
    return Comparison(
        trial,
        beliefs[newest(asked_s)][shown],
        trial.actions[shown],
        said["log_effort"][last] if last >= 0 else math.nan,
        np.array(hits).reshape(-1, len(LEADS_S)),
    )


def _rt_s(trial: TrialRecord) -> float:
    return trial.rt_s if math.isfinite(trial.rt_s) else trial.end_t - trial.onset_t


def _responses(trial: TrialRecord) -> Iterator[tuple[float, float, str]]:
    """Each response's time, that of the one before, and its action."""
    assert trial.preset is not None
    if not trial.preset.held:
        yield _rt_s(trial), 0.0, trial.response or ""
        return
    since_s = 0.0
    for press in trial.presses:
        if press.action in trial.preset.responses:
            yield press.t - trial.onset_t, since_s, trial.unswapped(press.action)
            since_s = press.t - trial.onset_t
