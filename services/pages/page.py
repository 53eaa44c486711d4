"""One self-contained HTML page, made of a few kinds of block. All text is escaped."""

import base64
import math
import os
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from caromlab.agents.stats.bootstrap import Estimate


class Heading(NamedTuple):
    text: str


class Text(NamedTuple):
    text: str


class Notice(NamedTuple):
    """What a reader must not miss."""

    text: str


class Code(NamedTuple):
    """Text whose lines and spaces are kept."""

    text: str


class ResultTable(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    """Cells are shown by `format_cell`."""
    caption: str = ""

    def text_columns(self) -> list[bool]:
        """Which columns hold words, and so are set flush left."""
        return [any(_is_words(row[i]) for row in self.rows) for i in range(len(self.columns))]


class Chart(NamedTuple):
    svg: str
    caption: str


class Gallery(NamedTuple):
    """Pictures side by side, each a PNG file's bytes with its caption."""

    pictures: Sequence[tuple[bytes, str]]
    small: bool = False


class Details(NamedTuple):
    """Blocks that are folded away until asked for."""

    summary: str
    blocks: Sequence["Block"]


Block = Heading | Text | Notice | Code | ResultTable | Chart | Gallery | Details


def write_page(
    path: str | os.PathLike[str], title: str, blocks: Iterable[Block], subtitle: str = ""
) -> None:
    """Write a page that needs no other file, no script and no network."""
    page = _template().render(
        title=title, subtitle=subtitle, blocks=list(blocks), version=version("caromlab")
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(page, encoding="utf-8")


def blocks_html(blocks: Iterable[Block]) -> str:
    """Blocks without a page around them, for a notebook."""
    module: Any = _template().module
    return str(module.show(list(blocks)))


def format_cell(value: object) -> str:
    """Numbers get about three digits, estimates their interval, and what is undefined a dash."""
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
    """A value and half the width of its interval, for a narrow terminal."""
    value, half = format_cell(estimate.value), (estimate.high - estimate.low) / 2
    if math.isnan(estimate.value + half):
        return value
    return f"{value} \N{PLUS-MINUS SIGN}{half:.{min(2, _decimals(estimate.value))}f}"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"cell": format_cell, "kind": _kind, "svg_uri": _svg_uri}
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.from_string((files(__package__) / "page.html").read_text("utf-8"))


def _is_words(cell: object) -> bool:
    return isinstance(cell, str) and re.match(r"[-+]?\d|\W?$", cell) is None


def _decimals(value: float) -> int:
    return 3 if abs(value) < 10 else 1 if abs(value) < 1000 else 0


def _kind(block: Block) -> str:
    return type(block).__name__


def _svg_uri(svg: str) -> str:
    # As an image, a figure can run no script and its ids cannot clash with another's.
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
