"""The four sources of noise in a mental simulation (Smith and Vul, 2013)."""

import math

import msgspec

from caromlab.envs.errors import InputError

HORIZON_S = 10.0
"""A path that has reached no target by then is uncertain."""
REDRAWS = 100
"""How often a starting place that is not clear is drawn again, before the true one is used."""

# The defaults of the author's simulator, whose ball has a radius of 20 px.
POSITION_RADII = 10.814 / 20
HEADING_DEG = math.degrees(86.373**-0.5)
DRIFT_DEG = math.degrees((1000 / 212327.787) ** 0.5)
BOUNCE_DEG = math.degrees(21.545**-0.5)

MAX_POSITION_RADII = 10.0
MAX_ANGLE_DEG = 45.0


class Noise(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The noise in simulated paths. A value of 0 switches that source off.

    Angles follow von Mises distributions, and are given as 1 / sqrt(kappa), which is close to their
    SD.
    """

    position_radii: float = POSITION_RADII
    """The SD of the starting x and y."""
    heading_deg: float = HEADING_DEG
    """The error in the starting heading."""
    drift_deg: float = DRIFT_DEG
    """How far the heading wanders in a second. It grows with the square root of time."""
    bounce_deg: float = BOUNCE_DEG
    """The error in the heading after each bounce."""

    def __post_init__(self) -> None:
        for name in Noise.__struct_fields__:
            limit = MAX_POSITION_RADII if name == "position_radii" else MAX_ANGLE_DEG
            if not 0 <= getattr(self, name) <= limit:
                raise InputError(f"{name} must be from 0 to {limit:g}, not {getattr(self, name)}")
