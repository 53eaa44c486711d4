"""The figure of a power analysis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from caromlab.services.pages.panels import LINE_IN, figures_of, new_panels
from caromlab.services.pages.style import NONE, series_style
from caromlab.services.power.result import DesignPower, PowerAnalysis

_GREYS = "#b0b0b0", "#808080", "#505050", "#101010"
_TICKS = 7


def power_curves(result: PowerAnalysis, designs: Sequence[DesignPower]) -> list[Figure]:
    """Power against the number of people, and against the number of trials."""
    by_people, by_trials = new_panels(2, height_in=2.9 + LINE_IN * len(result.lengths) / 2)
    for number, trials in enumerate(result.lengths):
        own = [it for it in designs if it.trials == trials]
        label = f"{trials} trials" + " (as written)" * (trials == result.trials)
        style = series_style(number) | {"markevery": 1 + len(own) // _TICKS}
        _curve(by_people, [it.people for it in own], own, label=label, **style)
    rising = max((it.people for it in designs if it.power.value < 0.99), default=0)
    by_trials.set_prop_cycle(color=_GREYS, marker=list("osD^"))
    shown = _spread([n for n in result.sizes if n <= rising] or result.sizes, len(_GREYS))
    for people in shown:
        own = [it for it in designs if it.people == people]
        _curve(by_trials, [it.trials for it in own], own, label=f"{people} people")
    _frame(by_people, "People", _spread(result.sizes, _TICKS), result.target)
    _frame(by_trials, "Trials for each person", _spread(result.lengths, _TICKS), result.target)
    return figures_of([by_people, by_trials])


def _curve(axes: Axes, x: list[int], designs: list[DesignPower], **style: Any) -> None:
    value, low, high = zip(*(it.power.as_dict().values() for it in designs), strict=True)
    (line,) = axes.plot(x, value, markersize=3.5, **style)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def _frame(axes: Axes, label: str, ticks: list[int], target: float) -> None:
    axes.axhline(target, color=NONE, linewidth=0.8, linestyle="--", zorder=0)
    axes.set(xscale="log", xlabel=label, ylim=(0, 1.02), ylabel="Power")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, columnspacing=1, borderaxespad=0)


def _spread(values: Sequence[int], most: int) -> list[int]:
    """Some of the sorted values, about evenly on a logarithmic scale."""
    if len(values) <= most:
        return list(values)
    aims = np.geomspace(values[0], values[-1], most)
    return sorted({values[int(np.abs(np.log(values / aim)).argmin())] for aim in aims})
