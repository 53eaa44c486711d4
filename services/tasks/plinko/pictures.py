"""Worlds with what the models imagine in them, or with gaze, like Figures 1, 2 and 3C."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.trial_arrays import GazeSamples
from caromlab.agents.plinko.density import HEIGHT_PX, WIDTH_PX, density_map
from caromlab.agents.plinko.gaze_maps import on_picture, to_image
from caromlab.agents.plinko.trace import DropTrace
from caromlab.envs.arrays import Floats
from caromlab.envs.graphics.picture import HOLE_COLOURS
from caromlab.envs.plinko.drops import Drop
from caromlab.envs.plinko.world import FLOOR, HOLE_X, TOP, World, scene_x, scene_y
from caromlab.envs.shapes import draw
from caromlab.services.pages.panels import figures_of, pictures
from caromlab.services.pages.style import FONT_PT, PAGE_WIDTH_IN, to_hex
from caromlab.services.reports.reproduce.report import Plot, long_columns

_HOLES = tuple(map(to_hex, HOLE_COLOURS))
_DENSITY_HEIGHT = 150
_STEPS_SHOWN = 3


def choose_examples(data: Dataset) -> list[int]:
    """Choose an easy, a medium and a hard world, by response time or else by agreement."""
    hardness = -data.shares.max(axis=1) if data.rt_ms is None else data.mean_log_rt
    ranked = np.argsort(hardness, kind="stable")
    return list(dict.fromkeys(ranked[[0, len(ranked) // 2, -1]].tolist()))


def _worlds(titled: Iterable[tuple[World, str]], in_a_row: int) -> list[Axes]:
    shown = [(draw("plinko", world), title) for world, title in titled]
    return pictures(shown, PAGE_WIDTH_IN / in_a_row)


def stimuli(data: Dataset, examples: Sequence[int], traces: Sequence[DropTrace]) -> Plot:
    worlds = [data.scenes[index] for index in examples]
    titles = [f"People on {_about(data, index)}" for index in examples]
    of_people = _worlds(zip(worlds, titles, strict=True), 3)
    of_model = _worlds(((world, f"Uniform sampler on {world.name}") for world in worlds), 3)
    rows: list[dict[str, Any]] = []
    for first, second, index in zip(of_people, of_model, examples, strict=True):
        trace = traces[index]
        _shares(first, data.shares[index])
        _paths(second, trace.simulations, width=0.4, opacity=0.3)
        _densities(second, trace.grid_x, trace.densities[-1], trace.densities[-1].max())
        _shares(second, trace.beliefs[-1])
        people = {f"people_{hole}": share for hole, share in enumerate(data.shares[index], 1)}
        rows.append({"scene": data.scenes[index].name} | _state(trace, -1) | people)
    return Plot(figures_of([*of_people, *of_model]), long_columns(rows))


def _about(data: Dataset, index: int) -> str:
    world, rt_s = data.scenes[index], np.exp(data.mean_log_rt[index]) / 1000
    timing = f", answered in {rt_s:.1f}\N{NO-BREAK SPACE}s" if np.isfinite(rt_s) else ""
    return f"{world.name}: from hole\N{NO-BREAK SPACE}{world.hole}{timing}"


def sequential_run(data: Dataset, traces: Sequence[DropTrace]) -> Plot:
    """Choose a run that shows a change of mind: at most three drops, from the most holes."""

    def interest(index: int) -> tuple[bool, int, bool]:
        order = traces[index].order.tolist()
        right = bool(order) and order[-1] == data.answers[index] != order[0]
        return len(order) <= _STEPS_SHOWN, len(set(order)), bool(right)

    index = max(range(len(traces)), key=interest)
    world, trace = data.scenes[index], traces[index]
    steps = range(min(len(trace.simulations), _STEPS_SHOWN) + 1)
    drops = [trace.simulations[step - 1 : step] if step else [] for step in steps]
    titles = [
        f"Drop {n}, from hole {it[0].hole}" if it else "At first" for n, it in enumerate(drops)
    ]
    axes = _worlds(((world, title) for title in titles), 4)
    for step, drop, ax in zip(steps, drops, axes, strict=True):
        _paths(ax, drop, width=1.2, opacity=1)
        _densities(ax, trace.grid_x, trace.densities[step], trace.densities[: len(steps)].max())
        _shares(ax, trace.beliefs[step])
    rows = ({"scene": world.name, "drops": step} | _state(trace, step) for step in steps)
    return Plot(figures_of(axes), long_columns(rows))


def _state(trace: DropTrace, step: int) -> dict[str, Any]:
    densities = {f"density_{hole}": row for hole, row in enumerate(trace.densities[step], 1)}
    beliefs = {f"belief_{hole}": p for hole, p in enumerate(trace.beliefs[step], 1)}
    return {"x": trace.grid_x, **densities, **beliefs}


def _shares(ax: Axes, shares: Floats) -> None:
    for x, share, colour in zip(HOLE_X, shares, _HOLES, strict=True):
        label = {"facecolor": colour, "alpha": 0.3, "linewidth": 0, "boxstyle": "round,pad=0.15"}
        ax.text(x, TOP + 30, f"{share:.2f}", ha="center", va="center", fontsize=FONT_PT, bbox=label)


def _paths(ax: Axes, drops: Iterable[Drop], width: float, opacity: float) -> None:
    paths = [(drop.path[drop.path[:, 1] < TOP], _HOLES[drop.hole - 1]) for drop in drops]
    lines = LineCollection([path for path, _ in paths], colors=[colour for _, colour in paths])
    lines.set(linewidth=width, alpha=opacity)
    ax.add_collection(lines, autolim=False)


def _densities(ax: Axes, x: Floats, densities: Floats, peak: float) -> None:
    for density, colour in zip(densities, _HOLES, strict=True):
        height = FLOOR + _DENSITY_HEIGHT * density / peak
        ax.fill_between(x, FLOOR, height, color=colour, alpha=0.2, linewidth=0)
        ax.plot(x, height, color=colour, linewidth=1.1)


_SAVED_STEP_PX = 10
_MAX_DOTS = 400


def heat_maps(maps: Sequence[tuple[World, str, Floats]]) -> Plot:
    """Draw a panel for each world, title and gaze map. The CSV file has every tenth pixel."""
    axes = _worlds(((world, title) for world, title, _ in maps), 4)
    y_px, x_px = np.mgrid[HEIGHT_PX:-1:-_SAVED_STEP_PX, : WIDTH_PX + 1 : _SAVED_STEP_PX]
    rows = []
    for ax, (world, title, density) in zip(axes, maps, strict=True):
        _heat(ax, density)
        place = {"x_image": x_px.ravel(), "y_image": y_px.ravel()}
        saved = density[::_SAVED_STEP_PX, ::_SAVED_STEP_PX].ravel()
        rows.append({"scene": world.name, "panel": title, **place, "density": saved})
    return Plot(figures_of(axes), long_columns(rows))


def gaze_traces(data: Dataset, worlds: Sequence[int]) -> Plot:
    """Draw one person's gaze on each world: the person with the median number of samples."""
    viewings = [(data.scenes[index], _typical_viewing(data, index)) for index in worlds]
    people = [data.people[gaze.person[0]] for _, gaze in viewings]
    titles = [
        (w, f"{w.name}, participant {who}") for (w, _), who in zip(viewings, people, strict=True)
    ]
    axes, rows = _worlds(titles, 3), []
    for ax, (world, gaze), person in zip(axes, viewings, people, strict=True):
        _heat(ax, density_map(to_image(np.column_stack([gaze.x, gaze.y]))))
        dots = np.argsort(gaze.time_s, kind="stable")[:: 1 + len(gaze.x) // _MAX_DOTS]
        x, y = gaze.x[dots], gaze.y[dots]
        ax.plot(x, y, color="0.3", linewidth=0.3, zorder=3)
        ax.scatter(x, y, s=6, c=np.arange(len(x)), cmap="autumn_r", linewidths=0, zorder=4)
        who = {"scene": world.name, "participant": person}
        rows.append(who | {"time_s": gaze.time_s[dots], "x": x, "y": y})
    return Plot(figures_of(axes), long_columns(rows))


def _typical_viewing(data: Dataset, world: int) -> GazeSamples:
    assert data.gaze is not None
    gaze = data.gaze.where(data.gaze.scene == world)
    gaze = gaze.where(on_picture(gaze.x, gaze.y))
    people, samples = np.unique(gaze.person, return_counts=True)
    gaze = gaze.where(gaze.person == people[np.argsort(samples)[len(people) // 2]])
    # Each viewing starts again from time 0. Only the first is drawn.
    return gaze.where(np.cumsum(np.diff(gaze.time_s, prepend=-np.inf) < 0) == 0)


def _heat(ax: Axes, density: Floats) -> None:
    """Draw a gaze map. It is darker and more opaque where gaze is denser."""
    level = np.maximum(density[::2, ::2], 0) / max(density.max(), 1e-300)
    colours = colormaps["GnBu_r"](0.75 * (1 - level))
    colours[..., 3] = 0.85 * level**0.7
    extent = scene_x(0.0), scene_x(float(WIDTH_PX)), scene_y(0.0), scene_y(float(HEIGHT_PX))
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    ax.imshow(colours, extent=extent, interpolation="none", zorder=2)
    ax.set(**limits)
