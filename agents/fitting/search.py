"""Search policy parameters, and the costly parameters around them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from caromlab.agents.fitting.descent import Schedule, descend, loss, minimise, spread_points
from caromlab.agents.fitting.journal import Result
from caromlab.agents.fitting.problem import WHOLE, Jobs, Problem
from caromlab.agents.fitting.space import Space, Values
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError

FULL = Schedule(rounds=40)
_FOLLOW = Schedule(rounds=2, widest=1 / 32)  # The best policy moves little with the simulation.


class _Request(NamedTuple):
    """One split's policy search."""

    split: int
    starts: list[Floats]
    schedule: Schedule


class _Visit(NamedTuple):
    """What one split found at one setting of the costly parameters."""

    values: Values
    policy: Floats
    residuals: Floats


def search_policies(
    jobs: Jobs, policy: Space, found: Mapping[int, Values], starts: int
) -> dict[int, Values]:
    """Complete each split's values with the best policy from several starts."""
    problem = jobs.problem
    requests = [
        _Request(split, [start], FULL)
        for split in found
        for start in _starts(problem, policy, split, starts)
    ]
    batch = [(_fit_policies, found[each.split], policy.names, [each], True) for each in requests]
    visits = defaultdict(list)
    for request, result in zip(requests, jobs.run("policy", batch), strict=True):
        visits[request.split].append(_visit(found[request.split], result, request.split))
    best = {split: _best(problem, each) for split, each in visits.items()}
    return {split: visit.values | policy.values(visit.policy) for split, visit in best.items()}


def search_simulations(
    jobs: Jobs, costly: Space, policy: Space, given: Mapping[int, Values], starts: int, rounds: int
) -> dict[int, Values]:
    """Add the best costly parameters to each split's values, refitting the policy at each try.

    The splits advance in step, and those that ask for one setting share its simulation. Each
    sees only what it asked for, so no fold learns from another's training scenes.
    """
    problem, splits = jobs.problem, list(given)
    # Between close settings, a plan's drafts differ mostly by their sampling noise.
    narrowest, one_sided = 1 / 8 if problem.staged else 0.0, problem.plan.one_sided
    schedule = Schedule(rounds, lattice=True, narrowest_stencil=narrowest, one_sided=one_sided)
    searches = {s: descend(_starts(problem, costly, s, starts), schedule) for s in splits}
    asked = {split: next(search) for split, search in searches.items()}
    visits: dict[int, dict[tuple[float, ...], _Visit]] = {split: {} for split in splits}
    step = 0
    while asked:
        step += 1
        settings = {s: [given[s] | costly.values(at) for at in each] for s, each in asked.items()}
        stage = f"simulation, step {step} of at most {2 * rounds + 1}"
        _visit_all(jobs, stage, policy, settings, visits)
        asked = {}
        for split, each in settings.items():
            residuals = [visits[split][tuple(values.values())].residuals for values in each]
            try:
                asked[split] = searches[split].send(residuals)
            except StopIteration:
                continue
    return {split: _best(problem, list(visits[split].values())).values for split in splits}


def _visit_all(
    jobs: Jobs,
    stage: str,
    policy: Space,
    settings: Mapping[int, list[Values]],
    visits: dict[int, dict[tuple[float, ...], _Visit]],
) -> None:
    """Add to `visits` the settings that each split asks for and has not seen."""
    requests: dict[tuple[float, ...], dict[int, _Request]] = defaultdict(dict)
    distinct = {}
    for split, each in settings.items():
        request = _Request(split, spread_points(16, len(policy)), FULL)
        if seen := list(visits[split].values()):
            request = _Request(split, [_best(jobs.problem, seen).policy], _FOLLOW)
        for values in each:
            if (key := tuple(values.values())) not in visits[split]:
                distinct[key], requests[key][split] = values, request
    draft = dict(jobs.problem.plan.draft)
    batch = [
        (_fit_policies, draft | values, policy.names, list(requests[key].values()), False)
        for key, values in distinct.items()
    ]
    for (key, values), result in zip(distinct.items(), jobs.run(stage, batch), strict=True):
        for split in requests[key]:
            visits[split][key] = _visit(values, result, split)


def _fit_policies(
    problem: Problem, values: Values, names: Sequence[str], requests: list[_Request], keep: bool
) -> Result:
    """The job: simulate once, and search the policy for each request."""
    policy = problem.space(names)
    usable = problem.valid_params(values) is not None
    simulation = (problem.simulation if keep else problem.simulate)(values) if usable else None
    result: Result = {}
    for split, starts, schedule in requests:
        point, residuals = starts[0], np.empty(0)
        if usable:
            at = problem.residuals(simulation, split)
            point, residuals = minimise(
                lambda point, at=at: at(values | policy.values(point)),  # type: ignore[misc]
                starts if len(policy) else starts[:1],
                schedule,
            )
        result |= {f"policy{split}": point, f"residuals{split}": residuals}
    return result


def _starts(problem: Problem, space: Space, split: int, count: int) -> list[Floats]:
    """An agent's own values may have been fitted to these very data, so no fold starts there."""
    own = [space.point(problem.recipe.settings)] if split == WHOLE else []
    return [*own, *spread_points(count, len(space))][: max(count, len(own) + 1)]


def _visit(values: Values, result: Result, split: int) -> _Visit:
    return _Visit(values, result[f"policy{split}"], result[f"residuals{split}"])


def _best(problem: Problem, visits: list[_Visit]) -> _Visit:
    best = min(visits, key=lambda visit: loss(visit.residuals))
    if loss(best.residuals) == np.inf:
        raise InputError(
            f"{problem.recipe.name}: no start gives valid parameters and finite predictions; "
            "check the ranges of its Free parameters"
        )
    return best
