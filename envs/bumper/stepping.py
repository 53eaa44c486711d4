"""The compiled engine's true physics: Chipmunk's 1 ms steps, with free flight jumped over.

Corners amplify sub-pixel differences, so exact collisions would not give the trajectories that
people saw. As in Chipmunk, the ball bounces at the first step that overlaps a wall, and is then
pushed out by a share of the overlap. Unlike there, sinking into a wall does not let the ball
reach anything else: see `solids`.
"""

import math
from typing import NamedTuple

from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.geometry import (
    FAR,
    Pair,
    Quad,
    least,
    meet_box,
    meet_edge,
    meet_sides,
    most,
    reciprocal,
    shape_at,
)
from caromlab.envs.bumper.layout import EDGE, KIND, OCCLUDER, Layout
from caromlab.envs.bumper.solids import (
    SIDES,
    Solid,
    Surroundings,
    count_walls,
    is_barred,
    nearest_on,
    shields,
    solid_at,
    squared_gap,
    surroundings,
)
from caromlab.envs.bumper.table import GREEN, NONE, RED
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline, kernel

STEPS_PER_S = 1000
SLOP_RADII = 0.005
"""The overlap that is left alone: Chipmunk's 0.1 px, for the authors' ball of 20 px."""
_PUSH_SHARE = 1 - 0.9 ** (60 / STEPS_PER_S)
TOUCH = 1 + 1e-9
"""On a table of round numbers, a step can end with the ball exactly touching a shape. So that
rounding does not decide, the radius is this much larger for solids, and smaller for targets."""
PINCHED = -0.99
"""Below this cosine between two contacts' normals, a push would shoot the ball out sideways."""

# The columns of a knot. The ball flies straight from each knot to the next.
TIME, X, Y, VX, VY, BOUNCES = range(6)
KNOT_COLUMNS = 6


class Contact(NamedTuple):
    """The unit normal from a solid to the ball, and how far along it the ball is to be pushed."""

    nx: float
    ny: float
    push: float


_NO_CONTACT = Contact(0.0, 0.0, 0.0)


@same_in_python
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
        back_x, back_y = x - vx / STEPS_PER_S, y - vy / STEPS_PER_S
        around = surroundings(layout, x, y)
        if around.is_tight and is_barred(layout, (back_x, back_y, x, y)):
            x, y, vx, vy, bounces = back_x, back_y, -vx, -vy, bounces + 1
            _write_knot(knots, count, step, (x, y, vx, vy), bounces)
            count += 1
            continue
        outcome = touched_target(layout, x, y)
        if outcome != NONE:
            _write_knot(knots, count, step, (x, y, vx, vy), bounces)
            return count + 1, outcome
        one, other = _contacts(layout, around, x, y)
        (push_x, push_y), (new_vx, new_vy) = _push(one, other), _rebound(one, other, vx, vy)
        turned, touching = new_vx != vx or new_vy != vy, one.push > 0
        x, y, vx, vy = x + push_x, y + push_y, new_vx, new_vy
        if turned or touching:
            bounces += turned
            _write_knot(knots, count, step, (x, y, vx, vy), bounces)
            count += 1
    return count, NONE


@inline
def touched_target(layout: Layout, x: float, y: float) -> int:
    """The target that the ball touches. Of two, the nearer, so that colour decides nothing."""
    to_red, to_green = _gap_to_target(layout, 0, x, y), _gap_to_target(layout, 1, x, y)
    if least(to_red, to_green) >= (layout.radius / TOUCH) ** 2:
        return NONE
    return RED if to_red <= to_green else GREEN


