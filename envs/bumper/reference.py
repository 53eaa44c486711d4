"""The reference engine: pymunk, set up as in the author's simulator."""

import math
from typing import Any

import numpy as np
import pymunk

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.flight import SHORTEST_LEG_RADII
from caromlab.envs.bumper.geometry import Quad, is_clear
from caromlab.envs.bumper.layout import Layout, layout_of
from caromlab.envs.bumper.noise import REDRAWS, Noise
from caromlab.envs.bumper.solids import ROUNDING, is_barred
from caromlab.envs.bumper.stepping import PINCHED, SLOP_RADII, STEPS_PER_S, TOUCH
from caromlab.envs.bumper.table import GREEN, MAX_DURATION_S, NONE, RED, Box, Polygon, Table

NOISY_STEP_S = 0.05
"""The step of the author's noisy paths. Ours also end at each contact."""

_BALL, _SOLID, _TARGET = range(1, 4)  # Collision types.
_SKIN_RADII = 1e-5  # How far a noisy step sinks the ball in, so that pymunk sees the contact.
_MAX_ITERATIONS = 10**5


class _Space:
    """A table in pymunk, which notes what the ball touches. `solids` explains what is ignored."""

    def __init__(self, table: Table) -> None:
        self.radius = TOUCH * table.ball.radius
        self.space = pymunk.Space()
        self.space.collision_slop = SLOP_RADII * self.radius
        self.body = pymunk.Body(1.0, math.inf)
        self.space.add(self.body)
        self._add(pymunk.Circle(self.body, self.radius), _BALL)
        self._sides = [self._add(self._shape(corners), _SOLID) for corners in _sides(table)]
        for corners in (*(box.corners for box in table.walls), *table.polygons):
            self._add(self._shape(corners), _SOLID)
        self._colours = {
            self._add(self._shape(box.corners), _TARGET): colour
            for colour, box in ((RED, table.red), (GREEN, table.green))
        }
        self.space.on_collision(_BALL, _TARGET, pre_solve=self._arrive)
        self.space.on_collision(_BALL, _SOLID, pre_solve=self._touch)
        self.outcome = NONE

    def launch(self, ball: Quad) -> None:
        self.body.position, self.body.velocity = ball[:2], ball[2:]
        pymunk.Body.update_position(self.body, 0)  # Forgets any push that was still to come.
        self.outcome = NONE

    def step(self, step_s: float) -> bool:
        """Move on, and say whether the ball bounced."""
        before = self.body.velocity
        self.space.step(step_s)
        if not math.isclose(self.body.velocity.length, before.length, rel_tol=1e-6):
            self.body.velocity = -before  # The solver's limit, if its iterations ran out.
        return (self.body.velocity - before).length > 1e-9 * before.length

    def time_to_contact(self, limit_s: float) -> float:
        """How long the ball flies freely, up to a limit."""
        start, velocity = self.body.position, self.body.velocity
        end, share = start + velocity * limit_s, 1.0
        swept = pymunk.BB.newForCircle(start, self.radius + velocity.length * limit_s)
        # The space's own segment query leaves out the radius when it looks for nearby shapes.
        for shape in self.space.bb_query(swept, pymunk.ShapeFilter()):
            if shape.collision_type != _BALL:
                hit = shape.segment_query(start, end, self.radius * (1 - _SKIN_RADII))
                if hit and hit.normal.dot(velocity) < 0:
                    share = min(
                        share, max(hit.alpha, _SKIN_RADII * self.radius / (end - start).length)
                    )
        return share * limit_s

    def _shape(self, corners: Polygon) -> pymunk.Shape:
        if len(set(corners)) == 2:
            return pymunk.Segment(self.space.static_body, min(corners), max(corners), 0)
        return pymunk.Poly(self.space.static_body, corners)

    def _add(self, shape: pymunk.Shape, kind: int) -> pymunk.Shape:
        shape.elasticity, shape.friction, shape.collision_type = 1.0, 0.0, kind
        shape.sensor = kind == _TARGET
        self.space.add(shape)
        return shape

    def _overlaps(self, kind: int) -> list[pymunk.PointQueryInfo]:
        """The nearest comes first."""
        found = self.space.point_query(self.body.position, self.radius, pymunk.ShapeFilter())
        of_kind = (each for each in found if each.shape.collision_type == kind)
        return sorted(of_kind, key=lambda each: each.distance)

    def _shields(self, front: pymunk.PointQueryInfo, behind: pymunk.Shape) -> bool:
        outside = front.point + front.gradient * self.radius
        return behind.point_query(outside).distance >= self.radius * (1 - ROUNDING)

    def _arrive(self, *_: Any) -> None:
        walls = [each for each in self._overlaps(_SOLID) if each.shape not in self._sides]
        for target in reversed(self._overlaps(_TARGET)):
            shielded = any(self._shields(wall, target.shape) for wall in walls)
            if target.distance < self.radius / TOUCH**2 and not shielded:
                self.outcome = self._colours[target.shape]

    def _touch(self, arbiter: pymunk.Arbiter, *_: Any) -> None:
        found = self._overlaps(_SOLID)
        kept = found[:1] + [it for it in found[1:] if not self._shields(found[0], it.shape)][:1]
        arbiter.process_collision = any(each.shape is arbiter.shapes[1] for each in kept)
        cosine = kept[0].gradient.dot(kept[1].gradient) if len(kept) > 1 else 0.0
        self.space.collision_slop = self.radius * (1 if cosine < PINCHED else SLOP_RADII)
        # Each iteration of the solver multiplies its error by the square of the cosine.
        gain = 1 - cosine**2
        self.space.iterations = min(int(25 / gain), _MAX_ITERATIONS) if gain > 1e-12 else 1


