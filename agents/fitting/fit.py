"""Fit an agent to people."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from caromlab.agents.agent import Output
from caromlab.agents.data.dataset import SIMULATED, Dataset, listing
from caromlab.agents.fitting.jobs import Jobs, open_jobs
from caromlab.agents.fitting.own_loss import fit_own_loss
from caromlab.agents.fitting.problem import WHOLE, Problem
from caromlab.agents.fitting.procedure import (
    HeldOut,
    Method,
    Procedure,
    choose_procedure,
    fit_splits,
    held_out,
    outputs,
)
from caromlab.agents.fitting.space import Values
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.fit_format import FitFile, versions
from caromlab.agents.loading.parameters import dotted, flatten, free_parameters
from caromlab.agents.scoring.scores import score
from caromlab.envs.errors import InputError

People = Literal["all", "half"] | Sequence[str] | None


@dataclass(frozen=True)
class Fit:
    """Fitted parameters, with the agent's predictions for every row of the data."""

    file: FitFile
    """What `save_fit` writes."""
    fold_params: list[Values]
    """The fitted values of each fold."""
    at_limit: tuple[str, ...]
    """The parameters that ended on an edge of their range, where the best may lie beyond."""
    output: Output | None
    held_out: HeldOut | None
    """Each scene's rows from the fit that never saw it, if there were folds."""

    @property
    def params(self) -> Values:
        """Every parameter, with the fitted ones as found on all scenes."""
        return self.file.params


def fit_agent(
    name: str,
    data: Dataset,
    settings: Mapping[str, Any] | None = None,
    *,
    people: People = None,
    compute: Compute | None = None,
    **choices: Any,
) -> Fit:
    """Fit an agent's `Free` parameters, but for those in `settings`. `choices` make a `Method`.

    `people` are those fitted to; scores are always for all of `data`. By default a grid is fitted
    to the first half, as in the Plinko paper, and a search to everyone.
    """
    method, fixed = Method(**choices), dotted(settings or {})
    folds = method.fold_of_scene(data)
    draft = Problem(name, fixed, data, None, folds, method.seed)
    procedure = choose_procedure(draft, method, fixed)
    if not procedure.names:
        raise InputError(
            f"{name} has nothing to fit: mark parameters Free, and do not set or hold them all"
        )
    chosen = _choose_people(data, people or ("half" if procedure.axes and data.people else "all"))
    problem = Problem(name, fixed, data, chosen, folds, method.seed)
    with open_jobs(problem, compute or Compute()) as jobs:
        if hasattr(problem.recipe.source, "residuals_on"):
            found, said, scores = fit_own_loss(jobs, procedure.names, method)
            return _result(jobs, procedure, found, said, scores)
        splits = [WHOLE, *range(method.folds)]
        found, said = fit_splits(jobs, procedure, method, {split: {} for split in splits})
        by_split = outputs(jobs, found)
    whole, unseen = by_split[WHOLE], held_out(problem, by_split) if method.folds else None
    scores = [score(data, whole.belief, whole.log_effort), score(data, *unseen) if unseen else {}]
    return _result(jobs, procedure, found, said, scores, whole, unseen)


def _choose_people(data: Dataset, people: Sequence[str]) -> tuple[str, ...] | None:
    if people == "all":
        return None
    if people == "half":
        chosen = data.people[: math.ceil(len(data.people) / 2)]
    else:
        chosen = (people,) if isinstance(people, str) else tuple(people)
    data.person_indices(chosen)
    if len(set(chosen)) < len(chosen):
        raise InputError(f"a participant is named twice in {listing(chosen)}")
    return chosen


def _result(
    jobs: Jobs,
    procedure: Procedure,
    found: Mapping[int, Values],
    said: str,
    scores: Sequence[Mapping[str, float]],
    output: Output | None = None,
    unseen: HeldOut | None = None,
) -> Fit:
    problem, best = jobs.problem, found[WHOLE]
    in_sample, cross_validated = (
        {key: value if math.isfinite(value) else None for key, value in each.items()}
        for each in scores
    )
    file = FitFile(
        task=problem.data.task.name,
        agent=problem.recipe.name,
        params=flatten(problem.params(best)),
        fitted=procedure.names,
        procedure=said,
        data=problem.data.name,
        people=problem.people or problem.data.people,
        simulated=SIMULATED in problem.data.notes,
        notes=problem.data.notes,
        seed=problem.seed,
        scores=in_sample,
        cross_validated=cross_validated,
        versions=versions(),
    )
    free = free_parameters(type(problem.recipe.params))
    edges = {name: (span.low, span.high) for name, (span, _) in free.items()}
    edges |= {name: (min(values), max(values)) for name, values in procedure.axes.items()}
    at_limit = tuple(name for name in procedure.names if best[name] in edges[name])
    fold_params = [found[split] for split in found if split != WHOLE]
    return Fit(file, fold_params, at_limit, output, unseen)
