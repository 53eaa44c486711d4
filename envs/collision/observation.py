"""What an agent sees: the question, and both balls in every frame that has been shown so far."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.collision.clip import (
    DEFAULT_QUESTION,
    DURATION_S,
    FPS,
    FRAMES,
    HEIGHT,
    QUESTIONS,
    WIDTH,
    A,
    B,
    Clip,
)
from caromlab.envs.collision.paths import ClipPaths, clip_paths, first_motion, roll_from
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.errors import InputError, check_known

SHOWN = len(QUESTIONS)
"""The index of the share of the frames that has been shown. The question comes before it."""
POSITIONS = SHOWN + 1
SIZE = POSITIONS + FRAMES * 4
BOUND = 2.0
HIGH = np.r_[np.ones(POSITIONS), np.full(SIZE - POSITIONS, BOUND)].astype(np.float32)
LOW = np.r_[np.zeros(POSITIONS), -HIGH[POSITIONS:]].astype(np.float32)

_CENTRE = (WIDTH / 2, HEIGHT / 2)
_FEWEST_FRAMES = 2  # They give the velocities.


class SeenClip(NamedTuple):
    """An observation in scene units."""

    question: str
    frames: Floats
    """The positions in the frames that have been shown, as (frame, ball, xy)."""

    @property
    def paths(self) -> ClipPaths:
        """The paths as shown, completed by the engine, and the path of each ball alone."""
        paths = roll_from(*first_motion(self.frames))
        paths.together[: len(self.frames)] = self.frames
        return paths


def observe(
    clip: Clip, question: str = DEFAULT_QUESTION, time_s: float = DURATION_S
) -> Observation:
    """The observation of someone who has watched a clip up to `time_s`; by default, to its end."""
    shown = int(np.clip(time_s * FPS + 1 + 1e-6, _FEWEST_FRAMES, FRAMES))
    row = np.empty(SIZE, np.float32)
    write_row(row, question_index(question), clip_paths(clip).together[:shown].copy())
    return row


def read(observation: ArrayLike) -> SeenClip:
    """Check an observation, and undo its scaling."""
    row = np.asarray(observation, np.float32)
    if row.shape != (SIZE,) or not ((row >= LOW) & (row <= HIGH)).all():
        raise InputError(f"an observation of the collision task is {SIZE} numbers within its space")
    frames = row[POSITIONS:].reshape(FRAMES, 2, 2).astype(float) * WIDTH + _CENTRE
    return SeenClip(QUESTIONS[int(row[:SHOWN].argmax())], frames[: frames_shown(row)])


def question_index(question: str) -> int:
    return QUESTIONS.index(check_known("question", question, QUESTIONS))


@kernel
def write_row(row: Observation, question: int, frames: Floats) -> None:
    row[:] = 0
    row[question], row[SHOWN] = 1, len(frames) / FRAMES
    for frame in range(len(frames)):
        for ball in (A, B):
            for axis in range(2):
                scaled = (frames[frame, ball, axis] - _CENTRE[axis]) * (1 / WIDTH)
                row[_index(frame, ball) + axis] = min(max(scaled, -BOUND), BOUND)


@inline
def frames_shown(row: Observation) -> int:
    return int(min(max(row[SHOWN] * FRAMES + 0.5, _FEWEST_FRAMES), FRAMES))


@inline
def position(row: Observation, frame: int, ball: int) -> tuple[float, float]:
    at = _index(frame, ball)
    return row[at] * WIDTH + _CENTRE[0], row[at + 1] * WIDTH + _CENTRE[1]


@inline
def _index(frame: int, ball: int) -> int:
    return POSITIONS + 4 * frame + 2 * ball
