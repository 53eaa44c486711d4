"""What the name of a condition means to a task."""

import re
from collections.abc import Sequence
from typing import Any

from caromlab.envs.errors import listing
from caromlab.envs.task import Task

DEFAULT_CONDITION = ""


def condition_name(task: Task[Any], written: str) -> str:
    """A task's own conditions have one name however they are spelt. Any other keeps its name."""
    default = task.conditions[0] if task.questions else DEFAULT_CONDITION
    known = {_spelling(name): name for name in task.conditions[1:]}
    known |= {_spelling(name): default for name in task.conditions[:1]}
    return known.get(_spelling(written), written or default)


def observed_condition(task: Task[Any], condition: str) -> str:
    """The condition in which agents are shown the scenes. For a mere label it is the default."""
    return task.known_condition(condition_name(task, condition.partition("+")[0]))


def question_of(task: Task[Any], condition: str) -> str:
    """What a trial of this condition asks. It is empty for a task that has no `questions`."""
    return (observed_condition(task, condition) or task.conditions[0]) if task.questions else ""


def with_intervention(condition: str, intervention: str) -> str:
    """Where hooks or time limits differ, each makes a condition, so that nothing pools them."""
    return "+".join(filter(None, [condition, intervention]))


def without_intervention(condition: str) -> str:
    """The condition that `with_intervention` was given."""
    return re.sub(r"(^|\+)(hook|time_limit_s):.*", "", condition)


def named(conditions: Sequence[str]) -> str:
    """Conditions for a one-line message."""
    return listing([repr(name[:60]) if name else "the default" for name in conditions])


def _spelling(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.casefold())
