"""The Plinko box and what stands in it. Units are the paper's physics units, with y up."""

import math
from itertools import pairwise
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import force_setattr

from caromlab.envs.arrays import Floats
from caromlab.envs.checks import check_type
from caromlab.envs.errors import InputError
from caromlab.envs.task import BaseScene

LEFT, RIGHT, FLOOR, TOP = 50.0, 650.0, 100.0, 600.0
CENTRE = 350.0
HALF_WIDTH = RIGHT - CENTRE
HOLE_X = (CENTRE - 600 / 3.5, CENTRE, CENTRE + 600 / 3.5)
HOLE_WIDTH = 100.0
WALL_RADIUS = 2.0
_TOP_ENDS = (LEFT, *(x + side * HOLE_WIDTH / 2 for x in HOLE_X for side in (-1, 1)), RIGHT)
WALLS = (
    ((LEFT, FLOOR), (LEFT, TOP)),
    ((RIGHT, FLOOR), (RIGHT, TOP)),
    *(((start, TOP), (end, TOP)) for start, end in list(pairwise(_TOP_ENDS))[::2]),
)

BALL_RADIUS = 25.0
START_Y = TOP + BALL_RADIUS
REST_Y = FLOOR + BALL_RADIUS
START_SPEED = 100.0
GRAVITY = -1500.0
# A contact has the product of its two materials' values. Obstacles have neither bounce nor grip.
BALL_ELASTICITY, BALL_FRICTION = 0.9, 0.9
WALL_ELASTICITY, WALL_FRICTION = 0.5, 0.9

FRAME_S = 1 / 60
STEPS_PER_FRAME = 4
STEP_S = FRAME_S / STEPS_PER_FRAME
MAX_DROP_S = 10
MAX_STEPS = round(MAX_DROP_S / STEP_S)

MAX_OBSTACLES = 3
MIN_SIDES, MAX_SIDES = 3, 6
MIN_RADIUS, MAX_RADIUS = 10.0, 100.0
HEADROOM_Y = TOP - WALL_RADIUS - 2 * BALL_RADIUS
"""No obstacle reaches higher, so the ball passes over each without touching the top of the box."""

CONDITIONS = ("vision", "sound", "sound-occluded")
"""What is known of a drop: where it ended, that and the collisions heard, or only the latter."""

IMAGE_SCALE = 0.86783
"""Pixels of the paper's 600 x 500 picture in one physics unit."""

Length = TypeVar("Length", float, Floats)


class Obstacle(Struct, frozen=True, forbid_unknown_fields=True):
    """A regular polygon. Unrotated, a vertex points up; rotation is counter-clockwise."""

    sides: int
    x: float
    y: float
    rotation_rad: float = 0.0
    radius: float = 50.0

    def __post_init__(self) -> None:
        if self.sides not in range(MIN_SIDES, MAX_SIDES + 1):
            raise InputError(f"an obstacle has {MIN_SIDES} to {MAX_SIDES} sides, not {self.sides}")
        force_setattr(self, "sides", int(self.sides))
        # The range also catches most angles that were typed in degrees.
        _check_range("an obstacle's rotation_rad, in radians,", self.rotation_rad, -6.3, 6.3)
        _check_range("an obstacle's radius", self.radius, MIN_RADIUS, MAX_RADIUS)
        _check_range("an obstacle's x", self.x, LEFT + self.radius, RIGHT - self.radius)
        _check_range("an obstacle's y", self.y, FLOOR + self.radius, HEADROOM_Y - self.radius)

    @property
    def vertices(self) -> tuple[tuple[float, float], ...]:
        """The corners, counter-clockwise."""
        angles = (self.rotation_rad + math.tau * k / self.sides for k in range(self.sides))
        return tuple(
            (self.x - self.radius * math.sin(angle), self.y + self.radius * math.cos(angle))
            for angle in angles
        )


class World(BaseScene, frozen=True):
    """One trial: the obstacles, the hole (1-3) that the ball fell from, and where it landed."""

    obstacles: tuple[Obstacle, ...]
    hole: int
    ball_x: float

    def __post_init__(self) -> None:
        force_setattr(self, "obstacles", tuple(self.obstacles))
        force_setattr(self, "hole", check_hole(self.hole) + 1)
        check_obstacles(self.obstacles)
        _check_range("ball_x", self.ball_x, LEFT, RIGHT)


def check_obstacles(obstacles: tuple[Obstacle, ...]) -> None:
    """Refuse more obstacles than an observation holds."""
    for obstacle in obstacles:
        check_type(obstacle, Obstacle, "an Obstacle")
    if len(obstacles) > MAX_OBSTACLES:
        raise InputError(f"a world has at most {MAX_OBSTACLES} obstacles, not {len(obstacles)}")


def check_hole(hole: int) -> int:
    """The index, 0-2, of a hole that people call 1, 2 or 3."""
    if hole not in (1, 2, 3):
        raise InputError(f"the holes are 1, 2 and 3, from the left; there is no hole {hole!r}")
    return int(hole) - 1


def _check_range(what: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{what} must be from {low:g} to {high:g}, not {value}")


def image_x(x: Length) -> Length:
    """From physics units to the paper's picture, in which its bandwidths and gaze are measured."""
    return 300 + IMAGE_SCALE * (x - CENTRE)


def image_y(y: Length) -> Length:
    """The height in the paper's picture, from its bottom edge."""
    return 250 + IMAGE_SCALE * (y - CENTRE)


def scene_x(x_px: Length) -> Length:
    """The inverse of `image_x`."""
    return CENTRE + (x_px - 300) / IMAGE_SCALE


def scene_y(y_px: Length) -> Length:
    """The inverse of `image_y`."""
    return CENTRE + (y_px - 250) / IMAGE_SCALE


MAX_ENTROPY = math.log(3)

BANDS = ((0.0, 0.1), (0.1, 0.65), (0.65, MAX_ENTROPY))
"""The entropies of easy, middling and hard worlds."""
