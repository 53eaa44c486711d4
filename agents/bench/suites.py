"""The suites: fixed, seeded scenes, with or without people's responses.

A suite's number rises whenever its scenes or its scoring change, so that results under one name
can always be compared.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caromlab.agents.data.analysis import Suite, analyses
from caromlab.agents.data.dataset import Dataset, without_responses
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.data.studies import load_study
from caromlab.agents.fitting.journal import digest
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest
from caromlab.envs.splits import split_scenes
from caromlab.envs.task import Episode, get_task, task_names


class Loaded(NamedTuple):
    """A suite, ready to be played."""

    suite: Suite
    data: Dataset
    episodes: list[Episode]
    """As agents see them."""
    swapped: Bools
    groups: Ints
    """Related scenes share a number, and are resampled together."""

    def unswap(self, by_action: Floats) -> Floats:
        """Values by row and action, as if no colours had been swapped."""
        if not self.swapped.any():
            return by_action
        rows = self.swapped[self.data.scene_of_row, None]
        return np.where(rows, by_action[:, self.data.task.swapped_outcomes()], by_action)

    def title(self, scene: int) -> str:
        """A scene's name, with its question if the task has several."""
        name, questions = self.data.scenes[scene].name, self.data.questions
        return f"{name} {questions[scene]}" if questions else str(name)

    @property
    def checksum(self) -> str:
        """Equal for two runs only if their agents saw the same episodes."""
        return digest([episode.observations for episode in self.episodes])[:12]


def choose_suites(asked: Sequence[str | Suite] = ()) -> list[Suite]:
    """The named suites, or all. The version may be left out, and a task stands for its suites."""
    suites = [s._replace(task=each.task.name) for each in analyses() for s in each.suites]
    known = {suite.name: [suite] for suite in suites}
    known |= {suite.name.rpartition("-v")[0]: [suite] for suite in suites}
    known |= {task: [suite for suite in suites if suite.task == task] for task in task_names()}
    for name in (names := [each for each in asked if not isinstance(each, Suite)]):
        if name not in known:
            raise InputError(f"there is no suite {name!r}; {suggest(name, known)}")
    own = [each for each in asked if isinstance(each, Suite)]
    for suite in own:
        if suite.name in known or suite.task not in task_names():
            raise InputError(f"your own suite {suite.name!r} needs a new name, and a `task`")
    return [s for s in suites if not asked or any(s in known[name] for name in names)] + own


def load_suite(suite: Suite, seed: int) -> Loaded:
    """Make or read a suite's scenes, and swap the colours of some."""
    task = get_task(suite.task)
    if suite.study:
        data = load_study(suite.study).for_analysis()
    else:
        scenes = split_scenes(task.name, suite.split, suite.size, **suite.options)
        data = without_responses(suite.name, task, scenes)
        if task.questions:
            data = data.asking([*itertools.product(task.questions, range(len(scenes)))])
    shown, swapped = list(data.scenes), np.zeros(len(data.scenes), dtype=bool)
    if task.swap:
        swapped = _balanced_swaps(data.answers, task.swapped_outcomes(), seed)
        shown = [
            task.swap.scene(each) if swap else each
            for each, swap in zip(shown, swapped, strict=True)
        ]
    episodes = [*map(task.episode, shown, data.scene_conditions)]
    return Loaded(suite, data, episodes, swapped, scene_groups(data))


def _balanced_swaps(answers: Ints, swapped_actions: Sequence[int], seed: int) -> Bools:
    """Each of the two answers is shown on a random half, so that neither pays even by luck."""
    lower = answers < np.take(swapped_actions, answers)
    swapped: Bools = lower != (np.random.default_rng(seed).permutation(len(answers)) % 2 == 0)
    return swapped
