"""Read a user's table of gaze samples, and attach them to trials that are already loaded."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from caromlab.agents.data import columns
from caromlab.agents.data.analysis import GazeUnits, get_analysis
from caromlab.agents.data.conditions import condition_name, without_intervention
from caromlab.agents.data.csv_reader import REASON, Column, Sheet, TableSource
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.trials import gaze_columns, group_rows
from caromlab.agents.data.viewings import VIEWING, viewings
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError, listing

_COLUMNS = (
    columns.PARTICIPANT,
    columns.SCENE,
    *VIEWING,
    columns.NOT_LIVE,
    columns.TIME._replace(aliases=("time_s",), required=False),
    Column("time_ms", numeric=True, required=False),
    Column("path_time_s", numeric=True, required=False),
)
_NO_EYE = (0, -1, -999)
"""Some trackers write one of these for both x and y when they see no eye."""
_OFF_ANY_SCREEN = 5
"""The distance from the scene's centre, in its own widths or heights."""
_MARGIN_S = 30
"""Gaze may be recorded during the fixation before a trial and the feedback after it."""
_UNTIMED_TRIAL_S = 600
_SHORTEST_STEP_S = 1 / 5000
"""No eye tracker samples this fast."""


def add_gaze(data: Dataset, source: TableSource) -> Dataset:
    """Read participant, scene, x, y and time_s. The gaze replaces any that `data` had."""
    units = {("x", "y"): lambda x, y: (x, y), **get_analysis(data.task.name).csv.gaze_units}
    places = [Column(name, numeric=True, required=False) for pair in units for name in pair]
    sheet, notes = columns.read_trials(source, data.task, [*_COLUMNS, *places], answers={})
    sheet = sheet.with_numbers([*_COLUMNS, *places])
    trial = _trials(sheet, data)
    # Gaze that does not count may stay only with a trial that does not count either.
    counts = np.append(data.table["counted"], False)[trial]
    scene = np.append(data.table["scene_index"].fill_null(-1), -1)[trial]
    sheet = sheet.not_counting(~counts, "on trials without a response")
    kept = (scene >= 0) & (sheet.counted | ~counts)
    for reason, count in sheet.frame[REASON].filter(~kept).value_counts().sort(REASON).rows():
        notes.append(f"Gaze samples left out, {reason}: {count}.")
    if "path_time_s" in sheet:  # An export leaves it empty between the viewings of a trial.
        kept &= np.isfinite(_times_s(sheet))
    sheet, trial, scene = sheet.where(kept), trial[kept], scene[kept]
    _check_times(sheet.where(sheet.counted), data, trial[sheet.counted])
    samples = np.column_stack([_times_s(sheet), *_places(sheet, data, scene, units)])
    found = {trial[rows[0]]: samples[rows] for rows in group_rows(trial)}
    table = data.table.with_columns(gaze_columns(found, len(data.table)))
    tracked = set(table["participant"].gather(list(found)))
    if untracked := [person for person in data.people if person not in tracked]:
        notes.append(f"{sheet.path.name} has no gaze of participants {listing(untracked)}.")
    return replace(data, table=table).noting(*notes)


def _trials(sheet: Sheet, data: Dataset) -> Ints:
    """Each sample's row in the table of trials, or -1.

    A person's viewings of a scene are matched by trial, block and session if the two tables agree
    on those, and otherwise by their order.
    """
    names = data.table["scene"].unique(maintain_order=True).to_list()
    people, person = _people(sheet, data)
    scene = columns.scene_indices(sheet, data.task, names)
    firsts, viewing = np.unique(
        viewings(sheet, person, scene, _times_s(sheet)), return_inverse=True
    )
    ours = sheet.frame[firsts].with_columns(
        participant=pl.Series([people[i] for i in person[firsts]]),
        scene=pl.Series(["" if i < 0 else names[i] for i in scene[firsts]]),
        counted=sheet.counted[firsts],
    )
    conditions = ["condition"] if "condition" in sheet and (ours["condition"] != "").any() else []

    def grouped(frame: pl.DataFrame, labels: list[str]) -> dict[Any, list[int]]:
        keys = [frame["participant"].to_list(), frame["scene"].to_list()]
        written = (map(without_intervention, frame[name]) for name in conditions)
        keys += [[condition_name(data.task, c) for c in column] for column in written]
        keys += [[columns.plain_number(str(c)) for c in frame[name]] for name in labels]
        groups = defaultdict(list)
        for row, key in enumerate(zip(*keys, strict=True)):
            groups[key].append(row)
        return groups

    labels = [c.name for c in VIEWING if c.name in sheet and c.name in data.table]
    if labels and grouped(ours.filter("counted"), labels).keys() - grouped(data.table, labels):
        labels = []
    trials, found = grouped(data.table, labels), np.full(len(firsts), -1)
    ours_count, theirs_count = ours["counted"].to_list(), data.table["counted"].to_list()
    for key, own in grouped(ours, labels).items():
        pairs = zip(own, theirs := trials.get(key, []), strict=False)
        if len(own) != len(theirs):  # One table may lack what does not count.
            counting = (i for i in own if ours_count[i]), (i for i in theirs if theirs_count[i])
            pairs = zip(*counting, strict=False)
        for index, trial in pairs:
            found[index] = trial
    return found[viewing]


