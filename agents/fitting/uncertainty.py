"""Finish a fit by likelihood, and say how well the data determine its parameters.

Everything is measured in the unit cube of a `Space`. Slopes are taken over wide steps, which the
roughness of simulated results does not mislead.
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

_WIDEST_KNOWN = 0.5  # The share of its range that the interval of an identified parameter covers.
_LEAST_GAIN = 0.05  # A step that promises less log-likelihood is not worth its simulations.
_MOST_MOVES = 3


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


def find_peak(jobs: Jobs, space: Space, values: Values) -> Peak:
    """Move all parameters together by Fisher scoring, since the search took them in stages."""
    responses = jobs.problem.responses(WHOLE)
    (p,) = _probabilities(jobs, [values])
    for move in range(_MOST_MOVES + 1):
        point = space.point(values)
        slopes = _slopes(jobs, space, point, p)
        here = quadratic(responses, point, p, slopes)
        near = NormalPopulation(point, np.full(len(point), FLAT_PRECISION**-0.5))
        target = near.modes(here)[0]
        if move == _MOST_MOVES or here.gradient[0] @ (target - point) / 2 < _LEAST_GAIN:
            break
        (there,) = _probabilities(jobs, [space.values(target)])
        if not there.size or np.vdot(responses.counts, np.log(there)) <= here.value[0]:
            break
        values, p = space.values(target), there
    scores = (slopes / p).reshape(len(point), -1)[:, responses.cell] * responses.weight
    reach = _reach(here.information[0], scores, responses, scene_groups(jobs.problem.data))
    covered = np.minimum(point + reach, 1) - np.maximum(point - reach, 0)
    vague = tuple(np.array(space.names)[covered > _WIDEST_KNOWN].tolist())
    return Peak(values, space.intervals(point, reach), vague)


def _slopes(jobs: Jobs, space: Space, point: Floats, p: Floats) -> Floats:
    """Central differences. A side that the agent refuses is replaced by the centre."""
    steps = np.diag(space.steps(STEPS))
    # Policy comes last in a space. It goes first here, while the centre's simulation is kept.
    sides = np.clip(point + np.stack([-steps, steps], axis=1), 0, 1).reshape(-1, len(point))
    centre = space.values(point)
    found = _probabilities(jobs, [space.values(side) for side in sides[::-1]])[::-1]
    at = np.array(
        [
            space.point(space.values(side) if each.size else centre)
            for side, each in zip(sides, found, strict=True)
        ]
    )
    there, widths = (
        np.array([each if each.size else p for each in found]),
        np.diag(at[1::2] - at[::2]),
    )
    return np.asarray((there[1::2] - there[::2]) / np.where(widths > 0, widths, 1)[:, None, None])


def _probabilities(jobs: Jobs, settings: Sequence[Values]) -> list[Floats]:
    return [it["p"] for it in jobs.run("intervals", [(_evaluate, each) for each in settings])]


def _evaluate(problem: Problem, values: Values) -> Result:
    found = problem.probabilities(values, problem.responses(WHOLE))
    return {"p": np.empty(0) if found is None else found}


def _reach(information: Floats, scores: Floats, responses: Responses, groups: Ints) -> Floats:
    """Half of each 95% interval, by sandwich estimates that allow for a model that is wrong.

    Responses are clustered by person, by group of scenes, and by both at once. The widest of the
    three counts, and no interval is narrower than the Fisher information alone makes it.
    """
    from scipy.special import stdtrit

    inverse = np.linalg.inv(information + FLAT_PRECISION * np.eye(len(information)))
    pulls, scene = inverse @ scores, groups[responses.scene]
    both = responses.person * len(groups) + scene
    (people, n), (scenes, m), (pairs, _) = (
        _clustered(pulls, each) for each in (responses.person, scene, both)
    )
    variances = (people, n), (scenes, m), (people + scenes - pairs, min(n, m))
    reaches = [
        stdtrit(count - 1, 0.975) * np.sqrt(np.maximum(variance, 0))
        for variance, count in variances
        if count >= MIN_GROUPS
    ]
    return np.asarray(np.max([1.96 * np.sqrt(np.diag(inverse)), *reaches], axis=0))


def _clustered(pulls: Floats, cluster: Ints) -> tuple[Floats, int]:
    """The variance of each row's sum, from those of its clusters; and the number of clusters."""
    names, index = np.unique(cluster, return_inverse=True)
    sums = np.array([np.bincount(index, row) for row in pulls])
    return sums.var(axis=1) * len(names) ** 2 / max(len(names) - 1, 1), len(names)
