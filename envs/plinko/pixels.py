"""Plinko's pixel observations, with or without a search."""

import functools

import numpy as np

from caromlab.envs.arrays import Floats, Image, Ints, Observation
from caromlab.envs.canvas import fit, pack
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.graphics.picture import BACKGROUND, BALL, HOLE_COLOURS, INK, SOLID
from caromlab.envs.graphics.raster import (
    Pigment,
    Scratch,
    copy_image,
    new_scratch,
    paint,
    paint_layer,
    pigment,
)
from caromlab.envs.pixels import SHAPE, SIDE_PX, PixelCamera
from caromlab.envs.plinko import search
from caromlab.envs.plinko.drawing import COVERS, empty_box
from caromlab.envs.plinko.observation import WIDTH, ball_x, heard, is_visible, sides, vertex
from caromlab.envs.plinko.world import (
    BALL_RADIUS,
    HOLE_WIDTH,
    HOLE_X,
    LEFT,
    MAX_OBSTACLES,
    MAX_SIDES,
    REST_Y,
    RIGHT,
    TOP,
)

_VIEW = fit((LEFT - 15, TOP - 520, RIGHT + 15, TOP + 110), True, SIDE_PX, SIDE_PX)
_HEARD_Y, _MATCH_Y, _TRIED_Y = TOP + 91, TOP + 61, TOP + 31
_MARK_RADIUS = 9.0
_BALL, _INK, _SOLID = map(pigment, (BALL, INK, SOLID))
_HOLES = tuple(map(pigment, HOLE_COLOURS))


class PlinkoCamera(PixelCamera):
    def takes(self, width: int) -> bool:
        return width in (WIDTH, search.WIDTH)

    def paint(self, rows: Observation, places: Ints, images: Image) -> None:
        _paint(rows, places, images, _backdrops())


@functools.cache
def _backdrops() -> Image:
    """The empty box: open, then with the strip that hides the ball."""
    images = np.full((2, *SHAPE), BACKGROUND, np.uint8)
    for image, cover in zip(images, ("none", "ball"), strict=True):
        paint_layer(image, _VIEW, pack(empty_box() + COVERS[cover]))
    return images


@kernel
def _paint(rows: Observation, places: Ints, images: Image, backdrops: Image) -> None:
    points, scratch = np.empty((MAX_SIDES, 2)), new_scratch()
    for index, place in enumerate(places):
        row, image = rows[place], images[index]
        copy_image(backdrops[0 if is_visible(row) else 1], image)
        for slot in range(MAX_OBSTACLES):
            corners = min(max(sides(row, slot), 0), MAX_SIDES)
            for corner in range(corners):
                points[corner, 0], points[corner, 1] = vertex(row, slot, corner)
            paint(image, _VIEW, points[:corners], 0.0, _SOLID, 1.0, scratch)
        if is_visible(row):
            _mark(image, ball_x(row), 0.0, REST_Y, BALL_RADIUS, _BALL, points, scratch)
        for sound in range(heard(row)):
            _mark(image, LEFT + 30 * sound, 0.0, _HEARD_Y, _MARK_RADIUS, _INK, points, scratch)
        if len(row) == search.WIDTH:
            _paint_search(image, row, points, scratch)


@inline
def _paint_search(image: Image, row: Observation, points: Floats, scratch: Scratch) -> None:
    for hole in range(search.HOLES):
        colour, left = _HOLES[hole], HOLE_X[hole] - HOLE_WIDTH / 2
        if row[search.TRIED + hole] > 0:
            tried, match = row[search.TRIED + hole], row[search.MATCH + hole]
            _mark(image, left, HOLE_WIDTH * tried, _TRIED_Y, _MARK_RADIUS, _INK, points, scratch)
            _mark(image, left, HOLE_WIDTH * match, _MATCH_Y, _MARK_RADIUS, colour, points, scratch)
        if row[search.LAST_HOLE + hole] > 0:
            _mark(
                image, search.last_x(row), 0.0, REST_Y, 0.6 * BALL_RADIUS, colour, points, scratch
            )


@inline
def _mark(
    image: Image,
    x: float,
    length: float,
    y: float,
    radius: float,
    colour: Pigment,
    points: Floats,
    scratch: Scratch,
) -> None:
    """A bar that runs right from a point. One of no length is a disc."""
    points[0, 0], points[0, 1], points[1, 0], points[1, 1] = x, y, x + length, y
    paint(image, _VIEW, points[:2], radius, colour, 1.0, scratch)
