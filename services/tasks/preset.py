"""What a rig needs to know of a task. Reading it loads no physics."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from caromlab.agents.parameters import suggest
from caromlab.envs.errors import InputError
from caromlab.envs.task import TASK_NAMES


@dataclass(frozen=True)
class Preset:
    """`caromlab.services.tasks.<name>.preset` defines it as `PRESET`."""

    responses: tuple[str, ...]
    """The actions that have a key, in the order of the rig's `keys.responses`."""
    held: bool
    """Whether the response is a key held through the trial, and not one press that ends it."""
    score_range: tuple[float, float]
    """The lowest and the highest score of a trial."""
    rig: Mapping[str, Any]
    """The paper's procedure, as the tables of a rig file. A rig's own values go over these."""
    instructions: tuple[str, ...]
    """Pages of text. `{red}` stands for the key of the action "red", and so on."""
    conditions: Mapping[str, str] = field(default_factory=dict)
    """The ways to present a trial, each with its further page of instructions, if any."""
    swapped_actions: Mapping[str, str] = field(default_factory=dict)
    """What each action becomes when a scene's colours are exchanged."""


def get_preset(task: str) -> Preset:
    """Look a task's preset up by name."""
    if task not in TASK_NAMES:
        raise InputError(f"there is no task {task!r}; {suggest(task, TASK_NAMES)}")
    preset: Preset = importlib.import_module(f"caromlab.services.tasks.{task}.preset").PRESET
    return preset
