"""Plinko responses: one row for each person and scene."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.csv_numbers import is_missing
from caromlab.agents.data.csv_reader import Column, Sheet
from caromlab.agents.data.dataset import Dataset, listing
from caromlab.agents.data.trials import TrialData, check_size, fill
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError

_COLUMNS = (
    columns.PARTICIPANT,
    columns.SCENE,
    Column("response", ("choice", "judgment", "hole"), numeric=True),
    Column("rt_ms", ("rt", "response_time_ms", "response_time"), numeric=True, required=False),
    Column("rt_s", ("response_time_s",), numeric=True, required=False, seconds=True),
)
_UNITS = {"rt_ms": "ms", "rt_s": "seconds"}
_USUAL_MS = (60, 200_000)
"""If most of a person's times are outside these, they are in the other unit."""


def read_choices(path: Path, empty: Dataset, conditions: Sequence[str] = ()) -> Dataset:
    """Fill the rows of `empty` from a CSV of participant, scene, response and rt_ms."""
    sheet, empty = columns.read_responses(path, _COLUMNS, {"response": "^[123]"}, empty, conditions)
    people, person = columns.participants(sheet)
    check_size(empty, len(people))
    scene = columns.scene_indices(sheet, empty)
    answered = ~is_missing(sheet.frame["response"]).to_numpy()
    if not answered.all():
        whose = listing([people[i] for i in np.unique(person[~answered])])
        empty = empty.noting(f"Rows with no response left out: {(~answered).sum()}, of {whose}.")
    # Without an answer there is no time either, whatever the program wrote in its place.
    sheet, person, scene = (
        sheet.where(answered).with_numbers(_COLUMNS),
        person[answered],
        scene[answered],
    )
    hole = sheet.numbers("response")
    sheet.require("response", np.isin(hole, (1, 2, 3)), "a hole: 1, 2 or 3")
    rt_ms = _response_times_ms(sheet, people, person)
    trials = (
        TrialData(people[person[row]], scene[row], np.array([hole[row] - 1], int), rt_ms[row])
        for row in range(len(hole))
    )
    return fill(empty, trials)


def _response_times_ms(sheet: Sheet, people: list[str], person: Ints) -> Floats:
    """Tables that were joined may have both columns, each filled for some people."""
    rt_ms = np.full(len(sheet.frame), np.nan)
    for name, other, ms_per_unit in (("rt_ms", "rt_s", 1), ("rt_s", "rt_ms", 1000)):
        if name not in sheet:
            continue
        times = np.where(np.isnan(rt_ms), sheet.numbers(name), np.nan)
        known = ~np.isnan(times)
        sheet.require(name, (times > 0) & (times < np.inf) | ~known, "above 0, or empty")
        rt_ms[known] = times[known] * ms_per_unit
        odd = (rt_ms < _USUAL_MS[0]) | (rt_ms > _USUAL_MS[1])
        if len(wrong := columns.mostly(odd[known], person[known])):
            theirs = known & np.isin(person, wrong)
            whose = listing([people[i] for i in wrong])
            fix = f"call the column {other}" if (theirs == known).all() else "convert those rows"
            raise InputError(
                f"{sheet.path}: {sheet.headers[name]} is read as {_UNITS[name]}, but for {whose} "
                f"its median is {np.median(times[theirs]):g}; if it is in {_UNITS[other]}, {fix}"
            )
    return rt_ms
