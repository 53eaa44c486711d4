"""Count how the paths end at many polls of one table, in one call that frees the GIL."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from caromlab.envs.arrays import Floats, Ints, Singles
from caromlab.envs.bumper.flight import (
    BOUNCES,
    NO_TRAILS,
    OUTCOME,
    PATH_COLUMNS,
    Spread,
    fly,
    scatter,
)
from caromlab.envs.bumper.layout import Layout
from caromlab.envs.draws import Key
from caromlab.envs.engine.jit import inline, kernel

BOUNCE_BINS = 8
"""Paths are counted by their bounces; the last bin holds all that have more."""
TALLY_SHAPE = (3, BOUNCE_BINS)
"""A tally has a row for each outcome: none, red and green."""


class Sightings(NamedTuple):
    """Some polls of one episode at which the ball is in view."""

    layout: Layout
    balls: Floats
    """Rows of (x, y, vx, vy)."""
    keys: NDArray[Key]


def tally_polls(seen: Sightings, paths: int, horizon_s: float, spread: Spread) -> Ints:
    """The tally of what `imagine` gives for each ball. A spread may hold a value for each."""
    layout, balls, keys = seen
    spreads = np.column_stack([np.broadcast_to(each, len(balls)) for each in spread])
    tallies = np.zeros((len(balls), *TALLY_SHAPE), dtype=np.int64)
    ends = np.empty((paths, PATH_COLUMNS), dtype=np.float32)
    _tally_polls(layout, balls, float(horizon_s), spreads, keys, ends, NO_TRAILS, tallies)
    return tallies


@kernel
def _tally_polls(
    layout: Layout,
    balls: Floats,
    horizon_s: float,
    spreads: Floats,
    keys: NDArray[Key],
    ends: Singles,
    no_trails: Singles,
    tallies: Ints,
) -> None:
    for poll in range(len(balls)):
        x, y, vx, vy = balls[poll, 0], balls[poll, 1], balls[poll, 2], balls[poll, 3]
        spread = Spread(spreads[poll, 0], spreads[poll, 1], spreads[poll, 2], spreads[poll, 3])
        scatter(layout, (x, y, vx, vy), spread, keys[poll], 0, ends)
        fly(layout, math.hypot(vx, vy), horizon_s, spread, keys[poll], 0, ends, no_trails)
        count_ends(ends, tallies, poll)


@inline
def count_ends(ends: Singles, tallies: Ints, poll: int) -> None:
    """Add paths that have flown to the tally of one poll."""
    for path in range(len(ends)):
        tallies[poll, int(ends[path, OUTCOME]), min(int(ends[path, BOUNCES]), BOUNCE_BINS - 1)] += 1
