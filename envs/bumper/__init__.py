"""The bumper table: which target will the ball reach? (Smith et al., 2013)"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from caromlab.envs.bumper.generator import generate
    from caromlab.envs.bumper.noise import Noise
    from caromlab.envs.bumper.paths import simulate_paths
    from caromlab.envs.bumper.recipe import Recipe
    from caromlab.envs.bumper.table import Ball, Box, Table
    from caromlab.envs.bumper.task import load_tables
    from caromlab.envs.bumper.trajectory import true_trajectory

__all__ = [
    "Ball",
    "Box",
    "Noise",
    "Recipe",
    "Table",
    "generate",
    "load_tables",
    "simulate_paths",
    "true_trajectory",
]

# Names load on first use, so that a process which only reads a table never imports numba.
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


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
