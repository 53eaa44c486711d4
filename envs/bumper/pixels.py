"""The bumper table's pixel observations."""

import math

import numpy as np

from caromlab.envs.arrays import Floats, Image, Ints, Observation, Singles
from caromlab.envs.bumper.layout import (
    BOTTOM,
    EDGE,
    KIND,
    LEFT,
    OCCLUDER,
    RIGHT,
    SHAPE_COLUMNS,
    TOP,
    WALL,
)
from caromlab.envs.bumper.observation import (
    AT_GREEN,
    AT_HEIGHT,
    AT_RADIUS,
    AT_RED,
    AT_SLOTS,
    AT_WIDTH,
    MOTION,
    observation_size,
)
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.graphics.picture import BALL, COVER, GREEN, RED, SOLID, SURFACE
from caromlab.envs.graphics.raster import (
    Pigment,
    Scratch,
    Viewport,
    copy_image,
    new_scratch,
    paint,
    pigment,
)
from caromlab.envs.pixels import SHAPE, SIDE_PX, PixelCamera

_TAIL_S = 0.3
_BLANK = np.full(SHAPE, SOLID, np.uint8)
_BALL, _COVER, _GREEN, _RED, _SOLID, _SURFACE = map(
    pigment, (BALL, COVER, GREEN, RED, SOLID, SURFACE)
)


class BumperCamera(PixelCamera):
    """Keeps each slot's table, and paints it again only when it changes."""

    def __init__(self, count: int, width: int) -> None:
        super().__init__(count, width)
        self._stills = np.zeros((count, *SHAPE), np.uint8)
        self._painted = np.full((count, width - MOTION), np.nan, np.float32)

    def takes(self, width: int) -> bool:
        return width in range(observation_size(0), width + 1, SHAPE_COLUMNS)

    def paint(self, rows: Observation, places: Ints, images: Image) -> None:
        _paint(rows, places, images, self._stills, self._painted)


@kernel
def _paint(
    rows: Observation, places: Ints, images: Image, stills: Image, painted: Observation
) -> None:
    points, scratch = np.empty((rows.shape[1], 2)), new_scratch()
    covered = np.empty((SIDE_PX, SIDE_PX), np.float32)
    for index, place in enumerate(places):
        layout = rows[place, MOTION:]
        half, scale = SIDE_PX / 2, float(SIDE_PX)
        view = Viewport(scale, scale, half * (1 - layout[AT_WIDTH]), half * (1 - layout[AT_HEIGHT]))
        if _update(painted[place], layout):
            _paint_table(stills[place], view, layout, points, scratch)
        copy_image(stills[place], images[index])
        _paint_ball(images[index], view, rows[place], points, scratch)
        _cover_ball(images[index], stills[place], view, layout, covered)


@inline
def _update(kept: Observation, layout: Observation) -> bool:
    """Bring the kept layout up to date, and say whether it had to change."""
    changed = False
    for column in range(len(layout)):
        changed |= kept[column] != layout[column]
        kept[column] = layout[column]
    return changed


@inline
def _paint_ball(
    image: Image, view: Viewport, row: Observation, points: Floats, scratch: Scratch
) -> None:
    """A tail shows the velocity, so that one frame holds the whole state.

    A ball whose centre is behind an occluder has none, since it could stick out on the far side.
    """
    _, visible, x, y, vx, vy = row[:MOTION]
    if visible:
        radius = np.float64(row[MOTION + AT_RADIUS])
        points[0, 0], points[0, 1] = x, y
        points[1, 0], points[1, 1] = x - _TAIL_S * vx, y - _TAIL_S * vy
        if not _is_covered(row[MOTION:], x, y):
            paint(image, view, points[:2], 0.5 * radius, _BALL, 0.45, scratch)
        paint(image, view, points[:1], radius, _BALL, 1.0, scratch)


