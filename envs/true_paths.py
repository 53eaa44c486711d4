"""The true paths of many scenes as one table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from caromlab.envs.task import S, Task


def true_path_columns(task: Task[S], scenes: Sequence[S], engine: str) -> dict[str, Any]:
    """The column `scene`, then the task's own."""
    paths = [task.true_path(scene, engine) for scene in scenes]
    names = [scene.name for scene, path in zip(scenes, paths, strict=True) for _ in path["x"]]
    return {"scene": names} | {key: np.concatenate([it[key] for it in paths]) for key in paths[0]}
