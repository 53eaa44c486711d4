"""The options of the table generator."""

import msgspec

from caromlab.envs.errors import InputError

_RANGES = {
    "walls": (0, 20),
    "duration_s": (0.1, 60.0),
    "bounces": (0, 1000),
}


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What kind of table to generate. The defaults are the paper's random tables."""

    min_walls: int = 1
    """The fewest walls. Each count up to the most is equally likely."""
    max_walls: int = 5
    """The most walls."""
    min_duration_s: float = 2.0
    """The shortest time to contact."""
    max_duration_s: float = 10.2
    """The longest time to contact."""
    min_bounces: int = 0
    """The fewest bounces before contact. More bounces make a table harder."""
    max_bounces: int = 100
    """The most bounces before contact."""
    occluders: int = 0
    """How many occluders. With any, the ball is wholly hidden for at least 0.5 s on end."""
    qualitative: bool = False
    """Add a fence of up to four more walls, which keeps the ball from one target."""
    speed: float = 300.0
    """The ball's speed in pixels a second. The table is 1000 x 620 and the ball's radius 20."""

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            least, most = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if not low <= least <= most <= high:
                raise InputError(
                    f"need {low} <= min_{name} <= max_{name} <= {high}, not {least} and {most}"
                )
        if not 0 <= self.occluders <= 5:
            raise InputError(f"occluders must be from 0 to 5, not {self.occluders}")
        if not 30 <= self.speed <= 3000:
            raise InputError(f"speed must be from 30 to 3000 pixels a second, not {self.speed}")

    @property
    def most_shapes(self) -> int:
        """How many walls and occluders a table can have."""
        return self.max_walls + 4 * self.qualitative + self.occluders
