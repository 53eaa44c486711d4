"""A bumper table as a frozen, validated value.

Lengths are in the scene's own units. The origin is the top left corner, and y points down.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import msgspec
from msgspec.structs import force_setattr

from caromlab.envs.checks import check_type
from caromlab.envs.errors import InputError
from caromlab.envs.task import BaseScene

NONE, RED, GREEN = 0, 1, 2
"""Actions, and also the outcomes of a path, which may reach neither target."""
ACTIONS = ("none", "red", "green")
POLL_S = 0.1
"""How often the keys are read."""

MAX_DURATION_S = 120.0
MAX_SHAPES = 1000
"""Walls, sides of polygons and occluders together."""
MAX_SIZE_RADII = 1000.0
MAX_SPEED_RADII_PER_S = 200.0
"""A 1 ms step then moves the ball a fifth of its radius, so it cannot pass through a wall."""
MAX_SPEED_SIZES_PER_S = 4.0
SIZE_RANGE = (1e-6, 1e6)
ORIGINAL_SPEED = 1.0
SPEEDUP_RANGE = (0.05, 20.0)

XY = tuple[float, float]
Polygon = tuple[XY, ...]


class Box(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A rectangle whose sides lie along the axes."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def corners(self) -> Polygon:
        left, top, right, bottom = msgspec.structs.astuple(self)
        return (left, top), (right, top), (right, bottom), (left, bottom)

    @property
    def has_area(self) -> bool:
        return self.left < self.right and self.top < self.bottom

    @property
    def is_point(self) -> bool:
        return self.left == self.right and self.top == self.bottom

    def distance_to(self, x: float, y: float) -> float:
        """The distance from a point to the box: 0 inside it."""
        return math.hypot(
            max(self.left - x, x - self.right, 0.0), max(self.top - y, y - self.bottom, 0.0)
        )


class Ball(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The ball at the start: its centre, its velocity in units a second, and its radius."""

    x: float
    y: float
    vx: float
    vy: float
    radius: float

    @property
    def speed(self) -> float:
        return math.hypot(self.vx, self.vy)


class RecordedPath(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The ball's centre on each frame that people saw, from the start to contact."""

    fps: float
    points: tuple[XY, ...]

    def __post_init__(self) -> None:
        force_setattr(self, "points", _as_points(self.points))

    @property
    def duration_s(self) -> float:
        return (len(self.points) - 1) / self.fps


class Table(BaseScene, frozen=True, omit_defaults=True):
    """One stimulus. Walls and the four sides deflect the ball; occluders only hide it."""

    width: float
    height: float
    ball: Ball
    red: Box
    green: Box
    walls: tuple[Box, ...] = ()
    polygons: tuple[Polygon, ...] = ()
    """Convex walls, each as its corners in order."""
    occluders: tuple[Box, ...] = ()
    recording: RecordedPath | None = None
    """If there is one, it is played instead of the physics."""
    speedup: float = ORIGINAL_SPEED
    """How many times faster `at_speed` has made the ball. The ball's velocity includes it."""

    def __post_init__(self) -> None:
        # Lists that are passed in from Python would leave the table neither frozen nor hashable.
        force_setattr(self, "walls", tuple(self.walls))
        force_setattr(self, "occluders", tuple(self.occluders))
        force_setattr(self, "polygons", tuple(map(_as_points, self.polygons)))
        check_type(self.ball, Ball, "a Ball")
        _check_speedup(self.speedup)
        if self.speedup == ORIGINAL_SPEED:  # msgspec leaves out only the default object itself.
            force_setattr(self, "speedup", ORIGINAL_SPEED)
        _check_size(self)
        for label, box in _labelled_boxes(self):
            _check_box(label, box)
        _check_targets(self)
        for number, polygon in enumerate(self.polygons, 1):
            _check_polygon(f"polygon {number}", polygon, self)
        _check_ball(self)
        if self.recording is not None:
            _check_recording(self.recording, self)
        # An editor's stray click leaves a shape of no size, which nobody could see.
        force_setattr(self, "walls", tuple(box for box in self.walls if not box.is_point))
        force_setattr(self, "occluders", tuple(box for box in self.occluders if box.has_area))

    @property
    def size(self) -> float:
        """The length of the longer side."""
        return max(self.width, self.height)

    @property
    def shape_count(self) -> int:
        return len(self.walls) + sum(map(len, self.polygons)) + len(self.occluders)

    def swap_colours(self) -> "Table":
        """The same table with red and green exchanged."""
        return msgspec.structs.replace(self, red=self.green, green=self.red)

    def at_speed(self, speedup: float) -> "Table":
        """The same table and path, with the ball at this multiple of its original speed."""
        _check_speedup(speedup)
        ball, path, factor = self.ball, self.recording, speedup / self.speedup
        changes: dict[str, Any] = {
            "ball": Ball(ball.x, ball.y, ball.vx * factor, ball.vy * factor, ball.radius),
            "recording": path and RecordedPath(path.fps * factor, path.points),
            "speedup": speedup,
        }
        return Table(**msgspec.structs.asdict(self) | changes)

    def with_occluders(self, shown: bool) -> "Table":
        """The same table with its occluders, or without them."""
        if shown and not self.occluders:
            raise InputError("the table has no occluders to show; use tables that have some")
        return self if shown else msgspec.structs.replace(self, occluders=())


def polygon_edges(polygon: Polygon) -> list[tuple[XY, XY]]:
    """The sides of a polygon, running clockwise on the screen."""
    edges = list(pairwise((*polygon, polygon[0])))
    area = sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in edges)
    return edges if area > 0 else [(end, start) for start, end in reversed(edges)]


