"""Check imagined paths against what is seen, as a particle filter does."""

import math
from typing import NamedTuple

import numpy as np

from caromlab.agents.bumper.bundle import TRAIL_POINTS, Bundle
from caromlab.envs.arrays import Bools, Floats, Ints, Singles
from caromlab.envs.bumper.flight import DX, DY, LEGS, PATH_COLUMNS, X, Y
from caromlab.envs.bumper.geometry import is_covered
from caromlab.envs.bumper.layout import Layout
from caromlab.envs.draws import Key, uniform
from caromlab.envs.engine.jit import kernel


class Whereabouts(NamedTuple):
    """The ball's present position on each simulated path."""

    places: Singles
    """Rows of a path's start: X, Y, DX and DY."""
    going: Bools
    """Whether the path has not ended yet."""
    covered: Bools
    """Whether it goes on, with the ball's centre behind an occluder."""


def whereabouts(layout: Layout, bundle: Bundle, ages_s: Floats) -> Whereabouts:
    """Follow each path of a bundle, all with trails, for a time of its own."""
    assert len(bundle.trails) == len(bundle.ends) == len(ages_s)
    places = np.empty((len(ages_s), PATH_COLUMNS), dtype=np.float32)
    going, covered = np.empty((2, len(ages_s)), dtype=np.bool_)
    found = Whereabouts(places, going, covered)
    _follow(layout, bundle.ends, bundle.trails, ages_s, found)
    return found


@kernel
def _follow(
    layout: Layout, ends: Singles, trails: Singles, ages_s: Floats, found: Whereabouts
) -> None:
    places, going, covered = found
    for path in range(len(ends)):
        trail, age_s = trails[path], ages_s[path]
        legs, leg = min(int(ends[path, LEGS]), TRAIL_POINTS - 1), 0
        while leg + 1 < legs and trail[leg + 1, 0] <= age_s:
            leg += 1
        (from_s, x, y), (to_s, next_x, next_y) = trail[leg], trail[leg + 1]
        share = min((age_s - from_s) / (to_s - from_s), 1.0) if to_s > from_s else 0.0
        dx, dy = next_x - x, next_y - y
        length = math.sqrt(dx * dx + dy * dy)
        places[path, X], places[path, Y] = x + share * dx, y + share * dy
        places[path, DX] = dx / length if length > 0 else ends[path, DX]
        places[path, DY] = dy / length if length > 0 else ends[path, DY]
        going[path] = age_s < to_s
        covered[path] = going[path] and is_covered(layout.shapes, places[path, X], places[path, Y])


def choose_parents(weights: Floats, group: int, key: Key) -> Ints:
    """Resample each group of paths by their weights, with systematic resampling.

    A group whose weights are all 0 draws from all paths. If every weight is 0, each path is its own
    parent.
    """
    parents, running = np.arange(len(weights)), np.cumsum(weights)
    if running[-1] > 0:
        _resample(running, group, key, parents)
    return parents


@kernel
def _resample(running: Floats, group: int, key: Key, parents: Ints) -> None:
    for first in range(0, len(running), group):
        low, high = running[first - 1] if first else 0.0, running[first + group - 1]
        low, high = (low, high) if high > low else (0.0, running[-1])
        offset, parent = uniform(key, first), 0 if low == 0 else first
        for member in range(group):
            mark = low + (member + offset) / group * (high - low)
            while running[parent] < mark and parent + 1 < len(running):
                parent += 1
            parents[first + member] = parent
