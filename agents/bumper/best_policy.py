"""How `bumper-best` turns evidence into keys.

The equations are in docs/reference/bumper-models.md.
"""

import numpy as np

from caromlab.agents.bumper.best_params import BumperBestParams, relative_speed
from caromlab.agents.bumper.policy import delay, lag_weights
from caromlab.agents.bumper.simulator import Evidence
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.table import POLL_S
from caromlab.envs.engine.jit import kernel

BOUNCE_BINS = 8
"""Paths are counted by their bounces; the last bin holds all that have more."""

# The columns of a row of evidence. RED_SHARES and GREEN_SHARES each start BOUNCE_BINS columns.
ONLY_REACHABLE, AIM, SIGHT, NEARNESS, IN_VIEW, EXPOSED, SPEED, RED_SHARES = range(8)
GLANCE = slice(AIM, NEARNESS + 1)
GREEN_SHARES = RED_SHARES + BOUNCE_BINS
EVIDENCE_SIZE = GREEN_SHARES + BOUNCE_BINS

_PRIOR_SHARE = 0.05  # Added to both shares, so that the log odds stay bounded.
_READY_STEEPNESS = 4


def best_policy(params: BumperBestParams, evidence: Evidence) -> Floats:
    rows, starts = evidence
    worth = np.exp(-params.bounce_doubt * np.arange(BOUNCE_BINS))
    red, green = rows[:, RED_SHARES:GREEN_SHARES] @ worth, rows[:, GREEN_SHARES:] @ worth
    sure, speed = red + green, np.maximum(rows[:, SPEED], 1e-9)
    gain = params.gain * relative_speed(speed) ** params.tempo
    for_red = (
        gain * np.log((red + _PRIOR_SHARE) / (green + _PRIOR_SHARE))
        + params.reach * rows[:, ONLY_REACHABLE]
        + params.aim * rows[:, AIM]
        + params.sight * rows[:, SIGHT]
        + (params.near_sure * sure + params.near_unsure * (1 - sure)) * rows[:, NEARNESS]
    )
    attention = rows[:, IN_VIEW] + params.surprise * rows[:, EXPOSED]
    rate = np.minimum(attention * POLL_S / (POLL_S + params.memory_s), 1.0)
    time_s = POLL_S * (np.arange(1, len(rows) + 1) - np.repeat(starts[:-1], np.diff(starts)))
    threshold = (
        params.caution
        - params.urgency * np.log(time_s)
        - params.confidence * _average(sure, rate, starts)
    )
    ready = 1 / (1 + (params.watch_radii / (speed * time_s)) ** _READY_STEEPNESS)
    decisions = _choose(_average(for_red, rate, starts), threshold, ready)
    return delay(decisions, starts, lag_weights(params.lag_s, params.lag_spread))


def _choose(for_red: Floats, threshold: Floats, ready: Floats) -> Floats:
    """A soft choice among holding back, red and green: on a close call, holding back wins."""
    top = np.maximum(np.abs(for_red), threshold)
    none, red, green = np.exp(threshold - top), np.exp(for_red - top), np.exp(-for_red - top)
    scale = ready / (none + red + green)
    return np.column_stack([1 - (red + green) * scale, red * scale, green * scale])


@kernel
def _average(values: Floats, rate: Floats, starts: Ints) -> Floats:
    """A running average within each episode, which starts at 0."""
    averages = np.empty(len(values))
    for episode in range(len(starts) - 1):
        average = 0.0
        for row in range(starts[episode], starts[episode + 1]):
            average += rate[row] * (values[row] - average)
            averages[row] = average
    return averages
