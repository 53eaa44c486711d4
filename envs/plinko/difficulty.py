"""The paper's posterior over holes, and its entropy, by which worlds are called hard or easy."""

import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Observation
from caromlab.envs.draws import Key
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.plinko.noise import DropNoise, PackedNoise
from caromlab.envs.plinko.observation import ball_x, heard, is_visible, observe, read_box
from caromlab.envs.plinko.physics import drop_key, land
from caromlab.envs.plinko.world import IMAGE_SCALE, MAX_ENTROPY, World

FLOOR_DENSITY = 2.2e-16
"""The least value of the authors' density estimate. It makes 0 : 0 : 0 a tie."""
_NEGLIGIBLE = 1e-4


class Estimator(NamedTuple):
    """How the likelihoods are estimated. The defaults are the authors' fitted values."""

    samples: int = 40
    bandwidth_px: float = 50.0
    count_bandwidth: float = 0.4
    """For the number of collisions heard; from the authors' follow-up study."""


_PAPER, _PAPER_NOISE = Estimator(), DropNoise().packed


@same_in_python
@inline
def gaussian(distance: float, bandwidth: float) -> float:
    """The kernel of the authors' KDE library, which ends where it falls below 1e-4."""
    z = distance / bandwidth
    density = math.exp(-0.5 * (z * z)) / (bandwidth * math.sqrt(math.tau))
    return density if density >= _NEGLIGIBLE else 0.0


@inline
def entropy(a: float, b: float, c: float) -> float:
    """Return the entropy in nats of three positive numbers, after scaling them to sum to 1."""
    total = a + b + c
    return math.log(total) - (a * math.log(a) + b * math.log(b) + c * math.log(c)) / total


@same_in_python
@inline
def match(row: Observation, final_x: float, collisions: int, estimator: Estimator) -> float:
    """Return the kernel density of what was seen and heard, given one simulated drop."""
    density = 1.0
    if is_visible(row):
        density *= gaussian(IMAGE_SCALE * (final_x - ball_x(row)), estimator.bandwidth_px)
    if heard(row):
        density *= gaussian(float(collisions - heard(row)), estimator.count_bandwidth)
    return density


@kernel
def likelihood(
    row: Observation, hole: int, run: Key, estimator: Estimator, noise: PackedNoise
) -> tuple[float, int]:
    """The density of what was seen and heard, under drops from a hole; and their collisions."""
    box, total, effort = read_box(row), 0.0, 0
    for index in range(estimator.samples):
        final_x, collisions, _, _ = land(box, hole, drop_key(run, hole, index), noise)
        total += match(row, final_x, collisions, estimator)
        effort += collisions
    return total / estimator.samples + FLOOR_DENSITY, effort


@kernel
def posterior_entropy(row: Observation) -> float:
    """Return the entropy of the posterior. Every world uses the same random numbers."""
    a = b = c = 0.0
    for hole in range(3):
        a, b, c = b, c, likelihood(row, hole, np.uint64(0), _PAPER, _PAPER_NOISE)[0]
    return min(max(entropy(a, b, c), 0.0), MAX_ENTROPY)


def difficulty(world: World) -> float:
    """The entropy of the uniform sampler's posterior, from 0 to ln 3 nats."""
    return posterior_entropy(observe(world))
