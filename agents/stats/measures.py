"""Measures as plain array functions. An undefined result is NaN."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caromlab.agents.stats.moments import moments
from caromlab.envs.arrays import Bools, Floats, Ints


class Measure(NamedTuple):
    """A figure by which a model is scored against people.

    Parameters
    ----------
    label
        What tables call it.
    higher_is_better
        False for an error.
    ceiling
        How the noise ceiling follows from the measure between two halves of the people: `"r"`,
        `"error"`, `"trial r2"` for a squared correlation over whole trials, or `""` for none.
    is_likeness
        False for a measure of skill, which says nothing about people.

    Examples
    --------
    >>> cl.Measure("distance", higher_is_better=False, ceiling="error").label
    'distance'
    """

    label: str
    higher_is_better: bool = True
    ceiling: Literal["r", "error", "trial r2", ""] = ""
    is_likeness: bool = True


class Line(NamedTuple):
    intercept: float
    slope: float


def pearson(x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The correlation over the points where both values are finite."""
    return float(moments(x, y, weights).r())


def rmse(x: ArrayLike, y: ArrayLike) -> float:
    """The root mean squared difference, with no rescaling."""
    return float(moments(x, y).rmse())


def line_fit(x: ArrayLike, y: ArrayLike) -> Line:
    """The least-squares line that predicts y from x. It is level if x is constant."""
    fit = moments(x, y)
    return Line(float(fit.intercept()), float(fit.slope()))


def all_or_none(values: Floats, needed: Bools | bool = True) -> Floats:
    """A model's values, or NaN throughout if it left out any that is needed.

    A measure over the rest would reward the model for skipping the cases that it finds hard.
    """
    return values if np.isfinite(values).all(where=needed) else np.full(np.shape(values), np.nan)


def scene_means(values: Floats, scene_of_row: Ints) -> Floats:
    """The mean over each scene's rows. Of `deviations`, this is equation 6."""
    return np.bincount(scene_of_row, values) / np.bincount(scene_of_row)


def column_means(values: Floats) -> Floats:
    """The mean of each column's finite values, or NaN if it has none."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        means: Floats = np.where(known, values, 0.0).sum(axis=0) / known.sum(axis=0)
    return means
