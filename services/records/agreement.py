"""Set what the models said, live, against what the person then did."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from caromlab.agents.data.folds import group_scenes
from caromlab.agents.stats.bootstrap import Estimate, Statistic
from caromlab.agents.stats.measures import all_or_none, column_means, pearson
from caromlab.agents.stats.moments import Moments
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.services.records.tables import probabilities
from caromlab.services.records.trials import TrialRecord

LEADS_S = np.array([2.0, 1.5, 1.0, 0.75, 0.5, 0.25, 0.1, 0.0])
"""The times before a response at which the models are scored."""


class TrialAgreement(NamedTuple):
    """One model on one trial. Where the model had not yet spoken, it is scored as guessing."""

    trial: TrialRecord
    belief: Floats
    """At each of the person's decisions, as (decisions, outcomes)."""
    taken: NDArray[Any]
    """The person's action at each."""
    silent: Bools
    """The decisions before which it had said nothing."""
    log_effort: float
    hits: Floats
    """As (responses, leads): whether its best guess was the one that came. NaN is before the
    onset, or before the response that went before."""
    group: int = 0
    """Trials on related scenes share a number, once `with_groups` has given them one."""

    @property
    def losses(self) -> Floats:
        """The log loss of each decision."""
        return -self.trial.response_type.log_likelihood(self.belief, self.taken)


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
    scenes: dict[bytes, list[tuple[float, float]]] = {}
    for c in comparisons:
        if c.trial.rt_s > 0:
            point = c.log_effort, math.log(c.trial.rt_s)
            scenes.setdefault(c.trial.scene_key, []).append(point)
    effort, log_rt = np.reshape([column_means(np.array(s)) for s in scenes.values()], (-1, 2)).T
    return effort, log_rt


def response_time_r(comparisons: Sequence[TrialAgreement]) -> float:
    """As the measure `rt_r`: by scene, and undefined if a scene has no effort."""
    effort, log_rt = efforts_and_log_rts(comparisons)
    return pearson(all_or_none(effort), log_rt)


def _compare(trial: TrialRecord, said: pl.DataFrame) -> TrialAgreement:
    kind, answers = trial.response_type, trial.answers
    even = 1 / len(kind.outcomes)
    given = said.select(f"p_{outcome}" for outcome in kind.outcomes).to_numpy()
    beliefs = np.vstack([probabilities(given, even), np.full(len(kind.outcomes), even)])

    def newest(times_s: Floats) -> Ints:
        return np.searchsorted(said["trial_time_s"].to_numpy(), times_s, side="right") - 1

    hits, since_s = [], 0.0
    for answer in answers:
        times_s = answer.time_s - LEADS_S
        hit = kind.agreement(beliefs[newest(times_s)], kind.decode(answer.value))
        hits.append(np.where(times_s >= since_s, hit, math.nan))
        since_s = answer.time_s
    rows = newest(kind.deadlines_s(trial.time_s, answers[0].time_s if answers else math.nan))
    made = slice(trial.decisions)
    return TrialAgreement(
        trial,
        beliefs[rows[made]],
        trial.actions[made],
        rows[made] < 0,
        said["log_effort"][int(rows[-1])] if rows[-1] >= 0 else math.nan,
        np.array(hits).reshape(-1, len(LEADS_S)),
    )
