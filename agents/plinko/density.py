"""Density maps over the Plinko picture, and the earth mover's distance between two of them.

Points are in image pixels, with y up. Row 0 of a map is the top.
"""

import math
from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

from caromlab.envs.arrays import Floats, Ints

WIDTH_PX, HEIGHT_PX = 600, 500
KERNEL_SD_PX = 50
KERNEL_CUT_PX = 147
"""Where the authors' KDE library ends a kernel of this width, along each axis."""
BLOCK_PX = 20


def density_map(points: Floats, weights: Floats | None = None) -> Floats:
    """A Gaussian KDE on 501 x 601 whole pixels. With no points it is all zeros.

    By default the points share a mass of 1, so that their number does not scale the map.
    """
    masses = np.full(len(points), 1 / max(len(points), 1)) if weights is None else weights
    density: Floats = density_maps(points, masses, np.zeros(len(points), np.int64), 1, 1)[0]
    return density


def density_maps(points: Floats, masses: Floats, which: Ints, n_maps: int, step_px: int) -> Floats:
    """Several maps at once, sampled every `step_px`. `which` gives each point's map."""
    columns, column_parts, across = _bin(points[:, 0], WIDTH_PX, step_px)
    rows, row_parts, down = _bin(HEIGHT_PX - points[:, 1], HEIGHT_PX, step_px)
    shape = n_maps, len(down), len(across)
    binned = np.zeros(math.prod(shape))
    for row, row_part in zip(rows, row_parts, strict=True):
        for column, column_part in zip(columns, column_parts, strict=True):
            cell = (which * shape[1] + row) * shape[2] + column
            binned += np.bincount(cell, masses * row_part * column_part, len(binned))
    if len(down) <= len(across):
        return down.T @ (binned.reshape(shape) @ across)
    return (down.T @ binned.reshape(shape)) @ across


def _bin(position_px: Floats, size_px: int, step_px: int) -> tuple[Ints, Floats, Floats]:
    """Split each point between its two grid lines. Lines that get nothing cost nothing later.

    Returns each point's two lines, its share in each, and the kernel about each line in use.
    """
    last = size_px // step_px
    place = np.clip(position_px / step_px, 0, last)
    below = np.minimum(place.astype(np.int64), last - 1)
    lines = np.stack([below, below + 1])
    used = np.bincount(lines.ravel(), minlength=last + 1) > 0
    shares = np.stack([below + 1 - place, place - below])
    return (np.cumsum(used) - 1)[lines], shares, _kernels(size_px, step_px)[used]


@cache
def _kernels(size_px: int, step_px: int) -> Floats:
    grid = np.arange(0, size_px + 1, step_px)
    distance = np.abs(grid[:, None] - grid)
    gaussian = np.exp(-0.5 * (distance / KERNEL_SD_PX) ** 2) / (KERNEL_SD_PX * math.tau**0.5)
    return np.where(distance <= KERNEL_CUT_PX, gaussian, 0.0)


def blocks(density: Floats) -> Floats:
    """A map as the paper compares it: no negative values, 25 x 30 block means, summing to 1."""
    cropped = np.maximum(density[:HEIGHT_PX, :WIDTH_PX], 0)
    sums = cropped.reshape(-1, BLOCK_PX, WIDTH_PX // BLOCK_PX, BLOCK_PX).sum(axis=1).sum(axis=2)
    if not sums.any():  # A map that favours no place is even.
        sums = np.ones_like(sums)
    shares: Floats = sums / sums.sum()
    return shares


def earth_movers_distance(one: Floats, other: Floats) -> float:
    """The exact distance in pixels between two results of `blocks`."""
    try:
        from ot import emd2
    except ModuleNotFoundError:
        message = 'the earth mover\'s distance needs POT: run pip install ".[emd]" in your clone'
        raise ModuleNotFoundError(message) from None
    # Under a metric, mass that both maps have stays put. Leaving it out quarters the problem.
    surplus = one - other
    sources, sinks = surplus > 0, surplus < 0
    if not (sources.any() and sinks.any()):
        return 0.0
    supply, demand = surplus[sources], -surplus[sinks]
    cost_px = BLOCK_PX * cdist(np.argwhere(sources), np.argwhere(sinks))
    mean_px = emd2(supply / supply.sum(), demand / demand.sum(), cost_px, numItermax=10**8)
    return float(supply.sum() * mean_px)
