"""The figures that rank a suite, and what a guess that ignores the scene gets on them."""

import numpy as np

from caromlab.agents.bench.answers import Answers
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.stats.bootstrap import Estimate, Statistic
from caromlab.agents.stats.measures import Measure
from caromlab.agents.stats.moments import Moments
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.responses.base import ResponseType

DIVERGENCE = "divergence"
DIVERGENCE_MEASURE = Measure(DIVERGENCE, higher_is_better=False)
STANDARD_ERRORS = 3
"""A difference of this many is clear. Luck gives it about once in 700 times."""

_OUTCOMES_AT_ONCE = 256
_GUESSES_TRIED = 32


def divergences(data: Dataset, belief: Floats) -> Floats:
    """For each row, the energy score of a belief against people, less that of their own shares.

    The energy score is strictly proper (Gneiting and Raftery, 2007): only people's true
    probabilities minimise it. For a choice this is the sum of the squared differences, as in the
    Brier score. For a rating or a point, a near miss costs less than a far one.
    """
    found: Floats = np.maximum(-_mean_distance(data.task.response, belief - data.shares), 0)
    return found


def divergence(data: Dataset, belief: Floats, groups: Ints) -> Estimate:
    """The mean over all decisions."""
    each = divergences(data, belief)
    return Statistic(Moments.mean, each, each, data.scene_of_row).estimate(groups)


def divergence_floor(data: Dataset) -> float:
    """What people's true probabilities are expected to get against a sample of this size."""
    others = data.counts.sum(axis=1) - 1
    spread = _mean_distance(data.task.response, data.shares)
    return float(np.mean(spread[others > 0] / others[others > 0])) if others.any() else np.nan


def blind_belief(data: Dataset) -> Floats:
    """The best belief that knows only the time and the question: people's mean response then."""
    keys = np.column_stack([_question_of_scene(data)[data.scene_of_row], data.time_s.round(6)])
    group = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    sums = np.zeros((group.max() + 1, data.shares.shape[1]))
    np.add.at(sums, group, data.shares)
    belief: Floats = (sums / np.bincount(group)[:, None])[group]
    return (belief + belief[:, data.task.swapped_outcomes()]) / 2


def action_scores(data: Dataset, answers: Answers) -> Floats:
    """Each scene's score, from the actions themselves, as the mean of the runs."""
    parts, score = np.split(answers.action, data.starts[1:-1], axis=1), data.task.response.score
    return np.array(
        [
            np.mean([score(list(run), true) for run in runs])
            for runs, true in zip(parts, data.answers, strict=True)
        ]
    )


def blind_scores(data: Dataset) -> Floats:
    """Each scene's score for the best single action, for each question and in both colours."""
    task, question = data.task, _question_of_scene(data)
    sides = [data.answers, *([np.take(task.swapped_outcomes(), data.answers)] if task.swap else [])]
    scores = np.empty(len(question))
    for asked in (question == each for each in np.unique(question)):
        guesses, counts = np.unique(data.answers[asked], axis=0, return_counts=True)
        tried = [
            np.mean([[task.response.score([guess], a) for a in side[asked]] for side in sides], 0)
            for guess in guesses[np.argsort(-counts, kind="stable")[:_GUESSES_TRIED]]
        ]
        scores[asked] = max(tried, key=lambda each: each.mean())
    return scores


def _question_of_scene(data: Dataset) -> Ints:
    return np.unique(data.scene_conditions, return_inverse=True)[1]


def _mean_distance(response: ResponseType, weights: Floats) -> Floats:
    """For each row, the weighted sum of the distances between outcomes. The greatest is 1."""
    from scipy.spatial.distance import cdist  # An agent's process need not load it.

    places = response.coordinates([*map(response.action_of, range(weights.shape[1]))])
    sums, greatest = np.zeros(len(weights)), 0.0
    for first in range(0, len(places), _OUTCOMES_AT_ONCE):
        distances = cdist(places, places[part := slice(first, first + _OUTCOMES_AT_ONCE)])
        sums += (weights @ distances * weights[:, part]).sum(axis=1)
        greatest = max(greatest, distances.max())
    return sums / greatest
