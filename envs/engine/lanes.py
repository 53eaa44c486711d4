"""The logarithm and the exponential in single precision, for loops that use vector lanes.

A call to the C library's functions would make a compiled loop take one value at a time.
"""

import math

import numpy as np

from caromlab.envs.engine.jit import inline

F32 = np.float32

_ROOT_HALF_BITS = int(F32(math.sqrt(0.5)).view(np.int32))
_FRACTION_BITS, _EXPONENT_OF_ONE = 23, 127
_LARGEST_POWER = F32(80)


@inline
def log32(value: F32) -> F32:
    """The natural log of a positive number, within 1e-6."""
    bits = F32(value).view(np.int32)
    power = np.int32(np.int32(bits - _ROOT_HALF_BITS) >> _FRACTION_BITS)
    fraction = np.int32(bits - (power << _FRACTION_BITS)).view(F32)
    s = (fraction - F32(1)) / (fraction + F32(1))
    s2 = s * s
    series = s * (F32(2) + s2 * (F32(2 / 3) + s2 * (F32(2 / 5) + s2 * F32(2 / 7))))
    return F32(F32(power) * F32(math.log(2)) + series)


@inline
def exp32(value: F32) -> F32:
    """The exponential, within a share of 1e-5. The value is clipped to ±80; NaN counts as -80."""
    value = value if value > -_LARGEST_POWER else -_LARGEST_POWER
    value = value if value < _LARGEST_POWER else _LARGEST_POWER
    whole = np.rint(value * F32(1 / math.log(2)))
    x = value - whole * F32(math.log(2))
    series = F32(1 / 2) + x * (F32(1 / 6) + x * (F32(1 / 24) + x * F32(1 / 120)))
    scale = np.int32((np.int32(whole) + _EXPONENT_OF_ONE) << _FRACTION_BITS).view(F32)
    return F32((F32(1) + x * (F32(1) + x * series)) * scale)
