"""Plinko's splits and levels of difficulty."""

from caromlab.envs.plinko.generator import Options
from caromlab.envs.splits import Series

SERIES = Series(
    options=Options,
    difficulties={
        "easy": {"max_entropy": 0.1},
        "medium": {"min_entropy": 0.1, "max_entropy": 0.65},
        "hard": {"min_entropy": 0.65},
    },
    ood={"jitter": 40, "radius": 40.0},
)
