"""Check fits and comparisons on simulated people, whose parameters and model are known."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from caromlab.agents.agent import Output
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.fitting.compare import compare_agents, contestants, differs_by_trial
from caromlab.agents.fitting.each_person import personal_space
from caromlab.agents.fitting.fit import Fit, People, fit_agent
from caromlab.agents.fitting.problem import Problem
from caromlab.agents.fitting.procedure import Method, choose_procedure
from caromlab.agents.fitting.simulated import as_counts, head_count, simulate_study
from caromlab.agents.fitting.space import Values
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.fit_format import Intervals
from caromlab.agents.loading.parameters import dotted, split_rates
from caromlab.agents.predict import predict
from caromlab.agents.registry import AgentLike
from caromlab.agents.stats.pooling import USUAL_SD
from caromlab.envs.errors import InputError


class Recovery(NamedTuple):
    """One simulated study, or one person in it."""

    true: Values
    fitted: Values
    intervals: Intervals
    """Empty unless the fit is by likelihood."""
    people: Sequence["Recovery"] = ()
    """Empty unless each person is fitted. The study's values are then the population's mean."""


class ModelRecovery(NamedTuple):
    """For each model that made data, how often each model ranked first."""

    studies: dict[str, dict[str, int]]
    people: dict[str, dict[str, int]]


class _Population(NamedTuple):
    """Where the values of simulated people come from."""

    centre: Values
    sd: Mapping[str, float]
    """For the parameters in which people differ, as a share of the range."""

    def study(self, fitted: Problem, random: np.random.Generator) -> tuple[Dataset, list[Values]]:
        """A study and its people's values. It uses other random numbers than a fit does."""
        like, seed = fitted.data, int(random.integers(2**62))
        problem = Problem(fitted.recipe, {}, like, None, fitted.fold_of_scene, seed, fitted.loss)
        people = [self._person(problem, random) for _ in range(head_count(like))]
        beliefs = ((problem.output(each), problem.rates(each)) for each in people)
        data = simulate_study(like, beliefs, random)
        return data if like.people else as_counts(data), people

    def _person(self, problem: Problem, random: np.random.Generator) -> Values:
        space = problem.space(self.sd)
        point = random.normal(space.point(self.centre), list(self.sd.values()))
        values = self.centre | space.values(point)
        return self.centre if problem.valid_params(values) is None else values


def simulate_people(
    name: str, like: Dataset, settings: Mapping[str, Any] | None = None, seed: int = 0
) -> Dataset:
    """Simulate the people of `like` on its trials, all with exactly these settings."""
    own, rates = split_rates(like.task.response, dotted(settings or {}))
    found = predict(
        name, like.task, like.scenes, seed, False, own, like.episodes(), like.scene_conditions
    )
    people = [(Output(found.belief, found.log_effort), rates)] * head_count(like)
    return simulate_study(like, people, np.random.default_rng(seed))


def recover(
    name: AgentLike,
    like: Dataset,
    samples: int,
    settings: Mapping[str, Any] | None = None,
    *,
    people: People = None,
    compute: Compute | None = None,
    **choices: Any,
) -> list[Recovery]:
    """Simulate studies of people with known values, and fit each as `fit_agent` would.

    People differ as much as those of `like` do. With `each_person` they also have those people's
    mean. Otherwise each study has another, from the middle of the ranges or from the grid.
    """
    method, fixed = Method(**choices), dotted(settings or {})
    problem = Problem(name, fixed, like, None, method.fold_of_scene(like), method.seed, method.loss)
    _check(samples, [problem])
    method = method.holding([*method.hold, *fixed])
    population = _fit_population(problem, method, compute)
    random, found = np.random.default_rng(method.seed), []
    for _ in range(samples):
        if not method.each_person:
            population = population._replace(centre=_any_values(problem, method, random))
        data, truths = population.study(problem, random)
        fit = fit_agent(name, data, fixed, people=people, compute=compute, **choices)
        found.append(
            _recovery(fit, population.centre, dict(zip(data.people, truths, strict=False)))
        )
    return found


def recover_models(
    agents: Any,
    like: Dataset,
    samples: int,
    settings: Mapping[str, Any] | None = None,
    *,
    folds: int = 5,
    baselines: bool = True,
    compute: Compute | None = None,
    **choices: Any,
) -> ModelRecovery:
    """Fit each model to `like`, simulate studies of its population, and compare all on each.

    An agent that reads gaze or learns takes part in the comparisons, but makes no data.
    """
    method, found = Method(folds=folds, **choices), ModelRecovery({}, {})
    entries = contestants(agents, like, settings, method, baselines)
    makers = {k: it for k, it in entries.items() if not differs_by_trial(it[0].recipe, like)}
    _check(samples, [problem for problem, _ in (makers or entries).values()])
    random = np.random.default_rng(method.seed)
    shared = {"folds": folds, "baselines": baselines, "compute": compute, **choices}
    for name, (given, own) in makers.items():
        problem = Problem(given.recipe, {}, like, None, given.fold_of_scene, own.seed, "likelihood")
        population = _fit_population(problem, own, compute)
        studies = (population.study(problem, random)[0] for _ in range(samples))
        results = [compare_agents(agents, data, settings, **shared) for data in studies]
        first = Counter(result.ranking()[0].name for result in results)
        best = Counter(model for result in results for model in result.best_for_each().values())
        for table, counts in zip(found, (first, best), strict=True):
            table[name] = {model.name: counts[model.name] for model in results[0].models}
    return found


def _check(samples: int, problems: Sequence[Problem]) -> None:
    if not 1 <= samples <= 10_000:
        raise InputError(f"recovery takes 1 to 10,000 samples, not {samples}")
    for problem in (each for each in problems if differs_by_trial(each.recipe, each.data)):
        raise InputError(f"{problem.recipe.name} reads gaze or learns, so it cannot make the data")


def _fit_population(problem: Problem, method: Method, compute: Compute | None) -> _Population:
    """Fit the population of the problem's people. Counts alone get the usual spread."""
    method = msgspec.structs.replace(method, folds=0, grid=False)
    procedure, like = choose_procedure(problem, method, ()), problem.data
    sd = dict.fromkeys(personal_space(problem, procedure).names, USUAL_SD)
    if not procedure.names:
        return _Population({}, sd)
    own = msgspec.structs.replace(method, loss="likelihood", each_person=bool(like.people))
    fit = fit_agent(problem.recipe, like, compute=compute, **msgspec.structs.asdict(own))
    centre = {name: fit.params[name] for name in procedure.names}
    if each := fit.file.each_person:
        return _Population(centre | {k: each.mean[k] for k in sd}, {k: each.sd[k] for k in sd})
    return _Population(centre, sd)


def _any_values(problem: Problem, method: Method, random: np.random.Generator) -> Values:
    procedure = choose_procedure(problem, method, ())
    space = problem.space(name for name in procedure.names if name not in procedure.axes)
    on_grid = {key: at[int(random.integers(len(at)))] for key, at in procedure.axes.items()}
    return space.values(random.uniform(0.15, 0.85, len(space))) | on_grid


def _recovery(fit: Fit, true: Values, people: Mapping[str, Values]) -> Recovery:
    fitted = {name: fit.params[name] for name in true}
    if (each := fit.file.each_person) is None:
        return Recovery(true, fitted, fit.file.intervals)
    own = [
        Recovery({key: people[name][key] for key in it.params}, it.params, it.intervals)
        for name, it in each.people.items()
    ]
    return Recovery(true, fitted | each.mean, fit.file.intervals | each.intervals, own)
