"""The compiled engine: Chipmunk's 240 Hz steps, taken many at a time where that is exact.

In free flight and along an edge the acceleration is constant, so the sum of any number of steps
has a closed form. The ball jumps to the first step at which it could meet something else.
Holes are indices here, 0-2.
"""

import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.draws import Key, bits, normal_quantile
from caromlab.envs.jit import inline, kernel
from caromlab.envs.plinko.contacts import OVERLAP_KEPT, Motion, excess, press, solve
from caromlab.envs.plinko.noise import PackedNoise
from caromlab.envs.plinko.polygons import FAR, Box, Gap, Polygon, gap_to
from caromlab.envs.plinko.world import (
    BALL_RADIUS,
    CENTRE,
    GRAVITY,
    HOLE_X,
    MAX_STEPS,
    REST_Y,
    RIGHT,
    START_SPEED,
    START_Y,
    STEP_S,
    WALL_RADIUS,
)

# Bodies are bits. The three obstacles are 1, 2 and 4.
OBSTACLE_BITS, WALL_BIT, GROUND_BIT = 7, 8, 16

_FALL = GRAVITY * STEP_S**2  # Velocities are in units a step, so that no step multiplies by time.
_FREE_X = RIGHT - CENTRE - WALL_RADIUS - BALL_RADIUS
_AT_REST = 1e-5
_KEPT_AFTER = OVERLAP_KEPT ** np.arange(MAX_STEPS + 1)
# Places in a drop's stream of random numbers.
_ANGLE_DRAW, _OBSTACLE_DRAWS, _COLLISION_DRAWS = 0, 1, 10
MAX_RUNS = 2**16
_RUN_BITS = np.uint64(MAX_RUNS - 1)
_STRIDES = (np.sqrt([2, 3, 5, 6, 7, 13, 21, 22]) % 1 * 2**64).astype(np.uint64)


class Ball(NamedTuple):
    x: float
    y: float
    motion: Motion
    step: int
    touching: int
    """The bodies touched in the last step that was solved."""
    last_hit: int
    collisions: int
    draws: int


@inline
def drop_key(episode: Key, hole: int, index: int) -> Key:
    """The key of the n-th drop from a hole, in run 0. Run r has this key plus r."""
    return bits(episode, 3 * index + hole) & ~_RUN_BITS


@inline
def _normal(key: Key, draw: int) -> float:
    """Within a run all draws are independent, but across runs each steps evenly through its
    distribution. So an average over runs has less sampling error than if they were independent.
    """
    start = bits(key & ~_RUN_BITS, draw)
    place = start + (key & _RUN_BITS) * _STRIDES[start % np.uint64(len(_STRIDES))]
    return normal_quantile((float(np.int64(place >> np.uint64(12))) + 0.5) * 2.0**-52)


@inline
def _misplace(it: Polygon, slot: int, key: Key, noise: PackedNoise) -> Polygon:
    draw = _OBSTACLE_DRAWS + 3 * slot
    x = it.x + noise.position_sd * _normal(key, draw)
    y = it.y + noise.position_sd * _normal(key, draw + 1)
    turn = noise.rotation_sd * _normal(key, draw + 2)
    cos, sin = math.cos(turn), math.sin(turn)
    return Polygon(
        it.sides, x, y, it.cos * cos - it.sin * sin, it.sin * cos + it.cos * sin, it.radius
    )


@kernel
def imagined_box(box: Box, key: Key, noise: PackedNoise) -> Box:
    """The obstacles where one drop takes them to be."""
    if noise.position_sd == 0 and noise.rotation_sd == 0:
        return box
    return (
        _misplace(box[0], 0, key, noise),
        _misplace(box[1], 1, key, noise),
        _misplace(box[2], 2, key, noise),
    )


@inline
def release(hole: int, key: Key, noise: PackedNoise) -> Ball:
    """The ball after its first step."""
    angle = noise.drop_sd * _normal(key, _ANGLE_DRAW)
    vx, vy = -START_SPEED * STEP_S * math.sin(angle), -START_SPEED * STEP_S * math.cos(angle)
    return Ball(HOLE_X[hole] + vx, START_Y + vy, Motion(vx, vy, 0.0), 1, 0, 0, 0, _COLLISION_DRAWS)


@inline
def _slow_down(motion: Motion, key: Key, draws: int, noise: PackedNoise) -> tuple[Motion, int]:
    factor = -1.0
    while factor < 0:
        factor = noise.collision_mean + noise.collision_sd * _normal(key, draws)
        draws += 1
    return Motion(factor * motion.vx, factor * motion.vy, motion.spin), draws


@inline
def _steps_to_close(width: float, speed: float, acceleration: float) -> float:
    """When `width + n * speed + n * (n - 1) / 2 * acceleration` first reaches 0."""
    slope = speed - 0.5 * acceleration
    square = slope * slope - 2 * acceleration * width
    closing = math.sqrt(max(square, 0.0)) - slope
    return 2 * width / closing if square >= 0 and closing > 0 else math.inf


@inline
def wall_gap(x: float) -> Gap:
    """The gap to the nearer side wall."""
    return Gap(_FREE_X - abs(x - CENTRE), math.copysign(1.0, CENTRE - x), 0.0, 0.0, 0.0)


@inline
def _rough_gap(it: Polygon, x: float, y: float) -> Gap:
    """The gap, or FAR if the ball is outside the obstacle's bounding circle."""
    reach = it.radius + BALL_RADIUS
    near = (x - it.x) ** 2 + (y - it.y) ** 2 <= reach * reach and it.sides > 0
    return gap_to(it, x, y) if near else FAR


