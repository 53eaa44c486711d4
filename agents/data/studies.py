"""The public studies: who made them, where they come from, and how they are read."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.choice_csv import read_choices
from caromlab.agents.data.csv_reader import Column, read_csv
from caromlab.agents.data.dataset import Dataset, listing, without_responses
from caromlab.agents.data.key_csv import read_keys
from caromlab.agents.data.trials import Trial, fill
from caromlab.envs.bumper.table import GREEN, RED
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import load_scenes
from caromlab.envs.task import get_task

_JTAP_FRAMES_PER_STEP = 3
_JTAP_COLUMNS = (
    Column("participant", ("session_id",)),
    *(Column(name, numeric=True) for name in ("frame", "red", "green")),
)


class Study(NamedTuple):
    task: str
    credit: str
    licence: str
    origins: Mapping[str, str]
    """From a subfolder here to `owner/repository/commit/folder/` on GitHub, most specific first."""
    read: Callable[[Path, Dataset], Dataset]
    qualitative: tuple[str, ...] = ()
    """The tables that were designed to have an unreachable target."""


def _read_jtap(folder: Path, empty: Dataset) -> Dataset:
    def trials() -> Iterator[Trial]:
        for index, scene in enumerate(empty.scenes):
            sheet = read_csv(folder / scene.name / "human_data.csv", _JTAP_COLUMNS)
            people, person = columns.participants(sheet)
            frame = sheet.numbers("frame").astype(int)
            red, green = sheet.numbers("red") == 1, sheet.numbers("green") == 1
            keys = np.zeros((len(people), frame.max() + 1), dtype=np.int64)
            keys[person, frame] = RED * (red & ~green) + GREEN * (green & ~red)
            polls = _JTAP_FRAMES_PER_STEP * (1 + np.arange(len(empty.rows_of(index))))
            for name, held in zip(people, keys.take(polls, axis=1, mode="clip"), strict=True):
                yield Trial(name, index, held)

    return fill(empty, trials())


_PLINKO_WORLDS = "tepzhang/plinko_nn/ef5f0bba93ac104cdc2778c667ff44ef35b61016"
_PLINKO_PEOPLE = "cicl-stanford/multimodal_plinko/319f5b52e0f34d21a97976717bf34e0ddfd77cb6"
_BUMPER = "kasmith/cbmm-project-christmas/2543eaf9ab57f31d68fef8a9f5d629ce0116ca1a"
_JTAP = "probcomp/jtap-mice/6c3f047cd0e037af8c7d19356c51747ae74259ee"

STUDIES = {
    "plinko2022": Study(
        task="plinko",
        credit="Beller, Xu, Linderman and Gerstenberg (2022): 30 people on 150 worlds",
        licence="MIT for the responses (cicl-stanford/multimodal_plinko); "
        "none is stated for the worlds (tepzhang/plinko_nn)",
        origins={
            "worlds/": f"{_PLINKO_WORLDS}/data/human_trials_raw/",
            "": f"{_PLINKO_PEOPLE}/data/human_data/inference/",
        },
        read=lambda folder, empty: read_choices(folder / "vision_judgment_rt.csv", empty),
    ),
    "bumper2016": Study(
        task="bumper",
        credit="Kevin Smith's 2016 rerun of the task of Smith, Dechter, Tenenbaum and Vul (2013): "
        "98 people on 100 tables",
        licence="MIT (kasmith/cbmm-project-christmas)",
        origins={"tables/": f"{_BUMPER}/psiturk-rg/templates/trials/", "": f"{_BUMPER}/data/"},
        read=lambda folder, empty: read_keys(folder / "ModelFits.csv", empty),
        qualitative=("QTr1", "QTr2", "QTr3", "QTr4", "QTr5"),
    ),
    "jtap2025": Study(
        task="bumper",
        credit='Dasgupta and others (2025), "Seeing through Occlusion": 59 people on 50 tables',
        licence="Apache-2.0 (probcomp/jtap-mice)",
        origins={"": f"{_JTAP}/assets/stimuli/cogsci_2025_trials/"},
        read=_read_jtap,
    ),
}


def get_study(name: str) -> Study:
    if name not in STUDIES:
        raise InputError(f"there is no study {name!r}; choose from {', '.join(STUDIES)}")
    return STUDIES[name]


def study_folder(name: str) -> Path:
    """Where a study's files are kept: under CAROMLAB_DATA if that is set, else in the cache."""
    get_study(name)
    if root := os.environ.get("CAROMLAB_DATA"):
        return Path(root, name).expanduser()
    import pooch

    return Path(pooch.os_cache("caromlab"), name)


@cache
def checksums(name: str) -> Mapping[str, str | None]:
    """Each file of a study with its SHA-256, or None if the file is checked by its shape."""
    return dict(json.loads((files(__package__) / "checksums.json").read_bytes())[name])


def missing_files(name: str) -> list[str]:
    folder = study_folder(name)
    return [file for file in checksums(name) if not (folder / file).is_file()]


def changed_files(name: str) -> list[str]:
    """The files that are there, but are not as published."""
    folder = study_folder(name)
    return [
        file
        for file, checksum in checksums(name).items()
        if checksum
        and (folder / file).is_file()
        and hashlib.sha256((folder / file).read_bytes()).hexdigest() != checksum
    ]


def load_study(name: str) -> Dataset:
    """Read a public study from `study_folder(name)`."""
    study, folder = get_study(name), study_folder(name)
    if missing := missing_files(name):
        raise InputError(f"{folder}: lacks {listing(missing, 2)}; run `caromlab data get {name}`")
    scene_files = [folder / file for file in checksums(name) if file.endswith(".json")]
    empty = without_responses(name, *load_scenes(scene_files, get_task(study.task)))
    if changed := changed_files(name):
        empty = empty.noting(f"These files differ from the published ones: {listing(changed)}.")
    return study.read(folder, empty)
