"""The steps of the sequential sampler (Beller, Xu, Linderman and Gerstenberg, 2022).

It chooses a hole by equation 2, adds a simulated drop to that hole's landing density, and stops
when the posterior's entropy is low enough. Holes are indices from 0 to 2 here.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from caromlab.agents.plinko.kde import COLUMNS, Masses, grid_entropy, kernel_table, pixel_of
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import run_key
from caromlab.envs.engine.interpreter import same_in_python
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
_ROUNDING = 1e-4  # Far more than the error of an entropy, in nats.

# The rows of a run's tally, which has a column for each hole.
WEIGHT, EVIDENCE, UNCERTAINTY, DROPS, _DROPS_IN_MASSES, _TALLY_ROWS = range(6)

Pool = NDArray[np.int32]
"""(worlds, runs, 3, MAX_SIMULATIONS): each drop's `collisions * COLUMNS + column + 1`, or 0 until
it is needed. A drop is one number, so that a thread never reads half of what another writes."""


class Worlds(NamedTuple):
    """Worlds, and the drops imagined in them so far. They serve any policy with the same noise."""

    rows: Observation
    scenes: Ints
    """Their fingerprints."""
    seed: int
    noise: PackedNoise
    pool: Pool


class Rules(NamedTuple):
    weight: float
    tradeoff: float
    count_bandwidth: float


class Outcomes(NamedTuple):
    """The state of each run at the moment when it passed each threshold."""

    answers: Ints
    collisions: Ints
    """Both (thresholds, worlds, runs)."""
    used: Ints
    """Drops from each hole; (thresholds, worlds, runs, 3)."""
    order: Ints
    """The holes that run 0 simulated; (worlds, MAX_SIMULATIONS)."""


@lru_cache(maxsize=64)
def prior_masses(bandwidth_px: float) -> Masses:
    """Weight 1 on each inner column, and a bump under each hole."""
    points = np.zeros((3, COLUMNS))
    points[:, 1:-1] = 1
    points[range(3), [pixel_of(x) for x in HOLE_X]] += _HOLE_WEIGHT
    table = kernel_table(bandwidth_px)
    return np.array([np.convolve(hole, table)[COLUMNS:-COLUMNS] for hole in points], np.float32)


def first_tallies(rows: Observation, bandwidth_px: float) -> Floats:
    """Each world's tally before any simulation. A hidden ball is as likely to be anywhere."""
    tallies, prior = np.zeros((len(rows), _TALLY_ROWS, 3)), prior_masses(bandwidth_px)
    tallies[:, WEIGHT] = _PRIOR_WEIGHT
    tallies[:, EVIDENCE] = _PRIOR_WEIGHT / COLUMNS
    tallies[:, UNCERTAINTY] = [grid_entropy(masses, _PRIOR_WEIGHT) for masses in prior]
    for tally, row in zip(tallies, rows, strict=True):
        if is_visible(row):
            tally[EVIDENCE] = prior[:, pixel_of(ball_x(row))]
    return tallies


@same_in_python
@inline
def reward(tally: Floats, hole: int) -> float:
    """The likelihood of what was observed."""
    return float(tally[EVIDENCE, hole] / tally[WEIGHT, hole])


@inline
def best_hole(tally: Floats, tradeoff: float) -> int:
    """Return the hole of greatest utility, by equation 2. With no tradeoff, that is the answer."""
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


@same_in_python
@kernel
def count_drop(
    tally: Floats,
    table: Masses,
    rules: Rules,
    row: Observation,
    hole: int,
    column: int,
    collisions: int,
) -> None:
    """Add one simulated drop to its hole's likelihood."""
    match = 1 / COLUMNS
    if is_visible(row):
        match = float(np.float64(table[COLUMNS - column + pixel_of(ball_x(row))]))
    if heard(row):
        match *= _COUNTS * gaussian(float(collisions - heard(row)), rules.count_bandwidth)
    tally[EVIDENCE, hole] += rules.weight * match
    tally[WEIGHT, hole] += rules.weight
    tally[DROPS, hole] += 1


