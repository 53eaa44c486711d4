"""The bumper table's splits and levels of difficulty."""

from caromlab.envs.bumper.recipe import Recipe
from caromlab.envs.splits import Series

SERIES = Series(
    options=Recipe,
    difficulties={
        "easy": {"max_bounces": 2},
        "medium": {"min_bounces": 3, "max_bounces": 5},
        "hard": {"min_bounces": 6},
    },
    ood={"min_walls": 6, "max_walls": 8},
)
