"""The bumper table: which target will the ball reach? (Smith et al., 2013)"""

from typing import TYPE_CHECKING

from caromlab.envs.lazy import lazy_names

if TYPE_CHECKING:
    from caromlab.envs.bumper.generator import generate as generate
    from caromlab.envs.bumper.noise import Noise as Noise
    from caromlab.envs.bumper.paths import simulate_paths as simulate_paths
    from caromlab.envs.bumper.recipe import Recipe as Recipe
    from caromlab.envs.bumper.table import Ball as Ball
    from caromlab.envs.bumper.table import Box as Box
    from caromlab.envs.bumper.table import Table as Table
    from caromlab.envs.bumper.task import load_tables as load_tables
    from caromlab.envs.bumper.trajectory import true_trajectory as true_trajectory

_HOMES = {
    "Ball": "table",
    "Box": "table",
    "Noise": "noise",
    "Recipe": "recipe",
    "Table": "table",
    "generate": "generator",
    "load_tables": "task",
    "simulate_paths": "paths",
    "true_trajectory": "trajectory",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
