"""A set of simulated paths, any of which can be replaced as the trial goes on."""

import math

import numpy as np

from caromlab.agents.bumper.trace import TRACED_PATHS, PathTrace
from caromlab.envs.arrays import Bools, Floats, Ints, Singles
from caromlab.envs.bumper.flight import LEGS, OUTCOME, PATH_COLUMNS, Spread, fly, scatter
from caromlab.envs.bumper.geometry import Quad
from caromlab.envs.bumper.layout import Layout
from caromlab.envs.bumper.paths import outcome_shares
from caromlab.envs.draws import Key

MAX_PATHS = 100_000
TRAIL_POINTS = 128


class Bundle:
    """Simulated paths that start at `starts_s`. `fly` describes `ends` and `trails`."""

    def __init__(self, starts_s: Floats, ends: Singles, trails: Singles, speed: float) -> None:
        self.starts_s, self.ends, self.trails, self.speed = starts_s, ends, trails, speed

    @property
    def outcomes(self) -> Ints:
        return self.ends[:, OUTCOME].astype(np.int64)

    @property
    def shares(self) -> Floats:
        """The shares of the paths that end in red, in green, and in neither."""
        return outcome_shares(self.outcomes)

    def replace(self, which: Bools, new: "Bundle") -> None:
        """Put new paths in the place of some. Both bundles have a trail for every path."""
        self.starts_s[which], self.ends[which] = new.starts_s, new.ends
        points = int(new.ends[:, LEGS].max(initial=0)) + 1  # The rest of a trail is never read.
        self.trails[which, :points], self.speed = new.trails[:, :points], new.speed

    def trace(self, now_s: float) -> PathTrace:
        ends = self.ends[:TRACED_PATHS].copy()
        trails = self.trails[:TRACED_PATHS, : int(ends[:, LEGS].max()) + 1].copy()
        return PathTrace(self.shares, now_s, self.starts_s[:TRACED_PATHS].copy(), ends, trails)


def imagine(
    layout: Layout,
    ball: Quad,
    time_s: float,
    n: int,
    horizon_s: float,
    spread: Spread,
    key: Key,
    trailed: int = TRACED_PATHS,
) -> Bundle:
    """Simulate n paths from a ball that was seen at `time_s`; keep the trails of `trailed`."""
    starts = np.empty((n, PATH_COLUMNS), dtype=np.float32)
    scatter(layout, ball, spread, key, 0, starts)
    speed = math.hypot(ball[2], ball[3])
    return launch(layout, starts, speed, time_s, horizon_s, spread, key, trailed)


def launch(
    layout: Layout,
    starts: Singles,
    speed: float,
    time_s: float,
    horizon_s: float,
    spread: Spread,
    key: Key,
    trailed: int,
) -> Bundle:
    """Simulate on from given places and headings, which are overwritten."""
    trails = np.empty((min(trailed, len(starts)), TRAIL_POINTS, 3), dtype=np.float32)
    fly(layout, speed, float(horizon_s), spread, key, 0, starts, trails)
    return Bundle(np.full(len(starts), time_s), starts, trails, speed)
