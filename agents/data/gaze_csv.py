"""A user's gaze samples: one row each, to go with responses that are already loaded."""

import os
from dataclasses import replace

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.csv_reader import Column, Sheet
from caromlab.agents.data.dataset import UNSEEN, Dataset, GazeSamples, listing
from caromlab.agents.data.viewings import VIEWING, viewings
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.plinko.world import scene_x, scene_y
from caromlab.envs.shapes import draw

_COLUMNS = (
    columns.PARTICIPANT,
    columns.SCENE,
    *VIEWING,
    columns.NOT_LIVE,
    columns.TIME._replace(aliases=("time_s",), required=False),
    Column("time_ms", numeric=True, required=False),
    *(Column(name, numeric=True, required=False) for name in ("x", "y", "x_image", "y_image")),
)
_NO_EYE = (0, -1, -999)
"""Trackers write one of these for both x and y. Others write a number far off any screen."""
_OFF_ANY_SCREEN = 5
"""The distance from the scene's centre, in its own widths or heights."""
_MARGIN_S = 30
"""Gaze may be recorded during the fixation before a trial and the feedback after it."""
_UNTIMED_TRIAL_S = 600
_SHORTEST_STEP_S = 1 / 5000
"""No eye tracker samples this fast."""


def add_gaze(data: Dataset, path: str | os.PathLike[str]) -> Dataset:
    """Read participant, scene, x, y and time_s. The gaze replaces any that `data` had."""
    sheet, notes = columns.read_trials(path, _COLUMNS, answers={})
    if any(columns.conditions_of(sheet)):
        sheet, others = columns.in_conditions(sheet, data.conditions)
        notes += others
    sheet = sheet.with_numbers(_COLUMNS)
    person, scene = _people(sheet, data), columns.scene_indices(sheet, data)
    gaze = GazeSamples(person, scene, _times_s(sheet), *_places(sheet, data, scene))
    viewing = viewings(sheet, person, scene, gaze.time_s)
    assert data.actions is not None
    answered = data.actions[:, data.starts[:-1]] != UNSEEN
    unwanted = {
        "on trials without a response": ~answered[person, scene],
        "on repeats of a scene": _repeats(viewing, person * len(data.scenes) + scene),
    }
    for where, rows in unwanted.items():
        if rows.any():
            notes.append(f"Gaze samples left out, {where}: {rows.sum()}.")
    kept = ~np.any(list(unwanted.values()), axis=0)
    gaze = gaze.where(kept)
    _check_times(sheet.where(kept), data, gaze)
    samples = np.bincount(person, minlength=len(data.people))
    if untracked := [data.people[i] for i in np.flatnonzero(samples == 0)]:
        notes.append(f"{sheet.path.name} has no gaze of participants {listing(untracked)}.")
    return replace(data, gaze=gaze).noting(*notes)


def _people(sheet: Sheet, data: Dataset) -> Ints:
    """Each row's place in `data.people`. Two programs may write one id as 7 and as 7.0."""
    people, person = columns.participants(sheet)
    spellings: dict[str, list[str]] = {}
    for name in data.people:
        spellings.setdefault(columns.plain_number(name), []).append(name)
    alike = [spellings.get(columns.plain_number(name), []) for name in people]
    people = [same[0] if len(same) == 1 else name for name, same in zip(people, alike, strict=True)]
    if strangers := sorted(set(people) - set(data.people)):
        raise InputError(f"{sheet.path}: {data.name} has no responses of {listing(strangers)}")
    return data.person_indices(people)[person]


def _repeats(viewing: Ints, person_on_scene: Ints) -> Bools:
    """Responses count only for a first viewing, so gaze must too."""
    first = np.full(person_on_scene.max() + 1, len(viewing))
    np.minimum.at(first, person_on_scene, viewing)
    repeats: Bools = viewing != first[person_on_scene]
    return repeats


def _times_s(sheet: Sheet) -> Floats:
    for name, per_s in ((columns.TIME.name, 1), ("time_ms", 1000)):
        if name in sheet:
            return sheet.numbers(name) / per_s
    return np.full(len(sheet.frame), np.nan)


def _check_times(sheet: Sheet, data: Dataset, gaze: GazeSamples) -> None:
    """Times in another unit, or on the session's clock, do not fit their trials."""
    last_row = data.starts[1:][gaze.scene] - 1
    length_s = data.time_s[last_row]
    if data.rt_ms is not None:
        length_s = np.fmax(length_s, data.rt_ms[gaze.person, last_row] / 1000)
    length_s[length_s == 0] = _UNTIMED_TRIAL_S
    fix = "times must count from the scene's onset, as seconds in time_s or as ms in time_ms"
    if (outside := (gaze.time_s < -_MARGIN_S) | (gaze.time_s > length_s + _MARGIN_S)).any():
        row = int(np.argmax(outside))
        cause = f"a sample at {gaze.time_s[row]:g} s, in a trial of at most {length_s[row]:g} s"
        raise sheet.error(row, f"{cause}; {fix}")
    step_s = np.diff(gaze.time_s)
    later = step_s > 0
    if len(wrong := columns.mostly(step_s[later] < _SHORTEST_STEP_S, gaze.person[1:][later])):
        whose = listing([data.people[i] for i in wrong])
        raise InputError(
            f"{sheet.path}: the samples of {whose} come faster than any tracker's; {fix}"
        )


def _places(sheet: Sheet, data: Dataset, scene: Ints) -> tuple[Floats, Floats]:
    """In scene units, with NaN for whatever the tracker wrote when it saw no eye."""
    if "x" in sheet and "y" in sheet:
        x, y = written = sheet.numbers("x"), sheet.numbers("y")
    elif "x_image" in sheet and "y_image" in sheet and data.task.name == "plinko":
        written = sheet.numbers("x_image"), sheet.numbers("y_image")
        x, y = scene_x(written[0]), scene_y(written[1])
    else:
        needed = "x and y or, for Plinko, x_image and y_image"
        raise InputError(f"{sheet.path}: needs the columns {needed}")
    left, low, right, high = np.array([draw(data.task.name, s).bounds for s in data.scenes]).T
    from_centre = np.maximum(
        abs(x - ((left + right) / 2)[scene]) / (right - left)[scene],
        abs(y - ((low + high) / 2)[scene]) / (high - low)[scene],
    )
    coded = (written[0] == written[1]) & np.isin(written[0], _NO_EYE)
    seen = (from_centre < _OFF_ANY_SCREEN) & ~coded
    # Screen pixels, degrees or shares of the screen would give maps that look like results.
    on_scene = seen & (from_centre < 0.5) & ((written[0] > 1) | (written[1] > 1))
    if 2 * np.count_nonzero(on_scene) <= np.count_nonzero(seen):
        raise InputError(
            f"{sheet.path}: most samples are missing or off the scene; gaze must be in scene units "
            f"(x from {left[0]:g} to {right[0]:g}, y from {low[0]:g} to {high[0]:g})"
        )
    return np.where(seen, x, np.nan), np.where(seen, y, np.nan)
