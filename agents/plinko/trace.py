"""The trace of a Plinko model: its simulated drops, which are recreated only on demand."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from caromlab.agents.plinko.replay import Replay
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.plinko.drops import Drop
from caromlab.envs.plinko.world import scene_x

GRID_PX = np.arange(39.0, 561.0)
"""The columns of the paper's picture at which densities are evaluated."""


@dataclass(frozen=True, eq=False)
class DropTrace(ABC):
    """The thinking behind one decision. Positions are in physics units."""

    replay: Replay
    order: Ints
    """The index of the hole of each simulation in run 0, which gave the action."""
    used: Ints
    """How many drops each run imagined from each hole; (runs, 3)."""

    @abstractmethod
    def _history(self) -> tuple[Floats, Floats]:
        """Return the densities and the beliefs, before and after each simulation."""

    @property
    def grid_x(self) -> Floats:
        return scene_x(GRID_PX)

    @cached_property
    def simulations(self) -> list[Drop]:
        """The drops of the run that gave the action, in order."""
        return self.replay.drops(self.order)

    @property
    def densities(self) -> Floats:
        """Where each hole's ball is thought to land, before any simulation and after each.

        The shape is (simulations + 1, 3, len(grid_x)), and the unit is one over a grid step.
        """
        return self._kept_history[0]

    @property
    def beliefs(self) -> Floats:
        """The run's posterior over holes at the same moments; (simulations + 1, 3)."""
        return self._kept_history[1]

    @cached_property
    def points(self) -> dict[str, Floats]:
        """The "drop", "obstacle", "wall" and "ground" points of all runs, each of shape (n, 2)."""
        return self.replay.points(self.used)

    @cached_property
    def _kept_history(self) -> tuple[Floats, Floats]:
        return self._history()
