"""What every table of responses or gaze says: who, on which scene, and whether it counts."""

import os
from collections.abc import Sequence

import numpy as np

from caromlab.agents.data.csv_reader import Column, Sheet, read_csv
from caromlab.agents.data.dataset import Dataset, listing
from caromlab.envs.arrays import Ints
from caromlab.envs.errors import InputError

PARTICIPANT = Column("participant", ("participant_id", "subject", "subject_id", "person"))
SCENE = Column("scene", ("world", "table", "stimulus", "trial"))
TIME = Column("trial_time_s", ("time_s", "time"), numeric=True)
"""An export has both: its time_s is on the session's clock."""

_TRUE, _FALSE = ("true", "1", "yes"), ("false", "0", "no")
_MARKS = {
    "practice": (
        dict.fromkeys(_TRUE, 1) | dict.fromkeys((*_FALSE, ""), 0),
        "true or false",
        "practice",
    ),
    "counted": (
        dict.fromkeys(_FALSE, 1) | dict.fromkeys((*_TRUE, ""), 0),
        "true or false",
        "not counted",
    ),
}
"""For each column: which of its values (1) leave a row out, what it may hold, and why."""


def participants(sheet: Sheet) -> tuple[list[str], Ints]:
    """The people, and each row's index among them."""
    people, person = sheet.labels("participant")
    sheet.require("participant", np.array([name != "" for name in people])[person], "an id")
    return people, person


def scene_indices(sheet: Sheet, data: Dataset) -> Ints:
    """Each row's scene. As in the Plinko study, 12 may stand for world_12."""
    names = [scene.name for scene in data.scenes]
    index = {name.removeprefix("world_"): i for i, name in enumerate(names)}
    index |= {name: i for i, name in enumerate(names)}
    return look_up(sheet, "scene", index, f"one of the scenes given ({listing(names, 3)})")


def look_up(sheet: Sheet, name: str, index: dict[str, int], expected: str) -> Ints:
    """Translate a text column. Letter case is ignored wherever that leaves one meaning."""
    folded: dict[str, int] = {}
    for label, value in index.items():
        folded[label.casefold()] = value if folded.get(label.casefold(), value) == value else -1
    labels, codes = sheet.labels(name)
    found = np.array([index.get(text, folded.get(text.casefold(), -1)) for text in labels])
    values: Ints = found[codes]
    sheet.require(name, values >= 0, expected)
    return values


def read_trials(path: str | os.PathLike[str], columns: Sequence[Column]) -> tuple[Sheet, list[str]]:
    """Read a table without the rows that it marks as not to be analysed. Notes say which."""
    sheet = read_csv(path, [*columns, *(Column(name, required=False) for name in _MARKS)])
    notes = []
    for name, (meanings, expected, what) in _MARKS.items():
        if name in sheet and (unwanted := look_up(sheet, name, meanings, expected) == 1).any():
            if unwanted.all():
                raise InputError(f"{path}: every row is {what}")
            notes.append(f"Rows of {sheet.path.name} left out as {what}: {unwanted.sum()}.")
            sheet = sheet.where(~unwanted)
    if sheet.headers["scene"].casefold() == "trial":
        numbers = sheet.labels("scene")[0]
        if set(numbers) == {str(n + 1) for n in range(len(numbers))}:
            notes.append(f"In {sheet.path.name}, trial is read as the world, not as the order.")
    return sheet, notes
