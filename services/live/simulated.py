"""Simulate a session's participant: one person from the task's population, with eye movements."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from caromlab.envs.graphics.picture import XY
from caromlab.envs.responses.base import Response
from caromlab.envs.task import Episode, Task

_FIRST_LOOK_S = 0.2
_LOOK_S, _LOOK_SPREAD = 0.22, 0.25
"""The median of a look's duration, and the spread of its logarithm."""


def simulated_response(
    task: Task[Any], episode: Episode, person: int | None, seed: int
) -> Response | None:
    """Draw one response, or None without a population. `person` seeds the traits."""
    from caromlab.agents.personal.population import find_population

    if person is None or not (population := find_population(task.name)):
        return None
    traits = population.draw(np.random.default_rng(person))
    random = np.random.default_rng([person, seed])
    outcomes, rt_s = population.respond(traits, population.cues(episode), random)
    return Response([*map(task.response.action_of, outcomes[0].tolist())], rt_s.item())


def timed_looks(
    places: Sequence[XY], rt_s: float, seed: int
) -> tuple[list[tuple[float, float, float]], float]:
    """Return the time and place of each look, and the response time.

    If `rt_s` is NaN, the looks set it. Otherwise the first and last places stay, and those between
    are dropped or repeated to fit.
    """
    if places and not math.isnan(rt_s):
        count, between = round((rt_s - _FIRST_LOOK_S) / _LOOK_S), places[1:-1] or places
        middle = [between[n % len(between)] for n in range(2 - count, 0)]
        places = [places[0], *middle, places[-1]][-max(count, 1) :]
    looks_s = np.random.default_rng(seed).lognormal(np.log(_LOOK_S), _LOOK_SPREAD, len(places))
    edges_s = np.cumsum([_FIRST_LOOK_S, *looks_s])
    *times_s, rt_s = (edges_s if math.isnan(rt_s) else edges_s / edges_s[-1] * rt_s).tolist()
    return [(time_s, x, y) for time_s, (x, y) in zip(times_s, places, strict=True)], rt_s
