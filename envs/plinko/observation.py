"""What an agent sees of a world: 21 numbers from -1 to 1.

| Column | Holds |
|---|---|
| 0 | where the ball landed, from the left wall (-1) to the right (1); 0 if it is hidden |
| 1 | 1 if the ball is visible, else 0 |
| 2 | collisions heard, the ground included, over 10; 0 without sound |
| 3-20 | three obstacles, of six columns each |

An obstacle is its sides over 6, its x and y scaled as column 0, the cosine and sine of its
rotation, and its radius over 100.
An absent obstacle is six zeros. The compiled engine reads its geometry from this row alone.
"""

import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Observation
from caromlab.envs.checks import check_type
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.errors import InputError, check_known
from caromlab.envs.plinko.noise import NO_NOISE
from caromlab.envs.plinko.physics import land
from caromlab.envs.plinko.polygons import Box, Polygon
from caromlab.envs.plinko.world import (
    CENTRE,
    CONDITIONS,
    HALF_WIDTH,
    MAX_OBSTACLES,
    MAX_RADIUS,
    MAX_SIDES,
    MIN_SIDES,
    Obstacle,
    World,
)

BALL_X, VISIBLE, HEARD, OBSTACLES = range(4)
_SIDES, _X, _Y, _COS, _SIN, _RADIUS, _OBSTACLE_WIDTH = range(7)
WIDTH = OBSTACLES + MAX_OBSTACLES * _OBSTACLE_WIDTH
MAX_HEARD = 10
VISION, SOUND, SOUND_OCCLUDED = range(len(CONDITIONS))

LOW = np.array([-1, 0, 0] + [0, -1, -1, -1, -1, 0] * MAX_OBSTACLES, np.float32)
HIGH = np.ones(WIDTH, np.float32)

_TRUE_PHYSICS = NO_NOISE.packed


class Seen(NamedTuple):
    """An observation in physics units."""

    obstacles: tuple[Obstacle, ...]
    ball_x: float | None
    """None if the ball is hidden."""
    heard: int | None
    """The number of collisions, or None without sound."""


def observe(world: World, condition: str = "vision") -> Observation:
    """Return the 21 numbers that an agent sees of a world, in one of `CONDITIONS`."""
    check_type(world, World, "one World")
    index = condition_index(condition)
    row = obstacle_row(world.obstacles)
    collisions = 0 if index == VISION else true_landing(row, world.hole - 1)[1]
    write_outcome(row, float(world.ball_x), collisions, index)
    return row


def condition_index(condition: str) -> int:
    """A condition as kernels take it."""
    return CONDITIONS.index(check_known("condition", condition, CONDITIONS))


def obstacle_row(obstacles: tuple[Obstacle, ...]) -> Observation:
    """An observation that shows nothing of a drop."""
    row = np.zeros(WIDTH, np.float32)
    for slot, it in enumerate(obstacles):
        place = float(it.x), float(it.y), float(it.rotation_rad), float(it.radius)
        write_obstacle(row, slot, int(it.sides), *place)
    return row


def checked(observation: Observation) -> Observation:
    """An observation from outside as kernels take it. They trust its size and its range."""
    if isinstance(observation, World):
        raise InputError("an agent takes a Plinko observation, not a World: pass observe(world)")
    row = np.array(observation, np.float32)
    if row.shape != (WIDTH,):
        raise InputError(f"a Plinko observation is {WIDTH} numbers, not of shape {row.shape}")
    if not ((row >= LOW) & (row <= HIGH)).all():
        raise InputError("a Plinko observation holds NaN or a number outside its bounds")
    return row


def read(observation: Observation) -> Seen:
    """Turn an observation back into the obstacles, the ball's x and the collisions heard."""
    row = checked(observation)
    obstacles = tuple(
        # Rounding must not carry an obstacle at the very edge out of the box.
        Obstacle(
            it.sides,
            round(it.x, 3),
            round(it.y, 3),
            math.atan2(it.sin, it.cos),
            round(it.radius, 3),
        )
        for it in read_box(row)
        if it.sides >= MIN_SIDES
    )
    return Seen(obstacles, ball_x(row) if is_visible(row) else None, heard(row) or None)


