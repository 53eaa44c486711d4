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
from caromlab.envs.errors import InputError, count_of, listing
from caromlab.envs.task import Task

if TYPE_CHECKING:
    import polars as pl

    from caromlab.agents.data.trials import TrialData

MAX_CELLS = 200_000_000
"""People times rows. The 2013 study, with 66 people on 400 tables, had about 1.5 million."""
SIMULATED = "These participants are simulated: models pressed the keys."


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(TrialArrays):
    """People's trials on a set of scenes. Use `load_data` to make one.

    Start with `trials`, a table of every trial. A trial *counts* if analyses use it. Practice
    trials and the trials of excluded participants, for example, do not count.

    The arrays, such as `counts` and `shares`, summarise the trials that count. They have one row
    for each decision, scene after scene, so they line up with an agent's predictions. A Plinko
    world has one decision, and a bumper table has one for every 0.1 s that was shown. An
    *outcome* is an option of a choice, or a cell of the grid that divides up clicks or ratings.

    If the trials are of several conditions, the arrays raise `InputError`. Call `by_condition`
    or `for_analysis` first.

    Attributes
    ----------
    name
        The name of the data set in messages and reports.
    task
        The task that the scenes belong to.
    scenes
        The scenes that have at least one trial that counts.
    answers
        The correct action for each scene.
    scene_of_row
        For each row of the arrays, the index of its scene.
    time_s
        For each row of the arrays, its time within the scene.
    people
        The ids of the participants who have at least one trial that counts.
    conditions
        The names of the conditions. The task's default condition has the name `""`, except that
        a question always has its own name.
    counts
        The number of trials with each outcome, with the shape (rows, outcomes).
    shares
        The share of trials with each outcome, with the shape (rows, outcomes).
    mean_log_rt
        For each row, the mean natural log of the response times in ms.
    actions
        Each person's outcome in their first trial on each scene, with the shape (people, rows).
        It is -1 where the person did not see the scene.
    rt_ms
        The response time of each of `actions`, or None if the data have no response times.
    gaze
        The gaze samples as the arrays `person`, `scene`, `time_s`, `x` and `y`, or None.
    table
        The columns of `trials`, and each trial's `scene_index`. It also has each trial's
        `outcomes`, `gaze_time_s`, `gaze_x` and `gaze_y` as lists.
    notes
        Messages that say how the data were interpreted, and which trials do not count.
    pooled
        Whether the conditions are analysed together.
    questions
        The question that is asked about each of `scenes`, in a task with several questions.
        `for_analysis` fills it in, and then lists each scene once for each question.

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
        """A table with one row for each trial, including the trials that do not count.

        If the data have only counts, one row stands for all people on one scene.
        """
        from caromlab.agents.data.trials import INNER_COLUMNS

        return self.table.drop(INNER_COLUMNS)

    def to_frame(self) -> "pl.DataFrame":
        """Give a table of the responses' number, shares and mean log time for each decision."""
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
        """Keep the trials that match all the polars expressions and `column=value` pairs."""
        return self.with_table(self.table.filter(*predicates, **values))

    def select_scenes(self, scenes: ArrayLike) -> "Dataset":
        """Keep the trials on these scenes, which are given as indices or as a boolean mask."""
        return self._on_scenes(scenes, "inner")

    def select_people(self, people: Iterable[str]) -> "Dataset":
        """Keep these participants' trials. Scenes that none of them saw are left out."""
        if not (names := [self.people[i] for i in dict.fromkeys(self.person_indices(people))]):
            raise InputError(f"{self.name}: no one is left to analyse")
        place = self.table["participant"].replace_strict(names, range(len(names)), default=-1)
        order = np.argsort(place.to_numpy(), kind="stable")
        return self.with_table(self.table[order[(place < 0).sum() :]])

    def select_conditions(self, conditions: Iterable[str]) -> "Dataset":
        """Keep the trials of these conditions."""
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
        """Split the data into one data set for each condition."""
        if len(self.conditions) == 1:
            return {self.conditions[0]: self}
        return {name: self.select_conditions([name]) for name in self.conditions}

    def for_analysis(self, conditions: str | Sequence[str] = ()) -> "Dataset":
        """Choose the trials on which models are scored, as `--condition` does.

        Practice trials are left out. The named `conditions` are pooled, which is possible only if
        agents observe the same things in them. If you name none, the data's only condition is
        used, or else the task's default. A task's questions are all kept, and are never pooled.
        """
        if self.mixes_practice:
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
        """Give the index of each of these participants in `people`."""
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
        """Add trials to a result of `without_responses`, with notes on those that do not count."""
        from caromlab.agents.data.trials import trial_notes, trial_table

        given, answers = list(trials), cache(lambda name: [*self._answers_in(name), None])
        expected = [answers(trial.condition)[trial.scene] for trial in given]
        table = trial_table(self.task.response, self.scenes, expected, given, labels)
        return self.noting(*trial_notes(self.task.response, table)).with_table(table)

    def with_table(self, table: "pl.DataFrame") -> "Dataset":
        """Give a copy with another `table`. Scenes with no trial that counts are left out."""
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
        """Give a copy with one scene for each pair of a question and a scene's index."""
        questions, indices = zip(*pairs, strict=True)
        data = replace(self._on_scenes(indices, "inner"), table=self.table, questions=questions)
        data = replace(data, scenes=[copy.copy(scene) for scene in data.scenes])
        return replace(data, answers=np.array([episode.answer for episode in data.episodes()]))

    def check_size(self, people: int) -> None:
        """Raise `InputError` if this many people would make the arrays too large."""
        if people * (steps := len(self.time_s)) > MAX_CELLS:
            raise InputError(
                f"{self.name}: {people} people on {steps} steps are too many; "
                f"their product may be {MAX_CELLS:,}"
            )

    def noting(self, *notes: str) -> "Dataset":
        """Give a copy with these messages added to `notes`."""
        return replace(self, notes=self.notes + notes)

    def __repr__(self) -> str:
        people = count_of(len(self.people), "person", "people")
        size = f"{people}, {len(self.counted)} of {count_of(len(self.table), 'trial')} count"
        parts = [
            self.task.name,
            count_of(self.scene_count, "scene"),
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
    """Make a data set from an array of outcomes, with the shape (people, rows).

    Each of `actions` is the index of an outcome, or `UNSEEN`. `condition` is one name for all
    trials, or one name for each scene.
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
