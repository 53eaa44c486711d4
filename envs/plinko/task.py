"""Plinko as a task. Importing this loads no physics."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from caromlab.envs import plinko
from caromlab.envs.graphics.picture import HOLE_COLOURS, Picture
from caromlab.envs.pixels import PixelCamera
from caromlab.envs.plinko.world import BANDS, CONDITIONS, World
from caromlab.envs.responses.keys import Choice
from caromlab.envs.scene_files import Paths, load_scenes
from caromlab.envs.task import Document, Episode, Task


class PlinkoTask(Task[World]):
    """Which hole did the ball fall from?"""

    name = "plinko"
    title = "Plinko"
    env_id = "caromlab/Plinko-v0"
    other_env_ids = ("caromlab/PlinkoSearch-v0",)
    scene_type = World
    response = Choice(["1", "2", "3"], HOLE_COLOURS, label="hole {}")
    conditions = CONDITIONS
    difficulties: ClassVar = {
        level: {"min_entropy": low, "max_entropy": high}
        for level, (low, high) in zip(("easy", "medium", "hard"), BANDS, strict=True)
    }
    ood: ClassVar = {"jitter": 40, "radius": 40.0}

    def generate(self, n: int, seed: int = 0, first: int = 0, **options: Any) -> list[World]:
        return plinko.generate(n, seed, first, **options)

    def default_scenes(self) -> list[World]:
        return plinko.generator.default_worlds()

    def episode(self, scene: World, condition: str = "") -> Episode:
        observation = plinko.observe(scene, condition or CONDITIONS[0])
        return Episode(observation[None], np.zeros(1), scene.hole - 1)

    def draw(self, scene: World, *, path: bool = False, cover: str = "none") -> Picture:
        return plinko.drawing.picture(scene, path=path, cover=cover)

    def stimulus(self, scene: World, condition: str = "") -> Picture:
        return self.draw(scene, cover="ball" if condition == "sound-occluded" else "none")

    def from_document(self, body: Document, name: str) -> World:
        return plinko.documents.from_document(body, name)

    def recognises(self, document: Document) -> bool:
        return plinko.documents.recognises(document)

    def import_scene(self, document: Document, name: str) -> World:
        return plinko.documents.import_world(document, name)

    def true_path(self, scene: World, engine: str) -> Mapping[str, Any]:
        drops = [plinko.true_drop(scene, hole, engine) for hole in (1, 2, 3)]
        x, y = np.concatenate([drop.path for drop in drops]).T
        holes = np.repeat([1, 2, 3], [len(drop.path) for drop in drops])
        time_s = np.concatenate([drop.time_s for drop in drops])
        return {"hole": holes, "time_s": time_s, "x": x, "y": y}

    def unseen_path(self, scene: World) -> Mapping[str, Any]:
        drop = plinko.true_drop(scene)
        return {"time_s": drop.time_s, "x": drop.path[:, 0], "y": drop.path[:, 1]}

    def camera(self, count: int, width: int) -> PixelCamera:
        return plinko.pixels.PlinkoCamera(count, width)

    def traits(self, scene: World) -> Sequence[Hashable]:
        """The same obstacles with the ball from another hole."""
        return [frozenset(scene.obstacles)]


TASK = PlinkoTask()


def load_worlds(path: Paths) -> list[World]:
    """Read a file or a folder of worlds, in our format or the authors'."""
    return load_scenes(path, TASK)[1]
