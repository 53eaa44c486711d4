"""Noisy simulations of where the ball goes from here."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.flight import (
    BOUNCES,
    NO_TRAILS,
    OUTCOME,
    PATH_COLUMNS,
    TIME,
    fly,
    scatter,
    spread_of,
)
from caromlab.envs.bumper.layout import Layout
from caromlab.envs.bumper.noise import HORIZON_S, Noise
from caromlab.envs.bumper.table import MAX_DURATION_S, Table
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.checks import check_engine, check_type, check_whole
from caromlab.envs.draws import Key, check_seed, fingerprint, run_key
from caromlab.envs.engine.threads import in_parts
from caromlab.envs.errors import InputError

MAX_PATHS = 10_000_000
_PATHS_PER_PART = 8192


class Paths(NamedTuple):
    """How each of many paths ended."""

    outcomes: Ints
    """RED, GREEN, or NONE if the path reached neither in time."""
    durations_s: Floats
    bounces: Ints

    @property
    def shares(self) -> Floats:
        """The shares of the paths that were red, green and uncertain."""
        return outcome_shares(self.outcomes)


def outcome_shares(outcomes: Ints) -> Floats:
    uncertain, red, green = np.bincount(outcomes, minlength=3).tolist()
    return np.array([count / len(outcomes) for count in (red, green, uncertain)])


def layout_fingerprint(layout: Layout) -> int:
    """What the draws on a table depend on. Its scale and which target is red play no part."""
    size = max(layout.width, layout.height)
    return fingerprint(np.sort(layout.shapes[:, 1:] / size, axis=None))


def simulate_paths(
    table: Table,
    time_s: float,
    n: int,
    seed: int = 0,
    noise: Noise | None = None,
    engine: str = "compiled",
    horizon_s: float = HORIZON_S,
    threads: int | None = None,
) -> Paths:
    """Simulate n noisy paths from the ball's true state at `time_s`, seen or not.

    Large batches use every core, or `threads` of them. Path i is the same however many are run.
    """
    check_engine(engine)
    trajectory, noise = true_trajectory(table), noise or Noise()
    check_type(noise, Noise, "the bumper table's Noise")
    check_type(time_s, Real, "one time in seconds")
    # The last poll of the published data is stamped with the next multiple of 0.1 s.
    if not 0 <= time_s <= math.ceil(trajectory.duration_s * 10) / 10 + 1e-9:
        raise InputError(
            f"{table.name!r} lasts {trajectory.duration_s:g} s, so it has no time {time_s:g} s"
        )
    n = check_whole("the number of paths", n, 1, MAX_PATHS)
    if not 0 < horizon_s <= MAX_DURATION_S:
        raise InputError(f"horizon_s must be above 0 and at most {MAX_DURATION_S:g}")
    layout, (x, y, vx, vy, _, _) = trajectory.layout, trajectory.at(time_s)
    key = Key(run_key(check_seed(seed), layout_fingerprint(layout), round(time_s * 1000)))
    if engine == "pymunk":
        from caromlab.envs.bumper.reference import fly_in_pymunk

        return Paths(*fly_in_pymunk(table, (x, y, vx, vy), n, int(key), noise, horizon_s))
    paths = Paths(np.empty(n, dtype=np.int64), np.empty(n), np.empty(n, dtype=np.int64))
    spread, speed = spread_of(noise), math.hypot(vx, vy)

    def simulate(part: slice) -> None:
        ends = np.empty((part.stop - part.start, PATH_COLUMNS), dtype=np.float32)
        scatter(layout, (x, y, vx, vy), spread, key, part.start, ends)
        fly(layout, speed, float(horizon_s), spread, key, part.start, ends, NO_TRAILS)
        for results, column in zip(paths, (OUTCOME, TIME, BOUNCES), strict=True):
            results[part] = ends[:, column]

    in_parts(simulate, n, _PATHS_PER_PART, threads)
    return paths
