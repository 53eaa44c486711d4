"""The public studies of the bumper table, and the signs that a person did not do the task."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from caromlab.agents.data import columns
from caromlab.agents.data.analysis import PublishedStudy
from caromlab.agents.data.csv_reader import Column, read_csv
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.key_csv import read_keys
from caromlab.agents.data.trials import TrialData
from caromlab.envs.bumper.table import GREEN, NONE, RED

_BUMPER = "kasmith/cbmm-project-christmas/2543eaf9ab57f31d68fef8a9f5d629ce0116ca1a"
_JTAP = "probcomp/jtap-mice/6c3f047cd0e037af8c7d19356c51747ae74259ee"
_JTAP_FRAMES_PER_STEP = 3
_JTAP_COLUMNS = (
    Column("participant", ("session_id",)),
    *(Column(name, numeric=True) for name in ("frame", "red", "green", "trial_id")),
)


def _read_jtap(folder: Path, empty: Dataset) -> Dataset:
    started: list[float] = []  # The experiment numbered all trials in the order of their start.

    def trials() -> Iterator[TrialData]:
        for index, scene in enumerate(empty.scenes):
            sheet = read_csv(folder / scene.name / "human_data.csv", _JTAP_COLUMNS)
            people, person = columns.participants(sheet)
            frame = sheet.numbers("frame").astype(int)
            red, green = sheet.numbers("red") == 1, sheet.numbers("green") == 1
            keys = np.zeros((len(people), frame.max() + 1), dtype=np.int64)
            keys[person, frame] = RED * (red & ~green) + GREEN * (green & ~red)
            polls = _JTAP_FRAMES_PER_STEP * (1 + np.arange(len(empty.rows_of(index))))
            started.extend(sheet.numbers("trial_id")[np.unique(person, return_index=True)[1]])
            for name, held in zip(people, keys.take(polls, axis=1, mode="clip"), strict=True):
                yield TrialData(name, index, held)

    read = list(trials())
    starts = pl.DataFrame({"person": [trial.person for trial in read], "order": started})
    return empty.with_trials(read, starts.select(pl.col("order").rank().over("person").cast(int)))


UNCHANGING_KEY_SHARE = 0.4
"""Below a half, to catch someone who gives up midway, as one person did in the 2013 study."""


def flags(data: Dataset) -> Iterator[str]:
    """Each reason to think that the one person in `data` did not do the task."""
    series = data.counted["outcomes"].to_list()
    unchanging = [keys[0] for keys in series if len(set(keys)) == 1]
    # Colours swap between trials, so one held key shows as red in some and green in others.
    for habit, among in (("held one key throughout", (RED, GREEN)), ("pressed no key in", (NONE,))):
        count = sum(key in among for key in unchanging)
        if count >= UNCHANGING_KEY_SHARE * len(series):
            yield f"{habit} {count} of {len(series)} trials"


QUALITATIVE = {"bumper2016": ("QTr1", "QTr2", "QTr3", "QTr4", "QTr5")}
"""The tables that were designed to have an unreachable target."""

STUDIES = {
    "bumper2016": PublishedStudy(
        checksums=files(__package__) / "checksums.json",
        credit="Kevin Smith's 2016 rerun of the task of Smith, Dechter, Tenenbaum and Vul (2013): "
        "98 people on 100 tables",
        licence="MIT (kasmith/cbmm-project-christmas)",
        origins={"tables/": f"{_BUMPER}/psiturk-rg/templates/trials/", "": f"{_BUMPER}/data/"},
        read=lambda folder, empty: read_keys(folder / "ModelFits.csv", empty),
    ),
    "jtap2025": PublishedStudy(
        checksums=files(__package__) / "checksums.json",
        credit='Dasgupta and others (2025), "Seeing through Occlusion": 59 people on 50 tables',
        licence="Apache-2.0 (probcomp/jtap-mice)",
        origins={"": f"{_JTAP}/assets/stimuli/cogsci_2025_trials/"},
        read=_read_jtap,
    ),
}
