"""The Plinko paper's procedure: the setting of a grid with the lowest mean rank."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from caromlab.agents.agent import Output
from caromlab.agents.fitting.journal import Result
from caromlab.agents.fitting.problem import Jobs, Problem
from caromlab.agents.fitting.space import Values
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError


def search_grid(
    jobs: Jobs, axes: Mapping[str, Sequence[float]], found: Mapping[int, Values]
) -> tuple[dict[int, Values], list[str]]:
    """Complete each split's values with its best setting. Also name the signals that counted."""
    *outer, last = axes
    product = itertools.product(*(axes[name] for name in outer))
    lines = [dict(zip(outer, at, strict=True)) for at in product]
    cells = [line | {last: value} for line in lines for value in axes[last]]
    sharing = defaultdict(list)
    for split, values in found.items():
        sharing[tuple(values.items())].append(split)
    best, counted = {}, []
    for items, splits in sharing.items():
        batch = [(_errors, dict(items) | line, last, list(axes[last]), splits) for line in lines]
        results = jobs.run(f"grid of {len(cells):,} settings", batch)
        for split in splits:
            errors = np.concatenate([result[f"errors{split}"] for result in results])
            present = np.isfinite(errors).any(axis=0)
            if not present.any():
                raise InputError(f"{jobs.problem.recipe.name}: no setting gives finite predictions")
            best[split] = dict(items) | cells[int(np.argmin(mean_ranks(errors[:, present])))]
            counted = results[0][f"signals{split}"][present].tolist()
    return best, counted


def mean_ranks(errors: Floats) -> Floats:
    """Each setting's mean rank, given (settings, signals). Ties share a rank, and NaN is last."""
    from scipy.stats import rankdata  # Half a second that only a grid should cost.

    ranks: Floats = rankdata(np.nan_to_num(errors, nan=np.inf), axis=0).mean(axis=1)
    return ranks


def _errors(
    problem: Problem, values: Values, axis: str, along: list[float], splits: list[int]
) -> Result:
    """The job: each split's error in each signal, along one line of the grid."""
    outputs = _outputs(problem, values, axis, along)
    result: Result = {}
    for split in splits:
        training, signals = problem.training(split), problem.signals(split)
        errors = [[error(training.select(each)) for error in signals.values()] for each in outputs]
        result |= {f"errors{split}": np.array(errors), f"signals{split}": np.array(list(signals))}
    return result


def _outputs(problem: Problem, values: Values, axis: str, along: list[float]) -> Sequence[Output]:
    plan, gaze = problem.plan, problem.data.gaze is not None
    if plan.sweep and axis == list(plan.grid)[-1]:
        return plan.sweep(problem.params(values), along, problem.simulation(values), gaze)
    cells = [values | {axis: value} for value in along]
    outputs = [plan.decide(problem.params(cell), problem.simulation(cell)) for cell in cells]
    return list(map(problem.traced, cells)) if gaze and outputs[0].traces is None else outputs
