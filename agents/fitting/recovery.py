"""Check a fitting procedure on simulated people, whose parameters are known."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.data.dataset import SIMULATED, Dataset, from_actions
from caromlab.agents.fitting.fit import People, fit_agent
from caromlab.agents.fitting.problem import Problem
from caromlab.agents.fitting.procedure import Method, choose_procedure
from caromlab.agents.fitting.space import Space, Values
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.parameters import dotted
from caromlab.agents.predict import predict
from caromlab.envs.errors import InputError

# Log response time in ms against log effort, near the Plinko study's line and spread.
_RT_INTERCEPT, _RT_SLOPE, _RT_SD = 7.4, 0.4, 0.6


class Recovery(NamedTuple):
    """One simulated sample of people."""

    true: Values
    fitted: Values


def simulate_people(
    name: str, like: Dataset, settings: Mapping[str, Any] | None = None, seed: int = 0
) -> Dataset:
    """As many people as `like` has, on its scenes, who each draw from the agent's beliefs."""
    predictions = predict(
        name, like.task, like.scenes, seed, settings=settings, episodes=like.episodes()
    )
    count = len(like.people) or int(like.counts.sum(axis=1).max())
    random = np.random.default_rng(seed)
    # One draw for each person and scene, so that a key is held and does not flicker.
    draws = random.random((count, len(like.scenes)))[:, like.scene_of_row]
    limits = np.cumsum(predictions.belief, axis=1)[:, :-1]
    actions = np.column_stack([*map(np.searchsorted, limits, draws.T)])
    rt_ms = None
    if like.rt_ms is not None and np.isfinite(predictions.log_effort).all():
        mean = _RT_INTERCEPT + _RT_SLOPE * predictions.log_effort
        rt_ms = np.exp(random.normal(mean, _RT_SD, actions.shape))
    people = [f"simulated-{number + 1}" for number in range(count)]
    title, condition = f"simulated {like.name}", like.questions or like.conditions[0]
    data = from_actions(title, like.task, like.scenes, people, actions, rt_ms, condition=condition)
    return data.for_analysis().noting(SIMULATED)


def recover(
    name: str,
    like: Dataset,
    samples: int,
    settings: Mapping[str, Any] | None = None,
    *,
    people: People = None,
    compute: Compute | None = None,
    **choices: Any,
) -> list[Recovery]:
    """Draw parameters, simulate people who have them, and fit those people as `fit_agent` would.

    The people are simulated with other random numbers than the fit uses.
    """
    method, fixed = Method(**choices), dotted(settings or {})
    if not 1 <= samples <= 10_000:
        raise InputError(f"parameter recovery takes 1 to 10,000 samples, not {samples}")
    problem = Problem(name, fixed, like, None, method.fold_of_scene(like), method.seed)
    procedure = choose_procedure(problem, method, fixed)
    axes = procedure.axes
    space = Space(type(problem.recipe.params), [k for k in procedure.names if k not in axes])
    random = np.random.default_rng(method.seed)
    found = []
    for _ in range(samples):
        true = space.values(random.uniform(0.15, 0.85, len(space)))
        true |= {key: values[int(random.integers(len(values)))] for key, values in axes.items()}
        data = simulate_people(name, like, fixed | true, int(random.integers(2**62)))
        fit = fit_agent(name, data, fixed, people=people, compute=compute, **choices)
        found.append(Recovery(true, {key: fit.params[key] for key in true}))
    return found
