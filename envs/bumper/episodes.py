"""Whole episodes as arrays. The ball ignores the keys, so all of it is known at the start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.bumper.geometry import is_hidden, least
from caromlab.envs.bumper.layout import KIND, OCCLUDER, Layout
from caromlab.envs.bumper.observation import (
    BALL,
    MOTION,
    blank_observation,
    observation_size,
    slots_needed,
    write_motion,
)
from caromlab.envs.bumper.stepping import TIME, ball_at
from caromlab.envs.bumper.table import POLL_S, Table
from caromlab.envs.bumper.trajectory import count_polls, true_trajectory
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import kernel


class Episodes(NamedTuple):
    """Observation k of episode i is `motion[i, k]` followed by `layouts[i]`."""

    layouts: Observation
    motion: Observation
    """From k = 0, the start, to k = `steps[i]`, contact. Later rows mean nothing."""
    steps: Ints
    answers: Ints

    def observations(self, index: int) -> Observation:
        """What one episode shows before each of its steps."""
        motion = self.motion[index, : self.steps[index]]
        return np.hstack([motion, np.tile(self.layouts[index], (len(motion), 1))])


def empty_episodes(n: int, longest_s: float, slots: int) -> Episodes:
    """Room for n episodes."""
    return Episodes(
        np.zeros((n, observation_size(slots) - MOTION), dtype=np.float32),
        np.zeros((n, count_polls(float(longest_s)) + 1, MOTION), dtype=np.float32),
        np.zeros(n, dtype=np.int64),
        np.zeros(n, dtype=np.int64),
    )


def table_episodes(tables: Sequence[Table], slots: int | None = None) -> Episodes:
    """The episodes of some tables, with observations of one size."""
    slots = max(map(slots_needed, tables)) if slots is None else slots
    trajectories = [true_trajectory(table) for table in tables]
    episodes = empty_episodes(len(tables), max(each.duration_s for each in trajectories), slots)
    for index, (table, (layout, knots, outcome)) in enumerate(
        zip(tables, trajectories, strict=True)
    ):
        episodes.layouts[index] = blank_observation(table, slots)[MOTION:]
        episodes.steps[index] = write_polls(episodes.motion[index], layout, knots)
        episodes.answers[index] = outcome
    return episodes


@same_in_python
@kernel
def write_polls(motion: Observation, layout: Layout, knots: Floats) -> int:
    """Fill the motion of one episode, and return its number of steps."""
    size, duration_s = max(layout.width, layout.height), knots[-1, TIME]
    steps, knot = count_polls(duration_s), 0
    for step in range(steps + 1):
        time_s = least(step * POLL_S, duration_s)
        knot, ball = ball_at(knots, knot, time_s)
        write_motion(motion, step, size, time_s, ball)
    if layout.shapes[-1, KIND] == OCCLUDER:
        _hide(motion[: steps + 1], layout, knots)
    return steps


@kernel
def _hide(motion: Observation, layout: Layout, knots: Floats) -> None:
    """Take the ball out of the polls at which none of it shows."""
    knot = 0
    for step in range(len(motion)):
        knot, ball = ball_at(knots, knot, min(step * POLL_S, knots[-1, TIME]))
        if is_hidden(layout, ball[0], ball[1]):
            motion[step, BALL:] = 0
