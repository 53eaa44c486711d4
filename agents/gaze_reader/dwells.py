"""Gaze as dwells: stretches in which the eye stays near one place. Each is one observation."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from caromlab.agents.gaze_reader.maps import Maps
from caromlab.envs.arrays import Floats

_STEP_S = 1 / 125  # One sample in each step is enough, whatever the tracker's rate.
_SHORTEST_S = 0.05  # Less is a saccade, or the swing of an eyelid.
_FULL_S = 0.15
_LONGEST_GAP_S = 0.5
_REACTION_S = 0.15  # A dwell that began sooner after the onset was not chosen for this scene.
_MAX_DWELLS = 64


class GazeEvidence(NamedTuple):
    """One row for each dwell."""

    densities: Floats
    """As (dwells, offsets, candidates + 1)."""
    unrelated: Floats
    weight: Floats
    """It rises to 1 with the dwell's length: a long stare counts once."""
    age_s: Floats
    """Since it ended. It is infinite for a dwell that says nothing about the answer."""


@dataclass
class _Dwell:
    maps: Maps
    """As they were when it began, since the eye goes ahead of a moving ball."""
    start_s: float
    end_s: float
    x: float
    y: float
    samples: int = 1
    seen: tuple[Floats, float] | None = None

    def take(self, time_s: float, x: float, y: float) -> bool:
        far = math.hypot(x - self.x, y - self.y) > self.maps.width
        if far or time_s - self.end_s > _LONGEST_GAP_S:
            return False
        self.samples += 1
        self.x += (x - self.x) / self.samples
        self.y += (y - self.y) / self.samples
        self.end_s, self.seen = time_s, None
        return True

    def row(self, now_s: float) -> tuple[Floats, float, float, float]:
        self.seen = self.seen or (self.maps.at(self.x, self.y), self.maps.unrelated(self.x, self.y))
        weight = 1 - math.exp((self.start_s - self.end_s) / _FULL_S)
        age_s = max(now_s - self.end_s, 0) if self.start_s > _REACTION_S else math.inf
        return (*self.seen, weight, age_s)


class Dwells:
    """One trial's dwells. They are the same however the samples are divided among calls."""

    def __init__(self) -> None:
        self._dwells: list[_Dwell] = []
        self._step = -math.inf

    def add(self, time_s: Floats, x: Floats, y: Floats, maps: Maps) -> None:
        seen = np.flatnonzero(np.isfinite(x + y + time_s))
        steps = np.maximum.accumulate(np.append(self._step, time_s[seen] // _STEP_S))
        kept, self._step = seen[steps[1:] > steps[:-1]], steps[-1]
        dwells = self._dwells
        for t, at_x, at_y in zip(*(a[kept].tolist() for a in (time_s, x, y)), strict=True):
            if dwells and dwells[-1].take(t, at_x, at_y):
                continue
            if dwells and dwells[-1].end_s - dwells[-1].start_s < _SHORTEST_S:
                dwells.pop()
            dwells.append(_Dwell(maps, t, t, at_x, at_y))
        del dwells[:-_MAX_DWELLS]

    def has_gaze(self, now_s: float) -> bool:
        """Whether the eye was seen just now, or just before a blink."""
        return bool(self._dwells) and now_s - self._dwells[-1].end_s <= _LONGEST_GAP_S

    def evidence(self, now_s: float) -> GazeEvidence | None:
        rows = [d.row(now_s) for d in self._dwells if d.end_s - d.start_s >= _SHORTEST_S]
        return GazeEvidence(*map(np.array, zip(*rows, strict=True))) if rows else None
