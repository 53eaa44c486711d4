"""A scene's picture as plain data, which images, windows and browsers all draw alike."""

import msgspec

Colour = tuple[int, int, int]
XY = tuple[float, float]
BACKGROUND: Colour = (236, 234, 229)
SURFACE: Colour = (254, 253, 251)
INK: Colour = (43, 52, 69)
SOLID: Colour = (74, 87, 112)
COVER: Colour = (172, 179, 192)
BALL: Colour = (28, 112, 232)
# Red is much the darker, so that the two also differ in grey and without colour vision.
RED: Colour = (208, 48, 56)
GREEN: Colour = (92, 208, 146)
HOLE_COLOURS: tuple[Colour, ...] = ((230, 159, 0), (0, 150, 160), (170, 90, 190))


class Shape(msgspec.Struct, frozen=True):
    """A convex polygon grown by `radius`. One point makes a disc, and two make a line."""

    points: tuple[XY, ...]
    colour: Colour
    radius: float = 0.0
    opacity: float = 1.0


class Label(msgspec.Struct, frozen=True):
    """Text centred on a point. `size` is the font's, in scene units."""

    text: str
    x: float
    y: float
    size: float
    colour: Colour = INK


class Picture(msgspec.Struct, frozen=True, kw_only=True):
    """Everything to paint, in scene units and in the order of the fields.

    `caromlab.envs.shapes` has functions that make the shapes, such as `box`, `disc` and `trail`.

    Parameters
    ----------
    bounds
        The least x and y in view, then the greatest.
    y_up
        Whether y rises towards the top of the screen.
    background
        The colour around the scene.
    below, labels
        The shapes and the text beneath the ball.
    ball
        Its shapes, whose points are offsets from its centre.
    above
        The shapes that are painted over the ball.
    ball_radius
        How far the ball's shapes reach.
    ball_at
        Where a still picture has the ball, or None if it is hidden.
    other_balls
        The shapes of each further ball. Only frames that say where these are show them.

    Examples
    --------
    >>> from caromlab.envs.shapes import ball_shapes, box
    >>> floor = box(0, 0, 100, 5, colour=(90, 90, 90))
    >>> picture = cl.Picture(
    ...     bounds=(0, 0, 100, 50), y_up=True, below=(floor,),
    ...     ball=ball_shapes(4), ball_radius=4, ball_at=(20, 9),
    ... )
    >>> picture.height_px(width_px=600)
    300
    """

    bounds: tuple[float, float, float, float]
    y_up: bool
    background: Colour = BACKGROUND
    below: tuple[Shape, ...]
    labels: tuple[Label, ...] = ()
    ball: tuple[Shape, ...]
    above: tuple[Shape, ...] = ()
    ball_radius: float
    ball_at: XY | None
    other_balls: tuple[tuple[Shape, ...], ...] = ()

    def height_px(self, width_px: int) -> int:
        """The height of an image of the picture's own proportions."""
        x0, y0, x1, y1 = self.bounds
        return max(1, round(width_px * (y1 - y0) / (x1 - x0)))
