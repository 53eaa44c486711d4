"""Endless, numbered series of generated scenes: train, test and out of distribution."""

import importlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from caromlab.envs.checks import check_whole, convert
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task

SEEDS = {"train": 2**62 + 1, "test": 2**62 + 2, "ood": 2**62 + 3}
"""Each split has a series of its own, far from the seeds that people choose for stimuli."""
LENGTH = 2**62
MAX_SCENES = 100_000


class Series(NamedTuple):
    """How a task makes its splits. `caromlab.envs.<name>.splits` defines it as `SERIES`."""

    options: type[msgspec.Struct]
    """The generator's options."""
    difficulties: Mapping[str, Mapping[str, Any]]
    """The options that each level sets."""
    ood: Mapping[str, Any]
    """The options that take scenes out of the training distribution."""


class Split:
    """One split of a task. `layout` holds generator options, which win over the rest."""

    def __init__(
        self,
        task_name: str,
        name: str = "train",
        difficulty: str | None = None,
        layout: Mapping[str, Any] | None = None,
    ) -> None:
        self._task, self.name, self.seed = get_task(task_name), name, _choose("split", name, SEEDS)
        series: Series = importlib.import_module(f"caromlab.envs.{task_name}.splits").SERIES
        options = {
            **(series.ood if name == "ood" else {}),
            **(_choose("difficulty", difficulty, series.difficulties) if difficulty else {}),
            **(layout or {}),
        }
        self.options: Any = convert(options, series.options, "layout")

    def scenes(self, n: int, first: int = 0) -> list[Any]:
        """Scenes number `first` to `first + n - 1`, each named for the split and its number."""
        n = check_whole("the size of a fixed set", n, 1, MAX_SCENES)
        made = self._task.generate(n, self.seed, first=first, **asdict(self.options))
        return [replace(it, name=f"{self.name}_{number}") for number, it in enumerate(made, first)]


def split_scenes(
    task_name: str, split: str, n: int, difficulty: str | None = None, **layout: Any
) -> list[Any]:
    """The first n scenes of a split: those that an environment plays with `scenes=n`."""
    return Split(task_name, split, difficulty, layout).scenes(n)


def _choose(what: str, name: str, choices: Mapping[str, Any]) -> Any:
    if name not in choices:
        raise InputError(f"there is no {what} {name!r}; choose {', '.join(choices)}")
    return choices[name]
