"""A user's gaze samples: one row each, to go with responses that are already loaded."""

import os
from dataclasses import replace

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.csv_reader import Column, Sheet
from caromlab.agents.data.dataset import UNSEEN, Dataset, Gaze, listing
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.plinko.world import scene_x, scene_y
from caromlab.envs.shapes import draw

_COLUMNS = (
    columns.PARTICIPANT,
    columns.SCENE,
    columns.VIEWING,
    columns.NOT_LIVE,
    columns.TIME._replace(aliases=("time_s",), required=False),
    Column("time_ms", numeric=True, required=False),
    *(Column(name, numeric=True, required=False) for name in ("x", "y", "x_image", "y_image")),
)
_SAMPLES_CHECKED = 100_000


def add_gaze(data: Dataset, path: str | os.PathLike[str]) -> Dataset:
    """Read participant, scene, x, y and time_s. The gaze replaces any that `data` had."""
    sheet, notes = columns.read_trials(path, _COLUMNS)
    people, person = columns.participants(sheet)
    if strangers := [name for name in people if name not in data.people]:
        raise InputError(f"{path}: {data.name} has no responses of {listing(strangers)}")
    scene = columns.scene_indices(sheet, data)
    gaze = Gaze(data.person_indices(people)[person], scene, _times_s(sheet), *_places(sheet, data))
    _check_units(sheet, data, gaze)
    assert data.actions is not None
    answered = data.actions[:, data.starts[:-1]] != UNSEEN
    unwanted = {
        "on trials without a response": ~answered[gaze.person, gaze.scene],
        "on repeats of a scene": _repeats(sheet, gaze.person * len(data.scenes) + gaze.scene),
    }
    for where, rows in unwanted.items():
        if rows.any():
            notes.append(f"Gaze samples left out, {where}: {rows.sum()}.")
    gaze = gaze.where(~np.any(list(unwanted.values()), axis=0))
    if untracked := [name for name in data.people if name not in people]:
        notes.append(f"{sheet.path.name} has no gaze of participants {listing(untracked)}.")
    return replace(data, gaze=gaze).noting(*notes)


def _repeats(sheet: Sheet, person_on_scene: Ints) -> Bools:
    """Responses count only for a first viewing, so gaze must too."""
    if "trial" not in sheet:
        return np.zeros(len(person_on_scene), dtype=bool)
    viewing = sheet.labels("trial")[1]
    _, first_row, pair = np.unique(person_on_scene, return_index=True, return_inverse=True)
    repeats: Bools = viewing != viewing[first_row][pair]
    return repeats


def _times_s(sheet: Sheet) -> Floats:
    for name, per_s in ((columns.TIME.name, 1), ("time_ms", 1000)):
        if name in sheet:
            return sheet.numbers(name) / per_s
    return np.full(len(sheet.frame), np.nan)


def _places(sheet: Sheet, data: Dataset) -> tuple[Floats, Floats]:
    if "x" in sheet and "y" in sheet:
        return sheet.numbers("x"), sheet.numbers("y")
    if "x_image" in sheet and "y_image" in sheet and data.task.name == "plinko":
        return scene_x(sheet.numbers("x_image")), scene_y(sheet.numbers("y_image"))
    raise InputError(f"{sheet.path}: needs the columns x and y or, for Plinko, x_image and y_image")


def _check_units(sheet: Sheet, data: Dataset, gaze: Gaze) -> None:
    """Screen pixels, degrees or shares of the screen would give maps that look like results."""
    left, low, right, high = np.array([draw(data.task.name, s).bounds for s in data.scenes]).T
    some = slice(None, None, 1 + len(gaze.x) // _SAMPLES_CHECKED)
    scene = gaze.scene[some]
    x = (gaze.x[some] - left[scene]) / (right - left)[scene]
    y = (gaze.y[some] - low[scene]) / (high - low)[scene]
    inside = np.count_nonzero((x > 0) & (x < 1) & (y > 0) & (y < 1))
    if 2 * inside <= np.count_nonzero(np.isfinite(x + y)):
        raise InputError(
            f"{sheet.path}: most samples are missing or off the scene; gaze must be in scene units "
            f"(x from {left[0]:g} to {right[0]:g}, y from {low[0]:g} to {high[0]:g})"
        )
