"""Draw a scene, and the shapes that a task makes its pictures from."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from caromlab.envs.graphics.picture import BALL, INK, Colour, Picture, Shape
from caromlab.envs.task import BaseScene, get_task


def draw(task_name: str, scene: BaseScene, **options: Any) -> Picture:
    """The picture of a scene. The options are those of its task's `draw`."""
    return get_task(task_name).draw(scene, **options)


def polygon(points: Iterable[Iterable[float]], colour: Colour, radius: float = 0.0) -> Shape:
    return Shape(tuple((float(x), float(y)) for x, y in points), colour, radius)


def box(x0: float, y0: float, x1: float, y1: float, colour: Colour, radius: float = 0.0) -> Shape:
    return polygon([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], colour, radius)


def disc(x: float, y: float, radius: float, colour: Colour) -> Shape:
    return polygon([(x, y)], colour, radius)


def trail(points: Iterable[Iterable[float]], colour: Colour, width: float) -> tuple[Shape, ...]:
    return tuple(polygon(ends, colour, width / 2) for ends in pairwise(points))


def ball_shapes(
    radius: float, colour: Colour = BALL, x: float = 0, y: float = 0
) -> tuple[Shape, ...]:
    """A disc with a darker rim. It has no highlight, which would move its apparent centre."""
    return disc(x, y, radius, mix(colour, INK, 0.45)), disc(x, y, 0.88 * radius, colour)


def mix(colour: Colour, other: Colour, share: float) -> Colour:
    """The colour that lies `share` of the way from one to the other."""
    red, green, blue = (round(a + share * (b - a)) for a, b in zip(colour, other, strict=True))
    return red, green, blue
