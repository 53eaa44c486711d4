"""Compare what the live models predicted with what the person then did."""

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
    """One model's predictions on one trial.

    Before its first prediction, it is scored as guessing.
    """

    trial: TrialRecord
    belief: Floats
    """The model's belief at each of the person's decisions, of shape (decisions, outcomes)."""
    taken: NDArray[Any]
    """The person's action at each decision."""
    silent: Bools
    """Whether the model had made no prediction before each decision."""
    log_effort: float
    hits: Floats
    """Whether the model's best guess matched each response, of shape (responses, `LEADS_S`).

    It is NaN where the time lies before the onset, or before the previous response.
    """
    group: int = 0
    """The number of the trial's group of related scenes. `with_groups` sets it."""

    @property
    def losses(self) -> Floats:
        """The log loss of each decision."""
        return -self.trial.response_type.log_likelihood(self.belief, self.taken)


def compare_trials(
    trials: Sequence[TrialRecord], predictions: pl.DataFrame, expected: Iterable[str] = ()
) -> dict[str, list[TrialAgreement]]:
    """Compare each model with the person on each trial.

    `predictions` is the exported table of that name. The `expected` models are scored even if they
    made no prediction.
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
    """Return the mean of all values that are not NaN. Its interval resamples related scenes."""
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
    """Correlate log effort with log response time over scenes, as the measure `rt_r` does."""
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
