"""Which steps of a bumper-table data set have the ball out of sight."""

from functools import lru_cache

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.envs.arrays import Bools
from caromlab.envs.bumper.table import Table


def hidden_rows(data: Dataset) -> Bools:
    """Whether, when the keys were read, no part of the ball showed."""
    hidden = np.zeros(len(data.time_s), dtype=bool)
    for index, table in enumerate(data.scenes):
        if table.occluders:
            hidden[data.starts[index] : data.starts[index + 1]] = _hidden_polls(table)
    return hidden


@lru_cache(maxsize=1024)
def _hidden_polls(table: Table) -> Bools:
    from caromlab.envs.bumper.trajectory import true_trajectory

    trajectory = true_trajectory(table)
    hidden: Bools = trajectory.at(trajectory.poll_times_s).hidden
    return hidden
