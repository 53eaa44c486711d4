"""A scene's picture as vector shapes in a figure."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from caromlab.envs.arrays import Floats
from caromlab.envs.graphics.picture import XY, Picture, Shape

_ANGLES = np.linspace(0, 2 * np.pi, 33)[:-1]
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def show_picture(ax: Axes, picture: Picture) -> None:
    """Fill the axes with a picture, in scene units and without a frame."""
    ax.add_collection(picture_shapes(picture), autolim=False)
    for label in picture.labels:
        ax.text(label.x, label.y, label.text, ha="center", va="center", fontsize=7)
    left, low, right, high = picture.bounds
    ax.set(xlim=(left, right), ylim=(low, high) if picture.y_up else (high, low), aspect="equal")
    ax.set_axis_off()


def picture_shapes(picture: Picture) -> PolyCollection:
    """All of a picture but its labels and background, as one artist."""
    placed = [(shape, (0.0, 0.0)) for shape in picture.below]
    if picture.ball_at is not None:
        placed += [(shape, picture.ball_at) for shape in picture.ball]
    placed += [(shape, (0.0, 0.0)) for shape in picture.above]
    return PolyCollection(
        [_outline(shape, offset) for shape, offset in placed],
        facecolors=[(*np.divide(shape.colour, 255), shape.opacity) for shape, _ in placed],
        linewidths=0,
    )


def _outline(shape: Shape, offset: XY) -> Floats:
    corners: Floats = np.add(shape.points, offset)
    if not shape.radius:
        return corners
    outermost = (corners @ _DIRECTIONS.T).argmax(axis=0)
    grown: Floats = corners[outermost] + shape.radius * _DIRECTIONS
    return grown
