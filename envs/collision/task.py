"""The collision task. Importing this loads no physics."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from caromlab.envs import collision
from caromlab.envs.arrays import Floats
from caromlab.envs.collision.clip import (
    DEFAULT_QUESTION,
    DURATION_S,
    FPS,
    FRAMES,
    QUESTIONS,
    A,
    B,
    Clip,
)
from caromlab.envs.graphics.picture import Picture
from caromlab.envs.pixels import PixelCamera
from caromlab.envs.responses.pointer import Rating
from caromlab.envs.sampling import velocities
from caromlab.envs.task import Episode, Task


class CollisionTask(Task[Clip]):
    """Did ball A make ball B go through the gate, or keep it from going through?"""

    name = "collision"
    title = "Collision"
    env_id = "caromlab/Collision-v0"
    scene_type = Clip
    response: ClassVar[Rating] = Rating(0, 1, ("not at all", "very much"), tolerance=0.25)
    conditions = (DEFAULT_QUESTION, "counterfactual", "outcome")
    questions = QUESTIONS
    history = (20, None)
    ball_names = ("B", "A")
    difficulties: ClassVar = {
        level: {"close_calls": count} for count, level in enumerate(("easy", "medium", "hard"))
    }
    ood: ClassVar = {"speed": 225.0}

    def generate(self, n: int, seed: int = 0, first: int = 0, **options: Any) -> list[Clip]:
        return collision.generate(n, seed, first, **options)

    def default_scenes(self) -> list[Clip]:
        return collision.generator.default_clips()

    def episode(self, scene: Clip, condition: str = "") -> Episode:
        question = condition or DEFAULT_QUESTION
        row, (together, alone) = collision.observe(scene, question), collision.clip_paths(scene)
        index = collision.observation.question_index(question)
        answer = collision.paths.true_rating(together[:, B], alone[:, B], index)
        return Episode(row[None], np.array([DURATION_S]), np.array([answer]))

    def draw(self, scene: Clip, *, path: bool = False) -> Picture:
        return collision.drawing.picture(scene, path=path)

    def stimulus(self, scene: Clip, condition: str = "") -> Picture:
        return collision.drawing.room(scene)

    def true_path(self, scene: Clip, engine: str) -> Mapping[str, Any]:
        """Four paths: each ball with the other, and each alone."""
        points = np.array(collision.clip_paths(scene, engine)).transpose(0, 2, 1, 3).reshape(-1, 2)
        return {
            "world": np.repeat(["together", "alone"], 2 * FRAMES),
            "ball": np.repeat(["A", "B", "A", "B"], FRAMES),
            "time_s": np.tile(np.arange(FRAMES) / FPS, 4),
            "x": points[:, 0],
            "y": points[:, 1],
        }

    def ball_states(self, scene: Clip, times_s: Floats) -> Floats:
        """Return the states of B and then A. Times past the end wrap to a new viewing."""
        positions = collision.clip_paths(scene).together[:, [B, A]]
        states = np.dstack([positions, velocities(positions, 1 / FPS)])
        frames = np.floor(np.maximum(times_s, 0) * FPS + 1e-6).astype(int) % FRAMES
        return np.reshape(states[frames], (-1, 8))

    def last_frame_s(self, scene: Clip) -> float:
        return (FRAMES - 1) / FPS

    def camera(self, count: int, width: int) -> PixelCamera:
        return collision.pixels.CollisionCamera(count, width)

    def traits(self, scene: Clip) -> Sequence[Hashable]:
        """Clips are related if both balls start alike, whatever their names."""
        return [(scene.a, scene.b)]


TASK = CollisionTask()
