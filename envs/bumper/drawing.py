"""How a bumper table looks."""

from msgspec.structs import astuple

from caromlab.envs.bumper.table import Box, Table
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.shapes import (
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
    ball_shapes,
    box,
    disc,
    mix,
    polygon,
    trail,
)

_RIM = 0.012  # Of the table's longer side.


def picture(table: Table, *, path: bool = False) -> Picture:
    """The table at its start. `path` adds the ball's true path, also where it is hidden."""
    rim = _RIM * table.size
    floor = (0, 0, table.width, table.height)
    red, green = _on_table(table.red, table), _on_table(table.green, table)
    return Picture(
        bounds=(-2 * rim, -2 * rim, table.width + 2 * rim, table.height + 2 * rim),
        y_up=False,
        below=(
            box(*floor, INK, rim),
            box(*floor, SURFACE),
            *_target(red, RED, table.ball.radius),
            *_target(green, GREEN, table.ball.radius),
            *(polygon(_on_table(wall, table).corners, SOLID) for wall in table.walls),
            *(polygon(corners, SOLID) for corners in table.polygons),
        ),
        ball=ball_shapes(table.ball.radius),
        above=(
            *(polygon(_on_table(each, table).corners, COVER) for each in table.occluders),
            *(_true_path(table) if path else ()),
        ),
        ball_radius=table.ball.radius,
        ball_at=(table.ball.x, table.ball.y),
    )


def _on_table(area: Box, table: Table) -> Box:
    left, top, right, bottom = astuple(area)
    return Box(max(left, 0), max(top, 0), min(right, table.width), min(bottom, table.height))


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
