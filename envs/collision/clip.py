"""The room of the collision task, and a clip of two balls in it. The y axis points down."""

import math

import msgspec
import numpy as np

from caromlab.envs.errors import InputError
from caromlab.envs.task import BaseScene

WIDTH, HEIGHT, WALL, RADIUS = 1000.0, 750.0, 25.0, 37.5
GATE_TOP, GATE_BOTTOM = 250.0, 500.0
GATE_CENTRE = (WALL / 2, (GATE_TOP + GATE_BOTTOM) / 2)
FPS, FRAMES = 30, 300
DURATION_S = FRAMES / FPS
VIEWINGS = 2
"""How often a person sees a clip before rating it."""
A, B = range(2)
"""The index of each ball in an array that holds both."""

MAX_SPEED, MAX_START_X = 600.0, 2000.0
"""Within these limits, no ball can reach the far end of a wall during a clip."""
_FAR_X = 12_000.0
WALLS = (
    (0.0, 0.0, _FAR_X, WALL),
    (0.0, HEIGHT - WALL, _FAR_X, HEIGHT),
    (0.0, 0.0, WALL, GATE_TOP),
    (0.0, GATE_BOTTOM, WALL, HEIGHT),
)
"""Each wall's left, top, right and bottom. The long walls go on beyond the picture."""
INSIDE = WALL + RADIUS
"""How near a ball's centre can come to the outer edge of a wall."""

QUESTIONS = ("outcome", "counterfactual", "causal")
DEFAULT_QUESTION = "causal"
KINDS = ("miss", "close", "hit")
"""A clear miss, a close call and a clear hit."""

Track = tuple[tuple[float, float], ...]


class BallStart(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A ball in the first frame. Its velocity is in scene units a second."""

    x: float
    y: float
    vx: float
    vy: float

    def __post_init__(self) -> None:
        if not (INSIDE <= self.x <= MAX_START_X and INSIDE <= self.y <= HEIGHT - INSIDE):
            raise InputError(
                f"a ball starts at x from {INSIDE:g} to {MAX_START_X:g} and y from {INSIDE:g} to "
                f"{HEIGHT - INSIDE:g}, not at ({self.x:g}, {self.y:g})"
            )
        if not (speed := math.hypot(self.vx, self.vy)) <= MAX_SPEED:
            raise InputError(f"a ball's speed is at most {MAX_SPEED:g}, not {speed:g}")


class StoredPaths(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Paths from another engine: each ball's x and y in every frame, with and without the other."""

    a: Track
    b: Track
    a_alone: Track
    b_alone: Track

    def __post_init__(self) -> None:
        for name, track in msgspec.structs.asdict(self).items():
            if np.shape(track) != (FRAMES, 2) or not (np.abs(track) < _FAR_X).all():
                raise InputError(f"the path {name} needs an x and a y for each of {FRAMES} frames")


class Clip(BaseScene, frozen=True, omit_defaults=True):
    """Ten seconds in which the balls A and B may collide, and B may go through the gate.

    If a clip has `stored` paths, they are played in place of a simulation.
    """

    a: BallStart
    b: BallStart
    stored: StoredPaths | None = None

    def __post_init__(self) -> None:
        if math.dist((self.a.x, self.a.y), (self.b.x, self.b.y)) < 2 * RADIUS:
            raise InputError(f"the balls overlap: their centres start {2 * RADIUS:g} or more apart")
        for name, ball in (("a", self.a), ("b", self.b)) if self.stored else ():
            for path in (name, f"{name}_alone"):
                if math.dist(getattr(self.stored, path)[0], (ball.x, ball.y)) > 1:
                    raise InputError(f"the stored path {path} does not start where {name} does")
