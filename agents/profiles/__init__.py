"""What predicting, fitting and benchmarking need to know of each task."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.fitting.plan import Output
from caromlab.envs.arrays import Floats, Ints

Signal = Callable[[Output], float]


@dataclass(frozen=True)
class Profile:
    """`caromlab.agents.profiles.<task>` defines it as `PROFILE`."""

    columns: Callable[[Any], Mapping[str, Any]]
    """The columns that `caromlab predict` writes after `scene`, given the predictions."""
    paper_agents: tuple[str, ...]
    """The published models, which every comparison includes."""
    headline: tuple[str, ...]
    """The measures of likeness to people that tables show. The first ranks a leaderboard."""
    residuals: Callable[[Dataset, Output], Floats]
    """What a search squares and sums."""
    signals: Callable[[Dataset], Mapping[str, Signal]]
    """The errors, one for each kind of response in the data, by which a grid is ranked."""
    clock: Callable[[Dataset, Ints], Floats] | None = None
    """`clock(data, folds)`: held-out beliefs of the baseline that knows only the elapsed time."""


def task_profile(task: str) -> Profile:
    """Look a task's profile up by the task's name."""
    profile: Profile = importlib.import_module(f"{__name__}.{task}").PROFILE
    return profile
