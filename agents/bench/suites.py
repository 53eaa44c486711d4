"""The suites: fixed, seeded scenes, with or without people's responses.

A suite's number rises whenever its scenes or its scoring change, so that results under one name
can always be compared.
"""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.data.dataset import Dataset, without_responses
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.data.studies import load_study
from caromlab.agents.fitting.journal import digest
from caromlab.agents.parameters import suggest
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.task import TASK_NAMES, Episode, get_task


class Suite(NamedTuple):
    name: str
    task: str
    summary: str
    scenes: Callable[[], Sequence[Any]] | None = None
    study: str | None = None
    """The study whose scenes and people it uses, in place of `scenes`."""


@dataclass(frozen=True)
class Rules:
    """How one task is benchmarked. `caromlab.agents.bench.<task>` defines it as `RULES`."""

    suites: tuple[Suite, ...]
    baselines: tuple[str, ...]
    skill: Callable[[Floats, Dataset], Mapping[str, Floats]]
    """Each scene's task scores, given the share of runs that took each action. The first ranks."""
    difficulty: Callable[[Sequence[Any]], Mapping[str, Bools]]
    """The scenes at each level."""
    swap: Callable[[Any], Any] | None = None
    """The same scene with two answers exchanged."""
    swapped_actions: tuple[int, ...] = ()
    """The action that each becomes."""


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
        return np.where(rows, by_action[:, task_rules(self.suite.task).swapped_actions], by_action)

    @property
    def checksum(self) -> str:
        """Equal for two runs only if their agents saw the same episodes."""
        return digest([episode.observations for episode in self.episodes])[:12]


def task_rules(task: str) -> Rules:
    rules: Rules = importlib.import_module(f"caromlab.agents.bench.{task}").RULES
    return rules


def choose_suites(names: Sequence[str] = ()) -> list[Suite]:
    """The named suites, or all. The version may be left out, and a task stands for its suites."""
    suites = [suite for task in TASK_NAMES for suite in task_rules(task).suites]
    known = {suite.name: [suite] for suite in suites}
    known |= {suite.name.rpartition("-v")[0]: [suite] for suite in suites}
    known |= {task: list(task_rules(task).suites) for task in TASK_NAMES}
    for name in names:
        if name not in known:
            raise InputError(f"there is no suite {name!r}; {suggest(name, known)}")
    return [suite for suite in suites if not names or any(suite in known[name] for name in names)]


def load_suite(suite: Suite, seed: int) -> Loaded:
    """Make or read a suite's scenes, and swap the colours of some."""
    task, rules = get_task(suite.task), task_rules(suite.task)
    if suite.scenes:
        data = without_responses(suite.name, task, suite.scenes())
    else:
        data = load_study(str(suite.study))
    shown, swapped = list(data.scenes), np.zeros(len(data.scenes), dtype=bool)
    if rules.swap:
        swapped = _balanced_swaps(data.answers, rules.swapped_actions, seed)
        shown = [
            rules.swap(each) if swap else each for each, swap in zip(shown, swapped, strict=True)
        ]
    return Loaded(
        suite, data, [task.episode(scene) for scene in shown], swapped, scene_groups(data)
    )


def _balanced_swaps(answers: Ints, swapped_actions: Sequence[int], seed: int) -> Bools:
    """Each of the two answers is shown on a random half, so that neither pays even by luck."""
    lower = answers < np.take(swapped_actions, answers)
    swapped: Bools = lower != (np.random.default_rng(seed).permutation(len(answers)) % 2 == 0)
    return swapped
