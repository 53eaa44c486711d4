"""Turn the frames of a recording into the knots of a trajectory."""

import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.stepping import BOUNCES, TIME, VX, VY
from caromlab.envs.bumper.table import RecordedPath

# Shares of the ball's longest move between two frames.
_TURN = 0.05
_MISFIT = 0.3


def recorded_knots(recording: RecordedPath) -> Floats:
    """A knot at each frame, and one at each bounce that falls between two frames.

    Without those, the ball would seem to slow down and turn just before it bounces.
    """
    points, fps = np.array(recording.points, dtype=np.float64), recording.fps
    moves = np.diff(points, axis=0)
    moves = np.vstack([moves, moves[-1]])
    longest = np.hypot(*moves.T).max()
    turned = np.r_[False, np.hypot(*np.diff(moves, axis=0).T) > _TURN * longest]
    bounces = np.cumsum(turned & ~np.roll(turned, 1))
    knots = np.column_stack([np.arange(len(points)) / fps, points, moves * fps, bounces])
    between = []
    for frame in np.flatnonzero(turned[:-1] & turned[1:]):
        before, mixed, after = moves[frame - 1 : frame + 2]
        change = before - after
        if np.hypot(*change) <= _TURN * longest:
            continue
        share = (mixed - after) @ change / (change @ change)
        if 0 < share < 1 and np.hypot(*(after + share * change - mixed)) < _MISFIT * longest:
            place = points[frame + 1] - (1 - share) * after
            between.append([(frame + share) / fps, *place, *after * fps, bounces[frame]])
            knots[frame, [VX, VY, BOUNCES]] = *before * fps, bounces[frame - 1]
    knots = np.vstack([knots, *between])
    return knots[np.argsort(knots[:, TIME])]
