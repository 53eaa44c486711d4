"""How a clip looks. B is the picture's ball, and A is drawn beneath it."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from caromlab.envs.arrays import Floats
from caromlab.envs.collision.clip import (
    FRAMES,
    GATE_BOTTOM,
    GATE_TOP,
    HEIGHT,
    RADIUS,
    WALL,
    WALLS,
    WIDTH,
    A,
    B,
    Clip,
)
from caromlab.envs.collision.paths import clip_paths
from caromlab.envs.graphics.picture import BACKGROUND, INK, RED, SURFACE, Colour, Picture, Shape
from caromlab.envs.shapes import ball_shapes, box, mix, trail

GREY: Colour = (140, 146, 156)
COLOURS = (GREY, RED)
"""Those of A and B, as in the study."""
ROOM = (
    box(0, 0, WIDTH, HEIGHT, SURFACE),
    box(0, GATE_TOP, WALL, GATE_BOTTOM, mix(RED, SURFACE, 0.7)),
    *(box(left, top, min(right, WIDTH), bottom, INK) for left, top, right, bottom in WALLS),
)
# The balls come in and go out behind these, so that they are seen only inside the room.
_CURTAINS = tuple(
    box(left, -10 * HEIGHT, left + 10 * WIDTH, 11 * HEIGHT, BACKGROUND)
    for left in (-10 * WIDTH, WIDTH)
)
_LINE = 0.14 * RADIUS
_DASH_FRAMES = 3


def room(clip: Clip) -> Picture:
    """The stimulus: the room, and the two balls that move through it."""
    x, y = clip_paths(clip).together[0, B].tolist()
    return Picture(
        bounds=(0, 0, WIDTH, HEIGHT),
        y_up=False,
        below=ROOM,
        ball=ball(B),
        above=_CURTAINS,
        ball_radius=RADIUS,
        ball_at=(x, y),
        other_balls=(ball(A),),
    )


def frame_picture(clip: Clip, frame: int, marks: Sequence[Shape] = ()) -> Picture:
    """One frame of a clip, as people see it. `marks` are drawn on the floor."""
    a, b = clip_paths(clip).together[frame].tolist()
    below = (*ROOM, *marks, *ball(A, *a))
    return replace(room(clip), below=below, ball_at=(b[0], b[1]), other_balls=())


def picture(clip: Clip, *, path: bool = False, marks: Sequence[Shape] = ()) -> Picture:
    """Draw the balls at their collision, with their paths so far.

    The first frame would show neither ball. `path` adds the rest of both paths and, dashed, where B
    would have gone without A.
    """
    paths = clip_paths(clip)
    frame = paths.collision_frame if paths.collision_frame < FRAMES else FRAMES // 3
    shown = paths.together[: FRAMES if path else frame + 1]
    lines = [*marks, *_line(shown[:, A], GREY), *_line(shown[:, B], RED)]
    if path:
        dashes = paths.alone[frame::_DASH_FRAMES, B]
        lines += trail(dashes, mix(RED, SURFACE, 0.45), _LINE)[::2]
    return frame_picture(clip, frame, lines)


def ball(which: int, x: float = 0.0, y: float = 0.0) -> tuple[Shape, ...]:
    return ball_shapes(RADIUS, COLOURS[which], x, y)


def _line(points: Floats, colour: Colour) -> tuple[Shape, ...]:
    """A path, drawn through only those points at which it bends."""
    bends = np.abs(np.diff(points, 2, axis=0)).max(axis=1, initial=0) > 0.05
    return trail(points[np.r_[True, bends, True][: len(points)]], colour, _LINE)
