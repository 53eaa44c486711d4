"""What Plinko's agents share: their parameters, and a seed for each episode."""

from typing import Annotated, Generic, TypeVar

from msgspec import Meta, Struct

from caromlab.agents.agent import Free
from caromlab.envs.draws import check_seed
from caromlab.envs.plinko.noise import DropNoise

P = TypeVar("P")


class Seeded(Generic[P]):
    """The base of agents whose random draws depend only on the seed and the observation."""

    Params: type[P]

    def __init__(self, params: P | None = None) -> None:
        self.params = self.Params() if params is None else params
        self.seed = 0
        self.simulations = 0.0
        """The drops imagined in the last decision, as a mean over runs."""

    def reset(self, seed: int) -> None:
        self.seed = check_seed(seed)


NOISE_FIELDS = ("drop_sd", "collision_mean", "collision_sd")

Bandwidth = Annotated[float, Meta(ge=1, le=500)]


class PhysicsParams(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The noise in a model's simulated drops. The defaults are the paper's."""

    drop_sd: Annotated[float, Free(0.0, 0.6)] = 0.2
    """The SD of the angle at which the ball leaves its hole, in radians."""
    collision_mean: Annotated[float, Free(0.2, 1.2)] = 0.8
    """The mean of the random factor on the ball's velocity as it leaves an obstacle."""
    collision_sd: Annotated[float, Free(0.0, 0.8)] = 0.2
    """The SD of that factor."""
    count_bandwidth: Annotated[float, Meta(ge=0.1, le=10)] = 0.4
    """The SD of the kernel that compares a drop's number of collisions with the number heard. The
    value is from the authors' follow-up study."""

    def __post_init__(self) -> None:
        self.noise()

    def noise(self) -> DropNoise:
        return DropNoise(self.drop_sd, self.collision_mean, self.collision_sd)
