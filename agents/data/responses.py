"""Load a user's own table of responses."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from caromlab.agents.data.choice_csv import read_choices
from caromlab.agents.data.dataset import Dataset, without_responses
from caromlab.agents.data.key_csv import read_keys
from caromlab.envs.task import Task

_READERS = {"plinko": read_choices, "bumper": read_keys}


def load_responses(
    path: str | os.PathLike[str],
    task: Task[Any],
    scenes: Iterable[Any],
    conditions: Sequence[str] = (),
) -> Dataset:
    """Read a CSV of responses to these scenes."""
    empty = without_responses(Path(path).name, task, scenes)
    return _READERS[task.name](Path(path), empty, conditions)
