"""The leaderboard's figures."""

from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.figure import Figure

from caromlab.agents.bench.results import Standing
from caromlab.agents.data.dataset import Dataset
from caromlab.envs.arrays import Floats
from caromlab.envs.shapes import draw
from caromlab.services.leaderboard.tables import headline, label
from caromlab.services.pages import style
from caromlab.services.reports.pictures import show_picture
from caromlab.services.tasks.bumper.time_courses import time_courses


def ranking(standing: Standing, named: Collection[str]) -> str:
    """Each agent's main figures with their intervals. The named agents stand out."""
    agents = list(standing.entries)
    skill, likeness = list(standing.entries[agents[0]].skill), headline(standing)
    keys = [skill[0], *likeness[:3]] if likeness else skill[:-1]
    with style.paper_style():
        figure = style.new_figure(height_in=0.7 + 0.21 * len(agents))
        panels = figure.subplots(1, len(keys), sharey=True, squeeze=False)[0]
        for axes, key in zip(panels, keys, strict=True):
            for place, (agent, entry) in enumerate(standing.entries.items()):
                value, colour = (
                    entry.figures[key],
                    style.MODELS[0] if agent in named else style.NONE,
                )
                axes.plot([value.low, value.high], [place, place], color=colour)
                axes.plot(value.value, place, "o", color=colour, markersize=4)
            mark = (
                standing.people[key].value if key in standing.people else standing.ceilings.get(key)
            )
            if mark is not None:
                axes.vlines(mark, -1, len(agents), color=style.PEOPLE, linestyle=":", linewidth=1)
            axes.set_xlabel(label(key))
            axes.grid(axis="y", color="#eeeeee")
        panels[0].set_yticks(range(len(agents)), [_short(agent) for agent in agents])
        panels[0].set_ylim(len(agents) - 0.5, -0.5)
        return style.to_svg(figure)


def least_alike(standing: Standing, agent: str, scenes: Sequence[int]) -> str:
    """Each scene, with what people and the agent did on it."""
    data = standing.loaded.data
    draw_scenes = _choices if len(data.time_s) == len(data.scenes) else _time_courses
    with style.paper_style():
        return style.to_svg(draw_scenes(data, standing.entries[agent].belief, scenes))


def _time_courses(data: Dataset, belief: Floats, scenes: Sequence[int]) -> Figure:
    return time_courses(data, belief, scenes).figure


def _choices(data: Dataset, belief: Floats, scenes: Sequence[int]) -> Figure:
    figure, places = style.new_figure(height_in=3.0), np.arange(belief.shape[1])
    panels = figure.subplots(2, len(scenes), squeeze=False, height_ratios=(5, 3))
    for (above, below), scene in zip(panels.T, scenes, strict=True):
        show_picture(above, draw(data.task.name, data.scenes[scene]))
        above.set_title(data.scenes[scene].name)
        below.bar(places - 0.19, data.shares[scene], 0.36, color=style.PEOPLE, label="people")
        below.bar(places + 0.19, belief[scene], 0.36, color=style.MODELS[0], label="agent")
        names = list(data.task.response.outcomes)
        names[data.answers[scene]] += " (true)"
        below.set(xticks=places, xticklabels=names, ylim=(0, 1), yticks=(0, 0.5, 1))
    panels[1, 0].set_ylabel("share of choices")
    figure.legend(*panels[1, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _short(name: str) -> str:
    return name if len(name) <= 28 else f"\N{HORIZONTAL ELLIPSIS}{name[-27:]}"
