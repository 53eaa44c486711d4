"""How a bumper table looks."""

import functools
from collections.abc import Iterable

from caromlab.envs.bumper.table import Box, Table
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.checks import check_type
from caromlab.envs.graphics.outlines import Outline, clipped, crossings, joints
from caromlab.envs.graphics.picture import (
    BALL,
    COVER,
    GREEN,
    INK,
    RED,
    SOLID,
    SURFACE,
    Colour,
    Picture,
    Shape,
)
from caromlab.envs.shapes import ball_shapes, box, disc, mix, polygon, trail

_RIM = 0.012  # Of the table's longer side.
_THIN_OVERLAP = 0.004  # Likewise. Shapes that overlap by less still show a seam in a small image.
_THINNEST = 0.002  # Likewise. A thinner wall could fall between the pixels of a screen.
# A hair off the shapes that they join, so that what reads a picture by colour passes them over.
_SOLID_JOINT, _COVER_JOINT = mix(SOLID, INK, 0.03), mix(COVER, INK, 0.01)


def picture(table: Table, *, path: bool = False) -> Picture:
    """The table at its start. `path` adds the ball's true path, also where it is hidden."""
    check_type(table, Table, "one Table")
    rim = _RIM * table.size
    return Picture(
        bounds=(-2 * rim, -2 * rim, table.width + 2 * rim, table.height + 2 * rim),
        y_up=False,
        below=(box(-rim / 2, -rim / 2, table.width + rim / 2, table.height + rim / 2, SURFACE),),
        ball=ball_shapes(table.ball.radius),
        above=(*_furniture(table, rim), *(_true_path(table) if path else ())),
        ball_radius=table.ball.radius,
        ball_at=(table.ball.x, table.ball.y),
    )


@functools.lru_cache(maxsize=8)
def _furniture(table: Table, rim: float) -> tuple[Shape, ...]:
    """Occluders go beneath walls and targets, so that people see all that agents are shown."""
    width, height, half = table.width, table.height, rim / 2

    def on_table(outlines: Iterable[Outline]) -> list[Outline]:
        return [part for outline in outlines if (part := clipped(outline, width, height))]

    covers = on_table(each.corners for each in table.occluders)
    walls = on_table([*(_visible(wall, table).corners for wall in table.walls), *table.polygons])
    red, green = _on_table(table.red, table), _on_table(table.green, table)
    sides = (
        Box(-half, 0, 0, height),
        Box(width, 0, width + half, height),
        Box(0, -half, width, 0),
        Box(0, height, width, height + half),
    )
    solids = [*walls, *(each.corners for each in (red, green, *sides))]
    border = Box(-half, -half, width + half, height + half).corners
    overlap = _THIN_OVERLAP * table.size
    return (
        *(polygon(kite, _COVER_JOINT) for kite in joints(covers, overlap)),
        *(polygon(patch, _COVER_JOINT) for patch in crossings(covers, overlap)),
        *(polygon(outline, COVER) for outline in covers),
        *(polygon(kite, _SOLID_JOINT) for kite in joints(solids, overlap)),
        *_target(red, RED, table.ball.radius),
        *_target(green, GREEN, table.ball.radius),
        *(polygon(outline, SOLID) for outline in walls),
        *trail((*border, border[0]), INK, rim),
    )


def _visible(wall: Box, table: Table) -> Box:
    """A wall, widened about its middle if it is too thin to see."""
    x = max(_THINNEST * table.size - (wall.right - wall.left), 0) / 2
    y = max(_THINNEST * table.size - (wall.bottom - wall.top), 0) / 2
    return Box(wall.left - x, wall.top - y, wall.right + x, wall.bottom + y)


def _on_table(area: Box, table: Table) -> Box:
    right, bottom = min(area.right, table.width), min(area.bottom, table.height)
    return Box(max(area.left, 0), max(area.top, 0), right, bottom)


def _target(area: Box, colour: Colour, ball_radius: float) -> list[Shape]:
    """Red bears a light diamond and green a dark ring, for those who cannot see the colours."""
    x, y = (area.left + area.right) / 2, (area.top + area.bottom) / 2
    size = min(0.3 * (area.right - area.left), 0.3 * (area.bottom - area.top), 0.8 * ball_radius)
    if colour == RED:
        corners = [(x, y - size), (x + size, y), (x, y + size), (x - size, y)]
        mark = [polygon(corners, mix(RED, SURFACE, 0.85))]
    else:
        mark = [disc(x, y, 0.85 * size, mix(GREEN, INK, 0.7)), disc(x, y, 0.55 * size, GREEN)]
    return [polygon(area.corners, colour), *mark]


def _true_path(table: Table) -> tuple[Shape, ...]:
    trajectory = true_trajectory(table)
    ball = trajectory.at(trajectory.knots[:, 0])
    points = list(zip(ball.x, ball.y, strict=True))
    radius = table.ball.radius
    end = Shape(((float(ball.x[-1]), float(ball.y[-1])),), BALL, radius, opacity=0.3)
    return *trail(points, BALL, 0.16 * radius), end
