"""The public study of the collision task."""

from importlib.resources import files
from pathlib import Path

import numpy as np

from caromlab.agents.collision import study_files
from caromlab.agents.collision.study_files import (
    CLIPS,
    ON_LARGER_SCREEN,
    PRACTICE_CLIPS,
    StudyPerson,
)
from caromlab.agents.data.analysis import PublishedStudy
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.studies import study_folder
from caromlab.envs.collision.clip import FPS, FRAMES, VIEWINGS

NAME = "collision2017"
_ORIGIN = "tobiasgerstenberg/eye_tracking_causality/87e9dcb57509a4f53e6fa5fc8c468888ee014b97"
_EXCLUDED = "excluded by the authors for lost gaze"


def study_people() -> list[StudyPerson]:
    """Each participant's gaze and ratings as arrays, with those whom the authors excluded."""
    return study_files.read_people(study_folder(NAME))


def _read(folder: Path, empty: Dataset) -> Dataset:
    """A trial is two viewings and one rating. Its gaze runs on through both viewings."""
    import polars as pl

    from caromlab.agents.data.trials import TrialData

    people, time_s = study_files.read_people(folder), np.arange(VIEWINGS * FRAMES) / FPS
    trials = [
        TrialData(
            person.name,
            clip,
            empty.task.response.outcomes_of(person.rating[clip]),
            gaze=np.column_stack([time_s, person.gaze[clip].reshape(-1, 2)]),
            condition=person.question,
            reason=_EXCLUDED if person.excluded else None,
            response=person.rating[clip, None],
        )
        for person in people
        for clip in np.argsort(person.order).tolist()
    ]
    labels = [
        pl.Series("practice", [trial.scene + 1 in PRACTICE_CLIPS for trial in trials], pl.Boolean),
        pl.Series(
            "excluded_by_authors", [p.excluded for p in people for _ in range(CLIPS)], pl.Boolean
        ),
    ]
    notes = ["Clips 19 and 20 were for practice. Analyses leave them out."]
    if any(person.name == ON_LARGER_SCREEN for person in people):
        notes += [f"Participant {ON_LARGER_SCREEN} had a larger screen, which is allowed for."]
    return empty.with_trials(trials, labels).noting(*notes)


STUDIES = {
    NAME: PublishedStudy(
        checksums=files(__package__) / "checksums.json",
        credit="Gerstenberg, Peterson, Goodman, Lagnado and Tenenbaum (2017): "
        "40 people on 20 clips, with their gaze",
        licence="CC0 for the study's OSF project (8q4jv); "
        "none is stated for its repository (tobiasgerstenberg/eye_tracking_causality)",
        origins={"mat/": f"{_ORIGIN}/data/raw/mat/", "": f"{_ORIGIN}/code/R/"},
        read=_read,
        read_scenes=study_files.read_clips,
        personal_files=study_files.PERSONAL_FILES,
        anonymise=study_files.anonymise,
    ),
}
