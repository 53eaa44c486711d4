"""Plinko responses: one row for each person and scene."""

from pathlib import Path

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.csv_reader import Column, Sheet
from caromlab.agents.data.dataset import Dataset, listing
from caromlab.agents.data.trials import Trial, check_size, fill
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError

_COLUMNS = (
    columns.PARTICIPANT,
    columns.SCENE,
    Column("response", ("choice", "judgment", "hole"), numeric=True),
    Column("rt_ms", ("rt", "response_time_ms", "response_time"), numeric=True, required=False),
    Column("rt_s", ("response_time_s",), numeric=True, required=False),
)
_UNITS = {"rt_ms": "ms", "rt_s": "seconds"}
_MEDIANS_MS = (60, 200_000)
"""Outside these, the times are in the other unit."""


def read_choices(path: Path, empty: Dataset) -> Dataset:
    """Fill the rows of `empty` from a CSV of participant, scene, response and rt_ms."""
    sheet, notes = columns.read_trials(path, _COLUMNS)
    people, person = columns.participants(sheet)
    check_size(empty, len(people))
    scene = columns.scene_indices(sheet, empty)
    hole = sheet.numbers("response")
    answered = ~np.isnan(hole)
    sheet.require("response", np.isin(hole, (1, 2, 3)) | ~answered, "a hole: 1, 2 or 3")
    rt_ms = _response_times_ms(sheet)
    if not answered.all():
        whose = listing([people[i] for i in np.unique(person[~answered])])
        notes.append(f"Rows with no response left out: {(~answered).sum()}, of {whose}.")
    trials = (
        Trial(people[person[row]], scene[row], np.array([hole[row] - 1], int), rt_ms[row])
        for row in np.flatnonzero(answered)
    )
    return fill(empty.noting(*notes), trials)


def _response_times_ms(sheet: Sheet) -> Floats:
    for name, other, ms_per_unit in (("rt_ms", "rt_s", 1), ("rt_s", "rt_ms", 1000)):
        if name in sheet:
            rt_ms = sheet.numbers(name) * ms_per_unit
            known = ~np.isnan(rt_ms)
            sheet.require(name, (rt_ms > 0) & (rt_ms < np.inf) | ~known, "above 0, or empty")
            if known.any() and not _MEDIANS_MS[0] <= np.median(rt_ms[known]) <= _MEDIANS_MS[1]:
                raise InputError(
                    f"{sheet.path}: {sheet.headers[name]} is read as {_UNITS[name]}, but its "
                    f"median is {np.median(rt_ms[known]) / ms_per_unit:g}; if it is in "
                    f"{_UNITS[other]}, call the column {other}"
                )
            return rt_ms
    return np.full(len(sheet.frame), np.nan)
