"""Load human data from a public study's name, a CSV file or recordings, and summarise them."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from caromlab.agents.data.csv_reader import TableSource
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.exclusions import flag_people
from caromlab.agents.data.gaze_csv import add_gaze
from caromlab.agents.data.response_csv import load_responses
from caromlab.agents.data.studies import all_studies, checksums, load_study, study_folder
from caromlab.envs.checks import as_list
from caromlab.envs.errors import InputError, listing
from caromlab.envs.files.outputs import PathLike
from caromlab.envs.scene_files import resolve_scenes
from caromlab.envs.task import BaseScene

SceneSource = PathLike | BaseScene | Iterable[PathLike] | Iterable[BaseScene]

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")


def load_data(
    data: Any,
    scenes: SceneSource = (),
    gaze: Any = None,
    exclude: str | Sequence[str] = (),
    conditions: str | Sequence[str] = (),
) -> Dataset:
    """Load people's responses from a public study, a table or recordings.

    The result keeps every trial, including repeats and trials that analyses will leave out.

    Parameters
    ----------
    data
        The name of a public study, a CSV file of responses, or recordings. Recordings may be
        files, folders or a result of `load_recording`. You can also pass a `Dataset`, or anything
        that `polars.DataFrame` accepts, with the columns of a CSV of responses.
    scenes
        The scenes that a CSV file or a data frame refers to, as objects, files or folders.
    gaze
        A CSV file or a data frame with the gaze samples that belong to the responses.
    exclude
        The ids of participants whom analyses should leave out.
    conditions
        The conditions to keep. Analyses then pool them. By default, all conditions are kept and
        none are pooled.

    Returns
    -------
    Dataset
        The trials and their scenes.

    Raises
    ------
    InputError
        If the data cannot be read, or if an excluded participant is not in them.

    Examples
    --------
    >>> data = cl.load_data("plinko2022", exclude=["12"])
    >>> data
    <Dataset plinko2022: plinko, 150 scenes, 29 people, 4350 of 4500 trials count>
    >>> data.trials.select("participant", "scene", "response", "rt_ms").row(0)
    ('1', 'world_1', '2', 1093.0)
    """
    dataset = _load(data, as_list(scenes))
    if gaze is not None:
        dataset = add_gaze(dataset, gaze if isinstance(gaze, str | os.PathLike) else _frame(gaze))
    if excluded := [str(person) for person in as_list(exclude)]:
        dataset.person_indices(excluded)  # A mistyped id must not leave the person in.
        if set(excluded) == set(dataset.people):
            raise InputError(f"{dataset.name}: no one is left to analyse")
        out = pl.col("participant").is_in(excluded)
        reason = pl.col("reason").fill_null(pl.when(out).then(pl.lit("excluded")))
        table = dataset.table.with_columns(reason=reason, counted=reason.is_null())
        dataset = dataset.with_table(table).noting(f"Excluded as asked: {', '.join(excluded)}.")
    return dataset.for_analysis(asked) if (asked := as_list(conditions)) else dataset


def resolve_data(
    data: Any,
    scenes: SceneSource = (),
    gaze: Any = None,
    exclude: str | Sequence[str] = (),
    conditions: str | Sequence[str] = (),
) -> Dataset:
    """Load data with `load_data`, and choose the conditions with `Dataset.for_analysis`."""
    return load_data(data, scenes, gaze, exclude).for_analysis(conditions)


def data_files(data: Sequence[PathLike], *others: PathLike | None) -> list[PathLike]:
    """The files and folders that data are read from, so that no output replaces them."""
    files = [*filter(None, (*data, *others))]
    for name in all_studies().keys() & set(data):
        files += [study_folder(name) / file for file in checksums(name)]
    return files


def remarks(data: Dataset) -> list[str]:
    """List what the user must know: which trials are left out, and who is flagged but kept."""
    flagged = (
        f"Participant {person} is included, but is flagged: {reason}. See --exclude."
        for person, reason in flag_people(data)
    )
    return [*data.notes, *flagged]


def summary(data: Dataset) -> dict[str, Any]:
    """Give a few counts and means, so that the user can check that the data were read right."""
    result: dict[str, Any] = {"task": data.task.name, "people": len(data.people)}
    result |= {"scenes": data.scene_count, "trials": len(data.counted)}
    if len(data.conditions) > 1 and not data.pooled:
        parts = {name or "default": summary(part) for name, part in data.by_condition().items()}
        totals = {key: sum(part[key] for part in parts.values()) for key in ("people", "trials")}
        return result | ({} if data.people else totals) | {"conditions": parts}
    if not data.people:
        responses = data.counts.sum(axis=1)
        result |= {"people": int(responses.max()), "trials": int(responses[data.starts[:-1]].sum())}
    response, shares = data.task.response, np.split(data.shares, data.starts[1:-1])
    name = "mean_score" if response.score_name == "score" else response.score_name
    result[name] = float(np.mean([*map(response.expected_score, shares, data.answers)]))
    if any(data.conditions):
        result["condition"] = " + ".join(name or "default" for name in data.conditions)
    if repeats := len(data.counted) - data.counted.n_unique(["participant", "scene_index"]):
        result["repeated_viewings"] = repeats
    if data.rt_ms is not None:
        result["median_rt_ms"] = data.counted["rt_ms"].median()
    if data.gaze is not None:
        seen = np.isfinite(data.gaze.x + data.gaze.y)
        result |= {"gaze_samples": len(seen), "gaze_missing": int((~seen).sum())}
        result |= {f"gaze_mean_{a}": float(getattr(data.gaze, a)[seen].mean()) for a in "xy"}
    return result


def _frame(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.LazyFrame):
        return table.collect()
    try:
        return pl.DataFrame(table, strict=False, infer_schema_length=None)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"data are a study, files or a table; this is none: {cause}") from None


def _read_table(table: TableSource, scenes: list[Any]) -> Dataset:
    if not scenes:
        name = "a data frame" if isinstance(table, pl.DataFrame) else table
        raise InputError(f"{name}: name the scenes that it refers to, with --scenes")
    task, scenes = resolve_scenes(scenes)
    if twice := [name for name, count in Counter(s.name for s in scenes).items() if count > 1]:
        raise InputError(f"several scenes are called {listing(twice)}")
    return load_responses(table, task, scenes)


def _load(data: Any, scenes: list[Any]) -> Dataset:
    if isinstance(data, Dataset):
        if scenes:
            raise InputError(f"{data.name}: has its own scenes")
        return data
    data = getattr(data, "files", data)  # The result of `load_recording` stands for its files.
    sources = list(data) if isinstance(data, list | tuple | Iterator) else [data]
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        return _read_table(_frame(sources if isinstance(data, Iterator) else data), scenes)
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
        return _read_table(tables[0], scenes)
    if scenes:
        raise InputError(f"{sources[0]}: has its own scenes; --scenes goes with a CSV of responses")
    if studies:
        return load_study(studies[0])
    from caromlab.services.records.dataset import load_recordings

    return load_recordings(paths)
