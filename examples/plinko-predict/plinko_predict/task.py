"""The task: its scenes, what an agent sees of them, and how they are answered."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace

import caromlab as cl
from caromlab.envs import plinko
from caromlab.envs.plinko.observation import OBSTACLES
from caromlab.envs.plinko.world import (
    BALL_RADIUS,
    HOLE_X,
    LEFT,
    REST_Y,
    RIGHT,
    START_Y,
    Obstacle,
    World,
)

PLINKO = cl.get_task("plinko")
FLOOR = cl.Point(
    x=(LEFT + BALL_RADIUS, RIGHT - BALL_RADIUS),
    y=(REST_Y, REST_Y),  # The ball always comes to rest on the floor, so only x is asked.
    bins=55,
    tolerance=2 * BALL_RADIUS,
)


class Release(cl.BaseScene, frozen=True):
    """The obstacles, and the hole (1 to 3) in which the ball waits."""

    obstacles: tuple[Obstacle, ...]
    hole: int

    def __post_init__(self) -> None:
        self.world()  # A bad scene is refused when it is made, and not during a session.

    def world(self) -> World:
        """The same scene after the ball has landed."""
        return plinko.make_world(self.name, self.obstacles, self.hole)


class PlinkoPredict(cl.Task[Release]):
    """Where will the ball land?"""

    name = "plinko-predict"
    title = "Plinko prediction"
    env_id = "caromlab/PlinkoPredict-v0"
    scene_type = Release
    response = FLOOR
    ood: ClassVar = PLINKO.ood

    def generate(self, n: int, seed: int = 0, first: int = 0, **options: Any) -> list[Release]:
        worlds = PLINKO.generate(n, seed, first, **options)
        return [Release(world.name, world.obstacles, world.hole) for world in worlds]

    def episode(self, scene: Release, condition: str = "") -> cl.Episode:
        world = scene.world()
        observation = plinko.observe(world)
        # Plinko's first three numbers tell where the ball landed. Here they tell the hole.
        observation[:OBSTACLES] = np.eye(3)[scene.hole - 1]
        return cl.Episode(observation[None], np.zeros(1), FLOOR.nearest([world.ball_x, REST_Y]))

    def draw(self, scene: Release, *, path: bool = False) -> cl.Picture:
        landed = PLINKO.draw(scene.world(), path=path)
        waiting = replace(landed, ball_at=(HOLE_X[scene.hole - 1], START_Y), labels=())
        return replace(landed, labels=()) if path else waiting

    def true_path(self, scene: Release, engine: str) -> Mapping[str, Any]:
        drop = plinko.true_drop(scene.world(), engine=engine)
        return {"time_s": drop.time_s, "x": drop.path[:, 0], "y": drop.path[:, 1]}

    def traits(self, scene: Release) -> Sequence[Hashable]:
        return [frozenset(scene.obstacles)]


TASK = PlinkoPredict()
