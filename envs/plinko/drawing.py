"""How a Plinko world looks."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from caromlab.envs.checks import check_type
from caromlab.envs.errors import check_known
from caromlab.envs.graphics.picture import (
    BALL,
    COVER,
    HOLE_COLOURS,
    INK,
    SOLID,
    SURFACE,
    Label,
    Picture,
    Shape,
)
from caromlab.envs.plinko.world import (
    BALL_RADIUS,
    FLOOR,
    HOLE_WIDTH,
    HOLE_X,
    LEFT,
    REST_Y,
    RIGHT,
    TOP,
    WALL_RADIUS,
    World,
)
from caromlab.envs.shapes import ball_shapes, box, disc, polygon, trail

if TYPE_CHECKING:
    from caromlab.envs.plinko.drops import Drop

# Walls are drawn thicker than they are, and outward, so that their inner faces stay true.
_THICK = 6.0
_OUT = _THICK - WALL_RADIUS
_INSIDE = (LEFT + WALL_RADIUS, FLOOR, RIGHT - WALL_RADIUS)

COVERS = {
    "none": (),
    "ball": (box(*_INSIDE, FLOOR + 2.3 * BALL_RADIUS, COVER),),
    "box": (box(*_INSIDE, TOP - WALL_RADIUS, COVER),),
}


def picture(world: World, *, cover: str = "none", path: bool = False) -> Picture:
    """The world with the ball at rest.

    `cover` hides the strip where the ball lands ("ball"), or all that is inside ("box").
    `path` adds the ball's true path.
    """
    check_type(world, World, "one World")
    check_known("cover", cover, COVERS)
    return Picture(
        bounds=(LEFT - 25, FLOOR - 40, RIGHT + 25, TOP + 110),
        y_up=True,
        below=(
            *empty_box(),
            *(polygon(obstacle.vertices, SOLID) for obstacle in world.obstacles),
            *(_true_path(world) if path else ()),
        ),
        labels=tuple(Label(str(hole), x, TOP + 76, 38) for hole, x in enumerate(HOLE_X, 1)),
        ball=ball_shapes(BALL_RADIUS),
        above=COVERS[cover],
        ball_radius=BALL_RADIUS,
        ball_at=(world.ball_x, REST_Y) if cover == "none" else None,
    )


def empty_box() -> tuple[Shape, ...]:
    left, right, floor, top = LEFT - _OUT, RIGHT + _OUT, FLOOR - _THICK, TOP + _OUT
    lips = [x + side * (HOLE_WIDTH / 2 + _OUT) for x in HOLE_X for side in (-1, 1)]
    walls = (
        [(lips[0], top), (left, top), (left, floor), (right, floor), (right, top), (lips[5], top)],
        [(lips[1], top), (lips[2], top)],
        [(lips[3], top), (lips[4], top)],
    )
    outline = (shape for wall in walls for shape in trail(wall, INK, 2 * _THICK))
    return box(left, floor, right, top, SURFACE), *outline


def imagined(drops: Iterable["Drop"]) -> tuple[Shape, ...]:
    """Simulated drops, in the colours of their holes."""
    shapes: list[Shape] = []
    for drop in drops:
        colour = HOLE_COLOURS[drop.hole - 1]
        shapes += [*trail(drop.path.tolist(), colour, 2.2), disc(drop.final_x, REST_Y, 5, colour)]
    return tuple(shapes)


def _true_path(world: World) -> tuple[Shape, ...]:
    from caromlab.envs.plinko.drops import true_drop  # The rest of a picture needs no engine.

    points = true_drop(world).path.tolist()
    start = Shape((tuple(points[0]),), BALL, BALL_RADIUS, opacity=0.3)
    return start, *trail(points, BALL, 0.16 * BALL_RADIUS)
