"""The reference engine: pymunk, which made the published stimuli. Holes are indices here, 0-2."""

import math
import random
from typing import Any

import numpy as np
import pymunk

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.plinko import world
from caromlab.envs.plinko.batches import DROP, FRAME, GROUND, OBSTACLE, WALL
from caromlab.envs.plinko.noise import DropNoise

_MASS = 10.0
_BALL = 100  # The ball's collision type. The others' is their kind of mark.


class Reference:
    """One pymunk space, reused for every drop."""

    def __init__(
        self, obstacles: tuple[world.Obstacle, ...], noise: DropNoise, seed: int = 0
    ) -> None:
        self._noise, self._random = noise, random.Random(seed)
        self._space = pymunk.Space()
        self._space.gravity = (0, world.GRAVITY)
        self._add_box()
        self._obstacles = [(it, self._add_obstacle(it)) for it in obstacles]
        moment = pymunk.moment_for_circle(_MASS, 0, world.BALL_RADIUS)
        self._ball = pymunk.Body(_MASS, moment)
        self._disc = pymunk.Circle(self._ball, world.BALL_RADIUS)
        self._disc.elasticity, self._disc.friction = world.BALL_ELASTICITY, world.BALL_FRICTION
        self._disc.collision_type = _BALL
        self._space.on_collision(_BALL, None, begin=self._begin)
        self._space.on_collision(_BALL, OBSTACLE, separate=self._separate)
        if noise.never_rises:
            self._ball.velocity_func = self._fall
        self._start_log()

    def land_all(self, hole: int, n: int) -> tuple[Floats, Ints]:
        """The final x and the collisions of `n` drops."""
        final_x, collisions = np.empty(n), np.empty(n, np.int64)
        for at in range(n):
            self._release(hole)
            while self._is_falling():
                self._next_frame()
            final_x[at], collisions[at] = self._centre()[0], len(self._marks)
        return final_x, collisions

    def marks(self, hole: int) -> Floats:
        """One drop, as `batches.marks_of` gives it."""
        self._release(hole)
        self._mark(FRAME, self._centre())
        while self._is_falling():
            self._next_frame()
            if self._step == world.STEPS_PER_FRAME:
                self._mark(DROP, self._centre())
            self._mark(FRAME, self._centre())
        return np.array(self._marks)

    def _add_box(self) -> None:
        fixed = self._space.static_body
        for start, end in world.WALLS:
            wall = pymunk.Segment(fixed, start, end, world.WALL_RADIUS)
            wall.elasticity, wall.friction = world.WALL_ELASTICITY, world.WALL_FRICTION
            wall.collision_type = WALL
            self._space.add(wall)
        slab = pymunk.BB(world.LEFT, world.FLOOR - 10, world.RIGHT, world.FLOOR)
        ground = pymunk.Poly.create_box_bb(fixed, slab)
        ground.collision_type = GROUND
        self._space.add(ground)

    def _add_obstacle(self, obstacle: world.Obstacle) -> pymunk.Body:
        body = pymunk.Body(body_type=pymunk.Body.STATIC)
        body.position = (obstacle.x, obstacle.y)
        shape = pymunk.Poly(body, [(x - obstacle.x, y - obstacle.y) for x, y in obstacle.vertices])
        shape.collision_type = OBSTACLE
        self._space.add(body, shape)
        return body

    def _release(self, hole: int) -> None:
        noise, gauss, ball = self._noise, self._random.gauss, self._ball
        if ball.space is not None:
            self._space.remove(ball, self._disc)
        if noise.position_sd or noise.rotation_sd:
            for it, body in self._obstacles:
                body.position = gauss(it.x, noise.position_sd), gauss(it.y, noise.position_sd)
                body.angle = gauss(0, noise.rotation_sd)
                self._space.reindex_shapes_for_body(body)
        pymunk.Body.update_position(ball, 0)  # This clears the last drop's push-out.
        angle = gauss(0, noise.drop_sd)
        ball.position, ball.angular_velocity = (world.HOLE_X[hole], world.START_Y), 0
        ball.velocity = -world.START_SPEED * math.sin(angle), -world.START_SPEED * math.cos(angle)
        self._space.add(ball, self._disc)
        self._start_log()

    def _start_log(self) -> None:
        self._marks: list[tuple[float, ...]] = []
        self._step = self._last_begin = 0
        self._last_hit: object = None
        self._rest: tuple[float, float] | None = None

    def _is_falling(self) -> bool:
        return self._rest is None and self._step < world.MAX_STEPS

    def _next_frame(self) -> None:
        for _ in range(world.STEPS_PER_FRAME):
            self._step += 1
            self._space.step(world.STEP_S)

    def _centre(self) -> tuple[float, float]:
        return self._rest or self._ball.position

    def _mark(self, kind: int, point: tuple[float, float]) -> None:
        self._marks.append((0, kind, self._step, *point))

    def _begin(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        if self._rest is not None:
            return
        self._last_begin = self._step
        other = arbiter.shapes[1]
        kind = other.collision_type
        body = other if kind == OBSTACLE else kind
        if kind == GROUND:
            self._rest = self._ball.position.x, world.REST_Y
        if body != self._last_hit:
            self._last_hit = body
            self._mark(kind, self._rest or arbiter.contact_point_set.points[0].point_a)

    def _separate(self, arbiter: pymunk.Arbiter, space: pymunk.Space, data: Any) -> None:
        factor = -1.0
        while factor < 0:
            factor = self._random.gauss(self._noise.collision_mean, self._noise.collision_sd)
        self._ball.velocity *= factor

    def _fall(self, ball: pymunk.Body, gravity: pymunk.Vec2d, damping: float, dt: float) -> None:
        pymunk.Body.update_velocity(ball, gravity, damping, dt)
        vx, vy = ball.velocity
        if vy > 0 and self._step != self._last_begin:
            ball.velocity = vx, 0
