"""The suites: fixed, seeded scenes, with or without people's responses.

A suite's number rises whenever its scenes or its scoring change, so that results under one name
can always be compared.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caromlab.agents.data.analysis import Suite, analyses, get_analysis
from caromlab.agents.data.dataset import UNSEEN, Dataset, without_responses
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.data.studies import load_study
from caromlab.agents.fitting.journal import digest
from caromlab.agents.loading.checked import Shown
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest
from caromlab.envs.splits import split_scenes
from caromlab.envs.task import get_task, task_names

_VERSION = re.compile(r"(?:-v(\d{1,9}))?$")
_SHORT = "-short"


class Loaded(NamedTuple):
    """A suite, ready to be played."""

    suite: Suite
    data: Dataset
    episodes: list[Shown]
    """As agents see them."""
    swapped: Bools
    groups: Ints
    """Related scenes share a number, and are resampled together."""
    rows: Ints
    """Where the data's rows stand among those of the whole suite, at all moments."""
    limit: int | None
    """The number of scenes, if some of the suite's were left out."""

    def title(self, scene: int) -> str:
        """A scene's name, with its question if the task has several."""
        name, questions = self.data.scenes[scene].name, self.data.questions
        return f"{name} {questions[scene]}" if questions else str(name)

    @property
    def checksum(self) -> str:
        """Equal for two runs only if their agents saw the same episodes."""
        return digest([episode.observations for episode in self.episodes])[:12]


def split_version(name: str) -> tuple[str, int]:
    """A suite's name without its version, and the version, which is 0 if there is none."""
    found = _VERSION.search(name)
    assert found
    return name[: found.start()], int(found[1] or 0)


def short_version(suite: Suite) -> Suite:
    """The suite that asks at a few fixed moments. One that asks only once is short already."""
    if suite.moments_s or not get_task(suite.task).response.changes_over_time:
        return suite
    stem, moments_s = split_version(suite.name)[0], get_analysis(suite.task).moments_s
    return suite._replace(
        name=suite.name.replace(stem, stem + _SHORT, 1),
        summary=f"{suite.summary} Asked at {', '.join(f'{t:g}' for t in moments_s)} s.",
        moments_s=moments_s,
    )


def choose_suites(asked: Sequence[str | Suite] = ()) -> list[Suite]:
    """The named suites, or all whole ones. A task stands for its suites.

    A name without a version, or with an earlier one, stands for the present version.
    """
    suites = [s._replace(task=each.task.name) for each in analyses() for s in each.suites]
    known = {split_version(suite.name)[0]: [suite] for suite in suites}
    known |= {task: [suite for suite in suites if suite.task == task] for task in task_names()}
    known |= {name + _SHORT: [*map(short_version, each)] for name, each in known.items()}
    named = [s for name in asked if not isinstance(name, Suite) for s in _look_up(name, known)]
    own = [each for each in asked if isinstance(each, Suite)]
    for suite in own:
        if split_version(suite.name)[0] in known or suite.task not in task_names():
            raise InputError(f"your own suite {suite.name!r} needs a new name, and a `task`")
    every = {s.name: s for suite in suites for s in (suite, short_version(suite))}
    return [s for s in every.values() if s in (named if asked else suites)] + own


def _look_up(name: str, known: dict[str, list[Suite]]) -> list[Suite]:
    stem, version = split_version(str(name))
    if stem not in known or any(version > split_version(s.name)[1] for s in known[stem]):
        raise InputError(f"there is no suite {name!r}; {suggest(name, known)}")
    return known[stem]


def load_suite(suite: Suite, seed: int, limit: int | None = None) -> Loaded:
    """Make or read a suite's scenes, or the first `limit`, and swap the colours of some."""
    if limit is not None and not (isinstance(limit, int) and limit >= 1):
        raise InputError(f"the limit is a whole number of scenes, 1 or more, not {limit!r}")
    data, rows, limit = _read(suite, limit)
    task, steps = data.task, np.split(data.step_of_row, data.starts[1:-1])
    if suite.moments_s:
        steps = [_steps_at(t, suite.moments_s) for t in np.split(data.time_s, data.starts[1:-1])]
        kept = np.concatenate([*map(np.add, data.starts, steps)])
        data, rows = _only_rows(data, kept, steps), rows[kept]
    scenes, swapped = list(data.scenes), np.zeros(len(data.scenes), dtype=bool)
    if task.swap:
        swapped = _balanced_swaps(data.answers, task.swapped_outcomes(), seed)
        scenes = [task.swap.scene(s) if swapped[i] else s for i, s in enumerate(scenes)]
    episodes = [
        Shown.whole(scene, condition, task.episode(scene, condition)).at(asked)
        for scene, condition, asked in zip(scenes, data.scene_conditions, steps, strict=True)
    ]
    return Loaded(suite, data, episodes, swapped, scene_groups(data), rows, limit)


def _read(suite: Suite, limit: int | None) -> tuple[Dataset, Ints, int | None]:
    """The data, their rows among those of the whole suite, and the limit if it cut any."""
    if suite.study:
        data = load_study(suite.study).for_analysis()
        names = list(dict.fromkeys(data.scene_names()))
        if not limit or limit >= len(names):
            return data, np.arange(len(data.time_s)), None
        kept = np.isin(data.scene_names(), names[:limit])
        return data.select_scenes(kept), data.rows_of(kept), limit
    task, size = get_task(suite.task), min(suite.size, limit or suite.size)
    scenes = split_scenes(task.name, suite.split, size, **suite.options)
    data = without_responses(suite.name, task, scenes)
    if task.questions:
        data = data.asking([*itertools.product(task.questions, range(len(scenes)))])
    return data, np.arange(len(data.time_s)), size if size < suite.size else None


def _steps_at(time_s: Floats, moments_s: Sequence[float]) -> Ints:
    """The first decision from each moment on. A trial that ends before all is asked at its start.

    No moment depends on when the trial ends, so being asked tells nothing of what is to come.
    """
    steps = np.unique(np.searchsorted(time_s, np.array(moments_s) - 1e-6))
    return steps[steps < len(time_s)] if steps[0] < len(time_s) else np.zeros(1, np.int64)


def _only_rows(data: Dataset, rows: Ints, steps: Sequence[Ints]) -> Dataset:
    """The data at these rows, which are these steps of each scene."""
    import polars as pl

    table, size = data.counted, len(data.task.response.outcomes)
    name, width, absent = ("outcomes", 1, UNSEEN) if data.people else ("counts", size, 0)
    places = [(each[:, None] * width + np.arange(width)).ravel().tolist() for each in steps]
    if len(table):
        wanted = pl.Series([places[scene] for scene in data.scene_of_trial])
        cells = table[name].list.gather(wanted, null_on_oob=True)
        table = table.with_columns(cells.list.eval(pl.element().fill_null(absent)))
    return replace(
        data, table=table, scene_of_row=data.scene_of_row[rows], time_s=data.time_s[rows]
    )


def _balanced_swaps(answers: Ints, swapped_actions: Sequence[int], seed: int) -> Bools:
    """Choose the scenes to swap, so that each colour is correct on exactly half."""
    lower = answers < np.take(swapped_actions, answers)
    swapped: Bools = lower != (np.random.default_rng(seed).permutation(len(answers)) % 2 == 0)
    return swapped
