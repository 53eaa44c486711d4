"""The columns that every table of responses or gaze has: who, and on which scene."""

from collections.abc import Sequence

import numpy as np

from caromlab.agents.data.csv_reader import Column, Sheet
from caromlab.agents.data.dataset import Dataset, listing
from caromlab.envs.arrays import Ints

PARTICIPANT = Column("participant", ("participant_id", "subject", "subject_id", "person"))
SCENE = Column("scene", ("world", "table", "stimulus", "trial"))
PRACTICE = Column("practice", required=False)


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


def without_practice(sheet: Sheet) -> tuple[Sheet, Sequence[str]]:
    """Leave out the rows marked as practice, with a note."""
    if "practice" not in sheet:
        return sheet, ()
    truth = {"": 0, "0": 0, "false": 0, "no": 0, "1": 1, "true": 1, "yes": 1}
    practice = look_up(sheet, "practice", truth, "true or false") == 1
    if practice.all():
        raise sheet.error(0, "every row is marked as practice")
    note = f"Practice rows left out of {sheet.path.name}: {practice.sum()}."
    return sheet.where(~practice), [note] if practice.any() else ()
