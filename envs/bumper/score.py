"""The paper's score."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.table import GREEN, RED

N = TypeVar("N", float, Floats)


def trial_score(correct: N, wrong: N, polls: N) -> N:
    """Equation 1, from the numbers of polls at which the correct and the wrong key were held."""
    return 20.0 + 100.0 * (correct - wrong) / polls


def score_actions(actions: ArrayLike, answer: int) -> float:
    """Equation 1, from the action at each poll of a trial."""
    held = np.asarray(actions)
    correct, wrong = np.sum(held == answer), np.sum(held == RED + GREEN - answer)
    return trial_score(float(correct), float(wrong), float(held.size))
