"""The impulses between the ball and what it touches, as Chipmunk's solver finds them."""

from typing import NamedTuple

from caromlab.envs.engine.jit import inline
from caromlab.envs.plinko.polygons import Gap
from caromlab.envs.plinko.world import (
    BALL_ELASTICITY,
    BALL_FRICTION,
    STEPS_PER_FRAME,
    WALL_ELASTICITY,
    WALL_FRICTION,
)

# Chipmunk's defaults: overlap beyond the slop shrinks by a tenth in each 1/60 s.
_SLOP = 0.1
OVERLAP_KEPT = 0.9 ** (1 / STEPS_PER_FRAME)
_ITERATIONS = 10

_BOUNCE = BALL_ELASTICITY * WALL_ELASTICITY
_GRIP = BALL_FRICTION * WALL_FRICTION
_RIM_RESPONSE = 2.0  # Mass times radius squared, over a solid disc's moment of inertia.


class Motion(NamedTuple):
    vx: float
    vy: float
    spin: float
    """The speed of the ball's rim, counter-clockwise."""


@inline
def excess(gap: Gap) -> float:
    """The overlap that the solver works off."""
    return max(-gap.width - _SLOP, 0.0)


@inline
def press(motion: Motion, gap: Gap, exit_speed: float, so_far: float) -> tuple[Motion, float]:
    """Push along the normal to reach the exit speed. The total impulse never pulls."""
    total = max(so_far + exit_speed - (motion.vx * gap.nx + motion.vy * gap.ny), 0.0)
    more = total - so_far
    return Motion(motion.vx + more * gap.nx, motion.vy + more * gap.ny, motion.spin), total


@inline
def _rub(motion: Motion, wall: Gap, limit: float, so_far: float) -> tuple[Motion, float]:
    """Friction against a side wall, which trades vertical speed for spin."""
    slip = motion.vy - wall.nx * motion.spin
    total = min(max(so_far - slip / (1 + _RIM_RESPONSE), -limit), limit)
    more = total - so_far
    return Motion(motion.vx, motion.vy + more, motion.spin - wall.nx * _RIM_RESPONSE * more), total


@inline
def solve(motion: Motion, first: Gap, second: Gap, wall: Gap) -> tuple[Motion, float, float]:
    """Resolve contacts with up to two obstacles and a wall. Also gives the step's push-out."""
    rebound = -_BOUNCE * motion.vx * wall.nx
    shift = Motion(0.0, 0.0, 0.0)
    on_first = on_second = on_wall = friction = out_first = out_second = out_wall = 0.0
    # A lone contact is solved by the first pass.
    for _ in range(_ITERATIONS if first.width <= 0 else 1):
        if wall.width <= 0:
            motion, on_wall = press(motion, wall, rebound, on_wall)
            motion, friction = _rub(motion, wall, _GRIP * on_wall, friction)
            shift, out_wall = press(shift, wall, excess(wall), out_wall)
        if first.width <= 0:
            motion, on_first = press(motion, first, 0.0, on_first)
            shift, out_first = press(shift, first, excess(first), out_first)
        if second.width <= 0:
            motion, on_second = press(motion, second, 0.0, on_second)
            shift, out_second = press(shift, second, excess(second), out_second)
    return motion, (1 - OVERLAP_KEPT) * shift.vx, (1 - OVERLAP_KEPT) * shift.vy
