"""What people did on a set of scenes: a table of trials, and the arrays that derive from it.

polars is imported where it is used, since a live model imports this module and does not need it.
"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from caromlab.agents.data.conditions import (
    DEFAULT_CONDITION,
    condition_name,
    named,
    observed_condition,
)
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.checks import as_list
from caromlab.envs.errors import InputError, listing
from caromlab.envs.task import Episode, Task

if TYPE_CHECKING:
    import polars as pl

    from caromlab.agents.data.trials import TrialData

UNSEEN = -1
MAX_CELLS = 200_000_000
"""People times rows. The 2013 study, with 66 people on 400 tables, had about 1.5 million."""
SIMULATED = "These participants are simulated: models pressed the keys."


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


class _Decisions(NamedTuple):
    """Every decision of every trial that counts."""

    trial: Ints
    row: Ints
    outcome: Ints


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """People's trials on a set of scenes. `load_data` makes one.

    `trials` holds every trial, also those that do not count. The arrays, such as `shares`, derive
    from those that do. They have a row for each decision of `episodes()`, scene after scene, so
    they line up with an agent's predictions. They are refused while the trials are of several
    conditions: see `by_condition` and `for_analysis`.

    Parameters
    ----------
    name
        What messages and reports call it.
    task
        The task of the scenes.
    scenes
        Those that have a trial that counts.
    answers
        The correct action of each scene.
    scene_of_row, time_s
        The scene and the time of each row.
    table
        `trials`, with each one's `scene_index`, and lists of its `outcomes` and gaze samples.
    notes
        All that was interpreted or does not count, to be shown to the user.
    pooled
        Whether the user asked to analyse its conditions together.

    Examples
    --------
    >>> worlds = cl.get_task("plinko").generate(1, seed=0)
    >>> rows = {"participant": ["a", "a", "b"], "scene": worlds[0].name, "response": [1, 2, 2]}
    >>> data = cl.load_data(rows, worlds)
    >>> data.trials["viewing"].to_list(), data.counts.tolist()
    ([1, 2, 1], [[1, 2, 0]])
    >>> data.select_trials(viewing=1).shares.tolist()
    [[0.5, 0.5, 0.0]]
    """

    name: str
    task: Task[Any]
    scenes: list[Any]
    answers: NDArray[Any]
    scene_of_row: Ints
    time_s: Floats
    table: "pl.DataFrame"
    notes: tuple[str, ...] = ()
    pooled: bool = False

    @property
    def trials(self) -> "pl.DataFrame":
        """A row for each trial. With only counts, a row stands for all people on one scene."""
        from caromlab.agents.data.trials import INNER_COLUMNS

        return self.table.drop(INNER_COLUMNS)

    @cached_property
    def counted(self) -> "pl.DataFrame":
        """The rows of `table` that count."""
        return self.table.filter("counted")

    @cached_property
    def people(self) -> tuple[str, ...]:
        """Those who have a trial that counts."""
        return tuple(self.counted["participant"].drop_nulls().unique(maintain_order=True))

    @cached_property
    def conditions(self) -> tuple[str, ...]:
        """Those of the trials that count. The task's default is the empty name."""
        written = self.counted["condition"].unique(maintain_order=True)
        names = dict.fromkeys(condition_name(self.task, name) for name in written)
        return tuple(names) or (DEFAULT_CONDITION,)

    @cached_property
    def starts(self) -> Ints:
        """Scene `i` has the rows from `starts[i]` up to `starts[i + 1]`."""
        return np.searchsorted(self.scene_of_row, np.arange(len(self.scenes) + 1))

    def rows_of(self, scenes: ArrayLike) -> Ints:
        """The rows of these scenes, given as indices or as a mask."""
        indices = np.arange(len(self.scenes))[np.asarray(scenes)].reshape(-1)
        return np.concatenate([np.arange(self.starts[i], self.starts[i + 1]) for i in indices])

    def scene_names(self, indices: Iterable[int] | None = None) -> list[str]:
        """The names of the scenes at these indices, or of all."""
        scenes = self.scenes if indices is None else [self.scenes[i] for i in indices]
        return [scene.name for scene in scenes]

    def episodes(self) -> list[Episode]:
        """What agents see of each scene, in the condition in which the people saw it."""
        self._refuse_mixed()
        condition = observed_condition(self.task, self.conditions[0])
        return [self.task.episode(scene, condition) for scene in self.scenes]

    # What derives from the trials that count

    @cached_property
    def counts(self) -> Ints:
        """How many trials had each outcome, as (rows, outcomes)."""
        if self.people:
            return self.counts_of(np.ones(len(self.people), bool))
        self._refuse_mixed()
        counts = np.zeros((len(self.time_s), len(self.task.response.outcomes)), np.int64)
        trial, place, count = _flatten(self.counted["counts"])
        first = self.starts[self._scene_of_trial[trial]] * counts.shape[1]
        np.add.at(counts.ravel(), first + place, count)
        return counts

    def counts_of(self, people: Bools) -> Ints:
        """As `counts`, for a mask over the people."""
        (trial, row, outcome), size = self._decisions, len(self.task.response.outcomes)
        weights = people[self._person_of_trial].astype(float)[trial]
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
        """As `mean_log_rt`, for a mask over the people."""
        if self._rt_of_trial is None:
            return np.full(len(self.time_s), np.nan)
        used = people[self._person_of_trial] & np.isfinite(self._rt_of_trial)
        scene, size = self._scene_of_trial[used], len(self.scenes)
        sums = np.bincount(scene, np.log(self._rt_of_trial[used]), size)
        with np.errstate(invalid="ignore"):
            return (sums / np.bincount(scene, minlength=size))[self.scene_of_row]

    @cached_property
    def actions(self) -> NDArray[np.int16] | None:
        """Each person's outcome in their first trial on a scene, as (people, rows), or UNSEEN."""
        return self._by_person(self._decisions.outcome, np.int16(UNSEEN)) if self.people else None

    @cached_property
    def rt_ms(self) -> Floats | None:
        """The time of each of `actions`, with NaN where there is none."""
        times = self._rt_of_trial
        return None if times is None else self._by_person(times[self._decisions.trial], np.nan)

    @cached_property
    def gaze(self) -> GazeSamples | None:
        """The samples of all trials that count, trial after trial."""
        self._refuse_mixed()
        trial, _, time_s = _flatten(self.counted["gaze_time_s"])
        if not len(trial):
            return None
        x, y = (_flatten(self.counted[name])[2] for name in ("gaze_x", "gaze_y"))
        return GazeSamples(self._person_of_trial[trial], self._scene_of_trial[trial], time_s, x, y)

    def to_frame(self) -> "pl.DataFrame":
        """The number of responses, their shares and the mean log time, by condition and row."""
        import polars as pl

        parts = {" + ".join(self.conditions): self} if self.pooled else self.by_condition()
        return pl.concat(
            pl.DataFrame(
                {
                    "scene": part.scene_names(part.scene_of_row),
                    "condition": condition,
                    "time_s": part.time_s,
                    "responses": part.counts.sum(axis=1),
                    **self.task.response.belief_columns(part.shares),
                    "mean_log_rt": part.mean_log_rt,
                }
            ).fill_nan(None)
            for condition, part in parts.items()
        )

    # Selecting

    def select_trials(self, *predicates: Any, **values: Any) -> "Dataset":
        """Only the trials that match polars expressions, or each `column=value`."""
        return self.with_table(self.table.filter(*predicates, **values))

    def select_scenes(self, scenes: ArrayLike) -> "Dataset":
        """Only the trials on these scenes, given as indices or as a mask."""
        return self._on_scenes(scenes, "inner")

    def select_people(self, people: Iterable[str]) -> "Dataset":
        """Only these people. A scene that none of them saw is left out, with a note."""
        if not (names := [self.people[i] for i in dict.fromkeys(self.person_indices(people))]):
            raise InputError(f"{self.name}: no one is left to analyse")
        place = self.table["participant"].replace_strict(names, range(len(names)), default=-1)
        order = np.argsort(place.to_numpy(), kind="stable")
        return self.with_table(self.table[order[(place < 0).sum() :]])

    def select_conditions(self, conditions: Iterable[str]) -> "Dataset":
        """Only the trials of these conditions."""
        wanted = [condition_name(self.task, name) for name in conditions]
        if absent := [name for name in wanted if name not in self.conditions]:
            present = named(self.conditions)
            raise InputError(f"{self.name} has no condition {named(absent)}; it has {present}")
        written = self.table["condition"]
        kept = [name for name in written.unique() if condition_name(self.task, name) in wanted]
        return self.select_trials(written.is_in(kept))

    def by_condition(self) -> dict[str, "Dataset"]:
        """A data set for each of `conditions`."""
        if len(self.conditions) == 1:
            return {self.conditions[0]: self}
        return {name: self.select_conditions([name]) for name in self.conditions}

    def for_analysis(self, conditions: str | Sequence[str] = ()) -> "Dataset":
        """The trials to score models on: those of `conditions`, pooled.

        If none is named, it is the only condition, or else the task's default. Conditions in
        which agents observe different things cannot be pooled.
        """
        asked = as_list(conditions)
        if not asked and (self.pooled or DEFAULT_CONDITION not in self.conditions):
            self._refuse_mixed()
            return self
        data = self
        if asked or len(self.conditions) > 1:
            data = self.select_conditions(asked or [DEFAULT_CONDITION])
        if len({observed_condition(self.task, name) for name in data.conditions}) > 1:
            raise InputError(
                f"{self.name}: agents observe different things in the conditions "
                f"{named(data.conditions)}, so analyse one at a time"
            )
        if others := [name for name in self.conditions if name not in data.conditions]:
            count = len(self.counted) - len(data.counted)
            data = data.noting(f"Trials left out, of another condition ({named(others)}): {count}.")
        if len(data.conditions) > 1 and not self.pooled:
            note = f"Conditions pooled, as asked: {named(data.conditions)}."
            return replace(data, pooled=True).noting(note)
        return data

    def person_indices(self, people: Iterable[str]) -> Ints:
        """Where these people stand in `people`."""
        if not self.people:
            raise InputError(f"{self.name} has only counts, not each person's responses")
        index = {person: i for i, person in enumerate(self.people)}
        try:
            return np.array([index[person] for person in people], dtype=np.int64)
        except KeyError as error:
            known = listing(self.people)
            raise InputError(f"{self.name} has no participant {error}; it has {known}") from None

    # Building

    def with_trials(
        self, trials: Iterable["TrialData"], labels: Iterable["pl.Series"] = ()
    ) -> "Dataset":
        """Fill `without_responses(...)`. Notes say what does not count."""
        from caromlab.agents.data.trials import trial_notes, trial_table

        table = trial_table(self.task.response, self.scenes, self.answers, list(trials), labels)
        return self.noting(*trial_notes(self.task.response, table)).with_table(table)

    def with_table(self, table: "pl.DataFrame") -> "Dataset":
        """With these trials. A scene on which none counts leaves `scenes`, with a note."""
        data = replace(self, table=table)
        self.check_size(len(data.people))
        seen = np.isin(np.arange(len(self.scenes)), data._scene_of_trial)
        if not seen.any():
            raise InputError(" ".join([f"{self.name}: there are no responses.", *self.notes]))
        if seen.all():
            return data
        names = listing(self.scene_names(np.flatnonzero(~seen)))
        return data._on_scenes(seen, "left").noting(
            f"Scenes left out, since none of these trials counts on them: {names}."
        )

    def check_size(self, people: int) -> None:
        """Refuse more people than a data set of these rows may have."""
        if people * (steps := len(self.time_s)) > MAX_CELLS:
            raise InputError(
                f"{self.name}: {people} people on {steps} steps are too many; "
                f"their product may be {MAX_CELLS:,}"
            )

    def noting(self, *notes: str) -> "Dataset":
        return replace(self, notes=self.notes + notes)

    def __repr__(self) -> str:
        people = "1 person" if len(self.people) == 1 else f"{len(self.people)} people"
        size = f"{people}, {len(self.counted)} of {len(self.table)} trials count"
        parts = [self.task.name, f"{len(self.scenes)} scenes", size if self.people else "counts"]
        parts += [f"conditions {named(self.conditions)}"] * any(self.conditions)
        return f"<Dataset {self.name}: {', '.join(parts)}>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{self.trials._repr_html_()}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, tuple(getattr(self, field.name) for field in fields(self))  # No caches.

    def _refuse_mixed(self) -> None:
        if len(self.conditions) > 1 and not self.pooled:
            raise InputError(
                f"{self.name} has the conditions {named(self.conditions)}; choose one, or several "
                "to pool, with --condition or `for_analysis`"
            )

    def _on_scenes(self, scenes: ArrayLike, how: Any) -> "Dataset":
        import polars as pl

        indices = np.arange(len(self.scenes))[np.asarray(scenes)].reshape(-1)
        places = pl.DataFrame({"scene_index": indices, "scene index": np.arange(len(indices))})
        table = self.table.join(places, "scene_index", how, maintain_order="left")
        return replace(
            self,
            scenes=[self.scenes[i] for i in indices],
            answers=self.answers[indices],
            scene_of_row=np.repeat(np.arange(len(indices)), np.diff(self.starts)[indices]),
            time_s=self.time_s[self.rows_of(indices)],
            table=table.with_columns(scene_index=table["scene index"]).drop("scene index"),
        )

    @cached_property
    def _scene_of_trial(self) -> Ints:
        return self.counted["scene_index"].to_numpy()

    @cached_property
    def _person_of_trial(self) -> Ints:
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
    def _decisions(self) -> _Decisions:
        self._refuse_mixed()
        trial, step, outcome = _flatten(self.counted["outcomes"])
        made = _Decisions(trial, self.starts[self._scene_of_trial][trial] + step, outcome)
        return _Decisions(*(a[outcome != UNSEEN] for a in made)) if UNSEEN in outcome else made

    def _by_person(self, values: NDArray[Any], missing: Any) -> NDArray[Any]:
        """Lay out a value for each decision, from each person's first trial on each scene."""
        import polars as pl

        viewing, (trial, row, _) = pl.col("viewing"), self._decisions
        firsts = self.counted.select(viewing == viewing.min().over("participant", "scene_index"))
        first = firsts.to_series().to_numpy()[trial]
        laid_out = np.full((len(self.people), len(self.time_s)), missing)
        laid_out[self._person_of_trial[trial[first]], row[first]] = values[first]
        return laid_out


