"""The compiled engine: Chipmunk's 240 Hz steps, taken many at a time where that is exact.

Holes are indices here, 0-2.
"""

import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.draws import Key, as_normal, bits
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.plinko.coasting import FALL, State, coast, wall_gap
from caromlab.envs.plinko.contacts import OVERLAP_KEPT, Motion, excess, press, solve
from caromlab.envs.plinko.noise import PackedNoise
from caromlab.envs.plinko.polygons import (
    FAR,
    Box,
    Gap,
    Polygon,
    faces_corner,
    gap_to,
    gap_to_corner,
    is_near,
)
from caromlab.envs.plinko.world import (
    BALL_RADIUS,
    HOLE_X,
    MAX_STEPS,
    REST_Y,
    START_SPEED,
    START_Y,
    STEP_S,
)

# Bodies are bits. The three obstacles are 1, 2 and 4.
_OBSTACLE_BITS, WALL_BIT = 7, 8
_AT_REST = 1e-3  # Units a step. A ball that two bodies hold as still as this is wedged.

# Places in a drop's stream of random numbers.
_ANGLE_DRAW, _OBSTACLE_DRAWS, _COLLISION_DRAWS = 0, 1, 10
_RUN_BITS = np.uint64(2**16 - 1)
_STRIDES = (np.sqrt([2, 3, 5, 6, 7, 13, 21, 22]) % 1 * 2**64).astype(np.uint64)


class Body(NamedTuple):
    state: State
    touching: int
    """The bodies touched in the last step that was solved."""
    last_hit: int
    collisions: int
    walls: int
    """How many of the collisions were with a wall."""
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
    return as_normal(place)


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
def release(hole: int, key: Key, noise: PackedNoise) -> Body:
    """The ball after its first step."""
    angle = noise.drop_sd * _normal(key, _ANGLE_DRAW)
    vx, vy = -START_SPEED * STEP_S * math.sin(angle), -START_SPEED * STEP_S * math.cos(angle)
    state = State(HOLE_X[hole] + vx, START_Y + vy, Motion(vx, vy, 0.0), 1)
    return Body(state, 0, 0, 0, 0, _COLLISION_DRAWS)


@inline
def _slow_down(motion: Motion, key: Key, draws: int, noise: PackedNoise) -> tuple[Motion, int]:
    factor = -1.0
    while factor < 0:
        factor = noise.collision_mean + noise.collision_sd * _normal(key, draws)
        draws += 1
    return Motion(factor * motion.vx, factor * motion.vy, motion.spin), draws


@inline
def _fall(motion: Motion, capped: bool) -> Motion:
    vy = motion.vy + FALL
    return Motion(motion.vx, min(vy, 0.0) if capped else vy, motion.spin)


@inline
def _step_along(state: State, gap: Gap) -> State:
    """One step of a ball that touches a single obstacle."""
    motion, _ = press(state.motion, gap, 0.0, 0.0)
    out = excess(gap) * (1 - OVERLAP_KEPT)
    x, y = state.x + out * gap.nx + motion.vx, state.y + out * gap.ny + motion.vy
    return State(x, y, motion, state.step + 1)


@inline
def _round_corner(
    state: State, box: Box, it: Polygon, gap: Gap, capped: bool, last_step: int
) -> State:
    """Most steps that cannot be skipped are on a corner, so they get a lean loop."""
    distance = gap.width + BALL_RADIUS
    corner_x, corner_y = state.x - distance * gap.nx, state.y - distance * gap.ny
    while True:
        x, y, motion, step = _step_along(state, gap)
        gap = gap_to_corner(x - corner_x, y - corner_y)
        alone = is_near(box[0], x, y) + is_near(box[1], x, y) + is_near(box[2], x, y) == 1
        inside = (wall_gap(x).width > 0) & (y > REST_Y) & (step < last_step)
        if not alone & inside & (gap.width <= 0) & faces_corner(it, corner_x, corner_y, gap):
            return State(x, y, motion, step)
        state = State(x, y, _fall(motion, capped), step)


@inline
def _squeeze(state: State, first: Gap, second: Gap, wall: Gap, last_step: int) -> State:
    """One step of a ball that touches a wall or several bodies."""
    motion, out_x, out_y = solve(state.motion, first, second, wall)
    dx, dy = motion.vx + out_x, motion.vy + out_y
    wedged = first.width <= 0 and abs(dx) + abs(dy) < _AT_REST
    return State(state.x + dx, state.y + dy, motion, last_step if wedged else state.step + 1)


@inline
def _gap_if_near(it: Polygon, x: float, y: float) -> Gap:
    return gap_to(it, x, y) if is_near(it, x, y) else FAR


@inline
def advance(ball: Body, box: Box, key: Key, noise: PackedNoise, last_step: int) -> Body:
    """Solve the present step, then move on to the next that needs solving, or to `last_step`."""
    (x, y, motion, step), touched, last_hit, collisions, walls, draws = ball
    a, b, c = _gap_if_near(box[0], x, y), _gap_if_near(box[1], x, y), _gap_if_near(box[2], x, y)
    wall = wall_gap(x)
    obstacles = (a.width <= 0) + 2 * (b.width <= 0) + 4 * (c.width <= 0)
    touching = obstacles + WALL_BIT * (wall.width <= 0)
    begun = touching & ~touched
    hit = begun & -begun  # Of several at once, the first.
    if hit and hit != last_hit:
        last_hit, collisions, walls = hit, collisions + 1, walls + (hit == WALL_BIT)
    if touched & ~touching & _OBSTACLE_BITS:
        motion, draws = _slow_down(motion, key, draws, noise)

    state = State(x, y, _fall(motion, noise.never_rises and not begun), step)
    first = a if a.width <= 0 else b if b.width <= 0 else c
    pressed, impulse = press(state.motion, first, 0.0, 0.0)
    slides = first.edge_left >= 0 and impulse > 0 and pressed.vy <= 0 and first.ny > 0
    if touching not in (0, 1, 2, 4):
        second = FAR if obstacles in (1, 2, 4) else c if c.width <= 0 else b
        state = _squeeze(state, first, second, wall, last_step)
    elif not touching or slides:
        state = State(x, y, pressed if touching else state.motion, step)
        state = coast(state, box, (a, b, c), first, last_step)
    elif first.edge_left < 0:
        state = _round_corner(state, box, box[touching >> 1], first, noise.never_rises, last_step)
    else:
        state = _step_along(state, first)
    return Body(state, touching, last_hit, collisions, walls, draws)


@inline
def is_falling(state: State) -> bool:
    """Whether the drop goes on. A stuck ball ends by simulated time."""
    return state.y > REST_Y and state.step < MAX_STEPS


@kernel
def land(box: Box, hole: int, key: Key, noise: PackedNoise) -> tuple[float, int, bool, int]:
    """One drop: its final x, its collisions with the ground's, if it landed, and its wall hits."""
    box = imagined_box(box, key, noise)
    ball = release(hole, key, noise)
    while is_falling(ball.state):
        ball = advance(ball, box, key, noise, MAX_STEPS)
    landed = ball.state.y <= REST_Y
    return ball.state.x, ball.collisions + landed, landed, ball.walls
