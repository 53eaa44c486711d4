"""Parts that figures share."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.stats.measures import line_fit
from caromlab.envs.arrays import Floats
from caromlab.services.pages.page import format_cell
from caromlab.services.pages.style import NONE, PEOPLE


def scatter(ax: Axes, x: Floats, y: Floats, colour: str, label: str = "") -> None:
    ax.plot(x, y, "o", color=colour, markersize=3.2, markeredgewidth=0, alpha=0.6, label=label)


def diagonal(ax: Axes, through: float = 0.0) -> None:
    """Where the points of a perfect model would lie."""
    ax.axline((through, through), slope=1, color=NONE, linewidth=0.8, linestyle="--", zorder=0)


def fitted_line(ax: Axes, x: Floats, y: Floats) -> None:
    intercept, slope = line_fit(x, y)
    ends = np.array([x.min(), x.max()])
    ax.plot(ends, intercept + slope * ends, color=PEOPLE, linewidth=1)


def title(ax: Axes, text: str, **values: float) -> None:
    """A panel's title, with its statistics on a line below, clear of the points."""
    shown = ", ".join(f"{name} = {format_cell(value)}" for name, value in values.items())
    ax.set_title(f"{text}\n{shown}".strip().replace("= -", "= \N{MINUS SIGN}"))


def scene_names(data: Dataset, scenes: Sequence[int] | None = None) -> list[str]:
    return [data.scenes[i].name for i in (range(len(data.scenes)) if scenes is None else scenes)]
