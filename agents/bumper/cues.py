"""Visual cues about the targets, which need no simulation."""

import math

import numpy as np

from caromlab.envs.arrays import Floats, Singles
from caromlab.envs.bumper.geometry import (
    TINY,
    Pair,
    Quad,
    meet_box,
    meet_edge,
    nearest_on_box,
    reciprocal,
    shape_at,
    share_in_view,
)
from caromlab.envs.bumper.layout import EDGE, KIND, TARGETS, WALL, Layout
from caromlab.envs.engine.jit import inline, kernel

Cues = tuple[float, float, float]
"""A target's aim, sight and nearness. Aim is the cosine between the heading and the direction of
its centre. Sight is that cosine for its nearest point, times the share of the target that no wall
hides. Nearness is minus the log of its distance."""

_SIGHT_RADII = 0.05  # The half-width of a line of sight.
_SHORT_RADII = 0.2  # It stops this far short of a target, which may touch a wall.
_CLOSE_RADII = 2.0  # Added to distances, so that their ratio stays bounded at contact.


def glance(layout: Layout, balls: Floats | Singles) -> Floats:
    """Return each ball's cues, as red minus green, and the share of the ball that is visible."""
    seen = np.empty((len(balls), 4))
    _glance(layout, np.ascontiguousarray(balls, dtype=np.float64), seen)
    return seen


@kernel
def _glance(layout: Layout, balls: Floats, seen: Floats) -> None:
    for row in range(len(balls)):
        x, y, vx, vy = balls[row, 0], balls[row, 1], balls[row, 2], balls[row, 3]
        speed = math.hypot(vx, vy) + TINY
        ray = (x, y, vx / speed, vy / speed)
        red, green = _cues(layout, 0, ray), _cues(layout, 1, ray)
        for cue in range(len(red)):
            seen[row, cue] = red[cue] - green[cue]
        seen[row, len(red)] = share_in_view(layout, x, y)


@inline
def _cues(layout: Layout, target: int, ray: Quad) -> Cues:
    x, y, _, _ = ray
    box = left, top, right, bottom = shape_at(layout.shapes, target)
    nearest = nearest_on_box(box, x, y)
    points = (nearest, (left, top), (right, top), (left, bottom), (right, bottom))
    shown = 0
    for point in points:
        shown += _in_sight(layout, x, y, point)
    aim = _cosine(ray, ((left + right) / 2, (top + bottom) / 2))
    distance_radii = math.hypot(nearest[0] - x, nearest[1] - y) / layout.radius
    return (
        aim,
        _cosine(ray, nearest) * shown / len(points),
        -math.log(distance_radii + _CLOSE_RADII),
    )


@inline
def _cosine(ray: Quad, point: Pair) -> float:
    to_x, to_y = point[0] - ray[0], point[1] - ray[1]
    return (to_x * ray[2] + to_y * ray[3]) / (math.hypot(to_x, to_y) + TINY)


@inline
def _in_sight(layout: Layout, x: float, y: float, point: Pair) -> bool:
    length = math.hypot(point[0] - x, point[1] - y) + TINY
    dx, dy = (point[0] - x) / length, (point[1] - y) / length
    ray, inverse = (x, y, dx, dy), (reciprocal(dx), reciprocal(dy))
    width, clear = _SIGHT_RADII * layout.radius, math.inf
    for row in range(TARGETS, len(layout.shapes)):
        if layout.shapes[row, KIND] == WALL:
            clear = min(clear, meet_box(shape_at(layout.shapes, row), ray, inverse, width)[0])
        elif layout.shapes[row, KIND] == EDGE:
            clear = min(clear, meet_edge(shape_at(layout.shapes, row), ray, width)[0])
    return clear >= length - _SHORT_RADII * layout.radius
