"""Choose the scenes of a data set, from scene files, a task's split or a benchmark suite."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from caromlab.agents.bench.suites import choose_suites, load_suite
from caromlab.agents.data.analysis import Suite
from caromlab.agents.data.dataset import Dataset, without_responses
from caromlab.agents.data.studies import get_study
from caromlab.envs.checks import as_list
from caromlab.envs.errors import InputError, check_known
from caromlab.envs.scene_files import resolve_scenes
from caromlab.envs.splits import split_scenes
from caromlab.envs.task import get_task, task_names

_SPLIT_SIZE = 100


class SceneSource(NamedTuple):
    """The scenes of a data set. `data` has a row for each decision that is asked for."""

    data: Dataset
    conditions: list[str]
    """The condition in which each of the scenes is shown."""
    suite: str | None = None
    credit: str | None = None


def read_source(given: Any, split: str | None, n: int | None, condition: str) -> SceneSource:
    """Load the scenes that the user named.

    A file or folder takes precedence over a task or suite of the same name, unless a split is
    given.
    """
    first, *others = [given] if isinstance(given, Suite) else as_list(given) or [None]
    is_name = isinstance(first, str) and not others
    if is_name and first in task_names() and (split or n is not None or not Path(first).exists()):
        scenes = split_scenes(first, split or "test", _SPLIT_SIZE if n is None else n)
        return _of_scenes(first, scenes, condition)
    if split or n is not None:
        raise InputError(
            f"--split and --n go with a task's name ({', '.join(task_names())}); "
            "leave them out for a suite or scene files, which are written whole"
        )
    if isinstance(first, Suite) or (is_name and _may_be_suite(str(first))):
        if condition:
            raise InputError("a suite has its own conditions, so give none")
        return _of_suite(*choose_suites([first]))
    task, scenes = resolve_scenes(given)
    if len({scene.name for scene in scenes}) < len(scenes):
        raise InputError("two scenes have the same name")
    return _of_scenes(task.name, scenes, condition)


def _may_be_suite(name: str) -> bool:
    return not (os.path.lexists(name) or Path(name).suffix or Path(name).name != name)


def _of_scenes(task_name: str, scenes: list[Any], condition: str) -> SceneSource:
    task = get_task(task_name)
    check_known("condition", condition, ("", *task.conditions))
    data = without_responses(task.name, task, scenes)
    if not task.questions:
        return SceneSource(data, [condition] * len(scenes))
    questions = [condition] if condition else task.questions
    data = data.asking([(each, index) for each in questions for index in range(len(scenes))])
    return SceneSource(data, list(data.questions))


def _of_suite(suite: Suite) -> SceneSource:
    data, study = load_suite(suite, seed=0).data, suite.study and get_study(suite.study)
    credit = f"{study.credit}. Licence: {study.licence}." if study else None
    return SceneSource(data, list(data.scene_conditions), suite.name, credit)
