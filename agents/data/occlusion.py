"""Which steps of a bumper-table data set have the ball behind an occluder."""

from functools import lru_cache

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.bumper.table import Box, Table


def occluded_rows(data: Dataset) -> Bools:
    """Whether, when the keys were read, any part of the ball was covered."""
    return np.concatenate([_cover(table, n)[0] for table, n in _with_lengths(data)])


def hidden_rows(data: Dataset) -> Bools:
    """Whether, when the keys were read, all of the ball was covered."""
    return np.concatenate([_cover(table, n)[1] for table, n in _with_lengths(data)])


def distances(box: Box, x: Floats, y: Floats) -> Floats:
    """From each point to the nearest point of a box."""
    return np.hypot(x - np.clip(x, box.left, box.right), y - np.clip(y, box.top, box.bottom))


def _with_lengths(data: Dataset) -> list[tuple[Table | None, int]]:
    """Tables without occluders are all alike here, and so share the cache."""
    tables = [table if table.occluders else None for table in data.scenes]
    return list(zip(tables, np.diff(data.starts).tolist(), strict=True))


@lru_cache(maxsize=2048)
def _cover(table: Table | None, steps: int) -> tuple[Bools, Bools]:
    if table is None:
        return np.zeros(steps, dtype=bool), np.zeros(steps, dtype=bool)
    from caromlab.envs.bumper.trajectory import true_trajectory

    trajectory = true_trajectory(table)
    ball = trajectory.at(trajectory.poll_times_s)
    gaps = np.min([distances(occluder, ball.x, ball.y) for occluder in table.occluders], axis=0)
    return gaps < table.ball.radius, ball.hidden