def without_responses(name: str, task: Task[Any], scenes: Iterable[Any]) -> Dataset:
    """The rows of these scenes, for a loader to fill."""
    from caromlab.agents.data.trials import trial_table

    scenes = list(scenes)
    times_s, answers = zip(*(task.episode(scene)[1:] for scene in scenes), strict=True)
    answers = tuple(map(task.response.check, answers))
    return Dataset(
        name=name,
        task=task,
        scenes=scenes,
        answers=np.array(answers),
        scene_of_row=np.repeat(np.arange(len(scenes)), [len(each) for each in times_s]),
        time_s=np.concatenate(times_s),
        table=trial_table(task.response, scenes, answers, []),
    )


def from_actions(
    name: str,
    task: Task[Any],
    scenes: Iterable[Any],
    people: Iterable[str],
    actions: ArrayLike,
    rt_ms: Floats | None = None,
    gaze: GazeSamples | None = None,
    condition: str = DEFAULT_CONDITION,
) -> Dataset:
    """A data set from the index of each person's outcome on each row, or UNSEEN."""
    from caromlab.agents.data.trials import TrialData, group_rows

    empty, people = without_responses(name, task, scenes), tuple(people)
    taken, size = np.asarray(actions, dtype=np.int64), len(task.response.outcomes)
    if taken.shape != (needed := (len(people), len(empty.time_s))):
        raise InputError(f"{name}: actions must be (people, rows) = {needed}, not {taken.shape}")
    if ((taken < UNSEEN) | (taken >= size)).any():
        raise InputError(f"{name}: actions are from 0 to {size - 1}, or {UNSEEN} for none")
    samples = {}
    if gaze is not None:
        trial = gaze.person * len(empty.scenes) + gaze.scene
        for rows in group_rows(trial):
            samples[trial[rows[0]]] = np.column_stack([column[rows] for column in gaze[2:]])
    starts = empty.starts
    return empty.with_trials(
        TrialData(
            people[person],
            scene,
            taken[person, starts[scene] : starts[scene + 1]],
            np.nan if rt_ms is None else rt_ms[person, starts[scene]],
            samples.get(person * len(empty.scenes) + scene),
            condition,
        )
        for person, scene in np.argwhere(np.maximum.reduceat(taken, starts[:-1], 1) > UNSEEN)
    )


def _flatten(lists: "pl.Series") -> tuple[Ints, Ints, NDArray[Any]]:
    """For each item in a column of lists: its row, its place in that row's list, and itself."""
    lengths = lists.list.len().fill_null(0).cast(int).to_numpy()
    row = np.repeat(np.arange(len(lists)), lengths)
    place = np.arange(len(row)) - (np.cumsum(lengths) - lengths)[row]
    return row, place, lists.filter(lengths > 0).explode().to_numpy()
