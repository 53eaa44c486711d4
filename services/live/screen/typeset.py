"""Sets text in any script: breaks it into lines and pages, fits it to a space, and draws it."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pygame
from fontTools.ttLib import TTFont, TTLibError  # type: ignore[import-untyped]
from fontTools.unicodedata import script  # type: ignore[import-untyped]

from caromlab.envs.errors import InputError
from caromlab.services.live.screen.bidi import MARKS, is_right_to_left, visual_runs
from caromlab.services.live.screen.form import PAGE, Area, FormLabel, TextSpace

LINE_SPACING = 1.5
_SMALLEST = 1.6
"""The smallest size that counts as readable. It is 10 pixels on a screen of 800 x 600."""
_BUILT_IN = str(Path(pygame.__file__).with_name(pygame.font.get_default_font()))
_OF_ANY_SCRIPT = "Zyyy", "Zinh", "Zzzz"
_JOINERS = "\u200c\u200d"
_OPENING, _CLOSING = ("Ps", "Pi"), ("Pe", "Pf", "Po", "Lm")


class _Run(NamedTuple):
    """What SDL_ttf can shape in one call."""

    text: str
    font: str
    script: str
    right_to_left: bool


class Typesetter:
    """Measures and draws text. Sizes are in hundredths of the screen's height.

    Characters that the given font lacks come from the built-in font, since many fonts for other
    scripts have no Latin letters for the names of keys.
    """

    def __init__(self, font: str, size_px: tuple[int, int]) -> None:
        pygame.font.init()
        self.width_px, self.unit = size_px[0], size_px[1] / 100
        self._open = functools.cache(pygame.font.Font)
        self._width = functools.lru_cache(maxsize=2**14)(self._measure)
        self._draw_line = functools.lru_cache(maxsize=160)(self._draw)
        self._draw_page = functools.lru_cache(maxsize=16)(self._draw)
        try:
            self._characters = {path: _characters(path) for path in (font, _BUILT_IN) if path}
            self._width("test", PAGE.size)
        except (OSError, TTLibError, pygame.error) as error:
            raise InputError(f"window.font: {error}") from None

    def missing(self, text: str) -> list[str]:
        """The characters that would be drawn as empty boxes."""
        used = dict.fromkeys(unicodedata.normalize("NFC", text))
        visible = (c for c in used if unicodedata.category(c) not in ("Cc", "Cf"))
        known = self._characters.values()
        return [c for c in visible if not (c.isspace() or any(c in font for font in known))]

    def label(self, text: str, room: TextSpace) -> FormLabel:
        return FormLabel(
            text, Area(0, 0, room.width * self.width_px, room.height * self.unit), room[0]
        )

    def height_px(self, lines: int, size: float) -> float:
        return lines * LINE_SPACING * size * self.unit

    def wrap(self, text: str, size: float, width_px: float) -> list[str]:
        """The lines of a text. Each keeps the direction of its paragraph."""
        lines = []
        for paragraph in unicodedata.normalize("NFC", text).splitlines():
            turned = is_right_to_left(paragraph)
            for line in self._break(paragraph, size, width_px):
                lines.append(line if is_right_to_left(line) == turned else MARKS[turned] + line)
        return lines

    def fits(self, label: FormLabel) -> bool:
        return self._fit(label)[0] >= min(_SMALLEST, label.size)

    def pages(self, text: str) -> list[str]:
        """A text that has the screen to itself, in as many pages as it needs."""
        lines = self.wrap(text, PAGE.size, PAGE.width * self.width_px)
        pages = paginate(lines, int(PAGE.height / (LINE_SPACING * PAGE.size)))
        return ["\n".join(page) for page in pages] if len(pages) > 1 else [text]

    def draw(self, label: FormLabel) -> pygame.Surface:
        """A label's text, with a margin above and below for tall letters."""
        is_large = "\n" in label.text or not label.centred
        return (self._draw_page if is_large else self._draw_line)(label)

    def _fit(self, label: FormLabel) -> tuple[float, list[str]]:
        size = label.size
        while True:
            lines = self.wrap(label.text, size, label.area.width)
            if self.height_px(len(lines), size) <= label.area.height + 0.5 or size < 1:
                return size, lines
            size *= 0.93

    def _break(self, paragraph: str, size: float, width_px: float) -> Iterator[str]:
        line, used_px = "", 0.0
        for word in _words(paragraph):
            too_long = self._width(word.rstrip(), size) > width_px
            for part in clusters(word) if too_long else [word]:
                if line.strip() and used_px + self._width(part.rstrip(), size) > width_px:
                    yield line.rstrip()
                    line, used_px = "", 0.0
                line, used_px = line + part, used_px + self._width(part, size)
        yield line.rstrip()

    def _draw(self, label: FormLabel) -> pygame.Surface:
        size, lines = self._fit(label)
        widths = [self._width(line, size) for line in lines]
        width = max(widths, default=0) if label.centred else label.area.width
        surface = pygame.Surface((width, self.height_px(len(lines) + 1, size)), pygame.SRCALPHA)
        for number, (line, line_px) in enumerate(zip(lines, widths, strict=True)):
            x = (width - line_px) * (0.5 if label.centred else is_right_to_left(line))
            baseline = self.height_px(number + 1, size) + 0.35 * size * self.unit
            for run in self._runs(line):
                font = self._font(run, size)
                if run_px := font.size(run.text)[0]:
                    drawn = font.render(run.text, True, label.colour)
                    surface.blit(drawn, (x, baseline - font.get_ascent()))
                x += run_px
        return surface

    def _measure(self, line: str, size: float) -> int:
        return sum(self._font(run, size).size(run.text)[0] for run in self._runs(line))

    def _font(self, run: _Run, size: float) -> pygame.font.Font:
        font = self._open(run.font, max(6, round(size * self.unit)))
        font.set_script(run.script)
        font.set_direction(pygame.DIRECTION_RTL if run.right_to_left else pygame.DIRECTION_LTR)
        return font

    def _runs(self, line: str) -> Iterator[_Run]:
        """Split a line into runs of one font, script and direction, from left to right."""
        for text, turned in visual_runs(line):
            groups = groupby(self._styled(text), lambda styled: styled[1:])
            runs = [
                _Run("".join(styled[0] for styled in group), font, code, turned)
                for (font, code), group in groups
            ]
            yield from runs[:: -1 if turned else 1]

    def _styled(self, text: str) -> Iterator[tuple[str, str, str]]:
        """Each character that takes part in drawing, with its font and its script."""
        own_scripts = (script(c) for c in text if script(c) not in _OF_ANY_SCRIPT)
        code, font = next(own_scripts, "Latn"), _BUILT_IN
        for character in text:
            if character not in _JOINERS:
                having = [path for path, known in self._characters.items() if character in known]
                if character.isspace() and (not having or character < " "):
                    character, having = " ", [font]
                elif unicodedata.category(character) in ("Cc", "Cf", "Cs"):
                    continue
                font = having[0] if having else _BUILT_IN
                code = code if script(character) in _OF_ANY_SCRIPT else script(character)
            yield character, font, code


