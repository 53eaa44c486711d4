"""The leaderboard's figures."""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from caromlab.agents.bench.boards import Standing
from caromlab.agents.data.analysis import measure_label
from caromlab.envs.arrays import Floats
from caromlab.envs.responses.base import Action, ResponseType
from caromlab.envs.responses.keys import HeldKeys
from caromlab.envs.responses.pointer import Point, Rating
from caromlab.services.pages import panels, style
from caromlab.services.pages.names import wrap

_COLOURS = {"people": style.PEOPLE, "agent": style.MODELS[0]}
_FEW_MOMENTS, _TITLE_EM = 10, 30
_TRUE = style.MODELS[1]


def ranking(standing: Standing, named: Collection[str]) -> list[Figure]:
    """Draw each agent's main figures with their intervals. The user's agents stand out."""
    agents = list(standing.entries)
    ends = np.cumsum([len(board.places) for board in standing.boards])[:-1]
    skill, likeness = list(standing.entries[agents[0]].skill), standing.headline
    keys = [*likeness[:3], skill[0]] if likeness else skill[:-1]
    row, places = panels.named_rows(agents, list(map(measure_label, keys)))
    for axes, key in zip(row, keys, strict=True):
        for y, (agent, entry) in zip(places, standing.entries.items(), strict=True):
            value, colour = entry.figures[key], style.MODELS[0] if agent in named else style.NONE
            axes.plot([value.low, value.high], [y, y], color=colour)
            axes.plot(value.value, y, "o", color=colour, markersize=4)
        mark = standing.people[key].value if key in standing.people else standing.ceilings.get(key)
        if mark is not None:
            axes.vlines(mark, 0, axes.get_ylim()[0], color=style.PEOPLE, linestyle=":", linewidth=1)
        axes.grid(axis="y", color="#eeeeee")
        for end in ends:
            axes.axhline(places[end - 1 : end + 1].mean(), color=style.NONE, linewidth=0.5)
    return panels.figures_of(row)


def costs(
    points: Mapping[str, tuple[float, float]], measure: str, named: Collection[str]
) -> list[Figure]:
    """Plot each agent's skill against the number of simulations that it ran."""
    (axes,) = panels.new_panels(1, height_in=2.3)
    series: dict[str, dict[str, Any]] = {
        agent: style.series_style(number) | {"ms": 7 if agent in named else 5, "linestyle": ""}
        for number, agent in enumerate(points)
    }
    for agent, at in points.items():
        axes.plot(*at, clip_on=False, **series[agent])
    axes.set_xscale("symlog", linthresh=1)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="simulations for each scene", ylabel=measure_label(measure), xlim=(-0.2, None))
    return [*panels.figures_of([axes]), panels.legend(series)]


def least_alike(standing: Standing, agent: str, scenes: Sequence[int]) -> Iterator[Figure]:
    """Draw each of these scenes, with what people and the agent did on it."""
    data, belief = standing.loaded.data, standing.entries[agent].belief
    for scene in scenes:
        figure = panels.new_figure(height_in=2.2)
        left, right = figure.subplots(1, 2)
        panels.show_picture(left, picture := data.task.draw(data.scenes[scene], path=True))
        figure.suptitle(wrap(standing.loaded.title(scene), _TITLE_EM), fontsize=style.FONT_PT)
        rows = data.rows_of(scene)
        both = {"people": data.shares[rows], "agent": belief[rows]}
        answers = _Answers(both, data.time_s[rows], data.answers[scene], picture.y_up)
        _draw_answers(data.task.response, right, answers)
        yield figure
    handles, names = right.get_legend_handles_labels()
    key = Figure(figsize=(style.PANEL_WIDTH_IN, panels.LINE_IN * (len(names) + 1)))
    key.legend(handles, names, loc="center", ncols=2, columnspacing=1)
    yield key


class _Answers(NamedTuple):
    """How one scene was answered."""

    beliefs: dict[str, Floats]
    """People's shares and the agent's beliefs, with a row for each decision."""
    time_s: Floats
    true: Action
    y_up: bool


@functools.singledispatch
def _draw_answers(response: ResponseType, axes: Axes, answers: _Answers) -> None:
    places, names = np.arange(len(response.outcomes)), list(response.outcomes)
    for (who, p), shift in zip(answers.beliefs.items(), (-0.19, 0.19), strict=True):
        axes.bar(places + shift, p[-1], 0.36, color=_COLOURS[who], label=who)
    names[response.outcomes_of([answers.true])[0]] += "\n(true)"
    axes.set(xticks=places, xticklabels=names, ylim=(0, 1), yticks=(0, 0.5, 1), ylabel="share")


@_draw_answers.register
def _(response: HeldKeys, axes: Axes, answers: _Answers) -> None:
    for (who, p), line in zip(answers.beliefs.items(), ("-", "--"), strict=True):
        for place, key in enumerate(response.keys):
            rgb = response.colours()[outcome := response.decode(key)]
            colour = style.to_hex(rgb) if rgb else f"C{place}"
            dots = "." * (len(p) < _FEW_MOMENTS)
            axes.plot(answers.time_s, p[:, outcome], dots + line, c=colour, label=f"{who}: {key}")
    label = f"time (s); {response.encode(answers.true)} is true"
    axes.set(xlabel=label, ylim=(-0.03, 1.03), yticks=(0, 0.5, 1), ylabel="share holding")


@_draw_answers.register
def _(response: Point | Rating, axes: Axes, answers: _Answers) -> None:
    varies = response.high > response.low
    centres, true = response.centres[:, varies].T, np.ravel(answers.true)[varies]
    low, high = response.low[varies], response.high[varies]
    if len(centres) == 1:
        for who, p in answers.beliefs.items():
            axes.step(centres[0], p[-1], where="mid", color=_COLOURS[who], label=who)
        axes.axvline(true[0], color=_TRUE, linestyle=":", label="true")
        axes.set(xlim=(low[0], high[0]), ylim=(0, None), ylabel="share")
        return
    for who, p in answers.beliefs.items():
        axes.scatter(centres[0], centres[1], 150 * p[-1], c=_COLOURS[who], alpha=0.6, linewidths=0)
        axes.plot([], "o", color=_COLOURS[who], alpha=0.6, label=f"{who} (area is the share)")
    axes.plot(*true, "+", color=_TRUE, label="true")
    ends = (low[1], high[1]) if answers.y_up else (high[1], low[1])
    axes.set(xlim=(low[0], high[0]), ylim=ends, aspect="equal")
