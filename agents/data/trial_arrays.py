"""Summarise a table of trials as arrays, with a row for each decision of each scene."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from caromlab.agents.data.conditions import (
    DEFAULT_CONDITION,
    condition_name,
    named,
    shown_condition,
)
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.task import Episode, Task

if TYPE_CHECKING:
    import polars as pl

UNSEEN = -1


class GazeSamples(NamedTuple):
    """Gaze samples, one entry each, in scene units. Missing gaze is NaN."""

    person: Ints
    scene: Ints
    time_s: Floats
    """Since the scene appeared."""
    x: Floats
    y: Floats

    def where(self, keep: Bools) -> "GazeSamples":
        return GazeSamples(self.person[keep], self.scene[keep], *(a[keep] for a in self[2:]))


class Decisions(NamedTuple):
    """Every decision of every trial that counts."""

    trial: Ints
    row: Ints
    outcome: Ints


@dataclass(frozen=True, eq=False, repr=False)
class TrialArrays:
    """The base of `Dataset`, which explains the fields. Only trials that count are used."""

    name: str
    task: Task[Any]
    scenes: list[Any]
    answers: NDArray[Any]
    scene_of_row: Ints
    time_s: Floats
    table: "pl.DataFrame"
    notes: tuple[str, ...] = ()
    pooled: bool = False
    questions: tuple[str, ...] = ()

    @cached_property
    def counted(self) -> "pl.DataFrame":
        """The rows of `table` that count."""
        return self.table.filter("counted")

    @cached_property
    def people(self) -> tuple[str, ...]:
        """The participants who have a trial that counts."""
        return tuple(self.counted["participant"].drop_nulls().unique(maintain_order=True))

    @cached_property
    def conditions(self) -> tuple[str, ...]:
        """The conditions of the trials that count. The task's default has an empty name."""
        written = self.counted["condition"].unique(maintain_order=True)
        names = dict.fromkeys(condition_name(self.task, name) for name in written)
        return tuple(names) or (DEFAULT_CONDITION,)

    @cached_property
    def starts(self) -> Ints:
        """Scene `i` has the rows from `starts[i]` up to `starts[i + 1]`."""
        return np.searchsorted(self.scene_of_row, np.arange(len(self.scenes) + 1))

    @cached_property
    def step_of_row(self) -> Ints:
        """The place of each row among those of its scene, from 0."""
        return np.arange(len(self.time_s)) - self.starts[self.scene_of_row]

    def rows_of(self, scenes: ArrayLike) -> Ints:
        """The rows of these scenes, given as indices or as a mask."""
        indices = np.arange(len(self.scenes))[np.asarray(scenes)].reshape(-1)
        return np.concatenate([np.arange(self.starts[i], self.starts[i + 1]) for i in indices])

    def scene_names(self, indices: Iterable[int] | None = None) -> list[str]:
        """The names of the scenes at these indices, or of all."""
        scenes = self.scenes if indices is None else [self.scenes[i] for i in indices]
        return [scene.name for scene in scenes]

    @property
    def scene_count(self) -> int:
        """The number of scenes, where one that is asked about in several ways counts once."""
        return len(set(self.scene_names())) if self.questions else len(self.scenes)

    @property
    def scene_conditions(self) -> Sequence[str]:
        """The task's condition in which each of `scenes` is shown to agents."""
        self._refuse_mixed()
        return self.questions or [shown_condition(self.task, self.conditions[0])] * len(self.scenes)

    def episodes(self) -> list[Episode]:
        """What agents see of each scene: in the people's condition, and as far as they saw it."""
        whole = map(self.task.episode, self.scenes, self.scene_conditions)
        return [*map(Episode.first, whole, np.diff(self.starts))]

    @cached_property
    def counts(self) -> Ints:
        """How many trials had each outcome, as (rows, outcomes)."""
        if self.people:
            return self.counts_of(np.ones(len(self.people), bool))
        self._refuse_mixed()
        counts = np.zeros((len(self.time_s), len(self.task.response.outcomes)), np.int64)
        trial, place, count = _flatten(self.counted["counts"])
        first = self.starts[self.scene_of_trial[trial]] * counts.shape[1]
        np.add.at(counts.ravel(), first + place, count)
        return counts

    def counts_of(self, people: Bools) -> Ints:
        """Return `counts` for only the people in a boolean mask."""
        (trial, row, outcome), size = self.decisions, len(self.task.response.outcomes)
        weights = people[self.person_of_trial].astype(float)[trial]
        counts = np.bincount(row * size + outcome, weights, len(self.time_s) * size)
        return counts.astype(np.int64).reshape(-1, size)

    @cached_property
    def shares(self) -> Floats:
        """The share of trials that had each outcome."""
        shares: Floats = self.counts / self.counts.sum(axis=1, keepdims=True)
        return shares

    @cached_property
    def mean_log_rt(self) -> Floats:
        """For each row, the mean natural log of the response times in ms, or NaN."""
        return self.mean_log_rt_of(np.ones(len(self.people), bool))

    def mean_log_rt_of(self, people: Bools) -> Floats:
        """Return `mean_log_rt` for only the people in a boolean mask."""
        if self._rt_of_trial is None:
            return np.full(len(self.time_s), np.nan)
        used = people[self.person_of_trial] & np.isfinite(self._rt_of_trial)
        scene, size = self.scene_of_trial[used], len(self.scenes)
        sums = np.bincount(scene, np.log(self._rt_of_trial[used]), size)
        with np.errstate(invalid="ignore"):
            return (sums / np.bincount(scene, minlength=size))[self.scene_of_row]

    @cached_property
    def actions(self) -> NDArray[np.int16] | None:
        """Each person's outcome in their first trial on a scene, as (people, rows), or UNSEEN."""
        return self._by_person(self.decisions.outcome, np.int16(UNSEEN)) if self.people else None

    @cached_property
    def rt_ms(self) -> Floats | None:
        """The time of each of `actions`, with NaN where there is none."""
        times = self._rt_of_trial
        return None if times is None else self._by_person(times[self.decisions.trial], np.nan)

    @cached_property
    def gaze(self) -> GazeSamples | None:
        """The samples of all trials that count, trial after trial."""
        self._refuse_mixed()
        trial, _, time_s = _flatten(self.counted["gaze_time_s"])
        if not len(trial):
            return None
        x, y = (_flatten(self.counted[name])[2] for name in ("gaze_x", "gaze_y"))
        return GazeSamples(self.person_of_trial[trial], self.scene_of_trial[trial], time_s, x, y)

    def gaze_of_trial(self, row: int) -> Floats:
        """Return the time, x and y of one trial of `counted` as three rows, in order of time."""
        from caromlab.agents.data.trials import GAZE_COLUMNS

        columns = (self.counted[name][row] for name in GAZE_COLUMNS)
        gaze = np.array([[] if each is None else each for each in columns], float)
        return gaze[:, np.argsort(gaze[0], kind="stable")]

    @property
    def mixes_practice(self) -> bool:
        """Whether the trials that count include both practice trials and others."""
        return set(self.counted.get_column("practice", default=())) == {True, False}

    def _refuse_mixed(self) -> None:
        if len(self.conditions) > 1 and not (self.pooled or self.questions):
            raise InputError(
                f"{self.name} has the conditions {named(self.conditions)}; choose one, or several "
                "to pool, with --condition or `for_analysis`"
            )

    @cached_property
    def scene_of_trial(self) -> Ints:
        return self.counted["scene_index"].to_numpy()

    @cached_property
    def person_of_trial(self) -> Ints:
        import polars as pl

        people = self.counted["participant"].cast(pl.Enum(self.people))
        return people.to_physical().cast(int).to_numpy()

    @cached_property
    def _rt_of_trial(self) -> Floats | None:
        self._refuse_mixed()
        times = self.counted["rt_ms"]
        timed = times.count() and not self.task.response.changes_over_time
        return times.to_numpy() if timed else None

    @cached_property
    def decisions(self) -> Decisions:
        """Every decision, trial after trial in the order of `counted`."""
        self._refuse_mixed()
        trial, step, outcome = _flatten(self.counted["outcomes"])
        made = Decisions(trial, self.starts[self.scene_of_trial][trial] + step, outcome)
        return Decisions(*(a[outcome != UNSEEN] for a in made)) if UNSEEN in outcome else made

    def _by_person(self, values: NDArray[Any], missing: Any) -> NDArray[Any]:
        """Lay out a value for each decision, from each person's first trial on each scene."""
        import polars as pl

        viewing, (trial, row, _) = pl.col("viewing"), self.decisions
        firsts = self.counted.select(viewing == viewing.min().over("participant", "scene_index"))
        first = firsts.to_series().to_numpy()[trial]
        laid_out = np.full((len(self.people), len(self.time_s)), missing)
        laid_out[self.person_of_trial[trial[first]], row[first]] = values[first]
        return laid_out

    def _steps_shown(self) -> Ints:
        """For each scene, the number of decisions in its longest trial."""
        trial, step, outcome = _flatten(self.counted["outcomes"])
        steps, made = np.zeros(len(self.scenes), np.int64), outcome != UNSEEN
        np.maximum.at(steps, self.scene_of_trial[trial[made]], step[made] + 1)
        return steps


def _flatten(lists: "pl.Series") -> tuple[Ints, Ints, NDArray[Any]]:
    """For each item in a column of lists: its row, its place in that row's list, and itself."""
    lengths = lists.list.len().fill_null(0).cast(int).to_numpy()
    row = np.repeat(np.arange(len(lists)), lengths)
    place = np.arange(len(row)) - (np.cumsum(lengths) - lengths)[row]
    return row, place, lists.filter(lengths > 0).explode().to_numpy()
