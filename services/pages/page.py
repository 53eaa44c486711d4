"""The blocks that a page is made of, and the text of a table's cells."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from caromlab.agents.stats.bootstrap import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from caromlab.services.pages.svg import Svg


class Heading(NamedTuple):
    text: str


class Text(NamedTuple):
    text: str


class Notice(NamedTuple):
    """A highlighted message that a reader must not miss."""

    text: str


class Code(NamedTuple):
    """Text whose lines and spaces are kept."""

    text: str


class Item(NamedTuple):
    """One point of a checklist. `passed` is None if it could not be decided."""

    passed: bool | None
    mark: str
    title: str
    text: str
    details: Sequence[str]


class Checklist(NamedTuple):
    items: Sequence[Item]


class Formatted(NamedTuple):
    """A cell with a text of its own. The page shows the text, and JSON has the value."""

    value: object
    text: str


class ResultTable(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    """Cells are shown by `format_cell`."""
    caption: str = ""
    names: int = 1
    """How many of the first columns name a row. A table that is split repeats them."""

    def text_columns(self) -> list[bool]:
        """Say for each column whether it holds words, and so is aligned to the left."""
        return [any(_is_words(row[i]) for row in self.rows) for i in range(len(self.columns))]


@dataclass(frozen=True)
class Chart:
    """Panels with one caption. They stand side by side, or below each other on a phone."""

    draw: Callable[[], Iterable["Figure"]]
    """Makes a figure for each panel. It is called only if the chart is shown or saved."""
    caption: str

    @cached_property
    def panels(self) -> list["Svg"]:
        from caromlab.services.pages.style import paper_style  # Only drawing needs Matplotlib.
        from caromlab.services.pages.svg import to_svg

        with paper_style():
            return list(map(to_svg, self.draw()))


class Gallery(NamedTuple):
    """Pictures side by side, each a PNG file's bytes with its caption."""

    pictures: Iterable[tuple[bytes, str]]
    small: bool = False


class Details(NamedTuple):
    """Blocks that stay hidden until the reader clicks on their summary."""

    summary: str
    blocks: Sequence["Block"]


Block = Heading | Text | Notice | Code | Checklist | ResultTable | Chart | Gallery | Details


def format_cell(value: object) -> str:
    """Return the text of a table's cell.

    A number gets about three digits, and an estimate also gets its interval. A missing value is
    shown as a dash.
    """
    if isinstance(value, Formatted):
        return value.text
    if isinstance(value, Estimate):
        if math.isnan(value.value) or math.isnan(value.low):
            return format_cell(value.value)
        digits = _decimals(max(abs(value.value), abs(value.low), abs(value.high)))
        return f"{value.value:.{digits}f} [{value.low:.{digits}f}, {value.high:.{digits}f}]"
    if isinstance(value, float) and 1e-15 < abs(value) < 5e-4:
        return f"{value:.1e}"
    if isinstance(value, float):
        return "\N{EN DASH}" if math.isnan(value) else f"{value:.{_decimals(value)}f}"
    return "\N{EN DASH}" if value is None else str(value)


def format_briefly(estimate: Estimate) -> str:
    """Format an estimate as its value and half the width of its interval, for a terminal."""
    value, half = format_cell(estimate.value), (estimate.high - estimate.low) / 2
    if math.isnan(estimate.value + half):
        return value
    return f"{value} \N{PLUS-MINUS SIGN}{half:.{min(2, _decimals(estimate.value))}f}"


def _is_words(cell: object) -> bool:
    text = cell.text if isinstance(cell, Formatted) else cell
    return isinstance(text, str) and re.match(r"[-+]?\d|\W?$", text) is None


def _decimals(value: float) -> int:
    return 3 if abs(value) < 10 else 1 if abs(value) < 1000 else 0
