"""A scene as a participant sees it over time: where its balls are, and the frames that show it."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caromlab.envs.arrays import Bools, Floats, Image
from caromlab.envs.canvas import Canvas
from caromlab.envs.draws import fingerprint
from caromlab.envs.errors import check_known
from caromlab.envs.task import task_of


class BallMotion(NamedTuple):
    """The balls of a scene at some times. The first ball is the one that the task is about."""

    states: Floats
    """The true x, y, vx and vy, hidden or not, as (time, ball, 4)."""
    visible: Bools
    """Whether any of a ball shows, as (time, ball)."""


class Footage:
    """Paints the frames that a participant sees of a scene, at any times.

    The still part is drawn only once. Without a height, frames have the scene's own proportions.
    """

    def __init__(
        self, scene: Any, condition: str, width_px: int, height_px: int | None = None
    ) -> None:
        self.task, self.scene = task_of(scene), scene
        check_known("condition", condition, ("", *self.task.conditions))
        self.canvas = Canvas(self.task.stimulus(scene, condition), width_px, height_px)
        self.last_frame_s = self.task.last_frame_s(scene)

    def motion(self, times_s: ArrayLike) -> BallMotion:
        """Return the balls' states at these times. They rest before and after the clip."""
        times, picture = np.clip(times_s, 0.0, self.last_frame_s), self.canvas.picture
        states = self.task.ball_states(self.scene, times)
        if states is None:
            still = (*picture.ball_at, 0.0, 0.0) if picture.ball_at else (np.nan,) * 4
            states = np.tile(still, (len(times), 1))
        states = states.reshape(len(times), -1, 4)
        centres = states[..., :2]
        nearest = centres.clip(picture.bounds[:2], picture.bounds[2:])
        visible = np.linalg.norm(centres - nearest, axis=2) < picture.ball_radius
        visible[:, 0] &= ~self.task.ball_hidden(self.scene, times)
        return BallMotion(states, visible)

    def frame(self, motion: BallMotion, index: int, out: Image | None = None) -> Image:
        """The picture at one of a motion's times."""
        balls = zip(motion.states[index].tolist(), motion.visible[index].tolist(), strict=True)
        return self.canvas.frame(
            *((x, y) if shows else None for (x, y, *_), shows in balls), out=out
        )


def stimulus_name(scene: Any) -> str:
    """Return a name for a scene that gives away neither its own name nor its place."""
    seen = fingerprint(task_of(scene).episode(scene).observations[0])
    return "s" + hashlib.blake2b(f"{seen} {scene.name}".encode(), digest_size=6).hexdigest()
