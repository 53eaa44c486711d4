"""The panels of a chart, and the parts that they share: points, names, legends and scenes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.lines import Line2D

from caromlab.agents.stats.measures import line_fit
from caromlab.envs.arrays import Floats
from caromlab.envs.graphics.picture import XY, Picture, Shape
from caromlab.services.pages.names import wrap, wrap_all
from caromlab.services.pages.page import format_cell
from caromlab.services.pages.style import FONT_PT, NONE, PANEL_WIDTH_IN, PEOPLE

EM_IN = FONT_PT / 72
LINE_IN = 1.25 * EM_IN
_ROW_NAME_EM, _MARGIN_IN = 13, 0.04
_ANGLES = np.linspace(0, 2 * np.pi, 33)[:-1]
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def new_figure(width_in: float = PANEL_WIDTH_IN, height_in: float = 2.7) -> Figure:
    """Make the figure for one panel. It has automatic layout, and needs no display."""
    return Figure(figsize=(width_in, height_in), layout=TightLayoutEngine(pad=0.6))


def new_panels(
    count: int, width_in: float = PANEL_WIDTH_IN, height_in: float = 2.7, share_y: bool = False
) -> list[Axes]:
    """Make axes that each have their own figure, so that a page can arrange them."""
    row = [new_figure(width_in, height_in).add_subplot() for _ in range(count)]
    for axes in row[1:] if share_y else ():
        axes.sharey(row[0])
    return row


def figures_of(row: Iterable[Axes]) -> list[Figure]:
    return [cast(Figure, axes.figure) for axes in row]


def named_rows(names: Iterable[str], labels: Sequence[str]) -> tuple[list[Axes], Floats]:
    """Make a panel for each x label, with a row for each name.

    The y of each row is returned too, in lines of text.
    """
    rows, labels = wrap_all(names, _ROW_NAME_EM), [wrap(text, _ROW_NAME_EM + 3) for text in labels]
    heights = np.array([_lines(name) + 0.7 for name in rows])
    y = np.cumsum(heights) - heights / 2
    height_in = LINE_IN * (heights.sum() + max(map(_lines, labels)) + 3)
    row = new_panels(len(labels), height_in=height_in)
    for axes, label in zip(row, labels, strict=True):
        axes.set_yticks(y, rows)
        axes.set(ylim=(heights.sum(), 0), xlabel=label)
        axes.locator_params("x", nbins=4)
    return row, y


def legend(series: Mapping[str, Mapping[str, Any]]) -> Figure:
    """Make a panel that shows each series' name beside a line drawn with its keywords."""
    names = wrap_all(series, PANEL_WIDTH_IN / EM_IN - 5)
    figure = Figure(figsize=(PANEL_WIDTH_IN, LINE_IN * (1 + sum(_lines(n) + 0.4 for n in names))))
    handles = [Line2D([], [], **style) for style in series.values()]
    # Labels that are passed here are all shown, even those that start with an underscore.
    figure.legend(handles, names, loc="center", borderpad=0)
    return figure


def pictures(scenes: Sequence[tuple[Picture, str]], width_in: float) -> list[Axes]:
    """Make a panel for each picture and its title. All panels have the same size."""
    titles = [wrap(text, width_in / EM_IN - 1) for _, text in scenes]
    bounds = np.array([picture.bounds for picture, _ in scenes])
    picture_in = width_in * float(np.max(np.ptp(bounds[:, 1::2], 1) / np.ptp(bounds[:, ::2], 1)))
    height_in = picture_in + LINE_IN * max(map(_lines, titles)) + 2 * _MARGIN_IN
    side, row = _MARGIN_IN / width_in, []
    for (picture, _), text in zip(scenes, titles, strict=True):
        figure = Figure(figsize=(width_in, height_in))
        row.append(axes := figure.add_axes((side, 0, 1 - 2 * side, picture_in / height_in)))
        show_picture(axes, picture)
        axes.set_title(text, loc="center", fontsize=FONT_PT, pad=3)
    return row


def scatter(ax: Axes, x: Floats, y: Floats, color: str, marker: str = "o", **style: Any) -> None:
    edge = 0.6 if style.get("fillstyle") == "none" else 0
    style |= {"color": color, "marker": marker, "linestyle": ""}
    ax.plot(x, y, markersize=3.2, markeredgewidth=edge, alpha=0.6, **style)


def diagonal(ax: Axes, through: float = 0.0) -> None:
    """Draw the diagonal, on which the points of a perfect model would lie."""
    ax.axline((through, through), slope=1, color=NONE, linewidth=0.8, linestyle="--", zorder=0)


def fitted_line(ax: Axes, x: Floats, y: Floats) -> None:
    intercept, slope = line_fit(x, y)
    ends = np.array([x.min(), x.max()])
    ax.plot(ends, intercept + slope * ends, color=PEOPLE, linewidth=1)


def title(ax: Axes, text: str, **values: float) -> None:
    """Set a panel's title, with its statistics on a second line, where they hide no points."""
    shown = ", ".join(f"{name} = {format_cell(value)}" for name, value in values.items())
    ax.set_title(f"{text}\n{shown}".strip().replace("= -", "= \N{MINUS SIGN}"))


def show_picture(ax: Axes, picture: Picture) -> None:
    """Fill the axes with a picture, in scene units and without a frame."""
    ax.add_collection(picture_shapes(picture), autolim=False)
    for label in picture.labels:
        ax.text(label.x, label.y, label.text, ha="center", va="center", fontsize=FONT_PT)
    left, low, right, high = picture.bounds
    ax.set(xlim=(left, right), ylim=(low, high) if picture.y_up else (high, low), aspect="equal")
    ax.set_axis_off()


def picture_shapes(picture: Picture) -> PolyCollection:
    """Turn a picture's shapes into one Matplotlib artist, without its labels and background."""
    placed = [(shape, (0.0, 0.0)) for shape in picture.below]
    if picture.ball_at is not None:
        placed += [(shape, picture.ball_at) for shape in picture.ball]
    placed += [(shape, (0.0, 0.0)) for shape in picture.above]
    return PolyCollection(
        [_outline(shape, offset) for shape, offset in placed],
        facecolors=[(*np.divide(shape.colour, 255), shape.opacity) for shape, _ in placed],
        linewidths=0,
    )


def _lines(text: str) -> int:
    return text.count("\n") + 1


def _outline(shape: Shape, offset: XY) -> Floats:
    corners: Floats = np.add(shape.points, offset)
    if not shape.radius:
        return corners
    outermost = (corners @ _DIRECTIONS.T).argmax(axis=0)
    grown: Floats = corners[outermost] + shape.radius * _DIRECTIONS
    return grown
