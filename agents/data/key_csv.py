"""Bumper-table responses: the key that each person holds over time, or counts of people."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.csv_reader import Column, Sheet
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.trials import Trial, check_size, fill
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.table import GREEN, NONE, POLL_S, RED
from caromlab.envs.errors import InputError

_ROUNDING_S = 0.0005
_OVERRUN_S = 0.5  # A key may be logged as it is released, just after the trial.
_KEYS = {"red": RED, "green": GREEN} | dict.fromkeys(("none", "", "uncertain", "both"), NONE)
_COUNTS = (
    Column("none", ("n_none", "EmpNone"), numeric=True, required=False),
    Column("red", ("n_red", "EmpRed"), numeric=True, required=False),
    Column("green", ("n_green", "EmpGreen"), numeric=True, required=False),
)
_COLUMNS = (
    columns.SCENE,
    columns.TIME,
    columns.PARTICIPANT._replace(required=False),
    Column("key", ("response", "choice"), required=False),
    columns.VIEWING,
    *_COUNTS,
)


def read_keys(path: Path, empty: Dataset) -> Dataset:
    """Fill the rows of `empty` from a CSV of keys, or of counts if it names no participant."""
    sheet, notes = columns.read_trials(path, _COLUMNS)
    scene = columns.scene_indices(sheet, empty)
    time_s = sheet.numbers(columns.TIME.name)
    end_s = np.diff(empty.starts)[scene] * POLL_S + _OVERRUN_S
    within = (time_s >= 0) & (time_s <= end_s)
    sheet.require(columns.TIME.name, within, "seconds within the scene's length")
    if "participant" in sheet and "key" in sheet:
        return fill(empty.noting(*notes), _trials(sheet, empty, scene, time_s))
    if "participant" not in sheet and all(column.name in sheet for column in _COUNTS):
        return _with_counts(sheet, empty.noting(*notes), scene, time_s)
    raise InputError(f"{path}: needs the columns participant and key, or else red, green and none")


def _trials(sheet: Sheet, empty: Dataset, scene: Ints, time_s: Floats) -> Iterator[Trial]:
    """A key holds until the next row, so a row for each poll and one for each change both work."""
    people, person = columns.participants(sheet)
    check_size(empty, len(people))
    if sheet.labels("key")[0] == [""]:
        raise InputError(f"{sheet.path}: the column {sheet.headers['key']} is empty throughout")
    key = columns.look_up(sheet, "key", _KEYS, "red, green or none")
    viewing = sheet.labels("trial")[1] if "trial" in sheet else np.zeros_like(scene)
    order = np.lexsort((time_s, viewing, scene, person))
    new_trial = np.diff(np.stack([person, scene, viewing])[:, order]).any(axis=0)
    clash = ~new_trial & (np.diff(time_s[order]) == 0) & (np.diff(key[order]) != 0)
    if clash.any():
        cause = "a second key for one participant, scene and time; number repeats in a trial column"
        raise sheet.error(int(order[np.argmax(clash) + 1]), cause)
    for rows in sorted(np.split(order, np.flatnonzero(new_trial) + 1), key=np.min):
        first = rows[0]
        steps = empty.starts[scene[first] + 1] - empty.starts[scene[first]]
        polls_s = np.arange(1, steps + 1) * POLL_S + _ROUNDING_S
        held = np.append(NONE, key[rows])[np.searchsorted(time_s[rows], polls_s)]
        yield Trial(people[person[first]], scene[first], held)


def _with_counts(sheet: Sheet, empty: Dataset, scene: Ints, time_s: Floats) -> Dataset:
    step = np.ceil((time_s - _ROUNDING_S) / POLL_S).astype(int) - 1
    row = empty.starts[scene] + step
    valid = (step >= 0) & (row < empty.starts[scene + 1])
    sheet.require(columns.TIME.name, valid, "from 0.1 s to the end of the scene")
    is_first = np.isin(np.arange(len(row)), np.unique(row, return_index=True)[1])
    sheet.require(columns.TIME.name, is_first, "in a 0.1 s step that no other row of the scene has")
    counts = np.zeros_like(empty.counts)
    for action, column in enumerate(_COUNTS):
        count = sheet.numbers(column.name)
        whole = (count >= 0) & (count < 1e6) & (count == np.floor(count))
        sheet.require(column.name, whole, "a number of people")
        counts[row, action] = count
    return replace(empty, counts=counts).without_unseen_scenes()
