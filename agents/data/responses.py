"""Load a user's own table of responses."""

from collections.abc import Iterable
from typing import Any

from caromlab.agents.data.csv_reader import TableSource, source_name
from caromlab.agents.data.dataset import Dataset, changes_over_time, without_responses
from caromlab.agents.data.key_csv import read_keys
from caromlab.agents.data.response_csv import read_single_responses
from caromlab.envs.task import Task


def load_responses(source: TableSource, task: Task[Any], scenes: Iterable[Any]) -> Dataset:
    """Read a CSV or a frame of responses to these scenes."""
    read = read_keys if changes_over_time(task.response) else read_single_responses
    return read(source, without_responses(source_name(source), task, scenes))
