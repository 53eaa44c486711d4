"""Turn a model's judgment into a belief about a person's rating."""

import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.envs.collision.task import TASK

_STEPS = np.arange(len(TASK.response.outcomes) - 1)


def rating_belief(share: Floats, concentration: float) -> Floats:
    """A beta-binomial over the slider's cells, for each mean `share` of the way along them.

    Its mean is linear in the share. A low concentration puts most ratings near the two ends.
    """
    mean = np.clip(share, 1e-6, 1 - 1e-6)[..., None]
    up, down = concentration * mean + _STEPS, concentration * (1 - mean) + _STEPS[::-1]
    ratios = up / down * (_STEPS[::-1] + 1) / (_STEPS + 1)
    weights = np.cumprod(np.insert(ratios, 0, 1.0, axis=-1), axis=-1)
    belief: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return belief
