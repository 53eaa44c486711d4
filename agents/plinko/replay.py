"""Recreate the drops that an agent simulated in one world, from their random keys."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import fingerprint
from caromlab.envs.plinko.batches import (
    DROP,
    DROP_NUMBER,
    KIND,
    KINDS,
    POINT,
    Keys,
    keys_of_run,
    marks_of,
)
from caromlab.envs.plinko.drops import Drop, imagine
from caromlab.envs.plinko.noise import DropNoise


class _Points(NamedTuple):
    """All points of one kind, in the order of their drops' places among their hole's."""

    xy: Floats
    place: Ints
    source: Ints
    """3 * run + hole."""


class Replay:
    """Recreates drops on demand. Traces share one, so a grid search simulates each drop once."""

    def __init__(
        self, observation: Observation, seed: int, first: DropNoise, later: DropNoise
    ) -> None:
        """The first drop from each hole may have another noise than later ones."""
        self.observation, self._seed, self._noises = observation, seed, (first, later)
        self._known: tuple[int, dict[str, _Points]] = 0, {}

    def drops(self, holes: Ints) -> list[Drop]:
        """Return the drops of run 0, given the index of each drop's hole."""
        so_far = np.cumsum(holes[:, None] == np.arange(3), axis=0)
        indices = so_far[np.arange(len(holes)), holes] - 1
        first, later = (
            iter(imagine(self.observation, holes[part], keys, noise))
            for part, keys, noise in self._batches(np.zeros_like(holes), holes, indices)
        )
        return [next(later if index else first) for index in indices]

    def points(self, used: Ints) -> dict[str, Floats]:
        """Return the drops' points by kind, given how many each run took from each hole."""
        (depth, known), needed = self._known, int(used.max())
        if needed > depth or not known:
            depth = max(needed, min(2 * depth, depth + 25))
            known = self._all_points(len(used), depth)
            self._known = depth, known
        found = {}
        for kind, (xy, place, source) in known.items():
            end = np.searchsorted(place, needed)
            found[kind] = xy[:end][place[:end] < used.ravel()[source[:end]]]
        return found

    def _all_points(self, n_runs: int, depth: int) -> dict[str, _Points]:
        indices, runs, holes = np.indices((depth, n_runs, 3)).reshape(3, -1)
        tables = []
        for part, keys, noise in self._batches(runs, holes, indices):
            marks = marks_of(self.observation, holes[part], keys, noise, frames=False)
            marks[:, DROP_NUMBER] = part[marks[:, DROP_NUMBER].astype(int)]
            tables.append(marks)
        marks = np.concatenate(tables)
        by_kind = {KINDS[it]: marks[marks[:, KIND] == it] for it in range(DROP, len(KINDS))}
        return {
            kind: _Points(
                own[:, POINT].copy(), *np.divmod(own[:, DROP_NUMBER].astype(int), 3 * n_runs)
            )
            for kind, own in by_kind.items()
        }

    def _batches(
        self, runs: Ints, holes: Ints, indices: Ints
    ) -> Iterator[tuple[Ints, Keys, DropNoise]]:
        """The places and keys of the drops that have each noise."""
        keys = keys_of_run(self._seed, fingerprint(self.observation), runs, holes, indices)
        for chosen, noise in zip((indices == 0, indices > 0), self._noises, strict=True):
            yield np.flatnonzero(chosen), keys[chosen], noise
