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
    # Lines that differ in one parameter share much of their work, so they make one job.
    size = len(axes[outer[-1]]) if len(outer) > 1 else 1
    planes = [lines[first : first + size] for first in range(0, len(lines), size)]
    cells = [line | {last: value} for line in lines for value in axes[last]]
    sharing = defaultdict(list)
    for split, values in found.items():
        sharing[tuple(values.items())].append(split)
    best, counted = {}, []
    for items, splits in sharing.items():
        batch = [
            (_errors, [dict(items) | line for line in plane], last, list(axes[last]), splits)
            for plane in planes
        ]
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
    ranks = []
    for signal in np.nan_to_num(errors, nan=np.inf).T:  # SciPy's takes half a second to import.
        _, place, tied = np.unique(signal, return_inverse=True, return_counts=True)
        ranks.append((np.cumsum(tied) - (tied - 1) / 2)[place])
    return np.asarray(np.mean(ranks, axis=0))


def _errors(
    problem: Problem, lines: list[Values], axis: str, along: list[float], splits: list[int]
) -> Result:
    """The job: each split's error in each signal, along some lines of the grid."""
    errors: dict[int, list[list[float]]] = {split: [] for split in splits}
    for values in lines:
        for output, split in itertools.product(_outputs(problem, values, axis, along), splits):
            selected = problem.training(split).select(output)
            errors[split].append([error(selected) for error in problem.signals(split).values()])
    names = {f"signals{split}": np.array(list(problem.signals(split))) for split in splits}
    return names | {f"errors{split}": np.array(found) for split, found in errors.items()}


def _outputs(problem: Problem, values: Values, axis: str, along: list[float]) -> Sequence[Output]:
    plan, gaze = problem.plan, problem.data.gaze is not None
    if plan.sweep and axis == list(plan.grid)[-1]:
        return plan.sweep(problem.params(values), along, problem.simulation(values), gaze)
    cells = [values | {axis: value} for value in along]
    outputs = [plan.decide(problem.params(cell), problem.simulation(cell)) for cell in cells]
    return list(map(problem.traced, cells)) if gaze and outputs[0].traces is None else outputs
