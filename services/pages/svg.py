"""Turn Matplotlib figures into SVG text, and join several into one file."""

import io
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

from caromlab.services.pages.style import PAGE_WIDTH_IN

_PT_PER_IN, _IMAGE_DPI = 72, 200
_HEIGHT_EM, _DESCENT_EM = 0.93, 0.21


class Svg(NamedTuple):
    text: str
    width_pt: float
    height_pt: float
    smallest_font_pt: float
    """A page never shows the figure so small that this font cannot be read."""


def to_svg(figure: Figure) -> Svg:
    """Draw a figure once. `savefig` would draw it twice, and set up a renderer each time."""
    figure.set_dpi(_PT_PER_IN)
    width, height = map(float, figure.get_size_inches() * _PT_PER_IN)
    text = io.StringIO()
    figure.draw(renderer := _Canvas(figure, _Renderer(width, height, text)).get_renderer())
    renderer.finalize()  # type: ignore[no-untyped-call]
    return Svg(text.getvalue(), width, height, renderer.smallest_font_pt)


def join(panels: Sequence[Svg]) -> str:
    """Join panels in rows into one SVG file, which is at most as wide as a journal's page."""
    parts, width, top = [], 0.0, 0.0
    for row in _rows(panels):
        left = 0.0
        for panel in row:
            content = panel.text.partition("<svg ")[2].partition(">")[2].rpartition("</svg>")[0]
            parts.append(f'<g transform="translate({left:g} {top:g})">{content}</g>\n')
            left += panel.width_pt
        width, top = max(width, left), top + max(panel.height_pt for panel in row)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<svg xmlns="http://www.w3.org/2000/svg" '
        f'xmlns:xlink="http://www.w3.org/1999/xlink" width="{width:g}pt" height="{top:g}pt" '
        f'viewBox="0 0 {width:g} {top:g}">\n{"".join(parts)}</svg>\n'
    )


def _rows(panels: Sequence[Svg]) -> Iterator[list[Svg]]:
    row: list[Svg] = []
    for panel in panels:
        if row and sum(each.width_pt for each in (*row, panel)) > PAGE_WIDTH_IN * _PT_PER_IN + 1:
            yield row
            row = []
        row.append(panel)
    yield row


class _Renderer(RendererSVG):
    """The browser draws the text with its own fonts, so here it only needs to be measured."""

    def __init__(self, width: float, height: float, file: io.StringIO) -> None:
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        super().__init__(width, height, file, image_dpi=_IMAGE_DPI, metadata=metadata)  # type: ignore[no-untyped-call]
        self.smallest_font_pt = float("inf")

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: object
    ) -> tuple[float, float, float]:
        size = prop.get_size_in_points()
        self.smallest_font_pt = min(self.smallest_font_pt, size)
        return size * sum(map(_advance_em, s)), size * _HEIGHT_EM, size * _DESCENT_EM

    def open_group(self, s: str, gid: str | None = None) -> None:
        """Groups get no id, since the ids of joined panels would clash."""
        self.writer.start("g")  # type: ignore[no-untyped-call]


class _Canvas(FigureCanvasSVG):
    """Makes the figure's layout measure with the renderer that draws it."""

    def __init__(self, figure: Figure, renderer: _Renderer) -> None:
        super().__init__(figure)
        self._renderer = renderer

    def get_renderer(self) -> _Renderer:
        return self._renderer


@cache
def _advance_em(character: str) -> float:
    """Return a character's width. One that the font lacks, such as a Chinese one, gets 1 em."""
    font = get_font(findfont(FontProperties()))
    if not font.get_char_index(ord(character)):
        return 1.0
    font.set_size(_PT_PER_IN, _PT_PER_IN)
    glyph = font.load_char(ord(character), LoadFlags.NO_HINTING)
    return glyph.linearHoriAdvance / 65536 / _PT_PER_IN
