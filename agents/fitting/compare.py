"""Cross-validate several agents, and their ablations, in the same folds of scenes."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from caromlab.agents.agent import Output
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.fitting.each_person import (
    held_out_logs,
    personal_space,
    pool_people,
    unidentified,
)
from caromlab.agents.fitting.likelihoods import LOG_LIKELIHOOD, held_out_log_likelihoods
from caromlab.agents.fitting.plan import Plan, PredictsTrials
from caromlab.agents.fitting.problem import Jobs, Problem, open_jobs
from caromlab.agents.fitting.procedure import (
    Method,
    choose_procedure,
    fit_splits,
    held_out,
    outputs,
)
from caromlab.agents.fitting.space import Space, Values
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.forecast import differs_by_person
from caromlab.agents.loading.names import is_address
from caromlab.agents.loading.parameters import (
    RATE,
    dotted,
    free_parameters,
    settings_by_agent,
    split_rates,
)
from caromlab.agents.predict import predict
from caromlab.agents.registry import AgentLike, AgentSpec, Random, find_agent, label_agents
from caromlab.agents.scoring.ceilings import noise_ceilings
from caromlab.agents.scoring.scores import estimate
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.agents.stats.frames import Tabular, estimate_frame
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError, listing

if TYPE_CHECKING:
    import polars as pl

POOLED = "pooled_log_likelihood"
"""With `each_person`, the score that one set of values for everyone gets."""


class Model(NamedTuple):
    """The result of one model in a `Comparison`."""

    name: str
    scores: dict[str, Estimate]
    """Each measure with its 95% interval, on the held-out scenes of all folds together."""
    against: str
    """The model that differences are taken from: the paper's, or an ablation's full model."""
    procedure: str
    """A description of how the model was fitted."""
    fold_params: list[Values]
    """The parameter values that were fitted in each fold."""
    unfitted: tuple[str, ...] = ()
    """`Free` parameters that kept the agent's values, and so were not cross-validated."""
    people: Mapping[str, float] = MappingProxyType({})
    """Each person's held-out log-likelihood."""
    unidentified: tuple[str, ...] = ()
    """With `each_person`, the parameters in which the data cannot tell people apart."""


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """The result of `compare`: the cross-validated scores of several models on one data set."""

    models: list[Model]
    """The result of each model, including baselines and ablations."""
    ceilings: dict[str, float]
    """For each measure, the score that a perfect model would get against these people."""
    fold_of_scene: Ints
    """For each scene, the number of the fold that held it out."""
    data: Dataset
    """The data on which the models were compared."""
    seed: int
    each_person: bool = False

    def to_frame(self) -> "pl.DataFrame":
        """Give a table with one row for each `model` and `measure`.

        The score is in `value`, its 95% interval in `low` and `high`, and the noise ceiling in
        `ceiling`.
        """
        return estimate_frame(["model"], (([m.name], m.scores, self.ceilings) for m in self.models))

    def ranking(self) -> list[Model]:
        """List the models from the highest held-out log-likelihood to the lowest."""
        totals = np.array([model.scores[LOG_LIKELIHOOD].value for model in self.models])
        return [self.models[index] for index in np.argsort(-totals, kind="stable")]

    def best_for_each(self) -> dict[str, str]:
        """Name the model with the highest held-out log-likelihood for each person."""
        ranked = self.ranking()
        return {who: max(ranked, key=lambda m: m.people[who]).name for who in self.data.people}

    def people_frame(self) -> "pl.DataFrame":
        """Give a table of each participant's held-out log-likelihood under each model.

        The column `best` names the model that predicts that participant best.
        """
        import polars as pl

        best, own = self.best_for_each(), ("participant", "best")
        columns = {
            f"model {m.name}" if m.name in own else m.name: list(m.people.values())
            for m in self.ranking()
        }
        return pl.DataFrame({"participant": list(best), **columns, "best": list(best.values())})

    def __repr__(self) -> str:
        return f"<Comparison on {self.data.name}: {listing([m.name for m in self.models], 5)}>"

    def differences(self, model: Model) -> dict[str, Estimate]:
        """Subtract the scores of `model.against` from those of `model`, paired by scene."""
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
    entries = contestants(agents, data, settings, method, baselines)
    models, reference = [], next(iter(entries))
    fold_of_scene = entries[reference][0].fold_of_scene
    for name, (problem, own_method) in entries.items():
        with open_jobs(problem, compute or Compute()) as jobs:
            models.append(full := _model(jobs, own_method, name, reference, [{}] * method.folds))
            if ablate or refit_ablations:
                models.extend(_ablations(jobs, own_method, full, refit_ablations))
    for name, said, belief in analysis.reference_beliefs(data, fold_of_scene) if baselines else ():
        agent = _Given(Output(belief)).spec(name, data)
        problem = Problem(agent, {}, data, None, fold_of_scene, method.seed, method.loss)
        with open_jobs(problem, compute or Compute()) as jobs:
            model = _model(jobs, method.holding(()), name, reference, [{}] * method.folds)
        models.append(model._replace(procedure=said))
    ceilings = noise_ceilings(data)
    return Comparison(models, ceilings, fold_of_scene, data, method.seed, method.each_person)


