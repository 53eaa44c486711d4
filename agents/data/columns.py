"""Read the columns that all tables of responses or gaze share, such as participant and scene."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.conditions import observed_condition, with_intervention
from caromlab.agents.data.csv_numbers import is_missing
from caromlab.agents.data.csv_reader import REASON, Column, Sheet, TableSource, read_cells
from caromlab.agents.data.dataset import SIMULATED, Dataset
from caromlab.agents.data.trials import TrialData
from caromlab.envs.arrays import Bools, Ints
from caromlab.envs.errors import InputError, listing
from caromlab.envs.task import Task

PARTICIPANT = Column("participant", ("participant_id", "subject", "subject_id", "person"))
SCENE = Column("scene", ("world", "table", "stimulus", "trial"))
TIME = Column("trial_time_s", ("time_s", "time"), numeric=True, seconds=True)
"""An export has both: its time_s is on the session's clock."""
NOT_LIVE = Column("gaze_simulated", required=False)
"""Only tables of gaze ask for it: a response counts wherever its gaze came from."""

_INTERVENTION = "hook_and_limit"
_MARKS = (
    *(Column(name, required=False, is_label=True) for name in ("practice", "simulated")),
    *(Column(name, required=False) for name in ("counted", "condition", _INTERVENTION)),
)
_TRUTH = dict.fromkeys(("true", "1", "yes"), 1) | dict.fromkeys(("false", "0", "no"), 0)


def participants(sheet: Sheet) -> tuple[list[str], Ints]:
    """Return the participants' ids, and each row's index among them."""
    ids, row_id = sheet.labels("participant")
    valid = np.array([name != "" and not re.search(r"[\x00-\x1f]", name) for name in ids])
    sheet.require("participant", valid[row_id], "an id, without control characters")
    # macOS and Windows spell accents with different characters.
    names = [unicodedata.normalize("NFC", name) for name in ids]
    people = {name: i for i, name in enumerate(dict.fromkeys(names))}
    return list(people), np.array([people[name] for name in names])[row_id]


def scene_indices(sheet: Sheet, task: Task[Any], names: Sequence[str]) -> Ints:
    """Return each row's index in `names`. A row that does not count may get -1."""
    prefix = get_analysis(task.name).csv.scene_prefix
    index = {name.removeprefix(prefix): i for i, name in enumerate(names)}
    index |= {name: i for i, name in enumerate(names)}
    return look_up(sheet, "scene", index, f"one of the scenes given ({listing(names, 3)})")


def bare_trials(sheet: Sheet, empty: Dataset, scene: Ints, rows: Ints) -> Iterator[TrialData]:
    """Yield a trial for each of these rows, with its response still to be filled in."""
    who: Sequence[str | None] = [None] * len(rows)
    if "participant" in sheet:
        people, person = participants(sheet)
        empty.check_size(len(people))
        who = [people[i] for i in person[rows]]
    cells, none = sheet.frame[rows], np.empty(0, np.int64)
    conditions = cells["condition"].to_list() if "condition" in sheet else [""] * len(rows)
    if _INTERVENTION in sheet and sheet.frame[_INTERVENTION].filter(sheet.counted).n_unique() > 1:
        conditions = list(map(with_intervention, conditions, cells[_INTERVENTION]))
    for name, index, condition, reason, scene_name in zip(
        who, scene[rows].tolist(), conditions, cells[REASON], cells["scene"], strict=True
    ):
        yield TrialData(
            name, index, none, condition=condition, reason=reason, scene_name=scene_name
        )


def look_up(sheet: Sheet, name: str, index: dict[str, int], expected: str) -> Ints:
    """Map a text column through `index`. Case and zeros are ignored if that is unambiguous."""
    folded: dict[str, int] = {}
    for label, value in index.items():
        folded[fold_spelling(label)] = (
            value if folded.get(fold_spelling(label), value) == value else -1
        )
    labels, codes = sheet.labels(name)
    found = np.array([index.get(text, folded.get(fold_spelling(text), -1)) for text in labels])
    values: Ints = found[codes]
    sheet.require(name, values >= 0, expected)
    return values


