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
    """The noise in simulated paths, as `Noise` defines it, with the author's values."""

    position_radii: Annotated[Radii, Free(0.1, 3.0, log=True)] = noise.POSITION_RADII
    heading_deg: Heading = noise.HEADING_DEG
    drift_deg: Drift = noise.DRIFT_DEG
    bounce_deg: Bounce = noise.BOUNCE_DEG

    @property
    def noise(self) -> noise.Noise:
        return noise.Noise(self.position_radii, self.heading_deg, self.drift_deg, self.bounce_deg)


class PaperParams(NoiseParams, frozen=True):
    """The parameters of the paper's model.

    The paper does not publish their values. The defaults were fitted to bumper2016 by
    scripts/fit_bumper.py.
    """

    alpha: Alpha = 0.583
    """The exponent on the shares of paths in the decision to press a key (equation 2)."""
    beta: Beta = 1.37
    """The exponent on the shares of paths in the choice between red and green (equation 3)."""
    gamma: Gamma = 1.64
    """The bias towards pressing a key (equation 2)."""
    lag_s: Annotated[Seconds, Free(0.1, 1.7)] = 0.954
    """The delay between an observation and the key that follows from it."""
    horizon_s: Seconds = noise.HORIZON_S
    """The longest time for which a path is simulated."""
