"""The look of every figure: sized for a journal page, and legible without colour vision."""

import io
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from caromlab.envs.graphics import picture as palette


def to_hex(colour: palette.Colour) -> str:
    return f"#{bytes(colour).hex()}"


PAGE_WIDTH_IN = 7.2
PEOPLE = "#222222"
MODELS = ("#0072b2", "#e69f00", "#cc79a7", "#56b4e9", "#009e73", "#d55e00", "#777777")
NONE = to_hex(palette.COVER)

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": "#444444",
    "axes.linewidth": 0.7,
    "axes.prop_cycle": cycler(color=MODELS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8.5,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "savefig.dpi": 200,
    "svg.fonttype": "none",  # Text stays text, to be edited for a paper.
    "svg.hashsalt": "caromlab",  # The same figure gives the same bytes.
    "text.parse_math": False,  # A "$" in a scene's name is not a formula.
    "xtick.labelsize": 8,
    "xtick.major.size": 2.5,
    "xtick.major.width": 0.7,
    "ytick.labelsize": 8,
    "ytick.major.size": 2.5,
    "ytick.major.width": 0.7,
}


def paper_style() -> AbstractContextManager[None]:
    """Draw and save figures inside this context."""
    return matplotlib.rc_context(_STYLE)


def new_figure(width_in: float = PAGE_WIDTH_IN, height_in: float = 3.0) -> Figure:
    """A figure that lays itself out, and needs no window system."""
    return Figure(figsize=(width_in, height_in), layout="constrained")


def to_svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()
