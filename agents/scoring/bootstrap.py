"""95% percentile intervals from resampling scenes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caromlab.agents.scoring.moments import Moments, moments
from caromlab.envs.arrays import Floats, Ints

RESAMPLES = 2000
MIN_SCENES = 5


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value with its resamples. Those of one data set are alike, so `a - b` is paired."""

    value: float
    resamples: Floats

    @property
    def low(self) -> float:
        return self._quantile(0.025)

    @property
    def high(self) -> float:
        return self._quantile(0.975)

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

    def estimate(self) -> Estimate:
        draws = scene_draws(int(self.scene.max()) + 1)
        resampled = moments(self.x, self.y, self.weights, (self.scene, draws))
        return Estimate(self.value(), self.formula(resampled))


def mean_estimate(values: ArrayLike) -> Estimate:
    """The mean of one value for each scene. NaN marks a scene that does not count."""
    x = np.asarray(values, dtype=float)
    return Statistic(Moments.mean, x, x, np.arange(len(x))).estimate()


def r_estimate(x: Floats, y: Floats) -> Estimate:
    """The correlation of two arrays that have a value, or a row of values, for each scene."""
    return Statistic(Moments.r, x, y, np.repeat(np.arange(len(x)), x.size // len(x))).estimate()


@lru_cache(maxsize=4)
def scene_draws(n_scenes: int) -> Floats:
    """How often each resample draws each scene. Too few scenes give no interval."""
    if n_scenes < MIN_SCENES:
        return np.zeros((RESAMPLES, n_scenes))
    rng = np.random.default_rng(0)
    return rng.multinomial(n_scenes, np.full(n_scenes, 1 / n_scenes), RESAMPLES).astype(float)
