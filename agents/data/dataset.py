"""What people did on a set of scenes: a table of trials, and ways to select from it.

polars is imported where it is used, since a live model imports this module and does not need it.
"""

import copy
import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from caromlab.agents.data.conditions import (
    DEFAULT_CONDITION,
    condition_name,
    named,
    observed_condition,
    question_of,
)
from caromlab.agents.data.trial_arrays import UNSEEN as UNSEEN
from caromlab.agents.data.trial_arrays import GazeSamples as GazeSamples
from caromlab.agents.data.trial_arrays import TrialArrays
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.checks import as_list
from caromlab.envs.errors import InputError, listing
from caromlab.envs.task import Task

if TYPE_CHECKING:
    import polars as pl

    from caromlab.agents.data.trials import TrialData

MAX_CELLS = 200_000_000
"""People times rows. The 2013 study, with 66 people on 400 tables, had about 1.5 million."""
SIMULATED = "These participants are simulated: models pressed the keys."


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(TrialArrays):
    """People's trials on a set of scenes. `load_data` makes one.

    `trials` holds every trial, also those that do not count. The arrays, such as `shares`, derive
    from those that do. They have a row for each decision of `episodes()`, scene after scene, so
    they line up with an agent's predictions. A trial that ended early counts only for the
    decisions that were shown. The arrays are refused while the trials are of several conditions:
    see `by_condition` and `for_analysis`.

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
    questions
        What is asked about each of `scenes`, once `for_analysis` has set a task's questions side
        by side. A scene then stands in `scenes` once for each question.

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

    @property
    def trials(self) -> "pl.DataFrame":
        """A row for each trial. With only counts, a row stands for all people on one scene."""
        from caromlab.agents.data.trials import INNER_COLUMNS

        return self.table.drop(INNER_COLUMNS)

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
        asked = np.isin(self.questions, [question_of(self.task, name) for name in wanted])
        data = self.select_scenes(asked) if self.questions else self
        return data.select_trials(data.table["condition"].is_in(kept))

    def by_condition(self) -> dict[str, "Dataset"]:
        """A data set for each of `conditions`."""
        if len(self.conditions) == 1:
            return {self.conditions[0]: self}
        return {name: self.select_conditions([name]) for name in self.conditions}

    def for_analysis(self, conditions: str | Sequence[str] = ()) -> "Dataset":
        """The trials to score models on: those of `conditions`, pooled.

        If none is named, it is the only condition, or else the task's default. Conditions in
        which agents observe different things cannot be pooled. A task's `questions` are all
        kept, each on rows of its own. Practice is left out.
        """
        practice = self.counted.get_column("practice", default=None)
        if practice is not None and set(practice) == {True, False}:
            return self.select_trials(practice=False).for_analysis(conditions)
        asked = as_list(conditions)
        names = {condition_name(self.task, name) for name in asked or self.conditions}
        if self.task.questions and len({question_of(self.task, n) for n in names}) == len(names):
            return (self.select_conditions(asked) if asked else self)._by_question()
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

        given, answers = list(trials), cache(lambda name: [*self._answers_in(name), None])
        expected = [answers(trial.condition)[trial.scene] for trial in given]
        table = trial_table(self.task.response, self.scenes, expected, given, labels)
        return self.noting(*trial_notes(self.task.response, table)).with_table(table)

    def with_table(self, table: "pl.DataFrame") -> "Dataset":
        """With these trials. A scene on which none counts leaves `scenes`, with a note."""
        data = replace(self, table=table)
        if self.task.questions and len(data.conditions) == 1:
            data = replace(data, answers=self._answers_in(data.conditions[0]))
        self.check_size(len(data.people))
        seen = np.isin(np.arange(len(self.scenes)), data.scene_of_trial)
        if not seen.any():
            raise InputError(" ".join([f"{self.name}: there are no responses.", *self.notes]))
        if not seen.all():
            names = listing(self.scene_names(np.flatnonzero(~seen)))
            data = data._on_scenes(seen, "left").noting(
                f"Scenes left out, since none of these trials counts on them: {names}."
            )
        return data._as_far_as_shown()

    def asking(self, pairs: Sequence[tuple[str, int]]) -> "Dataset":
        """A scene for each pair of a question and a scene's index. The trials stay as they are."""
        questions, indices = zip(*pairs, strict=True)
        data = replace(self._on_scenes(indices, "inner"), table=self.table, questions=questions)
        data = replace(data, scenes=[copy.copy(scene) for scene in data.scenes])
        return replace(data, answers=np.array([episode.answer for episode in data.episodes()]))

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
        parts = [
            self.task.name,
            f"{self.scene_count} scenes",
            size if self.people else "counts",
        ]
        parts += [f"conditions {named(self.conditions)}"] * any(self.conditions)
        return f"<Dataset {self.name}: {', '.join(parts)}>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{self.trials._repr_html_()}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, tuple(getattr(self, field.name) for field in fields(self))  # No caches.

    def _as_far_as_shown(self) -> "Dataset":
        """Without the rows that no one reached, because every trial on the scene ended early."""
        if not (self.people and self.task.response.changes_over_time):
            return self
        shown = self.step_of_row < self._steps_shown()[self.scene_of_row]
        return replace(self, scene_of_row=self.scene_of_row[shown], time_s=self.time_s[shown])

    def _answers_in(self, condition: str) -> NDArray[Any]:
        if self.questions or not (question := question_of(self.task, condition)):
            return self.answers
        return np.array([self.task.episode(scene, question).answer for scene in self.scenes])

    def _by_question(self) -> "Dataset":
        import polars as pl

        asks = {name: question_of(self.task, name) for name in self.table["condition"].unique()}
        keys = [(asks[name], i) for name, i in self.table["condition", "scene_index"].rows()]
        counted = {key for key, counts in zip(keys, self.table["counted"], strict=True) if counts}
        pairs = sorted(counted, key=lambda pair: (self.task.questions.index(pair[0]), pair[1]))
        place = {pair: index for index, pair in enumerate(pairs)}
        indices = pl.Series("scene_index", [*map(place.get, keys)], pl.Int64)
        return replace(self.asking(pairs), table=self.table.with_columns(indices))

    def _on_scenes(self, scenes: ArrayLike, how: Any) -> "Dataset":
        import polars as pl

        indices = np.arange(len(self.scenes))[np.asarray(scenes)].reshape(-1)
        places = pl.DataFrame({"scene_index": indices, "scene index": np.arange(len(indices))})
        table = self.table.join(places, "scene_index", how, maintain_order="left")
        return replace(
            self,
            scenes=[self.scenes[i] for i in indices],
            answers=self.answers[indices],
            questions=self.questions and tuple(self.questions[i] for i in indices),
            scene_of_row=np.repeat(np.arange(len(indices)), np.diff(self.starts)[indices]),
            time_s=self.time_s[self.rows_of(indices)],
            table=table.with_columns(scene_index=table["scene index"]).drop("scene index"),
        )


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
        table=trial_table(task.response, scenes, [], []),
    )


def from_actions(
    name: str,
    task: Task[Any],
    scenes: Iterable[Any],
    people: Iterable[str],
    actions: ArrayLike,
    rt_ms: Floats | None = None,
    gaze: GazeSamples | None = None,
    condition: str | Sequence[str] = DEFAULT_CONDITION,
) -> Dataset:
    """A data set from the index of each person's outcome on each row, or UNSEEN.

    `condition` is that of all trials, or one for each scene.
    """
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
            condition if isinstance(condition, str) else condition[scene],
        )
        for person, scene in np.argwhere(np.maximum.reduceat(taken, starts[:-1], 1) > UNSEEN)
    )
