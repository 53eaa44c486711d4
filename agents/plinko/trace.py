"""What a sampler imagined. Drops are replayed from their keys, and only when someone looks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import fingerprint
from caromlab.envs.plinko.batches import DROP, KIND, KINDS, POINT, Keys, keys_of_run, marks_of
from caromlab.envs.plinko.drops import Drop, imagine
from caromlab.envs.plinko.noise import Noise
from caromlab.envs.plinko.world import scene_x

GRID_PX = np.arange(39.0, 561.0)
"""The columns of the paper's picture at which densities are evaluated."""


@dataclass(frozen=True, eq=False)
class Trace(ABC):
    """The thinking behind one decision. Positions are in physics units."""

    observation: Observation
    seed: int
    noises: tuple[Noise, Noise]
    """Of the first drop from each hole, and of later ones."""
    order: Ints
    """The index of the hole of each simulation in run 0, which gave the action."""
    used: Ints
    """How many drops each run imagined from each hole; (runs, 3)."""

    @abstractmethod
    def _course(self) -> tuple[Floats, Floats]:
        """The densities and the beliefs."""

    @property
    def grid_x(self) -> Floats:
        return scene_x(GRID_PX)

    @cached_property
    def simulations(self) -> list[Drop]:
        """The drops of the run that gave the action, in order."""
        holes = self.order
        indices = (
            np.cumsum(holes[:, None] == np.arange(3), axis=0)[np.arange(len(holes)), holes] - 1
        )
        first, later = (
            iter(imagine(self.observation, *batch))
            for batch in self._batches(np.zeros_like(holes), holes, indices)
        )
        return [next(later if index else first) for index in indices]

    @property
    def densities(self) -> Floats:
        """Where each hole's ball is thought to land, before any simulation and after each.

        The shape is (simulations + 1, 3, len(grid_x)), and the unit is one over a grid step.
        """
        return self._kept_course[0]

    @property
    def beliefs(self) -> Floats:
        """The run's posterior over holes at the same moments; (simulations + 1, 3)."""
        return self._kept_course[1]

    @cached_property
    def points(self) -> dict[str, Floats]:
        """The "drop", "obstacle", "wall" and "ground" points of all runs, each of shape (n, 2)."""
        taken = np.arange(self.used.max()) < self.used[:, :, None]
        batches = self._batches(*np.nonzero(taken))
        marks = np.concatenate([marks_of(self.observation, *it, frames=False) for it in batches])
        return {
            KINDS[kind]: marks[marks[:, KIND] == kind, POINT] for kind in range(DROP, len(KINDS))
        }

    @cached_property
    def _kept_course(self) -> tuple[Floats, Floats]:
        return self._course()

    def _batches(
        self, runs: Ints, holes: Ints, indices: Ints
    ) -> Iterator[tuple[Ints, Keys, Noise]]:
        """The holes and keys of the drops that have each noise."""
        scene = fingerprint(self.observation)
        for part, noise in zip((indices == 0, indices > 0), self.noises, strict=True):
            yield (
                holes[part],
                keys_of_run(self.seed, scene, runs[part], holes[part], indices[part]),
                noise,
            )
