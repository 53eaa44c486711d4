"""The order in which to draw a line that mixes right-to-left and left-to-right text.

SDL_ttf shapes one direction at a time. This is the Unicode bidirectional algorithm (UAX #9),
without explicit embeddings and isolates. Comments give the numbers of its rules.
"""

import re
import unicodedata
from itertools import groupby

MARKS = "\u200e", "\u200f"
"""Invisible characters that make a line left-to-right and right-to-left when they begin it."""

_LETTERS = {"L": "L", "R": "R", "AL": "A", "EN": "E", "AN": "N", "ES": "S", "ET": "T", "CS": "C"}
_LETTERS |= {"NSM": "M", "BN": "M"}
"""A letter for each class of character, so that the rules can be patterns. Neutral ones are O."""
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")


def is_right_to_left(text: str) -> bool:
    """By most of its letters, since a sentence may well begin with a key's Latin name."""
    if text.startswith(MARKS):
        return text[0] == MARKS[True]
    classes = _classes(text)
    return classes.count("R") + classes.count("A") > classes.count("L")


def visual_runs(line: str) -> list[tuple[str, bool]]:
    """The stretches of one direction, from the left, and whether each is right-to-left."""
    if line.isascii():
        return [(line, False)]
    levels = zip(line, _levels(line, is_right_to_left(line)), strict=True)
    runs = [
        ("".join(character for character, _ in run), level)
        for level, run in groupby(levels, lambda pair: pair[1])
    ]
    return [(text, level == 1) for text, level in _turn(_turn(runs, 2), 1)]


def _turn(runs: list[tuple[str, int]], level: int) -> list[tuple[str, int]]:
    """L2: reverse each stretch of runs that are at this level or above it."""
    groups = groupby(runs, lambda run: run[1] >= level)
    return [run for turned, group in groups for run in list(group)[:: -1 if turned else 1]]


def _classes(text: str) -> str:
    return "".join(_LETTERS.get(unicodedata.bidirectional(character), "O") for character in text)


def _levels(line: str, right_to_left: bool) -> list[int]:
    base = "R" if right_to_left else "L"
    classes = _resolve_brackets(line, _resolve_numbers(base + _classes(line) + base))
    classes = _fill(r"(?<=L)O+(?=L)", "L", _fill(r"(?<=[REN])O+(?=[REN])", "R", classes))  # N1
    level = {"L": 2 * right_to_left, "R": 1, "E": 2, "N": 2, "O": int(right_to_left)}  # N2, I1, I2
    return [level[letter] for letter in classes[1:-1]]


def _resolve_numbers(classes: str) -> str:
    classes = re.sub(r"(.)M+", lambda found: found[1] * len(found[0]), classes)  # W1
    classes = re.sub(r"A[^LRA]*", lambda found: found[0].replace("E", "N"), classes)  # W2
    classes = _fill(r"(?<=E)[SC](?=E)", "E", _fill(r"(?<=N)C(?=N)", "N", classes))  # W4
    classes = _fill(r"(?<!T)T+(?=E)|(?<=E)T+", "E", classes)  # W5
    classes = _fill(r"[STC]", "O", classes.replace("A", "R"))  # W3, W6
    return re.sub(r"L[^LR]*", lambda found: found[0].replace("E", "L"), classes)  # W7


def _resolve_brackets(line: str, classes: str) -> str:
    """N0, for the innermost pairs: both brackets take one direction."""
    base, letters, strong = classes[0], list(classes), _fill("[EN]", "R", classes)
    before, last = base, 0
    for found in _BRACKETS.finditer(line):
        first = found.start() + 1
        before, last = (before + strong[last:first]).rstrip("O")[-1], found.end()
        if inside := strong[first:last].strip("O"):
            letters[first] = letters[last] = before = base if base in inside else before
    return "".join(letters)


def _fill(pattern: str, letter: str, classes: str) -> str:
    return re.sub(pattern, lambda found: letter * len(found[0]), classes)
