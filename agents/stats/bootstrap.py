"""95% percentile intervals from resampling scenes. Related scenes are drawn together.

`groups` always holds a number for each scene, as `caromlab.agents.data.folds.scene_groups` gives.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caromlab.agents.stats.moments import Moments, moments, point_weights
from caromlab.envs.arrays import Floats, Ints

RESAMPLES = 2000
MIN_GROUPS = 5


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value with its bootstrap resamples. On one data set, `a - b` is a paired difference."""

    value: float
    resamples: Floats

    @property
    def low(self) -> float:
        return self._quantile(0.025)

    @property
    def high(self) -> float:
        return self._quantile(0.975)

    def as_dict(self) -> dict[str, float]:
        """As JSON holds it."""
        return {"value": self.value, "low": self.low, "high": self.high}

    def __repr__(self) -> str:
        return f"Estimate({self.value:.3g} [{self.low:.3g}, {self.high:.3g}])"

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.resamples - other.resamples)

    def _quantile(self, level: float) -> float:
        defined = self.resamples[np.isfinite(self.resamples)]
        return float(np.quantile(defined, level)) if len(defined) else math.nan


class Statistic(NamedTuple):
    """A measure together with the points that it is taken over."""

    formula: Callable[[Moments], Floats]
    x: Floats
    y: Floats
    scene: Ints
    """The scene of each point."""
    weights: Floats | None = None

    def value(self) -> float:
        return float(self.formula(moments(self.x, self.y, self.weights)))

    def estimate(self, groups: Ints) -> Estimate:
        """There is no interval if the points that count come from too few groups."""
        group = groups[self.scene]
        counts = point_weights(self.x, self.y, self.weights) > 0
        if len(np.unique(group[counts])) < MIN_GROUPS:
            return Estimate(self.value(), np.full(RESAMPLES, np.nan))
        resampled = moments(self.x, self.y, self.weights, (group, group_draws(groups.max() + 1)))
        return Estimate(self.value(), self.formula(resampled))


def mean_estimate(values: ArrayLike, groups: Ints) -> Estimate:
    """The mean of one value for each scene. NaN marks a scene that does not count."""
    x = np.asarray(values, dtype=float)
    return Statistic(Moments.mean, x, x, np.arange(len(x))).estimate(groups)


def r_estimate(x: Floats, y: Floats, groups: Ints) -> Estimate:
    """The correlation of two arrays that have a value, or a row of values, for each scene."""
    scene = np.repeat(np.arange(len(x)), x.size // len(x))
    return Statistic(Moments.r, x, y, scene).estimate(groups)


@lru_cache(maxsize=4)
def group_draws(n_groups: int) -> Floats:
    """How often each resample draws each group. Too few groups give no interval."""
    if n_groups < MIN_GROUPS:
        return np.zeros((RESAMPLES, n_groups))
    rng = np.random.default_rng(0)
    return rng.multinomial(n_groups, np.full(n_groups, 1 / n_groups), RESAMPLES).astype(float)
