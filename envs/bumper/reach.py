"""Which targets a ball of this radius can get to at all, whatever its heading."""

import math

import numpy as np
from numpy.typing import NDArray

from caromlab.envs.bumper.geometry import nearest_on_box, nearest_on_edge, shape_at
from caromlab.envs.bumper.layout import EDGE, KIND, OCCLUDER, TARGETS, Layout, layout_of
from caromlab.envs.bumper.table import GREEN, RED, Table
from caromlab.envs.engine.jit import inline, kernel

_CELLS_PER_RADIUS = 8
_MAX_CELLS_ALONG = 2000
_FREE, _CLOSED = 0, 3  # The other cells hold RED or GREEN.


def is_qualitative(table: Table) -> bool:
    """Whether the ball could never reach one of the targets."""
    x, y = float(table.ball.x), float(table.ball.y)
    return not all(reachable_targets(layout_of(table), x, y, False, False))


@kernel
def reachable_targets(
    layout: Layout, x: float, y: float, red: bool, green: bool
) -> tuple[bool, bool]:
    """Whether a ball at (x, y) can touch red first, and whether it can touch green first.

    This floods a grid of the places of its centre. The grid errs towards yes: a gap up to about
    a tenth narrower than the ball counts as open. `red` and `green` say what is known already.
    """
    if red and green:
        return True, True
    size = max(layout.width, layout.height)
    cell = max(layout.radius / _CELLS_PER_RADIUS, size / _MAX_CELLS_ALONG)
    grid = _draw_grid(layout, cell)
    columns, cells = grid.shape[1], grid.ravel()
    queue = np.empty(len(cells), dtype=np.int32)
    column = min(max(int(x / cell), 1), columns - 2)
    queue[0] = min(max(int(y / cell), 1), len(grid) - 2) * columns + column
    head, tail = 0, 1
    while head < tail and not (red and green):
        for move in (-1, 1, -columns, columns):
            neighbour = queue[head] + move
            red |= cells[neighbour] == RED
            green |= cells[neighbour] == GREEN
            if cells[neighbour] == _FREE:
                cells[neighbour], queue[tail] = _CLOSED, neighbour
                tail += 1
        head += 1
    return red, green


@inline
def _draw_grid(layout: Layout, cell: float) -> NDArray[np.uint8]:
    """Mark each cell in all of which the ball would overlap a target, a wall or a side."""
    reach = layout.radius - cell * math.sqrt(0.5)
    grid = np.empty((int(layout.height / cell) + 1, int(layout.width / cell) + 1), dtype=np.uint8)
    for row in range(grid.shape[0]):
        for column in range(grid.shape[1]):
            x, y = (column + 0.5) * cell, (row + 0.5) * cell
            on_table = min(x, layout.width - x, y, layout.height - y) >= reach
            grid[row, column] = _FREE if on_table else _CLOSED
    for shape in range(len(layout.shapes)):
        if layout.shapes[shape, KIND] != OCCLUDER:
            _mark(grid, layout, shape, cell, reach)
    return grid


@inline
def _mark(grid: NDArray[np.uint8], layout: Layout, shape: int, cell: float, reach: float) -> None:
    quad, is_edge = shape_at(layout.shapes, shape), layout.shapes[shape, KIND] == EDGE
    left, right = min(quad[0], quad[2]) - reach, max(quad[0], quad[2]) + reach
    top, bottom = min(quad[1], quad[3]) - reach, max(quad[1], quad[3]) + reach
    for row in range(max(int(top / cell), 0), min(int(bottom / cell) + 1, grid.shape[0])):
        for column in range(max(int(left / cell), 0), min(int(right / cell) + 1, grid.shape[1])):
            x, y = (column + 0.5) * cell, (row + 0.5) * cell
            px, py = nearest_on_edge(quad, x, y) if is_edge else nearest_on_box(quad, x, y)
            if (x - px) ** 2 + (y - py) ** 2 < reach * reach and grid[row, column] != _CLOSED:
                grid[row, column] = RED + shape if shape < TARGETS else _CLOSED
