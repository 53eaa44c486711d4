"""What every table of responses or gaze says: who, on which scene, and whether it counts."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from caromlab.agents.data.csv_reader import Column, Sheet, read_csv
from caromlab.agents.data.dataset import Dataset, listing
from caromlab.envs.arrays import Bools, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.plinko.world import CONDITIONS

PARTICIPANT = Column("participant", ("participant_id", "subject", "subject_id", "person"))
SCENE = Column("scene", ("world", "table", "stimulus", "trial"))
TIME = Column("trial_time_s", ("time_s", "time"), numeric=True)
"""An export has both: its time_s is on the session's clock."""
VIEWING = Column("trial", required=False)
"""Tells repeated viewings of a scene apart."""
NOT_LIVE = Column("gaze_simulated", required=False)
"""Only tables of gaze ask for it: a response counts wherever its gaze came from."""
SIMULATED = "These participants are simulated: models pressed the keys."

_MARKS = ("practice", "counted", "simulated", "condition")
_TRUTH = dict.fromkeys(("true", "1", "yes"), 1) | dict.fromkeys(("false", "0", "no"), 0)
_WITH_SOUND = CONDITIONS[1:]


def participants(sheet: Sheet) -> tuple[list[str], Ints]:
    """The people, and each row's index among them."""
    ids, row_id = sheet.labels("participant")
    valid = np.array([name != "" and not re.search(r"[\x00-\x1f]", name) for name in ids])
    sheet.require("participant", valid[row_id], "an id, without control characters")
    # macOS and Windows spell accents with different characters.
    names = [unicodedata.normalize("NFC", name) for name in ids]
    people = {name: i for i, name in enumerate(dict.fromkeys(names))}
    return list(people), np.array([people[name] for name in names])[row_id]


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
        folded[_fold(label)] = value if folded.get(_fold(label), value) == value else -1
    labels, codes = sheet.labels(name)
    found = np.array([index.get(text, folded.get(_fold(text), -1)) for text in labels])
    values: Ints = found[codes]
    sheet.require(name, values >= 0, expected)
    return values


def read_trials(path: str | os.PathLike[str], columns: Sequence[Column]) -> tuple[Sheet, list[str]]:
    """Read a table without the rows that it marks as not to be analysed. Notes say which."""
    sheet = read_csv(path, [*columns, *(Column(name, required=False) for name in _MARKS)])
    notes = []
    for what, find in _UNWANTED.items():
        if (unwanted := find(sheet)).all():
            raise InputError(f"{path}: every row is {what}")
        if unwanted.any():
            notes.append(f"Rows of {sheet.path.name} left out as {what}: {unwanted.sum()}.")
            sheet = sheet.where(~unwanted)
    return sheet, [*notes, *_doubts(sheet)]


def _marked(sheet: Sheet, name: str, default: bool = False) -> Bools:
    if name not in sheet:
        return np.full(len(sheet.frame), default)
    marked: Bools = look_up(sheet, name, _TRUTH | {"": int(default)}, "true or false") == 1
    return marked


def _heard(sheet: Sheet) -> Bools:
    """Models are scored on what is seen, so trials with sound must not be pooled with the rest."""
    if "condition" not in sheet:
        return np.zeros(len(sheet.frame), dtype=bool)
    return sheet.frame["condition"].str.to_lowercase().is_in(_WITH_SOUND).to_numpy()


def _simulated_among_real(sheet: Sheet, mark: str = "simulated") -> Bools:
    simulated = _marked(sheet, mark)
    return simulated & ~simulated.all()


_UNWANTED: dict[str, Callable[[Sheet], Bools]] = {
    "practice": lambda sheet: _marked(sheet, "practice"),
    "not counted": lambda sheet: ~_marked(sheet, "counted", default=True),
    "presented with sound": _heard,
    "simulated": _simulated_among_real,
    "not a live eye": lambda sheet: _simulated_among_real(sheet, NOT_LIVE.name),
}


def _doubts(sheet: Sheet) -> Iterator[str]:
    """What was kept, but may not be what the user means."""
    file = sheet.path.name
    if _marked(sheet, "simulated").any():
        yield SIMULATED
    if _marked(sheet, NOT_LIVE.name).any():
        yield f"The gaze of {file} is simulated, replayed or a mouse."
    if "condition" in sheet and len(conditions := sheet.labels("condition")[0]) > 1:
        yield f"The conditions of {file} are pooled: {listing([repr(c) for c in conditions])}."
    if "participant" in sheet:
        people = participants(sheet)[0]
        spellings = Counter(map(_fold, people))
        if alike := [name for name in people if spellings[_fold(name)] > 1]:
            yield f"Ids that differ only in case count as different people: {listing(alike)}."
    if sheet.headers["scene"].casefold() == "trial":
        numbers = sheet.labels("scene")[0]
        if set(numbers) == {str(n + 1) for n in range(len(numbers))}:
            yield f"In {file}, trial is read as the world, not as the order."


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
