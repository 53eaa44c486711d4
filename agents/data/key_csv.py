"""Read a table of held keys: each person's key over time, or counts of people on each key."""

import re
from collections.abc import Iterator

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.csv_reader import Column, Sheet, TableSource
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.order import with_numbered_trials
from caromlab.agents.data.trials import TrialData, group_rows
from caromlab.agents.data.viewings import VIEWING, first_rows, viewings
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError, listing

_ROUNDING_S = 0.0005
_OVERRUN_S = 0.5  # A key may be logged as it is released, just after the trial.
_NO_KEY = dict.fromkeys(("", "uncertain", "both"), 0)
_SWAPPED = ("swap", "colours_swapped", "colors_swapped", "swap_colours", "swap_colors", "switched")
_STOPPED = Column("stopped_s", numeric=True, required=False, seconds=True)
"""When a trial that ended early was stopped. It is empty for one that ran to its end."""
_COLUMNS = (
    columns.SCENE,
    columns.TIME,
    _STOPPED,
    columns.PARTICIPANT._replace(required=False),
    Column("key", ("response", "choice"), required=False),
    Column("shown_key", required=False),
    Column("swapped", _SWAPPED, required=False, is_label=True),
    *VIEWING,
)


def read_keys(source: TableSource, empty: Dataset) -> Dataset:
    """Fill `empty` from a table of keys, or of counts if it names no participant."""
    task, response = empty.task, empty.task.response
    counts = [Column(n, (f"n_{n}",), numeric=True, required=False) for n in response.outcomes]
    any_key = f"(?i)^({'|'.join(map(re.escape, response.keys))})$"
    answers = dict.fromkeys(("key", "shown_key"), any_key) | {response.keys[0]: r"\d"}
    sheet, notes = columns.read_trials(source, task, [*_COLUMNS, *counts], answers)
    sheet = sheet.with_numbers([*_COLUMNS, *counts])
    swapped = columns.marked(sheet, "swapped") & sheet.counted
    if "shown_key" not in sheet and swapped.any():
        raise sheet.error(
            int(np.argmax(swapped)),
            "the colours were swapped. Are the keys as shown? Then call their column shown_key. "
            f"If the swap is already undone, remove the column {sheet.headers['swapped']}",
        )
    scene = columns.scene_indices(sheet, task, empty.scene_names())
    time_s, polls_s = sheet.numbers(columns.TIME.name), _polls_s(empty)
    within = (time_s >= 0) & (time_s <= np.array([p[-1] for p in polls_s])[scene] + _OVERRUN_S)
    sheet.require(columns.TIME.name, within, "seconds within the scene's length")
    if "participant" in sheet and ("key" in sheet or "shown_key" in sheet):
        viewing = viewings(sheet, columns.participants(sheet)[1], scene, time_s)
        fill = _with_keys
    elif "participant" not in sheet and all(column.name in sheet for column in counts):
        viewing, fill = first_rows(sheet, scene=scene), _with_counts
    else:
        others = listing(response.outcomes)
        raise InputError(f"{sheet.path}: needs the columns participant and key, or else {others}")
    groups, firsts = group_rows(viewing), np.unique(viewing)
    trials = zip(columns.bare_trials(sheet, empty, scene, firsts), groups, strict=True)
    # A further column is a label if it has one value in each trial.
    labels = [c[firsts] for c in sheet.further_columns() if c.equals(c[viewing])]
    return with_numbered_trials(empty.noting(*notes), fill(sheet, empty, trials, polls_s), labels)


def _polls_s(empty: Dataset) -> list[Floats]:
    """When each scene's keys are read. A last step that is cut short may be logged as a whole."""
    scenes = [np.append(0.0, times) for times in np.split(empty.time_s, empty.starts[1:-1])]
    step_s = max(np.diff(times).max() for times in scenes)
    return [np.append(times[1:-1], times[-2] + step_s) + _ROUNDING_S for times in scenes]


