"""Plinko responses: one row for each person and scene."""

from pathlib import Path

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.csv_reader import Column, Sheet, read_csv
from caromlab.agents.data.dataset import Dataset, listing
from caromlab.agents.data.trials import Trial, fill
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError

_COLUMNS = (
    columns.PARTICIPANT,
    columns.SCENE,
    columns.PRACTICE,
    Column("response", ("choice", "judgment", "hole"), numeric=True),
    Column("rt_ms", ("rt", "response_time_ms", "response_time"), numeric=True, required=False),
    Column("rt_s", ("response_time_s",), numeric=True, required=False),
)
_FASTEST_MEDIAN_MS = 60


def read_choices(path: Path, empty: Dataset) -> Dataset:
    """Fill the rows of `empty` from a CSV of participant, scene, response and rt_ms."""
    sheet, notes = columns.without_practice(read_csv(path, _COLUMNS))
    people, person = columns.participants(sheet)
    scene = columns.scene_indices(sheet, empty)
    hole = sheet.numbers("response")
    answered = ~np.isnan(hole)
    sheet.require("response", np.isin(hole, (1, 2, 3)) | ~answered, "a hole: 1, 2 or 3")
    rt_ms = _response_times_ms(sheet)
    if not answered.all():
        whose = listing([people[i] for i in np.unique(person[~answered])])
        notes = [*notes, f"Rows with no response left out: {(~answered).sum()}, of {whose}."]
    trials = (
        Trial(people[person[row]], scene[row], np.array([hole[row] - 1], int), rt_ms[row])
        for row in np.flatnonzero(answered)
    )
    return fill(empty.noting(*notes), trials)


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
