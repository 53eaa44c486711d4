"""The leaderboard's figures."""

import functools
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from caromlab.agents.bench.boards import Board, Standing
from caromlab.agents.data.analysis import measure_label
from caromlab.envs.arrays import Floats
from caromlab.envs.responses.base import Action, ResponseType
from caromlab.envs.responses.keys import HeldKeys
from caromlab.envs.responses.pointer import Point, Rating
from caromlab.services.pages import style
from caromlab.services.pages.panels import show_picture

_COLOURS = {"people": style.PEOPLE, "agent": style.MODELS[0]}
_FEW_MOMENTS = 10
_TRUE = style.MODELS[1]


def ranking(standing: Standing, named: Collection[str]) -> str:
    """Each agent's main figures with their intervals. The named agents stand out."""
    agents = list(standing.entries)
    ends = np.cumsum([len(board.places) for board in standing.boards])[:-1]
    skill, likeness = list(standing.entries[agents[0]].skill), standing.headline
    keys = [*likeness[:3], skill[0]] if likeness else skill[:-1]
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
            axes.set_xlabel(measure_label(key))
            axes.grid(axis="y", color="#eeeeee")
            for end in ends:
                axes.axhline(end - 0.5, color=style.NONE, linewidth=0.5)
        panels[0].set_yticks(range(len(agents)), [_short(agent) for agent in agents])
        panels[0].set_ylim(len(agents) - 0.5, -0.5)
        return style.to_svg(figure)


def costs(standing: Standing, board: Board, named: Collection[str]) -> str:
    """Skill against simulations, for the agents that report them. Empty if fewer than two do."""
    key, skills = standing.ranked_by, {a: standing.entries[a].skill for a in board.places}
    points = {a: (s["simulations"].value, s[key].value) for a, s in skills.items()}
    if len(points := {a: at for a, at in points.items() if np.isfinite(at).all()}) < 2:
        return ""
    with style.paper_style():
        figure = style.new_figure(height_in=2.2)
        axes = figure.subplots()
        for index, (agent, at) in enumerate(points.items()):
            marker, size = "osD^vP<>X*"[index % 10], 7 if agent in named else 5
            axes.plot(
                *at, marker, color=f"C{index}", ms=size, label=f" {_short(agent)}", clip_on=False
            )
        axes.set_xscale("symlog", linthresh=1)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set(xlabel="simulations for each scene", ylabel=measure_label(key), xlim=(-0.2, None))
        figure.legend(loc="outside right center")
        return style.to_svg(figure)


def least_alike(standing: Standing, agent: str, scenes: Sequence[int]) -> str:
    """Each scene, with what people and the agent did on it."""
    data, belief = standing.loaded.data, standing.entries[agent].belief
    with style.paper_style():
        figure = style.new_figure(height_in=3.3)
        panels = figure.subplots(2, len(scenes), squeeze=False, height_ratios=(5, 3))
        for (above, below), scene in zip(panels.T, scenes, strict=True):
            show_picture(above, picture := data.task.draw(data.scenes[scene], path=True))
            above.set_title(_short(standing.loaded.title(scene)))
            rows = data.rows_of(scene)
            both = {"people": data.shares[rows], "agent": belief[rows]}
            answers = _Answers(both, data.time_s[rows], data.answers[scene], picture.y_up)
            _draw_answers(data.task.response, below, answers)
        for axes in panels[1, 1:]:
            axes.set_ylabel("")
        handles, names = panels[1, 0].get_legend_handles_labels()
        figure.legend(handles, names, loc="outside lower center", ncols=len(names))
        return style.to_svg(figure)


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
            axes.plot(answers.time_s, p[:, outcome], line + dots, c=colour, label=f"{who}: {key}")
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


def _short(name: str) -> str:
    return name if len(name) <= 36 else f"\N{HORIZONTAL ELLIPSIS}{name[-35:]}"
