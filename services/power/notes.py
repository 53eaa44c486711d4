"""Warnings that a reader needs before trusting the power of a contrast."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from caromlab.agents.data.folds import group_scenes
from caromlab.agents.stats.people import difference
from caromlab.envs.arrays import Bools, Ints
from caromlab.envs.task import Task
from caromlab.services.pages.page import format_cell
from caromlab.services.power.contrast import Contrast
from caromlab.services.power.people import content_key
from caromlab.services.power.sessions import Pool


def contrast_notes(contrast: Contrast, pool: Pool, task: Task[Any]) -> Iterator[str]:
    """Yield the warnings. `pool` must be as the model gave it, without the stated effect."""
    seen = [(content_key(task.episode(s, asked)), limit) for s, asked, limit in pool.stimuli]
    families = group_scenes(task.name, [stimulus.scene for stimulus in pool.stimuli])
    for place, (label, _) in enumerate(reversed(contrast.factors)):
        levels = [(pool.cell >= 0) & (pool.cell >> place & 1 == level) for level in (0, 1)]
        first, second = ({seen[n] for n in np.unique(pool.stimulus[it])} for it in levels)
        if first == second and not contrast.effect:
            yield (
                f"The model sees the same trials at both levels of {label}, so it has no effect to "
                "find. The power is then the rate of false positives. State the effect that you "
                "expect with --effect."
            )
        first_means, second_means = (_by_family(pool, families, it) for it in levels)
        if 2 * len(first_means.keys() & second_means) < len(first_means | second_means):
            yield (
                f"The levels of {label} have different scenes, and any two sets of scenes differ "
                "somewhat. The test is over people, so it finds that difference too, and its "
                "result holds only for these scenes. The model's own difference, with a 95% "
                f"interval over scenes, is {format_cell(difference(second_means, first_means))}."
            )


def _by_family(pool: Pool, families: Ints, level: Bools) -> dict[str, float]:
    """Return the mean value at one level, for each group of related scenes."""
    kept = level & np.isfinite(pool.value)
    family = families[pool.stimulus[kept]]
    total, count = np.bincount(family, pool.value[kept]), np.bincount(family)
    return {str(n): float(total[n] / count[n]) for n in np.flatnonzero(count)}
