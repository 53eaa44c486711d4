"""Weighted moments of paired points. Every measure follows from them, for any resample at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caromlab.envs.arrays import Floats, Ints

_ROUNDING = 1e-12  # A variance below this share of the mean square is that of a constant.


class Moments(NamedTuple):
    """Each field has one value for each resample, or is a scalar array."""

    mean_x: Floats
    mean_y: Floats
    var_x: Floats
    var_y: Floats
    covariance: Floats

    def r(self) -> Floats:
        spread = np.sqrt(self.var_x * self.var_y)
        r: Floats = np.clip(self.covariance / np.where(spread > 0, spread, np.nan), -1, 1)
        return r

    def r2(self) -> Floats:
        return self.r() ** 2

    def mean(self) -> Floats:
        return self.mean_x

    def rmse(self) -> Floats:
        bias = self.mean_x - self.mean_y
        return np.sqrt(np.maximum(self.var_x + self.var_y - 2 * self.covariance, 0) + bias**2)

    def slope(self) -> Floats:
        return self.covariance / np.where(self.var_x > 0, self.var_x, np.inf)

    def intercept(self) -> Floats:
        return self.mean_y - self.slope() * self.mean_x

    def residual_rmse(self) -> Floats:
        """What is left of y after a straight line in x."""
        return np.sqrt(np.maximum(self.var_y - self.slope() * self.covariance, 0))


def moments(
    x: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike | None = None,
    resampling: tuple[Ints, Floats] | None = None,
) -> Moments:
    """The moments of the points where x and y are finite.

    `resampling` gives each point's group and, as (resamples, groups), how often each is drawn.
    """
    w = point_weights(x, y, weights)
    xs, ys = np.where(w > 0, np.ravel(x), 0.0), np.where(w > 0, np.ravel(y), 0.0)
    wx, wy = w * xs, w * ys
    terms = (w, wx, wy, wx * xs, wy * ys, wx * ys)
    if resampling is None:
        sums = np.array([term.sum() for term in terms])
    else:
        group, draws = resampling
        sums = np.array([np.bincount(group, term, draws.shape[1]) for term in terms]) @ draws.T
    mean_x, mean_y, xx, yy, xy = sums[1:] / np.where(sums[0] > 0, sums[0], np.nan)
    var_x, var_y = _variance(xx, mean_x), _variance(yy, mean_y)
    return Moments(mean_x, mean_y, var_x, var_y, xy - mean_x * mean_y)


def line_residuals(x: Floats, y: Floats) -> Floats:
    """Return the residuals of the least-squares line of y on x. All must be finite."""
    dx, dy = x - x.sum() / len(x), y - y.sum() / len(y)
    spread = dx @ dx
    slope = dx @ dy / spread if spread > _ROUNDING * (x @ x) else 0.0
    return np.asarray(slope * dx - dy)


def point_weights(x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """How much each point counts: not at all if x or y is undefined."""
    known = np.isfinite(np.ravel(x)) & np.isfinite(np.ravel(y))
    return np.where(known, 1.0 if weights is None else np.ravel(weights), 0.0)


def _variance(mean_square: Floats, mean: Floats) -> Floats:
    variance = mean_square - mean**2
    return np.where(variance < _ROUNDING * mean_square, 0.0, variance)
