"""Convex shapes that are cut to a frame, and joined without a seam."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from caromlab.envs.graphics.picture import XY

Outline = tuple[XY, ...]


class _Edge(NamedTuple):
    """In the frame of its own line: how far that lies from the origin, and its stretch of it."""

    offset: float
    low: float
    high: float
    outline: Outline


def clipped(outline: Outline, width: float, height: float) -> Outline:
    """The part of an outline from (0, 0) to (width, height), which may be empty."""
    for axis, limit, inward in ((0, 0.0, 1), (0, width, -1), (1, 0.0, 1), (1, height, -1)):
        kept = []
        for start, end in _sides(outline):
            before, after = inward * (start[axis] - limit), inward * (end[axis] - limit)
            if before >= 0:
                kept.append(start)
            if before * after < 0:
                share = before / (before - after)
                across = start[1 - axis] + share * (end[1 - axis] - start[1 - axis])
                kept.append((across, limit) if axis else (limit, across))
        outline = tuple(kept)
    return outline if len(outline) > 2 else ()


def joints(outlines: Sequence[Outline], overlap: float) -> Iterator[Outline]:
    """A kite across each place where two outlines abut, or overlap by less than `overlap`.

    Anti-aliasing covers only part of the pixels on an edge, so what lies beneath shows through
    where two edges meet. A kite stays within the two, and hides that at any scale.
    """
    lines: dict[XY, tuple[list[_Edge], list[_Edge]]] = defaultdict(lambda: ([], []))
    for outline in outlines:
        centre_x, centre_y = (sum(axis) / len(outline) for axis in zip(*outline, strict=True))
        for start, end in _sides(outline):
            (x0, y0), (x1, y1) = sorted((start, end))
            if length := math.dist(start, end):
                dx, dy = round((x1 - x0) / length, 9), round((y1 - y0) / length, 9)
                edge = _Edge(dx * y0 - dy * x0, dx * x0 + dy * y0, dx * x1 + dy * y1, outline)
                lines[dx, dy][dx * centre_y - dy * centre_x > edge.offset].append(edge)
    for direction, (ending, beginning) in lines.items():
        for one, other in product(ending, beginning):
            touch = -1e-4 * overlap <= one.offset - other.offset < overlap
            if touch and one.low < other.high and other.low < one.high:
                yield _kite(direction, one, other)


def crossings(boxes: Sequence[Outline], overlap: float) -> Iterator[Outline]:
    """A patch over each point where four upright boxes meet, since kites taper to nothing there."""
    meetings: dict[XY, dict[tuple[bool, bool], XY]] = defaultdict(dict)
    for box in boxes:
        (left, right), (top, bottom) = ((min(axis), max(axis)) for axis in zip(*box, strict=True))
        for x, y in box:
            near = round(x / overlap, 4), round(y / overlap, 4)
            meetings[near][x == left, y == top] = (left + right) / 2, (top + bottom) / 2
    for centres in meetings.values():
        if len(centres) == 4:
            (_, left, right, _), (_, top, bottom, _) = map(
                sorted, zip(*centres.values(), strict=True)
            )
            yield (left, top), (right, top), (right, bottom), (left, bottom)


def _kite(direction: XY, one: _Edge, other: _Edge) -> Outline:
    dx, dy = direction

    def point(along: float, across: float) -> XY:
        return along * dx - across * dy, along * dy + across * dx

    low, high, offset = max(one.low, other.low), min(one.high, other.high), one.offset
    middle = (low + high) / 2
    before = one.offset - _room(one.outline, point(middle, one.offset))
    beyond = other.offset + _room(other.outline, point(middle, other.offset))
    return point(low, offset), point(middle, before), point(high, offset), point(middle, beyond)


def _room(outline: Outline, on_edge: XY) -> float:
    """A little less than the distance from a point on one side to the line of any other."""
    x, y = on_edge
    distances = sorted(
        abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) / math.hypot(x1 - x0, y1 - y0)
        for (x0, y0), (x1, y1) in _sides(outline)
        if (x0, y0) != (x1, y1)
    )
    return 0.9 * distances[1]


def _sides(outline: Outline) -> Iterator[tuple[XY, XY]]:
    return pairwise((*outline, *outline[:1]))
