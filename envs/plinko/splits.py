"""Plinko's splits and levels of difficulty."""

from caromlab.envs.plinko.generator import BANDS, Options
from caromlab.envs.splits import Series

SERIES = Series(
    options=Options,
    difficulties={
        level: {"min_entropy": low, "max_entropy": high}
        for level, (low, high) in zip(("easy", "medium", "hard"), BANDS, strict=True)
    },
    ood={"jitter": 40, "radius": 40.0},
)