def _as_points(points: Iterable[XY]) -> Polygon:
    return tuple((float(x), float(y)) for x, y in points)


def _labelled_boxes(table: Table) -> Iterator[tuple[str, Box]]:
    yield "the red target", table.red
    yield "the green target", table.green
    for noun, boxes in (("wall", table.walls), ("occluder", table.occluders)):
        for number, box in enumerate(boxes, 1):
            yield f"{noun} {number}", box


def _check_finite(label: str, *numbers: float) -> None:
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"{label} has a number that is NaN or infinite")


def _check_speedup(speedup: float) -> None:
    low, high = SPEEDUP_RANGE
    if not low <= speedup <= high:
        raise InputError(
            f"the speed is a multiple of the ball's own, from {low:g} to {high:g}, not {speedup:g}"
        )


def _check_size(table: Table) -> None:
    low, high = SIZE_RANGE
    if not (low <= table.width <= high and low <= table.height <= high):
        raise InputError(
            f"width and height must be from {low:g} to {high:g}, "
            f"not {table.width:g} and {table.height:g}"
        )
    if table.shape_count > MAX_SHAPES:
        raise InputError(
            f"{table.shape_count} walls, sides of polygons and occluders: the limit is {MAX_SHAPES}"
        )


def _check_box(label: str, box: Box) -> None:
    check_type(box, Box, f"a Box as {label}")
    _check_finite(label, *msgspec.structs.astuple(box))
    if box.left > box.right or box.top > box.bottom:
        raise InputError(f"{label} needs left < right and top < bottom (y points down)")


def _check_targets(table: Table) -> None:
    for colour, box in (("red", table.red), ("green", table.green)):
        if not box.has_area:
            raise InputError(f"the {colour} target needs a width and a height")
        if min(box.right, box.bottom, table.width - box.left, table.height - box.top) < 0:
            raise InputError(f"the {colour} target lies outside the table")
    if table.red == table.green:
        raise InputError("the red and green targets are in the same place")


def _check_polygon(label: str, polygon: Polygon, table: Table) -> None:
    if len(polygon) < 3 or len(set(polygon)) < len(polygon):
        raise InputError(f"{label} needs at least three corners, each given once")
    for x, y in polygon:
        _check_finite(label, x, y)
        if max(abs(x), abs(y)) > 2 * table.size:
            raise InputError(f"{label} has the corner ({x:g}, {y:g}), far outside the table")
    edges = polygon_edges(polygon)
    headings = [math.atan2(y1 - y0, x1 - x0) for (x0, y0), (x1, y1) in edges]
    turns = [math.remainder(b - a, math.tau) for a, b in pairwise([*headings, headings[0]])]
    if min(turns) < -1e-9 or max(turns) > math.pi - 1e-9 or sum(turns) > 1.5 * math.tau:
        raise InputError(f"{label} is not convex; split it into convex pieces")


def _polygon_distance(polygon: Polygon, x: float, y: float) -> float:
    nearest, inside = math.inf, True
    for (x0, y0), (x1, y1) in polygon_edges(polygon):
        ex, ey, px, py = x1 - x0, y1 - y0, x - x0, y - y0
        along = min(max((px * ex + py * ey) / (ex * ex + ey * ey or 1.0), 0.0), 1.0)
        nearest = min(nearest, math.hypot(px - along * ex, py - along * ey))
        inside = inside and ex * py >= ey * px
    return 0.0 if inside else nearest


def _check_ball(table: Table) -> None:
    ball = table.ball
    _check_finite("the ball", *msgspec.structs.astuple(ball))
    if ball.radius < table.size / MAX_SIZE_RADII:
        raise InputError(
            f"the ball's radius must be at least 1/{MAX_SIZE_RADII:g} of the table's longer side"
        )
    fastest = min(MAX_SPEED_RADII_PER_S * ball.radius, MAX_SPEED_SIZES_PER_S * table.size)
    if not 0 < ball.speed <= fastest:
        raise InputError(
            f"the ball's speed must be above 0 and at most {fastest:g}, not {ball.speed:g}"
        )
    # Editors round positions, so a ball that only rests against a wall is let through.
    reach = 0.999 * ball.radius
    if min(ball.x, ball.y, table.width - ball.x, table.height - ball.y) < reach:
        raise InputError("the ball does not start wholly on the table")
    for label, box in _labelled_boxes(table):
        in_the_way = not (label.startswith("occluder") or box.is_point)
        if in_the_way and box.distance_to(ball.x, ball.y) < reach:
            raise InputError(f"the ball starts inside {label}")
    for number, polygon in enumerate(table.polygons, 1):
        if _polygon_distance(polygon, ball.x, ball.y) < reach:
            raise InputError(f"the ball starts inside polygon {number}")


def _check_recording(recording: RecordedPath, table: Table) -> None:
    points, ball = recording.points, table.ball
    if not 1 <= recording.fps <= 1000 or len(points) < 2:
        raise InputError("a recording needs at least two points, and an fps from 1 to 1000")
    if recording.duration_s > MAX_DURATION_S:
        raise InputError(f"the recording lasts over {MAX_DURATION_S:g} s")
    for frame, (x, y) in enumerate(points):
        if not (0 <= x <= table.width and 0 <= y <= table.height):
            raise InputError(f"frame {frame} of the recording is not on the table")
    if math.dist(points[0], (ball.x, ball.y)) > 0.01 * ball.radius:
        raise InputError("the recording does not start where the ball does")
    # Contact may fall between the last frame and the one that would follow it.
    reach = ball.radius + ball.speed / recording.fps
    if min(table.red.distance_to(*points[-1]), table.green.distance_to(*points[-1])) > reach:
        raise InputError("the recording does not end at a target")
