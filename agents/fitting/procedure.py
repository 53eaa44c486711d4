"""Decide which parameters are fitted and how, and carry that out for several splits."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, get_args

import msgspec
import numpy as np

from caromlab.agents.agent import Output
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_folds
from caromlab.agents.fitting.descent import minimise, spread_points
from caromlab.agents.fitting.grid import search_grid
from caromlab.agents.fitting.journal import Result
from caromlab.agents.fitting.plan import PredictsTrials
from caromlab.agents.fitting.problem import WHOLE, Jobs, Loss, Problem
from caromlab.agents.fitting.search import FULL, search_policies, search_simulations
from caromlab.agents.fitting.space import Space, Values
from caromlab.agents.loading.parameters import RATE
from caromlab.agents.stats.moments import moments
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.draws import check_seed
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest


class Method(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The choices that shape a fit."""

    folds: int = 0
    """How many folds of scenes to cross-validate in; 0 for none."""
    seed: int = 0
    noise: bool = False
    """Whether to fit also what the papers left at published values."""
    grid: bool = True
    """Whether an agent that has a paper's grid is fitted on it, or by the search."""
    hold: tuple[str, ...] = ()
    """Parameters that keep their values."""
    starts: int = 4
    rounds: int = 5
    """The most rounds of the search over costly parameters."""
    loss: Loss = "default"
    each_person: bool = False
    """Whether to fit each person too, with partial pooling. The loss is then the likelihood."""

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.loss not in get_args(Loss):
            raise InputError(
                f"there is no loss {self.loss!r}; {suggest(self.loss, get_args(Loss))}"
            )
        if self.each_person:
            msgspec.structs.force_setattr(self, "loss", "likelihood")
        if self.folds < 0 or self.folds == 1:
            raise InputError(f"cross-validation needs at least 2 folds, not {self.folds}")
        for name, count in (("starts", self.starts), ("rounds", self.rounds)):
            if not 1 <= count <= 1000:
                raise InputError(f"{name} must be from 1 to 1000, not {count}")

    def holding(self, names: Collection[str]) -> "Method":
        return msgspec.structs.replace(self, hold=tuple(names))

    def fold_of_scene(self, data: Dataset) -> Ints:
        if not self.folds:
            return np.zeros(len(data.scenes), dtype=np.int64)
        return scene_folds(data, self.folds, self.seed)


class Procedure(NamedTuple):
    """The parameters to fit, by the stage that fits them."""

    costly: Space
    policy: Space
    axes: Mapping[str, Sequence[float]]
    """The values of each parameter on the grid, if a grid replaces the policy's search."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.costly.names + (tuple(self.axes) or self.policy.names)


def choose_procedure(problem: Problem, method: Method, fixed: Collection[str]) -> Procedure:
    """Every `Free` parameter is fitted, but for those that are fixed or held."""
    plan, known = problem.plan, problem.recipe.settings
    if method.each_person and not problem.data.people:
        raise InputError(f"{problem.data.name} has only counts, not each person's responses")
    for name in method.hold:
        if name not in known:
            hint = suggest(name, known)
            raise InputError(f"{problem.recipe.name}: there is no parameter {name!r}; {hint}")
    kept = {*fixed, *method.hold, *(() if method.noise else plan.held)}
    free = [name for name in problem.free if name not in kept]
    grid = plan.grid if method.grid and problem.loss == "default" else {}
    axes = {name: at for name, at in grid.items() if name not in kept}
    policy = [name for name in free if problem.is_policy(name) and (name in axes or not axes)]
    costly = [name for name in free if not problem.is_policy(name) and name not in axes]
    return Procedure(problem.space(costly), problem.space(policy), axes)


def fit_splits(
    jobs: Jobs, procedure: Procedure, method: Method, given: Mapping[int, Values]
) -> tuple[dict[int, Values], str]:
    """Complete each split's given values with fitted ones. Also say in words what was done."""
    costly, policy, axes = procedure
    found, said = dict(given), []
    if (
        len(costly)
        and jobs.problem.by_trial
        and isinstance(jobs.problem.recipe.source, PredictsTrials)
    ):
        # Its own loss is a likelihood too, and needs no replay of the gaze at each setting.
        own, words, _ = fit_own_loss(jobs, costly.names, method, list(given))
        found = {split: values | own[split] for split, values in given.items()}
        said.append(words)
    elif len(costly):
        # Without a plan this is the only search, so it has the starts, and runs to convergence.
        starts, rounds = (1, 1) if jobs.problem.staged else (method.starts, 4)
        found = search_simulations(jobs, costly, policy, given, starts, rounds * method.rounds)
        draft = ", ".join(f"{key}={value}" for key, value in jobs.problem.plan.draft.items())
        said.append(f"search over {', '.join(costly.names)}{draft and f' (with {draft})'}")
    if axes:
        found, signals = search_grid(jobs, axes, found)
        size = math.prod(map(len, axes.values()))
        said.append(f"grid of {size:,} settings, by mean rank over {', '.join(signals)}")
    elif len(policy):
        # The likelihood has one peak in its rates.
        starts = 1 if all(name.startswith(RATE) for name in policy.names) else method.starts
        found = search_policies(jobs, policy, found, starts)
        said.append(
            f"search over {', '.join(policy.names)}" + f" from {starts} starts" * (starts > 1)
        )
    by = ", by likelihood" if said and jobs.problem.loss == "likelihood" else ""
    return found, "; then ".join(said) + by


