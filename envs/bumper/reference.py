"""The reference engine: pymunk, set up as in the author's simulator."""

import math
from typing import Any

import numpy as np
import pymunk

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.geometry import Quad, is_clear
from caromlab.envs.bumper.layout import Layout, layout_of
from caromlab.envs.bumper.noise import REDRAWS, Noise
from caromlab.envs.bumper.stepping import SLOP_RADII, STEPS_PER_S
from caromlab.envs.bumper.table import GREEN, MAX_DURATION_S, NONE, RED, Box, Polygon, Table

NOISY_STEP_S = 0.05
"""The step of the author's noisy paths, in which his ball moves three quarters of its radius."""

_BALL, _SOLID = 10, 11  # Collision types. Those of the targets are RED and GREEN.


class _Space:
    """A table in pymunk, which notes what the ball touches."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.space = pymunk.Space()
        self.space.collision_slop = SLOP_RADII * table.ball.radius
        self.body = pymunk.Body(1.0, math.inf)
        self.space.add(self.body)
        self._add(pymunk.Circle(self.body, table.ball.radius), _BALL)
        for corners in (*_sides(table), *(box.corners for box in table.walls), *table.polygons):
            self._add(pymunk.Poly(self.space.static_body, corners), _SOLID)
        for colour, box in ((RED, table.red), (GREEN, table.green)):
            self._add(pymunk.Poly(self.space.static_body, box.corners), colour).sensor = True
            self.space.on_collision(_BALL, colour, pre_solve=self._arrive)
        self.space.on_collision(_BALL, _SOLID, post_solve=self._bounce)
        self.outcome, self.bounced = NONE, False

    def launch(self, ball: Quad) -> None:
        self.body.position, self.body.velocity = ball[:2], ball[2:]
        self.outcome = NONE

    def step(self, step_s: float) -> None:
        self.bounced = False
        self.space.step(step_s)

    def _add(self, shape: pymunk.Shape, kind: int) -> pymunk.Shape:
        shape.elasticity, shape.friction, shape.collision_type = 1.0, 0.0, kind
        self.space.add(shape)
        return shape

    def _arrive(self, *_: Any) -> None:
        x, y = self.body.position
        nearer_red = self.table.red.distance_to(x, y) <= self.table.green.distance_to(x, y)
        self.outcome = RED if nearer_red else GREEN

    def _bounce(self, arbiter: pymunk.Arbiter, *_: Any) -> None:
        self.bounced |= arbiter.total_impulse.length > 0


def roll_in_pymunk(table: Table) -> tuple[Floats, int]:
    """The true trajectory's knots, one for each 1 ms step, and its outcome."""
    space, ball, bounces = _Space(table), table.ball, 0
    space.launch((ball.x, ball.y, ball.vx, ball.vy))
    knots = [(0.0, ball.x, ball.y, ball.vx, ball.vy, 0)]
    while space.outcome == NONE and len(knots) <= MAX_DURATION_S * STEPS_PER_S:
        space.step(1 / STEPS_PER_S)
        bounces += space.bounced
        (x, y), (vx, vy) = space.body.position, space.body.velocity
        knots.append((len(knots) / STEPS_PER_S, x, y, vx, vy, bounces))
    return np.array(knots), space.outcome


def fly_in_pymunk(
    table: Table,
    ball: Quad,
    n: int,
    seed: int,
    noise: Noise,
    horizon_s: float,
    step_s: float = NOISY_STEP_S,
) -> tuple[Ints, Floats, Ints]:
    """The outcome, duration and number of bounces of each of n noisy paths."""
    space, layout, speed = _Space(table), layout_of(table), math.hypot(*ball[2:])
    step_s = min(step_s, 0.75 * layout.radius / speed) if speed else step_s
    drift_deg = noise.drift_deg * math.sqrt(step_s)
    ends = []
    for path in range(n):
        rng = np.random.default_rng([seed, path])
        space.launch((*_perceived_place(layout, ball, noise, rng), *ball[2:]))
        _turn(space.body, noise.heading_deg, rng)
        steps = bounces = 0
        while space.outcome == NONE and steps * step_s < horizon_s:
            _turn(space.body, drift_deg, rng)
            space.step(step_s)
            steps += 1
            if space.bounced:
                bounces += 1
                _turn(space.body, noise.bounce_deg, rng)
        ends.append((space.outcome, steps, bounces))
    outcomes, step_counts, bounce_counts = np.array(ends, dtype=np.int64).T
    return outcomes, step_counts * step_s, bounce_counts


def _sides(table: Table) -> list[Polygon]:
    width, height, thick = table.width, table.height, table.size
    return [
        Box(-thick, -thick, 0, height + thick).corners,
        Box(width, -thick, width + thick, height + thick).corners,
        Box(-thick, -thick, width + thick, 0).corners,
        Box(-thick, height, width + thick, height + thick).corners,
    ]


def _perceived_place(
    layout: Layout, ball: Quad, noise: Noise, rng: np.random.Generator
) -> tuple[float, float]:
    for _ in range(REDRAWS):
        x, y = rng.normal(ball[:2], noise.position_radii * layout.radius).tolist()
        if is_clear(layout, x, y):
            return x, y
    return ball[:2]


def _turn(body: pymunk.Body, spread_deg: float, rng: np.random.Generator) -> None:
    if spread_deg > 0:
        body.velocity = body.velocity.rotated(rng.vonmises(0.0, math.radians(spread_deg) ** -2))
