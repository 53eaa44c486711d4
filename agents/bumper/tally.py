"""Count how paths end, at one poll or at many polls of one table."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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
from caromlab.envs.bumper.table import ACTIONS
from caromlab.envs.draws import Key

BOUNCE_BINS = 8
"""Paths are counted by their bounces; the last bin holds all that have more."""

_PATHS_AT_ONCE = 16_384  # Their ends fit in the processor's cache.


class Sightings(NamedTuple):
    """Some polls of one episode at which the ball is in view."""

    layout: Layout
    balls: Floats
    """Rows of (x, y, vx, vy)."""
    keys: Sequence[Key]


def tally(ends: Singles) -> Ints:
    """The counts by poll, outcome and bounces, from the paths' ends by poll, path and column."""
    size = len(ACTIONS) * BOUNCE_BINS
    cells = ends[..., OUTCOME] * BOUNCE_BINS + np.minimum(ends[..., BOUNCES], BOUNCE_BINS - 1)
    places = cells.astype(np.int64) + size * np.arange(len(ends))[:, None]
    return np.bincount(places.ravel(), minlength=size * len(ends)).reshape(
        len(ends), -1, BOUNCE_BINS
    )


def tally_polls(seen: Sightings, paths: int, horizon_s: float, spreads: Sequence[Spread]) -> Ints:
    """The `tally` of what `imagine` gives at each poll, with little work that holds the GIL."""
    polls = list(zip(seen.balls.tolist(), spreads, seen.keys, strict=True))
    at_once, tallies = math.ceil(_PATHS_AT_ONCE / paths), []
    for first in range(0, len(polls), at_once):
        part = polls[first : first + at_once]
        ends = np.empty((len(part), paths, PATH_COLUMNS), dtype=np.float32)
        for own, ((x, y, vx, vy), spread, key) in zip(ends, part, strict=True):
            scatter(seen.layout, (x, y, vx, vy), spread, key, 0, own)
            fly(seen.layout, math.hypot(vx, vy), float(horizon_s), spread, key, 0, own, NO_TRAILS)
        tallies.append(tally(ends))
    return np.concatenate(tallies)
