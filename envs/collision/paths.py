"""The paths of a clip's balls, with and without each other, and the correct answers."""

import functools
import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.envs.checks import check_engine, check_type
from caromlab.envs.collision.clip import (
    FPS,
    FRAMES,
    GATE_BOTTOM,
    GATE_TOP,
    KINDS,
    QUESTIONS,
    RADIUS,
    WALL,
    A,
    B,
    BallStart,
    Clip,
)
from caromlab.envs.collision.physics import Rolling, frame_before_contact, roll_alone, roll_both
from caromlab.envs.engine.jit import inline, kernel

MISS, CLOSE, HIT = range(len(KINDS))
OUTCOME, COUNTERFACTUAL, CAUSAL = range(len(QUESTIONS))
CLOSE_MARGIN = 5.0
"""A ball that comes this near to a post of the gate makes a close call."""
_CENTRED_MARGIN = (GATE_BOTTOM - GATE_TOP) / 2 - RADIUS
_SAME_PLACE = 0.03  # The published paths are rounded to 0.01.


class ClipPaths(NamedTuple):
    """Two arrays of (frame, ball, xy). Frame `i` is shown from `i / FPS` seconds."""

    together: Floats
    alone: Floats
    """Where each ball would be if the other were not there."""

    @property
    def collision_frame(self) -> int:
        """The last frame before the balls first touch, or FRAMES if they never do."""
        return frame_before_contact(self.alone[:, A], self.alone[:, B])


class ClipFacts(NamedTuple):
    """What happens to B, and what would have happened without A."""

    through: bool
    would_go_through: bool
    actual: str
    counterfactual: str
    """Like `actual`, this is "miss", "close" or "hit"."""


@functools.lru_cache(maxsize=256)
def clip_paths(clip: Clip, engine: str = "compiled") -> ClipPaths:
    """Return the balls' paths, `together` and `alone`, as read-only arrays of (frame, ball, xy).

    A clip's stored paths are used if it has any. Otherwise the engine simulates them.
    """
    check_type(clip, Clip, "one Clip")
    check_engine(engine)
    if (stored := clip.stored) is None:
        paths = simulate_paths(clip, engine)
    else:
        pairs = (stored.a, stored.b), (stored.a_alone, stored.b_alone)
        paths = ClipPaths(*(np.stack(pair, axis=1, dtype=float) for pair in pairs))
    for array in paths:
        array.flags.writeable = False
    return paths


def simulate_paths(clip: Clip, engine: str = "compiled") -> ClipPaths:
    """Simulate a clip from its first frame, even if it has stored paths."""
    check_engine(engine)
    if engine == "pymunk":
        from caromlab.envs.collision.reference import roll

        return ClipPaths(roll(clip.a, clip.b), np.hstack([roll(clip.a), roll(clip.b)]))
    return roll_from(_motion(clip.a), _motion(clip.b))


def roll_from(a: Rolling, b: Rolling) -> ClipPaths:
    """The compiled engine's paths, from both balls in the first frame."""
    together, alone = np.empty((2, FRAMES, 2, 2))
    roll_both(a, b, together)
    roll_alone(a, alone[:, A])
    roll_alone(b, alone[:, B])
    return ClipPaths(together, alone)


def first_motion(frames: Floats) -> tuple[Rolling, Rolling]:
    """Return A and B in the first of these frames, which have the axes (frame, ball, xy).

    The first step gives the velocities, unless a ball bounces during it. The engine is reversible,
    so such a bounce is undone by running the second step backwards.
    """
    steps = np.diff(frames[:3], axis=0)
    velocity = steps[0]
    if np.abs(steps[-1] - steps[0]).max() > _SAME_PLACE:
        a, b = (Rolling(*row) for row in np.hstack([frames[1], -steps[1]]).tolist())
        roll_both(a, b, backwards := np.empty((3, 2, 2)))
        bounced = np.abs(backwards[1] - frames[0]).max(axis=1, keepdims=True) < _SAME_PLACE
        velocity = np.where(bounced, backwards[1] - backwards[2], velocity)
    a, b = (Rolling(*row) for row in np.hstack([frames[0], velocity]).tolist())
    return a, b


def _motion(ball: BallStart) -> Rolling:
    return Rolling(float(ball.x), float(ball.y), ball.vx / FPS, ball.vy / FPS)


def clip_facts(clip: Clip) -> ClipFacts:
    """Whether B goes through the gate with and without A, and how clearly."""
    actual, alone = (path[:, B] for path in clip_paths(clip))
    kinds = KINDS[kind_of(actual)], KINDS[kind_of(alone)]
    return ClipFacts(goes_through(actual), goes_through(alone), *kinds)


@kernel
def true_rating(actual: Floats, alone: Floats, question: int) -> float:
    """The correct answer from 0 to 1, given B's path with and without A."""
    if question == OUTCOME:
        return clarity(actual)
    if question == COUNTERFACTUAL:
        return 1.0 if goes_through(alone) else 0.0
    return 1.0 if goes_through(alone) != goes_through(actual) else 0.0


@inline
def goes_through(path: Floats) -> bool:
    """Whether a ball's centre leaves the room on the left."""
    return bool(path[:, 0].min() < 0)


@inline
def clarity(path: Floats) -> float:
    """How clear an outcome is: 0 if the ball touches a post, and 1 at a centred ball's gap."""
    return min(max(margin(path) / _CENTRED_MARGIN, 0.0), 1.0)


@inline
def kind_of(path: Floats) -> int:
    return CLOSE if margin(path) < CLOSE_MARGIN else HIT if goes_through(path) else MISS


@inline
def margin(path: Floats) -> float:
    """The least gap between a ball and either post of the gate."""
    least = np.inf
    for frame in range(len(path)):
        x, y = path[frame, 0], path[frame, 1]
        across, along = max(x - WALL, -x, 0.0), min(abs(y - GATE_TOP), abs(y - GATE_BOTTOM))
        least = min(least, across * across + along * along)
    return math.sqrt(least) - RADIUS
