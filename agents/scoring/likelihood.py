"""The likelihood of people's responses under a model's beliefs, as the response type defines it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.loading.parameters import RATE, free_rates
from caromlab.agents.stats.bootstrap import Estimate, Statistic
from caromlab.agents.stats.moments import Moments
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.responses.base import FIRST, Rates, ResponseType


@dataclass(frozen=True, eq=False)
class Responses:
    """The responses that a likelihood is taken over. Each array has an entry for each."""

    kind: ResponseType
    row: Ints
    """The row of the model's beliefs that predicts each response."""
    before: Ints
    """The person's outcome one row earlier, or `FIRST`."""
    outcome: Ints
    weight: Floats
    """The number of responses that each entry stands for."""
    trial: Ints
    person: Ints
    scene: Ints
    trials: Floats
    """The number of trials that each entry stands for. A trial's entries sum to 1."""

    def where(self, keep: Bools | Ints) -> "Responses":
        arrays = (name for name in self.__dataclass_fields__ if name != "kind")
        return replace(self, **{name: getattr(self, name)[keep] for name in arrays})

    def probabilities(self, belief: Floats, rates: Rates) -> Floats:
        """The probability of each outcome, with a row for each distinct situation."""
        rows, before, _ = self._situations
        return self.kind.probabilities(belief, rows, before, rates)

    @cached_property
    def cell(self) -> Ints:
        """Where each response stands in the flattened `probabilities`."""
        return self._situations[2] * len(self.kind.outcomes) + self.outcome

    @cached_property
    def counts(self) -> Floats:
        """How often each outcome came, in the shape of `probabilities`."""
        shape = len(self._situations[0]), len(self.kind.outcomes)
        counts = np.bincount(self.cell, self.weight, shape[0] * shape[1])
        return counts.astype(float).reshape(shape)

    @cached_property
    def totals(self) -> Floats:
        """How often each situation arose, as a column."""
        totals: Floats = self.counts.sum(axis=1, keepdims=True)
        return totals

    def log_likelihoods(self, belief: Floats, rates: Rates) -> Floats:
        """What each response adds to the log-likelihood."""
        logs: Floats = self.weight * np.log(self.probabilities(belief, rates).take(self.cell))
        return logs

    def log_likelihood(self, belief: Floats, rates: Rates) -> float:
        return float(np.vdot(self.counts, np.log(self.probabilities(belief, rates))))

    def estimate(self, logs: Floats, groups: Ints) -> Estimate:
        """The sum of `log_likelihoods`. Each resample of scenes is scaled to as many responses."""
        mean = logs / self.weight
        found = Statistic(Moments.mean, mean, mean, self.scene, self.weight).estimate(groups)
        return Estimate(float(logs.sum()), found.resamples * self.weight.sum())

    def rate_names(self) -> list[str]:
        """The rates on which the likelihood of these responses depends."""
        return list(self.kind.rates if (self.before != FIRST).any() else ResponseType.rates)

    def residuals(self, belief: Floats, rates: Rates) -> Floats:
        """Deviance residuals: their squares sum to a constant less twice the log-likelihood."""
        counts, expected = self.counts, self.totals * self.probabilities(belief, rates)
        excess = expected - counts
        deviance = 2 * (self._count_logs - counts * np.log(expected) + excess)
        return np.copysign(np.sqrt(np.maximum(deviance, 0)), excess).ravel()

    @cached_property
    def _count_logs(self) -> Floats:
        return self.counts * np.log(np.where(self.counts > 0, self.counts, 1))

    @cached_property
    def _situations(self) -> tuple[Ints, Ints, Ints]:
        """The distinct pairs of a row and the outcome before, and the pair of each response."""
        size = len(self.kind.outcomes) + 1
        keys, index = np.unique(self.row * size + self.before - FIRST, return_inverse=True)
        return keys // size, keys % size + FIRST, index


def responses_of(data: Dataset, by_trial: bool = False) -> Responses:
    """The responses of the trials that count.

    Beliefs have the data's rows or, with `by_trial`, a row for each of `data.decisions`.
    """
    if not data.people:
        return _counted(data)
    trial, row, outcome = data.decisions
    whose = data.person_of_trial, data.scene_of_trial
    return responses_at(data.task.response, trial, row, outcome, *whose, by_trial)


def responses_at(
    kind: ResponseType,
    trial: Ints,
    row: Ints,
    outcome: Ints,
    person_of_trial: Ints,
    scene_of_trial: Ints,
    by_trial: bool = False,
) -> Responses:
    """From the trial, row and outcome of each decision, where a trial's follow each other."""
    follows = np.append(False, (np.diff(trial) == 0) & (np.diff(row) == 1))
    before = np.where(follows & kind.changes_over_time, np.roll(outcome, 1), FIRST)
    # A single answer counts once, under the trial's last belief.
    keep = (np.diff(trial, append=-1) != 0) | kind.changes_over_time
    whose = trial, person_of_trial[trial], scene_of_trial[trial]
    at, share = np.arange(len(row)) if by_trial else row, 1 / np.bincount(trial, keep)[trial]
    return Responses(kind, at, before, outcome, np.ones(len(row)), *whose, share).where(keep)


def fit_rates(responses: Responses, belief: Floats, fixed: Mapping[str, float] = {}) -> Rates:
    """The rates that make the responses likeliest under these beliefs, but for those `fixed`."""
    from scipy.optimize import minimize  # A live model need not wait for it.

    kind, size = responses.kind, responses.weight.sum()
    names = [name for name in responses.rate_names() if name not in fixed]
    spans = [free_rates(kind)[RATE + name][0] for name in names]

    def rates(roots: Floats) -> Rates:
        """Square roots keep the slope gentle where a rate is near 0."""
        return {**kind.rates, **fixed, **dict(zip(names, (roots**2).tolist(), strict=True))}

    def loss(roots: Floats) -> float:
        return -responses.log_likelihood(belief, rates(roots)) / float(size)

    bounds, start = [(span.low**0.5, span.high**0.5) for span in spans], np.full(len(names), 0.3)
    return rates(minimize(loss, start, bounds=bounds, tol=1e-8).x if names else start)


def _counted(data: Dataset) -> Responses:
    """Turn counts into responses. They have no order, so a trial weighs as much as one poll."""
    row, outcome = np.nonzero(data.counts)
    scene, first = data.scene_of_row[row], np.full(len(row), FIRST)
    weight = data.counts[row, outcome] / np.diff(data.starts)[scene]
    whose = scene, np.zeros_like(row), scene
    return Responses(data.task.response, row, first, outcome, weight, *whose, weight)
