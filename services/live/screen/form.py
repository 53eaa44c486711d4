"""The boxes and texts that make up a question's screen, and the space for each fixed text."""

from typing import NamedTuple

from caromlab.envs.graphics.picture import INK, XY, Colour


class Area(NamedTuple):
    """A rectangle in the screen's pixels."""

    left: float
    top: float
    width: float
    height: float

    @property
    def centre(self) -> XY:
        return self.left + self.width / 2, self.top + self.height / 2

    def holds(self, at_px: XY) -> bool:
        return 0 <= at_px[0] - self.left <= self.width and 0 <= at_px[1] - self.top <= self.height

    def inset(self, x_px: float, y_px: float = 0.0) -> "Area":
        left, top, width, height = self
        return Area(left + x_px, top + y_px, width - 2 * x_px, height - 2 * y_px)


class FormLabel(NamedTuple):
    """Text in the middle of an area. It is wrapped, and set smaller if it has to be."""

    text: str
    area: Area
    size: float
    """In hundredths of the screen's height."""
    colour: Colour = INK
    centred: bool = True
    """Whether lines are centred. Otherwise they start at the edge from which they are read."""


class FormBox(NamedTuple):
    area: Area
    fill: Colour
    edge: Colour


class Form(NamedTuple):
    boxes: tuple[FormBox, ...] = ()
    labels: tuple[FormLabel, ...] = ()
    typing_at: Area | None = None
    """Where text is being typed, if it is. An input method shows its candidates beside it."""


class TextSpace(NamedTuple):
    """The space for a text that has a fixed place on the screen."""

    size: float
    width: float
    """A share of the screen's width."""
    height: float
    """In hundredths of the screen's height, like `size`."""


PAGE = TextSpace(3.2, 0.9, 82)
BELOW_TARGET = TextSpace(3.2, 0.9, 24)
BELOW_CAMERA = TextSpace(2.8, 0.9, 30)
CAPTION = TextSpace(3.6, 0.9, 8)
FOOTER = TextSpace(2.6, 0.84, 5)
MARK = TextSpace(1.7, 0.84, 3)
BAR_LABEL = TextSpace(2.6, 0.08, 5)
SLIDER_LABEL = TextSpace(2.6, 0.16, 9)
