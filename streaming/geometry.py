"""Convert between scene units, screen pixels and degrees of visual angle."""

from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

V = TypeVar("V", float, NDArray[np.float64])

Pixels = Annotated[int, msgspec.Meta(ge=200, le=16384)]
Centimetres = Annotated[float, msgspec.Meta(ge=5, le=2000)]
Distance = Annotated[float, msgspec.Meta(ge=15, le=300)]
"""In centimetres. The bounds catch a distance given in metres or millimetres."""


class Placement(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where a scene lies on the screen, whose pixels count from the top left."""

    x0_px: float
    y0_px: float
    """The pixel at which the scene's origin lies."""
    px_per_x: float
    px_per_y: float
    """The pixels in one scene unit. `px_per_y` is negative if the scene's y points up."""

    def __post_init__(self) -> None:
        if not (np.isfinite(msgspec.structs.astuple(self)).all() and self.px_per_x * self.px_per_y):
            raise ValueError("a placement needs finite numbers, and scales other than 0")

    def to_screen(self, x: V, y: V) -> tuple[V, V]:
        """Convert scene units to screen pixels."""
        return self.x0_px + self.px_per_x * x, self.y0_px + self.px_per_y * y

    def to_scene(self, x_px: V, y_px: V) -> tuple[V, V]:
        """Convert screen pixels to scene units."""
        return (x_px - self.x0_px) / self.px_per_x, (y_px - self.y0_px) / self.px_per_y


class Screen(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The participant's screen, seen square on from in front of its centre."""

    width_px: Pixels = 1920
    height_px: Pixels = 1080
    """The screen's size in pixels."""
    width_cm: Centimetres = 53.1
    height_cm: Centimetres = 29.9
    """The size of its lit area."""
    distance_cm: Distance = 54.0
    """The distance from the eye to the screen's centre."""

    @property
    def size_px(self) -> tuple[int, int]:
        return self.width_px, self.height_px

    @property
    def centre_px(self) -> tuple[float, float]:
        return self.width_px / 2, self.height_px / 2

    @property
    def px_per_deg(self) -> float:
        """The pixels in one degree at the centre. A degree holds more pixels near the edges."""
        return float(self.from_degrees(0.5, 0.0)[0] - self.from_degrees(-0.5, 0.0)[0])

    def to_degrees(self, x_px: V, y_px: V) -> tuple[V, V]:
        """Convert pixels to degrees right of and above the centre, each along its own axis."""
        right, up = self._tangents(x_px, y_px)
        return np.degrees(np.arctan(right)), np.degrees(np.arctan(up))

    def from_degrees(self, x_deg: V, y_deg: V) -> tuple[V, V]:
        """Convert degrees right of and above the centre to pixels."""
        right: Any = self.distance_cm * np.tan(np.radians(x_deg))
        up: Any = self.distance_cm * np.tan(np.radians(y_deg))
        return (
            self.width_px * (0.5 + right / self.width_cm),
            self.height_px * (0.5 - up / self.height_cm),
        )

    def angle_deg(self, x0_px: V, y0_px: V, x1_px: V, y1_px: V) -> V:
        """The angle at the eye between two points of the screen."""
        (a, b), (c, d) = self._tangents(x0_px, y0_px), self._tangents(x1_px, y1_px)
        cross = np.sqrt((b - d) ** 2 + (c - a) ** 2 + (a * d - b * c) ** 2)
        angle: V = np.degrees(np.arctan2(cross, a * c + b * d + 1))
        return angle

    def _tangents(self, x_px: Any, y_px: Any) -> tuple[Any, Any]:
        return (
            (x_px / self.width_px - 0.5) * self.width_cm / self.distance_cm,
            (0.5 - y_px / self.height_px) * self.height_cm / self.distance_cm,
        )
