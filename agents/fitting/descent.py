"""Least squares in the unit cube, for residuals that are noisy from simulation.

The method is implicit filtering: Gauss-Newton steps with finite differences. The differences start
wide, where the noise does not matter, and narrow as progress stalls. A search is a generator that
yields batches of points, so that its caller can spread them over workers and share them between
folds.
"""

import math
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats

Search = Generator[list[Floats], list[Floats], tuple[Floats, Floats]]
"""Yields points, and is sent the residuals at each."""

_DAMPINGS = (1e-5, 3e-3, 0.1)
_PROGRESS = 1e-4  # A round that lowers the loss by a smaller share than this has stalled.
_NEAR, _NUDGE = 1 / 32, 1 / 2048  # From this width down, this step is tried in its place.


class Schedule(NamedTuple):
    """How a search spends its evaluations. Widths are shares of each parameter's range."""

    rounds: int
    widest: float = 1 / 4
    narrowest: float = 1 / 256
    lattice: bool = False
    """Whether to keep to multiples of half the width, so that similar searches meet."""
    narrowest_stencil: float = 0.0
    """A narrower round keeps the slopes that were last measured, and so costs only its trials."""
    one_sided: bool = False
    """Whether to measure slopes after the first round by one-sided differences, going downhill."""


def loss(residuals: Floats) -> float:
    """The sum of squares. A point without usable residuals loses to every other."""
    total = float(np.einsum("i,i", residuals, residuals))  # BLAS would wake threads of its own.
    return total if len(residuals) and math.isfinite(total) else math.inf


class _Visit(NamedTuple):
    point: Floats
    residuals: Floats
    loss: float


def descend(starts: list[Floats], schedule: Schedule) -> Search:
    """Go downhill from the best of the starts, and return the best point with its residuals."""
    here = _best((yield from _visit(starts)))
    width, smooth = schedule.widest, not schedule.lattice
    jacobian: Floats | None = None
    for _ in range(schedule.rounds):
        if width < schedule.narrowest or not len(here.point) or math.isinf(here.loss):
            break
        around, tangent = [], smooth and width <= _NEAR
        if jacobian is None or width >= schedule.narrowest_stencil:
            points = _nudges(here.point) if tangent else _stencil(here.point, width)
            if schedule.one_sided and jacobian is not None:
                points = _downhill(here.point, width, jacobian @ here.residuals)
            around = yield from _visit(points)
            jacobian = _jacobian(here, around)
        trials = _trials(here, jacobian, width / 2 if schedule.lattice else 0.0)
        best = _best([here, *around, *(yield from _visit(trials))])
        if best.loss > here.loss * (1 - _PROGRESS):
            if not around and any((trial != here.point).any() for trial in trials):
                return best.point, best.residuals  # The old slopes lead no further.
            width, smooth = width / (2 if schedule.lattice else 4), smooth and not tangent
        elif not tangent and np.abs(best.point - here.point).max() < 2 * width:
            width = max(width / 2, schedule.narrowest)
        here = best
    return here.point, here.residuals


def minimise(
    residuals: Callable[[Floats], Floats], starts: list[Floats], schedule: Schedule
) -> tuple[Floats, Floats]:
    """Run one search to its end, and give the best point with its residuals."""
    search = descend(starts, schedule)
    points = next(search)
    while True:
        found = [residuals(point) for point in points]
        try:
            points = search.send(found)
        except StopIteration as end:
            best: tuple[Floats, Floats] = end.value
            return best


def spread_points(count: int, dimensions: int) -> list[Floats]:
    """The cube's centre, then points spread evenly over its inner part (Roberts's sequence)."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    stride = ratio ** -np.arange(1.0, dimensions + 1)
    return [0.1 + 0.8 * ((0.5 + index * stride) % 1) for index in range(count)]


def _visit(points: list[Floats]) -> Generator[list[Floats], list[Floats], list[_Visit]]:
    residuals = yield points
    return list(map(_Visit, points, residuals, map(loss, residuals)))


def _best(visits: list[_Visit]) -> _Visit:
    return min(visits, key=lambda visit: visit.loss)


def _stencil(point: Floats, width: float) -> list[Floats]:
    """A step each way along each axis."""
    steps = width * np.eye(len(point))
    return list(np.clip(np.concatenate([point + steps, point - steps]), 0, 1))


def _downhill(point: Floats, width: float, gradient: Floats) -> list[Floats]:
    """One step along each axis: against the gradient, unless that leaves the cube."""
    step = np.where(gradient > 0, -width, width)
    return list(point + np.diag(np.where(np.abs(point + step - 0.5) > 0.5, -step, step)))


def _nudges(point: Floats) -> list[Floats]:
    """One tiny step along each axis, which is enough where the residuals are smooth."""
    return list(point + np.diag(np.where(point < 0.5, _NUDGE, -_NUDGE)))


def _jacobian(here: _Visit, around: list[_Visit]) -> Floats:
    """One row for each parameter. The centre stands in for a side that is missing or unusable."""
    size = len(here.point)
    sides = [visit if math.isfinite(visit.loss) else here for visit in around] + [here] * size
    rows = np.zeros((size, len(here.residuals)))
    for axis, (row, one, other) in enumerate(zip(rows, sides, sides[size:], strict=False)):
        if step := one.point[axis] - other.point[axis]:
            np.subtract(one.residuals, other.residuals, out=row)
            row *= 1 / step
    return rows


def _trials(here: _Visit, jacobian: Floats, spacing: float) -> list[Floats]:
    """The points to try, on a lattice if it has a spacing."""
    trials = _gauss_newton(here.point, here.residuals, jacobian)
    if spacing:
        return [np.clip(np.round(trial / spacing) * spacing, 0, 1) for trial in trials]
    # Where the residuals are roots of distances, a step falls about half short.
    return trials + [np.clip(2 * trial - here.point, 0, 1) for trial in trials[:1]]


def _gauss_newton(point: Floats, residuals: Floats, jacobian: Floats) -> list[Floats]:
    gradient = jacobian @ residuals
    moving = ~(((point <= 0) & (gradient > 0)) | ((point >= 1) & (gradient < 0)))
    curvature = (jacobian @ jacobian.T)[np.ix_(moving, moving)]
    if not (scale := np.trace(curvature) / len(point)) > 0:
        return []
    trials = []
    for damping in _DAMPINGS:
        trial = point.copy()
        damped = curvature + damping * scale * np.eye(len(curvature))
        trial[moving] -= np.linalg.solve(damped, gradient[moving])
        trials.append(np.clip(trial, 0, 1))
    return trials