def read_trials(
    source: TableSource,
    task: Task[Any],
    columns: Sequence[Column],
    answers: Mapping[str, str],
) -> tuple[Sheet, list[str]]:
    """Read a table as text, with a reason for each row that does not count, and with notes.

    `answers` has, by column, the pattern of an answer. A row with neither a scene nor an answer
    is no trial: experiment programs write such rows for instructions and breaks. A table that
    has answers is one of responses, and its further columns are read too.
    """
    aliases = get_analysis(task.name).csv.aliases
    columns = [
        c._replace(aliases=(*c.aliases, *aliases.get(c.name, ()))) for c in (*columns, *_MARKS)
    ]
    sheet, notes = read_cells(source, columns, further=bool(answers)), []
    if (no_trial := _no_trial(sheet, answers)).all():
        raise InputError(f"{sheet.path}: every row is without a scene")
    if no_trial.any():
        notes.append(f"Rows of {sheet.path.name} left out as without a scene: {no_trial.sum()}.")
        sheet = sheet.where(~no_trial)
    sheet = sheet.not_counting(marked(sheet, "practice"), "practice")
    sheet = sheet.not_counting(~marked(sheet, "counted", default=True), "marked as not counted")
    for mark, reason in (("simulated", "simulated"), (NOT_LIVE.name, "not a live eye")):
        if not (rows := marked(sheet, mark))[sheet.counted].all():
            sheet = sheet.not_counting(rows, reason)
    if not sheet.counted.any():
        reasons = " or ".join(sheet.labels(REASON)[0])
        raise InputError(f"{sheet.path}: every row is {reasons}")
    if task.questions and answers:
        notes += _check_questions(sheet, task)
    return sheet, [*notes, *_warnings(sheet.where(sheet.counted))]


def marked(sheet: Sheet, name: str, default: bool = False) -> Bools:
    """Read a column of true and false. If it is absent, every row gets the default."""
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


def _check_questions(sheet: Sheet, task: Task[Any]) -> list[str]:
    """Refuse a mistyped question, which would pass for a label of the default one."""
    note = f"Where {sheet.path.name} names no question, it is taken to be {task.conditions[0]}."
    if "condition" not in sheet:
        return [note]
    names, codes = sheet.labels("condition")
    known = np.array([bool(observed_condition(task, name)) for name in names])
    sheet.require("condition", known[codes], f"one of {', '.join(task.questions)}")
    return [note] if "" in names else []


def _no_trial(sheet: Sheet, answers: Mapping[str, str]) -> Bools:
    scenes = sheet.frame["scene"].unique()
    rows = sheet.frame["scene"].is_in(scenes.filter(is_missing(scenes)).to_list())
    for name, pattern in answers.items():
        if name in sheet and rows.any():
            rows &= ~sheet.frame[name].str.contains(pattern)
    return rows.to_numpy()


def _warnings(sheet: Sheet) -> Iterator[str]:
    """Yield notes about data that were kept, but may not be what the user means."""
    file = sheet.path.name
    if marked(sheet, "simulated").any():
        yield SIMULATED
    if marked(sheet, NOT_LIVE.name).any():
        yield f"The gaze of {file} is simulated, replayed or a mouse."
    if "participant" in sheet:
        people = participants(sheet)[0]
        spellings = Counter(map(fold_spelling, people))
        if alike := [name for name in people if spellings[fold_spelling(name)] > 1]:
            yield f"Ids that differ only in case or zeros are different people: {listing(alike)}."
    if sheet.headers["scene"].casefold() == "trial":
        numbers = sheet.labels("scene")[0]
        if set(numbers) == {str(n + 1) for n in range(len(numbers))}:
            yield f"In {file}, trial is read as the scene, not as the order."


def fold_spelling(text: str) -> str:
    """Text without the differences that a spreadsheet or a typist may bring to a name."""
    return plain_number(unicodedata.normalize("NFC", text).casefold())
