"""Turn simulations into keys, by the paper's decision policy and a response lag.

A row of decisions holds P(none), P(red) and P(green). Row k of an episode is based on what was seen
up to 0.1 k s, and predicts the key that is held one poll later.
"""

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.table import GREEN, MAX_DURATION_S, NONE, POLL_S, RED
from caromlab.envs.engine.jit import kernel

_QUANTILES = np.array([NormalDist().inv_cdf((rank + 0.5) / 32) for rank in range(32)])


def luce_decisions(shares: Floats, alpha: float, beta: float, gamma: float) -> Floats:
    """Equations 2 and 3 on rows of (red, green, uncertain). A row of zeros presses nothing."""
    red, green, uncertain = shares.T
    reached = (red + green) ** alpha + gamma
    total = reached + uncertain**alpha
    p_any = np.divide(reached, total, out=np.zeros(len(shares)), where=red + green + uncertain > 0)
    # Dividing by the larger share keeps a high beta from underflowing, and makes 0 : 0 a tie.
    odds = ((np.minimum(red, green) + 1e-12) / (np.maximum(red, green) + 1e-12)) ** beta
    p_red = np.where(red > green, 1.0, odds) / (1 + odds)
    return np.column_stack([1 - p_any, p_any * p_red, p_any * (1 - p_red)])


@lru_cache(maxsize=16)
def lag_weights(lag_s: float, spread: float = 0.0) -> Floats:
    """The weights of earlier rows, newest first. A lag between two polls takes from both.

    With a spread, people's lags are log-normal, with that SD of the log and the median `lag_s`.
    """
    lags_s = np.clip(lag_s * np.exp(spread * _QUANTILES), POLL_S, MAX_DURATION_S)
    beyond, rows = np.modf(lags_s / POLL_S - 1)
    earlier = np.concatenate([rows, rows + 1]).astype(np.int64)
    weights = np.bincount(earlier, np.concatenate([1 - beyond, beyond]) / len(lags_s))
    return weights.astype(np.float64)


@kernel
def delay(decisions: Floats, starts: Ints, weights: Floats) -> Floats:
    """Apply the lag, by mixing each row from earlier rows. Before an episode, no key is held."""
    delayed = np.empty_like(decisions)
    for episode in range(len(starts) - 1):
        for row in range(starts[episode], starts[episode + 1]):
            red = green = 0.0
            for back in range(min(len(weights), row - starts[episode] + 1)):
                red += weights[back] * decisions[row - back, RED]
                green += weights[back] * decisions[row - back, GREEN]
            delayed[row, NONE] = max(1 - red - green, 0.0)
            delayed[row, RED], delayed[row, GREEN] = red, green
    return delayed
