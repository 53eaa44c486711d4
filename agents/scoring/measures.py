"""The papers' measures as plain array functions. An undefined result is NaN.

`p` is always (rows, actions): a model's beliefs or people's shares.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caromlab.agents.scoring.moments import moments
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.bumper.score import trial_score
from caromlab.envs.bumper.table import GREEN, RED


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


def any_key(p: Floats) -> Floats:
    """The probability of holding either key."""
    return p[..., RED] + p[..., GREEN]


def red_given_key(p: Floats) -> Floats:
    """The probability of red among those who hold a key; NaN where no one does."""
    with np.errstate(invalid="ignore"):
        return p[..., RED] / any_key(p)


def predicted_red(belief: Floats) -> Floats:
    """As `red_given_key`, for a model. One that holds no key has no preference, which is 0.5."""
    return np.where(any_key(belief) == 0, 0.5, red_given_key(belief))


def all_or_none(values: Floats, needed: Bools | bool = True) -> Floats:
    """A model's values, or NaN throughout if it left out any that is needed.

    A measure over the rest would reward the model for skipping the cases that it finds hard.
    """
    return values if np.isfinite(values).all(where=needed) else np.full(np.shape(values), np.nan)


def deviations(p: Floats, shares: Floats) -> Floats:
    """Each step's Euclidean distance in (red, green). Equation 4 is their sum."""
    distance: Floats = np.hypot(p[..., RED] - shares[..., RED], p[..., GREEN] - shares[..., GREEN])
    return distance


def scene_means(values: Floats, scene_of_row: Ints) -> Floats:
    """The mean over each scene's rows. Of `deviations`, this is equation 6."""
    return np.bincount(scene_of_row, values) / np.bincount(scene_of_row)


def trial_scores(p: Floats, scene_of_row: Ints, answers: Ints) -> Floats:
    """Equations 1 and 5: 20 + 100 x (share of time correct - share of time wrong)."""
    red, green = (np.bincount(scene_of_row, p[:, key]) for key in (RED, GREEN))
    correct, wrong = np.where(answers == RED, (red, green), (green, red))
    scores: Floats = trial_score(correct, wrong, np.bincount(scene_of_row).astype(float))
    return scores
