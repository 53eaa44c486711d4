"""The paper's models of mean ratings. Each clip is predicted from a fit to the other clips."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from caromlab.agents.collision.counterfactual import CounterfactualParams, judge
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.collision.clip import GATE_CENTRE, B
from caromlab.envs.collision.paths import clarity, clip_paths, goes_through
from caromlab.envs.engine.threads import usable_cores

NOISES_DEG = np.arange(21) / 10
"""The grid on which the noise is fitted. The first has none."""


class NoiseFit(NamedTuple):
    """The result of `fit_noise`.

    Its arrays have a value for each scene of the data set, which is NaN for the outcome question.
    """

    noise_deg: float
    """Fitted to all clips."""
    held_out: Floats
    """The share of simulations that support the statement, at the noise of the other clips."""
    noise_free: Floats


def mean_ratings(data: Dataset) -> Floats:
    """Return each scene's mean rating, from the ratings as given and not from their grid cells."""
    means = data.counted.group_by("scene_index").agg(pl.col("response").mean()).sort("scene_index")
    return means["response"].to_numpy()


def fit_noise(data: Dataset, seed: int) -> NoiseFit:
    """Find the noise level that best predicts the mean causal and counterfactual ratings."""
    simulated, people = np.array(data.questions) != "outcome", mean_ratings(data)
    rows = [episode.observations[0] for episode in data.episodes()]
    grid = [CounterfactualParams(noise_deg=noise) for noise in NOISES_DEG.tolist()]
    with ThreadPoolExecutor(usable_cores()) as pool:
        shares = np.array([*pool.map(lambda it: [judge(it, r, seed).support for r in rows], grid)])
    shares[:, ~simulated] = np.nan

    def best(train: Bools) -> int:
        terms = (np.column_stack([np.ones(len(people)), each]) for each in shares)
        errors = [(regress(each, people, train) - people)[train] for each in terms]
        return int(np.square(errors).sum(axis=1).argmin())

    groups = scene_groups(data)
    chosen = np.array([best(simulated & (groups != group)) for group in range(groups.max() + 1)])
    held_out = shares[chosen[groups], np.arange(len(rows))]
    return NoiseFit(float(NOISES_DEG[best(simulated)]), held_out, shares[0])


def outcome_terms(data: Dataset) -> dict[str, Floats]:
    """Return the predictors of each model of the outcome rating, with a row for each scene."""
    paths = np.array([clip_paths(clip).together[:, B] for clip in data.scenes])
    through = np.array([goes_through(path) for path in paths], float)
    distance = np.abs(paths[:, -1, 1] - GATE_CENTRE[1])
    by_outcome = [through, through * distance, 1 - through, (1 - through) * distance]
    return {
        "final distance": np.column_stack(by_outcome),
        "gap to a post": np.array([(1.0, clarity(path)) for path in paths]),
    }


def regress(terms: Floats, ratings: Floats, train: Bools) -> Floats:
    """Predict each scene's rating, by a least-squares fit to the scenes in `train`."""
    predicted: Floats = terms @ np.linalg.lstsq(terms[train], ratings[train])[0]
    return predicted


def regress_on_others(data: Dataset, terms: Floats, used: Bools) -> Floats:
    """Like `regress`, but each scene's own clip is left out of the fit."""
    people, groups = mean_ratings(data), scene_groups(data)
    fits = [regress(terms, people, used & (groups != group)) for group in range(groups.max() + 1)]
    held_out: Floats = np.array(fits)[groups, np.arange(len(groups))]
    return held_out