def paginate(lines: list[str], per_page: int) -> list[list[str]]:
    """A page ends between paragraphs if that leaves at most a third of it empty."""
    pages, start = [], 0
    while start < len(lines):
        if not lines[start].strip("".join(MARKS)):
            start += 1
            continue
        end = start + per_page
        if end < len(lines):
            end = next((n for n in range(end, end - per_page // 3, -1) if not lines[n]), end)
        pages.append(lines[start:end])
        start = end
    return pages


def clusters(text: str) -> list[str]:
    """The letters of a text, each with its accents."""
    letters: list[str] = []
    for character in text:
        if letters and unicodedata.category(character).startswith("M"):
            letters[-1] += character
        else:
            letters.append(character)
    return letters


def _words(paragraph: str) -> Iterator[str]:
    """The pieces between which a line may break."""
    for word in re.split(r"(?<=[ \t\u200b\u3000])(?![ \t])|(?<=[^\W\d]-)(?=\w)", paragraph):
        start = 0
        for at in range(1, len(word)):
            if _breaks_between(word[at - 1], word[at]):
                yield word[start:at]
                start = at
        yield word[start:]


def _breaks_between(before: str, after: str) -> bool:
    """Whether Chinese or Japanese text, which has no spaces, may break between two characters."""
    is_wide = any(unicodedata.east_asian_width(c) in "WF" for c in (before, after))
    held = unicodedata.category(before) in _OPENING or unicodedata.category(after) in _CLOSING
    return is_wide and not (held or after.isspace() or unicodedata.combining(after))


@functools.cache
def _characters(path: str) -> frozenset[str]:
    """Return the characters that a font file has, which pygame cannot report."""
    with Path(path).open("rb") as file:
        return frozenset(map(chr, TTFont(file, fontNumber=0, lazy=True).getBestCmap() or ()))
