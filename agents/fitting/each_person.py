"""Fit each person, with partial pooling, on the simulations of the fit to everyone.

The agent is run only at the points of a lattice over its parameters, which people share. Between
those points its probabilities are interpolated, which also gives their slopes.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from caromlab.agents.fitting.journal import Result
from caromlab.agents.fitting.problem import WHOLE, Jobs, Problem
from caromlab.agents.fitting.procedure import Procedure
from caromlab.agents.fitting.space import Space, Values
from caromlab.agents.fitting.uncertainty import quadratic, smooth_steps
from caromlab.agents.loading.fit_format import Criteria, PersonFit, PopulationFit
from caromlab.agents.loading.parameters import RATE
from caromlab.agents.scoring.likelihood import Responses
from caromlab.agents.stats.pooling import USUAL_SD, NormalPopulation, Quadratics, pool
from caromlab.envs.arrays import Floats

LEAST_RELIABILITY = 0.5
"""Below this, a person's value says more about the population than about that person."""

_ROUNDS = 6
_LONGEST_MOVE = 0.25
_SETTLED = 0.05  # A move that promises less gain in log probability is not made.
_MOST_JOBS = 32

_Points = list[tuple[int, Floats]]


class Lattice(NamedTuple):
    """The points at which the agent is run."""

    shared: Values
    """The values that were fitted to everyone."""
    names: tuple[str, ...]
    """The parameters in which people differ."""
    steps: Floats


class Pooled(NamedTuple):
    """The people of one split, and their population."""

    lattice: Lattice
    population: NormalPopulation
    people: Quadratics
    """The quadratic approximation of each person's log-likelihood, at their own values."""


def personal_space(problem: Problem, procedure: Procedure) -> Space:
    """Return the parameters in which people may differ.

    These are the policy and the rates. If the agent has no policy, they are all of its parameters,
    unless it already adapts to each person.
    """
    has_policy = any(not name.startswith(RATE) for name in procedure.policy.names)
    return procedure.policy if has_policy or problem.by_trial else problem.space(procedure.names)


def pool_people(jobs: Jobs, space: Space, shared: Values, split: int) -> Pooled:
    """Find the population and each person's point in turn, starting from everyone's values."""
    everyone, start = _everyone(jobs.problem), space.point(shared)
    lattice = Lattice(shared, space.names, smooth_steps(jobs, space, shared, split))

    def measure(people: Sequence[int], points: Floats) -> Quadratics:
        own = zip((everyone[person] for person in people), points, strict=True)
        return Quadratics(**_for_each(jobs, _measure, lattice, split, list(own)))

    people = measure(range(len(everyone)), np.tile(start, (len(everyone), 1)))
    population = NormalPopulation(start, np.full(len(space), USUAL_SD))
    longest = np.full(len(everyone), _LONGEST_MOVE)
    for _ in range(_ROUNDS):
        population = pool(people, population)
        moves = population.modes(people) - people.point
        gains = np.einsum("pi,pij,pj->p", moves, population.precisions(people), moves) / 2
        if not len(moving := np.flatnonzero(gains > _SETTLED)):
            break
        lengths = np.abs(moves[moving]).max(axis=1)
        shares = np.minimum(longest[moving] / lengths, 1)
        tried = measure(moving.tolist(), people.point[moving] + shares[:, None] * moves[moving])
        before, after = (it.value + population.log_density(it.point) for it in (people, tried))
        better = after > before[moving]
        longest[moving[~better]] = (shares * lengths)[~better] / 2
        for kept, new in zip(people, tried, strict=True):
            kept[moving[better]] = new[better]
    return Pooled(lattice, population, people)


def held_out_logs(jobs: Jobs, pooled: Pooled, split: int) -> Floats:
    """Each response's log-likelihood at its person's own point, or 0 if it is in another fold."""
    problem, (lattice, population, people) = jobs.problem, pooled
    points = dict(zip(_everyone(problem), people.point, strict=True))
    own = [(it, points.get(it, population.mean)) for it in range(len(problem.data.people))]
    every = problem.every_response
    logs, tested = np.zeros(len(every.row)), problem.mask(split, held_out=True)
    by_person = np.flatnonzero(tested)[np.argsort(every.person[tested], kind="stable")]
    logs[by_person] = _for_each(jobs, _test, lattice, split, own)["logs"]
    return logs


