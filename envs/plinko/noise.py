"""How an imagined drop differs from the real one."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from caromlab.envs.errors import InputError


class PackedNoise(NamedTuple):
    """`DropNoise`, as kernels take it."""

    drop_sd: float
    collision_mean: float
    collision_sd: float
    position_sd: float
    rotation_sd: float
    never_rises: bool


_LIMITS = {
    "drop_sd": 1.0,
    "collision_mean": 2.0,
    "collision_sd": 1.0,
    "position_sd": 30.0,
    "rotation_sd": 1.0,
}


class DropNoise(Struct, frozen=True, forbid_unknown_fields=True):
    """The noise of an imagined drop. The defaults are the paper's."""

    drop_sd: float = 0.2
    """The SD of the angle at which the ball leaves its hole, in radians."""
    collision_mean: float = 0.8
    """The mean of the factor that scales the ball's velocity as it leaves an obstacle."""
    collision_sd: float = 0.2
    """The SD of that factor, whose distribution is normal and truncated at 0."""
    position_sd: float = 0.0
    """The SD of each obstacle's x and y, in physics units."""
    rotation_sd: float = 0.0
    """The SD of each obstacle's rotation, in radians."""
    never_rises: bool = True
    """Whether upward velocity is removed in each step, as in the authors' model."""

    def __post_init__(self) -> None:
        for name, limit in _LIMITS.items():
            if not 0 <= (value := getattr(self, name)) <= limit:
                raise InputError(f"{name} must be from 0 to {limit:g}, not {value}")

    @property
    def packed(self) -> PackedNoise:
        *spreads, never_rises = astuple(self)
        return PackedNoise._make([*map(float, spreads), bool(never_rises)])


NO_NOISE = DropNoise(drop_sd=0.0, collision_mean=1.0, collision_sd=0.0, never_rises=False)
