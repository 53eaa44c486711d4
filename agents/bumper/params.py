"""The parameters of the paper's model, which the agents built on it share."""

from typing import Annotated

import msgspec
from msgspec import Meta

from caromlab.agents.agent import Free
from caromlab.envs.bumper import noise
from caromlab.envs.bumper.table import MAX_DURATION_S, POLL_S

Radii = Annotated[float, Meta(ge=0, le=noise.MAX_POSITION_RADII)]
Degrees = Annotated[float, Meta(ge=0, le=noise.MAX_ANGLE_DEG)]
Seconds = Annotated[float, Meta(ge=POLL_S, le=MAX_DURATION_S)]
Exponent = Annotated[float, Meta(gt=0, le=100)]
Weight = Annotated[float, Meta(ge=0, le=1000)]

Heading = Annotated[Degrees, Free(2.0, 30.0, log=True)]
Drift = Annotated[Degrees, Free(1.0, 30.0, log=True)]
Bounce = Annotated[Degrees, Free(3.0, 40.0, log=True)]
Alpha = Annotated[Exponent, Free(0.1, 5.0, log=True)]
Beta = Annotated[Exponent, Free(0.3, 5.0, log=True)]
Gamma = Annotated[Weight, Free(0.05, 10.0, log=True)]

NOISE = noise.Noise.__struct_fields__
LUCE_POLICY = ("alpha", "beta", "gamma", "lag_s")


class NoiseParams(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The fields of `Noise`, with the defaults of the author's simulator."""

    position_radii: Annotated[Radii, Free(0.1, 3.0, log=True)] = noise.POSITION_RADII
    heading_deg: Heading = noise.HEADING_DEG
    drift_deg: Drift = noise.DRIFT_DEG
    bounce_deg: Bounce = noise.BOUNCE_DEG

    @property
    def noise(self) -> noise.Noise:
        return noise.Noise(self.position_radii, self.heading_deg, self.drift_deg, self.bounce_deg)


class PaperParams(NoiseParams, frozen=True):
    """The paper publishes no policy. These values are from scripts/fit_bumper.py, on bumper2016."""

    alpha: Alpha = 0.583
    beta: Beta = 1.37
    gamma: Gamma = 1.64
    lag_s: Annotated[Seconds, Free(0.1, 1.7)] = 0.954
    horizon_s: Seconds = noise.HORIZON_S
