"""The one rasteriser: anti-aliased, by each pixel's distance from a shape's outline."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from caromlab.envs.arrays import Floats, Image, Ints
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.graphics.picture import Colour

_TILE = 16
_F = np.float32  # Twice the lanes of float64, and ample for offsets from a tile's corner.
_COLUMN = (np.arange(_TILE * _TILE) % _TILE).astype(_F)
_ROW = (np.arange(_TILE * _TILE) // _TILE).astype(_F)

_DISTANCE2, _SIDES = _SHARE, _COLOUR = range(2)


class Scratch(NamedTuple):
    """Working memory for one tile. As one array, it would keep `_cover` from vector lanes."""

    pixels: NDArray[np.float32]
    """For each pixel: its squared distance from the outline, and a tally of the edges' sides."""
    channels: NDArray[np.float32]
    """For each byte: the share to paint, and the colour."""


class Viewport(NamedTuple):
    """From scene units to pixels: `x_px = left_px + scale_x * x`. Pixel i spans i to i + 1."""

    scale_x: float
    scale_y: float
    """Negative in a scene whose y points up."""
    left_px: float
    top_px: float


PIXELS = Viewport(1.0, 1.0, 0.0, 0.0)


Pigment = tuple[float, ...]


def pigment(colour: Colour) -> Pigment:
    """A colour as `paint` takes it. With whole numbers, numba would compile it for each colour."""
    return tuple(map(float, colour))


class Layer(NamedTuple):
    """Shapes, packed for the kernel."""

    points: Floats
    starts: Ints
    """Shape i has the points from `starts[i]` up to `starts[i + 1]`."""
    colours: Floats
    radii: Floats
    opacities: Floats


@kernel
def paint_layer(image: Image, view: Viewport, layer: Layer) -> None:
    scratch = new_scratch()
    for i in range(len(layer.radii)):
        points = layer.points[layer.starts[i] : layer.starts[i + 1]]
        colour = (layer.colours[i, 0], layer.colours[i, 1], layer.colours[i, 2])
        paint(image, view, points, layer.radii[i], colour, layer.opacities[i], scratch)


@inline
def new_scratch() -> Scratch:
    return Scratch(np.empty((2, _TILE * _TILE), _F), np.empty((2, 3 * _TILE * _TILE), _F))


@kernel
def paint(
    image: Image,
    view: Viewport,
    points: Floats,
    radius: float,
    colour: Pigment,
    opacity: float,
    scratch: Scratch,
) -> None:
    """Blend in a convex polygon, line or point, grown by `radius`."""
    grown = radius * abs(view.scale_x)
    left, right = _span(points, 0, view.scale_x, view.left_px, grown, image.shape[1])
    top, bottom = _span(points, 1, view.scale_y, view.top_px, grown, image.shape[0])
    if len(points) < 3:
        opacity *= min(1.0, 2 * grown)  # A line thinner than a pixel covers only part of one.
    for k in range(_TILE):
        for channel in range(3):
            scratch.channels[_COLOUR, 3 * k + channel] = colour[channel]

    for y in range(top, bottom, _TILE):
        rows = min(_TILE, bottom - y)
        for x in range(left, right, _TILE):
            tile = Viewport(
                view.scale_x, view.scale_y, view.left_px - x - 0.5, view.top_px - y - 0.5
            )
            _measure(tile, points, rows * _TILE, scratch)
            _cover(len(points), grown, opacity, right - x, rows * _TILE, scratch)
            for row in range(rows):
                start = 3 * ((y + row) * image.shape[1] + x)
                if start + 3 * _TILE <= image.size:  # A constant count fills whole vectors.
                    _blend(image, start, 3 * _TILE, row, scratch)
                else:
                    _blend(image, start, image.size - start, row, scratch)


@inline
def _span(
    points: Floats, axis: int, scale: float, origin_px: float, grown: float, size: int
) -> tuple[int, int]:
    """The pixels along one axis that the shape can touch."""
    low, high = float(size), 0.0
    for i in range(len(points)):
        at = origin_px + scale * points[i, axis]
        low, high = min(low, at - grown), max(high, at + grown + 1)
    return int(max(low, 0.0)), int(min(high, float(size)))


@inline
def _measure(tile: Viewport, points: Floats, count: int, scratch: Scratch) -> None:
    """Fill `scratch.pixels`. A pixel is inside if it lies on the same side of every edge."""
    for k in range(count):
        scratch.pixels[_DISTANCE2, k], scratch.pixels[_SIDES, k] = np.inf, 0
    for i in range(len(points) if len(points) > 2 else 1):
        j = i + 1 if i + 1 < len(points) else 0
        x0 = _F(tile.left_px + tile.scale_x * points[i, 0])
        y0 = _F(tile.top_px + tile.scale_y * points[i, 1])
        along_x = _F(tile.scale_x * (points[j, 0] - points[i, 0]))
        along_y = _F(tile.scale_y * (points[j, 1] - points[i, 1]))
        per_length2 = _F(1 / max(float(along_x * along_x + along_y * along_y), 1e-12))
        for k in range(count):
            x, y = _COLUMN[k] - x0, _ROW[k] - y0
            share = min(max((x * along_x + y * along_y) * per_length2, _F(0)), _F(1))
            off_x, off_y = x - share * along_x, y - share * along_y
            scratch.pixels[_DISTANCE2, k] = min(
                scratch.pixels[_DISTANCE2, k], off_x * off_x + off_y * off_y
            )
            scratch.pixels[_SIDES, k] += _F(1) if x * along_y > y * along_x else _F(-1)


@inline
def _cover(
    corners: int, grown: float, opacity: float, columns: int, count: int, scratch: Scratch
) -> None:
    """Turn the distances into the share to paint of each byte of the tile."""
    all_sides = _F(max(corners, 3))
    for k in range(count):
        distance = np.sqrt(scratch.pixels[_DISTANCE2, k])
        outside = -distance if abs(scratch.pixels[_SIDES, k]) == all_sides else distance
        share = min(max(_F(grown + 0.5) - outside, _F(0)), _F(_COLUMN[k] < _F(columns)))
        for channel in range(3):
            scratch.channels[_SHARE, np.uint64(3 * k + channel)] = share * _F(opacity)


@inline
def _blend(image: Image, start: int, count: int, row: int, scratch: Scratch) -> None:
    """Paint a whole row of the tile, which suits vector lanes. Past the shape its shares are 0."""
    # Unsigned indices spare numba's test for negative ones, and `flat` the counting of references.
    for k in range(count):
        old = _F(image.flat[np.uint64(start + k)])
        share = scratch.channels[_SHARE, np.uint64(3 * _TILE * row + k)]
        new = old + (scratch.channels[_COLOUR, k] - old) * share
        image.flat[np.uint64(start + k)] = np.int32(new + _F(0.5))


@inline
def copy_image(source: Image, target: Image) -> None:
    """A flat loop, which is many times as fast as numba's assignment of a 3-D slice."""
    for index in range(target.size):
        target.flat[index] = source.flat[index]
