"""Plinko responses: one row for each person and scene."""

from pathlib import Path

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.csv_reader import Column, Sheet
from caromlab.agents.data.dataset import Dataset, listing
from caromlab.agents.data.trials import Trial, fill
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.errors import InputError

_COLUMNS = (
    columns.PARTICIPANT,
    columns.SCENE,
    Column("condition", required=False),
    Column("response", ("choice", "judgment", "hole"), numeric=True),
    Column("rt_ms", ("rt", "response_time_ms", "response_time"), numeric=True, required=False),
    Column("rt_s", ("response_time_s",), numeric=True, required=False),
)
_FASTEST_MEDIAN_MS = 60


def read_choices(path: Path, empty: Dataset) -> Dataset:
    """Fill the rows of `empty` from a CSV of participant, scene, response and rt_ms."""
    sheet, notes = columns.read_trials(path, _COLUMNS)
    people, person = columns.participants(sheet)
    scene = columns.scene_indices(sheet, empty)
    hole = sheet.numbers("response")
    answered = ~np.isnan(hole)
    sheet.require("response", np.isin(hole, (1, 2, 3)) | ~answered, "a hole: 1, 2 or 3")
    rt_ms = _response_times_ms(sheet)
    if not answered.all():
        whose = listing([people[i] for i in np.unique(person[~answered])])
        notes.append(f"Rows with no response left out: {(~answered).sum()}, of {whose}.")
    if (heard := _with_sound(sheet)).any():
        notes.append(f"Rows left out because the drop was heard: {heard.sum()}.")
    trials = (
        Trial(people[person[row]], scene[row], np.array([hole[row] - 1], int), rt_ms[row])
        for row in np.flatnonzero(answered & ~heard)
    )
    return fill(empty.noting(*notes), trials)


def _with_sound(sheet: Sheet) -> Bools:
    """Models are scored on what is seen, so trials with sound must not be pooled with the rest."""
    if "condition" not in sheet:
        return np.zeros(len(sheet.frame), dtype=bool)
    return sheet.frame["condition"].str.to_lowercase().str.starts_with("sound").to_numpy()


def _response_times_ms(sheet: Sheet) -> Floats:
    for name, ms_per_unit in (("rt_ms", 1), ("rt_s", 1000)):
        if name in sheet:
            rt_ms = sheet.numbers(name) * ms_per_unit
            known = ~np.isnan(rt_ms)
            sheet.require(name, (rt_ms > 0) & (rt_ms < np.inf) | ~known, "above 0, or empty")
            if name == "rt_ms" and known.any() and np.median(rt_ms[known]) < _FASTEST_MEDIAN_MS:
                raise InputError(
                    f"{sheet.path}: {sheet.headers[name]} is read as ms, but its median is "
                    f"{np.median(rt_ms[known]):g}; if it is in seconds, call the column rt_s"
                )
            return rt_ms
    return np.full(len(sheet.frame), np.nan)