@same_in_python
@inline
def write_obstacle(
    row: Observation, slot: int, sides: int, x: float, y: float, rotation_rad: float, radius: float
) -> None:
    """Put an obstacle in one of the three slots."""
    at = OBSTACLES + slot * _OBSTACLE_WIDTH
    row[at + _SIDES] = sides / MAX_SIDES
    row[at + _X] = (x - CENTRE) / HALF_WIDTH
    row[at + _Y] = (y - CENTRE) / HALF_WIDTH
    row[at + _COS] = math.cos(rotation_rad)
    row[at + _SIN] = math.sin(rotation_rad)
    row[at + _RADIUS] = radius / MAX_RADIUS


@same_in_python
@inline
def write_outcome(row: Observation, final_x: float, collisions: int, condition: int) -> None:
    """Show as much of a drop as the condition allows."""
    visible = condition != SOUND_OCCLUDED
    row[BALL_X] = (final_x - CENTRE) / HALF_WIDTH if visible else 0.0
    row[VISIBLE] = visible
    row[HEARD] = 0.0 if condition == VISION else min(collisions, MAX_HEARD) / MAX_HEARD


@same_in_python
@inline
def ball_x(row: Observation) -> float:
    """Where the ball landed. It means nothing unless the ball is visible."""
    return float(CENTRE + HALF_WIDTH * np.float64(row[BALL_X]))


@same_in_python
@inline
def is_visible(row: Observation) -> bool:
    return bool(row[VISIBLE] > 0.5)


@same_in_python
@inline
def heard(row: Observation) -> int:
    """The collisions heard; 0 without sound."""
    return int(row[HEARD] * MAX_HEARD + 0.5)


@inline
def sides(row: Observation, slot: int) -> int:
    """The sides of the obstacle in a slot; 0 if there is none."""
    return int(row[OBSTACLES + slot * _OBSTACLE_WIDTH + _SIDES] * MAX_SIDES + 0.5)


@inline
def _polygon(row: Observation, slot: int) -> Polygon:
    at = OBSTACLES + slot * _OBSTACLE_WIDTH
    cos, sin = np.float64(row[at + _COS]), np.float64(row[at + _SIN])
    # One Newton step undoes float32's rounding of their length, which a long slide would feel.
    unit = 1.5 - 0.5 * (cos * cos + sin * sin)
    x = CENTRE + HALF_WIDTH * np.float64(row[at + _X])
    y = CENTRE + HALF_WIDTH * np.float64(row[at + _Y])
    radius = MAX_RADIUS * np.float64(row[at + _RADIUS])
    return Polygon(sides(row, slot), x, y, cos * unit, sin * unit, radius)


@inline
def read_box(row: Observation) -> Box:
    """The obstacles, as the compiled engine takes them."""
    return _polygon(row, 0), _polygon(row, 1), _polygon(row, 2)


@inline
def vertex(row: Observation, slot: int, k: int) -> tuple[float, float]:
    """An obstacle's k-th corner, counter-clockwise."""
    it = _polygon(row, slot)
    x, y = -math.sin(math.tau * k / it.sides), math.cos(math.tau * k / it.sides)
    x, y = it.cos * x - it.sin * y, it.sin * x + it.cos * y
    return it.x + it.radius * x, it.y + it.radius * y


@same_in_python
@kernel
def true_landing(row: Observation, hole: int) -> tuple[float, int, bool]:
    """The noise-free drop from a hole's index: its final x, its collisions, and if it landed."""
    final_x, collisions, landed, _ = land(read_box(row), hole, np.uint64(0), _TRUE_PHYSICS)
    return final_x, collisions, landed
