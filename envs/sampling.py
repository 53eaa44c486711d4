"""Sample a ball's path: the times of its frames, and its velocities."""

import math

import numpy as np

from caromlab.envs.arrays import Floats


def frame_times_s(last_s: float, fps: float) -> Floats:
    """The time that each frame shows, from 0. The last frame shows the very end."""
    return np.minimum(np.arange(math.ceil(last_s * fps - 1e-6) + 1) / fps, last_s)


def velocities(positions: Floats, step_s: float | Floats) -> Floats:
    """Estimate velocities from positions `step_s` apart, with time first and xy last.

    A step across a bounce mixes two velocities. So each sample takes the step after it, unless the
    step before it agrees much better with its own neighbour.
    """
    moves = np.diff(positions, axis=0) / step_s
    moves = moves[np.arange(-2, len(moves) + 2).clip(0, len(moves) - 1)]
    turns = np.linalg.norm(np.diff(moves, axis=0), axis=-1, keepdims=True)
    chosen: Floats = np.where(2 * turns[:-2] < turns[2:], moves[1:-2], moves[2:-1])
    return chosen
