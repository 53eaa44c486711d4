"""The same room in pymunk: the reference engine, and the oracle of the tests."""

from collections.abc import Sequence

import numpy as np
import pymunk

from caromlab.envs.arrays import Floats
from caromlab.envs.collision.clip import FPS, FRAMES, RADIUS, WALLS, BallStart

SUBSTEPS = 100
"""pymunk finds a contact only after a step has passed it, so its error shrinks with the step."""


def room(balls: Sequence[BallStart]) -> tuple[pymunk.Space, list[pymunk.Body]]:
    """The walls with these balls in them. Time is in seconds."""
    space = pymunk.Space()
    shapes: list[pymunk.Shape] = [
        pymunk.Poly.create_box_bb(space.static_body, pymunk.BB(*wall)) for wall in WALLS
    ]
    bodies = [pymunk.Body(1, float("inf")) for _ in balls]
    for body, ball in zip(bodies, balls, strict=True):
        body.position, body.velocity = (ball.x, ball.y), (ball.vx, ball.vy)
        shapes.append(pymunk.Circle(body, RADIUS))
    for shape in shapes:
        shape.elasticity = 1.0
    space.add(*bodies, *shapes)
    return space, bodies


def roll(*balls: BallStart, substeps: int = SUBSTEPS) -> Floats:
    """Where the balls are, as (frame, ball, xy)."""
    (space, bodies), frames = room(balls), np.empty((FRAMES, len(balls), 2))
    for frame in frames:
        frame[:] = [body.position for body in bodies]
        for _ in range(substeps):
            space.step(1 / (FPS * substeps))
    return frames
