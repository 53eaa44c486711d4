"""Group related scenes, and divide scenes into folds. A group is never split."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.envs.arrays import Ints
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task


def scene_groups(data: Dataset) -> Ints:
    """The groups of a data set's scenes, as `group_scenes` numbers them."""
    return group_scenes(data.task.name, data.scenes)


def group_scenes(task: str, scenes: Sequence[Any]) -> Ints:
    """Return a group number for each scene. Scenes that share a trait share a group."""
    parents = list(range(len(scenes)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_with: dict[Hashable, int] = {}
    for index, scene in enumerate(scenes):
        for trait in get_task(task).traits(scene):
            parents[root(index)] = root(first_with.setdefault(trait, index))
    return np.unique([root(index) for index in range(len(scenes))], return_inverse=True)[1]


def scene_folds(data: Dataset, k: int = 5, seed: int = 0) -> Ints:
    """The fold of each scene. The folds are random, and as equal in size as the groups allow."""
    groups = scene_groups(data)
    sizes = np.bincount(groups)
    if not 2 <= k <= len(sizes):
        raise InputError(f"{data.name}: {len(sizes)} unrelated scenes cannot make {k} folds")
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    fold_of_group, filled = np.empty_like(sizes), np.zeros(k, dtype=np.int64)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of_group[group] = filled.argmin()
        filled[filled.argmin()] += sizes[group]
    return fold_of_group[groups]
