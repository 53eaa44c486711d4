"""Fit an agent that `PredictsTrials`, by the log loss of each person's own trials."""

from collections.abc import Sequence

import numpy as np

from caromlab.agents.fitting.descent import minimise, spread_points
from caromlab.agents.fitting.jobs import Jobs
from caromlab.agents.fitting.journal import Result
from caromlab.agents.fitting.problem import WHOLE, Problem
from caromlab.agents.fitting.procedure import Method
from caromlab.agents.fitting.search import FULL
from caromlab.agents.fitting.space import Space, Values


def fit_own_loss(
    jobs: Jobs, names: Sequence[str], method: Method
) -> tuple[dict[int, Values], str, list[dict[str, float]]]:
    """Each split's values, the procedure in words, and the in-sample and held-out scores."""
    splits, space = [WHOLE, *range(method.folds)], Space(type(jobs.problem.recipe.params), names)
    results = jobs.run("search", [(_fit, names, split, method.starts) for split in splits])
    found = {s: space.values(result["point"]) for s, result in zip(splits, results, strict=True)}
    scores = [
        {"log_loss": float(np.concatenate([r["losses"] for r in part]).mean())} if part else {}
        for part in (results[:1], results[1:])
    ]
    return found, f"search over {', '.join(names)}, by each trial's log loss", scores


def _fit(problem: Problem, names: Sequence[str], split: int, starts: int) -> Result:
    source, params, data = problem.recipe.source, problem.recipe.params, problem.data
    space = Space(type(params), names)
    train = source.residuals_on(problem.training(split).data, params)
    point, _ = minimise(
        lambda point: train(problem.params(space.values(point))),
        spread_points(4 * starts, len(space)),
        FULL,
    )
    tested = data if split == WHOLE else data.select_scenes(problem.fold_of_scene == split)
    test = source.residuals_on(tested, params)
    return {"point": point, "losses": np.square(test(problem.params(space.values(point))))}
