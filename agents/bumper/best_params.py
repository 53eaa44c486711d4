"""The parameters of `bumper-best`, and how to switch each of its mechanisms off."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from caromlab.agents.agent import Free
from caromlab.agents.bumper.bundle import MAX_PATHS
from caromlab.agents.bumper.params import Bounce, Drift, Heading, NoiseParams, Seconds, Weight
from caromlab.envs.arrays import Floats

Signed = Annotated[float, Meta(ge=-100, le=100)]
Share = Annotated[float, Meta(ge=0, le=1)]


class BumperBestParams(NoiseParams, frozen=True):
    """The defaults are one fit to bumper2016 and jtap2025 together (scripts/fit_bumper.py)."""

    heading_deg: Heading = 6.82
    drift_deg: Drift = 12.8
    bounce_deg: Bounce = 7.31
    paths: Annotated[int, Meta(ge=1, le=MAX_PATHS)] = 500
    horizon_s: Seconds = 15.0
    pace_sd: Share = 0.25
    """The SD of the log of the speed at which a hidden ball is imagined."""

    gain: Annotated[Weight, Free(0.0, 2.5)] = 0.928
    """The weight of the simulated paths' log odds of red against green."""
    bounce_doubt: Annotated[Weight, Free(0.0, 0.5)] = 0.178
    """Each bounce multiplies the weight of a path by `exp(-bounce_doubt)`."""
    reach: Annotated[Weight, Free(0.0, 3.0)] = 1.72
    """The evidence for a target if it is the only one that the ball can reach."""
    aim: Annotated[Weight, Free(0.0, 1.0)] = 0.375
    """The evidence for a target that lies straight ahead of the ball."""
    sight: Annotated[Weight, Free(0.0, 1.0)] = 0.434
    """The evidence for a target that lies straight ahead with no wall in between."""
    near_sure: Annotated[Signed, Free(-2.0, 2.0)] = 0.391
    """The weight of a target's nearness when the simulated paths reach targets."""
    near_unsure: Annotated[Signed, Free(-2.0, 2.0)] = 0.209
    """The weight of a target's nearness when the simulated paths reach no target."""

    memory_s: Annotated[Weight, Free(0.1, 2.0, log=True)] = 0.64
    """The time constant over which evidence is averaged."""
    surprise: Annotated[Weight, Free(0.0, 8.0)] = 7.31
    """How fast the evidence is updated when a hidden ball fails to appear where expected."""

    caution: Annotated[Signed, Free(0.0, 5.0)] = 1.05
    """The evidence that is needed to press a key, 1 s into a trial and with no confidence."""
    urgency: Annotated[Weight, Free(0.0, 3.0)] = 0.701
    """How fast the needed evidence falls with the log of time."""
    confidence: Annotated[Weight, Free(0.0, 5.0)] = 1.75
    """How far the needed evidence falls when all paths reach a target without a bounce."""
    watch_radii: Annotated[Weight, Free(2.0, 20.0, log=True)] = 7.36
    """How far the ball moves before half of the people are ready to press."""
    lag_s: Annotated[Seconds, Free(0.1, 0.7)] = 0.304
    """The median delay between an observation and the key that follows from it."""
    lag_spread: Annotated[float, Meta(ge=0, le=2), Free(0.0, 1.2)] = 0.624
    """The SD of the log of people's lags."""

    tempo: Annotated[Signed, Free(0.0, 2.0)] = 0.687
    """The power of `relative_speed` that scales `gain`. Fitting it needs several speeds."""


def relative_speed(radii_per_s: Floats) -> Floats:
    """A speed as a share of that in bumper2016, kept within the range of the two studies."""
    return np.clip(radii_per_s, 7.2, 15.0) / 15.0


POLICY = BumperBestParams.__struct_fields__[BumperBestParams.__struct_fields__.index("gain") :]

MECHANISMS = {
    "doubt after bounces": {"bounce_doubt": 0.0},
    "reachability": {"reach": 0.0},
    "aim": {"aim": 0.0},
    "line of sight": {"sight": 0.0},
    "nearer target": {"near_sure": 0.0, "near_unsure": 0.0},
    "memory": {"memory_s": 0.0},
    "surprise": {"surprise": 0.0},
    "uncertain hidden speed": {"pace_sd": 0.0},
    "urgency": {"urgency": 0.0},
    "confidence": {"confidence": 0.0},
    "watching first": {"watch_radii": 0.0},
    "spread of lags": {"lag_spread": 0.0},
}
