"""Each table beside the keys held on it over time, as in the paper's Figures 5 to 7.

A sheet is one pair of axes measured in inches. Hundreds of real axes would take ten times as long.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D, Transform

from caromlab.agents.bumper.measures import deviations, hidden_rows, trial_scores
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.stats.measures import scene_means
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.bumper import table as tables
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.graphics import picture as palette
from caromlab.envs.shapes import draw
from caromlab.services.pages.panels import picture_shapes
from caromlab.services.pages.style import NONE, PAGE_WIDTH_IN, PEOPLE, to_hex
from caromlab.services.reports.reproduce.report import Plot

KEY = "Headings give trial scores. Numbers on the path are seconds."

_CELL_IN = (PAGE_WIDTH_IN / 2, 1.56)
_TABLE_IN = (1.55, 1.0)
_CHART_IN = (1.65, 0.96)
_CHART_LEFT_IN, _BOTTOM_IN, _LEGEND_IN = 1.78, 0.2, 0.3
_FILL_OPACITY = 0.5
_RED, _GREEN = to_hex(palette.RED), to_hex(palette.GREEN)
_MODEL_RED, _MODEL_GREEN = "#7a0c12", "#075c33"


def time_courses(data: Dataset, belief: Floats, scenes: Sequence[int]) -> Plot:
    """Two trials to a line."""
    data, belief = data.select_scenes(scenes), belief[data.rows_of(scenes)]
    lines = -(-len(scenes) // 2)
    figure = Figure(figsize=(PAGE_WIDTH_IN, lines * _CELL_IN[1] + _LEGEND_IN))
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, PAGE_WIDTH_IN), ylim=(0, figure.get_figheight()))
    ax.set_axis_off()
    hidden = hidden_rows(data)
    headings = _headings(data, belief)
    for place, (table, heading) in enumerate(zip(data.scenes, headings, strict=True)):
        left = place % 2 * _CELL_IN[0]
        bottom = (lines - 1 - place // 2) * _CELL_IN[1] + _BOTTOM_IN
        rows = data.rows_of(place)
        ax.text(_table(ax, table, left, bottom) + 0.02, bottom + 1.08, heading, fontsize=7)
        corner = left + _CHART_LEFT_IN, bottom + 0.02
        _chart(ax, corner, data.time_s[rows], data.shares[rows], belief[rows], hidden[rows])
    _legend(figure, bool(hidden.any()))
    names = data.scene_names(data.scene_of_row)
    columns = {"scene": names, "time_s": data.time_s, "hidden": hidden}
    for who, p in (("people", data.shares), ("model", belief)):
        columns |= {f"{who}_{key}": p[:, i] for i, key in enumerate(data.task.response.outcomes)}
    return Plot(figure, columns)


def _headings(data: Dataset, belief: Floats) -> list[str]:
    people, model = (
        trial_scores(p, data.scene_of_row, data.answers) for p in (data.shares, belief)
    )
    deviation = scene_means(deviations(belief, data.shares), data.scene_of_row)
    return [
        f"{name}\nends {data.task.response.outcomes[data.answers[i]]}; "
        + f"people {people[i]:.0f}, model {model[i]:.0f}; ".replace("-", "\N{MINUS SIGN}")
        + f"deviation {deviation[i]:.2f}"
        for i, name in enumerate(data.scene_names())
    ]


def _tick_times_s(duration_s: float) -> Floats:
    return np.arange(0, duration_s, np.ceil(duration_s / 6))


def _table(ax: Axes, table: tables.Table, left_in: float, bottom_in: float) -> float:
    """Draw the table up against its chart, and return where its left edge then is."""
    picture = draw("bumper", table, path=True)
    left, top, right, bottom = picture.bounds
    scale = min(_TABLE_IN[0] / (right - left), _TABLE_IN[1] / (bottom - top))
    left_in += _TABLE_IN[0] - scale * (right - left)
    place = Affine2D().translate(-left, -bottom).scale(scale, -scale).translate(left_in, bottom_in)
    shapes = picture_shapes(picture)
    shapes.set_transform(place + ax.transData)
    ax.add_collection(shapes, autolim=False)
    trajectory = true_trajectory(table)
    times_s = _tick_times_s(trajectory.duration_s)[1:]
    x, y = place.transform(np.column_stack(trajectory.at(times_s)[:2])).T
    ax.plot(x, y, "o", color="white", markeredgecolor=PEOPLE, markeredgewidth=0.3, markersize=6)
    for time_s, at in zip(times_s, zip(x, y, strict=True), strict=True):
        ax.text(*at, f"{time_s:g}", fontsize=5, ha="center", va="center_baseline")
    return left_in


def _chart(
    ax: Axes,
    corner_in: tuple[float, float],
    time_s: Floats,
    people: Floats,
    model: Floats,
    hidden: Bools,
) -> None:
    """Red grows from the bottom and green from the top; the gap between them is no key."""
    end_s = float(time_s[-1])
    place = Affine2D().scale(_CHART_IN[0] / end_s, _CHART_IN[1]).translate(*corner_in)
    inside = place + ax.transData

    def edges(p: Floats) -> list[Floats]:
        return [np.c_[time_s, p[:, tables.RED]], np.c_[time_s, 1 - p[:, tables.GREEN]]]

    areas = [np.r_[[(0, y)], edge, [(end_s, y)]] for y, edge in enumerate(edges(people))]
    fills = PolyCollection(areas, facecolors=[_RED, _GREEN], alpha=_FILL_OPACITY, transform=inside)
    ax.add_collection(fills, autolim=False)
    ticks_s = _tick_times_s(end_s)
    frame = [[(0, 0), (end_s, 0), (end_s, 1), (0, 1), (0, 0)], [(-end_s / 60, 0.5), (0, 0.5)]]
    frame += [[(t, 0), (t, -0.03)] for t in ticks_s]
    changes = np.flatnonzero(np.diff(hidden, prepend=False, append=False))
    unseen = [[(t, 1.025) for t in span] for span in np.r_[0, time_s][changes].reshape(-1, 2)]
    red, green = edges(model)
    _lines(ax, [red], _MODEL_RED, 0.9, inside)
    _lines(ax, [green], _MODEL_GREEN, 0.9, inside, "dashed")
    _lines(ax, frame, "0.3", 0.5, inside)
    _lines(ax, unseen, NONE, 3, inside)
    for tick_s in ticks_s:
        text = f"{tick_s:g} s" if tick_s == ticks_s[-1] else f"{tick_s:g}"
        ax.text(tick_s, -0.13, text, fontsize=6, ha="center", transform=inside)
    for share in (0, 1):
        ax.text(
            -end_s / 50, share, str(share), fontsize=6, ha="right", va="center", transform=inside
        )


def _lines(
    ax: Axes, lines: Sequence[Any], colour: str, width: float, place: Transform, style: str = "-"
) -> None:
    drawn = LineCollection(
        lines, colors=colour, linewidths=width, linestyles=style, transform=place
    )
    ax.add_collection(drawn, autolim=False)


def _legend(figure: Figure, any_hidden: bool) -> None:
    handles = [
        Patch(facecolor=_RED, alpha=_FILL_OPACITY, label="people on red (from below)"),
        Patch(facecolor=_GREEN, alpha=_FILL_OPACITY, label="people on green (from above)"),
        Line2D([], [], color=_MODEL_RED, linewidth=0.9, label="model, red"),
        Line2D([], [], color=_MODEL_GREEN, linewidth=0.9, linestyle="--", label="model, green"),
        *([Line2D([], [], color=NONE, linewidth=3, label="ball hidden")] if any_hidden else []),
    ]
    figure.legend(handles=handles, loc="upper center", ncols=5, fontsize=7.5, columnspacing=1.2)
