"""The parameters of the imagined physics, as the paper's two samplers have them."""

from typing import Annotated

from msgspec import Meta, Struct

from caromlab.agents.agent import Free
from caromlab.envs.plinko.noise import Noise

NOISE_FIELDS = ("drop_sd", "collision_mean", "collision_sd")

Bandwidth = Annotated[float, Meta(ge=1, le=500)]


class PhysicsParams(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """See `Noise`. The values are the paper's."""

    drop_sd: Annotated[float, Free(0.0, 0.6)] = 0.2
    collision_mean: Annotated[float, Free(0.2, 1.2)] = 0.8
    collision_sd: Annotated[float, Free(0.0, 0.8)] = 0.2
    count_bandwidth: Annotated[float, Meta(ge=0.1, le=10)] = 0.4
    """The kernel's SD over the number of collisions heard; from the authors' follow-up study."""

    def __post_init__(self) -> None:
        self.noise()

    def noise(self) -> Noise:
        return Noise(self.drop_sd, self.collision_mean, self.collision_sd)
