"""What every table of responses or gaze says: who, on which scene, and whether it counts."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from caromlab.agents.data.conditions import choose_conditions, condition_name, named
from caromlab.agents.data.csv_numbers import is_missing
from caromlab.agents.data.csv_reader import Column, Sheet, read_cells
from caromlab.agents.data.dataset import DEFAULT_CONDITION, Dataset, listing
from caromlab.envs.arrays import Bools, Ints
from caromlab.envs.errors import InputError

PARTICIPANT = Column("participant", ("participant_id", "subject", "subject_id", "person"))
SCENE = Column("scene", ("world", "table", "stimulus", "trial"))
TIME = Column("trial_time_s", ("time_s", "time"), numeric=True, seconds=True)
"""An export has both: its time_s is on the session's clock."""
NOT_LIVE = Column("gaze_simulated", required=False)
"""Only tables of gaze ask for it: a response counts wherever its gaze came from."""
SIMULATED = "These participants are simulated: models pressed the keys."

_MARKS = ("practice", "counted", "simulated", "condition")
_TRUTH = dict.fromkeys(("true", "1", "yes"), 1) | dict.fromkeys(("false", "0", "no"), 0)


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
    """Translate a text column. Case and a number's spelling are ignored if one meaning is left."""
    folded: dict[str, int] = {}
    for label, value in index.items():
        folded[_fold(label)] = value if folded.get(_fold(label), value) == value else -1
    labels, codes = sheet.labels(name)
    found = np.array([index.get(text, folded.get(_fold(text), -1)) for text in labels])
    values: Ints = found[codes]
    sheet.require(name, values >= 0, expected)
    return values


def read_trials(
    path: str | os.PathLike[str], columns: Sequence[Column], answers: Mapping[str, str]
) -> tuple[Sheet, list[str]]:
    """Read a table as text, without the rows that are not to be analysed. Notes say which.

    `answers` has, by column, the pattern of an answer. A row with neither a scene nor an answer
    is no trial: experiment programs write such rows for instructions and breaks.
    """
    sheet = read_cells(path, [*columns, *(Column(name, required=False) for name in _MARKS)])
    notes = []
    for what, find in {"without a scene": lambda s: _no_trial(s, answers), **_UNWANTED}.items():
        sheet, left_out = _without(sheet, find(sheet), what)
        notes += left_out
    return sheet, [*notes, *_doubts(sheet)]


def conditions_of(sheet: Sheet) -> list[str]:
    """The conditions that a table names."""
    return sheet.labels("condition")[0] if "condition" in sheet else [DEFAULT_CONDITION]


def in_conditions(sheet: Sheet, conditions: Sequence[str]) -> tuple[Sheet, list[str]]:
    """Only the rows of these conditions, with a note on the others."""
    others = [name for name in conditions_of(sheet) if condition_name(name) not in conditions]
    if not others:
        return sheet, []
    unwanted = sheet.frame["condition"].is_in(others).to_numpy()
    return _without(sheet, unwanted, f"of another condition ({named(others)})")


def read_responses(
    path: str | os.PathLike[str],
    columns: Sequence[Column],
    answers: Mapping[str, str],
    empty: Dataset,
    asked: Sequence[str],
) -> tuple[Sheet, Dataset]:
    """The trials of the chosen conditions, and `empty` with those conditions and the notes."""
    sheet, notes = read_trials(path, columns, answers)
    conditions = choose_conditions(str(path), conditions_of(sheet), asked)
    sheet, others = in_conditions(sheet, conditions)
    return sheet, replace(empty, conditions=conditions).noting(*notes, *others)


def marked(sheet: Sheet, name: str, default: bool = False) -> Bools:
    """A column of true and false, which may be absent."""
    if name not in sheet:
        return np.full(len(sheet.frame), default)
    true: Bools = look_up(sheet, name, _TRUTH | {"": int(default)}, "true or false") == 1
    return true


def mostly(true: Bools, person: Ints) -> Ints:
    """The people for whom something is true in more than half of their rows."""
    return np.flatnonzero(2 * np.bincount(person, true) > np.bincount(person))


def plain_number(text: str) -> str:
    """A whole number without the zeros that pandas adds (7.0) or a spreadsheet drops (007)."""
    whole = re.fullmatch(r"([0-9]+)(?:[.,]00?)?", text)
    return whole[1].lstrip("0") or "0" if whole else text


def _without(sheet: Sheet, unwanted: Bools, what: str) -> tuple[Sheet, list[str]]:
    if unwanted.all():
        raise InputError(f"{sheet.path}: every row is {what}")
    if not unwanted.any():
        return sheet, []
    note = f"Rows of {sheet.path.name} left out as {what}: {unwanted.sum()}."
    return sheet.where(~unwanted), [note]


def _no_trial(sheet: Sheet, answers: Mapping[str, str]) -> Bools:
    scenes = sheet.frame["scene"].unique()
    rows = sheet.frame["scene"].is_in(scenes.filter(is_missing(scenes)).to_list())
    for name, pattern in answers.items():
        if name in sheet and rows.any():
            rows &= ~sheet.frame[name].str.contains(pattern)
    return rows.to_numpy()


def _simulated_among_real(sheet: Sheet, mark: str = "simulated") -> Bools:
    simulated = marked(sheet, mark)
    return simulated & ~simulated.all()


_UNWANTED: dict[str, Callable[[Sheet], Bools]] = {
    "practice": lambda sheet: marked(sheet, "practice"),
    "not counted": lambda sheet: ~marked(sheet, "counted", default=True),
    "simulated": _simulated_among_real,
    "not a live eye": lambda sheet: _simulated_among_real(sheet, NOT_LIVE.name),
}


def _doubts(sheet: Sheet) -> Iterator[str]:
    """What was kept, but may not be what the user means."""
    file = sheet.path.name
    if marked(sheet, "simulated").any():
        yield SIMULATED
    if marked(sheet, NOT_LIVE.name).any():
        yield f"The gaze of {file} is simulated, replayed or a mouse."
    if "participant" in sheet:
        people = participants(sheet)[0]
        spellings = Counter(map(_fold, people))
        if alike := [name for name in people if spellings[_fold(name)] > 1]:
            yield f"Ids that differ only in case or zeros are different people: {listing(alike)}."
    if sheet.headers["scene"].casefold() == "trial":
        numbers = sheet.labels("scene")[0]
        if set(numbers) == {str(n + 1) for n in range(len(numbers))}:
            yield f"In {file}, trial is read as the world, not as the order."


def _fold(text: str) -> str:
    return plain_number(unicodedata.normalize("NFC", text).casefold())
