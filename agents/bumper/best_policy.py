"""How `bumper-best` turns evidence into keys.

The equations are in docs/reference/bumper-models.md.
"""

import math
from typing import NamedTuple

import numpy as np

from caromlab.agents.bumper.best_params import BumperBestParams
from caromlab.agents.bumper.policy import delay, lag_weights
from caromlab.agents.bumper.simulator import Evidence
from caromlab.agents.bumper.tally import BOUNCE_BINS
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.table import ACTIONS, GREEN, NONE, POLL_S, RED
from caromlab.envs.engine.jit import inline, kernel

# The columns of a row of evidence. RED_SHARES and GREEN_SHARES each start BOUNCE_BINS columns.
ONLY_REACHABLE, AIM, SIGHT, NEARNESS, IN_VIEW, SPEED, LOG_RELATIVE_SPEED, EXPOSED = range(8)
RED_SHARES = 8
GLANCE = slice(AIM, IN_VIEW + 1)
GREEN_SHARES = RED_SHARES + BOUNCE_BINS
EVIDENCE_SIZE = GREEN_SHARES + BOUNCE_BINS

_PRIOR_SHARE = 0.05  # Added to both shares, so that the log odds stay bounded.
_READY_STEEPNESS = 4
_MOST_EXPONENT = 700.0  # A larger one would overflow.


class _Weights(NamedTuple):
    """The parameters that the kernel reads."""

    gain: float
    reach: float
    aim: float
    sight: float
    near_sure: float
    near_unsure: float
    memory_s: float
    surprise: float
    caution: float
    urgency: float
    confidence: float
    watch_radii: float
    tempo: float


def best_policy(params: BumperBestParams, evidence: Evidence) -> Floats:
    rows, starts = evidence
    weights = _Weights(*(float(getattr(params, name)) for name in _Weights._fields))
    worth = np.exp(-params.bounce_doubt * np.arange(BOUNCE_BINS))
    decisions = np.empty((len(rows), len(ACTIONS)))
    _decide(weights, worth, rows, starts, decisions)
    return delay(decisions, starts, lag_weights(params.lag_s, params.lag_spread))


@kernel
def _decide(
    weights: _Weights, worth: Floats, rows: Floats, starts: Ints, decisions: Floats
) -> None:
    """Fill in P(none), P(red) and P(green) at each row, before the lag."""
    for episode in range(len(starts) - 1):
        for_red = sure = 0.0  # Running averages.
        for row in range(starts[episode], starts[episode + 1]):
            for_red_now, sure_now = _weigh(weights, worth, rows, row)
            attention = rows[row, IN_VIEW] + weights.surprise * rows[row, EXPOSED]
            rate = min(attention * POLL_S / (POLL_S + weights.memory_s), 1.0)
            for_red += rate * (for_red_now - for_red)
            sure += rate * (sure_now - sure)
            time_s = POLL_S * (1 + row - starts[episode])
            threshold = (
                weights.caution - weights.urgency * math.log(time_s) - weights.confidence * sure
            )
            moved_radii = max(rows[row, SPEED], 1e-9) * time_s
            ready = 1 / (1 + (weights.watch_radii / moved_radii) ** _READY_STEEPNESS)
            red, green = _choose(for_red, threshold)
            decisions[row, NONE] = 1 - ready * (red + green)
            decisions[row, RED], decisions[row, GREEN] = ready * red, ready * green


@inline
def _weigh(weights: _Weights, worth: Floats, rows: Floats, row: int) -> tuple[float, float]:
    """The evidence for red at one poll, and how sure the simulation is."""
    red = green = 0.0
    for bounces in range(BOUNCE_BINS):
        red += worth[bounces] * rows[row, RED_SHARES + bounces]
        green += worth[bounces] * rows[row, GREEN_SHARES + bounces]
    sure = red + green
    gain = weights.gain * math.exp(weights.tempo * rows[row, LOG_RELATIVE_SPEED])
    for_red = (
        gain * math.log((red + _PRIOR_SHARE) / (green + _PRIOR_SHARE))
        + weights.reach * rows[row, ONLY_REACHABLE]
        + weights.aim * rows[row, AIM]
        + weights.sight * rows[row, SIGHT]
        + (weights.near_sure * sure + weights.near_unsure * (1 - sure)) * rows[row, NEARNESS]
    )
    return for_red, sure


@inline
def _choose(for_red: float, threshold: float) -> tuple[float, float]:
    """A soft choice among holding back, red and green: on a close call, holding back wins."""
    lead = abs(for_red)
    other, none = math.exp(-2 * lead), math.exp(min(threshold - lead, _MOST_EXPONENT))
    likelier = 1 / (1 + other + none)
    return (likelier, other * likelier) if for_red > 0 else (other * likelier, likelier)
