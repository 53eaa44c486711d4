"""The public studies: who made them, where they come from, and how they are read."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from caromlab.agents.data.analysis import PublishedStudy, analyses
from caromlab.agents.data.dataset import Dataset, without_responses
from caromlab.envs.errors import InputError, check_known, listing
from caromlab.envs.scene_files import load_scenes
from caromlab.envs.task import get_task


@cache
def all_studies() -> Mapping[str, PublishedStudy]:
    """The studies of every installed task, by name."""
    return {
        name: study._replace(task=analysis.task.name)
        for analysis in analyses()
        for name, study in analysis.studies.items()
    }


def get_study(name: str) -> PublishedStudy:
    return all_studies()[check_known("study", name, all_studies())]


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
    return dict(json.loads(get_study(name).checksums.read_bytes())[name])


def missing_files(name: str) -> list[str]:
    folder = study_folder(name)
    return [file for file in checksums(name) if not (folder / file).is_file()]


def is_personal(name: str, file: str) -> bool:
    """Whether a file holds one person. It is kept without their details, so it has no checksum."""
    pattern = get_study(name).personal_files
    return pattern is not None and fnmatchcase(file, pattern)


def needed_files(name: str) -> list[str]:
    """The missing files without which a study cannot be read. One person's file is enough."""
    missing = missing_files(name)
    has_people = any(is_personal(name, file) and file not in missing for file in checksums(name))
    return [file for file in missing if not (has_people and is_personal(name, file))]


def changed_files(name: str) -> list[str]:
    """The files that are there, but are not as published. Personal files are not compared."""
    folder = study_folder(name)
    return [
        file
        for file, checksum in checksums(name).items()
        if checksum
        and not is_personal(name, file)
        and (folder / file).is_file()
        and hashlib.sha256((folder / file).read_bytes()).hexdigest() != checksum
    ]


def study_scenes(name: str) -> Sequence[Any]:
    """The scenes of a study whose files are at hand, without its people."""
    study, folder = get_study(name), study_folder(name)
    if study.read_scenes:
        return study.read_scenes(folder)
    files = [folder / file for file in checksums(name) if file.endswith(".json")]
    return load_scenes(files, get_task(study.task))[1]


def load_study(name: str) -> Dataset:
    """Read a public study from `study_folder(name)`."""
    study, folder = get_study(name), study_folder(name)
    advice = f"run `caromlab data get {name}`"
    if needed := needed_files(name):
        raise InputError(f"{folder}: lacks {listing(needed, 2)}; {advice}")
    empty = without_responses(name, get_task(study.task), study_scenes(name))
    if missing := missing_files(name):
        empty = empty.noting(f"People whose files are missing: {len(missing)}; {advice}.")
    if changed := changed_files(name):
        empty = empty.noting(f"These files differ from the published ones: {listing(changed)}.")
    return study.read(folder, empty)
