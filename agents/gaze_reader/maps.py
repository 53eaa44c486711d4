"""Where the eye is expected, as densities over a scene. A density of 1 is that of even looking."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats

_STEPS = np.arange(-2.0, 3.0)
OFFSETS = np.stack(np.meshgrid(_STEPS, _STEPS), axis=-1).reshape(-1, 2)
"""The tracker's errors that are considered, in ball radii."""

_CELLS_PER_WIDTH = 3
_MAX_CELLS = 128
_MARGIN_WIDTHS = 3


class GazeTargets(NamedTuple):
    """What there is to look at. Points are rows of (x, y), in scene units."""

    bounds: tuple[float, float, float, float]
    """The least x and y of the scene, then the greatest."""
    ball_radius: float
    candidates: Sequence[Floats]
    """For each possible answer, the points that someone who considers it looks at."""
    landmarks: Floats
    """The points that anyone looks at, whatever they think."""


class Maps:
    """A layout's points, blurred by a Gaussian whose SD is `width_radii` ball radii.

    A map is a grid of cells, and only those that the eye falls on are computed.
    """

    def __init__(self, layout: GazeTargets, width_radii: float) -> None:
        self.width = width_radii * layout.ball_radius
        low, high = np.array(layout.bounds).reshape(2, 2)
        self._centre, self._size = (low + high) / 2, high - low
        self._steps = _STEPS[:, None] * layout.ball_radius
        self._origin = low - _MARGIN_WIDTHS * self.width
        extent = self._size + 2 * _MARGIN_WIDTHS * self.width
        self._cell = max(self.width / _CELLS_PER_WIDTH, extent.max() / _MAX_CELLS)
        self._last = np.ceil(extent / self._cell).astype(int)
        self._groups = (*layout.candidates, layout.landmarks)
        self._known: dict[bytes, Floats] = {}

    def at(self, x: float, y: float) -> Floats:
        """As (offsets, candidates + 1), the landmarks last: the densities at a reported place."""
        cells = np.rint(((x, y) - self._steps - self._origin) / self._cell)
        places = self._origin + self._cell * np.clip(cells, 0, self._last)
        if (key := places.tobytes()) not in self._known:
            self._known[key] = np.column_stack([self._blur(each, places) for each in self._groups])
        return self._known[key]

    def unrelated(self, x: float, y: float) -> float:
        """The density of gaze that ignores the scene: anywhere, but mostly toward the centre."""
        widths = np.array([[self.width, self.width], self._size / 4])
        bells = _bell(((x, y) - self._centre) / widths) * self._size / widths
        return float(1 + bells.prod(axis=1).sum()) / 3

    def _blur(self, points: Floats, places: Floats) -> Floats:
        """The density at each x of `places` with each y, in the order of OFFSETS."""
        across, along = _bell((places.T[:, :, None] - points.T[:, None]) / self.width)
        density: Floats = along @ across.T * self._size.prod() / self.width**2 / max(len(points), 1)
        return density.ravel()


def _bell(z: Floats) -> Floats:
    bell: Floats = np.exp(-0.5 * np.clip(z, -10, 10) ** 2) / np.sqrt(2 * np.pi)
    return bell


def evenly_along(path: Floats, distances: Floats) -> Floats:
    """The points at these distances along a path, as far as it goes."""
    covered = np.append(0, np.cumsum(np.hypot(*np.diff(path, axis=0).T)))
    within = distances[distances <= covered[-1]]
    return np.stack([np.interp(within, covered, axis) for axis in path.T], axis=1)
