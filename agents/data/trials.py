"""Build the table of a data set from single trials, whichever file they came from."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import listing
from caromlab.envs.labels import LabelValue, label_text
from caromlab.envs.responses.base import Action, ResponseType

GAZE_COLUMNS = ("gaze_time_s", "gaze_x", "gaze_y")
INNER_COLUMNS = ("scene_index", "outcomes", "counts", *GAZE_COLUMNS)
"""What `Dataset.table` has beyond `Dataset.trials`."""
UNANSWERED = "without a response"


class TrialData(NamedTuple):
    """One person on one scene."""

    person: str | None
    """None stands for all the people of a study that has only counts."""
    scene: int
    """Its index. It is -1 for a scene that is not at hand, in a trial that does not count."""
    outcomes: Ints
    """The outcome at each of the scene's decisions, or -1. It is empty without a response, and
    short if the trial ended early."""
    rt_ms: float = math.nan
    gaze: Floats | None = None
    """As (samples, 3): time_s, x and y."""
    condition: str = ""
    reason: str | None = None
    """Why it does not count."""
    response: Action = None
    """The final action, where it is more exact than its outcome."""
    scene_name: str = ""
    """The scene's name, which is used only if `scene` is -1."""
    counts: Ints | None = None
    """In place of `outcomes`: the number of people, as (decisions, outcomes)."""


def trial_table(
    response: ResponseType,
    scenes: Sequence[Any],
    expected: Sequence[Action],
    trials: Sequence[TrialData],
    labels: Iterable[pl.Series] = (),
) -> pl.DataFrame:
    """A row for each trial. A person's trials are in the order given, unless a label is `order`.

    The scenes' own labels become columns too, unless `labels` has one of the same name.
    """
    by_name = {label.name: label for label in labels}
    given = [_last_action(response, t) for t in trials]
    columns: dict[str, tuple[list[Any], Any]] = {
        "participant": ([t.person for t in trials], str),
        "scene": ([t.scene_name if t.scene < 0 else scenes[t.scene].name for t in trials], str),
        "condition": ([t.condition for t in trials], str),
    }
    for name, actions in (("response", given), ("answer", expected)):
        values = response.columns(name, [a if a is None else response.encode(a) for a in actions])
        columns |= {key: (values[key], kind) for key, kind in response.column_types(name).items()}
    reasons = [t.reason or (None if _has_response(t) else UNANSWERED) for t in trials]
    correct = [
        None if action is None or answer is None else response.is_correct(action, answer)
        for action, answer in zip(given, expected, strict=True)
    ]
    columns |= {
        "correct": (correct, bool),
        "rt_ms": ([float(t.rt_ms) if t.rt_ms > 0 else None for t in trials], float),
        "counted": ([reason is None for reason in reasons], bool),
        "reason": (reasons, str),
        "scene_index": ([None if t.scene < 0 else int(t.scene) for t in trials], int),
    }
    table = pl.DataFrame([pl.Series(name, *column) for name, column in columns.items()])
    counts = {row: t.counts.ravel() for row, t in enumerate(trials) if t.counts is not None}
    gaze = {row: t.gaze for row, t in enumerate(trials) if t.gaze is not None}
    table = table.with_columns(
        _lists("outcomes", dict(enumerate(t.outcomes for t in trials)), len(trials), np.int16),
        _lists("counts", counts, len(trials), np.int64),
        *gaze_columns(gaze, len(trials)),
    )
    order = pl.int_range(1, pl.len() + 1).over("participant")
    if (own := by_name.get("order")) is not None and own.dtype == pl.Int64 and not own.has_nulls():
        order = pl.lit(own)
    table = table.insert_column(1, order.alias("order"))
    viewing = pl.col("order").rank("ordinal").over("participant", "scene", "scene_index")
    table = table.insert_column(4, viewing.cast(int).alias("viewing"))
    of_scenes = {
        f"label_{label.name}" if label.name in table else label.name: label
        for label in _scene_labels(scenes)
    }
    by_name = {k: label.gather(table["scene_index"]) for k, label in of_scenes.items()} | by_name
    return table.with_columns(
        label.alias(f"{name}_given" if name in table else name)
        for name, label in by_name.items()
        if name not in table or not label.equals(table[name])
    )


def label_column(name: str, values: Sequence[LabelValue | None]) -> pl.Series:
    """One label's values as a column. If they are not all of one kind, they become text."""
    kinds = {type(value) for value in values if value is not None}
    if len(kinds) <= 1 or kinds == {int, float}:
        return pl.Series(name, values, strict=False)
    return pl.Series(name, [None if value is None else label_text(value) for value in values])


def trial_notes(response: ResponseType, table: pl.DataFrame) -> Iterator[str]:
    """Yield notes about trials that do not count, and about unusual ones that do."""
    for (reason,), rows in table.drop_nulls("reason").group_by("reason", maintain_order=True):
        people = listing(rows["participant"].drop_nulls().unique(maintain_order=True).to_list())
        yield f"Trials that do not count, {reason}: {len(rows)}{people and ', of '}{people}."
    counted = table.filter("counted")
    if repeats := len(counted) - counted.n_unique(["participant", "scene_index", "condition"]):
        yield f"Repeated viewings of a scene, which count too: {repeats}."
    times = counted["rt_ms"]
    if times.count() and times.has_nulls() and not response.changes_over_time:
        yield f"Responses that count, but have no response time: {times.null_count()}."


def gaze_columns(samples: Mapping[int, Floats], trials: int) -> Iterator[pl.Series]:
    """The table's columns of gaze, given the samples of the rows that have any, in order."""
    for i, name in enumerate(GAZE_COLUMNS):
        yield _lists(name, {row: part[:, i] for row, part in samples.items()}, trials, float)


def group_rows(group: Ints) -> list[Ints]:
    """The indices that have each value of `group`, from the least value up."""
    order = np.argsort(group, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1) if len(order) else []


def _lists(name: str, parts: Mapping[int, Any], rows: int, kind: Any) -> pl.Series:
    """A column of lists, cut from one array, since polars is slow to take many small ones."""
    values = np.concatenate([np.empty(0, kind), *parts.values()]).astype(kind, copy=False)
    row = np.repeat(np.array([*parts], np.uint32), [*map(len, parts.values())])
    lists = pl.DataFrame({"row": row, name: values}).set_sorted("row").group_by("row").agg(name)
    every_row = pl.DataFrame({"row": np.arange(rows, dtype=np.uint32)})
    return every_row.join(lists, "row", "left", maintain_order="left")[name]


def _scene_labels(scenes: Sequence[Any]) -> Iterator[pl.Series]:
    """A column for each label that any scene has, with a row for each scene."""
    for name in dict.fromkeys(name for scene in scenes for name in scene.labels):
        yield label_column(name, [scene.labels.get(name) for scene in scenes])


def _has_response(trial: TrialData) -> bool:
    """A trial that was stopped before its first poll has none."""
    return trial.counts is not None or any(outcome >= 0 for outcome in trial.outcomes)


def _last_action(response: ResponseType, trial: TrialData) -> Action:
    if trial.response is not None:
        return trial.response
    last = next((outcome for outcome in reversed(trial.outcomes) if outcome >= 0), None)
    return None if last is None else response.action_of(int(last))
