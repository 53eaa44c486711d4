"""Obstacles as kernels hold them, and the distance from the ball to one."""

import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.engine.jit import inline
from caromlab.envs.plinko.world import BALL_RADIUS, MAX_SIDES


class Polygon(NamedTuple):
    """An obstacle, with the cosine and sine of its rotation. One that is absent has no sides."""

    sides: int
    x: float
    y: float
    cos: float
    sin: float
    radius: float


Box = tuple[Polygon, Polygon, Polygon]


class Gap(NamedTuple):
    """The space between the ball and a body. The body lies wholly behind the plane at its end."""

    width: float
    """Negative when they overlap."""
    nx: float
    ny: float
    """The unit normal, from the body to the ball."""
    edge_left: float
    """How far the nearest edge runs on downhill from the ball; negative at a corner."""


FAR = Gap(math.inf, 0.0, 1.0, 0.0)

# A polygon is symmetric about its own y axis, and its right half has at most three edges. These
# are their outward normals, by number of sides. The first also gives the edge's size and distance.
_SIDES = np.maximum(np.arange(MAX_SIDES + 1), 1)[:, None]
_ANGLES = math.pi * (2 * np.minimum(np.arange(3), (_SIDES - 1) // 2) + 1) / _SIDES
_NORMAL_X, _NORMAL_Y = np.sin(_ANGLES), np.cos(_ANGLES)


@inline
def gap_to(polygon: Polygon, x: float, y: float) -> Gap:
    """The gap to a ball centred at (x, y)."""
    sides = np.uint64(polygon.sides)
    dx, dy = x - polygon.x, y - polygon.y
    own_x, own_y = polygon.cos * dx + polygon.sin * dy, polygon.cos * dy - polygon.sin * dx
    height, nx, ny = -math.inf, 0.0, 0.0
    for k in range(3):
        edge_x, edge_y = _NORMAL_X[sides, k], _NORMAL_Y[sides, k]
        reach = edge_x * abs(own_x) + edge_y * own_y
        if reach > height:
            height, nx, ny = reach, edge_x, edge_y
    nx = math.copysign(nx, own_x)
    nx, ny = polygon.cos * nx - polygon.sin * ny, polygon.sin * nx + polygon.cos * ny

    height -= polygon.radius * _NORMAL_Y[sides, 0]
    half_edge = polygon.radius * _NORMAL_X[sides, 0]
    along = nx * dy - ny * dx
    if abs(along) <= half_edge:
        return Gap(height - BALL_RADIUS, nx, ny, half_edge + math.copysign(1.0, nx) * along)
    past = along - math.copysign(half_edge, along)
    return gap_to_corner(height * nx - past * ny, height * ny + past * nx)


@inline
def gap_to_corner(dx: float, dy: float) -> Gap:
    """The gap to a ball that lies this far from a corner."""
    square = dx * dx + dy * dy
    # The division does not wait for the root.
    distance, inverse = math.sqrt(square), 1 / square
    return Gap(distance - BALL_RADIUS, dx * inverse * distance, dy * inverse * distance, -1.0)


@inline
def faces_corner(polygon: Polygon, x: float, y: float, gap: Gap) -> bool:
    """Whether the corner at (x, y) is still the nearest point, given the gap to it."""
    apothem = polygon.radius * _NORMAL_Y[np.uint64(polygon.sides), 0]
    return bool(gap.nx * (x - polygon.x) + gap.ny * (y - polygon.y) > apothem)


@inline
def is_near(polygon: Polygon, x: float, y: float) -> bool:
    """Whether the ball reaches into the polygon's bounding circle."""
    reach = polygon.radius + BALL_RADIUS
    return bool((x - polygon.x) ** 2 + (y - polygon.y) ** 2 <= reach * reach) & (polygon.sides > 0)
