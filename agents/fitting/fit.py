"""Fit an agent to people."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from caromlab.agents.agent import Output
from caromlab.agents.data.dataset import SIMULATED, Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.fitting.each_person import describe_people, personal_space, pool_people
from caromlab.agents.fitting.fit_file import save_fit
from caromlab.agents.fitting.likelihoods import (
    LOG_LIKELIHOOD,
    held_out_log_likelihoods,
    log_likelihoods,
)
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
from caromlab.agents.fitting.uncertainty import find_peak
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.fit_format import Criteria, FitFile, Intervals, PopulationFit, versions
from caromlab.agents.loading.parameters import dotted, flatten
from caromlab.agents.registry import AgentLike, AgentSpec, find_agent
from caromlab.agents.scoring.scores import estimate
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.agents.stats.frames import Tabular
from caromlab.envs.errors import InputError, listing
from caromlab.envs.files.outputs import Permission

if TYPE_CHECKING:
    import polars as pl

People = Literal["all", "half"] | Sequence[str] | None


@dataclass(frozen=True, repr=False)
class Fit(Tabular):
    """The result of `fit`: an agent's fitted parameters, its scores and its predictions.

    You can pass a `Fit` to any function that takes an agent.
    """

    file: FitFile
    """The contents of the fit file that `save` writes."""
    fold_params: list[Values]
    """The parameter values that were fitted in each fold."""
    at_limit: tuple[str, ...]
    """The parameters that ended at an edge of their range. A better value may lie beyond it."""
    output: Output | None
    """The fitted agent's beliefs and log efforts, for every row of the data."""
    held_out: HeldOut | None
    """If there were folds, the predictions for each scene from the fold that left it out."""
    agent_spec: AgentSpec
    """The agent with its fitted parameters."""

    @property
    def params(self) -> Values:
        """The value of every parameter. Fitted values come from the fit to all scenes."""
        return self.file.params

    @property
    def scores(self) -> dict[str, float | None]:
        """The measures of agreement with people, on the scenes that the agent was fitted to."""
        return self.file.scores

    @property
    def likelihood(self) -> Criteria | None:
        """The `log_likelihood`, `aic` and `bic`, or None if the fit was not by likelihood."""
        return self.file.likelihood

    def to_frame(self) -> "pl.DataFrame":
        """Give a table with one row for each fitted parameter.

        The columns are `parameter`, `value`, `at_limit`, and the value in each fold as `fold_1` and
        so on. A fit by likelihood adds the 95% interval as `low` and `high`, and `identified`.
        """
        import polars as pl

        names = self.file.fitted
        fits = {f"fold_{number}": each for number, each in enumerate(self.fold_params, 1)}
        fits = {"value": self.params} | fits
        values = {column: [float(each[name]) for name in names] for column, each in fits.items()}
        at_limit = [name in self.at_limit for name in names]
        frame = pl.DataFrame({"parameter": names, **values, "at_limit": at_limit})
        if not self.file.intervals:
            return frame
        low, high = zip(*(map(float, self.file.intervals[name]) for name in names), strict=True)
        identified = ~pl.col("parameter").is_in(self.file.unidentified)
        return frame.with_columns(low=pl.Series(low), high=pl.Series(high), identified=identified)

    def people_frame(self) -> "pl.DataFrame":
        """Give a table of each participant's log-likelihood, values and 95% intervals.

        The fit must have been made with `each_person=True`.
        """
        import polars as pl

        rows = []
        for name, own in self._population().people.items():
            row: dict[str, Any] = {"participant": name} | msgspec.structs.asdict(own)
            for key, value in row.pop("params").items():
                row |= {key: value, f"{key}_low": own.intervals[key][0]}
                row[f"{key}_high"] = own.intervals[key][1]
            rows.append(row)
        return pl.DataFrame(rows).drop("intervals")

    def person(self, participant: str) -> AgentSpec:
        """Give the agent with one participant's values, from a fit with `each_person=True`."""
        if participant not in (people := self._population().people):
            known = listing(list(people))
            raise InputError(f"this fit has no participant {participant!r}; it has {known}")
        return find_agent(self.agent_spec, self.file.task, people[participant].params)

    def _population(self) -> PopulationFit:
        if self.file.each_person is None:
            raise InputError("this fit is to everyone together; fit with each_person=True")
        return self.file.each_person

    def save(self, path: str | os.PathLike[str], overwrite: Permission = False) -> None:
        """Write a fit file. You can then give its path wherever an agent's name is expected."""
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
    draft = Problem(agent, fixed, data, None, folds, method.seed, method.loss)
    procedure = choose_procedure(draft, method, fixed)
    if not procedure.names:
        raise InputError(
            f"{draft.recipe.name} has nothing to fit: mark parameters Free, and do not set or hold "
            "them all. To fit the arguments of an object's __init__, pass its class"
        )
    chosen = _choose_people(data, people or ("half" if procedure.axes and data.people else "all"))
    problem = Problem(agent, fixed, data, chosen, folds, method.seed, method.loss)
    splits = [WHOLE, *range(method.folds)]
    with open_jobs(problem, compute or Compute()) as jobs:
        record: dict[str, Any]
        if isinstance(problem.recipe.source, PredictsTrials) and method.loss == "default":
            found, said, (seen, new) = fit_own_loss(jobs, procedure.names, method, splits)
            record = {"procedure": said, "scores": seen, "cross_validated": new}
            return _result(problem, procedure, found, record)
        found, said = fit_splits(jobs, procedure, method, {split: {} for split in splits})
        record, likelihoods = {"procedure": said}, list[dict[str, Estimate]]([{}, {}])
        if method.loss == "likelihood":
            found[WHOLE], more, likelihoods = _by_likelihood(jobs, procedure, method, found)
            record |= more
        by_split = outputs(jobs, found)
    whole, unseen = by_split[WHOLE], held_out(problem, by_split) if method.folds else None
    scores = likelihoods[0] | estimate(data, whole.belief, whole.log_effort)
    tested = likelihoods[1] | estimate(data, *unseen) if unseen else {}
    record["scores"], record["score_intervals"] = _plain(scores)
    record["cross_validated"], record["cross_validated_intervals"] = _plain(tested)
    return _result(problem, procedure, found, record, whole, unseen)


