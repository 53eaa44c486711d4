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
    """A drawing of a scene, which is used for the participant's window, the monitor and films.

    All positions are in scene units. The layers are painted in the order `below`, `labels`, `ball`
    and `above`. The module `caromlab.envs.shapes` makes shapes, with `box`, `disc` and `trail`.

    Attributes
    ----------
    bounds
        The area in view, as the smallest x and y, followed by the largest x and y.
    y_up
        Whether y increases towards the top of the screen.
    background
        The RGB colour around the scene.
    below
        The shapes under the ball.
    labels
        The texts under the ball.
    ball
        The shapes of the ball. Their points are offsets from its centre.
    above
        The shapes that cover the ball.
    ball_radius
        How far the ball's shapes reach from its centre.
    ball_at
        The ball's position in a still picture, or None if it is hidden.
    other_balls
        The shapes of each further ball. These appear only in frames that give their positions.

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
        """Return the height in pixels that keeps the picture's proportions at this width."""
        x0, y0, x1, y1 = self.bounds
        return max(1, round(width_px * (y1 - y0) / (x1 - x0)))