def _people(sheet: Sheet, data: Dataset) -> tuple[list[str], Ints]:
    """As `data` spells them. Two programs may write one id as 7 and as 7.0."""
    people, person = columns.participants(sheet)
    known = data.table["participant"].drop_nulls().unique().to_list()
    spellings = defaultdict(list)
    for name in known:
        spellings[columns.plain_number(name)].append(name)
    alike = [spellings[columns.plain_number(name)] for name in people]
    people = [same[0] if len(same) == 1 else name for name, same in zip(people, alike, strict=True)]
    if strangers := sorted({people[i] for i in np.unique(person[sheet.counted])} - set(known)):
        raise InputError(f"{sheet.path}: {data.name} has no responses of {listing(strangers)}")
    return people, person


def _times_s(sheet: Sheet) -> Floats:
    for name, per_s in (("path_time_s", 1), (columns.TIME.name, 1), ("time_ms", 1000)):
        if name in sheet:
            return sheet.numbers(name) / per_s
    return np.full(len(sheet.frame), np.nan)


def _check_times(sheet: Sheet, data: Dataset, trial: Ints) -> None:
    """Times in another unit, or on the session's clock, do not fit their trials."""
    time_s, trials = _times_s(sheet), data.table.select("scene_index", "rt_ms")[trial]
    length_s = data.time_s[data.starts[1:] - 1][trials["scene_index"].to_numpy()]
    length_s = np.fmax(length_s, trials["rt_ms"].to_numpy() / 1000)
    length_s[length_s == 0] = _UNTIMED_TRIAL_S
    fix = "times must count from the scene's onset, as seconds in time_s or as ms in time_ms"
    if (outside := (time_s < -_MARGIN_S) | (time_s > length_s + _MARGIN_S)).any():
        row = int(np.argmax(outside))
        cause = f"a sample at {time_s[row]:g} s, in a trial of at most {length_s[row]:g} s"
        raise sheet.error(row, f"{cause}; {fix}")
    step_s = np.diff(time_s)
    later = step_s > 0
    people, person = sheet.labels("participant")
    if len(wrong := columns.mostly(step_s[later] < _SHORTEST_STEP_S, person[1:][later])):
        whose = listing([people[i] for i in wrong])
        raise InputError(
            f"{sheet.path}: the samples of {whose} come faster than any tracker's; {fix}"
        )


def _places(sheet: Sheet, data: Dataset, scene: Ints, units: GazeUnits) -> tuple[Floats, Floats]:
    """Return x and y in scene units, with NaN where the tracker saw no eye."""
    if not (pairs := [pair for pair in units if all(name in sheet for name in pair)]):
        needed = ", or ".join(" and ".join(pair) for pair in units)
        raise InputError(f"{sheet.path}: needs the columns {needed}")
    written = [sheet.numbers(name) for name in pairs[0]]
    x, y = units[pairs[0]](*written)
    left, low, right, high = np.array([data.task.draw(each).bounds for each in data.scenes]).T
    from_centre = np.maximum(
        abs(x - ((left + right) / 2)[scene]) / (right - left)[scene],
        abs(y - ((low + high) / 2)[scene]) / (high - low)[scene],
    )
    coded = (written[0] == written[1]) & np.isin(written[0], _NO_EYE)
    seen = (from_centre < _OFF_ANY_SCREEN) & ~coded
    # Screen pixels, degrees or shares of the screen would give maps that look like results.
    on_scene = seen & (from_centre < 0.5) & ((written[0] > 1) | (written[1] > 1))
    if len(x) and 2 * np.count_nonzero(on_scene) <= np.count_nonzero(seen):
        raise InputError(
            f"{sheet.path}: most samples are missing or off the scene; gaze must be in scene units "
            f"(x from {left[0]:g} to {right[0]:g}, y from {low[0]:g} to {high[0]:g})"
        )
    return np.where(seen, x, np.nan), np.where(seen, y, np.nan)
