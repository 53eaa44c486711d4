"""The methods by which a hook changes a frame.

Each method checks its values at once, so that an error points to the line in the hook.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from caromlab.envs.checks import plain
from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import INK, Colour
from caromlab.envs.responses.base import ResponseType, Value
from caromlab.services.hooks.overlay import Overlay
from caromlab.streaming.geometry import Placement
from caromlab.streaming.messages.hook import Circle, Mark

MAX_MARKS, MAX_POINTS, MAX_CIRCLES, MAX_VALUES, MAX_CHARACTERS = 500, 20_000, 16, 100, 300
"""The limits for one frame or one text. They keep the frame's message small enough for the hub."""
_FARTHEST_PX, _WIDEST_PX, _LINE_PX, _FONT_PX = 30_000, 300, 3, 28
_RING = np.exp(1j * np.linspace(0, 2 * np.pi, 49)).view(float).reshape(-1, 2)


class Drawing:
    """The methods of `HookFrame` that draw and log. Positions and sizes are in scene units."""

    def __init__(self, response: ResponseType, placement: Placement) -> None:
        self.response_type = response
        self._overlay = Overlay()
        self._values: dict[str, str | float | bool] = {}
        self._ended = False
        self._pixel, self._points = 1 / abs(placement.px_per_x), 0
        self._corner = placement.to_scene(0.0, 0.0)

    @property
    def overlay(self) -> Overlay:
        """What has been masked and drawn so far."""
        return self._overlay

    @property
    def values(self) -> dict[str, str | float | bool]:
        """What has been logged so far."""
        return dict(self._values)

    @property
    def ended(self) -> bool:
        """Whether `end_trial` has been called."""
        return self._ended

    def mask(self, *circles: Circle) -> None:
        """Hide the scene and the ball, except within these circles. Each is (x, y, radius)."""
        shown = [(*self._places([(x, y)])[0], self._size(radius)) for x, y, radius in circles]
        shown = [*(self._overlay.mask or ()), *shown]
        _at_most(len(shown), MAX_CIRCLES, "circles in its mask")
        self._overlay = self._overlay._replace(mask=shown)

    def line(
        self, points: ArrayLike, colour: Colour = INK, width: float = 0.0, opacity: float = 1.0
    ) -> None:
        """Draw a line through (x, y) points. The default width is 3 pixels."""
        width = self._size(width or _LINE_PX * self._pixel, _WIDEST_PX)
        self._add("line", points, colour, width, opacity)

    def polygon(self, points: ArrayLike, colour: Colour = INK, opacity: float = 1.0) -> None:
        """Fill the polygon that has these (x, y) points as its corners."""
        self._add("polygon", points, colour, 0.0, opacity)

    def disc(
        self, x: float, y: float, radius: float, colour: Colour = INK, opacity: float = 1.0
    ) -> None:
        """Fill a circle."""
        self._add("disc", [(x, y)], colour, radius, opacity)

    def ring(
        self, x: float, y: float, radius: float, colour: Colour = INK, width: float = 0.0
    ) -> None:
        """Draw the outline of a circle."""
        self.line(self._size(radius) * _RING + self._places([(x, y)]), colour, width)

    def text(self, text: str, x: float, y: float, colour: Colour = INK, size: float = 0.0) -> None:
        """Write one line of text, centred on x and y. The default size is 28 pixels."""
        size = self._size(size or _FONT_PX * self._pixel, _WIDEST_PX)
        self._add("text", [(x, y)], colour, size, 1.0, _words(text))

    def caption(self, text: str) -> None:
        """Write one line beside the scene."""
        self._overlay = self._overlay._replace(caption=_words(text))

    def mark_response(self, response: Value) -> None:
        """Put a grey ring on a point in the scene, or on a rating's place on the slider."""
        kind = self.response_type
        self._overlay = self._overlay._replace(response=kind.encode(kind.decode(response)))

    def log(self, **values: str | float | bool) -> None:
        """Record numbers, booleans or texts with this frame. Each name becomes a column."""
        self._values |= {_words(name): _loggable(name, value) for name, value in values.items()}
        _at_most(len(self._values), MAX_VALUES, "logged values")

    def end_trial(self) -> None:
        """End the trial after this frame."""
        self._ended = True

    def _add(
        self,
        kind: Literal["line", "polygon", "disc", "text"],
        points: ArrayLike,
        colour: Colour,
        size: float,
        opacity: float,
        text: str = "",
    ) -> None:
        if not 0 <= opacity <= 1:
            raise InputError(f"an opacity is from 0 to 1, not {opacity!r:.80}")
        mark = Mark(
            kind, self._places(points), _colour(colour), self._size(size), float(opacity), text
        )
        self._points += len(mark.points)
        _at_most(self._points, MAX_POINTS, "points")
        _at_most(len(self._overlay.marks) + 1, MAX_MARKS, "marks")
        self._overlay = self._overlay._replace(marks=(*self._overlay.marks, mark))

    def _places(self, points: ArrayLike) -> list[tuple[float, float]]:
        places = np.asarray(points, float)
        if places.shape[1:] != (2,) or not len(places):
            raise InputError(f"points are pairs of x and y, not {points!r:.80}")
        if not np.abs(places - self._corner).max() < _FARTHEST_PX * self._pixel:
            raise InputError(f"a place is not a number, or is far off the screen: {points!r:.80}")
        return list(zip(*places.T.tolist(), strict=True))

    def _size(self, size: float, most_px: float = _FARTHEST_PX) -> float:
        most = most_px * self._pixel
        if not 0 <= size <= most:
            raise InputError(f"this size is from 0 to {most:.4g}, not {size!r:.80}")
        return float(size)


def _colour(colour: Sequence[int]) -> Colour:
    if isinstance(colour, str) or len(colour) != 3 or not 0 <= min(colour) <= max(colour) <= 255:
        raise InputError(f"a colour is red, green and blue from 0 to 255, not {colour!r:.80}")
    return int(colour[0]), int(colour[1]), int(colour[2])


def _words(text: object) -> str:
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
        raise InputError(f"a text is a str of at most {MAX_CHARACTERS} characters: {text!r:.80}")
    return " ".join(text.encode(errors="replace").decode().splitlines())


def _loggable(name: str, value: Any) -> str | float | bool:
    value = plain(value)
    if isinstance(value, int | float):
        return value if isinstance(value, bool) else float(value)
    if not isinstance(value, str):
        raise InputError(f"{name} must be a number, True, False or a text, not {value!r:.80}")
    return _words(value)


def _at_most(count: int, most: int, what: str) -> None:
    if count > most:
        raise InputError(f"a frame has at most {most} {what}")
