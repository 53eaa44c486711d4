"""What can be seen of the targets at a glance, without simulating."""

import math

from caromlab.envs.bumper.flight import DX, DY, Singles, X, Y
from caromlab.envs.bumper.geometry import (
    Pair,
    meet_box,
    meet_edge,
    nearest_on_box,
    reciprocal,
    shape_at,
)
from caromlab.envs.bumper.layout import EDGE, KIND, TARGETS, WALL, Layout
from caromlab.envs.jit import inline, kernel

_SIGHT_RADII = 0.05  # The half-width of a line of sight.
_SHORT_RADII = 0.2  # It stops this far short of a target, which may touch a wall.
_CLOSE_RADII = 2.0  # Added to distances, so that their ratio stays bounded at contact.


@kernel
def glance(layout: Layout, places: Singles) -> Pair:
    """Aim and nearness, red less green, averaged over where the ball is taken to be.

    Aim is the cosine from the heading to a target, times the share of it that no wall hides from
    the ball. Nearness is minus the log of the distance.
    """
    aim = nearness = 0.0
    for place in range(len(places)):
        x, y = float(places[place, X]), float(places[place, Y])
        for target, sign in ((0, 1.0), (1, -1.0)):
            box = left, top, right, bottom = shape_at(layout.shapes, target)
            nearest = nearest_on_box(box, x, y)
            distance = math.hypot(nearest[0] - x, nearest[1] - y)
            nearness -= sign * math.log(distance / layout.radius + _CLOSE_RADII)
            points = (nearest, (left, top), (right, top), (left, bottom), (right, bottom))
            for point in points:
                to_x, to_y = point[0] - x, point[1] - y
                length = math.hypot(to_x, to_y)
                if length > 0 and _in_sight(layout, x, y, to_x / length, to_y / length, length):
                    ahead = to_x * places[place, DX] + to_y * places[place, DY]
                    aim += sign * ahead / length / len(points)
    return aim / len(places), nearness / len(places)


@inline
def _in_sight(layout: Layout, x: float, y: float, dx: float, dy: float, length: float) -> bool:
    ray, inverse = (x, y, dx, dy), (reciprocal(dx), reciprocal(dy))
    width, clear = _SIGHT_RADII * layout.radius, math.inf
    for row in range(TARGETS, len(layout.shapes)):
        if layout.shapes[row, KIND] == WALL:
            clear = min(clear, meet_box(shape_at(layout.shapes, row), ray, inverse, width)[0])
        elif layout.shapes[row, KIND] == EDGE:
            clear = min(clear, meet_edge(shape_at(layout.shapes, row), ray, width)[0])
    return clear >= length - _SHORT_RADII * layout.radius
