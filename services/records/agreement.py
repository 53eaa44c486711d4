"""Set what the models said, live, against what the person then did."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from caromlab.agents.data.dataset import column_means
from caromlab.agents.data.folds import group_scenes
from caromlab.agents.stats.bootstrap import Estimate, Statistic
from caromlab.agents.stats.measures import all_or_none, pearson
from caromlab.agents.stats.moments import Moments
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.responses.keys import HeldKeys
from caromlab.services.records.trials import NOT_SHOWN, TrialRecord

LEADS_S = np.array([2.0, 1.5, 1.0, 0.75, 0.5, 0.25, 0.1, 0.0])
"""The times before a response at which the models are scored."""


class TrialAgreement(NamedTuple):
    """One model on one trial. Where the model had not yet spoken, it is scored as guessing."""

    trial: TrialRecord
    belief: Floats
    """At each of the person's decisions, as (decisions, actions)."""
    taken: Ints
    silent: Bools
    """The decisions before which it had said nothing."""
    log_effort: float
    hits: Floats
    """As (responses, leads): whether its favourite was the key that came. NaN is before the
    onset, or before the response that went before."""
    group: int = 0
    """Trials on related scenes share a number, once `with_groups` has given them one."""


def compare_trials(
    trials: Sequence[TrialRecord], predictions: pl.DataFrame, expected: Iterable[str] = ()
) -> dict[str, list[TrialAgreement]]:
    """Each model's comparisons, one for each trial. `predictions` is the table of that name.

    The `expected` models are scored even if they never spoke.
    """
    groups = predictions.partition_by("model", "trial", as_dict=True)
    return {
        model: [_compare(t, groups.get((model, t.number), predictions.clear())) for t in trials]
        for model in sorted({*predictions["model"].unique(), *expected})
    }


def with_groups(models: Mapping[str, Sequence[TrialAgreement]]) -> dict[str, list[TrialAgreement]]:
    """Number the groups of related scenes, over all models' trials of one task."""
    trials = {id(c.trial): c.trial for comparisons in models.values() for c in comparisons}
    task = next(trial.task for trial in trials.values() if trial.task)
    numbers = group_scenes(task.name, [trial.scene for trial in trials.values()])
    group = dict(zip(trials, numbers.tolist(), strict=True))
    return {
        name: [c._replace(group=group[id(c.trial)]) for c in comparisons]
        for name, comparisons in models.items()
    }


def pooled(values: Sequence[Floats], comparisons: Sequence[TrialAgreement]) -> Estimate:
    """The mean of each comparison's values that are not NaN, with related scenes resampled."""
    _, groups = np.unique([c.group for c in comparisons], return_inverse=True)
    flat = np.concatenate(values)
    trial = np.repeat(np.arange(len(values)), [len(part) for part in values])
    return Statistic(Moments.mean, flat, flat, trial).estimate(groups)


def efforts_and_log_rts(comparisons: Sequence[TrialAgreement]) -> tuple[Floats, Floats]:
    """Each scene's mean log effort, and its mean log response time in seconds."""
    scenes: dict[tuple[str, int], list[tuple[float, float]]] = {}
    for c in comparisons:
        if c.trial.rt_s > 0:
            point = c.log_effort, math.log(c.trial.rt_s)
            scenes.setdefault((c.trial.name, c.group), []).append(point)
    effort, log_rt = np.reshape([column_means(np.array(s)) for s in scenes.values()], (-1, 2)).T
    return effort, log_rt


def response_time_r(comparisons: Sequence[TrialAgreement]) -> float:
    """As the measure `rt_r`: by scene, and undefined if a scene has no effort."""
    effort, log_rt = efforts_and_log_rts(comparisons)
    return pearson(all_or_none(effort), log_rt)


def is_favourite(belief: Floats, taken: Ints) -> Floats:
    """1 where the action taken had the highest probability. Ties share the point."""
    best = np.isclose(belief, belief.max(axis=-1, keepdims=True), rtol=1e-9, atol=0)
    share: Floats = best[np.arange(len(belief)), taken] / best.sum(axis=-1)
    return share


def _compare(trial: TrialRecord, said: pl.DataFrame) -> TrialAgreement:
    assert trial.task is not None
    actions, responses = trial.task.response.outcomes, trial.task.response.keys
    beliefs = said.select(f"p_{action}" for action in actions).fill_null(0.0).to_numpy()
    beliefs = _probabilities(np.vstack([beliefs, np.zeros(len(actions))]))

    def newest(times_s: Floats) -> Ints:
        return np.searchsorted(said["trial_time_s"].to_numpy(), times_s, side="right") - 1

    # A belief about a held key is for the next poll.
    asked_s = (
        np.append(0.0, trial.time_s[:-1])
        if isinstance(trial.task.response, HeldKeys)
        else np.array([_rt_s(trial)])
    )
    shown = trial.actions != NOT_SHOWN
    hits = []
    for time_s, since_s, action in _responses(trial):
        belief = beliefs[newest(time_s - LEADS_S)][:, [actions.index(a) for a in responses]]
        hit = is_favourite(belief, np.full(len(belief), responses.index(action)))
        hits.append(np.where(time_s - LEADS_S >= since_s, hit, math.nan))
    last = int(newest(asked_s)[-1])
    return TrialAgreement(
        trial,
        beliefs[newest(asked_s)][shown],
        trial.actions[shown],
        newest(asked_s)[shown] < 0,
        said["log_effort"][last] if last >= 0 else math.nan,
        np.array(hits).reshape(-1, len(LEADS_S)),
    )


def _probabilities(beliefs: Floats) -> Floats:
    """Each row sums to 1. One that says nothing usable is even."""
    usable = (np.isfinite(beliefs) & (beliefs >= 0)).all(axis=1, keepdims=True)
    weights = np.where(usable & beliefs.any(axis=1, keepdims=True), beliefs, 1.0)
    probabilities: Floats = weights / weights.sum(axis=1, keepdims=True)
    return probabilities


def _rt_s(trial: TrialRecord) -> float:
    return trial.rt_s if math.isfinite(trial.rt_s) else trial.end_t - trial.onset_t


def _responses(trial: TrialRecord) -> Iterator[tuple[float, float, str]]:
    """Each response's time, that of the one before, and its action."""
    assert trial.task is not None
    if not isinstance(trial.task.response, HeldKeys):
        yield _rt_s(trial), 0.0, trial.response or ""
        return
    since_s = 0.0
    for press in trial.presses:
        if press.action in trial.task.response.keys:
            yield press.t - trial.onset_t, since_s, trial.unswapped(press.action)
            since_s = press.t - trial.onset_t
