"""Fit an agent to people."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from caromlab.agents.agent import Output
from caromlab.agents.data.dataset import SIMULATED, Dataset
from caromlab.agents.fitting.fit_file import save_fit
from caromlab.agents.fitting.plan import PredictsTrials
from caromlab.agents.fitting.problem import WHOLE, Jobs, Problem, open_jobs
from caromlab.agents.fitting.procedure import (
    HeldOut,
    Method,
    Procedure,
    choose_procedure,
    fit_own_loss,
    fit_splits,
    held_out,
    outputs,
)
from caromlab.agents.fitting.space import Values
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.fit_format import FitFile, versions
from caromlab.agents.loading.parameters import dotted, flatten, free_parameters
from caromlab.agents.registry import AgentLike, AgentSpec
from caromlab.agents.scoring.scores import score
from caromlab.agents.stats.frames import Tabular
from caromlab.envs.errors import InputError, listing
from caromlab.envs.files.outputs import Permission

if TYPE_CHECKING:
    import polars as pl

People = Literal["all", "half"] | Sequence[str] | None


@dataclass(frozen=True, repr=False)
class Fit(Tabular):
    """Fitted parameters, with the agent's predictions. It is accepted wherever an agent is."""

    file: FitFile
    """What `save_fit` writes."""
    fold_params: list[Values]
    """The fitted values of each fold."""
    at_limit: tuple[str, ...]
    """The parameters that ended on an edge of their range, where the best may lie beyond."""
    output: Output | None
    held_out: HeldOut | None
    """Each scene's rows from the fit that never saw it, if there were folds."""
    agent_spec: AgentSpec

    @property
    def params(self) -> Values:
        """Every parameter, with the fitted ones as found on all scenes."""
        return self.file.params

    @property
    def scores(self) -> dict[str, float | None]:
        """Each measure of likeness to people, on the scenes that were fitted."""
        return self.file.scores

    def to_frame(self) -> "pl.DataFrame":
        """A row for each fitted parameter: its `value`, `at_limit`, and `fold_1` and so on."""
        import polars as pl

        names = self.file.fitted
        fits = {f"fold_{number}": each for number, each in enumerate(self.fold_params, 1)}
        fits = {"value": self.params} | fits
        values = {column: [float(each[name]) for name in names] for column, each in fits.items()}
        at_limit = [name in self.at_limit for name in names]
        return pl.DataFrame({"parameter": names, **values, "at_limit": at_limit})

    def save(self, path: str | os.PathLike[str], overwrite: Permission = False) -> None:
        """Write a fit file, whose path then stands for the fitted agent."""
        save_fit(self.file, path, overwrite)

    def __repr__(self) -> str:
        values = listing([f"{name}={self.params[name]:.3g}" for name in self.file.fitted], 5)
        return f"<Fit of {self.file.agent.strip('<>')} to {self.file.data}: {values}>"


def fit_agent(
    agent: AgentLike,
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
    draft = Problem(agent, fixed, data, None, folds, method.seed)
    procedure = choose_procedure(draft, method, fixed)
    if not procedure.names:
        raise InputError(
            f"{draft.recipe.name} has nothing to fit: mark parameters Free, and do not set or hold "
            "them all. To fit the arguments of an object's __init__, pass its class"
        )
    chosen = _choose_people(data, people or ("half" if procedure.axes and data.people else "all"))
    problem = Problem(agent, fixed, data, chosen, folds, method.seed)
    with open_jobs(problem, compute or Compute()) as jobs:
        if isinstance(problem.recipe.source, PredictsTrials):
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
    spec = problem.recipe._replace(params=problem.params(best))
    return Fit(file, fold_params, at_limit, output, unseen, spec)
