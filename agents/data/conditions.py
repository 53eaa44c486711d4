"""Match the names of conditions in people's data to a task's own conditions and questions."""

import re
from collections.abc import Sequence
from typing import Any

from caromlab.envs.errors import listing
from caromlab.envs.task import Task

DEFAULT_CONDITION = ""


def condition_name(task: Task[Any], written: str) -> str:
    """Return the standard spelling of a task's condition. Other names stay unchanged."""
    default = task.conditions[0] if task.questions else DEFAULT_CONDITION
    known = {_spelling(name): name for name in task.conditions[1:]}
    known |= {_spelling(name): default for name in task.conditions[:1]}
    return known.get(_spelling(written), written or default)


def observed_condition(task: Task[Any], condition: str) -> str:
    """Return the task's condition for a trial, or nothing if the name is only a label."""
    return task.known_condition(condition_name(task, condition.partition("+")[0]))


def question_of(task: Task[Any], condition: str) -> str:
    """What a trial of this condition asks. It is empty for a task that has no `questions`."""
    return (observed_condition(task, condition) or task.conditions[0]) if task.questions else ""


def shown_condition(task: Task[Any], condition: str) -> str:
    """Return the question or condition with which agents are given a trial of this condition."""
    return question_of(task, condition) or observed_condition(task, condition)


def with_intervention(condition: str, intervention: str) -> str:
    """Add a hook or time limit to a condition's name, so that they are not pooled."""
    return "+".join(filter(None, [condition, intervention]))


def without_intervention(condition: str) -> str:
    """Undo `with_intervention`."""
    return re.sub(r"(^|\+)(hook|time_limit_s):.*", "", condition)


def named(conditions: Sequence[str]) -> str:
    """List conditions for a one-line message."""
    return listing([repr(name[:60]) if name else "the default" for name in conditions])


def _spelling(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.casefold())
