"""A Gaussian belief about one person's traits, which is updated after each trial.

A fixed set of points stands for the Gaussian. The response probabilities at those points give the
prediction, as their mean, and the slope of each probability along each trait, by regression. One
step of Fisher scoring then gives the next Gaussian. So a trial costs the same however many came
before it, and equal trials always give an equal posterior.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from caromlab.agents.personal.model import PersonModel, logistic
from caromlab.envs.arrays import Floats, Ints

_POINTS, _BATCH = 64, 32
_LOG_RT_EDGES = np.linspace(math.log(0.1), math.log(100), 24)
"""Response times are put in these bins, and then treated like the outcomes of a choice."""
_STRAY_TIMES = 0.01
"""The share of response times that say nothing of the person, as after a sneeze."""


class _Evidence(NamedTuple):
    """The possible outcomes of a trial's decisions, or the bins of its response time."""

    probability: Floats
    """As (decisions, outcomes)."""
    slope: Floats
    """The change in each probability for a step of one SD along each axis of the posterior."""
    weight: float

    def score(self, outcomes: Ints) -> Floats:
        """The gradient of the log-likelihood."""
        rows = np.arange(len(outcomes))
        return self.weight * self.slope[:, rows, outcomes] @ (1 / self.probability[rows, outcomes])

    def information(self, rows: slice = slice(None)) -> Floats:
        """Fisher's information matrix of these decisions."""
        scaled = (self.slope[:, rows] / np.sqrt(self.probability[rows])).reshape(
            len(self.slope), -1
        )
        return self.weight * scaled @ scaled.T


@dataclass(frozen=True, eq=False)
class Posterior:
    """What is believed about one person's traits. Before any trial, it is the prior."""

    model: PersonModel
    mean: Floats
    covariance: Floats

    @functools.cached_property
    def sd(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def predict(self, cues: Floats) -> Floats:
        """The probability of each outcome at each decision, averaged over this belief."""
        belief: Floats = self.model.probabilities(self._points, cues).mean(axis=0)
        return belief

    def updated(self, cues: Floats, outcomes: Ints, rt_s: float = math.nan) -> "Posterior":
        """The belief after a trial. An outcome of -1 is unknown, and so is a time of NaN."""
        known = outcomes >= 0
        if not known.any():
            return self
        rt_bin = np.searchsorted(_LOG_RT_EDGES, [math.log(rt_s)]) if rt_s > 0 else None
        seen = zip(self._evidence(cues[known]), [outcomes[known], rt_bin], strict=False)
        score, precision = np.zeros(len(self.mean)), np.eye(len(self.mean))
        for evidence, outcome in seen:
            if outcome is not None:
                score += evidence.score(outcome)
                precision += evidence.information()
        gain = self._axes @ np.linalg.inv(precision)
        return replace(self, mean=self.mean + gain @ score, covariance=gain @ self._axes.T)

    def drifted(self, prior: "Posterior") -> "Posterior":
        """The belief one trial later. Since people change, it moves a little back to the prior."""
        kept = self.model.persistence
        mean = prior.mean + kept * (self.mean - prior.mean)
        covariance = prior.covariance + kept**2 * (self.covariance - prior.covariance)
        return replace(self, mean=mean, covariance=covariance)

    def expected_information(self, trials: Sequence[Floats]) -> Floats:
        """Return the expected information gain of each trial's cues, in nats."""
        precision = np.tile(np.eye(len(self.mean)), (len(trials), 1, 1))
        for first in range(0, len(trials), _BATCH):
            batch = trials[first : first + _BATCH]
            spans = [slice(*ends) for ends in itertools.pairwise(np.cumsum([0, *map(len, batch)]))]
            for evidence in self._evidence(np.concatenate(batch)):
                precision[first : first + _BATCH] += [*map(evidence.information, spans)]
        return np.asarray(0.5 * np.linalg.slogdet(precision)[1], np.float64)

    @functools.cached_property
    def _axes(self) -> Floats:
        return np.asarray(np.linalg.cholesky(self.covariance), np.float64)

    @functools.cached_property
    def _points(self) -> Floats:
        return self.mean + _standard_points(len(self.mean)) @ self._axes.T

    def _evidence(self, cues: Floats) -> list[_Evidence]:
        """That of the decisions, and then that of the response time, if the model has one."""
        model = self.model
        found = [self._regress(model.probabilities(self._points, cues), model.decision_weight)]
        if times := model.log_rt(self._points, cues):
            found.append(self._regress(_time_probabilities(*times), 1.0))
        return found

    def _regress(self, probabilities: Floats, weight: float) -> _Evidence:
        slope = _standard_points(len(self.mean)).T @ probabilities.reshape(_POINTS, -1) / _POINTS
        mean = probabilities.mean(axis=0)
        return _Evidence(mean, slope.reshape(-1, *mean.shape), weight)


def _time_probabilities(median: Floats, scale: Floats) -> Floats:
    """The probability of each bin of the response time, as (people, decisions, bins)."""
    below = logistic((_LOG_RT_EDGES - median[..., None]) / scale[..., None])
    bins = np.diff(below, prepend=0, append=1)
    mixed: Floats = bins * (1 - _STRAY_TIMES) + _STRAY_TIMES / bins.shape[-1]
    return mixed


@functools.cache
def _standard_points(traits: int) -> Floats:
    """Points in mirrored pairs, with exactly the mean and covariance of a standard normal."""
    half = np.random.RandomState(0).standard_normal((_POINTS // 2, traits))  # A frozen stream.
    points = np.concatenate([half, -half])
    whitened = np.linalg.solve(np.linalg.cholesky(points.T @ points / _POINTS), points.T)
    return np.array(whitened.T, np.float64)
