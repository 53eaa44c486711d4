"""From simulations to keys: the paper's decision policy, and lags.

A row of decisions holds P(none), P(red), P(green). Row k of an episode is worked out from what was
seen up to 0.1 k s, and is the key held one poll later.
"""

import numpy as np

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.table import GREEN, NONE, POLL_S, RED
from caromlab.envs.jit import kernel


def luce_decisions(shares: Floats, alpha: float, beta: float, gamma: float) -> Floats:
    """Equations 2 and 3 on rows of (red, green, uncertain). A row of zeros presses nothing."""
    red, green, uncertain = shares.T
    reached = (red + green) ** alpha + gamma
    total = reached + uncertain**alpha
    p_any = np.divide(reached, total, out=np.zeros(len(shares)), where=red + green + uncertain > 0)
    # Dividing by the larger share keeps a high beta from underflowing, and makes 0 : 0 a tie.
    larger = np.maximum(red, green) + 1e-12
    for_red, for_green = ((red + 1e-12) / larger) ** beta, ((green + 1e-12) / larger) ** beta
    p_red = for_red / (for_red + for_green)
    return np.column_stack([1 - p_any, p_any * p_red, p_any * (1 - p_red)])


def fixed_lag(lag_s: float) -> Floats:
    """The weights of earlier rows, newest first. A lag between two polls takes from both."""
    rows = lag_s / POLL_S - 1
    return np.maximum(1 - np.abs(np.arange(int(rows) + 2) - rows), 0.0)


@kernel
def delay(decisions: Floats, starts: Ints, weights: Floats) -> Floats:
    """Mix each row of each episode from the rows before it. Before an episode, no key is held."""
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
