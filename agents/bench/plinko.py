"""The Plinko suites and task scores."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from caromlab.agents.bench.suites import Rules, Suite
from caromlab.agents.data.dataset import Dataset
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.plinko.difficulty import difficulty
from caromlab.envs.plinko.splits import SERIES
from caromlab.envs.plinko.world import World
from caromlab.envs.splits import split_scenes


def _skill(taken: Floats, data: Dataset) -> dict[str, Floats]:
    return {"accuracy": taken[data.scene_of_row, data.answers]}


def _difficulty(worlds: Sequence[World]) -> dict[str, Bools]:
    """By the entropy of the posterior over holes, as in the paper."""
    nats = np.array([difficulty(world) for world in worlds])
    return {
        level: (nats >= span.get("min_entropy", 0)) & (nats < span.get("max_entropy", np.inf))
        for level, span in SERIES.difficulties.items()
    }


RULES = Rules(
    suites=(
        Suite(
            "plinko-test-v1",
            "plinko",
            "Worlds of the test split.",
            partial(split_scenes, "plinko", "test", 600),
        ),
        Suite(
            "plinko-ood-v1",
            "plinko",
            "Worlds of the out-of-distribution split.",
            partial(split_scenes, "plinko", "ood", 300),
        ),
        Suite("plinko2022-v1", "plinko", "Choices and response times.", study="plinko2022"),
    ),
    baselines=("random", "nearest", "straight-line", "oracle"),
    skill=_skill,
    difficulty=_difficulty,
)