@inline
def _is_covered(layout: Observation, x: float, y: float) -> bool:
    for at in range(AT_SLOTS, len(layout), SHAPE_COLUMNS):
        inside = layout[at + LEFT] <= x <= layout[at + RIGHT]
        if (
            layout[at + KIND] == OCCLUDER
            and inside
            and layout[at + TOP] <= y <= layout[at + BOTTOM]
        ):
            return True
    return False


@inline
def _cover_ball(
    image: Image, still: Image, view: Viewport, layout: Observation, covered: Singles
) -> None:
    """Put the table back over the ball, by the share of each pixel that lies behind occluders.

    The shares are added up, so that nothing shows through where two occluders abut.
    """
    occluders = 0
    for at in range(AT_SLOTS, len(layout), SHAPE_COLUMNS):
        if layout[at + KIND] == OCCLUDER:
            if not occluders:
                covered.fill(0)
            occluders += 1
            _add_cover(covered, view, layout[at + LEFT : at + SHAPE_COLUMNS])
    for y in range(SIDE_PX if occluders else 0):
        for x in range(SIDE_PX):
            for channel in range(3 if covered[y, x] > 0 else 0):
                hidden = float(still[y, x, channel]) - float(image[y, x, channel])
                image[y, x, channel] += round(hidden * min(covered[y, x], 1.0))


@inline
def _add_cover(covered: Singles, view: Viewport, box: Observation) -> None:
    left, right = view.left_px + view.scale_x * box[0], view.left_px + view.scale_x * box[2]
    top, bottom = view.top_px + view.scale_y * box[1], view.top_px + view.scale_y * box[3]
    for y in range(max(int(top), 0), min(math.ceil(bottom), SIDE_PX)):
        for x in range(max(int(left), 0), min(math.ceil(right), SIDE_PX)):
            covered[y, x] += (min(right, x + 1) - max(left, x)) * (min(bottom, y + 1) - max(top, y))


@kernel
def _paint_table(
    image: Image, view: Viewport, layout: Observation, points: Floats, scratch: Scratch
) -> None:
    copy_image(_BLANK, image)
    floor = np.array([0, 0, layout[AT_WIDTH], layout[AT_HEIGHT]], np.float32)
    _paint_box(image, view, floor, _SURFACE, points, scratch)
    for at in range(AT_SLOTS, len(layout), SHAPE_COLUMNS):
        if layout[at + KIND] == OCCLUDER:
            _paint_box(image, view, layout[at + LEFT : at + SHAPE_COLUMNS], _COVER, points, scratch)
    _paint_box(image, view, layout[AT_RED:AT_GREEN], _RED, points, scratch)
    _paint_box(image, view, layout[AT_GREEN:AT_SLOTS], _GREEN, points, scratch)
    corners = 0
    for at in range(AT_SLOTS, len(layout), SHAPE_COLUMNS):
        shape = layout[at : at + SHAPE_COLUMNS]
        if shape[KIND] == WALL:
            _paint_box(image, view, shape[LEFT:], _SOLID, points, scratch)
        elif shape[KIND] == EDGE:
            # Edges come in order, and the last of a polygon ends where its first began.
            points[corners, 0], points[corners, 1] = shape[LEFT], shape[LEFT + 1]
            corners += 1
            if points[0, 0] == shape[RIGHT] and points[0, 1] == shape[RIGHT + 1]:
                paint(image, view, points[:corners], 0.0, _SOLID, 1.0, scratch)
                corners = 0


@inline
def _paint_box(
    image: Image,
    view: Viewport,
    box: Observation,
    colour: Pigment,
    points: Floats,
    scratch: Scratch,
) -> None:
    left, top, right, bottom = box
    for corner, (x, y) in enumerate(((left, top), (right, top), (right, bottom), (left, bottom))):
        points[corner, 0], points[corner, 1] = x, y
    paint(image, view, points[:4], 0.0, colour, 1.0, scratch)
