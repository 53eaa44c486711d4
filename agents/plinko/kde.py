"""Kernel density estimates over the columns of the paper's picture."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from caromlab.agents.plinko.trace import GRID_PX
from caromlab.envs.arrays import Floats
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline
from caromlab.envs.engine.lanes import F32, log32
from caromlab.envs.plinko.difficulty import gaussian
from caromlab.envs.plinko.world import IMAGE_SCALE, image_x

Masses = NDArray[np.float32]

COLUMNS = len(GRID_PX)
_COLUMN_OF_ZERO = image_x(0.0) - GRID_PX[0]

_FIXED_POINT = 2.0**30


@lru_cache(maxsize=64)
def kernel_table(bandwidth_px: float) -> Masses:
    """The kernel at each offset from -COLUMNS to COLUMNS."""
    return np.array([gaussian(float(at), bandwidth_px) for at in range(-COLUMNS, COLUMNS + 1)], F32)


def bump_entropies(table: Masses) -> Floats:
    """-sum p ln p over the grid, for the kernel about each column."""
    sums = np.cumsum(np.append(0.0, -table * np.log(np.where(table > 0, table, 1))))
    first = COLUMNS - np.arange(COLUMNS)
    return np.asarray(sums[first + COLUMNS] - sums[first])


@same_in_python
@inline
def pixel_of(x: float) -> int:
    """The grid column nearest to an x in physics units."""
    return min(max(int(_COLUMN_OF_ZERO + IMAGE_SCALE * x + 0.5), 0), COLUMNS - 1)


@inline
def grid_entropy(masses: Masses, total: float) -> float:
    """-sum p ln p, where p = masses / total, all positive.

    Whole numbers add up to the same in any order, so the result is that of any vector width. Their
    high and low bits are summed apart, since sums of 32 bits have twice the lanes of one of 64.
    """
    scale, high, low = F32(1 / total), np.int32(0), np.int32(0)
    for column in range(COLUMNS):
        p = masses[column] * scale
        term = np.int32(p * log32(p) * F32(_FIXED_POINT))
        high, low = np.int32(high + (term >> 16)), np.int32(low + (term & 0xFFFF))
    return -(int(high) * 2.0**16 + int(low)) / _FIXED_POINT
