"""Find where keys lie on this keyboard. A key's place is its scancode, whatever the layout."""

import string
from typing import Any

import pygame

from caromlab.envs.errors import InputError

_US_PLACES = dict(zip(f"{string.ascii_lowercase}1234567890", range(4, 40), strict=True))
_US_PLACES |= {",": pygame.KSCAN_COMMA, ".": pygame.KSCAN_PERIOD}
_US_PLACES |= {";": pygame.KSCAN_SEMICOLON, "/": pygame.KSCAN_SLASH}
_ROWS = [[_US_PLACES[key] for key in row] for row in ("qwertyuiop", "asdfghjkl;", "zxcvbnm,./")]
_INWARDS = {"bottom-left": "zxcv", "bottom-right": "mnb"}
_END_OF_ALPHABETS = 0x1100

# pygame's one way to ask the layout: this kind of tuple turns a key code into a scancode index.
_PLACE_OF_CODE: Any = pygame.key.ScancodeWrapper(range(512))  # type: ignore[arg-type]


def place_of(name: str) -> int:
    """The place of a rig's key, or 0. The display must have been initialised.

    A digit or letter that the layout has only with Shift, or not at all, is where a US keyboard
    has it. That is where such keyboards print it.
    """
    try:
        code = pygame.key.key_code(name)
    except ValueError:
        raise InputError(
            f"[keys]: there is no key {name!r}; names are like z, 1, [1], left, space and return"
        ) from None
    return _PLACE_OF_CODE[code] or (_US_PLACES.get(name, 0) if name.isalnum() else 0)


def end_letters() -> dict[str, str]:
    """The letters at the ends of the bottom row, such as W and N on a French keyboard."""
    was_open = pygame.display.get_init()
    try:
        pygame.display.init()
    except pygame.error as error:
        raise InputError(f"the window cannot be opened: {error}") from None
    letters = (c for c in map(chr, range(_END_OF_ALPHABETS)) if c.isalpha() and c == c.lower())
    letter_at = {int(_PLACE_OF_CODE[ord(letter)]): letter for letter in letters}
    if not was_open:
        pygame.display.quit()
    return {
        end: next(filter(None, (letter_at.get(_US_PLACES[key]) for key in keys)), keys[0])
        for end, keys in _INWARDS.items()
    }


def is_split_pair(names: list[str]) -> bool:
    """Whether two keys are a left and right pair on a US keyboard, but not on this one."""
    return _is_pair([_US_PLACES.get(name, 0) for name in names]) and not _is_pair(
        [place_of(name) for name in names]
    )


def _is_pair(places: list[int]) -> bool:
    """Whether there are two, in one row, and one for each hand."""
    return len(places) == 2 and any(
        set(places) & set(row[:5]) and set(places) & set(row[5:]) for row in _ROWS
    )
