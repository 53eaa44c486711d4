"""The one rasteriser: anti-aliased, by each pixel's distance from a shape's outline."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from caromlab.envs.arrays import Floats, Image, Ints
from caromlab.envs.jit import inline, kernel
from caromlab.envs.shapes import Colour

_TILE = 16
_F = np.float32  # Twice the lanes of float64, and ample for offsets from a tile's corner.
_COLUMN = (np.arange(_TILE * _TILE) % _TILE).astype(_F)
_ROW = (np.arange(_TILE * _TILE) // _TILE).astype(_F)

Scratch = NDArray[np.float32]


class View(NamedTuple):
    """From scene units to pixels: `x_px = left_px + scale_x * x`. Pixel i spans i to i + 1."""

    scale_x: float
    scale_y: float
    """Negative in a scene whose y points up."""
    left_px: float
    top_px: float


class Layer(NamedTuple):
    """Shapes, packed for the kernel."""

    points: Floats
    starts: Ints
    """Shape i has the points from `starts[i]` up to `starts[i + 1]`."""
    colours: Ints
    radii: Floats
    opacities: Floats


@kernel
def paint_layer(image: Image, view: View, layer: Layer) -> None:
    scratch = new_scratch()
    for i in range(len(layer.radii)):
        points = layer.points[layer.starts[i] : layer.starts[i + 1]]
        colour = (layer.colours[i, 0], layer.colours[i, 1], layer.colours[i, 2])
        paint(image, view, points, layer.radii[i], colour, layer.opacities[i], scratch)


@inline
def new_scratch() -> Scratch:
    """Working memory for `paint`."""
    return np.empty((2, _TILE * _TILE), _F)


@kernel
def paint(
    image: Image,
    view: View,
    points: Floats,
    radius: float,
    colour: Colour,
    opacity: float,
    scratch: Scratch,
) -> None:
    """Blend in a convex polygon, line or point, grown by `radius`."""
    grown = radius * abs(view.scale_x)
    left, right = _span(points, 0, view.scale_x, view.left_px, grown, image.shape[1])
    top, bottom = _span(points, 1, view.scale_y, view.top_px, grown, image.shape[0])
    if len(points) < 3:
        opacity *= min(1.0, 2 * grown)  # A line thinner than a pixel covers only part of one.
    for y in range(top, bottom, _TILE):
        rows = min(_TILE, bottom - y)
        for x in range(left, right, _TILE):
            tile = View(view.scale_x, view.scale_y, view.left_px - x - 0.5, view.top_px - y - 0.5)
            _measure(tile, points, rows * _TILE, scratch)
            _cover(len(points), grown, opacity, rows * _TILE, scratch)
            _blend(image, x, y, min(_TILE, right - x), rows, colour, scratch)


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
def _measure(tile: View, points: Floats, count: int, scratch: Scratch) -> None:
    """For each pixel: its squared distance from the outline, and a tally of the edges' sides."""
    for k in range(count):
        scratch[0, k], scratch[1, k] = np.inf, 0
    for i in range(len(points) if len(points) > 2 else 1):
        j = i + 1 if i + 1 < len(points) else 0
        x0 = _F(tile.left_px + tile.scale_x * points[i, 0])
        y0 = _F(tile.top_px + tile.scale_y * points[i, 1])
        along_x = _F(tile.scale_x * (points[j, 0] - points[i, 0]))
        along_y = _F(tile.scale_y * (points[j, 1] - points[i, 1]))
        per_length2 = _F(1 / max(along_x * along_x + along_y * along_y, 1e-12))
        for k in range(count):
            x, y = _COLUMN[k] - x0, _ROW[k] - y0
            share = min(max((x * along_x + y * along_y) * per_length2, _F(0)), _F(1))
            off_x, off_y = x - share * along_x, y - share * along_y
            scratch[0, k] = min(scratch[0, k], off_x * off_x + off_y * off_y)
            scratch[1, k] += _F(1) if x * along_y > y * along_x else _F(-1)


@inline
def _cover(corners: int, grown: float, opacity: float, count: int, scratch: Scratch) -> None:
    """Turn the distances into the share of each pixel to paint, in 256ths."""
    all_sides = _F(max(corners, 3))
    for k in range(count):
        distance = np.sqrt(scratch[0, k])
        outside = -distance if abs(scratch[1, k]) == all_sides else distance
        scratch[0, k] = min(max(_F(grown + 0.5) - outside, _F(0)), _F(1)) * _F(256 * opacity)


@inline
def _blend(
    image: Image, left: int, top: int, columns: int, rows: int, colour: Colour, scratch: Scratch
) -> None:
    # Unsigned indices spare numba's test for negative ones.
    for row in range(np.uint64(rows)):
        for column in range(np.uint64(columns)):
            share = int(scratch[0, np.uint64(row * _TILE + column)])
            if share:
                y, x = np.uint64(top + row), np.uint64(left + column)
                for channel in range(3):
                    old = np.int64(image[y, x, channel])
                    image[y, x, channel] = old + (((colour[channel] - old) * share + 128) >> 8)
