"""The collision task's pixel observations: a clip as one picture with many exposures."""

import functools

import numpy as np

from caromlab.envs.arrays import Image, Ints, Observation
from caromlab.envs.canvas import fit, pack
from caromlab.envs.collision.clip import HEIGHT, QUESTIONS, RADIUS, WIDTH, A, B
from caromlab.envs.collision.drawing import COLOURS, ROOM
from caromlab.envs.collision.observation import SHOWN, SIZE, frames_shown, position
from caromlab.envs.engine.jit import kernel
from caromlab.envs.graphics.picture import BACKGROUND, INK
from caromlab.envs.graphics.raster import copy_image, new_scratch, paint, paint_layer, pigment
from caromlab.envs.pixels import SHAPE, SIDE_PX, PixelCamera
from caromlab.envs.shapes import box

_VIEW = fit((0, 0, WIDTH, HEIGHT), False, SIDE_PX, SIDE_PX)
_PIGMENTS = tuple(map(pigment, COLOURS))
_EXPOSURE_FRAMES = 10
_DOT_RADIUS = 0.45 * RADIUS


class CollisionCamera(PixelCamera):
    def takes(self, width: int) -> bool:
        return width == SIZE

    def paint(self, rows: Observation, places: Ints, images: Image) -> None:
        _paint(rows, places, images, _backdrops())


@functools.cache
def _backdrops() -> Image:
    """Paint the empty room for each question. The place of a bar shows the question."""
    images, length = np.full((len(QUESTIONS), *SHAPE), BACKGROUND, np.uint8), WIDTH / len(QUESTIONS)
    for place, image in enumerate(images):
        bar = box(place * length, -100, (place + 1) * length, -50, INK)
        paint_layer(image, _VIEW, pack([*ROOM, bar]))
    return images


@kernel
def _paint(rows: Observation, places: Ints, images: Image, backdrops: Image) -> None:
    point, scratch = np.empty((1, 2)), new_scratch()
    for index, place in enumerate(places):
        row, image = rows[place], images[index]
        copy_image(backdrops[row[:SHOWN].argmax()], image)
        for ball in (A, B):
            for frame in range(0, frames_shown(row), _EXPOSURE_FRAMES):
                point[0, 0], point[0, 1] = position(row, frame, ball)
                paint(image, _VIEW, point, _DOT_RADIUS, _PIGMENTS[ball], 1.0, scratch)
