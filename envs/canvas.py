"""A picture as pixels: the still layers once, and the ball wherever it is."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from caromlab.envs.arrays import Image
from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import XY, Label, Picture, Shape
from caromlab.envs.graphics.raster import Layer, Viewport, paint_layer

MAX_SIDE_PX = 16384


class Canvas:
    """Draws one picture at one size.

    The picture is centred and takes up `fill` of the image, unless `view` places it. Without a
    height, the image has the picture's own proportions.
    """

    def __init__(
        self,
        picture: Picture,
        width_px: int,
        height_px: int | None = None,
        fill: float = 1.0,
        view: Viewport | None = None,
    ) -> None:
        height_px = picture.height_px(width_px) if height_px is None else height_px
        if not (0 < width_px <= MAX_SIDE_PX and 0 < height_px <= MAX_SIDE_PX):
            raise InputError(
                f"an image has 1 to {MAX_SIDE_PX} pixels a side, not {width_px} x {height_px}"
            )
        self.picture = picture
        view = view or fit(picture.bounds, picture.y_up, width_px, height_px, fill)
        self.view = Viewport(*map(float, view))
        self._balls = [pack(shapes) for shapes in (picture.ball, *picture.other_balls)]
        self._above = pack(picture.above)
        row = np.full((1, width_px, 3), picture.background, np.uint8)
        self._below = row.repeat(height_px, axis=0)
        paint_layer(self._below, self.view, pack(picture.below))
        for label in picture.labels:
            write(self._below, self.view, label)
        self.still: Image = self._below.copy()
        """Height x width x RGB, without the ball."""
        paint_layer(self.still, self.view, self._above)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """The image's left, right, bottom and top in scene units, as `imshow` takes them."""
        height_px, width_px, _ = self.still.shape
        scale_x, scale_y, left_px, top_px = self.view
        left, top = -left_px / scale_x, -top_px / scale_y
        return left, left + width_px / scale_x, top + height_px / scale_y, top

    def frame(self, *balls: XY | None, out: Image | None = None) -> Image:
        """An image with the centre of the ball, and of any other balls, at these points."""
        image = np.empty_like(self.still) if out is None else out
        image[:] = self.still
        for left, top, patch in self.patches(*balls):
            image[top : top + patch.shape[0], left : left + patch.shape[1]] = patch
        return image

    def patches(self, *balls: XY | None) -> list[tuple[int, int, Image]]:
        """The part of the image that each ball changes: its left, its top and its pixels."""
        scale_x, scale_y, left_px, top_px = self.view
        placed = [
            (layer, left_px + scale_x * float(at[0]), top_px + scale_y * float(at[1]))
            for layer, at in zip(self._balls, balls, strict=False)
            if at is not None
        ]
        return [self._patch(x_px, y_px, placed) for _, x_px, y_px in placed]

    def _patch(
        self, x_px: float, y_px: float, balls: list[tuple[Layer, float, float]]
    ) -> tuple[int, int, Image]:
        scale_x, scale_y, left_px, top_px = self.view
        reach = self.picture.ball_radius * abs(scale_x) + 1
        left, right, top, bottom = (
            max(0, math.floor(edge))
            for edge in (x_px - reach, x_px + reach + 1, y_px - reach, y_px + reach + 1)
        )
        patch = self._below[top:bottom, left:right].copy()
        for layer, x, y in (*reversed(balls), (self._above, left_px, top_px)):
            paint_layer(patch, Viewport(scale_x, scale_y, x - left, y - top), layer)
        return left, top, patch


def fit(
    bounds: Sequence[float], y_up: bool, width_px: int, height_px: int, fill: float = 1.0
) -> Viewport:
    """The view that centres these bounds in an image, and keeps their proportions."""
    x0, y0, x1, y1 = bounds
    scale = fill * min(width_px / (x1 - x0), height_px / (y1 - y0))
    scale_y = -scale if y_up else scale
    return Viewport(
        scale, scale_y, (width_px - scale * (x0 + x1)) / 2, (height_px - scale_y * (y0 + y1)) / 2
    )


def pack(shapes: Sequence[Shape]) -> Layer:
    return Layer(
        np.array([point for shape in shapes for point in shape.points], float).reshape(-1, 2),
        np.cumsum([0, *(len(shape.points) for shape in shapes)], dtype=np.int64),
        np.array([shape.colour for shape in shapes], float).reshape(-1, 3),
        np.array([shape.radius for shape in shapes], float),
        np.array([shape.opacity for shape in shapes], float),
    )


def write(image: Image, view: Viewport, label: Label) -> None:
    """Paint a label into an image."""
    import PIL.Image
    from PIL import ImageDraw

    size_px = max(1.0, label.size * abs(view.scale_x))
    y_px = view.top_px + view.scale_y * label.y
    top = max(0, math.floor(y_px - size_px))
    rows = image[top : max(0, math.ceil(y_px + size_px))]
    band = PIL.Image.fromarray(rows)
    centre = (view.left_px + view.scale_x * label.x, y_px - top)
    ImageDraw.Draw(band).text(centre, label.text, label.colour, _font(size_px), anchor="mm")
    rows[:] = np.asarray(band)


@functools.lru_cache(maxsize=16)
def _font(size_px: float) -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(size_px)
