"""Point out people who may not have done the task. Leaving them out is the researcher's call."""

from typing import NamedTuple

import numpy as np

from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import UNSEEN, Dataset

MIN_TRIALS = 10
"""With fewer, even a careful person cannot be told from chance."""
SIGNIFICANCE = 0.05


class Flag(NamedTuple):
    person: str
    reason: str


def flag_people(data: Dataset) -> list[Flag]:
    """Each reason to doubt a person. Data that hold only counts give none."""
    if data.actions is None:
        return []
    return [
        Flag(person, reason)
        for person, actions in zip(data.people, data.actions, strict=True)
        if np.count_nonzero(actions[data.starts[:-1]] != UNSEEN) >= MIN_TRIALS
        for reason in get_analysis(data.task.name).flags(data.select_people([person]))
    ]
