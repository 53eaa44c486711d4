"""Many steps at once, in free flight or along an edge.

The acceleration is constant there, so the sum of any number of steps has a closed form. The ball
jumps to the first step at which it could meet something else. Velocities are in units a step.
"""

import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.engine.jit import inline
from caromlab.envs.plinko.contacts import OVERLAP_KEPT, Motion, excess
from caromlab.envs.plinko.polygons import Box, Gap, Polygon, gap_to
from caromlab.envs.plinko.world import (
    BALL_RADIUS,
    CENTRE,
    GRAVITY,
    MAX_STEPS,
    REST_Y,
    RIGHT,
    STEP_S,
    WALL_RADIUS,
)

FALL = GRAVITY * STEP_S**2
_FREE_X = RIGHT - CENTRE - WALL_RADIUS - BALL_RADIUS
_KEPT_AFTER = OVERLAP_KEPT ** np.arange(MAX_STEPS + 1)


class State(NamedTuple):
    """The ball at one step."""

    x: float
    y: float
    motion: Motion
    step: int


class _Course(NamedTuple):
    ax: float
    ay: float
    overlap: float
    """With the edge. The push-out moves the ball off its parabola by no more than this."""


@inline
def wall_gap(x: float) -> Gap:
    """The gap to the nearer side wall."""
    return Gap(_FREE_X - abs(x - CENTRE), math.copysign(1.0, CENTRE - x), 0.0, 0.0)


@inline
def coast(state: State, box: Box, gaps: tuple[Gap, Gap, Gap], edge: Gap, last_step: int) -> State:
    """Move a ball whose step is solved: along `edge` if it touches that, else through the air."""
    x, y, (vx, vy, spin), step = state
    course, limit = _Course(0.0, FALL, 0.0), float(last_step - step - 1)
    if edge.width <= 0:
        course = _Course(-FALL * edge.nx * edge.ny, FALL * edge.nx * edge.nx, excess(edge))
        speed = abs(vx * edge.ny - vy * edge.nx)
        limit = min(limit, _steps_to_close(edge.edge_left, -speed, FALL * abs(edge.nx)))
    ax, ay, overlap = course

    to_wall = max(_FREE_X - math.copysign(1.0, vx + ax) * (x - CENTRE) - overlap, 0.0)
    limit = min(limit, _steps_to_close(to_wall, -abs(vx), -abs(ax)))
    limit = min(limit, _steps_to_close(max(y - REST_Y, 0.0), vy, ay))
    limit = _clear_steps(box[0], gaps[0], state, course, limit)
    limit = _clear_steps(box[1], gaps[1], state, course, limit)
    limit = _clear_steps(box[2], gaps[2], state, course, limit)

    n = np.floor(limit) + 1
    pairs, out = 0.5 * n * (n - 1), overlap * (1 - _KEPT_AFTER[np.uint64(n)])
    x += n * vx + pairs * ax + out * edge.nx
    y += n * vy + pairs * ay + out * edge.ny
    return State(x, y, Motion(vx + (n - 1) * ax, vy + (n - 1) * ay, spin), step + int(n))


@inline
def _clear_steps(it: Polygon, gap: Gap, state: State, course: _Course, limit: float) -> float:
    """For how many steps, up to the limit, the ball surely misses an obstacle."""
    x, y, (vx, vy, _), _ = state
    reach = it.radius + BALL_RADIUS + course.overlap
    end_x = x + limit * (vx + 0.5 * limit * course.ax)
    end_y = y + limit * (vy + 0.5 * (limit - 1) * course.ay)
    beside = (min(x, end_x) > it.x + reach) | (max(x, end_x) < it.x - reach)
    past = (vy <= 0) & ((y < it.y - reach) | (end_y > it.y + reach))
    if beside | past | (gap.width <= 0) | (it.sides == 0):
        return limit
    if gap.width == math.inf:
        gap = gap_to(it, x, y)
    speed, acceleration = vx * gap.nx + vy * gap.ny, course.ax * gap.nx + course.ay * gap.ny
    return min(limit, _steps_to_close(max(gap.width - course.overlap, 0.0), speed, acceleration))


@inline
def _steps_to_close(width: float, speed: float, acceleration: float) -> float:
    """When `width + n * speed + n * (n - 1) / 2 * acceleration` first reaches 0."""
    slope = speed - 0.5 * acceleration
    square = slope * slope - 2 * acceleration * width
    closing = math.sqrt(max(square, 0.0)) - slope
    return 2 * width / closing if square >= 0 and closing > 0 else math.inf
