"""Bumper-table responses: the key that each person holds over time, or counts of people."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.csv_reader import Column, Sheet
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.trials import TrialData, check_size, fill
from caromlab.agents.data.viewings import VIEWING, viewings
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
_SWAPPED = ("swap", "colours_swapped", "colors_swapped", "swap_colours", "swap_colors", "switched")
_COLUMNS = (
    columns.SCENE,
    columns.TIME,
    columns.PARTICIPANT._replace(required=False),
    Column("key", ("response", "choice"), required=False),
    Column("shown_key", required=False),
    Column("swapped", _SWAPPED, required=False),
    *VIEWING,
    *_COUNTS,
)
_ANSWERS = dict.fromkeys(("key", "shown_key"), "(?i)^(red|green)$") | {"red": r"\d"}


def read_keys(path: Path, empty: Dataset, conditions: Sequence[str] = ()) -> Dataset:
    """Fill the rows of `empty` from a CSV of keys, or of counts if it names no participant."""
    sheet, empty = columns.read_responses(path, _COLUMNS, _ANSWERS, empty, conditions)
    sheet = sheet.with_numbers(_COLUMNS)
    if "shown_key" not in sheet and (swapped := columns.marked(sheet, "swapped")).any():
        raise sheet.error(
            int(np.argmax(swapped)),
            "the colours were swapped. Are the keys as shown? Then call their column shown_key. "
            f"If the swap is already undone, remove the column {sheet.headers['swapped']}",
        )
    scene = columns.scene_indices(sheet, empty)
    time_s = sheet.numbers(columns.TIME.name)
    end_s = np.diff(empty.starts)[scene] * POLL_S + _OVERRUN_S
    within = (time_s >= 0) & (time_s <= end_s)
    sheet.require(columns.TIME.name, within, "seconds within the scene's length")
    if "participant" in sheet and ("key" in sheet or "shown_key" in sheet):
        return fill(empty, _trials(sheet, empty, scene, time_s))
    if "participant" not in sheet and all(column.name in sheet for column in _COUNTS):
        return _with_counts(sheet, empty, scene, time_s)
    raise InputError(f"{path}: needs the columns participant and key, or else red, green and none")


def _trials(sheet: Sheet, empty: Dataset, scene: Ints, time_s: Floats) -> Iterator[TrialData]:
    """A key holds until the next row, so a row for each poll and one for each change both work."""
    people, person = columns.participants(sheet)
    check_size(empty, len(people))
    key, viewing = _keys(sheet), viewings(sheet, person, scene, time_s)
    order = np.lexsort((time_s, viewing))
    new_trial = np.diff(viewing[order]) != 0
    clash = ~new_trial & (np.diff(time_s[order]) == 0) & (np.diff(key[order]) != 0)
    if clash.any():
        cause = "a second key for one participant, scene and time; number repeats in a trial column"
        raise sheet.error(int(order[np.argmax(clash) + 1]), cause)
    for rows in np.split(order, np.flatnonzero(new_trial) + 1):
        first = rows[0]
        steps = empty.starts[scene[first] + 1] - empty.starts[scene[first]]
        polls_s = np.arange(1, steps + 1) * POLL_S + _ROUNDING_S
        held = np.append(NONE, key[rows])[np.searchsorted(time_s[rows], polls_s)]
        yield TrialData(people[person[first]], scene[first], held)


def _keys(sheet: Sheet) -> Ints:
    """Each row's key, in the colours of the scene file."""
    name = "shown_key" if "shown_key" in sheet else "key"
    if sheet.labels(name)[0] == [""]:
        raise InputError(f"{sheet.path}: the column {sheet.headers[name]} is empty throughout")
    if name == "shown_key" and "swapped" not in sheet:
        raise InputError(f"{sheet.path}: {sheet.headers[name]} needs a column called swapped")
    key = columns.look_up(sheet, name, _KEYS, "red, green or none")
    return np.where(columns.marked(sheet, "swapped") & (key != NONE), RED + GREEN - key, key)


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
