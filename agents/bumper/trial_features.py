"""The eight surface features of a bumper table that the paper tries as measures of difficulty."""

import math
from collections.abc import Sequence

import numpy as np

from caromlab.agents.bumper.measures import distances
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.bumper.table import RED, Box, Polygon, Table
from caromlab.envs.bumper.trajectory import true_trajectory

FEATURES = {
    "duration": "(1) duration",
    "blocks": "(2) blocks",
    "bounces": "(3) bounces",
    "direction_deviation": "(4) direction deviation",
    "clear_share": "(5) clear share of the table",
    "area_ratio": "(6) target area ratio",
    "distance_ratio": "(7) distance ratio",
    "nearest_to_incorrect": "(8) nearness to incorrect",
}
_SAMPLE_S = 0.01
_POLYGON_GRID = 300


def trial_features(tables: Sequence[Table]) -> dict[str, Floats]:
    """Each of FEATURES, for each table."""
    return dict(zip(FEATURES, np.array([_features(table) for table in tables]).T, strict=True))


def _features(table: Table) -> tuple[float, ...]:
    trajectory = true_trajectory(table)
    duration_s = trajectory.duration_s
    ball = trajectory.at(np.linspace(0, duration_s, math.ceil(duration_s / _SAMPLE_S) + 1))
    correct, incorrect = (table.red, table.green)[:: 1 if trajectory.outcome == RED else -1]
    to_correct, to_incorrect = (distances(box, ball.x, ball.y) for box in (correct, incorrect))
    heading_deg = math.degrees(math.atan2(table.ball.vy, table.ball.vx)) % 90
    return (
        duration_s,
        len(table.walls) + len(table.polygons),
        ball.bounces[-1],
        min(heading_deg, 90 - heading_deg),
        _clear_share(table),
        _area(correct) / _area(incorrect),
        to_correct.mean() / to_incorrect.mean(),
        to_incorrect.min() / table.ball.radius,
    )


def _area(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)


def _clear_share(table: Table) -> float:
    """Cut the table along every corner, so that walls that overlap count once."""
    shapes = [*(box.corners for box in (*table.walls, table.red, table.green)), *table.polygons]
    even = np.linspace(0, 1, _POLYGON_GRID if table.polygons else 2)
    corners = np.clip(np.concatenate(shapes) / (table.width, table.height), 0, 1)
    xs, ys = (np.union1d(even, corners[:, axis]) for axis in (0, 1))
    x, y = table.width * (xs[1:] + xs[:-1]) / 2, table.height * (ys[1:] + ys[:-1]) / 2
    clear = np.ones((len(y), len(x)), dtype=bool)
    for shape in shapes:
        (left, top), (right, bottom) = np.min(shape, axis=0), np.max(shape, axis=0)
        rows, columns = slice(*y.searchsorted([top, bottom])), slice(*x.searchsorted([left, right]))
        clear[rows, columns] &= ~_inside(shape, x[columns], y[rows, None])
    return float(np.diff(ys) @ clear @ np.diff(xs))


def _inside(shape: Polygon, x: Floats, y: Floats) -> Bools:
    edges = zip(shape, np.roll(shape, -1, axis=0), strict=True)
    left = np.array([(x1 - x0) * (y - y0) > (y1 - y0) * (x - x0) for (x0, y0), (x1, y1) in edges])
    return np.asarray(left.all(axis=0) | ~left.any(axis=0))
