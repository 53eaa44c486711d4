"""A task's usual procedure: the part of its presentation that a rig needs."""

from collections.abc import Mapping
from typing import Any, ClassVar

from caromlab.envs.plugins import load_plugin, plugins
from caromlab.envs.task import Task, get_task

GROUP = "caromlab.presentations"


class TaskProcedure:
    """The base of `TaskPresentation`, which adds how a trial is shown."""

    rig: ClassVar[Mapping[str, Any]] = {}
    """The paper's procedure, as the tables of a rig file. A rig's own values go over these."""
    paper: ClassVar[str] = ""
    """The module that holds the analyses of `caromlab reproduce`, if there is one."""

    def __init__(self, task: Task[Any]) -> None:
        self.task = task

    def default_rig(self) -> dict[str, Any]:
        """The tables of `rig`. Unless they say otherwise, the answers have the keys 1, 2 and on."""
        digits = [str(number % 10) for number, _ in enumerate(self.task.response.keys[:10], 1)]
        return {**self.rig, "keys": {"responses": digits, **self.rig.get("keys", {})}}


def get_procedure(task: str) -> TaskProcedure:
    """That of the presentation that is installed for a task, or else the default one."""
    if get_task(task).name in plugins(GROUP):
        return load_plugin(GROUP, task, TaskProcedure)
    return TaskProcedure(get_task(task))
