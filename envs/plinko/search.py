"""The part of a search observation that describes the simulations made so far."""

import math

import numpy as np

from caromlab.envs.arrays import Observation
from caromlab.envs.engine.jit import inline
from caromlab.envs.plinko import observation as plinko
from caromlab.envs.plinko.world import CENTRE, HALF_WIDTH, HOLE_X, IMAGE_SCALE

HOLES = len(HOLE_X)
SIMULATE = HOLES
"""The action that simulates the first hole. Those below it answer."""
MAX_SIMULATIONS = 100

LAST_HOLE = plinko.WIDTH
LAST_X = LAST_HOLE + HOLES
LAST_COLLISIONS = LAST_X + 1
TRIED = LAST_COLLISIONS + 1
MATCH = TRIED + HOLES
WIDTH = MATCH + HOLES

LOW = np.r_[plinko.LOW, np.zeros(WIDTH - plinko.WIDTH, np.float32)]
LOW[LAST_X] = -1
HIGH = np.ones(WIDTH, np.float32)

_MATCH_SD = 30 / IMAGE_SCALE  # The bandwidth of the paper's sequential sampler.
_MOST_COLLISIONS = plinko.MAX_HEARD


def last_simulation(row: Observation) -> tuple[int, float, int] | None:
    """The latest simulation's hole index, final x and collisions; None before the first."""
    holes = row[LAST_HOLE:LAST_X]
    if not holes.any():
        return None
    return int(holes.argmax()), last_x(row), round(float(row[LAST_COLLISIONS]) * _MOST_COLLISIONS)


@inline
def last_x(row: Observation) -> float:
    return CENTRE + HALF_WIDTH * float(row[LAST_X])


@inline
def write_simulation(row: Observation, hole: int, tried: int, x: float, collisions: int) -> None:
    """Show the outcome of a hole's simulation number `tried`, counted from 1."""
    collisions = min(collisions, _MOST_COLLISIONS)
    for each in range(HOLES):
        row[LAST_HOLE + each] = each == hole
    row[LAST_X] = min(max((x - CENTRE) / HALF_WIDTH, -1.0), 1.0)
    row[LAST_COLLISIONS] = collisions / _MOST_COLLISIONS
    row[TRIED + hole] = math.log1p(tried) / math.log1p(MAX_SIMULATIONS)
    row[MATCH + hole] += (_match(row, x, collisions) - row[MATCH + hole]) / tried


@inline
def _match(row: Observation, x: float, collisions: int) -> float:
    """How well a simulation agrees with what was seen and heard, from 0 to 1."""
    if plinko.heard(row) and plinko.heard(row) != collisions:
        return 0.0
    miss = (x - plinko.ball_x(row)) / _MATCH_SD if plinko.is_visible(row) else 0.0
    return math.exp(-0.5 * miss * miss)
