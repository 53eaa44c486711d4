"""What people did on a set of scenes, laid out like an agent's decisions on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.task import Episode, Task

Actions = NDArray[np.int8]
UNSEEN = -1
DEFAULT_CONDITION = ""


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


@dataclass(frozen=True, eq=False)
class Dataset:
    """Responses by row. The rows are those of `task.episode(scene)`, for each scene in turn.

    So a Plinko scene has one row, and a bumper table has one for each 0.1 s.
    """

    name: str
    task: Task[Any]
    scenes: tuple[Any, ...]
    answers: Ints
    """The correct action of each scene."""
    scene_of_row: Ints
    time_s: Floats
    counts: Ints
    """How many people took each action, as (rows, actions)."""
    people: tuple[str, ...] = ()
    actions: Actions | None = None
    """As (people, rows), with UNSEEN where there is no response. None if only counts exist."""
    rt_ms: Floats | None = None
    """As (people, rows), with NaN where there is none."""
    gaze: GazeSamples | None = None
    notes: tuple[str, ...] = ()
    """All that was left out or interpreted on the way here, to be shown to the user."""
    conditions: tuple[str, ...] = (DEFAULT_CONDITION,)
    """How the scenes were presented. There are several only if the user asked to pool them."""

    @cached_property
    def shares(self) -> Floats:
        """The share of people who took each action."""
        shares: Floats = self.counts / self.counts.sum(axis=1, keepdims=True)
        return shares

    @cached_property
    def mean_log_rt(self) -> Floats:
        """For each row, the mean natural log of the response times in ms, or NaN."""
        if self.rt_ms is None:
            return np.full(len(self.time_s), np.nan)
        return column_means(np.log(self.rt_ms))

    @cached_property
    def starts(self) -> Ints:
        """Scene `i` has the rows from `starts[i]` up to `starts[i + 1]`."""
        return np.searchsorted(self.scene_of_row, np.arange(len(self.scenes) + 1))

    def episodes(self) -> list[Episode]:
        """What agents see of each scene, in the condition in which the people saw it."""
        condition = self.task.known_condition(self.conditions[0])
        return [self.task.episode(scene, condition) for scene in self.scenes]

    def rows_of(self, scenes: ArrayLike) -> Ints:
        """The rows of these scenes, given as indices or as a mask."""
        indices = np.arange(len(self.scenes))[np.asarray(scenes)].reshape(-1)
        return np.concatenate([np.arange(self.starts[i], self.starts[i + 1]) for i in indices])

    def select_scenes(self, scenes: ArrayLike) -> "Dataset":
        """Only these scenes, given as indices or as a mask."""
        indices = np.arange(len(self.scenes))[np.asarray(scenes)].reshape(-1)
        rows = self.rows_of(indices)
        return replace(
            self,
            scenes=tuple(self.scenes[i] for i in indices),
            answers=self.answers[indices],
            scene_of_row=np.repeat(np.arange(len(indices)), np.diff(self.starts)[indices]),
            time_s=self.time_s[rows],
            counts=self.counts[rows],
            actions=None if self.actions is None else self.actions[:, rows],
            rt_ms=None if self.rt_ms is None else self.rt_ms[:, rows],
            gaze=_select_gaze(self.gaze, "scene", indices, len(self.scenes)),
        )

    def select_people(self, people: Iterable[str]) -> "Dataset":
        """Only these people. A scene that none of them saw is left out, with a note."""
        indices = self.person_indices(people)
        if self.actions is None or not len(indices):
            raise InputError(f"{self.name}: no one is left to analyse")
        return replace(
            self,
            counts=count_actions(self.actions[indices], self.counts.shape[1]),
            people=tuple(self.people[i] for i in indices),
            actions=self.actions[indices],
            rt_ms=None if self.rt_ms is None else self.rt_ms[indices],
            gaze=_select_gaze(self.gaze, "person", indices, len(self.people)),
        ).without_unseen_scenes()

    def person_indices(self, people: Iterable[str]) -> Ints:
        """Where these people stand in `people`."""
        if self.actions is None:
            raise InputError(f"{self.name} has only counts, not each person's responses")
        index = {person: i for i, person in enumerate(self.people)}
        try:
            return np.array([index[person] for person in people], dtype=np.int64)
        except KeyError as error:
            known = listing(self.people)
            raise InputError(f"{self.name} has no participant {error}; it has {known}") from None

    def without_unseen_scenes(self) -> "Dataset":
        """Leave out, with a note, the scenes that lack responses."""
        seen = np.minimum.reduceat(self.counts.sum(axis=1), self.starts[:-1]) > 0
        if seen.all():
            return self
        if not seen.any():
            raise InputError(f"{self.name}: there are no responses")
        names = listing([self.scenes[i].name for i in np.flatnonzero(~seen)])
        return self.select_scenes(seen).noting(f"Scenes left out for lack of responses: {names}.")

    def noting(self, *notes: str) -> "Dataset":
        return replace(self, notes=self.notes + notes)


def without_responses(name: str, task: Task[Any], scenes: Iterable[Any]) -> Dataset:
    """The rows of these scenes, for a loader to fill."""
    scenes = tuple(scenes)
    episodes = [task.episode(scene)[1:] for scene in scenes]
    lengths = [len(time_s) for time_s, _ in episodes]
    return Dataset(
        name=name,
        task=task,
        scenes=scenes,
        answers=np.array([answer for _, answer in episodes], dtype=np.int64),
        scene_of_row=np.repeat(np.arange(len(scenes)), lengths),
        time_s=np.concatenate([time_s for time_s, _ in episodes]),
        counts=np.zeros((sum(lengths), len(task.response.outcomes)), dtype=np.int64),
    )


def from_actions(
    name: str,
    task: Task[Any],
    scenes: Iterable[Any],
    people: Iterable[str],
    actions: ArrayLike,
    rt_ms: Floats | None = None,
    gaze: GazeSamples | None = None,
) -> Dataset:
    """A data set from each person's action on each row."""
    empty, people = without_responses(name, task, scenes), tuple(people)
    taken = np.asarray(actions, dtype=np.int8)
    if taken.shape != (needed := (len(people), len(empty.time_s))):
        raise InputError(f"{name}: actions must be (people, rows) = {needed}, not {taken.shape}")
    counts = count_actions(taken, len(task.response.outcomes))
    filled = replace(empty, counts=counts, people=people, actions=taken, rt_ms=rt_ms, gaze=gaze)
    return filled.without_unseen_scenes()


def count_actions(actions: Actions, n_actions: int) -> Ints:
    """Turn (people, rows) into (rows, actions)."""
    return np.stack([(actions == action).sum(axis=0) for action in range(n_actions)], axis=1)


def column_means(values: Floats) -> Floats:
    """The mean of each column's finite values, or NaN if it has none."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        means: Floats = np.where(known, values, 0.0).sum(axis=0) / known.sum(axis=0)
    return means


def listing(names: Sequence[str], limit: int = 8) -> str:
    """Names for a one-line message."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def _select_gaze(
    gaze: GazeSamples | None, field: str, indices: Ints, total: int
) -> GazeSamples | None:
    if gaze is None:
        return None
    renumbered = np.full(total, -1)
    renumbered[indices] = np.arange(len(indices))
    new = renumbered[getattr(gaze, field)]
    return gaze._replace(**{field: new}).where(new >= 0)