def roll_in_pymunk(table: Table) -> tuple[Floats, int]:
    """The true trajectory's knots, one for each 1 ms step, and its outcome."""
    space, layout, ball, bounces = _Space(table), layout_of(table), table.ball, 0
    space.launch((ball.x, ball.y, ball.vx, ball.vy))
    knots = [(0.0, ball.x, ball.y, ball.vx, ball.vy, 0)]
    while space.outcome == NONE and len(knots) <= MAX_DURATION_S * STEPS_PER_S:
        vx, vy = space.body.velocity
        bounced = space.step(1 / STEPS_PER_S)
        x, y = space.body.position
        back = x - vx / STEPS_PER_S, y - vy / STEPS_PER_S
        if is_barred(layout, (*back, x, y)):
            space.launch((*back, -vx, -vy))
            (x, y), bounced = back, True
        bounces += bounced
        knots.append((len(knots) / STEPS_PER_S, x, y, *space.body.velocity, bounces))
    return np.array(knots), space.outcome


def fly_in_pymunk(
    table: Table, ball: Quad, n: int, seed: int, noise: Noise, horizon_s: float
) -> tuple[Ints, Floats, Ints]:
    """The outcome, duration and number of bounces of each of n noisy paths."""
    space, layout, speed = _Space(table), layout_of(table), math.hypot(*ball[2:])
    shortest_s = SHORTEST_LEG_RADII * layout.radius / speed if speed else 0.0
    ends = []
    for path in range(n):
        rng = np.random.default_rng([seed, path])
        space.launch((*_perceived_place(layout, ball, noise, rng), *ball[2:]))
        _turn(space.body, noise.heading_deg, rng)
        time_s, bounces = 0.0, 0
        while space.outcome == NONE and time_s < horizon_s - 1e-9:
            step_s = space.time_to_contact(min(NOISY_STEP_S, horizon_s - time_s))
            if space.step(step_s):
                bounces, step_s = bounces + 1, max(step_s, shortest_s)
                _turn(space.body, noise.bounce_deg, rng)
            _turn(space.body, noise.drift_deg * math.sqrt(step_s), rng)
            time_s += step_s
        ends.append((space.outcome, min(time_s, horizon_s), bounces))
    outcomes, durations_s, bounce_counts = np.array(ends).T
    return outcomes.astype(np.int64), durations_s, bounce_counts.astype(np.int64)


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
        if is_clear(layout, x, y) and not is_barred(layout, (*ball[:2], x, y)):
            return x, y
    return ball[:2]


def _turn(body: pymunk.Body, spread_deg: float, rng: np.random.Generator) -> None:
    if spread_deg > 0:
        body.velocity = body.velocity.rotated(rng.vonmises(0.0, math.radians(spread_deg) ** -2))
