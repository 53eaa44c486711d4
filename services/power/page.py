"""A power analysis as a page."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from caromlab.services.pages.page import Block, Chart, Details, Heading, Notice, Text
from caromlab.services.pages.style import NONE, new_figure, paper_style, to_svg
from caromlab.services.power.result import DesignPower, PowerAnalysis

_GREYS = "#b0b0b0", "#808080", "#505050", "#101010"
_TICKS = 7


def page_blocks(result: PowerAnalysis) -> Iterator[Block]:
    *powers, needed = result.tables
    yield Text(result.conclusion)
    yield from map(Notice, result.notes)
    yield from map(Text, result.description)
    for expected, table in zip(result.expected, powers, strict=True):
        yield Heading("Power" if len(powers) == 1 else f"When {expected.model} made the data")
        caption = "Bands are 95% Monte Carlo intervals. The dashed line is the target."
        with paper_style():
            svg = _figure(result, [it for it in result.designs if it.model == expected.model])
        yield from (Chart(svg, caption), table)
    yield from (Heading("People needed"), needed)
    yield Details("Every design", list(result.power_tables(result.sizes)))
    yield Heading("Method")
    yield Text(
        f"{result.simulated:,} simulated people went through the whole study, and studies of each"
        " size were drawn from those who finished. Practice and catch trials are left out. Fewer"
        " trials are the first ones of each block and level, and more trials repeat the scenes. The"
        " intervals cover only the error of simulation, and not that of the model. Simulated people"
        " neither learn nor tire."
    )


def _figure(result: PowerAnalysis, designs: Sequence[DesignPower]) -> str:
    figure = new_figure(height_in=3.2)
    by_people, by_trials = figure.subplots(1, 2, sharey=True)
    for trials in result.lengths:
        own = [it for it in designs if it.trials == trials]
        label = f"{trials} trials" + " (as written)" * (trials == result.trials)
        _curve(by_people, [it.people for it in own], own, label, "-")
    rising = max((it.people for it in designs if it.power.value < 0.99), default=0)
    by_trials.set_prop_cycle(color=_GREYS)
    for people in _spread([n for n in result.sizes if n <= rising] or result.sizes, len(_GREYS)):
        own = [it for it in designs if it.people == people]
        _curve(by_trials, [it.trials for it in own], own, f"{people} people", "o-")
    _frame(by_people, "People", _spread(result.sizes, _TICKS), result.target)
    _frame(by_trials, "Trials for each person", _spread(result.lengths, _TICKS), result.target)
    by_people.set(ylim=(0, 1.02), ylabel="Power")
    by_people.yaxis.set_major_formatter(PercentFormatter(1))
    return to_svg(figure)


def _curve(axes: Axes, x: list[int], designs: list[DesignPower], label: str, style: str) -> None:
    value, low, high = zip(*(it.power.as_dict().values() for it in designs), strict=True)
    (line,) = axes.plot(x, value, style if len(x) > 1 else "o", label=label, markersize=3)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def _frame(axes: Axes, label: str, ticks: list[int], target: float) -> None:
    axes.axhline(target, color=NONE, linewidth=0.8, linestyle="--", zorder=0)
    axes.set(xscale="log", xlabel=label)
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def _spread(values: Sequence[int], most: int) -> list[int]:
    """Some of the sorted values, about evenly on a logarithmic scale."""
    if len(values) <= most:
        return list(values)
    aims = np.geomspace(values[0], values[-1], most)
    return sorted({values[int(np.abs(np.log(values / aim)).argmin())] for aim in aims})
