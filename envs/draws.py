"""Random numbers that are a pure function of (seed, scene, run, path) and a counter.

No generator state is carried, so a result cannot depend on threads, workers or batch size, and a
loop over paths can run across vector lanes. The mixer is SplitMix64's.
"""

import hashlib
import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline
from caromlab.envs.errors import InputError

Key = np.uint64

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_CELLS = 2**12
_TAIL = 16  # Cells at each end where the inverse CDF bends too fast to interpolate.
_QUANTILES = np.array(
    [NormalDist().inv_cdf(min(max(cell, 1), _CELLS - 1) / _CELLS) for cell in range(_CELLS + 1)]
)


def check_seed(seed: int) -> int:
    """Return a seed that kernels can take, or say why they cannot."""
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
        raise InputError(f"a seed is a whole number from 0 to 2**63 - 1, not {seed!r}")
    return int(seed)


def fingerprint(geometry: ArrayLike) -> int:
    """Identify a scene by what can be seen of it, so that its name and place change no draw."""
    content = (np.asarray(geometry, dtype="<f4") + np.float32(0)).tobytes()  # -0.0 becomes 0.0
    return int.from_bytes(hashlib.blake2b(content, digest_size=7).digest(), "little")


def scene_generator(seed: int, observation: ArrayLike) -> np.random.Generator:
    """Return a NumPy generator that depends only on the seed and on what can be seen."""
    return np.random.default_rng([seed, fingerprint(observation)])


@inline
def bits(key: Key, counter: int) -> Key:
    """The 64 random bits at this position of the key's stream. They also serve as a sub-key."""
    z = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@same_in_python
@inline
def run_key(seed: int, scene: int, run: int) -> Key:
    """The key of one run on one scene. Its paths have the keys `bits(key, path)`."""
    return bits(bits(bits(_GOLDEN, seed), scene), run)


@inline
def as_share(word: Key) -> float:
    """64 bits as a number in the open interval (0, 1)."""
    return (float(np.int64(word >> np.uint64(12))) + 0.5) * 2.0**-52


@same_in_python
@inline
def uniform(key: Key, counter: int) -> float:
    """A draw from the open interval (0, 1)."""
    return as_share(bits(key, counter))


@inline
def as_normal(word: Key) -> float:
    """The standard normal's inverse CDF at `as_share(word)`, within 5e-4."""
    cell = np.int64(word >> np.uint64(52))  # The top 12 bits. The next 40 say where in the cell.
    if _TAIL <= cell < _CELLS - _TAIL:
        within = (float(np.int64(word << np.uint64(12) >> np.uint64(24))) + 0.5) * 2.0**-40
        low = _QUANTILES[cell]
        return float(low + (_QUANTILES[cell + 1] - low) * within)
    p = as_share(word)
    t = math.sqrt(-2.0 * math.log(min(p, 1.0 - p)))  # Abramowitz and Stegun, 26.2.23
    z = t - (2.515517 + t * (0.802853 + t * 0.010328)) / (
        1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308))
    )
    return math.copysign(z, p - 0.5)


@inline
def normal(key: Key, counter: int) -> float:
    """A draw from the standard normal."""
    return as_normal(bits(key, counter))
