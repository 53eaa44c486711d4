"""The look of every figure: sized for a journal page, and legible without colour vision."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib.rcsetup import cycler

from caromlab.envs.graphics import picture as palette


def to_hex(colour: palette.Colour) -> str:
    return f"#{bytes(colour).hex()}"


PAGE_WIDTH_IN = 7.2
PANEL_WIDTH_IN = PAGE_WIDTH_IN / 2
"""A phone shows a panel of this width whole, with text of `FONT_PT` still readable."""
FONT_PT = 8
PEOPLE = "#222222"
MODELS = ("#0072b2", "#e69f00", "#cc79a7", "#56b4e9", "#009e73", "#d55e00", "#777777")
NONE = to_hex(palette.COVER)
_MARKERS, _LINES = "osD^vP<>X*p", ("-", "--", ":", "-.")

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": "#444444",
    "axes.linewidth": 0.7,
    "axes.prop_cycle": cycler(color=MODELS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # Finding a free place for each title is slow.
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8.5,
    "legend.fontsize": FONT_PT,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "svg.fonttype": "none",  # Text stays text, to be edited for a paper.
    "svg.hashsalt": "caromlab",  # The same figure gives the same bytes.
    "text.parse_math": False,  # A "$" in a scene's name is not a formula.
    "xtick.labelsize": FONT_PT,
    "xtick.major.size": 2.5,
    "xtick.major.width": 0.7,
    "ytick.labelsize": FONT_PT,
    "ytick.major.size": 2.5,
    "ytick.major.width": 0.7,
}


def paper_style() -> AbstractContextManager[None]:
    """Draw and save figures inside this context."""
    return matplotlib.rc_context(_STYLE)


def series_style(number: int) -> dict[str, Any]:
    """Choose a colour, a marker and a line style for a series. The first 154 all differ."""
    hollow = number // (len(MODELS) * len(_MARKERS)) % 2
    return {
        "color": MODELS[number % len(MODELS)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": _LINES[number // len(MODELS) % len(_LINES)],
        "fillstyle": "none" if hollow else "full",
    }
