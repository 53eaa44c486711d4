"""The ball's true motion on a table, from the start to contact."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.geometry import is_hidden
from caromlab.envs.bumper.layout import Layout, layout_of
from caromlab.envs.bumper.stepping import BOUNCES, KNOT_COLUMNS, TIME, VX, VY, ball_at, roll
from caromlab.envs.bumper.table import (
    GREEN,
    MAX_DURATION_S,
    NONE,
    ORIGINAL_SPEED,
    POLL_S,
    RED,
    RecordedPath,
    Table,
)
from caromlab.envs.checks import check_engine, check_type
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.errors import InputError

MAX_KNOTS = 4096
# Shares of the ball's longest move between two frames.
_TURN = 0.05
_MISFIT = 0.3


class BallState(NamedTuple):
    """The ball at one time (plain numbers) or at many (arrays)."""

    x: Any
    y: Any
    vx: Any
    vy: Any
    hidden: Any
    """Whether no part of it shows."""
    bounces: Any
    """How many times it has bounced so far."""


class Trajectory(NamedTuple):
    """What happens on a table."""

    layout: Layout
    knots: Floats
    """Rows of (time, x, y, vx, vy, bounces). The ball flies straight from each to the next."""
    outcome: int
    """RED or GREEN."""

    @property
    def duration_s(self) -> float:
        return float(self.knots[-1, TIME])

    @property
    def poll_times_s(self) -> Floats:
        """When the keys are read: every 0.1 s, and at contact."""
        polls = np.arange(1, count_polls(self.duration_s) + 1)
        return np.minimum(np.round(polls * POLL_S, 9), self.duration_s)

    @property
    def bounce_times_s(self) -> Floats:
        return self.knots[1:, TIME][np.diff(self.knots[:, BOUNCES]) > 0]

    def at(self, time_s: ArrayLike) -> BallState:
        """The ball at any time or times. It waits before the start, and stays after contact."""
        times_s = np.array(time_s, dtype=np.float64)
        states = _states(self.layout, self.knots, times_s.ravel())
        if times_s.ndim == 0:
            x, y, vx, vy, hidden, bounces = states[:, 0].tolist()
            return BallState(x, y, vx, vy, bool(hidden), int(bounces))
        x, y, vx, vy, hidden, bounces = (
            states.reshape(-1, *times_s.shape) if times_s.size else states
        )
        return BallState(x, y, vx, vy, hidden.astype(bool), bounces.astype(np.int64))


def true_trajectory(table: Table, engine: str = "compiled") -> Trajectory:
    """Play a table's recording if it has one, and otherwise its physics."""
    check_type(table, Table, "one Table")
    check_engine(engine)
    layout = layout_of(table)
    if table.recording is not None:
        end = table.recording.points[-1]
        outcome = RED if table.red.distance_to(*end) <= table.green.distance_to(*end) else GREEN
        return Trajectory(layout, recorded_knots(table.recording), outcome)
    if table.speedup != ORIGINAL_SPEED:
        # Steps of another length would meet corners elsewhere, so only the clock is changed.
        _, knots, outcome = true_trajectory(table.at_speed(ORIGINAL_SPEED), engine)
        knots[:, TIME] /= table.speedup
        knots[:, [VX, VY]] *= table.speedup
    elif engine == "pymunk":
        from caromlab.envs.bumper.reference import roll_in_pymunk

        knots, outcome = roll_in_pymunk(table)
    else:
        ball, knots = table.ball, np.empty((MAX_KNOTS, KNOT_COLUMNS))
        start = (float(ball.x), float(ball.y), float(ball.vx), float(ball.vy))
        count, outcome = roll(layout, start, MAX_DURATION_S, knots)
        knots = knots[:count].copy()
    if outcome == NONE or knots[-1, TIME] > MAX_DURATION_S:
        raise InputError(
            f"the ball of {table.name!r} reaches no target within {MAX_DURATION_S:g} s "
            f"and {MAX_KNOTS} contacts"
        )
    return Trajectory(layout, knots, outcome)


@same_in_python
@inline
def count_polls(duration_s: float) -> int:
    return max(math.ceil(duration_s / POLL_S - 1e-6), 1)


@same_in_python
@kernel
def _states(layout: Layout, knots: Floats, times_s: Floats) -> Floats:
    states = np.empty((6, len(times_s)))
    knot = 0
    for column in range(len(times_s)):
        time_s = min(max(times_s[column], 0.0), knots[-1, TIME])
        knot, (x, y, vx, vy) = ball_at(knots, knot if time_s >= knots[knot, TIME] else 0, time_s)
        hidden = 1.0 if is_hidden(layout, x, y) else 0.0
        for row, value in enumerate((x, y, vx, vy, hidden, knots[knot, BOUNCES])):
            states[row, column] = value
    return states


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
