"""Noisy simulations of where B would have gone without A."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.collision.clip import FRAMES, B
from caromlab.envs.collision.paths import ClipPaths, first_motion
from caromlab.envs.collision.physics import Rolling, roll_alone, roll_noisily
from caromlab.envs.draws import fingerprint, run_key


@dataclass(eq=False)
class CounterfactualTrace:
    """B's simulated paths. They are a function of these fields, and are made when asked for."""

    start: Rolling
    first_frame: int
    """The last frame before the collision, from which the noise is added."""
    noise_deg: float
    samples: int
    key: np.uint64
    through: Bools = field(init=False)
    """Whether B goes through the gate, in each simulation."""

    def __post_init__(self) -> None:
        # In Python 3.11, a `cached_property` would let only one thread simulate at a time.
        self.through = self._roll(self.samples, 0)[0]

    def paths(self, count: int) -> Floats:
        """The first simulations, as (simulation, frame from `first_frame`, xy)."""
        count = min(count, self.samples)
        return self._roll(count, count)[1][:, self.first_frame :]

    def _roll(self, samples: int, drawn: int) -> tuple[Bools, Floats]:
        through, paths = np.empty(samples, bool), np.empty((drawn, FRAMES, 2))
        noise_rad = math.radians(self.noise_deg)
        roll_noisily(self.start, self.first_frame, noise_rad, self.key, through, paths)
        return through, paths


def simulate_without_a(
    paths: ClipPaths, noise_deg: float, samples: int, seed: int = 0
) -> CounterfactualTrace:
    """Remove A, and from the collision on turn B by Gaussian noise in every frame.

    If the balls never touch, people see where B goes without A, so nothing is uncertain.
    """
    collision = paths.collision_frame
    first, noise_deg = (collision, noise_deg) if collision < FRAMES else (0, 0.0)
    # A step across a bounce would give a wrong velocity, so the engine runs B up to that frame.
    start = first_motion(paths.alone)[B]
    key = np.uint64(run_key(seed, fingerprint(paths.alone[:2].round(1)), 0))
    return _trace(roll_alone(start, np.empty((first, 2))), first, noise_deg, samples, key)


# A live model is asked again in every frame, and imagines the same paths each time.
_trace = lru_cache(maxsize=1)(CounterfactualTrace)
