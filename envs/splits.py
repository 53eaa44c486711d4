"""Endless, numbered series of generated scenes: train, test and out of distribution."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from caromlab.envs.checks import check_whole
from caromlab.envs.errors import InputError, check_known
from caromlab.envs.task import get_task

SEEDS = {"train": 2**62 + 1, "test": 2**62 + 2, "ood": 2**62 + 3}
"""Each split has a series of its own, far from the seeds that people choose for stimuli."""
LENGTH = 2**62
MAX_SCENES = 100_000


class Split:
    """One split of a task. The generator options in `layout` override all others."""

    def __init__(
        self,
        task_name: str,
        name: str = "train",
        difficulty: str | None = None,
        layout: Mapping[str, Any] | None = None,
    ) -> None:
        self._task, self.name = get_task(task_name), check_known("split", name, SEEDS)
        self.seed, levels = SEEDS[name], self._task.difficulties
        self.options: dict[str, Any] = {
            **(self._task.ood if name == "ood" else {}),
            **(levels[check_known("difficulty", difficulty, levels)] if difficulty else {}),
            **(layout or {}),
        }
        if clash := self.options.keys() & {"n", "seed", "first"}:
            raise InputError(f"layout: {clash.pop()!r} is not an option of the generator")

    def scenes(self, n: int, first: int = 0) -> list[Any]:
        """Scenes number `first` to `first + n - 1`, each named for the split and its number."""
        n = check_whole("the size of a fixed set", n, 1, MAX_SCENES)
        made = self._task.generate(n, self.seed, first=first, **self.options)
        return [replace(it, name=f"{self.name}_{number}") for number, it in enumerate(made, first)]


def split_scenes(
    task_name: str, split: str, n: int, difficulty: str | None = None, **layout: Any
) -> list[Any]:
    """Return the first `n` scenes of a split, which an environment plays with `scenes=n`."""
    return Split(task_name, split, difficulty, layout).scenes(n)
