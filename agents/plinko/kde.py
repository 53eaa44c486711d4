"""Kernel density estimates over the columns of the paper's picture."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from caromlab.agents.plinko.trace import GRID_PX
from caromlab.envs.engine.jit import inline
from caromlab.envs.plinko.difficulty import gaussian
from caromlab.envs.plinko.world import IMAGE_SCALE, image_x

Masses = NDArray[np.float32]

COLUMNS = len(GRID_PX)
_COLUMN_OF_ZERO = image_x(0.0) - GRID_PX[0]

_F32 = np.float32
_ROOT_HALF_BITS = int(_F32(math.sqrt(0.5)).view(np.int32))
_FRACTION_BITS = 23
_FIXED_POINT = 2.0**30


@lru_cache(maxsize=64)
def kernel_table(bandwidth_px: float) -> Masses:
    """The kernel at each offset from -COLUMNS to COLUMNS."""
    return np.array(
        [gaussian(float(at), bandwidth_px) for at in range(-COLUMNS, COLUMNS + 1)], _F32
    )


@inline
def pixel_of(x: float) -> int:
    """The grid column nearest to an x in physics units."""
    return min(max(int(_COLUMN_OF_ZERO + IMAGE_SCALE * x + 0.5), 0), COLUMNS - 1)


@inline
def _log(value: np.float32) -> np.float32:
    """The natural log, within 1e-6. Unlike the C library's, it runs across vector lanes."""
    bits = _F32(value).view(np.int32)
    power = np.int32((bits - _ROOT_HALF_BITS) >> _FRACTION_BITS)
    fraction = np.int32(bits - (power << _FRACTION_BITS)).view(_F32)
    s = (fraction - _F32(1)) / (fraction + _F32(1))
    s2 = s * s
    series = s * (_F32(2) + s2 * (_F32(2 / 3) + s2 * (_F32(2 / 5) + s2 * _F32(2 / 7))))
    return _F32(_F32(power) * _F32(math.log(2)) + series)


@inline
def grid_entropy(masses: Masses, total: float) -> float:
    """-sum p ln p, where p = masses / total, all positive.

    Whole numbers add up to the same in any order, so the result is that of any vector width.
    """
    scale, fixed = _F32(1 / total), 0
    for column in range(COLUMNS):
        p = masses[column] * scale
        fixed += int(np.int32(p * _log(p) * _F32(_FIXED_POINT)))
    return -fixed / _FIXED_POINT
