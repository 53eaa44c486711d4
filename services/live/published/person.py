"""Read one person's trials from a public study."""

from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.data.studies import load_study
from caromlab.agents.data.trials import GAZE_COLUMNS
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError
from caromlab.envs.responses.base import Value


class PublishedTrial(NamedTuple):
    scene: Any
    condition: str
    practice: bool
    response: Value
    gaze: Floats
    """The samples, with the columns scene time, x and y."""


def published_trials(study: str, person: str) -> list[PublishedTrial]:
    """List a person's trials in the order shown.

    People whom the authors excluded are available too.
    """
    data = load_study(study)
    people = data.table["participant"].unique(maintain_order=True).to_list()
    if person not in people:
        raise InputError(f"{study} has no participant {person!r:.40}; it has {', '.join(people)}")
    return [
        PublishedTrial(
            data.scenes[row["scene_index"]],
            row["condition"],
            row.get("practice", False),
            row["response"],
            np.array([row[column] for column in GAZE_COLUMNS], float).T,
        )
        for row in data.table.filter(participant=person).sort("order").iter_rows(named=True)
    ]
