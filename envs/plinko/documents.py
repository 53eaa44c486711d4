"""Worlds in files: our own format, and that of Beller, Xu, Linderman and Gerstenberg (2022)."""

from collections.abc import Iterable
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from caromlab.envs.errors import InputError
from caromlab.envs.plinko import world as box
from caromlab.envs.plinko.observation import obstacle_row, true_landing
from caromlab.envs.plinko.world import Obstacle, World, check_hole, check_obstacles
from caromlab.envs.task import Document

BALL_TOLERANCE = 5.0
"""The published worlds round their rotations, which moves a landing by up to 2.5 units."""

# What a published file says of the physics, which is not free to differ.
_PUBLISHED_PHYSICS = {
    "global.gravity": box.GRAVITY,
    "global.substeps": box.STEPS_PER_FRAME,
    "box.width": box.RIGHT - box.LEFT,
    "box.height": box.TOP - box.FLOOR,
    "box.holes.width": box.HOLE_WIDTH,
    "box.walls.elasticity": box.WALL_ELASTICITY,
    "box.walls.friction": box.WALL_FRICTION,
    "ball.radius": box.BALL_RADIUS,
    "ball.elasticity": box.BALL_ELASTICITY,
    "ball.friction": box.BALL_FRICTION,
}


def make_world(
    name: str, obstacles: Iterable[Obstacle], hole: int, ball_x: float | None = None
) -> World:
    """Make a world and find where its ball lands. If you give `ball_x`, it must agree."""
    placed = tuple(obstacles)
    check_obstacles(placed)
    final_x, _, landed = true_landing(obstacle_row(placed), check_hole(hole))
    if not landed:
        raise InputError(f"a ball from hole {hole} is still stuck after {box.MAX_DROP_S} s")
    if ball_x is not None and not abs(ball_x - final_x) <= BALL_TOLERANCE:
        raise InputError(
            f"ball_x is {ball_x:.1f}, but a ball from hole {hole} lands at {final_x:.1f}; "
            "correct it, or leave it out to have it computed"
        )
    return World(name, placed, hole, final_x if ball_x is None else ball_x)


class _Body(Struct, forbid_unknown_fields=True):
    obstacles: tuple[Obstacle, ...]
    hole: int
    ball_x: float | None = None


def from_document(document: Document, name: str) -> World:
    """Read the body of a file in our format."""
    body = msgspec.convert(document, _Body, strict=False)
    return make_world(name, body.obstacles, body.hole, body.ball_x)


class _Point(Struct):
    x: float
    y: float


class _Shape(Struct):
    n_sides: int
    position: _Point
    rotation: float
    size: float
    elasticity: Annotated[float, Meta(ge=0, le=0)] = 0
    friction: Annotated[float, Meta(ge=0, le=0)] = 0


class _Ball(Struct):
    position: Annotated[list[_Point], Meta(min_length=1)]


class _Recorded(Struct):
    ball: _Ball


class _Global(Struct):
    hole_dropped_into: int


class _Published(Struct, rename={"settings": "global"}):
    settings: _Global
    obstacles: dict[str, _Shape]
    simulation: tuple[_Recorded, _Recorded, _Recorded] | None = None


def recognises(document: Document) -> bool:
    """Whether a document is meant as one of the authors' worlds, even with a part missing."""
    return len(document.keys() & {"global", "box", "obstacles", "simulation"}) >= 2


def import_world(document: Document, name: str) -> World:
    """Read one of the authors' worlds. The ball rests where their recorded drop left it."""
    published = msgspec.convert(document, _Published)
    _check_physics(document)
    obstacles = [
        Obstacle(it.n_sides, it.position.x, it.position.y, it.rotation, it.size)
        for it in sorted(published.obstacles.values(), key=lambda it: it.n_sides)
    ]
    hole, recorded = published.settings.hole_dropped_into, published.simulation
    ball_x = recorded[check_hole(hole)].ball.position[-1].x if recorded else None
    return make_world(name, obstacles, hole, ball_x)


def _check_physics(document: Document) -> None:
    for path, ours in _PUBLISHED_PHYSICS.items():
        value: object = document
        for key in path.split("."):
            if not isinstance(value, dict) or key not in value:
                raise InputError(f"the key {path!r} is missing")
            value = value[key]
        if value != ours:
            raise InputError(f"{path} is {value!r:.40}, but the Plinko box has {ours:g}")
