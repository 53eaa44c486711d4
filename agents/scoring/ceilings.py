"""The best that any model could score, given the noise in a sample of people."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.scoring.scores import score_people
from caromlab.envs.arrays import Floats, Ints

SPLITS = 100


def spearman_brown(split_half_r: float) -> float:
    """The reliability of the whole sample."""
    return 2 * split_half_r / (1 + split_half_r) if split_half_r > 0 else math.nan


def _r_ceiling(split_half_r: float) -> float:
    return math.sqrt(spearman_brown(split_half_r))


def _error_floor(split_half_error: float) -> float:
    """Two halves differ by twice as much as the whole sample differs from the population."""
    return split_half_error / 2


_LIMITS: dict[str, Callable[[float], float]] = {
    "r": _r_ceiling,
    "error": _error_floor,
    "trial r2": lambda split_half_r2: spearman_brown(math.sqrt(split_half_r2)),
}


def noise_ceilings(data: Dataset) -> dict[str, float]:
    """The ceiling of each measure that the data allow one for. For an error it is a floor."""
    measures = get_analysis(data.task.name).measures
    limits = {
        name: _LIMITS[measures[name].ceiling](value) for name, value in split_half(data).items()
    }
    return {name: limit for name, limit in limits.items() if math.isfinite(limit)}


def split_half(data: Dataset) -> dict[str, float]:
    """Each measure of one half of the people against the other, averaged over random splits."""
    rng = np.random.default_rng(0)
    values = defaultdict(list)
    # Counts are split step by step, so their noise would cancel in a trial's score.
    kinds = _LIMITS.keys() - ([] if data.people else ["trial r2"])
    measures = get_analysis(data.task.name).measures
    with np.errstate(invalid="ignore"):  # A half may have no one on a scene.
        for _ in range(SPLITS):
            one, other = (_split_people if data.people else _split_counts)(data, rng)
            for name, value in score_people(one, other).items():
                if measures[name].ceiling in kinds and math.isfinite(value):
                    values[name].append(value)
    return {name: float(np.mean(found)) for name, found in values.items()}


def _split_people(data: Dataset, rng: np.random.Generator) -> list[Dataset]:
    """Each person goes to one half, with all of their trials."""
    people = len(data.people)
    first = np.isin(np.arange(people), rng.permutation(people)[: (people + 1) // 2])
    counts = data.counts_of(first)
    return [
        _half(data, counts, data.mean_log_rt_of(first)),
        _half(data, data.counts - counts, data.mean_log_rt_of(~first)),
    ]


def _split_counts(data: Dataset, rng: np.random.Generator) -> list[Dataset]:
    """Draw half of each row's people without replacement, one action after another."""
    half = np.zeros_like(data.counts)
    others = data.counts.sum(axis=1)
    wanted = others // 2
    for action, count in enumerate(data.counts.T):
        others = others - count
        half[:, action] = rng.hypergeometric(count, others, wanted)
        wanted = wanted - half[:, action]
    return [_half(data, counts, data.mean_log_rt) for counts in (half, data.counts - half)]


def _half(data: Dataset, counts: Ints, mean_log_rt: Floats) -> Dataset:
    """For scoring only. Unlike a selection, it keeps the rows on which no one is left."""
    half = replace(data)
    vars(half).update(counts=counts, mean_log_rt=mean_log_rt)
    return half
