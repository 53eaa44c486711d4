"""Predict, fit and compare: the library behind the commands of those names."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack, overload

import polars as pl

from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.fitting.compare import Comparison, compare_agents
from caromlab.agents.fitting.fit import Fit, People, fit_agent
from caromlab.agents.fitting.journal import Journal
from caromlab.agents.fitting.per_level import PerLevel, per_level
from caromlab.agents.fitting.problem import Loss
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.predict import predict as predict_arrays
from caromlab.agents.registry import AgentLike
from caromlab.envs.checks import as_list
from caromlab.envs.files.outputs import PathLike
from caromlab.envs.progress import Progress
from caromlab.envs.scene_files import Paths, resolve_scenes
from caromlab.envs.task import BaseScene
from caromlab.services.datasets import load_data, resolve_data

Agents = AgentLike | Iterable[AgentLike] | Mapping[str, AgentLike]
Data = Dataset | PathLike | Sequence[PathLike]
Labels = str | Sequence[str]


class _Options(TypedDict, total=False):
    """The keywords that `fit` and `compare` share, for type checkers."""

    settings: Mapping[str, Any] | None
    hold: Sequence[str]
    folds: int
    loss: Loss
    each_person: bool
    noise: bool
    starts: int
    rounds: int
    seed: int
    jobs: int | None
    scheduler: str | None
    journal: PathLike | None
    progress: Progress | None


class _FitOptions(_Options, total=False):
    people: People
    grid: bool


class _CompareOptions(_Options, total=False):
    baselines: bool
    ablate: bool
    refit_ablations: bool


def predict(
    agent: AgentLike,
    scenes: Dataset | BaseScene | Iterable[BaseScene] | Paths,
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """Compute an agent's predictions for scenes.

    Parameters
    ----------
    agent
        The agent, in any form that `make_agent` accepts.
    scenes
        Scenes of one task, as objects, files or folders, or a `Dataset`. The agent sees a data
        set's scenes in the condition in which people saw them. For other scenes, it answers every
        question that the task has.
    settings
        Values for the agent's parameters, by name.
    seed
        The random seed. The same seed gives the same predictions.

    Returns
    -------
    polars.DataFrame
        One row for each decision, with the name of the `scene` and the agent's belief. The
        columns of the belief depend on the task.

    Examples
    --------
    >>> cl.predict("nearest", cl.get_task("plinko").generate(2)).columns
    ['scene', 'p1', 'p2', 'p3', 'log_effort']
    """
    if isinstance(scenes, Dataset):
        data = resolve_data(scenes)
        task, shown, conditions = data.task, list(data.scenes), data.scene_conditions
        episodes = data.episodes()
    else:
        task, given = resolve_scenes(scenes)
        conditions = [question for question in task.questions or [""] for _ in given]
        shown = given * (len(task.questions) or 1)
        episodes = [*map(task.episode, shown, conditions)]
    found = predict_arrays(
        agent, task, shown, seed, settings=settings, episodes=episodes, conditions=conditions
    )
    analysis = get_analysis(task.name)
    columns = analysis.prediction_columns(found.belief, found.log_effort, found.time_s)
    names = [shown[index].name for index in found.scene_of_row]
    asked = {"question": [conditions[i] for i in found.scene_of_row]} if task.questions else {}
    return pl.DataFrame({"scene": names, **asked, **columns}).fill_nan(None)


@overload
def fit(
    agent: AgentLike, data: Data, *, by: None = None, **options: Unpack[_FitOptions]
) -> Fit: ...
@overload
def fit(
    agent: AgentLike, data: Data, *, by: Labels, **options: Unpack[_FitOptions]
) -> PerLevel[Fit]: ...
def fit(
    agent: AgentLike,
    data: Data,
    *,
    by: Labels | None = None,
    loss: Loss = "default",
    each_person: bool = False,
    settings: Mapping[str, Any] | None = None,
    hold: Sequence[str] = (),
    folds: int = 0,
    people: People = None,
    noise: bool = False,
    grid: bool = True,
    starts: int = 4,
    rounds: int = 5,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: PathLike | None = None,
    progress: Progress | None = None,
) -> Fit | PerLevel[Fit]:
    """Find the parameters with which an agent behaves most like people.

    Only parameters that are marked with `Free` are fitted.

    Parameters
    ----------
    agent
        The agent, in any form that `make_agent` accepts, except for a network address.
    data
        A `Dataset`, or anything that `load_data` accepts as its first argument.
    by
        One or more columns of `data.trials`. Each value, or level, gets a separate fit.
    loss
        What the fit optimises. `"default"` is the task's usual loss. `"likelihood"` maximises the
        likelihood of the responses, and also gives AIC, BIC and an interval for each parameter.
    each_person
        Whether to give each person their own values too, with partial pooling. The fit is then by
        likelihood.
    settings
        Values for parameters, by name. These parameters are not fitted.
    hold
        The names of parameters that keep the agent's own values.
    folds
        The number of folds of scenes for cross-validation. With 0, there is no cross-validation.
    people
        The participants to fit to: `"all"`, the first `"half"`, or a list of ids. By default, a
        paper's grid uses the first half and the search uses all. The scores are always for all.
    grid
        Whether to use the grid of the agent's paper, if it has one. Otherwise the search is used.
    noise
        Whether to fit the physics noise of a published model too.
    starts
        The number of starting points of the search.
    rounds
        The greatest number of rounds in the search over parameters that change the simulations.
    seed
        The random seed for the simulations and the folds.
    jobs
        The number of cores to use. The default is all of them.
    scheduler
        The address of a Dask scheduler, if the work should run on a cluster.
    journal
        A folder in which to keep finished work, so that the same call can resume after a stop.
    progress
        A function to report progress to. It is called with the name of the stage, the number of
        finished jobs and the total number of jobs.

    Returns
    -------
    Fit
        The fitted `params` and their `scores`. You can use the result as an agent, turn it into a
        table with `to_frame()`, or write it with `save(path)`. With `by`, the result is a
        mapping from each level to its `Fit`.

    Examples
    --------
    >>> from typing import Annotated
    >>> def lazy(observation, p: Annotated[float, cl.Free(0.1, 0.9)] = 0.2):
    ...     return [(1 - p) / 2, p, (1 - p) / 2]
    >>> worlds = cl.get_task("plinko").generate(1)
    >>> rows = {"participant": list("abcd"), "scene": worlds[0].name, "response": [1, 2, 2, 3]}
    >>> round(cl.fit(lazy, cl.load_data(rows, worlds), jobs=1).params["p"], 2)
    0.5
    """
    work = functools.partial(
        fit_agent,
        agent,
        settings=settings,
        people=people,
        compute=compute(jobs, scheduler, journal, progress),
        hold=tuple(as_list(hold)),
        loss=loss,
        each_person=each_person,
        folds=folds,
        noise=noise,
        grid=grid,
        starts=starts,
        rounds=rounds,
        seed=seed,
    )
    if by is None:
        return work(resolve_data(data))
    return per_level(work, load_data(data), as_list(by), folds)


@overload
def compare(
    agents: Agents, data: Data, *, by: None = None, **options: Unpack[_CompareOptions]
) -> Comparison: ...
@overload
def compare(
    agents: Agents, data: Data, *, by: Labels, **options: Unpack[_CompareOptions]
) -> PerLevel[Comparison]: ...
def compare(
    agents: Agents,
    data: Data,
    *,
    by: Labels | None = None,
    loss: Loss = "default",
    each_person: bool = False,
    settings: Mapping[str, Any] | None = None,
    hold: Sequence[str] = (),
    folds: int = 5,
    baselines: bool = True,
    ablate: bool = False,
    refit_ablations: bool = False,
    noise: bool = False,
    starts: int = 4,
    rounds: int = 5,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: PathLike | None = None,
    progress: Progress | None = None,
) -> Comparison | PerLevel[Comparison]:
    """Compare agents with the task's published models, by cross-validation in the same folds.

    Each agent is fitted to some scenes and scored on the others. The models are ranked by their
    log-likelihood on these held-out scenes.

    Parameters
    ----------
    agents
        One agent, a list of agents, or a mapping from names of your choice to agents.
    data
        A `Dataset`, or anything that `load_data` accepts as its first argument.
    by
        One or more columns of `data.trials`. Each value, or level, gets a separate comparison.
    loss
        What each fit optimises: `"default"` for the task's usual loss, or `"likelihood"`.
    each_person
        Whether to give each person their own values in every fold, with partial pooling.
    settings
        Values for parameters, which are then not fitted. `"key"` applies to all of `agents`, and
        `"NAME:key"` applies to one.
    hold
        The parameters that keep the agents' own values. They are named as in `settings`.
    folds
        The number of folds. Related scenes are kept in the same fold.
    baselines
        Whether to add the task's published models, and any baselines that are made from the data.
    ablate
        Whether to score each agent with its mechanisms switched off too, one at a time. Only the
        parameters that turn simulations into decisions are fitted again.
    refit_ablations
        Whether to do what `ablate` does, and also refit the parameters that change simulations.
    noise
        Whether to fit the physics noise of a published model too.
    starts
        The number of starting points of the search.
    rounds
        The greatest number of rounds in the search over parameters that change the simulations.
    seed
        The random seed for the simulations and the folds.
    jobs
        The number of cores to use. The default is all of them.
    scheduler
        The address of a Dask scheduler, if the work should run on a cluster.
    journal
        A folder in which to keep finished work, so that the same call can resume after a stop.
    progress
        A function to report progress to. It is called with the name of the stage, the number of
        finished jobs and the total number of jobs.

    Returns
    -------
    Comparison
        The held-out scores. `to_frame()` gives them with 95% intervals, `ranking()` orders the
        models, and `people_frame()` scores each model on each person. With `by`, the result is a
        mapping from each level to its `Comparison`.

    Examples
    --------
    >>> worlds = cl.get_task("plinko").generate(4)
    >>> rows = {"participant": "a", "scene": [w.name for w in worlds], "response": [1, 2, 2, 3]}
    >>> agents = {"middle": lambda observation: 1, "chance": "random"}
    >>> result = cl.compare(agents, cl.load_data(rows, worlds), folds=2, baselines=False, jobs=1)
    >>> result.to_frame()["model"].unique(maintain_order=True).to_list()
    ['middle', 'chance']
    """
    work = functools.partial(
        compare_agents,
        list(agents) if isinstance(agents, Iterator) else agents,
        settings=settings,
        compute=compute(jobs, scheduler, journal, progress),
        hold=tuple(as_list(hold)),
        loss=loss,
        each_person=each_person,
        folds=folds,
        baselines=baselines,
        ablate=ablate,
        refit_ablations=refit_ablations,
        noise=noise,
        starts=starts,
        rounds=rounds,
        seed=seed,
    )
    if by is None:
        return work(resolve_data(data))
    return per_level(work, load_data(data), as_list(by), folds)


def compute(
    jobs: int | None, scheduler: str | None, journal: PathLike | None, progress: Progress | None
) -> Compute:
    """The keywords that say where work runs, as the one object that the layers below take."""
    kept = Journal(None if journal is None else Path(journal))
    return Compute(jobs, scheduler, kept, progress or Compute.progress)