@inline
def _gap_to_target(layout: Layout, row: int, x: float, y: float) -> float:
    """The squared distance from the ball's centre, or FAR if a wall shields the target."""
    target, radius = Solid(shape_at(layout.shapes, row), False), layout.radius
    gap = squared_gap(target, x, y)
    walls = count_walls(layout) if gap < radius * radius else 0
    for index in range(walls):
        wall = solid_at(layout, walls, index)
        if squared_gap(wall, x, y) < radius * radius and shields(wall, target, x, y, radius):
            return float(FAR)
    return gap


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
def _steps_to_contact(layout: Layout, x: float, y: float, vx: float, vy: float) -> int:
    shapes, radius, speed = layout.shapes, TOUCH * layout.radius, math.sqrt(vx * vx + vy * vy)
    ball, ray = (x, y, vx, vy), (x, y, vx / speed, vy / speed)
    inverse = (reciprocal(ray[2]), reciprocal(ray[3]))
    distance = meet_sides((layout.width, layout.height), ray, inverse, radius)[0]
    for row in range(len(shapes)):
        if shapes[row, KIND] == EDGE:
            distance = least(distance, meet_edge(shape_at(shapes, row), ray, radius)[0])
        elif (shapes[row, KIND] != OCCLUDER) & _is_in_line(shape_at(shapes, row), ball, radius):
            distance = least(distance, meet_box(shape_at(shapes, row), ray, inverse, radius)[0])
    return int(least(distance / speed * STEPS_PER_S, 1e9)) + 1


@inline
def _is_in_line(box: Quad, ball: Quad, radius: float) -> bool:
    """A quick test that passes every box that the ball's straight flight could touch."""
    (left, top, right, bottom), (x, y, vx, vy) = box, ball
    to_x, to_y = 0.5 * (left + right) - x, 0.5 * (top + bottom) - y
    half_x, half_y = 0.5 * (right - left), 0.5 * (bottom - top)
    ahead = to_x * vx + to_y * vy + half_x * abs(vx) + half_y * abs(vy)
    aside = abs(to_x * vy - to_y * vx) - half_x * abs(vy) - half_y * abs(vx)
    reach = radius * (abs(vx) + abs(vy))
    return most(aside - 1.001 * reach, -ahead - 0.001 * reach) < 0


@inline
def _contacts(layout: Layout, around: Surroundings, x: float, y: float) -> tuple[Contact, Contact]:
    """The nearest solid that the ball overlaps, and the next that the first does not shield."""
    walls, radius = count_walls(layout), TOUCH * layout.radius
    if not 0 < around.distance < radius:
        return _NO_CONTACT, _NO_CONTACT
    other, least_gap = _NO_CONTACT, radius * radius
    for index in range(walls + SIDES if around.is_tight else 0):
        solid = solid_at(layout, walls, index)
        gap = squared_gap(solid, x, y)
        if gap < least_gap and not shields(around.nearest, solid, x, y, radius):
            other, least_gap = _contact(solid, x, y, radius), gap
    return _contact(around.nearest, x, y, radius), other


@inline
def _contact(solid: Solid, x: float, y: float, radius: float) -> Contact:
    px, py = nearest_on(solid, x, y)
    gap = math.sqrt(squared_gap(solid, x, y))
    push = -_PUSH_SHARE * least(gap - radius + SLOP_RADII * radius, 0.0)
    return Contact((x - px) / gap, (y - py) / gap, push)


@inline
def _rebound(one: Contact, other: Contact, vx: float, vy: float) -> Pair:
    """Keep the part of the velocity that both contacts allow, and reverse the rest.

    Chipmunk's solver converges on this. It is a mirror bounce, unless the ball is cornered.
    """
    if min(_along(one, vx, vy), _along(other, vx, vy)) >= 0:
        return vx, vy
    for hit, beside in ((one, other), (other, one)):
        closing = _along(hit, vx, vy)
        if closing < 0 and _along(beside, vx - closing * hit.nx, vy - closing * hit.ny) >= 0:
            return vx - 2 * closing * hit.nx, vy - 2 * closing * hit.ny
    return -vx, -vy


@inline
def _push(one: Contact, other: Contact) -> Pair:
    """The shortest move that gives each contact its push. `one` is the deeper."""
    cosine = _along(one, other.nx, other.ny)
    if cosine < PINCHED:
        return 0.0, 0.0
    if one.push * cosine >= other.push:
        return one.push * one.nx, one.push * one.ny
    first = (one.push - cosine * other.push) / (1 - cosine * cosine)
    second = other.push - cosine * first
    return first * one.nx + second * other.nx, first * one.ny + second * other.ny


@inline
def _along(contact: Contact, x: float, y: float) -> float:
    return x * contact.nx + y * contact.ny
