"""Obstacles as kernels hold them, and the distance from the ball to one."""

import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.jit import inline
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
    along: float
    """How far the ball is from the middle of the nearest edge, counter-clockwise."""
    half_edge: float


FAR = Gap(math.inf, 0.0, 1.0, 0.0, 0.0)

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
        return Gap(height - BALL_RADIUS, nx, ny, along, half_edge)
    past = along - math.copysign(half_edge, along)
    distance = math.sqrt(height * height + past * past)
    nx, ny = (height * nx - past * ny) / distance, (height * ny + past * nx) / distance
    return Gap(distance - BALL_RADIUS, nx, ny, along, half_edge)
