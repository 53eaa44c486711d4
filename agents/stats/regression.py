"""Which features of a trial predict its score: the regression behind Tables 1 and 2."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import fdtrc

from caromlab.agents.stats.bootstrap import Estimate, group_draws
from caromlab.envs.arrays import Floats, Ints

SIGNIFICANCE = 0.05


class Regression:
    """Least squares on any subset of some features, with intervals from resampling groups."""

    def __init__(self, features: Mapping[str, Floats], outcome: Floats, groups: Ints) -> None:
        self.names = list(features)
        self.trials = len(outcome)
        values = np.column_stack([*features.values(), outcome])
        values = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)
        draws = np.vstack([np.ones(self.trials), group_draws(groups.max() + 1)[:, groups]])
        weights = draws / np.maximum(draws.sum(axis=1, keepdims=True), 1)
        means, width = weights @ values, values.shape[1]
        products = weights @ (values[:, :, None] * values[:, None, :]).reshape(self.trials, -1)
        # The sample itself comes first, then each resample.
        self._covariance = products.reshape(-1, width, width) - means[:, :, None] * means[:, None]

    def r2(self, predictors: Sequence[str]) -> Estimate:
        """The share of the outcome's variance that the predictors explain."""
        return _estimate(1 - _ratio(self._left(predictors)[:, -1, -1], self._covariance[:, -1, -1]))

    def r(self, feature: str, given: Sequence[str] = ()) -> Estimate:
        """A feature's correlation with the outcome: partial, if others are given."""
        left, i = self._left([name for name in given if name != feature]), self.names.index(feature)
        spread = np.sqrt(np.abs(left[:, i, i] * left[:, -1, -1]))
        return _estimate(_ratio(left[:, i, -1], np.where(left[:, i, i] > 1e-9, spread, 0)))

    def f_test(self, added: Sequence[str], given: Sequence[str]) -> tuple[float, int, float]:
        """F, its residual degrees of freedom and p, for adding some predictors to others."""
        before, after = (self._left(p, 1)[0, -1, -1] for p in (given, [*given, *added]))
        freedom = self.trials - len(given) - len(added) - 1
        if freedom < 1 or after < 1e-12:
            return math.nan, freedom, math.nan
        f = max(before - after, 0) / len(added) / (after / freedom)
        return float(f), freedom, float(fdtrc(len(added), freedom, f))

    def select(self, candidates: Sequence[str], keep: Sequence[str] = ()) -> list[str]:
        """Drop the weakest candidate until each one left is significant."""
        chosen = list(candidates)
        while chosen:
            p = {c: self.f_test([c], [*keep, *(o for o in chosen if o != c)])[2] for c in chosen}
            weakest = max(p, key=p.__getitem__)
            if p[weakest] < SIGNIFICANCE:
                break
            chosen.remove(weakest)
        return chosen

    def _left(self, predictors: Sequence[str], samples: int | None = None) -> Floats:
        """The covariance that is left once these predictors are taken out, one at a time."""
        left: Floats = self._covariance[:samples]
        for i in map(self.names.index, predictors):
            variance = left[:, i, i, None, None]
            left = left - left[:, :, i, None] * left[:, None, i] / np.where(
                variance > 1e-9, variance, np.inf
            )
        return left


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 1e-12, bottom, np.nan)


def _estimate(values: Floats) -> Estimate:
    return Estimate(float(values[0]), values[1:])
