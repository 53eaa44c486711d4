"""The bumper table's measures, its clock baseline, and which steps are occluded.

`p` is always (rows, actions): a model's beliefs or people's shares.
"""

from functools import lru_cache

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.stats.measures import column_means
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.bumper.table import GREEN, RED, Box, Table
from caromlab.envs.responses.keys import trial_score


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


def deviations(p: Floats, shares: Floats) -> Floats:
    """Each step's Euclidean distance in (red, green). Equation 4 is their sum."""
    distance: Floats = np.hypot(p[..., RED] - shares[..., RED], p[..., GREEN] - shares[..., GREEN])
    return distance


def trial_scores(p: Floats, scene_of_row: Ints, answers: Ints) -> Floats:
    """Equations 1 and 5: 20 + 100 x (share of time correct - share of time wrong)."""
    red, green = (np.bincount(scene_of_row, p[:, key]) for key in (RED, GREEN))
    correct, wrong = np.where(answers == RED, (red, green), (green, red))
    scores: Floats = trial_score(correct, wrong, np.bincount(scene_of_row).astype(float))
    return scores


def person_scores(data: Dataset) -> Floats:
    """Equation 1 as (people, scenes): the mean of a person's trials, with NaN where unseen."""
    scores = np.full((len(data.people), len(data.scenes)), np.nan)
    for person, only in enumerate(np.eye(len(data.people), dtype=bool)):
        counts = data.counts_of(only)
        shown = counts.any(axis=1)  # A trial may have ended early.
        seen, scene = np.unique(data.scene_of_row[shown], return_inverse=True)
        held = counts[shown] / counts[shown].sum(axis=1, keepdims=True)
        scores[person, seen] = trial_scores(held, scene, data.answers[seen])
    return scores


def margins(values: Floats) -> Floats:
    """Half the width of the 95% t interval of each column's mean; NaN with under two people."""
    from scipy.special import stdtrit  # A live model imports this module, and needs no SciPy.

    n = np.isfinite(values).sum(axis=0)
    freedom = np.where(n > 1, n - 1, np.nan)
    variance_of_mean = column_means((values - column_means(values)) ** 2) / freedom
    return np.asarray(stdtrit(freedom, 0.975) * np.sqrt(variance_of_mean), dtype=np.float64)


def clock_belief(train: Dataset, test: Dataset | None = None) -> Floats:
    """Press at the rate of `train` at each time, and choose red or green evenly."""
    pressing = step_means(train, any_key(train.shares)).take(
        (test or train).step_of_row, mode="clip"
    )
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
    return np.bincount(data.step_of_row, values) / np.bincount(data.step_of_row)


def occluded_rows(data: Dataset) -> Bools:
    """Whether, when the keys were read, any part of the ball was covered."""
    return np.concatenate([_cover(*each)[0] for each in _with_times(data)])


def hidden_rows(data: Dataset) -> Bools:
    """Whether, when the keys were read, all of the ball was covered."""
    return np.concatenate([_cover(*each)[1] for each in _with_times(data)])


def distances(box: Box, x: Floats, y: Floats) -> Floats:
    """From each point to the nearest point of a box."""
    return np.hypot(x - np.clip(x, box.left, box.right), y - np.clip(y, box.top, box.bottom))


def _with_times(data: Dataset) -> list[tuple[Table | None, tuple[float, ...]]]:
    """Tables without occluders are all alike here, and so share the cache."""
    tables = [table if table.occluders else None for table in data.scenes]
    times_s, starts = tuple(data.time_s.tolist()), data.starts.tolist()
    return [(table, times_s[starts[i] : starts[i + 1]]) for i, table in enumerate(tables)]


@lru_cache(maxsize=2048)
def _cover(table: Table | None, times_s: tuple[float, ...]) -> tuple[Bools, Bools]:
    if table is None:
        return np.zeros(len(times_s), dtype=bool), np.zeros(len(times_s), dtype=bool)
    from caromlab.envs.bumper.trajectory import true_trajectory

    ball = true_trajectory(table).at(np.array(times_s))
    gaps = np.min([distances(occluder, ball.x, ball.y) for occluder in table.occluders], axis=0)
    return gaps < table.ball.radius, ball.hidden