def _with_keys(
    sheet: Sheet, empty: Dataset, trials: Iterator[tuple[TrialData, Ints]], polls_s: list[Floats]
) -> Iterator[TrialData]:
    """A key holds until the next row, so a row for each poll and one for each change both work."""
    key, time_s = _keys(sheet, empty), sheet.numbers(columns.TIME.name)
    stopped_s, read_s = _stopped_s(sheet), np.split(empty.time_s, empty.starts[1:-1])
    for trial, unordered in trials:
        rows = unordered[np.argsort(time_s[unordered], kind="stable")]
        clash = (np.diff(time_s[rows]) == 0) & (np.diff(key[rows]) != 0)
        if clash.any() and not trial.reason:
            cause = "a second key for one participant, scene and time"
            raise sheet.error(
                int(rows[clash.argmax() + 1]), f"{cause}; number repeats in a trial column"
            )
        held = np.append(0, key[rows])[np.searchsorted(time_s[rows], polls_s[trial.scene])]
        shown = read_s[trial.scene] <= stopped_s[rows].min() + _ROUNDING_S
        yield trial._replace(outcomes=held[shown] if trial.scene >= 0 else key[rows[-1:]])


def _stopped_s(sheet: Sheet) -> Floats:
    """For each row, when its trial was stopped, or infinity."""
    if _STOPPED.name not in sheet:
        return np.full(len(sheet.frame), np.inf)
    stopped_s = np.nan_to_num(sheet.numbers(_STOPPED.name), nan=np.inf)
    sheet.require(_STOPPED.name, stopped_s >= 0, "seconds from the onset, or empty")
    return stopped_s


def _keys(sheet: Sheet, empty: Dataset) -> Ints:
    """Each row's key, in the colours of the scene file."""
    name, outcomes = "shown_key" if "shown_key" in sheet else "key", empty.task.response.outcomes
    if (sheet.frame[name].filter(sheet.counted) == "").all():
        raise InputError(f"{sheet.path}: the column {sheet.headers[name]} is empty throughout")
    if name == "shown_key" and "swapped" not in sheet:
        raise InputError(f"{sheet.path}: {sheet.headers[name]} needs a column called swapped")
    index = _NO_KEY | {outcome: i for i, outcome in enumerate(outcomes)}
    key = columns.look_up(sheet, name, index, f"one of {listing(outcomes)}")
    unswapped = np.array([*empty.task.swapped_outcomes(), -1])[key]
    return np.where(columns.marked(sheet, "swapped"), unswapped, key)


def _with_counts(
    sheet: Sheet, empty: Dataset, trials: Iterator[tuple[TrialData, Ints]], polls_s: list[Floats]
) -> Iterator[TrialData]:
    outcomes, time_s = empty.task.response.outcomes, sheet.numbers(columns.TIME.name)
    people = np.column_stack([sheet.numbers(name) for name in outcomes])
    for name, count in zip(outcomes, people.T, strict=True):
        whole = (count >= 0) & (count < 1e6) & (count == np.floor(count))
        sheet.require(name, whole, "a number of people")
    for trial, rows in trials:
        if trial.reason:
            yield trial
            continue
        step = np.searchsorted(polls_s[trial.scene], time_s[rows])
        counts = np.zeros((len(polls_s[trial.scene]), len(outcomes)), np.int64)
        is_first = np.isin(np.arange(len(rows)), np.unique(step, return_index=True)[1])
        for valid, expected in (
            ((time_s[rows] > _ROUNDING_S) & (step < len(counts)), "above 0, and within the scene"),
            (is_first, "in a step that no other row of the scene has"),
        ):
            if not valid.all():
                sheet.require(
                    columns.TIME.name, np.arange(len(time_s)) != rows[valid.argmin()], expected
                )
        counts[step] = people[rows]
        reason = None if counts.sum(axis=1).all() else "with a step that lacks responses"
        yield trial._replace(counts=counts, reason=reason)
