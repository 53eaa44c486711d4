"""Plinko as a task."""

from typing import Any

import numpy as np

from caromlab.envs.plinko.documents import from_document, import_world, recognises, to_document
from caromlab.envs.plinko.drops import true_drop
from caromlab.envs.plinko.generator import default_worlds, generate
from caromlab.envs.plinko.observation import observe
from caromlab.envs.plinko.world import World
from caromlab.envs.scene_files import Paths, load_scenes
from caromlab.envs.task import Episode, Task


def load_worlds(path: Paths) -> list[World]:
    """Read a file or a folder of worlds, in our format or the authors'."""
    return load_scenes(path, TASK)[1]


def episode(world: World, condition: str = "vision") -> Episode:
    """The one decision that a world asks for."""
    return Episode(observe(world, condition)[None], np.zeros(1), world.hole - 1)


def _true_paths(world: World, engine: str) -> dict[str, Any]:
    drops = [true_drop(world, hole, engine) for hole in (1, 2, 3)]
    x, y = np.concatenate([drop.path for drop in drops]).T
    holes = np.repeat([1, 2, 3], [len(drop.path) for drop in drops])
    return {
        "hole": holes,
        "time_s": np.concatenate([drop.time_s for drop in drops]),
        "x": x,
        "y": y,
    }


TASK = Task(
    name="plinko",
    env_id="caromlab/Plinko-v0",
    actions=("1", "2", "3"),
    recognises=recognises,
    import_scene=import_world,
    from_document=from_document,
    to_document=to_document,
    generate=generate,
    default_scenes=default_worlds,
    true_path=_true_paths,
    episode=episode,
    scene_keys=frozenset({"obstacles", "hole", "ball_x"}),
)