def _by_likelihood(
    jobs: Jobs, procedure: Procedure, method: Method, found: Mapping[int, Values]
) -> tuple[Values, dict[str, Any], list[dict[str, Estimate]]]:
    """The final values, more fields of the file, and the in-sample and held-out likelihood."""
    problem, groups = jobs.problem, scene_groups(jobs.problem.data)
    best, intervals, unidentified = find_peak(jobs, problem.space(procedure.names), found[WHOLE])
    every, logs = problem.every_response, log_likelihoods(jobs, best)
    fitted = problem.responses(WHOLE)
    total = float(logs[problem.mask(WHOLE)].sum())
    criteria = Criteria.of(total, len(best), round(fitted.trials.sum()))
    record = {"likelihood": criteria, "intervals": intervals, "unidentified": unidentified}
    scores = [{LOG_LIKELIHOOD: every.estimate(logs, groups)}, {}]
    if folds := {split: found[split] for split in range(method.folds)}:
        scores[1][LOG_LIKELIHOOD] = every.estimate(held_out_log_likelihoods(jobs, folds), groups)
    if method.each_person:
        pooled = pool_people(jobs, personal_space(problem, procedure), best, WHOLE)
        record["each_person"] = describe_people(jobs, pooled, logs)
    return best, record, scores


def _plain(scores: Mapping[str, Estimate]) -> tuple[dict[str, float | None], Intervals]:
    """Values and intervals as a file holds them."""
    values = {key: it.value if math.isfinite(it.value) else None for key, it in scores.items()}
    ends = {key: (it.low, it.high) for key, it in scores.items()}
    return values, {key: pair for key, pair in ends.items() if math.isfinite(sum(pair))}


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
    problem: Problem,
    procedure: Procedure,
    found: Mapping[int, Values],
    record: Mapping[str, Any],
    output: Output | None = None,
    unseen: HeldOut | None = None,
) -> Fit:
    best = found[WHOLE]
    spec = problem.recipe._replace(params=problem.params(best), rates=problem.rates(best))
    has_rates = problem.loss == "likelihood" or spec.rates != problem.data.task.response.rates
    file = FitFile(
        task=problem.data.task.name,
        agent=spec.name,
        params=spec.settings if has_rates else flatten(spec.params),
        fitted=procedure.names,
        data=problem.data.name,
        people=problem.people or problem.data.people,
        simulated=SIMULATED in problem.data.notes,
        notes=problem.data.notes,
        seed=problem.seed,
        loss=problem.loss,
        versions=versions(),
        **record,
    )
    edges = {name: (span.low, span.high) for name, (span, _) in problem.free.items()}
    edges |= {name: (min(values), max(values)) for name, values in procedure.axes.items()}
    at_limit = tuple(name for name in procedure.names if best[name] in edges[name])
    fold_params = [found[split] for split in found if split != WHOLE]
    return Fit(file, fold_params, at_limit, output, unseen, spec)