def contestants(
    agents: Any, data: Dataset, settings: Mapping[str, Any] | None, method: Method, baselines: bool
) -> dict[str, tuple[Problem, Method]]:
    """Set up and check every agent first, so that a mistake in the last is found at once."""
    fold_of_scene = method.fold_of_scene(data)
    published = get_analysis(data.task.name).paper_agents if baselines else ()
    names = label_agents(agents, published)
    if not (everyone := {name: name for name in published} | names):
        raise InputError("name at least one agent")
    given = settings_by_agent(names, dotted(settings or {}))
    held = settings_by_agent(names, dict.fromkeys(method.hold))
    found = {}
    for name, agent in everyone.items():
        spec, fixed = _spec(agent, data, given.get(name, {}), method.seed)
        # Only the likelihood can judge beliefs that differ from person to person.
        loss = "likelihood" if differs_by_trial(spec, data) else method.loss
        problem = Problem(spec, {}, data, None, fold_of_scene, method.seed, loss)
        found[name] = problem, method.holding([*held.get(name, ()), *fixed])
        choose_procedure(*found[name], ())
    return found


def differs_by_trial(spec: AgentSpec, data: Dataset) -> bool:
    """Return whether an agent's beliefs may differ between two trials on the same scene."""
    return differs_by_person(spec, data) or isinstance(spec.source, PredictsTrials)


class _Given:
    """Beliefs that were made elsewhere, in the shape of an agent that has nothing to fit."""

    def __init__(self, output: Output) -> None:
        self.output = output

    @property
    def fitting(self) -> Plan:
        return Plan(lambda params, episode, seed: None, lambda params, nothing: self.output)

    def spec(self, name: str, data: Dataset) -> AgentSpec:
        rates = data.task.response.rates
        return AgentSpec(f"<{name}>", data.task.name, self, Random.Params(), False, rates)


def _spec(agent: AgentLike, data: Dataset, settings: Values, seed: int) -> tuple[AgentSpec, Values]:
    """Return an agent's spec and its fixed settings. A remote agent is run here, once."""
    if is_address(agent):
        own, _ = split_rates(data.task.response, settings)
        found = predict(
            agent, data.task, data.scenes, seed, False, own, data.episodes(), data.scene_conditions
        )
        agent = _Given(Output(found.belief, found.log_effort)).spec(agent, data)
        settings = {key: value for key, value in settings.items() if key not in own}
    return find_agent(agent, data.task.name, settings), settings


def _model(jobs: Jobs, method: Method, name: str, against: str, given: list[Values]) -> Model:
    problem, data = jobs.problem, jobs.problem.data
    procedure = choose_procedure(problem, method, given[0])
    found, said = fit_splits(jobs, procedure, method, dict(enumerate(given)))
    kept = {key: rate for key, rate in problem.recipe.rates.items() if RATE + key in method.hold}
    logs = held_out_log_likelihoods(jobs, found, kept if problem.loss == "default" else None)
    every, groups = problem.every_response, scene_groups(data)
    scores = {LOG_LIKELIHOOD: every.estimate(logs, groups)}
    vague: tuple[str, ...] = ()
    if method.each_person:
        scores[POOLED] = scores[LOG_LIKELIHOOD]
        if len(space := personal_space(problem, procedure)):
            logs, vague = _each_person(jobs, space, found)
            scores[LOG_LIKELIHOOD] = every.estimate(logs, groups)
    scores |= estimate(data, *held_out(problem, outputs(jobs, found)))
    free = free_parameters(type(problem.recipe.params))
    unfitted = tuple(key for key in free if key not in found[0])
    people = dict(zip(data.people, np.bincount(every.person, logs).tolist(), strict=False))
    folds = list(found.values())
    return Model(name, scores, against, said or "nothing to fit", folds, unfitted, people, vague)


def _each_person(
    jobs: Jobs, space: Space, found: Mapping[int, Values]
) -> tuple[Floats, tuple[str, ...]]:
    """Each response's held-out log-likelihood under its person's own values."""
    pooled, logs = [], np.zeros(len(jobs.problem.every_response.row))
    for split, shared in found.items():
        pooled.append(pool_people(jobs, space, shared, split))
        logs += held_out_logs(jobs, pooled[-1], split)
    return logs, unidentified(pooled)


def _ablations(jobs: Jobs, method: Method, full: Model, refit: bool) -> list[Model]:
    costly = () if refit else choose_procedure(jobs.problem, method, ()).costly.names
    mechanisms, found = jobs.problem.plan.mechanisms, {}
    # Those that can use the full model's simulations go first, while these are still kept.
    shares = {name: all(map(jobs.problem.is_policy, off)) for name, off in mechanisms.items()}
    for name, off in sorted(mechanisms.items(), key=lambda item: not shares[item[0]]):
        given = [{key: fold[key] for key in costly} | dict(off) for fold in full.fold_params]
        found[name] = _model(jobs, method, f"{full.name} without {name}", full.name, given)
    return [found[name] for name in mechanisms]
