"""Baselines without noisy simulation, with which the counterfactual model is compared."""

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.envs.arrays import Observation
from caromlab.envs.collision.clip import B
from caromlab.envs.collision.observation import question_index, read
from caromlab.envs.collision.paths import clarity, goes_through, true_rating
from caromlab.envs.collision.task import TASK


def oracle(observation: Observation) -> Decision:
    """Answer from one simulation of B without A, under the true physics."""
    seen = read(observation)
    actual, alone = (path[:, B] for path in seen.paths)
    return _certain(true_rating(actual, alone, question_index(seen.question)))


def actual_only(observation: Observation) -> Decision:
    """Simulate nothing, and assume that B's outcome would have been different without A."""
    seen = read(observation)
    path = seen.frames[:, B]
    ratings = {"outcome": clarity(path), "counterfactual": not goes_through(path), "causal": 1.0}
    return _certain(float(ratings[seen.question]))


vars(oracle)["simulations"], vars(actual_only)["simulations"] = 1.0, 0.0


def _certain(rating: float) -> Decision:
    return Decision(np.array([rating]), TASK.response.belief_from([rating]))
