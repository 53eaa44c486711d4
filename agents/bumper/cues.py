"""What can be seen of the targets at a glance, without simulating."""

import math

import numpy as np

from caromlab.envs.arrays import Floats, Singles
from caromlab.envs.bumper.flight import DX, DY, X, Y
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
"""Aim: the cosine from the heading to a target's centre. Sight: that to its nearest point, times
the share of it that no wall hides from the ball. Nearness: minus the log of the distance."""

_SIGHT_RADII = 0.05  # The half-width of a line of sight.
_SHORT_RADII = 0.2  # It stops this far short of a target, which may touch a wall.
_CLOSE_RADII = 2.0  # Added to distances, so that their ratio stays bounded at contact.


@kernel
def glance(layout: Layout, places: Singles) -> Cues:
    """Each cue for red less that for green, averaged over where the ball is taken to be."""
    aim = sight = nearness = 0.0
    for place in range(len(places)):
        x, y = float(places[place, X]), float(places[place, Y])
        ray = (x, y, float(places[place, DX]), float(places[place, DY]))
        red, green = _cues(layout, 0, ray), _cues(layout, 1, ray)
        aim, sight = aim + red[0] - green[0], sight + red[1] - green[1]
        nearness += red[2] - green[2]
    return aim / len(places), sight / len(places), nearness / len(places)


@kernel
def look(layout: Layout, balls: Floats) -> Floats:
    """For each ball in view: its `glance`, the share of it that shows, and its speed in radii."""
    seen = np.empty((len(balls), 5))
    place = np.empty((1, 4), dtype=np.float32)
    for row in range(len(balls)):
        x, y, vx, vy = balls[row, 0], balls[row, 1], balls[row, 2], balls[row, 3]
        speed = math.hypot(vx, vy) or 1e-9
        place[0, X], place[0, Y], place[0, DX], place[0, DY] = x, y, vx / speed, vy / speed
        seen[row, 0], seen[row, 1], seen[row, 2] = glance(layout, place)
        seen[row, 3], seen[row, 4] = share_in_view(layout, x, y), speed / layout.radius
    return seen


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
