"""Each table beside the keys held on it over time, as in the paper's Figures 5 to 7.

A panel is drawn straight on its figure, in inches. Hundreds of axes would take ten times as long.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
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
from caromlab.services.pages.names import wrap
from caromlab.services.pages.panels import EM_IN, LINE_IN, picture_shapes
from caromlab.services.pages.style import FONT_PT, NONE, PANEL_WIDTH_IN, PEOPLE, to_hex
from caromlab.services.reports.reproduce.report import Plot

KEY = "Headings give trial scores. Numbers on the path are seconds."

_TABLE_IN = (1.55, 1.0)
_CHART_IN = (1.65, 0.96)
_CHART_LEFT_IN, _BOTTOM_IN, _HEADING_IN = 1.78, 0.22, 1.34
_FILL_OPACITY = 0.5
_RED, _GREEN = to_hex(palette.RED), to_hex(palette.GREEN)
_MODEL_RED, _MODEL_GREEN = "#7a0c12", "#075c33"


def time_courses(data: Dataset, belief: Floats, scenes: Sequence[int]) -> Plot:
    """Draw the choices over time, with a panel for each table and one for the legend."""
    data, belief = data.select_scenes(scenes), belief[data.rows_of(scenes)]
    hidden, panels = hidden_rows(data), []
    for place, heading in enumerate(_headings(data, belief)):
        height_in = _HEADING_IN + LINE_IN * (heading.count("\n") + 1.3)
        panels.append(figure := Figure(figsize=(PANEL_WIDTH_IN, height_in)))
        figure.text(0.05, _HEADING_IN, heading, fontsize=FONT_PT, transform=figure.dpi_scale_trans)
        rows = data.rows_of(place)
        _table(figure, data.scenes[place])
        _chart(figure, data.time_s[rows], data.shares[rows], belief[rows], hidden[rows])
    panels.append(_legend(bool(hidden.any())))
    names = data.scene_names(data.scene_of_row)
    columns = {"scene": names, "time_s": data.time_s, "hidden": hidden}
    for who, p in (("people", data.shares), ("model", belief)):
        columns |= {f"{who}_{key}": p[:, i] for i, key in enumerate(data.task.response.outcomes)}
    return Plot(panels, columns)


def _headings(data: Dataset, belief: Floats) -> list[str]:
    people, model = (
        trial_scores(p, data.scene_of_row, data.answers) for p in (data.shares, belief)
    )
    deviation = scene_means(deviations(belief, data.shares), data.scene_of_row)
    return [
        wrap(name, PANEL_WIDTH_IN / EM_IN - 2)
        + f"\nends {data.task.response.outcomes[data.answers[i]]}; "
        + f"people {people[i]:.0f}, model {model[i]:.0f}; ".replace("-", "\N{MINUS SIGN}")
        + f"deviation {deviation[i]:.2f}"
        for i, name in enumerate(data.scene_names())
    ]


def _tick_times_s(duration_s: float) -> Floats:
    return np.arange(0, duration_s, np.ceil(duration_s / 6))


def _table(figure: Figure, table: tables.Table) -> None:
    """Draw a table right next to its chart."""
    picture = draw("bumper", table, path=True)
    left, top, right, bottom = picture.bounds
    scale = min(_TABLE_IN[0] / (right - left), _TABLE_IN[1] / (bottom - top))
    left_in = 0.05 + _TABLE_IN[0] - scale * (right - left)
    place = Affine2D().translate(-left, -bottom).scale(scale, -scale)
    inside = place.translate(left_in, _BOTTOM_IN) + figure.dpi_scale_trans
    shapes = picture_shapes(picture)
    shapes.set_transform(inside)
    figure.add_artist(shapes)
    trajectory = true_trajectory(table)
    times_s = _tick_times_s(trajectory.duration_s)[1:]
    x, y = trajectory.at(times_s)[:2]
    dots = Line2D(x, y, linestyle="", marker="o", mfc="white", mec=PEOPLE, mew=0.3, markersize=9)
    figure.add_artist(dots).set_transform(inside)
    for time_s, at in zip(times_s, zip(x, y, strict=True), strict=True):
        _text(figure, at, f"{time_s:g}", inside)


def _text(figure: Figure, at: tuple[float, float], text: str, place: Transform) -> None:
    figure.text(*at, text, fontsize=FONT_PT, ha="center", va="center_baseline", transform=place)


def _chart(figure: Figure, time_s: Floats, people: Floats, model: Floats, hidden: Bools) -> None:
    """Draw the shares over time: red from the bottom, green from the top, and no key between."""
    end_s = float(time_s[-1])
    place = Affine2D().scale(_CHART_IN[0] / end_s, _CHART_IN[1])
    inside = place.translate(_CHART_LEFT_IN, _BOTTOM_IN + 0.02) + figure.dpi_scale_trans

    def edges(p: Floats) -> list[Floats]:
        return [np.c_[time_s, p[:, tables.RED]], np.c_[time_s, 1 - p[:, tables.GREEN]]]

    areas = [np.r_[[(0, y)], edge, [(end_s, y)]] for y, edge in enumerate(edges(people))]
    fills = PolyCollection(areas, facecolors=[_RED, _GREEN], alpha=_FILL_OPACITY, transform=inside)
    figure.add_artist(fills)
    ticks_s = _tick_times_s(end_s)
    frame = [[(0, 0), (end_s, 0), (end_s, 1), (0, 1), (0, 0)], [(-end_s / 60, 0.5), (0, 0.5)]]
    frame += [[(t, 0), (t, -0.03)] for t in ticks_s]
    changes = np.flatnonzero(np.diff(hidden, prepend=False, append=False))
    unseen = [[(t, 1.025) for t in span] for span in np.r_[0, time_s][changes].reshape(-1, 2)]
    red, green = edges(model)
    _lines(figure, [red], _MODEL_RED, 0.9, inside)
    _lines(figure, [green], _MODEL_GREEN, 0.9, inside, "dashed")
    _lines(figure, frame, "0.3", 0.5, inside)
    _lines(figure, unseen, NONE, 3, inside)
    for tick_s in ticks_s:
        text = f"{tick_s:g} s" if tick_s == ticks_s[-1] else f"{tick_s:g}"
        _text(figure, (tick_s, -0.11), text, inside)
    for share in (0, 1):
        _text(figure, (-end_s / 25, share), str(share), inside)


def _lines(
    figure: Figure,
    lines: Sequence[Any],
    colour: str,
    width: float,
    place: Transform,
    style: str = "-",
) -> None:
    drawn = LineCollection(
        lines, colors=colour, linewidths=width, linestyles=style, transform=place
    )
    figure.add_artist(drawn)


def _legend(any_hidden: bool) -> Figure:
    handles = [
        Patch(facecolor=_RED, alpha=_FILL_OPACITY, label="people on red (from below)"),
        Patch(facecolor=_GREEN, alpha=_FILL_OPACITY, label="people on green (from above)"),
        Line2D([], [], color=_MODEL_RED, linewidth=0.9, label="model, red"),
        Line2D([], [], color=_MODEL_GREEN, linewidth=0.9, linestyle="--", label="model, green"),
        *([Line2D([], [], color=NONE, linewidth=3, label="ball hidden")] if any_hidden else []),
    ]
    figure = Figure(figsize=(PANEL_WIDTH_IN, 5 * LINE_IN))
    figure.legend(handles=handles, loc="center", ncols=2, columnspacing=1.2)
    return figure
