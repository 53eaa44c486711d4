"""Turn a DATA argument (a study's name, a CSV or recordings) into a data set."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from caromlab.agents.data.conditions import choose_conditions, ready_for_models
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.exclusions import flag_people
from caromlab.agents.data.gaze_csv import add_gaze
from caromlab.agents.data.responses import load_responses
from caromlab.agents.data.studies import all_studies, checksums, load_study, study_folder
from caromlab.agents.scoring.scores import score
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import Paths, load_scenes

Source = str | os.PathLike[str]

_OWN_SCORES = {"p_correct": "accuracy", "mean_score": "mean_score"}
"""People's shares are of answers that they gave, so their `p_correct` is an accuracy."""
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")


def resolve_data(
    data: Dataset | Source | Sequence[Source],
    scenes: Paths = (),
    gaze: Source | None = None,
    exclude: Sequence[str] = (),
    conditions: Sequence[str] = (),
) -> Dataset:
    """Load a public study, a CSV of responses to `scenes`, or recordings and their folders.

    `gaze` is a CSV of gaze samples to go with the responses. No one is left out but `exclude`.
    `conditions` names those to analyse together, in place of the task's default.
    """
    return ready_for_models(load_data(data, scenes, gaze, exclude, conditions), conditions)


def load_data(
    data: Dataset | Source | Sequence[Source],
    scenes: Paths = (),
    gaze: Source | None = None,
    exclude: Sequence[str] = (),
    conditions: Sequence[str] = (),
) -> Dataset:
    """As `resolve_data`, but to describe people only, so that any condition will do."""
    dataset = (
        data
        if isinstance(data, Dataset)
        else _load([data] if isinstance(data, str | os.PathLike) else data, scenes, conditions)
    )
    if gaze is not None:
        dataset = add_gaze(dataset, gaze)
    if not exclude:
        return dataset
    dataset.person_indices(exclude)  # A mistyped id must not leave the person in.
    kept = dataset.select_people(person for person in dataset.people if person not in exclude)
    return kept.noting(f"Excluded as asked: {', '.join(exclude)}.")


def data_files(data: Sequence[Source], *others: Source | None) -> list[Source]:
    """The files and folders that data are read from, so that no output replaces them."""
    files = [*filter(None, (*data, *others))]
    for name in all_studies().keys() & set(data):
        files += [study_folder(name) / file for file in checksums(name)]
    return files


def remarks(data: Dataset) -> list[str]:
    """What a user must be told: what was left out, and who is in doubt but was kept."""
    doubts = (
        f"Participant {person} is included, but is flagged: {reason}. See --exclude."
        for person, reason in flag_people(data)
    )
    return [*data.notes, *doubts]


def summary(data: Dataset) -> dict[str, Any]:
    """A few figures by which to see that data were read as meant."""
    own = score(data, data.shares)
    result = {
        "task": data.task.name,
        "people": len(data.people) or int(data.counts.sum(axis=1).max()),
        "scenes": len(data.scenes),
        "trials": int(data.counts[data.starts[:-1]].sum()),
    } | {name: own[key] for key, name in _OWN_SCORES.items() if key in own}
    if any(data.conditions):
        result["condition"] = " + ".join(name or "default" for name in data.conditions)
    if data.rt_ms is not None:
        result["median_rt_ms"] = float(np.nanmedian(data.rt_ms))
    if data.gaze is not None:
        seen = np.isfinite(data.gaze.x + data.gaze.y)
        result |= {"gaze_samples": len(seen), "gaze_missing": int((~seen).sum())}
        result |= {f"gaze_mean_{a}": float(getattr(data.gaze, a)[seen].mean()) for a in "xy"}
    return result


def _load(sources: Sequence[Source], scenes: Paths, conditions: Sequence[str]) -> Dataset:
    if not sources:
        raise InputError(f"name the data: {', '.join(all_studies())}, a CSV or recordings")
    studies = [source for source in sources if isinstance(source, str) and source in all_studies()]
    paths = [Path(source) for source in sources if source not in studies]
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file, folder or study ({', '.join(all_studies())})")
        if path.suffix.lower() in _WORKBOOK_SUFFIXES:
            raise InputError(f"{path}: a workbook cannot be read; save the sheet as 'CSV UTF-8'")
    tables = [path for path in paths if path.suffix.lower() in _TABLE_SUFFIXES]
    if len(sources) > 1 and (studies or tables):
        raise InputError(f"{[*studies, *tables][0]}: give one study or one CSV, and nothing else")
    if tables:
        if not scenes:
            raise InputError(f"{tables[0]}: name the scenes that it refers to, with --scenes")
        return load_responses(tables[0], *load_scenes(scenes), conditions)
    if scenes:
        raise InputError(f"{sources[0]}: has its own scenes; --scenes goes with a CSV of responses")
    if studies:
        study = load_study(studies[0])
        choose_conditions(study.name, study.conditions, conditions)
        return study
    from caromlab.services.records.dataset import load_recordings

    return load_recordings(paths, conditions)
