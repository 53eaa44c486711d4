"""Least squares in the unit cube, for residuals that simulation has made rough.

This is implicit filtering: Gauss-Newton with finite differences that start wide, where the
roughness does not matter, and narrow as progress stalls. A search is a generator that asks for
batches of points, so that its caller can spread them over workers and share them between folds.
"""

import math
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats

Search = Generator[list[Floats], list[Floats], None]
"""Yields points, and is sent the residuals at each."""

_DAMPINGS = (1e-5, 3e-3, 0.1)
_PROGRESS = 1e-4  # A round that lowers the loss by a smaller share than this has stalled.


class Schedule(NamedTuple):
    """How a search spends its evaluations. Widths are shares of each parameter's range."""

    rounds: int
    widest: float = 1 / 4
    narrowest: float = 1 / 256
    lattice: bool = False
    """Whether to keep to multiples of half the width, so that similar searches meet."""


def loss(residuals: Floats) -> float:
    """The sum of squares. A point without usable residuals loses to every other."""
    total = float(np.einsum("i,i", residuals, residuals))  # BLAS would wake threads of its own.
    return total if len(residuals) and math.isfinite(total) else math.inf


def descend(starts: list[Floats], schedule: Schedule) -> Search:
    """Go downhill from the best of the starts. The caller keeps the best point that it sees."""
    point, residuals = _best(starts, (yield starts))
    width = schedule.widest
    for _ in range(schedule.rounds):
        if width < schedule.narrowest or not len(point) or math.isinf(loss(residuals)):
            return
        steps = width * np.eye(len(point))
        stencil = list(np.clip(np.concatenate([point + steps, point - steps]), 0, 1))
        around = yield stencil
        trials = _gauss_newton(point, residuals, _jacobian(point, residuals, stencil, around))
        if schedule.lattice:
            trials = [np.clip(np.round(2 * trial / width) * width / 2, 0, 1) for trial in trials]
        best, found = _best([point, *stencil, *trials], [residuals, *around, *(yield trials)])
        if loss(found) > loss(residuals) * (1 - _PROGRESS):
            width /= 4 if not schedule.lattice else 2
        elif np.abs(best - point).max() < 2 * width:
            width = max(width / 2, schedule.narrowest)
        point, residuals = best, found


def minimise(
    residuals: Callable[[Floats], Floats], starts: list[Floats], schedule: Schedule
) -> tuple[Floats, Floats]:
    """Run one search to its end, and give the best point with its residuals."""
    search = descend(starts, schedule)
    points = next(search)
    best = points[0], np.empty(0)
    while True:
        found = [residuals(point) for point in points]
        best = _best([best[0], *points], [best[1], *found])
        try:
            points = search.send(found)
        except StopIteration:
            return best


def spread_points(count: int, dimensions: int) -> list[Floats]:
    """The cube's centre, then points spread evenly over its inner part (Roberts's sequence)."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    stride = ratio ** -np.arange(1.0, dimensions + 1)
    return [0.1 + 0.8 * ((0.5 + index * stride) % 1) for index in range(count)]


def _best(points: list[Floats], residuals: list[Floats]) -> tuple[Floats, Floats]:
    return min(zip(points, residuals, strict=True), key=lambda pair: loss(pair[1]))


def _jacobian(point: Floats, here: Floats, stencil: list[Floats], around: list[Floats]) -> Floats:
    """One row for each parameter. A side without usable residuals is replaced by the centre."""
    sides = [
        (at, found) if math.isfinite(loss(found)) else (point, here)
        for at, found in zip(stencil, around, strict=True)
    ]
    rows = np.zeros((len(point), len(here)))
    for axis, row in enumerate(rows):
        (high, above), (low, below) = sides[axis], sides[axis + len(point)]
        if high[axis] > low[axis]:
            row[:] = (above - below) / (high[axis] - low[axis])
    return rows


def _gauss_newton(point: Floats, residuals: Floats, jacobian: Floats) -> list[Floats]:
    gradient = jacobian @ residuals
    moving = ~(((point <= 0) & (gradient > 0)) | ((point >= 1) & (gradient < 0)))
    curvature = jacobian[moving] @ jacobian[moving].T
    if not (scale := np.trace(curvature) / len(point)) > 0:
        return []
    trials = []
    for damping in _DAMPINGS:
        trial = point.copy()
        damped = curvature + damping * scale * np.eye(len(curvature))
        trial[moving] -= np.linalg.solve(damped, gradient[moving])
        trials.append(np.clip(trial, 0, 1))
    return trials