@inline
def _clear_steps(
    it: Polygon,
    gap: Gap,
    x: float,
    y: float,
    motion: Motion,
    ax: float,
    ay: float,
    margin: float,
    limit: float,
) -> float:
    """For how many steps, up to the limit, the ball surely misses an obstacle."""
    reach = it.radius + BALL_RADIUS + margin
    end_x = x + limit * (motion.vx + 0.5 * limit * ax)
    end_y = y + limit * (motion.vy + 0.5 * (limit - 1) * ay)
    beside = (min(x, end_x) > it.x + reach) | (max(x, end_x) < it.x - reach)
    past = (motion.vy <= 0) & ((y < it.y - reach) | (end_y > it.y + reach))
    if beside | past | (gap.width <= 0) | (it.sides == 0):
        return limit
    if gap.width == math.inf:
        gap = gap_to(it, x, y)
    speed, acceleration = motion.vx * gap.nx + motion.vy * gap.ny, ax * gap.nx + ay * gap.ny
    return min(limit, _steps_to_close(max(gap.width - margin, 0.0), speed, acceleration))


@inline
def advance(ball: Ball, box: Box, key: Key, noise: PackedNoise, last_step: int) -> Ball:
    """Solve the present step, then move on to the next that needs solving, or to `last_step`."""
    x, y, motion, step, touched, last_hit, collisions, draws = ball
    a, b, c = _rough_gap(box[0], x, y), _rough_gap(box[1], x, y), _rough_gap(box[2], x, y)
    wall = wall_gap(x)
    touching = (
        (a.width <= 0) + 2 * (b.width <= 0) + 4 * (c.width <= 0) + WALL_BIT * (wall.width <= 0)
    )
    begun = touching & ~touched
    if touching != touched:
        if begun and begun & -begun != last_hit:
            last_hit, collisions = begun & -begun, collisions + 1
        if touched & ~touching & OBSTACLE_BITS:
            motion, draws = _slow_down(motion, key, draws, noise)

    vy = motion.vy + _FALL
    motion = Motion(motion.vx, min(vy, 0.0) if noise.never_rises and not begun else vy, motion.spin)
    ax, ay, overlap, limit = 0.0, _FALL, 0.0, float(last_step - step - 1)
    first = a if a.width <= 0 else b if b.width <= 0 else c
    if touching >= WALL_BIT or touching & (touching - 1):
        second = FAR if touching & OBSTACLE_BITS in (1, 2, 4) else c if c.width <= 0 else b
        motion, out_x, out_y = solve(motion, motion.vx, first, second, wall)
        dx, dy = motion.vx + out_x, motion.vy + out_y
        step = last_step if abs(dx) + abs(dy) < _AT_REST else step + 1
        return Ball(x + dx, y + dy, motion, step, touching, last_hit, collisions, draws)
    if touching:
        motion, impulse = press(motion, first, 0.0, 0.0)
        overlap = excess(first)
        if abs(first.along) > first.half_edge or impulse == 0 or motion.vy > 0 or first.ny <= 0:
            out = overlap * (1 - OVERLAP_KEPT)
            x, y = x + motion.vx + out * first.nx, y + motion.vy + out * first.ny
            return Ball(x, y, motion, step + 1, touching, last_hit, collisions, draws)
        ax, ay = -_FALL * first.nx * first.ny, _FALL * first.nx * first.nx
        ahead = first.half_edge + math.copysign(1.0, first.nx) * first.along
        limit = min(
            limit,
            _steps_to_close(
                ahead, -abs(motion.vx * first.ny - motion.vy * first.nx), _FALL * abs(first.nx)
            ),
        )

    side = math.copysign(1.0, motion.vx + ax)
    to_wall = max(_FREE_X - side * (x - CENTRE) - overlap, 0.0)
    limit = min(
        limit,
        _steps_to_close(y - REST_Y, motion.vy, ay),
        _steps_to_close(to_wall, -abs(motion.vx), -abs(ax)),
    )
    limit = _clear_steps(box[0], a, x, y, motion, ax, ay, overlap, limit)
    limit = _clear_steps(box[1], b, x, y, motion, ax, ay, overlap, limit)
    limit = _clear_steps(box[2], c, x, y, motion, ax, ay, overlap, limit)

    n = np.floor(limit) + 1
    pairs, out = 0.5 * n * (n - 1), overlap * (1 - _KEPT_AFTER[np.uint64(n)])
    x += n * motion.vx + pairs * ax + out * first.nx
    y += n * motion.vy + pairs * ay + out * first.ny
    motion = Motion(motion.vx + (n - 1) * ax, motion.vy + (n - 1) * ay, motion.spin)
    return Ball(x, y, motion, step + int(n), touching, last_hit, collisions, draws)


@inline
def is_falling(ball: Ball) -> bool:
    """Whether the drop goes on. A stuck ball ends by simulated time."""
    return ball.y > REST_Y and ball.step < MAX_STEPS


@kernel
def land(box: Box, hole: int, key: Key, noise: PackedNoise) -> tuple[float, int, bool]:
    """One drop: its final x, its collisions (the ground's too), and whether it landed."""
    box = imagined_box(box, key, noise)
    ball = release(hole, key, noise)
    while is_falling(ball):
        ball = advance(ball, box, key, noise, MAX_STEPS)
    landed = ball.y <= REST_Y
    return ball.x, ball.collisions + landed, landed
