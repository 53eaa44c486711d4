"""Seeded tables with awkward walls, and how the two engines compare on them.

On every table a fence keeps the ball from red, so a path that ends there has leaked.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from caromlab.envs.bumper import Ball, Box, Noise, Table, simulate_paths, true_trajectory
from caromlab.envs.bumper.table import RED
from caromlab.envs.checks import ENGINES
from caromlab.envs.errors import InputError

KINDS = ("touching", "overlapping", "thin", "gaps", "polygons")
WIDTH, HEIGHT, FENCE, RADIUS = 500, 300, 400, 20
NOISE = Noise(position_radii=1.5)


class TrueComparison(NamedTuple):
    parted_s: float | None
    """When the two balls were first 0.01 px apart, if ever."""
    same_outcome: bool
    leaks: int


class NoisyComparison(NamedTuple):
    differences: list[float]
    """Between the engines' means of the outcome, the duration and the bounces."""
    leaks: int


def awkward_table(kind, seed):
    rng = np.random.default_rng([KINDS.index(kind), seed])
    while True:
        fence, back = _fence(kind, rng)
        boxes = [*fence, *_clutter(kind, rng)]
        speed, angle = rng.choice([300, 600, 2000]), rng.uniform(-1, 1)
        velocity = speed * math.cos(angle), speed * math.sin(angle)
        ball = Ball(rng.uniform(250, FENCE - RADIUS), rng.uniform(20, 280), *velocity, RADIUS)
        if kind == "polygons":
            solids = {"polygons": [half for box in boxes for half in _triangles(box)]}
        else:
            solids = {"walls": boxes}
        red, green = Box(back, 0, WIDTH, HEIGHT), Box(0, 0, 40, HEIGHT)
        try:
            table = Table(f"{kind} {seed}", WIDTH, HEIGHT, ball, red, green, **solids)
            if true_trajectory(table).duration_s * speed < 3000:
                return table
        except InputError:
            continue


def compare_trajectories(table):
    ours, theirs = (true_trajectory(table, engine) for engine in ENGINES)
    leaks = (ours.outcome == RED) + (theirs.outcome == RED)
    return TrueComparison(_parting_s(ours, theirs), ours.outcome == theirs.outcome, leaks)


def nudged_parting_s(table):
    """When the compiled engine parts from itself, if the ball starts 1e-9 px away."""
    nudged = replace(table, ball=replace(table.ball, y=table.ball.y + 1e-9))
    return _parting_s(true_trajectory(table), true_trajectory(nudged))


def _parting_s(ours, theirs):
    steps = np.arange(round(1000 * max(ours.duration_s, theirs.duration_s)) + 1)
    # pymunk applies a push with the next step, so the steps of a contact are left out.
    times_s = np.setdiff1d(steps, np.rint(1000 * ours.knots[:-1, 0])) / 1000
    one, other = ours.at(times_s), theirs.at(times_s)
    apart_s = times_s[np.hypot(one.x - other.x, one.y - other.y) > 0.01]
    return float(apart_s[0]) if len(apart_s) else None


def compare_paths(table, n):
    horizon_s = 600 / table.ball.speed
    ours, theirs = (
        simulate_paths(table, 0.0, count, noise=NOISE, engine=engine, horizon_s=horizon_s)
        for engine, count in zip(ENGINES, (50 * n, n), strict=True)
    )
    differences = (np.mean(ours, axis=1) - np.mean(theirs, axis=1)) / (1, horizon_s, 1)
    leaks = sum(int((paths.outcomes == RED).sum()) for paths in (ours, theirs))
    return NoisyComparison(differences.tolist(), leaks)


def _fence(kind, rng):
    """Walls that share the face x = FENCE, and the x at which red may begin."""
    thickness = rng.choice([0, 0.01, 0.1, 1] if kind in ("thin", "gaps") else [0.1, 5, 40])
    if kind == "gaps":
        top, gap = rng.uniform(0, 250) * rng.integers(2), rng.choice([5, 30, 38, 39.5, 39.99])
        spans = [(-10, top), (top + gap, HEIGHT)]
    else:
        joints = [0, *np.sort(rng.uniform(0, HEIGHT, 8)), HEIGHT]
        extra = 15 if kind == "overlapping" else 0
        spans = [(top, bottom + extra) for top, bottom in pairwise(joints)]
    back = FENCE + (45 if kind == "gaps" else rng.choice([0, thickness]))
    return [Box(FENCE, top, FENCE + thickness, bottom) for top, bottom in spans], back


def _clutter(kind, rng):
    """A chain of walls, each of which starts at or near a corner of the one before."""
    x, y = rng.uniform((100, 0), (250, 200))
    for _ in range(3):
        width, height = rng.uniform(10, 60, 2) * rng.permutation([1, 0.01 if kind == "thin" else 1])
        yield Box(x, y, x + width, y + height)
        offset = {"overlapping": -5, "gaps": rng.uniform(0, 40)}.get(kind, 0)
        x, y = (x + width + offset, y) if rng.integers(2) else (x + width / 2, y + height + offset)


def _triangles(box):
    return box.corners[:3], (*box.corners[2:], box.corners[0])
