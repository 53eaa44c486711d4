"""Split trials by the values of their labels, for `--by`. Each combination is a level."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from caromlab.agents.data.conditions import condition_name, named
from caromlab.agents.data.dataset import Dataset
from caromlab.envs.checks import as_list
from caromlab.envs.errors import InputError, listing, naming
from caromlab.envs.labels import label_text

Level = tuple[Any, ...]
"""A value for each of the labels. It is None for trials that lack the label."""

MAX_LEVELS = 1000

_ROW = "\0row"


def split_trials(trials: pl.DataFrame, by: Sequence[str]) -> dict[Level, pl.DataFrame]:
    """The trials of each level, in sorted order. Trials that lack a value come last."""
    columns = list(dict.fromkeys(_column(trials, name) for name in by))
    if len(columns) < len(by):
        raise InputError(f"--by names a label twice: {listing(by)}")
    keys = pl.DataFrame({str(place): trials[name] for place, name in enumerate(columns)})
    levels = keys.with_row_index().group_by(keys.columns).agg("index")
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"--by {listing(by)} makes {len(levels)} levels; the limit is {MAX_LEVELS}"
        )
    ordered = levels.sort(keys.columns, nulls_last=True).rows()
    return {row[:-1]: trials[row[-1]] for row in ordered}


def split_data(data: Dataset, by: str | Sequence[str]) -> dict[Level, Dataset]:
    """A data set for each level that has a trial that counts, ready to score models on."""
    if not by:
        return {(): data.for_analysis()}
    by, default = as_list(by), next(iter(data.task.conditions), "default")
    written = data.table["condition"].unique()
    spelt = {text: condition_name(data.task, text) or default for text in written}
    trials = data.trials.with_columns(pl.col("condition").replace(spelt)).with_row_index(_ROW)
    with naming(data.name):
        levels = split_trials(trials.filter("counted"), by)
    return {level: _part(data, rows[_ROW], level_name(by, level)) for level, rows in levels.items()}


def level_name(by: Sequence[str], level: Level) -> str:
    """Such as "speed=2, occluders=false"."""
    return ", ".join(f"{name}={level_text(value)}" for name, value in zip(by, level, strict=True))


def level_text(value: object) -> str:
    """One value of a level, as tables and file names show it."""
    return "(none)" if value is None else label_text(value)


def _part(data: Dataset, rows: pl.Series, name: str) -> Dataset:
    """Return one level's data set, without a note about the scenes that only other levels have."""
    part = data.with_table(data.table[rows])
    part = replace(part, name=f"{data.name} ({name})", notes=data.notes).for_analysis()
    if part.conditions == data.conditions:
        return part
    return part.noting(f"The condition of these trials is {named(part.conditions)}.")


def _column(trials: pl.DataFrame, name: str) -> str:
    """Return a label's column. A label that is named like a built-in column has a prefix."""
    known = [key for key, kind in trials.schema.items() if key != _ROW and not kind.is_nested()]
    for column in (f"label_{name}", f"question_{name}", name):
        if column in known:
            return column
    raise InputError(f"--by: no trial has the label {name!r}; there are {listing(known, 100)}")
