"""The parts of a table that do not move, as the array that kernels read."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.table import Table, polygon_edges

# The kinds of shape. Observations hold these numbers, so they lie in [-1, 1]; solid ones above 0.
WALL, EDGE, EMPTY, TARGET, OCCLUDER = 1.0, 0.5, 0.0, -0.5, -1.0

# The columns of a shape. An edge of a polygon runs clockwise from (LEFT, TOP) to (RIGHT, BOTTOM).
KIND, LEFT, TOP, RIGHT, BOTTOM = range(5)
SHAPE_COLUMNS = 5
TARGETS = 2


class Layout(NamedTuple):
    """A table without its ball's motion."""

    width: float
    height: float
    radius: float
    shapes: Floats
    """One row for each shape: the red target, the green one, walls, edges, then occluders."""


def layout_of(table: Table) -> Layout:
    """The layout of a table, in its own units."""
    edges = [edge for polygon in table.polygons for edge in polygon_edges(polygon)]
    shapes = [
        (TARGET, *astuple(table.red)),
        (TARGET, *astuple(table.green)),
        *((WALL, *astuple(box)) for box in table.walls),
        *((EDGE, *start, *end) for start, end in edges),
        *((OCCLUDER, *astuple(box)) for box in table.occluders),
    ]
    # What sticks out far beyond the table can never matter, and would not fit an observation.
    bounded = np.array(shapes, dtype=np.float64)
    bounded[:, LEFT:] = bounded[:, LEFT:].clip(-2 * table.size, 2 * table.size)
    return Layout(float(table.width), float(table.height), float(table.ball.radius), bounded)