def describe_people(jobs: Jobs, pooled: Pooled, shared_logs: Floats) -> PopulationFit:
    """Summarise the fit. `shared_logs` has each response's log-likelihood when pooled."""
    from scipy.special import stdtrit

    problem, (lattice, population, people) = jobs.problem, pooled
    space, shared = problem.space(lattice.names), lattice.shared
    everyone, every, count = _everyone(problem), problem.every_response, len(people.point)
    trials, alike = (np.bincount(every.person, each) for each in (every.trials, shared_logs))
    own = list(zip(everyone, people.point, strict=True))
    people = people._replace(value=_for_each(jobs, _test, lattice, WHOLE, own)["total"])
    of_mean, errors = population.errors(people)
    evidence = float(population.log_evidence(people).sum())
    return PopulationFit(
        people={
            problem.data.people[person]: PersonFit(
                params=space.values(point),
                intervals=space.intervals(point, 1.96 * error),
                trials=round(trials[person]),
                log_likelihood=float(value),
                pooled_log_likelihood=float(alike[person]),
            )
            for person, point, value, error in zip(everyone, *people[:2], errors, strict=True)
        },
        mean=space.values(population.mean),
        intervals=space.intervals(population.mean, stdtrit(max(count - 1, 1), 0.975) * of_mean),
        sd=_named(lattice, population.sd),
        spans=space.intervals(population.mean, 1.96 * population.sd),
        reliability=_named(lattice, population.reliability(people)),
        unidentified=unidentified([pooled]),
        likelihood=Criteria.of(evidence, len(shared) + len(space), round(trials[everyone].sum())),
    )


def unidentified(splits: Sequence[Pooled]) -> tuple[str, ...]:
    """The parameters in which, on average over the splits, people cannot be told apart."""
    found = np.mean([each.population.reliability(each.people) for each in splits], axis=0)
    return tuple(k for k, it in _named(splits[0].lattice, found).items() if it < LEAST_RELIABILITY)


def _everyone(problem: Problem) -> list[int]:
    people: list[int] = problem.data.person_indices(problem.people or problem.data.people).tolist()
    return people


def _named(lattice: Lattice, values: Floats) -> dict[str, float]:
    return dict(zip(lattice.names, values.tolist(), strict=True))


def _for_each(
    jobs: Jobs, job: Callable[..., Result], lattice: Lattice, split: int, people: _Points
) -> Result:
    """Run a job on each person and their point, and join the results.

    Many people share a job, since keeping a job's result takes as long as one person's work.
    """
    size = math.ceil(len(people) / _MOST_JOBS)
    batch = [(job, lattice, split, people[at : at + size]) for at in range(0, len(people), size)]
    return _joined(jobs.run("each person", batch))


def _joined(results: Sequence[Result]) -> Result:
    return {key: np.concatenate([each[key] for each in results]) for key in results[0]}


def _measure(problem: Problem, lattice: Lattice, split: int, people: _Points) -> Result:
    results = []
    for person, point in people:
        responses = problem.responses(split, person)
        p, slopes = _interpolate(problem, lattice, responses, point)
        results.append(quadratic(responses, point, p, slopes)._asdict())
    return _joined(results)


def _test(problem: Problem, lattice: Lattice, split: int, people: _Points) -> Result:
    return _joined([_logs(problem, lattice, split, *each) for each in people])


def _logs(problem: Problem, lattice: Lattice, split: int, person: int, point: Floats) -> Result:
    """Each response's log-likelihood. It is interpolated only where that saves a simulation."""
    responses, p = problem.responses(split, person, held_out=split != WHOLE), None
    if all(map(problem.is_policy, lattice.names)):
        values = lattice.shared | problem.space(lattice.names).values(point)
        p = problem.probabilities(values, responses)
    if p is None:
        p, _ = _interpolate(problem, lattice, responses, point)
    logs = np.log(p.take(responses.cell))
    return {"logs": logs, "total": logs.sum(keepdims=True)}


def _interpolate(
    problem: Problem, lattice: Lattice, responses: Responses, point: Floats
) -> tuple[Floats, Floats]:
    """The probabilities at a point and their slopes, from the simplex of the lattice around it.

    A corner that the agent refuses takes the probabilities of everyone's values.
    """
    shared, space, steps = lattice.shared, problem.space(lattice.names), lattice.steps
    cell = np.minimum(point // steps, np.round(1 / steps) - 1)
    within = point / steps - cell
    order = np.argsort(-within, kind="stable")
    corners = []
    for corner in _path(cell, order.tolist()):
        found = problem.probabilities(shared | space.values(corner * steps), responses)
        corners.append(problem.probabilities(shared, responses) if found is None else found)
    at = np.array(corners)
    rises = np.diff(at, axis=0)[np.argsort(order)]
    return at[0] + np.tensordot(within, rises, 1), rises / steps[:, None, None]


def _path(cell: Floats, order: Sequence[int]) -> Iterator[Floats]:
    """From a cell's lowest corner to its highest, one axis at a time."""
    yield (corner := cell.copy())
    for axis in order:
        corner[axis] += 1
        yield corner
