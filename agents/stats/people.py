"""95% intervals over people, by Student's t. Resampling a few people gives too narrow ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from caromlab.agents.stats.bootstrap import Estimate

People = Mapping[str, float]
"""Each person's value."""

_ANY = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False, repr=False)
class Interval(Estimate):
    """An estimate whose ends come from a formula. It has no resamples."""

    ends: tuple[float, float]

    @property
    def low(self) -> float:
        return self.ends[0]

    @property
    def high(self) -> float:
        return self.ends[1]


def mean_of(people: People, possible: tuple[float, float] = _ANY) -> Interval:
    """Return the mean with its interval, cut to the possible values. One person gives none."""
    mean, variance = _mean_and_variance(people)
    return _interval(mean, variance, len(people) - 1, possible)


def difference(first: People, second: People) -> Interval:
    """Return the paired difference if half of the people are in both, or else Welch's."""
    paired = {person: value - second[person] for person, value in first.items() if person in second}
    if 2 * len(paired) >= len({*first, *second}):
        return mean_of(paired)
    (a, var_a), (b, var_b) = _mean_and_variance(first), _mean_and_variance(second)
    variance, degrees = var_a + var_b, 1.0
    if variance > 0:
        degrees = variance**2 / (var_a**2 / (len(first) - 1) + var_b**2 / (len(second) - 1))
    return _interval(a - b, variance, degrees, _ANY)


def _mean_and_variance(people: People) -> tuple[float, float]:
    """The variance is that of the mean."""
    values = np.fromiter(people.values(), float)
    mean = float(values.mean()) if len(values) else math.nan
    return mean, float(values.var(ddof=1)) / len(values) if len(values) > 1 else math.nan


def _interval(
    value: float, variance: float, degrees: float, possible: tuple[float, float]
) -> Interval:
    half = float(stdtrit(degrees, 0.975)) * math.sqrt(variance)
    low, high = np.clip([value - half, value + half], *possible).tolist()
    return Interval(value, np.empty(0), (low, high))
