"""Finish a fit by likelihood, and estimate how well the data determine its parameters.

Everything is measured in the unit cube of a `Space`. Slopes are taken over wide steps, so that the
noise of simulation does not distort them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caromlab.agents.data.folds import scene_groups
from caromlab.agents.fitting.journal import Result
from caromlab.agents.fitting.problem import WHOLE, Jobs, Problem
from caromlab.agents.fitting.space import Space, Values
from caromlab.agents.loading.fit_format import Intervals
from caromlab.agents.scoring.likelihood import Responses
from caromlab.agents.stats.bootstrap import MIN_GROUPS
from caromlab.agents.stats.pooling import FLAT_PRECISION, NormalPopulation, Quadratics
from caromlab.envs.arrays import Floats, Ints

STEPS = 16
"""A slope is taken over steps of one part in this many of a parameter's range."""

_WIDEST_KNOWN = 0.5  # The widest interval of an identified parameter, as a share of its range.
_LEAST_GAIN = 0.05  # A step that promises less log-likelihood is not worth its simulations.
_MOST_MOVES = 3
_MOST_SPURIOUS = 0.5  # The largest share of the information that is put down to roughness.
_ROUGH_SHARES = (0.1, 0.25)  # Above each of these shares of the information, a step is doubled.


class Peak(NamedTuple):
    """The likeliest values, with their 95% intervals."""

    values: Values
    intervals: Intervals
    unidentified: tuple[str, ...]


def quadratic(responses: Responses, point: Floats, p: Floats, slopes: Floats) -> Quadratics:
    """The log-likelihood near a point, from its probabilities and their slope along each axis."""
    flat, counts = slopes.reshape(len(point), p.size), responses.counts
    information = (flat * (responses.totals / p).ravel()) @ flat.T
    value, gradient = np.vdot(counts, np.log(p)), flat @ (counts / p).ravel()
    return Quadratics(point[None], np.array([value]), gradient[None], information[None])


class _Surroundings(NamedTuple):
    """The likelihood's probabilities at a point, and how they change along each axis."""

    responses: Responses
    point: Floats
    p: Floats
    slopes: Floats
    bends: Floats
    """Half of the difference between the slopes on the two sides, or 0 if there is one side."""

    def quadratic(self) -> Quadratics:
        return quadratic(*self[:4])

    def roughness(self) -> Floats:
        """Return the spurious information that simulation noise or a sharp bend causes."""
        found: Floats = quadratic(*self[:3], self.bends).information[0]
        return found


def find_peak(jobs: Jobs, space: Space, values: Values) -> Peak:
    """Move all parameters together by Fisher scoring, since the search took them in stages."""
    steps = smooth_steps(jobs, space, values, WHOLE)
    around = _surroundings(jobs, space, values, WHOLE, steps)
    for _ in range(_MOST_MOVES):
        if (better := _better(jobs, space, around)) is None:
            break
        values, around = better, _surroundings(jobs, space, better, WHOLE, steps)
    reach = _half_widths(around, scene_groups(jobs.problem.data))
    unidentified = tuple(np.array(space.names)[2 * reach > _WIDEST_KNOWN].tolist())
    return Peak(values, space.intervals(around.point, reach), unidentified)


def smooth_steps(jobs: Jobs, space: Space, values: Values, split: int) -> Floats:
    """For each axis, a step that is wide enough for a slope over it to be mostly real."""
    around = _surroundings(jobs, space, values, split, space.steps(STEPS))
    rough, whole = np.diag(around.roughness()), np.diag(around.quadratic().information[0])
    halvings = np.sum([rough > share * whole for share in _ROUGH_SHARES], axis=0)
    return space.steps(STEPS / 2.0**halvings)


def _better(jobs: Jobs, space: Space, around: _Surroundings) -> Values | None:
    here, point = around.quadratic(), around.point
    target = NormalPopulation(point, np.full(len(point), FLAT_PRECISION**-0.5)).modes(here)[0]
    if here.gradient[0] @ (target - point) / 2 < _LEAST_GAIN:
        return None
    (p,) = _probabilities(jobs, [values := space.values(target)], WHOLE)
    gains = p.size and np.vdot(around.responses.counts, np.log(p)) > here.value[0]
    return values if gains else None


def _surroundings(
    jobs: Jobs, space: Space, values: Values, split: int, steps: Floats
) -> _Surroundings:
    """Measure slopes on both sides of a point, or on one if the other side is invalid."""
    point, axes = space.point(values), np.diag(steps)
    # Policy comes last in a space. It goes first here, while the centre's simulation is kept.
    sides = [values | space.values(point + sign * step) for step in axes[::-1] for sign in (1, -1)]
    p, *found = _probabilities(jobs, [values, *sides], split)
    rises = np.array([each - p if each.size else 0 * p for each in found[::-1]])
    moves = np.array([space.point(side) - point for side in sides[::-1]]).sum(axis=1)
    moves[[not each.size for each in found[::-1]]] = 0
    below, above, width = -moves[::2], moves[1::2], np.maximum(moves[1::2] - moves[::2], 1e-12)
    slopes = (rises[1::2] - rises[::2]) / width[:, None, None]
    weights = 2 * np.array([above, below]) / width**2
    bends = rises[::2] * weights[0, :, None, None] + rises[1::2] * weights[1, :, None, None]
    return _Surroundings(jobs.problem.responses(split), point, p, slopes, bends)


def _probabilities(jobs: Jobs, settings: Sequence[Values], split: int) -> list[Floats]:
    return [it["p"] for it in jobs.run("slopes", [(_evaluate, each, split) for each in settings])]


def _evaluate(problem: Problem, values: Values, split: int) -> Result:
    found = problem.probabilities(values, problem.responses(split))
    return {"p": np.empty(0) if found is None else found}


def _half_widths(around: _Surroundings, groups: Ints) -> Floats:
    """Half of each 95% interval, by sandwich estimates that allow for a model that is wrong.

    Responses are clustered by person, by group of scenes, and by both at once. The widest of the
    three counts, and no interval is narrower than the Fisher information alone makes it.
    """
    from scipy.linalg import eigh
    from scipy.special import stdtrit

    responses, point, p, slopes, _ = around
    information = around.quadratic().information[0] + FLAT_PRECISION * np.eye(len(point))
    spurious, axes = eigh(around.roughness(), information)
    inverse = axes / (1 - np.minimum(spurious, _MOST_SPURIOUS)) @ axes.T
    scores = (slopes / p).reshape(len(point), -1)[:, responses.cell] * responses.weight
    influence, scene = inverse @ scores, groups[responses.scene]
    both = responses.person * len(groups) + scene
    (people, n), (scenes, m), (pairs, _) = (
        _clustered(influence, each) for each in (responses.person, scene, both)
    )
    variances = (people, n), (scenes, m), (people + scenes - pairs, min(n, m))
    reaches = [
        stdtrit(count - 1, 0.975) * np.sqrt(np.maximum(variance, 0))
        for variance, count in variances
        if count >= MIN_GROUPS
    ]
    return np.asarray(np.max([1.96 * np.sqrt(np.diag(inverse)), *reaches], axis=0))


def _clustered(influence: Floats, cluster: Ints) -> tuple[Floats, int]:
    """The variance of each row's sum, from those of its clusters; and the number of clusters."""
    names, index = np.unique(cluster, return_inverse=True)
    sums = np.array([np.bincount(index, row) for row in influence])
    return sums.var(axis=1) * len(names) ** 2 / max(len(names) - 1, 1), len(names)
