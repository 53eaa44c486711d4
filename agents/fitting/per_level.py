"""Fit or compare separately for each level of some labels."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import polars as pl

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_folds
from caromlab.agents.data.levels import Level, level_name, level_text, split_data
from caromlab.agents.fitting.compare import Comparison
from caromlab.agents.fitting.fit import Fit
from caromlab.agents.fitting.fit_file import check_fit_path
from caromlab.agents.stats.frames import Tabular
from caromlab.envs.errors import listing
from caromlab.envs.files.outputs import Permission
from caromlab.envs.numbering import numbered

R = TypeVar("R", Fit, Comparison)

_LONGEST_SUFFIX = 80


class PerLevel(Tabular, Mapping[Any, R], Generic[R]):
    """The result of `fit` or `compare` with `by`: a mapping from each level to its result.

    A key is a value of the label. With several labels, a key is a tuple of their values.
    """

    def __init__(self, by: Sequence[str], levels: Mapping[Level, R]) -> None:
        self.by = tuple(by)
        self.levels: dict[Level, R] = dict(levels)

    def __getitem__(self, key: Any) -> R:
        return self.levels[(key,) if len(self.by) == 1 else key]

    def __iter__(self) -> Iterator[Any]:
        return (level[0] if len(self.by) == 1 else level for level in self.levels)

    def __len__(self) -> int:
        return len(self.levels)

    def __repr__(self) -> str:
        return f"<Results for {listing([f'({level_name(self.by, it)})' for it in self.levels], 5)}>"

    def to_frame(self) -> pl.DataFrame:
        """Join the tables of all levels, and add a column for each label."""
        return self._joined([result.to_frame() for result in self.levels.values()])

    def people_frame(self) -> pl.DataFrame:
        """Join the `people_frame` tables of all levels, and add a column for each label."""
        return self._joined([result.people_frame() for result in self.levels.values()])

    def _joined(self, frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
        whole = pl.concat(frames, how="diagonal_relaxed")
        rows = [
            level for level, frame in zip(self.levels, frames, strict=True) for _ in frame.rows()
        ]
        names = [f"label_{name}" if name in whole.columns else name for name in self.by]
        labels = pl.DataFrame(rows, names, orient="row", infer_schema_length=None)
        return labels.hstack(whole) if names else whole

    def save(
        self: "PerLevel[Fit]", path: str | os.PathLike[str], overwrite: Permission = False
    ) -> list[Path]:
        """Write one fit file for each level, with the level in its name. Return the paths."""
        paths = check_level_paths(Path(path), self.by, self.levels, overwrite)
        for file, fit in zip(paths, self.levels.values(), strict=True):
            fit.save(file, overwrite)
        return paths


def per_level(
    work: Callable[[Dataset], R], data: Dataset, by: Sequence[str], folds: int
) -> PerLevel[R]:
    """Do the work on each level's trials."""
    parts = split_data(data, by)
    for part in parts.values() if folds > 1 else ():
        scene_folds(part, folds)  # Too few scenes in the last level should not cost an hour.
    return PerLevel(by, {level: work(part) for level, part in parts.items()})


def level_paths(path: Path, by: Sequence[str], levels: Iterable[Level]) -> list[Path]:
    """A file for each level, such as fit-speed-2.json. They differ even where case is ignored."""
    words = [[f"{k}-{level_text(v)}" for k, v in zip(by, level, strict=True)] for level in levels]
    ends = [re.sub(r"[^\w.-]+", "_", "-".join(each))[:_LONGEST_SUFFIX] for each in words]
    if len({end.casefold() for end in ends}) < len(ends):
        ends = [f"{number}-{end}" for number, end in enumerate(ends, 1)]
    return [path.with_name(f"{path.stem}-{end}{path.suffix}") if by else path for end in ends]


def unused_level_path(stem: str, by: Sequence[str], levels: Collection[Level]) -> Path:
    """A name for which none of `level_paths` exists: `stem`, then `stem-2` and so on."""
    paths = (Path(f"{name}.json") for name in numbered(stem))
    return next(it for it in paths if not any(map(os.path.lexists, level_paths(it, by, levels))))


def check_level_paths(
    path: Path, by: Sequence[str], levels: Iterable[Level], overwrite: Permission
) -> list[Path]:
    """As `level_paths`, but say why one of the fits could not be saved."""
    paths = level_paths(path, by, levels)
    for file in paths:
        check_fit_path(file, overwrite)
    return paths
