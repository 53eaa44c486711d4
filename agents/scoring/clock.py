"""The baseline that knows nothing but the time since the trial began."""

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.scoring.measures import any_key
from caromlab.envs.arrays import Floats, Ints


def press_rates(data: Dataset) -> Floats:
    """The mean share of people holding a key at 0.1 s, 0.2 s and so on."""
    return step_means(data, any_key(data.shares))


def clock_belief(train: Dataset, test: Dataset | None = None) -> Floats:
    """Press at the rate of `train` at each time, and choose red or green evenly."""
    pressing = press_rates(train).take(_steps(test or train), mode="clip")
    return np.column_stack([1 - pressing, pressing / 2, pressing / 2])


def held_out_clock_belief(data: Dataset, folds: Ints) -> Floats:
    """The clock on each fold of scenes, with the rates of the other folds."""
    belief = np.empty(data.counts.shape)
    for fold in np.unique(folds):
        train, test = data.select_scenes(folds != fold), data.select_scenes(folds == fold)
        belief[data.rows_of(folds == fold)] = clock_belief(train, test)
    return belief


def step_means(data: Dataset, values: Floats) -> Floats:
    """The mean over scenes of one value for each row, at 0.1 s, 0.2 s and so on."""
    return np.bincount(_steps(data), values) / np.bincount(_steps(data))


def _steps(data: Dataset) -> Ints:
    return np.arange(len(data.time_s)) - data.starts[data.scene_of_row]
