"""Density maps and gaze traces, drawn over Plinko worlds."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.plinko.density import HEIGHT_PX, WIDTH_PX, density_map
from caromlab.agents.plinko.gaze_maps import on_picture, to_image
from caromlab.envs.arrays import Floats
from caromlab.envs.plinko.world import World, scene_x, scene_y
from caromlab.services.pages.style import new_figure
from caromlab.services.reports.reproduce.report import Plot, long_columns
from caromlab.services.tasks.plinko.pictures import show_world

_SAVED_STEP_PX = 10
_MAX_DOTS = 400


def heat_maps(maps: Sequence[tuple[World, str, Floats]], columns: int) -> Plot:
    """A panel for each world, title and map. The CSV has every tenth pixel."""
    lines = len(maps) // columns
    figure = new_figure(height_in=2.05 * lines)
    y_px, x_px = np.mgrid[HEIGHT_PX:-1:-_SAVED_STEP_PX, : WIDTH_PX + 1 : _SAVED_STEP_PX]
    rows = []
    for ax, (world, title, density) in zip(figure.subplots(lines, columns).flat, maps, strict=True):
        show_world(ax, world, title)
        _heat(ax, density)
        place = {"x_image": x_px.ravel(), "y_image": y_px.ravel()}
        saved = density[::_SAVED_STEP_PX, ::_SAVED_STEP_PX].ravel()
        rows.append({"scene": world.name, "panel": title, **place, "density": saved})
    return Plot(figure, long_columns(rows))


def gaze_traces(data: Dataset, worlds: Sequence[int]) -> Plot:
    """On each world, the person whose number of samples is the median."""
    assert data.gaze is not None
    figure = new_figure(2.4 * len(worlds), 2.6)
    rows = []
    for ax, index in zip(figure.subplots(1, len(worlds), squeeze=False).flat, worlds, strict=True):
        gaze = data.gaze.where(data.gaze.scene == index)
        gaze = gaze.where(on_picture(gaze.x, gaze.y))
        people, samples = np.unique(gaze.person, return_counts=True)
        person = people[np.argsort(samples)[len(people) // 2]]
        gaze, world = gaze.where(gaze.person == person), data.scenes[index]
        show_world(ax, world, f"{world.name:.18}, participant {data.people[person]:.14}")
        _heat(ax, density_map(to_image(np.column_stack([gaze.x, gaze.y]))))
        dots = np.argsort(gaze.time_s, kind="stable")[:: 1 + len(gaze.x) // _MAX_DOTS]
        x, y = gaze.x[dots], gaze.y[dots]
        ax.plot(x, y, color="0.3", linewidth=0.3, zorder=3)
        ax.scatter(x, y, s=6, c=np.arange(len(x)), cmap="autumn_r", linewidths=0, zorder=4)
        who = {"scene": world.name, "participant": data.people[person]}
        rows.append(who | {"time_s": gaze.time_s[dots], "x": x, "y": y})
    return Plot(figure, long_columns(rows))


def _heat(ax: Axes, density: Floats) -> None:
    """Denser is darker and more opaque, so that the world shows through elsewhere."""
    level = np.maximum(density[::2, ::2], 0) / max(density.max(), 1e-300)
    colours = colormaps["GnBu_r"](0.75 * (1 - level))
    colours[..., 3] = 0.85 * level**0.7
    extent = scene_x(0.0), scene_x(float(WIDTH_PX)), scene_y(0.0), scene_y(float(HEIGHT_PX))
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    ax.imshow(colours, extent=extent, interpolation="none", zorder=2)
    ax.set(**limits)
