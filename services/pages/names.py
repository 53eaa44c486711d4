"""Fit users' names into tables and figures, and keep different ones apart."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from caromlab.envs.numbering import numbered

_NARROW, _WIDE = frozenset(" .,:;[]()|/\\!'-fijlrtI"), frozenset("mwMW%@")
_MOST_CHARACTERS = 120
_BREAKS = re.compile(r"(?<=[ /\\_:])|(?<=[-.])(?![\d. ])|(?<=[a-z])(?=[A-Z])")
"""Where a line may end: never inside a number, nor after its sign."""


@lru_cache(maxsize=4096)
def width_em(text: str) -> float:
    """Estimate the width of a text in Arial, in units of the font's size."""
    return sum(map(_character_em, text))


def wrap(text: str, line_em: float) -> str:
    """Break a text into lines of this width, for a figure."""
    lines = [""]
    for piece in _pieces(_shorten(text), line_em):
        if lines[-1] and width_em((lines[-1] + piece).rstrip()) > line_em:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def wrap_all(names: Iterable[str], line_em: float) -> list[str]:
    """Wrap each name. Names that would then look alike are numbered."""
    return distinct(wrap(name, line_em) for name in names)


def distinct(names: Iterable[str]) -> list[str]:
    """Make names unique, by adding (2), (3) and so on to those that are repeated."""
    taken: dict[str, None] = {}
    for name in names:
        taken[next(it for it in numbered(name, "{} ({})") if it not in taken)] = None
    return list(taken)


def _character_em(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in _WIDE:
        return 1.0 if character > "~" else 0.9
    return 0.3 if character in _NARROW else 0.72 if character.isupper() else 0.57


def _shorten(text: str) -> str:
    """Cut the middle from a very long text, and clear control characters, which SVG forbids."""
    text, half = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text), _MOST_CHARACTERS // 2
    if len(text) <= _MOST_CHARACTERS:
        return text
    return f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


def _pieces(text: str, line_em: float) -> Iterator[str]:
    for word in _BREAKS.split(text):
        yield from word if width_em(word.rstrip()) > line_em else [word]
