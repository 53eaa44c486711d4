"""Where a moving disc meets a shape, and whether it can be seen.

The functions up to `distance_to_circle` have no branches and keep the precision that they are
given, so true trajectories use them in float64 and noisy paths across vector lanes in float32.
"""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.layout import (
    BOTTOM,
    EDGE,
    KIND,
    LEFT,
    OCCLUDER,
    RIGHT,
    TARGETS,
    TOP,
    WALL,
    Layout,
)
from caromlab.envs.engine.jit import inline

Quad = tuple[float, float, float, float]
"""A box as (left, top, right, bottom), an edge as (x0, y0, x1, y1), or a ray as (x, y, dx, dy)."""
Pair = tuple[float, float]


single = cast(Callable[[float], float], np.float32)
"""Makes a number that does not widen float32 arithmetic."""

ZERO, ONE, FAR, TINY = single(0), single(1), single(1e30), single(1e-12)
_SAMPLES = np.array([(0, 0), *((math.cos(a), math.sin(a)) for a in np.arange(16) * math.tau / 16)])


@inline
def least(a: float, b: float) -> float:
    """`min` without its handling of NaN, which costs vector instructions."""
    return a if a < b else b


@inline
def most(a: float, b: float) -> float:
    return a if a > b else b


@inline
def nearest_on_box(box: Quad, x: float, y: float) -> Pair:
    left, top, right, bottom = box
    return least(most(x, left), right), least(most(y, top), bottom)


@inline
def nearest_on_edge(edge: Quad, x: float, y: float) -> Pair:
    x0, y0, x1, y1 = edge
    ex, ey = x1 - x0, y1 - y0
    along = ((x - x0) * ex + (y - y0) * ey) * (ONE / (ex * ex + ey * ey + TINY * TINY))
    along = least(most(along, ZERO), ONE)
    return x0 + along * ex, y0 + along * ey


@inline
def reciprocal(component: float) -> float:
    """1 / component of a heading. Along an axis it is huge but finite, so no NaN can follow."""
    return ONE / (component if abs(component) > TINY else TINY)


@inline
def meet_box(box: Quad, ray: Quad, inverse: Pair, radius: float) -> tuple[float, float, float]:
    """How far a disc goes until it touches a box (FAR if never), and the point that it touches.

    The centre first enters the box grown by the radius. The nearest point of the box is then the
    point of contact: a foot on a side, or a corner, which the disc may yet miss.
    """
    left, top, right, bottom = box
    x, y, dx, dy = ray
    near_x = left - radius if inverse[0] > ZERO else right + radius
    near_y = top - radius if inverse[1] > ZERO else bottom + radius
    entry = most(most((near_x - x) * inverse[0], (near_y - y) * inverse[1]), ZERO)
    entry = least(entry, ONE / TINY)
    x, y = x + entry * dx, y + entry * dy
    px, py = nearest_on_box(box, x, y)
    return entry + distance_to_circle(x - px, y - py, dx, dy, radius), px, py


@inline
def meet_edge(edge: Quad, ray: Quad, radius: float) -> tuple[float, float, float]:
    """As `meet_box`, for one side of a polygon."""
    x0, y0, x1, y1 = edge
    x, y, dx, dy = ray
    nx, ny = y1 - y0, x0 - x1
    gap = (x - x0) * nx + (y - y0) * ny - radius * math.sqrt(nx * nx + ny * ny)
    closing = -(dx * nx + dy * ny)
    entry = most(gap, ZERO) / closing if closing > TINY else ZERO
    x, y = x + entry * dx, y + entry * dy
    px, py = nearest_on_edge(edge, x, y)
    return entry + distance_to_circle(x - px, y - py, dx, dy, radius), px, py


@inline
def meet_sides(size: Pair, ray: Quad, inverse: Pair, radius: float) -> tuple[float, float, float]:
    """As `meet_box`, for the four sides of the table."""
    x, y, dx, dy = ray
    side_x = size[0] if inverse[0] > ZERO else ZERO
    side_y = size[1] if inverse[1] > ZERO else ZERO
    to_x = (side_x - x) * inverse[0] - radius * abs(inverse[0]) if abs(dx) > TINY else FAR
    to_y = (side_y - y) * inverse[1] - radius * abs(inverse[1]) if abs(dy) > TINY else FAR
    distance = most(least(to_x, to_y), ZERO)
    px = side_x if to_x < to_y else x + distance * dx
    py = y + distance * dy if to_x < to_y else side_y
    return distance, px, py


@inline
def distance_to_circle(x: float, y: float, dx: float, dy: float, radius: float) -> float:
    """How far a ray goes until it is within `radius` of the origin, if it is closing in."""
    closing = -(x * dx + y * dy)
    aside = x * dy - y * dx
    room = radius * radius - aside * aside
    distance = most(closing - math.sqrt(most(room, ZERO)), ZERO)
    return distance if (closing > ZERO) & (room > ZERO) else FAR


@inline
def shape_at(shapes: Floats, row: int) -> Quad:
    return shapes[row, LEFT], shapes[row, TOP], shapes[row, RIGHT], shapes[row, BOTTOM]


@inline
def square_overlaps(box: Quad, x: float, y: float, radius: float) -> bool:
    """Whether the square around a disc overlaps a box."""
    px, py = nearest_on_box(box, x, y)
    return most(abs(x - px), abs(y - py)) < radius


@inline
def is_clear(layout: Layout, x: float, y: float) -> bool:
    """The authors' test of a starting place: the ball's square is clear of walls and targets."""
    shapes, radius = layout.shapes, layout.radius
    clear = least(least(x, layout.width - x), least(y, layout.height - y)) >= radius
    winding = 0
    for row in range(len(shapes)):
        shape = shape_at(shapes, row)
        if shapes[row, KIND] == EDGE:
            px, py = nearest_on_edge(shape, x, y)
            clear &= (x - px) ** 2 + (y - py) ** 2 >= radius * radius
            winding += _crossing(shape, x, y)
        elif row < TARGETS or shapes[row, KIND] == WALL:
            clear &= not square_overlaps(shape, x, y, radius)
    return clear and winding == 0


@inline
def _crossing(edge: Quad, x: float, y: float) -> int:
    """An edge's part in the winding number of a point, which is 0 outside every polygon."""
    x0, y0, x1, y1 = edge
    if (y0 <= y) == (y1 <= y) or x0 + (y - y0) * (x1 - x0) / (y1 - y0) < x:
        return 0
    return 1 if y1 > y0 else -1


@inline
def is_covered(shapes: Floats, x: float, y: float) -> bool:
    """Whether a point is behind an occluder."""
    row = len(shapes) - 1
    while shapes[row, KIND] == OCCLUDER:
        left, top, right, bottom = shape_at(shapes, row)
        if left <= x <= right and top <= y <= bottom:
            return True
        row -= 1
    return False


@inline
def share_in_view(layout: Layout, x: float, y: float) -> float:
    """The share of the ball's centre and rim that no occluder covers."""
    shown = 0
    for point in range(len(_SAMPLES)):
        dx, dy = layout.radius * _SAMPLES[point, 0], layout.radius * _SAMPLES[point, 1]
        shown += not is_covered(layout.shapes, x + dx, y + dy)
    return shown / len(_SAMPLES)


@inline
def is_hidden(layout: Layout, x: float, y: float) -> bool:
    """Whether no part of the ball shows. Occluders that touch may share the work."""
    return is_covered(layout.shapes, x, y) and share_in_view(layout, x, y) == 0
