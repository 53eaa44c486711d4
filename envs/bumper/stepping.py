"""The compiled engine's true physics: Chipmunk's 1 ms steps, with free flight jumped over.

Corners amplify sub-pixel differences, so exact collisions would not give the trajectories that
people saw. As in Chipmunk, the ball bounces at the first step that overlaps a wall, and is then
pushed out by a share of the overlap.
"""

import math

from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.geometry import (
    FAR,
    Pair,
    Quad,
    least,
    meet_box,
    meet_edge,
    meet_sides,
    nearest_on_box,
    nearest_on_edge,
    reciprocal,
    shape_at,
)
from caromlab.envs.bumper.layout import EDGE, KIND, OCCLUDER, TARGETS, WALL, Layout
from caromlab.envs.bumper.table import GREEN, NONE, RED
from caromlab.envs.jit import inline, kernel

STEPS_PER_S = 1000
SLOP_RADII = 0.005
"""The overlap that is left alone: Chipmunk's 0.1 px, for the authors' ball of 20 px."""
_PUSH_SHARE = 1 - 0.9 ** (60 / STEPS_PER_S)

# The columns of a knot. The ball flies straight from each knot to the next.
TIME, X, Y, VX, VY, BOUNCES = range(6)
KNOT_COLUMNS = 6


@kernel
def roll(layout: Layout, ball: Quad, limit_s: float, knots: Floats) -> tuple[int, int]:
    """Fill `knots` from the ball's (x, y, vx, vy); return how many were used, and the outcome.

    The outcome is NONE if the time or the knots run out first.
    """
    x, y, vx, vy = ball
    step, count, bounces, touching = 0, 1, 0, False
    _write_knot(knots, 0, step, ball, bounces)
    while count < len(knots):
        jump = 1 if touching else _steps_to_contact(layout, x, y, vx, vy)
        step += jump
        if step > limit_s * STEPS_PER_S + 1e-6:
            break
        x, y = x + vx * jump / STEPS_PER_S, y + vy * jump / STEPS_PER_S
        outcome = touched_target(layout, x, y)
        if outcome != NONE:
            _write_knot(knots, count, step, (x, y, vx, vy), bounces)
            return count + 1, outcome
        push_x, push_y, new_vx, new_vy = _collide(layout, x, y, vx, vy)
        turned, touching = new_vx != vx or new_vy != vy, push_x != 0 or push_y != 0
        x, y, vx, vy = x + push_x, y + push_y, new_vx, new_vy
        if turned or touching:
            bounces += turned
            _write_knot(knots, count, step, (x, y, vx, vy), bounces)
            count += 1
    return count, NONE


@inline
def touched_target(layout: Layout, x: float, y: float) -> int:
    """The target that the ball overlaps. Of two, the nearer, so that colour decides nothing."""
    to_red = _squared_gap(nearest_on_box(shape_at(layout.shapes, 0), x, y), x, y)
    to_green = _squared_gap(nearest_on_box(shape_at(layout.shapes, 1), x, y), x, y)
    if least(to_red, to_green) >= layout.radius * layout.radius:
        return NONE
    return RED if to_red <= to_green else GREEN


@inline
def ball_at(knots: Floats, knot: int, time_s: float) -> tuple[int, Quad]:
    """The knot in force at a time, searching on from `knot`, and the ball's (x, y, vx, vy)."""
    while knot + 1 < len(knots) and knots[knot + 1, TIME] <= time_s + 1e-9:
        knot += 1
    flown_s, vx, vy = time_s - knots[knot, TIME], knots[knot, VX], knots[knot, VY]
    return knot, (knots[knot, X] + vx * flown_s, knots[knot, Y] + vy * flown_s, vx, vy)


@inline
def _write_knot(knots: Floats, row: int, step: int, ball: Quad, bounces: int) -> None:
    knots[row, TIME], knots[row, BOUNCES] = step / STEPS_PER_S, bounces
    knots[row, X], knots[row, Y], knots[row, VX], knots[row, VY] = ball


@inline
def _squared_gap(point: Pair, x: float, y: float) -> float:
    return (x - point[0]) * (x - point[0]) + (y - point[1]) * (y - point[1])


@inline
def _steps_to_contact(layout: Layout, x: float, y: float, vx: float, vy: float) -> int:
    shapes, radius, speed = layout.shapes, layout.radius, math.sqrt(vx * vx + vy * vy)
    ray = (x, y, vx / speed, vy / speed)
    inverse = (reciprocal(ray[2]), reciprocal(ray[3]))
    distance = meet_sides((layout.width, layout.height), ray, inverse, radius)[0]
    for row in range(len(shapes)):
        if shapes[row, KIND] == EDGE:
            distance = least(distance, meet_edge(shape_at(shapes, row), ray, radius)[0])
        elif shapes[row, KIND] != OCCLUDER:
            distance = least(distance, meet_box(shape_at(shapes, row), ray, inverse, radius)[0])
    return int(least(distance / speed * STEPS_PER_S, 1e9)) + 1


@inline
def _collide(layout: Layout, x: float, y: float, vx: float, vy: float) -> Quad:
    """The push on the ball and its new velocity, from all that it overlaps."""
    shapes, radius = layout.shapes, layout.radius
    state = (0.0, 0.0, vx, vy)
    on_polygon = (float(FAR), float(FAR))
    for row in range(TARGETS, len(shapes)):
        if shapes[row, KIND] == WALL:
            state = _touch(state, nearest_on_box(shape_at(shapes, row), x, y), x, y, radius)
        elif shapes[row, KIND] == EDGE:
            point = nearest_on_edge(shape_at(shapes, row), x, y)
            if _squared_gap(point, x, y) < _squared_gap(on_polygon, x, y):
                on_polygon = point
    for point in (on_polygon, (0.0, y), (layout.width, y), (x, 0.0), (x, layout.height)):
        state = _touch(state, point, x, y, radius)
    return state


@inline
def _touch(state: Quad, point: Pair, x: float, y: float, radius: float) -> Quad:
    squared = _squared_gap(point, x, y)
    if not 0 < squared < radius * radius:
        return state
    push_x, push_y, vx, vy = state
    gap = math.sqrt(squared)
    nx, ny = (x - point[0]) / gap, (y - point[1]) / gap
    closing = least(vx * nx + vy * ny, 0.0)
    push = -_PUSH_SHARE * least(gap - radius + SLOP_RADII * radius, 0.0)
    return push_x + push * nx, push_y + push * ny, vx - 2 * closing * nx, vy - 2 * closing * ny