@same_in_python
@kernel
def add_mass(masses: Masses, table: Masses, weight: float, column: int) -> None:
    """Add one simulated drop to its hole's density."""
    for at in range(COLUMNS):
        # An unsigned index needs no test for a negative one, which would block vector lanes.
        masses[at] += np.float32(weight) * table[np.uint64(COLUMNS - column + at)]


@inline
def _stays_best(tally: Floats, rules: Rules, hole: int, bump_entropy: float) -> bool:
    """Put a lower bound in place of a hole's new entropy, and say if even that makes it the best.

    Entropy is concave, so a mixture has at least the weighted mean of its parts' entropies.
    """
    share = rules.weight / tally[WEIGHT, hole]
    tally[UNCERTAINTY, hole] += share * (bump_entropy - tally[UNCERTAINTY, hole]) - _ROUNDING
    return best_hole(tally, rules.tradeoff) == hole


@inline
def _uncertainty(
    run: tuple[Floats, Masses], prior: Masses, table: Masses, weight: float, drops: Pool, hole: int
) -> float:
    """Return the entropy of a hole's landing density, after adding any pending drops."""
    tally, masses = run
    own, added = masses[hole], int(tally[_DROPS_IN_MASSES, hole])
    for column in range(0 if added else COLUMNS):
        own[column] = prior[hole, column]
    for index in range(added, int(tally[DROPS, hole])):
        add_mass(own, table, weight, (drops[hole, index] - 1) % COLUMNS)
    tally[_DROPS_IN_MASSES, hole] = tally[DROPS, hole]
    return grid_entropy(own, tally[WEIGHT, hole])


@inline
def _answer_if_sure(
    tally: Floats, thresholds: Floats, level: int, effort: int, out: Outcomes, world: int, run: int
) -> int:
    """Note the outcome for each threshold that the run has now passed. Returns the next one."""
    nats = posterior_entropy(tally)
    while level < len(thresholds) and not nats > thresholds[level]:
        out.answers[level, world, run] = best_hole(tally, 0.0)
        out.collisions[level, world, run] = effort
        for hole in range(3):
            out.used[level, world, run, hole] = tally[DROPS, hole]
        level += 1
    return level


@kernel
def run_all(
    worlds: Worlds,
    entropies: Floats,
    rules: Rules,
    table: Masses,
    bump_entropies: Floats,
    start: tuple[Floats, Masses],
    scratch: tuple[Floats, Masses],
    thresholds: Floats,
    out: Outcomes,
) -> None:
    """Play every run of the pool. The thresholds must fall, so that one run serves them all.

    `entropies` caches the entropy of each hole's density after each drop. An entry is 0 until it is
    known.
    """
    (tallies, prior), tally = start, scratch[0]
    for world in range(len(worlds.rows)):
        row, first = worlds.rows[world], run_key(worlds.seed, worlds.scenes[world], 0)
        for run in range(worlds.pool.shape[1]):
            drops, known = worlds.pool[world, run], entropies[world, run]
            for cell in range(3 * _TALLY_ROWS):  # A slice assignment takes seconds to compile.
                tally[cell // 3, cell % 3] = tallies[world, cell // 3, cell % 3]
            effort = level = 0
            for simulations in range(MAX_SIMULATIONS + 1):
                level = _answer_if_sure(tally, thresholds, level, effort, out, world, run)
                if level == len(thresholds):
                    break
                hole = best_hole(tally, rules.tradeoff)
                index = int(tally[DROPS, hole])
                if not drops[hole, index]:
                    key = drop_key(first, hole, index) + np.uint64(run)
                    final_x, hits, _, _ = land(read_box(row), hole, key, worlds.noise)
                    drops[hole, index] = hits * COLUMNS + pixel_of(final_x) + 1
                collisions, column = divmod(drops[hole, index] - 1, COLUMNS)
                count_drop(tally, table, rules, row, hole, column, collisions)
                if not _stays_best(tally, rules, hole, bump_entropies[column]):
                    known[hole, index] = known[hole, index] or _uncertainty(
                        scratch, prior, table, rules.weight, drops, hole
                    )
                    tally[UNCERTAINTY, hole] = known[hole, index]
                if run == 0:
                    out.order[world, simulations] = hole
                effort += collisions
