"""The sequential sampler's steps: choose a hole, add its drop, and stop when sure enough.

Holes are indices here, 0-2.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from caromlab.agents.plinko.kde import COLUMNS, Masses, grid_entropy, kernel_table, pixel_of
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import run_key
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.plinko.difficulty import entropy, gaussian
from caromlab.envs.plinko.noise import PackedNoise
from caromlab.envs.plinko.observation import ball_x, heard, is_visible, read_box
from caromlab.envs.plinko.physics import drop_key, land
from caromlab.envs.plinko.search import MAX_SIMULATIONS
from caromlab.envs.plinko.world import HOLE_X

_HOLE_WEIGHT = 50.0
_PRIOR_WEIGHT = COLUMNS - 2 + _HOLE_WEIGHT
_COUNTS = 6  # Before any simulation, each of this many numbers of collisions is as likely.

# The rows of a run's tally, which has a column for each hole.
WEIGHT, EVIDENCE, UNCERTAINTY, DROPS, _TALLY_ROWS = range(5)

Pool = NDArray[np.int16]
"""(runs, 3, MAX_SIMULATIONS, 2): each drop's grid column (-1 until needed) and collisions."""


class Rules(NamedTuple):
    weight: float
    tradeoff: float
    count_bandwidth: float


class Outcomes(NamedTuple):
    """Where each run stood when it passed each threshold."""

    answers: Ints
    collisions: Ints
    """Both (thresholds, runs)."""
    used: Ints
    """Drops from each hole; (thresholds, runs, 3)."""
    order: Ints
    """The holes that run 0 simulated."""


@lru_cache(maxsize=64)
def prior_masses(bandwidth_px: float) -> Masses:
    """Weight 1 on each inner column, and a bump under each hole."""
    points = np.zeros((3, COLUMNS))
    points[:, 1:-1] = 1
    points[range(3), [pixel_of(x) for x in HOLE_X]] += _HOLE_WEIGHT
    table = kernel_table(bandwidth_px)
    return np.array([np.convolve(hole, table)[COLUMNS:-COLUMNS] for hole in points], np.float32)


def new_pool(runs: int) -> Pool:
    return np.full((runs, 3, MAX_SIMULATIONS, 2), -1, np.int16)


def first_tally(row: Observation, prior: Masses) -> Floats:
    """The tally before any simulation. A hidden ball is as likely to be anywhere."""
    tally = np.zeros((_TALLY_ROWS, 3))
    tally[WEIGHT] = _PRIOR_WEIGHT
    tally[EVIDENCE] = (
        prior[:, pixel_of(ball_x(row))] if is_visible(row) else _PRIOR_WEIGHT / COLUMNS
    )
    tally[UNCERTAINTY] = [grid_entropy(masses, _PRIOR_WEIGHT) for masses in prior]
    return tally


@inline
def reward(tally: Floats, hole: int) -> float:
    """The likelihood of what was observed."""
    return float(tally[EVIDENCE, hole] / tally[WEIGHT, hole])


@inline
def best_hole(tally: Floats, tradeoff: float) -> int:
    """The hole of greatest utility, by equation 2; with no tradeoff, the answer."""
    best, most = 0, -np.inf
    for hole in range(3):
        utility = reward(tally, hole) + tradeoff * tally[UNCERTAINTY, hole]
        if utility > most:
            best, most = hole, utility
    return best


@inline
def posterior_entropy(tally: Floats) -> float:
    """The posterior's entropy, which the threshold applies to; 0 once no simulation is left."""
    if tally[DROPS, 0] + tally[DROPS, 1] + tally[DROPS, 2] >= MAX_SIMULATIONS:
        return 0.0
    return entropy(reward(tally, 0), reward(tally, 1), reward(tally, 2))


@kernel
def add_drop(
    tally: Floats,
    masses: Masses,
    table: Masses,
    rules: Rules,
    row: Observation,
    hole: int,
    column: int,
    collisions: int,
    known_entropy: float,
) -> None:
    """Add one simulated drop to its hole's density. The new entropy is 0 if it is not yet known."""
    own, bump = masses[hole], table[COLUMNS - column :]
    for at in range(COLUMNS):
        own[at] += np.float32(rules.weight) * bump[at]
    match = bump[pixel_of(ball_x(row))] if is_visible(row) else 1 / COLUMNS
    if heard(row):
        match *= _COUNTS * gaussian(float(collisions - heard(row)), rules.count_bandwidth)
    tally[EVIDENCE, hole] += rules.weight * match
    tally[WEIGHT, hole] += rules.weight
    tally[DROPS, hole] += 1
    tally[UNCERTAINTY, hole] = known_entropy or grid_entropy(own, tally[WEIGHT, hole])


@inline
def _drop(
    row: Observation,
    seed: int,
    scene: int,
    noise: PackedNoise,
    pool: Pool,
    run: int,
    hole: int,
    index: int,
) -> tuple[int, int]:
    """A drop from the pool, simulated now if no one has needed it before."""
    drop = pool[run, hole, index]
    if drop[0] < 0:
        key = drop_key(run_key(seed, scene, 0), hole, index) + np.uint64(run)
        final_x, drop[1], _ = land(read_box(row), hole, key, noise)
        drop[0] = pixel_of(final_x)
    return drop[0] + 0, drop[1] + 0


@kernel
def fill_pool(row: Observation, seed: int, scene: int, noise: PackedNoise, pool: Pool) -> None:
    """Simulate every drop that a run could ask for."""
    for run in range(len(pool)):
        for hole in range(3):
            for index in range(MAX_SIMULATIONS):
                _drop(row, seed, scene, noise, pool, run, hole, index)


@inline
def _copy(source: NDArray[np.floating], target: NDArray[np.floating]) -> None:
    """A slice assignment would take seconds to compile."""
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]


@kernel
def run_all(
    row: Observation,
    seed: int,
    scene: int,
    noise: PackedNoise,
    pool: Pool,
    entropies: Floats,
    rules: Rules,
    table: Masses,
    start: tuple[Floats, Masses],
    scratch: tuple[Floats, Masses],
    thresholds: Floats,
    out: Outcomes,
) -> None:
    """Play each run of the pool. The thresholds fall, so that one run serves them all.

    `entropies` keeps that of each hole's density after each drop of the pool, once it is known.
    """
    tally, masses = scratch
    for run in range(len(pool)):
        _copy(start[0], tally)
        _copy(start[1], masses)
        effort = simulations = 0
        for level in range(len(thresholds)):
            while posterior_entropy(tally) > thresholds[level]:
                hole = best_hole(tally, rules.tradeoff)
                index = int(tally[DROPS, hole])
                column, collisions = _drop(row, seed, scene, noise, pool, run, hole, index)
                known = entropies[run, hole, index]
                add_drop(tally, masses, table, rules, row, hole, column, collisions, known)
                entropies[run, hole, index] = tally[UNCERTAINTY, hole]
                if run == 0:
                    out.order[simulations] = hole
                effort, simulations = effort + collisions, simulations + 1
            out.answers[level, run], out.collisions[level, run] = best_hole(tally, 0.0), effort
            for hole in range(3):
                out.used[level, run, hole] = tally[DROPS, hole]
