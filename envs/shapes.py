"""A scene's picture as plain data, which images, windows and browsers all draw alike."""

import importlib
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import msgspec

from caromlab.envs.task import Scene, get_task

Colour = tuple[int, int, int]
Point = tuple[float, float]

BACKGROUND: Colour = (236, 234, 229)
SURFACE: Colour = (254, 253, 251)
INK: Colour = (43, 52, 69)
SOLID: Colour = (74, 87, 112)
COVER: Colour = (172, 179, 192)
BALL: Colour = (28, 112, 232)
# Red is much the darker, so that the two also differ in grey and without colour vision.
RED: Colour = (208, 48, 56)
GREEN: Colour = (92, 208, 146)
HOLE_COLOURS: tuple[Colour, ...] = ((230, 159, 0), (0, 150, 160), (170, 90, 190))


class Shape(msgspec.Struct, frozen=True):
    """A convex polygon grown by `radius`. One point makes a disc, and two make a line."""

    points: tuple[Point, ...]
    colour: Colour
    radius: float = 0.0
    opacity: float = 1.0


class Label(msgspec.Struct, frozen=True):
    """Text centred on a point. `size` is the font's, in scene units."""

    text: str
    x: float
    y: float
    size: float
    colour: Colour = INK


class Picture(msgspec.Struct, frozen=True, kw_only=True):
    """Everything to paint, in scene units and in the order of the fields."""

    bounds: tuple[float, float, float, float]
    """The least x and y in view, then the greatest."""
    y_up: bool
    background: Colour = BACKGROUND
    below: tuple[Shape, ...]
    labels: tuple[Label, ...] = ()
    ball: tuple[Shape, ...]
    """Its points are offsets from the ball's centre."""
    above: tuple[Shape, ...] = ()
    """What is painted over the ball."""
    ball_radius: float
    ball_at: Point | None
    """Where a still picture has the ball, unless it is hidden."""

    def height_px(self, width_px: int) -> int:
        """The height of an image of the picture's own proportions."""
        x0, y0, x1, y1 = self.bounds
        return max(1, round(width_px * (y1 - y0) / (x1 - x0)))


def draw(task_name: str, scene: Scene, **options: Any) -> Picture:
    """The picture of a scene, from the function `picture` in its task's module `drawing`."""
    drawing = importlib.import_module(f"caromlab.envs.{get_task(task_name).name}.drawing")
    picture: Picture = drawing.picture(scene, **options)
    return picture


def polygon(points: Iterable[Iterable[float]], colour: Colour, radius: float = 0.0) -> Shape:
    return Shape(tuple((float(x), float(y)) for x, y in points), colour, radius)


def box(x0: float, y0: float, x1: float, y1: float, colour: Colour, radius: float = 0.0) -> Shape:
    return polygon([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], colour, radius)


def disc(x: float, y: float, radius: float, colour: Colour) -> Shape:
    return polygon([(x, y)], colour, radius)


def trail(points: Iterable[Iterable[float]], colour: Colour, width: float) -> tuple[Shape, ...]:
    return tuple(polygon(ends, colour, width / 2) for ends in pairwise(points))


def ball_shapes(radius: float) -> tuple[Shape, ...]:
    """A disc with a darker rim. It has no highlight, which would move its apparent centre."""
    return disc(0, 0, radius, mix(BALL, INK, 0.45)), disc(0, 0, 0.88 * radius, BALL)


def mix(colour: Colour, other: Colour, share: float) -> Colour:
    """The colour that lies `share` of the way from one to the other."""
    red, green, blue = (round(a + share * (b - a)) for a, b in zip(colour, other, strict=True))
    return red, green, blue
