"""Cross-validate several agents, and their ablations, in the same folds of scenes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.fitting.plan import PredictsTrials
from caromlab.agents.fitting.problem import Jobs, Problem, open_jobs
from caromlab.agents.fitting.procedure import (
    Method,
    choose_procedure,
    fit_splits,
    held_out,
    outputs,
)
from caromlab.agents.fitting.space import Values
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.parameters import dotted, free_parameters, settings_by_agent
from caromlab.agents.registry import label_agents
from caromlab.agents.scoring.ceilings import noise_ceilings
from caromlab.agents.scoring.scores import estimate
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.agents.stats.frames import Tabular, estimate_frame
from caromlab.envs.arrays import Ints
from caromlab.envs.errors import InputError, listing

if TYPE_CHECKING:
    import polars as pl


class Model(NamedTuple):
    """One row of a comparison."""

    name: str
    scores: dict[str, Estimate]
    """On the held-out scenes of all folds together."""
    against: str
    """The row that this one is best compared with: the paper's model, or the unablated one."""
    procedure: str
    fold_params: list[Values]
    unfitted: tuple[str, ...] = ()
    """`Free` parameters that kept the agent's values, and so were not cross-validated."""


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """The cross-validated scores of several models on one data set."""

    models: list[Model]
    ceilings: dict[str, float]
    fold_of_scene: Ints
    data: Dataset
    seed: int

    def to_frame(self) -> "pl.DataFrame":
        """A row for each `model` and `measure`, with `value`, `low`, `high` and `ceiling`."""
        return estimate_frame(["model"], (([m.name], m.scores, self.ceilings) for m in self.models))

    def __repr__(self) -> str:
        return f"<Comparison on {self.data.name}: {listing([m.name for m in self.models], 5)}>"

    def differences(self, model: Model) -> dict[str, Estimate]:
        """A model's scores less those of the row it is set against, paired by scene."""
        other = next(each for each in self.models if each.name == model.against)
        return {measure: score - other.scores[measure] for measure, score in model.scores.items()}


def compare_agents(
    agents: Any,
    data: Dataset,
    settings: Mapping[str, Any] | None = None,
    *,
    folds: int = 5,
    baselines: bool = True,
    ablate: bool = False,
    refit_ablations: bool = False,
    compute: Compute | None = None,
    **choices: Any,
) -> Comparison:
    """Fit inside each fold and score outside it, beside the task's published models.

    An ablation refits the policy on each fold's own costly parameters, or with `refit_ablations`
    those as well. `settings` and `hold` apply to the named agents. `choices` make a `Method`.
    """
    method, analysis = Method(folds=folds, **choices), get_analysis(data.task.name)
    if not method.folds:
        raise InputError("a comparison needs at least 2 folds")
    fold_of_scene = method.fold_of_scene(data)
    published = analysis.paper_agents if baselines else ()
    names = label_agents(agents, published)
    if not (everyone := {name: name for name in published} | names):
        raise InputError("name at least one agent")
    given = settings_by_agent(names, dotted(settings or {}))
    held = settings_by_agent(names, dict.fromkeys(method.hold))
    problems = {
        name: Problem(agent, given.get(name, {}), data, None, fold_of_scene, method.seed)
        for name, agent in everyone.items()
    }
    methods = {name: method.holding(held.get(name, ())) for name in problems}
    for name, problem in problems.items():  # A typo in the last agent should not cost an hour.
        choose_procedure(problem, methods[name], ())
        if isinstance(problem.recipe.source, PredictsTrials):
            raise InputError(f"{name} predicts single trials; cross-validate it with fit --folds")
    models, reference = [], next(iter(problems))
    for name, problem in problems.items():
        full_method = methods[name].holding([*methods[name].hold, *given.get(name, ())])
        with open_jobs(problem, compute or Compute()) as jobs:
            nothing: list[Values] = [{}] * method.folds
            full = _model(jobs, full_method, name, reference, nothing)
            models.append(full)
            if ablate or refit_ablations:
                models.extend(_ablations(jobs, full_method, full, refit_ablations))
    for name, said, belief in analysis.reference_beliefs(data, fold_of_scene) if baselines else ():
        models.append(Model(name, estimate(data, belief), reference, said, []))
    return Comparison(models, noise_ceilings(data), fold_of_scene, data, method.seed)


def _model(jobs: Jobs, method: Method, name: str, against: str, given: list[Values]) -> Model:
    problem = jobs.problem
    procedure = choose_procedure(problem, method, given[0])
    found, said = fit_splits(jobs, procedure, method, dict(enumerate(given)))
    scores = estimate(problem.data, *held_out(problem, outputs(jobs, found)))
    free = free_parameters(type(problem.recipe.params))
    unfitted = tuple(key for key in free if key not in found[0])
    return Model(name, scores, against, said or "nothing to fit", list(found.values()), unfitted)


def _ablations(jobs: Jobs, method: Method, full: Model, refit: bool) -> Iterator[Model]:
    costly = () if refit else choose_procedure(jobs.problem, method, ()).costly.names
    for mechanism, off in jobs.problem.plan.mechanisms.items():
        given = [{key: fold[key] for key in costly} | dict(off) for fold in full.fold_params]
        yield _model(jobs, method, f"{full.name} without {mechanism}", full.name, given)
