"""The bumper-table suites and task scores."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from caromlab.agents.bench.suites import Rules, Suite
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.scoring.measures import scene_means, trial_scores
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.bumper.splits import SERIES
from caromlab.envs.bumper.table import GREEN, NONE, RED, Table
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.splits import split_scenes


def _skill(taken: Floats, data: Dataset) -> dict[str, Floats]:
    """The paper's score, and the share of the trial for which the right key was held."""
    scene = data.scene_of_row
    correct = taken[np.arange(len(scene)), data.answers[scene]]
    return {
        "score": trial_scores(taken, scene, data.answers),
        "accuracy": scene_means(correct, scene),
    }


def _difficulty(tables: Sequence[Table]) -> dict[str, Bools]:
    paths = map(true_trajectory, tables)
    bounces = np.array([path.at(path.duration_s).bounces for path in paths])
    return {
        level: (bounces >= span.get("min_bounces", 0))
        & (bounces <= span.get("max_bounces", np.inf))
        for level, span in SERIES.difficulties.items()
    }


def _generated(name: str, summary: str, split: str, count: int, **options: Any) -> Suite:
    return Suite(name, "bumper", summary, partial(split_scenes, "bumper", split, count, **options))


RULES = Rules(
    suites=(
        _generated("bumper-test-v1", "Tables of the test split.", "test", 200),
        _generated("bumper-ood-v1", "Tables of the out-of-distribution split.", "ood", 60),
        _generated(
            "bumper-qualitative-v1", "One target cannot be reached.", "test", 40, qualitative=True
        ),
        _generated("bumper-occluded-v1", "The ball is hidden for a time.", "test", 60, occluders=2),
        Suite("bumper2016-v2", "bumper", "Keys held over time.", study="bumper2016"),
        Suite("jtap2025-v2", "bumper", "Keys held over time, with occlusion.", study="jtap2025"),
    ),
    baselines=("random", "clock", "nearest", "straight-line", "oracle"),
    skill=_skill,
    difficulty=_difficulty,
    swap=Table.swap_colours,
    swapped_actions=(NONE, GREEN, RED),
)