def outputs(jobs: Jobs, found: Mapping[int, Values]) -> dict[int, Output]:
    """The agent's decisions on every scene, with each split's values."""
    results = jobs.run("predictions", [(_output, values) for values in found.values()])
    return {
        split: Output(result["belief"], result["log_effort"])
        for split, result in zip(found, results, strict=True)
    }


class HeldOut(NamedTuple):
    """Each scene's rows, from the fit that never saw that scene: the arguments of `score`."""

    belief: Floats
    log_effort: Floats
    """The log effort, centred and scaled to log response time within each fold."""
    log_rt: Floats
    """The log response time, by the line that was fitted inside each fold."""


def held_out(problem: Problem, by_split: Mapping[int, Output]) -> HeldOut:
    """Each fold has its own response-time line, since its parameters set the scale of effort."""
    data = problem.data
    fold = problem.fold_of_scene[data.scene_of_row]
    found = HeldOut(np.empty(data.counts.shape), *np.full((2, len(fold)), np.nan))
    for split in range(fold.max() + 1):
        (belief, effort, _), test = by_split[split], fold == split
        found.belief[test] = belief[test]
        if effort is not None:
            train = moments(effort[~test], data.mean_log_rt[~test])
            excess = effort[test] - train.mean_x
            # The size of the slope, so that effort which falls as time rises keeps its negative r.
            found.log_effort[test] = np.abs(train.slope()) * excess
            found.log_rt[test] = train.mean_y + train.slope() * excess
    return found


def _output(problem: Problem, values: Values) -> Result:
    belief, effort, _ = problem.output(values)
    if problem.by_trial:  # Shares of people are compared with the mean of their beliefs.
        row = problem.data.decisions.row
        belief = np.column_stack([np.bincount(row, p) / np.bincount(row) for p in belief.T])
    effort = np.full(len(belief), np.nan) if effort is None else effort
    return {"belief": belief, "log_effort": effort}


def fit_own_loss(
    jobs: Jobs, names: Sequence[str], method: Method, splits: Sequence[int]
) -> tuple[dict[int, Values], str, list[dict[str, float]]]:
    """Fit an agent that `PredictsTrials`, by the log loss of each person's own trials.

    It gives each split's values, the procedure in words, and the scores of the first split and of
    the others: in-sample and held-out, if the first is `WHOLE`.
    """
    space = jobs.problem.space(names)
    results = jobs.run("search", [(_fit_own, names, split, method.starts) for split in splits])
    found = {s: space.values(result["point"]) for s, result in zip(splits, results, strict=True)}
    scores = [
        {"log_loss": float(np.concatenate([r["losses"] for r in part]).mean())} if part else {}
        for part in (results[:1], results[1:])
    ]
    return found, f"search over {', '.join(names)}, by each trial's log loss", scores


def _fit_own(problem: Problem, names: Sequence[str], split: int, starts: int) -> Result:
    source, params, data = problem.recipe.source, problem.recipe.params, problem.data
    space = problem.space(names)
    train = source.residuals_on(problem.training(split).data, params)
    point, _ = minimise(
        lambda point: train(problem.params(space.values(point))),
        spread_points(4 * starts, len(space)),
        FULL,
    )
    tested = data if split == WHOLE else data.select_scenes(problem.fold_of_scene == split)
    test = source.residuals_on(tested, params)
    return {"point": point, "losses": np.square(test(problem.params(space.values(point))))}
