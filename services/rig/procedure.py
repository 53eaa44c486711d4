"""A task's usual procedure. It is the part of `TaskPresentation` that opens no window."""

import string
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from caromlab.envs.plugins import load_plugin, plugins
from caromlab.envs.task import Task, get_task

GROUP = "caromlab.presentations"
_KEYS = f"1234567890{string.ascii_lowercase}"


class TaskProcedure:
    """The base of `TaskPresentation`, which adds how a trial is shown."""

    rig: ClassVar[Mapping[str, Any]] = {}
    """The task's default rig settings, as the tables of a rig file. A lab's rig overrides them."""
    paper: ClassVar[str] = ""
    """The module that holds the analyses of `caromlab reproduce`, if there is one."""
    replayable: ClassVar[str] = ""
    """The public study whose people `demo --person` replays. Its trials must be `ClipTrial`s."""
    instructions: ClassVar[tuple[str, ...]] = ()
    """Pages that explain the task. A page that says how to respond follows them."""
    words: ClassVar[Mapping[str, str]] = {}
    """Further texts by name, for `presenter.words(name)`. A lab can replace them like any other."""
    shows_feedback: ClassVar[bool] = False
    """Whether the correct answer or the score is shown after each trial."""
    watching_s: ClassVar[float] = 0.0
    """How long people watch before they can respond, for the estimate of a session's length."""
    practice_trials: ClassVar[int] = 0
    """How many of the first `task.default_scenes()` are practice trials."""

    def __init__(self, task: Task[Any]) -> None:
        self.task = task

    def default_rig(self) -> dict[str, Any]:
        """Return the tables of `rig`, with default keys and models where it names none.

        The answers get the keys 1 to 9, 0, then a to z. The models are the first three agents of
        the task's analysis, or else `random`.
        """
        keys = list(_KEYS[: len(self.task.response.keys)])
        tables = {**self.rig, "keys": {"responses": keys, **self.rig.get("keys", {})}}
        if "models" not in tables:
            from caromlab.agents.data.analysis import get_analysis

            agents = list(get_analysis(self.task.name).agents)[:3] or ["random"]
            tables["models"] = [{"agent": name} for name in agents]
        return tables


P = TypeVar("P", bound=TaskProcedure)


def installed_or_default(task: str, kind: type[P]) -> P:
    """Return the presentation that is installed for a task, or else a plain instance of `kind`."""
    found = get_task(task)
    return load_plugin(GROUP, task, kind) if found.name in plugins(GROUP) else kind(found)


def get_procedure(task: str) -> TaskProcedure:
    """Return a task's usual procedure."""
    return installed_or_default(task, TaskProcedure)
