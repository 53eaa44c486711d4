"""Parts that figures share: points and lines, and a scene's picture as vector shapes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from caromlab.agents.stats.measures import line_fit
from caromlab.envs.arrays import Floats
from caromlab.envs.graphics.picture import XY, Picture, Shape
from caromlab.services.pages.page import format_cell
from caromlab.services.pages.style import NONE, PEOPLE

_ANGLES = np.linspace(0, 2 * np.pi, 33)[:-1]
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def scatter(ax: Axes, x: Floats, y: Floats, colour: str, label: str = "") -> None:
    ax.plot(x, y, "o", color=colour, markersize=3.2, markeredgewidth=0, alpha=0.6, label=label)


def diagonal(ax: Axes, through: float = 0.0) -> None:
    """Where the points of a perfect model would lie."""
    ax.axline((through, through), slope=1, color=NONE, linewidth=0.8, linestyle="--", zorder=0)


def fitted_line(ax: Axes, x: Floats, y: Floats) -> None:
    intercept, slope = line_fit(x, y)
    ends = np.array([x.min(), x.max()])
    ax.plot(ends, intercept + slope * ends, color=PEOPLE, linewidth=1)


def title(ax: Axes, text: str, **values: float) -> None:
    """A panel's title, with its statistics on a line below, clear of the points."""
    shown = ", ".join(f"{name} = {format_cell(value)}" for name, value in values.items())
    ax.set_title(f"{text}\n{shown}".strip().replace("= -", "= \N{MINUS SIGN}"))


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
