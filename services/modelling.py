"""Predict, fit and compare: the library behind the commands of those names."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
from caromlab.envs.scene_files import Paths, resolve_scenes
from caromlab.envs.task import BaseScene
from caromlab.services.datasets import load_data, resolve_data

Agents = AgentLike | Iterable[AgentLike] | Mapping[str, AgentLike]
Data = Dataset | PathLike | Sequence[PathLike]
Progress = Callable[[str, int, int], None]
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
    """Give an agent's beliefs about scenes.

    Parameters
    ----------
    agent
        Anything that `make_agent` takes.
    scenes
        Scenes of one task, their files or folders, or a data set. A data set's scenes are shown
        in its condition. If the task has several questions, each is asked.
    settings
        Values for the agent's parameters, by name.
    seed
        Equal seeds give equal predictions.

    Returns
    -------
    polars.DataFrame
        A row for each decision, with `scene` and the task's columns for a belief.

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
    """Fit an agent's `Free` parameters to people.

    Parameters
    ----------
    agent
        Anything that `make_agent` takes, other than an address.
    data
        A data set, or what `load_data` takes as its first argument.
    by
        A label, or several: any columns of the data's `trials`. Each level is fitted separately.
    loss
        `"likelihood"` maximises the likelihood of the responses, and gives AIC, BIC and an interval
        for each parameter. The default is the loss of the task's paper.
    each_person
        Also fit each person, with partial pooling. The loss is then the likelihood.
    settings
        Values for parameters, which are then not fitted.
    hold
        Parameters that keep the agent's own values.
    folds
        Also cross-validate, in this many folds of scenes.
    people
        Whom to fit to: `"all"`, `"half"` or a list of participants. By default a grid takes the
        first half, and a search takes all. Scores are always for all of the data.
    noise
        Also fit the physics noise of a published model.
    grid
        False uses the continuous search in place of a published model's grid.
    starts, rounds
        How many starts a search has, and the most rounds of the search over costly parameters.
    seed
        Seeds the simulations and the folds.
    jobs, scheduler
        How many cores to use, by default all; or the address of a Dask scheduler.
    journal
        A folder that keeps each finished job, so that a fit that was stopped can resume.
    progress
        A function that is called with the stage, its finished jobs and its number of jobs.

    Returns
    -------
    Fit
        It has `params`, `scores`, `to_frame()` and `save(path)`, and can be used as an agent.
        A fit by likelihood has `likelihood`. With `each_person`, it has `people_frame()`, and
        `person(participant)` gives that person's agent.
        With `by`, the result is a mapping from each level to its fit, which has `to_frame()` and
        `save(path)` too.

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
    """Cross-validate agents beside the task's published models, all in the same folds of scenes.

    Parameters
    ----------
    agents
        One agent, a list of them, or a mapping from label to agent. Each is refitted in every fold.
    data
        A data set, or what `load_data` takes as its first argument.
    by
        As for `fit`. Each level has its own comparison.
    loss
        As for `fit`. Models are ranked by held-out log-likelihood, whichever loss fits them.
    each_person
        Give each person their own values in every fold, with partial pooling.
    settings, hold
        As for `fit`. `"key"` is for all of `agents`, and `"LABEL:key"` is for one.
    folds
        How many folds of scenes. Related scenes share a fold.
    baselines
        Add the task's published models, and the baselines that are made from the data.
    ablate
        Add a row for each named mechanism switched off, with the policy refitted.
    refit_ablations
        As `ablate`, but refit the costly parameters of each ablation too.
    noise, starts, rounds, seed, jobs, scheduler, journal, progress
        As for `fit`.

    Returns
    -------
    Comparison
        Its `to_frame()` has each model's held-out scores, with 95% intervals. `ranking()`
        orders the models, and `people_frame()` is the person-by-model table. With `by`, the
        result is a mapping from each level to its comparison, which has both frames too.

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
