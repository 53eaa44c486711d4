"""Walls, edges of polygons and the table's sides, taken together as one solid.

A ball that moves in steps sinks into what it hits. It can then overlap things that it could never
touch: a corner that is buried in a flat face, or a target behind a thin wall. A step can also jump
a gap that is too narrow. The functions here tell such cases from true contacts.
"""

import math
from typing import NamedTuple

from caromlab.envs.bumper.geometry import (
    Pair,
    Quad,
    least,
    nearest_on_box,
    nearest_on_edge,
    shape_at,
)
from caromlab.envs.bumper.layout import EDGE, KIND, OCCLUDER, TARGETS, Layout
from caromlab.envs.engine.jit import inline, kernel

SIDES = 4
ROUNDING = 1e-6
"""The share by which two lengths may differ and still be equal. Observations hold float32."""
_TIGHT_RADII = 2.25  # The ball's width, and more than the longest step.


class Solid(NamedTuple):
    quad: Quad
    is_edge: bool


class Surroundings(NamedTuple):
    """The solids around the ball's centre."""

    nearest: Solid
    distance: float
    is_tight: bool
    """Whether a second solid is near enough to form a narrow gap that one step could cross."""


@inline
def count_walls(layout: Layout) -> int:
    """The number of walls and edges. As solids they come first, and the four sides after them."""
    end = len(layout.shapes)
    while layout.shapes[end - 1, KIND] == OCCLUDER:
        end -= 1
    return end - TARGETS


@inline
def solid_at(layout: Layout, walls: int, index: int) -> Solid:
    if index < walls:
        row = TARGETS + index
        return Solid(shape_at(layout.shapes, row), layout.shapes[row, KIND] == EDGE)
    return _side_at(layout, index - walls)


@inline
def _side_at(layout: Layout, side: int) -> Solid:
    """Products in place of branches, which the processor could not predict."""
    left, top = layout.width * (side == 1), layout.height * (side == 3)
    return Solid((left, top, layout.width * (side != 0), layout.height * (side != 2)), False)


@inline
def nearest_on(solid: Solid, x: float, y: float) -> Pair:
    return nearest_on_edge(solid.quad, x, y) if solid.is_edge else nearest_on_box(solid.quad, x, y)


@inline
def squared_gap(solid: Solid, x: float, y: float) -> float:
    px, py = nearest_on(solid, x, y)
    return (x - px) * (x - px) + (y - py) * (y - py)


@inline
def surroundings(layout: Layout, x: float, y: float) -> Surroundings:
    walls, nearest, least_gap, near = count_walls(layout), 0, math.inf, 0
    tight = (_TIGHT_RADII * layout.radius) ** 2
    for index in range(walls):
        gap = squared_gap(solid_at(layout, walls, index), x, y)
        near += gap < tight
        nearest, least_gap = index if gap < least_gap else nearest, least(gap, least_gap)
    for side in range(SIDES):  # A loop of their own unrolls.
        gap = squared_gap(_side_at(layout, side), x, y)
        near += gap < tight
        nearest, least_gap = walls + side if gap < least_gap else nearest, least(gap, least_gap)
    return Surroundings(solid_at(layout, walls, nearest), math.sqrt(least_gap), near > 1)


@inline
def shields(front: Solid, behind: Solid, x: float, y: float, radius: float) -> bool:
    """Whether a ball would be clear of `behind`, had it not sunk into `front`."""
    px, py = nearest_on(front, x, y)
    scale = radius / math.sqrt(squared_gap(front, x, y))
    outside = px + scale * (x - px), py + scale * (y - py)
    return squared_gap(behind, *outside) >= (radius * (1 - ROUNDING)) ** 2


@kernel
def is_barred(layout: Layout, move: Quad) -> bool:
    """Whether a move of the ball's centre crosses a wall, or a gap narrower than the ball."""
    x, y, to_x, to_y = move
    walls, length = count_walls(layout), math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2)
    for index in range(walls):
        solid = solid_at(layout, walls, index)
        if squared_gap(solid, x, y) < (length + 2 * layout.radius) ** 2:
            left, top, right, bottom = solid.quad
            if _cross(move, solid.quad) or _crosses_gap(layout, walls, (left, top), move):
                return True
            if solid.is_edge:
                continue
            if _cross(move, (left, bottom, right, top)):
                return True
            for corner in ((right, top), (right, bottom), (left, bottom)):
                if _crosses_gap(layout, walls, corner, move):
                    return True
    return False


@inline
def _crosses_gap(layout: Layout, walls: int, corner: Pair, move: Quad) -> bool:
    """A gap between two convex shapes is narrowest at a corner of one of them."""
    x, y = corner
    widest = (2 * layout.radius * (1 - ROUNDING)) ** 2
    px, py = nearest_on_edge(move, x, y)
    if (x - px) ** 2 + (y - py) ** 2 < widest:
        for index in range(walls + SIDES):
            px, py = nearest_on(solid_at(layout, walls, index), x, y)
            if (x - px) ** 2 + (y - py) ** 2 < widest and _cross(move, (x, y, px, py)):
                return True
    return False


@inline
def _cross(move: Quad, line: Quad) -> bool:
    """Whether two line segments meet, other than by lying along one line."""
    start, end = _side(line, move[0], move[1]), _side(line, move[2], move[3])
    if start == end or start * end > 0:
        return False
    return _side(move, line[0], line[1]) * _side(move, line[2], line[3]) <= 0


@inline
def _side(line: Quad, x: float, y: float) -> float:
    x0, y0, x1, y1 = line
    return (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
